// SPDX-License-Identifier: GPL-2.0-only
/* The fences that a job waits for. */

#include <linux/dma-fence-chain.h>

#include "deps.h"
#include "wake.h"

/* This runs under the fence's lock, which nests inside the chip's. */
static void m50_deps_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	m50_wake_stream(container_of(cb, struct m50_job, dep_cb)->stream);
}

static void m50_deps_disarm(struct m50_job *job)
{
	if (job->dep_armed)
		dma_fence_remove_callback(job->deps[job->next_dep], &job->dep_cb);
	job->dep_armed = false;
}

/* For whoever frees the job. Needs no lock. */
void m50_deps_release(struct m50_job *job)
{
	unsigned int i;

	m50_deps_disarm(job);
	for (i = 0; i < job->nr_deps; i++)
		dma_fence_put(job->deps[i]);
}

/* Returns 0 once all have signalled, -ECANCELED if one failed, and -EINPROGRESS before. */
int m50_deps_check(struct m50_job *job)
{
	for (; job->next_dep < job->nr_deps; job->next_dep++) {
		struct dma_fence *fence = job->deps[job->next_dep];

		m50_deps_disarm(job);
		if (!dma_fence_add_callback(fence, &job->dep_cb, m50_deps_signalled)) {
			job->dep_armed = true;
			return -EINPROGRESS;
		}
		/* The error was set before the signal that has just been seen. */
		smp_rmb();
		/*
		 * A point of a timeline does not pass on the error of its fence. And
		 * dma_fence_get_status() would take the lock of DRM's stub fence, which
		 * others hold with interrupts on.
		 */
		if (READ_ONCE(dma_fence_chain_contained(fence)->error))
			return -ECANCELED;
	}
	return 0;
}
