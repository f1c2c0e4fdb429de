// SPDX-License-Identifier: GPL-2.0-only
/*
 * The allocators of DDR and of the scratchpads. A job's block always lies at the bottom
 * of a scratchpad, so buffers there are taken from the top.
 */

#include <drm/drm_managed.h>

#include "pool.h"

static u64 m50_pool_end(const struct m50_pool *pool)
{
	return pool->start + pool->size;
}

static void m50_pool_release(struct drm_device *drm, void *mm)
{
	drm_mm_takedown(mm);
}

/* The caller has set the fields of @pool up to m50_pool.most_aligned. */
int m50_pool_init(struct m50_pool *pool, struct drm_device *drm)
{
	mutex_init(&pool->lock);
	drm_mm_init(&pool->mm, m50_pool_end(pool) - pool->total, pool->total);
	return drmm_add_action_or_reset(drm, m50_pool_release, &pool->mm);
}

/* After any change of a scratchpad's buffers. Returns false if they now reach a job's block. */
static bool m50_pool_divide(struct m50_pool *pool)
{
	struct drm_mm_node *lowest = list_first_entry_or_null(drm_mm_nodes(&pool->mm),
							      struct drm_mm_node, node_list);
	u32 taken = lowest ? m50_pool_end(pool) - lowest->start : 0;

	guard(m50_lock)(&pool->base->lock);
	if (pool->spm->block + taken > pool->size)
		return false;
	pool->spm->taken = taken;
	return true;
}

static int m50_pool_inserted(struct m50_pool *pool, struct drm_mm_node *node)
{
	if (pool->spm && !m50_pool_divide(pool)) {
		drm_mm_remove_node(node);
		return -ENOMEM;
	}
	pool->used += node->size;
	return 0;
}

/* Returns 0 or -ENOMEM. */
int m50_pool_take(struct m50_pool *pool, struct drm_mm_node *node, u64 size, bool shared)
{
	enum drm_mm_insert_mode mode = DRM_MM_INSERT_BEST;
	/* A range that is borrowed for a copy can end anywhere. */
	u64 align = pool->unit;

	size = ALIGN(size, pool->unit);
	if (shared) {
		mode = pool->spm ? DRM_MM_INSERT_HIGH : DRM_MM_INSERT_LOW;
		align = roundup_pow_of_two(min_t(u64, size, pool->most_aligned));
	}
	m50_base_reap(pool->base);

	guard(mutex)(&pool->lock);
	if (drm_mm_insert_node_generic(&pool->mm, node, size, align, 0, mode))
		return -ENOMEM;
	return m50_pool_inserted(pool, node);
}

/* Likewise for a given range, under m50_pool.lock. */
int m50_pool_take_at(struct m50_pool *pool, struct drm_mm_node *node, u64 addr, u64 size)
{
	lockdep_assert_held(&pool->lock);

	node->start = addr;
	node->size = size;
	return drm_mm_reserve_node(&pool->mm, node) ? -ENOMEM : m50_pool_inserted(pool, node);
}

void m50_pool_give_back(struct m50_pool *pool, struct drm_mm_node *node)
{
	guard(mutex)(&pool->lock);
	pool->used -= node->size;
	drm_mm_remove_node(node);
	if (pool->spm)
		m50_pool_divide(pool);
}

/* Less what only ended jobs were holding. */
u64 m50_pool_used(struct m50_pool *pool)
{
	m50_base_reap(pool->base);

	guard(mutex)(&pool->lock);
	return pool->used;
}

/* The largest shared buffer that fits from @start to @end. */
static u64 m50_pool_largest_in(const struct m50_pool *pool, u64 start, u64 end)
{
	u64 align, largest = 0;

	end = ALIGN_DOWN(end, pool->unit);
	for (align = pool->unit; align <= pool->most_aligned; align *= 2) {
		u64 room = end - min(end, ALIGN(start, align));

		largest = max(largest, align == pool->most_aligned ? room : min(room, align));
	}
	return largest;
}

void m50_pool_query(struct m50_pool *pool, struct m50_pool_status *status)
{
	struct drm_mm_node *hole;
	u64 start, end;

	*status = (struct m50_pool_status){ pool->start, pool->size, pool->unit };
	m50_base_reap(pool->base);

	guard(mutex)(&pool->lock);
	status->free = pool->total - pool->used;
	drm_mm_for_each_hole(hole, &pool->mm, start, end)
		status->largest = max(status->largest, m50_pool_largest_in(pool, start, end));
}
