// SPDX-License-Identifier: GPL-2.0-only
/* Fences. Only a job that signals a syncobj has one. */

#include <linux/module.h>
#include <linux/rcupdate.h>

#include "fence.h"

static const char *m50_fence_driver_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const char *m50_fence_timeline_name(struct dma_fence *fence)
{
	return "stream";
}

static void m50_fence_release(struct dma_fence *fence)
{
	dma_fence_free(fence);
	module_put(THIS_MODULE);
}

static const struct dma_fence_ops m50_fence_ops = {
	.get_driver_name = m50_fence_driver_name,
	.get_timeline_name = m50_fence_timeline_name,
	.release = m50_fence_release,
	M50_FENCE_OPS_COMPAT
};

/* @fence comes from kmalloc(). A sync file can keep it, and so the module, after every close. */
struct dma_fence *m50_fence_init(struct m50_fence *fence, u64 context, u64 seqno)
{
	__module_get(THIS_MODULE);
	spin_lock_init(&fence->lock);
	dma_fence_init64(&fence->base, &m50_fence_ops, &fence->lock, context, seqno);
	return &fence->base;
}

/* Waits until whoever released the last fence has left this module's code. */
void m50_fence_exit(void)
{
	synchronize_rcu_tasks();
}
