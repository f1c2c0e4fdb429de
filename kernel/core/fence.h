/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_FENCE_H
#define M50_CORE_FENCE_H

#include <linux/dma-fence.h>

/* A job's fence. It can outlive job, stream and chip, so it refers to none of them. */
struct m50_fence {
	struct dma_fence base;
	spinlock_t lock; /* of @base */
};

struct dma_fence *m50_fence_init(struct m50_fence *fence, u64 context, u64 seqno);
void m50_fence_exit(void);

#endif
