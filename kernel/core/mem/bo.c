// SPDX-License-Identifier: GPL-2.0-only
/* Device memory, and the buffers in it. They never move. */

#include <drm/drm_device.h>
#include <drm/drm_managed.h>

#include "bo.h"
#include "core/base/refuse.h"

#define M50_BO_ALIGN		SZ_4K
#define M50_ZEROES_SIZE		SZ_256K

void m50_memory_init(struct m50_memory *memory, struct drm_device *drm, struct m50_base *base,
		     struct m50_dma *dma)
{
	memory->drm = drm;
	memory->base = base;
	memory->dma = dma;
	m50_maps_init(&memory->maps, drm->dev);
	mutex_init(&memory->lock);
}

static void m50_memory_release(struct drm_device *drm, void *mm)
{
	drm_mm_takedown(mm);
}

/* Gives device buffers @size bytes from chip address @start. The DMA mask must be set. */
int m50_memory_add_ddr(struct m50_memory *memory, u64 start, u64 size)
{
	drm_mm_init(&memory->mm, start, size);
	memory->total = size;
	return drmm_add_action_or_reset(memory->drm, m50_memory_release, &memory->mm) ?:
	       m50_map_zeroes(&memory->maps, &memory->zeroes, M50_ZEROES_SIZE);
}

u64 m50_memory_used(struct m50_memory *memory)
{
	m50_base_reap(memory->base);

	guard(mutex)(&memory->lock);
	return memory->used;
}

static int m50_memory_take(struct m50_memory *memory, struct drm_mm_node *node, u64 size)
{
	m50_base_reap(memory->base);

	guard(mutex)(&memory->lock);
	if (drm_mm_insert_node(&memory->mm, node, size))
		return m50_refuse(memory->drm, -ENOMEM,
				  "no free range of %llu bytes, with %llu of %llu in use", size,
				  memory->used, memory->total);
	memory->used += size;
	return 0;
}

/* Makes the GEM object of a buffer of any kind, with no memory behind it yet. Or NULL. */
struct m50_bo *m50_bo_alloc(struct m50_memory *memory, u64 size,
			    const struct drm_gem_object_funcs *funcs)
{
	struct m50_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return NULL;
	bo->memory = memory;
	bo->size = size;
	bo->base.funcs = funcs;
	mutex_init(&bo->importers_lock);
	INIT_LIST_HEAD(&bo->importers);
	drm_gem_private_object_init(memory->drm, &bo->base, PAGE_ALIGN(size));
	return bo;
}

static void m50_bo_free(struct drm_gem_object *obj)
{
	struct m50_bo *bo = to_m50_bo(obj);

	if (drm_mm_node_allocated(&bo->node)) {
		guard(mutex)(&bo->memory->lock);
		bo->memory->used -= bo->node.size;
		drm_mm_remove_node(&bo->node);
	}
	if (bo->owner)
		bo->owner->freed(bo->owner);
	drm_gem_object_release(obj);
	kfree(bo);
}

static struct dma_buf *m50_bo_export(struct drm_gem_object *obj, int flags)
{
	return ERR_PTR(m50_refuse(obj->dev, -EOPNOTSUPP, "no other device can reach the DDR"));
}

static const struct drm_gem_object_funcs m50_bo_funcs = {
	.free = m50_bo_free,
	.export = m50_bo_export,
};

/* Makes a device buffer. It is lost, and holds somebody's old data, until it is written. */
struct m50_bo *m50_bo_create(struct m50_memory *memory, u64 size)
{
	struct m50_bo *bo;
	int ret;

	if (size > memory->total || size > SIZE_MAX - PAGE_SIZE)
		return ERR_PTR(m50_refuse(memory->drm, -ENOMEM,
					  "%llu bytes are more than the chip has", size));

	bo = m50_bo_alloc(memory, size, &m50_bo_funcs);
	if (!bo)
		return ERR_PTR(-ENOMEM);
	bo->contents.device = true;

	ret = m50_memory_take(memory, &bo->node, ALIGN(size, M50_BO_ALIGN));
	if (ret) {
		drm_gem_object_put(&bo->base);
		return ERR_PTR(ret);
	}
	return bo;
}

bool m50_bo_lost(struct m50_bo *bo)
{
	struct m50_base *base = bo->memory->base;

	guard(m50_lock)(&base->lock);
	return m50_contents_lost(base, &bo->contents);
}

/* Records that a device buffer was filled during @generation, unless that is over. */
int m50_bo_validate(struct m50_bo *bo, u64 generation)
{
	struct m50_base *base = bo->memory->base;

	guard(m50_lock)(&base->lock);
	if (generation != base->generation)
		return -ESTALE;
	bo->contents.generation = generation;
	return 0;
}
