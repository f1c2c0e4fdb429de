// SPDX-License-Identifier: GPL-2.0-only
/* Device memory, and the buffers in it. They never move. */

#include <drm/drm_managed.h>

#include "bo.h"
#include "client.h"

#define M50_BO_ALIGN		SZ_4K
#define M50_ZEROES_SIZE		SZ_256K

static void m50_memory_release(struct drm_device *drm, void *unused)
{
	drm_mm_takedown(&to_m50_device(drm)->memory.mm);
}

int m50_memory_init(struct m50_device *mdev, u64 start, u64 size)
{
	struct m50_memory *memory = &mdev->memory;

	mutex_init(&memory->lock);
	drm_mm_init(&memory->mm, start, size);
	memory->total = size;
	return drmm_add_action_or_reset(&mdev->drm, m50_memory_release, NULL) ?:
	       m50_map_zeroes(&mdev->maps, &memory->zeroes, M50_ZEROES_SIZE);
}

u64 m50_memory_used(struct m50_device *mdev)
{
	m50_engine_reap(mdev);

	guard(mutex)(&mdev->memory.lock);
	return mdev->memory.used;
}

static int m50_memory_take(struct m50_memory *memory, struct drm_mm_node *node, u64 size)
{
	guard(mutex)(&memory->lock);
	if (drm_mm_insert_node(&memory->mm, node, size))
		return -ENOMEM;
	memory->used += size;
	return 0;
}

static void m50_bo_free(struct drm_gem_object *obj)
{
	struct m50_memory *memory = &to_m50_device(obj->dev)->memory;
	struct m50_bo *bo = to_m50_bo(obj);

	if (drm_mm_node_allocated(&bo->node)) {
		guard(mutex)(&memory->lock);
		memory->used -= bo->node.size;
		drm_mm_remove_node(&bo->node);
	}
	m50_client_drop_buffer(bo->client);
	drm_gem_object_release(obj);
	kfree(bo);
}

/* No other device can reach the chip's DDR. */
static struct dma_buf *m50_bo_export(struct drm_gem_object *obj, int flags)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static const struct drm_gem_object_funcs m50_bo_funcs = {
	.free = m50_bo_free,
	.export = m50_bo_export,
};

/* Makes a device buffer that reads as zero. */
struct m50_bo *m50_bo_create(struct m50_client *client, u64 size)
{
	struct m50_device *mdev = client->mdev;
	struct m50_bo *bo;
	int ret;

	if (size > mdev->memory.total || size > SIZE_MAX - PAGE_SIZE)
		return ERR_PTR(-ENOMEM);

	bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);
	if (!bo)
		return ERR_PTR(-ENOMEM);
	bo->size = size;
	bo->mem.device = true;
	bo->client = client;
	m50_client_add_buffer(client);
	bo->base.funcs = &m50_bo_funcs;
	drm_gem_private_object_init(&mdev->drm, &bo->base, PAGE_ALIGN(size));

	m50_engine_reap(mdev);
	ret = m50_memory_take(&mdev->memory, &bo->node, ALIGN(size, M50_BO_ALIGN)) ?:
	      m50_copy_zeroes(bo);
	if (ret) {
		m50_bo_put(bo);
		return ERR_PTR(ret);
	}
	return bo;
}

/* Returns a reference to a buffer of either kind. */
struct m50_bo *m50_bo_lookup(struct drm_file *file, u32 handle)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file, handle);

	return obj ? to_m50_bo(obj) : ERR_PTR(-ENOENT);
}

bool m50_bo_lost(struct m50_bo *bo)
{
	struct m50_sched *s = &m50_bo_device(bo)->sched;

	guard(spinlock_irq)(&s->lock);
	return m50_mem_lost(s, &bo->mem);
}

/* Records that a device buffer was filled during @generation, unless that is over. */
int m50_bo_validate(struct m50_bo *bo, u64 generation)
{
	struct m50_sched *s = &m50_bo_device(bo)->sched;

	guard(spinlock_irq)(&s->lock);
	if (generation != s->generation)
		return -ESTALE;
	bo->mem.generation = generation;
	return 0;
}
