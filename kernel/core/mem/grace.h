/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_GRACE_H
#define M50_CORE_MEM_GRACE_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/wait.h>

struct m50_base;
struct m50_bo;

/**
 * struct m50_grace - Freed buffers that jobs with unknown accesses may still touch.
 * @lock: Protects all here, and the jobs' entries.
 * @jobs: Those jobs, oldest first.
 * @held: Buffers that have ever been held back.
 * @released: Those of them that have been let go, which happens in the same order.
 * @wq: Woken when that rises.
 */
struct m50_grace {
	struct mutex lock; /* see above */
	struct list_head jobs;
	u64 held;
	u64 released;
	wait_queue_head_t wq;
};

/* A job's entry, with the buffers that wait for it and for all jobs before it. */
struct m50_grace_job {
	struct list_head link;
	struct list_head buffers;
};

void m50_grace_init(struct m50_grace *grace);
void m50_grace_enter(struct m50_grace *grace, struct m50_grace_job *job);
void m50_grace_leave(struct m50_grace *grace, struct m50_grace_job *job);
void m50_grace_put(struct m50_grace *grace, struct m50_bo *bo);
u64 m50_grace_mark(struct m50_grace *grace, bool *holding);
int m50_grace_wait(struct m50_grace *grace, struct m50_base *base, u64 mark);

#endif
