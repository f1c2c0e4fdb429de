// SPDX-License-Identifier: GPL-2.0-only
/* Device memory, and the buffers in it. They never move. */

#include <drm/drm_device.h>

#include "backing.h"
#include "bo.h"
#include "core/base/refuse.h"
#include "hw/chip.h"

#define M50_ZEROES_SIZE		SZ_256K

void m50_memory_init(struct m50_memory *memory, struct drm_device *drm, struct m50_base *base,
		     struct m50_dma *dma)
{
	memory->drm = drm;
	memory->base = base;
	memory->dma = dma;
	m50_maps_init(&memory->maps, drm->dev);
	m50_grace_init(&memory->grace);
	INIT_LIST_HEAD(&memory->backings);
}

/*
 * Gives buffers the scratchpads, and the DDR of @size bytes from chip address @start, but
 * for its first @reserved ones. The DMA mask must be set.
 */
int m50_memory_add_pools(struct m50_memory *memory, u64 start, u64 size, u64 reserved)
{
	struct m50_pool *pools = memory->pools;
	struct m50_base *base = memory->base;
	unsigned int i;
	int ret = 0;

	pools[M50_POOL_DDR] = (struct m50_pool){
		base, NULL, start, size, size - reserved, .unit = SZ_4K, .most_aligned = SZ_1M,
	};
	for (i = 0; i < M50_CORES; i++)
		pools[M50_POOL_SPM0 + i] = (struct m50_pool){
			base, &base->spm[i], m50_chip_spm_addr(i), M50_SPM_SIZE, M50_SPM_SIZE,
			.unit = 64, .most_aligned = SZ_4K,
		};

	for (i = 0; i < M50_POOLS && !ret; i++)
		ret = m50_pool_init(&pools[i], memory->drm);
	return ret ?: m50_map_zeroes(&memory->maps, &memory->zeroes, M50_ZEROES_SIZE);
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

	if (bo->backing)
		m50_backing_remove(bo);
	if (drm_mm_node_allocated(&bo->node))
		m50_pool_give_back(bo->pool, &bo->node);
	if (bo->owner)
		bo->owner->freed(bo->owner, bo);
	drm_gem_object_release(obj);
	kvfree(bo->names);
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

/* Likewise for a device buffer. It is lost until it is written. */
struct m50_bo *m50_bo_alloc_device(struct m50_memory *memory, struct m50_pool *pool, u64 size)
{
	struct m50_bo *bo = m50_bo_alloc(memory, size, &m50_bo_funcs);

	if (bo) {
		bo->serial = atomic64_inc_return(&memory->last_serial);
		bo->pool = pool;
		bo->contents.device = true;
	}
	return bo;
}

/* Makes a device buffer that holds somebody's old data. */
struct m50_bo *m50_bo_create(struct m50_memory *memory, enum m50_pool_id id, u64 size, bool shared)
{
	struct m50_pool *pool = &memory->pools[id];
	struct m50_bo *bo;

	if (size > pool->total || size > SIZE_MAX - PAGE_SIZE)
		return ERR_PTR(m50_refuse(memory->drm, -ENOMEM,
					  "%llu bytes are more than the chip has", size));

	bo = m50_bo_alloc_device(memory, pool, size);
	if (!bo)
		return ERR_PTR(-ENOMEM);
	bo->shared = shared;

	if (m50_pool_take(pool, &bo->node, size, shared)) {
		drm_gem_object_put(&bo->base);
		return ERR_PTR(m50_refuse(memory->drm, -ENOMEM,
					  "no free range of %llu bytes, with %llu of %llu in use",
					  size, m50_pool_used(pool), pool->total));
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
	m50_contents_written(base, &bo->contents);
	return 0;
}
