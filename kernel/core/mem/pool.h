/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_POOL_H
#define M50_CORE_MEM_POOL_H

#include <drm/drm_mm.h>

#include "core/base/base.h"

struct drm_device;

/**
 * struct m50_pool - One of a chip's memories, in chip addresses.
 * @base: The chip.
 * @spm: How it is divided, if it is a scratchpad; else NULL.
 * @start: Its first byte.
 * @size: Its bytes.
 * @total: Those at its end that buffers can have.
 * @unit: A buffer takes a multiple of this.
 * @most_aligned: A shared buffer is aligned to its size, but to no more than this.
 * @lock: Protects @mm and @used.
 * @mm: The allocator.
 * @used: Bytes allocated.
 */
struct m50_pool {
	struct m50_base *base;
	struct m50_spm *spm;
	u64 start;
	u64 size;
	u64 total;
	u32 unit;
	u32 most_aligned;
	struct mutex lock; /* see above */
	struct drm_mm mm;
	u64 used;
};

int m50_pool_init(struct m50_pool *pool, struct drm_device *drm);
int m50_pool_take(struct m50_pool *pool, struct drm_mm_node *node, u64 size, bool shared);
int m50_pool_take_at(struct m50_pool *pool, struct drm_mm_node *node, u64 addr, u64 size);
void m50_pool_give_back(struct m50_pool *pool, struct drm_mm_node *node);
u64 m50_pool_used(struct m50_pool *pool);
void m50_pool_query(struct m50_pool *pool, struct m50_pool_status *status);

#endif
