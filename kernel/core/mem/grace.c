// SPDX-License-Identifier: GPL-2.0-only
/* Keeping freed memory out of use until the jobs that were then in flight have ended. */

#include <linux/freezer.h>

#include "bo.h"
#include "grace.h"

/* A dead chip keeps its stuck jobs, and wakes nobody here. */
#define M50_GRACE_LOOK_MS	100

void m50_grace_init(struct m50_grace *grace)
{
	mutex_init(&grace->lock);
	INIT_LIST_HEAD(&grace->jobs);
	init_waitqueue_head(&grace->wq);
}

/* Before the job is submitted. */
void m50_grace_enter(struct m50_grace *grace, struct m50_grace_job *job)
{
	INIT_LIST_HEAD(&job->buffers);

	guard(mutex)(&grace->lock);
	list_add_tail(&job->link, &grace->jobs);
}

/* Once the hardware is done with it. */
void m50_grace_leave(struct m50_grace *grace, struct m50_grace_job *job)
{
	struct m50_bo *bo, *next;

	guard(mutex)(&grace->lock);
	if (!list_is_first(&job->link, &grace->jobs))
		list_splice_tail_init(&job->buffers, &list_prev_entry(job, link)->buffers);
	list_del(&job->link);

	list_for_each_entry_safe(bo, next, &job->buffers, grace_link) {
		drm_gem_object_put(&bo->base);
		grace->released++;
		wake_up_all(&grace->wq);
	}
}

/* Drops a reference to @bo, once all jobs that have entered have left. */
void m50_grace_put(struct m50_grace *grace, struct m50_bo *bo)
{
	guard(mutex)(&grace->lock);
	if (list_empty(&grace->jobs))
		return drm_gem_object_put(&bo->base);

	list_add_tail(&bo->grace_link,
		      &list_last_entry(&grace->jobs, struct m50_grace_job, link)->buffers);
	grace->held++;
}

/* Stands for the buffers that are held back now. @holding says whether there are any. */
u64 m50_grace_mark(struct m50_grace *grace, bool *holding)
{
	guard(mutex)(&grace->lock);
	*holding = grace->held != grace->released;
	return grace->held;
}

/* Waits until those of @mark have been let go. Returns 0, -EINTR or the dead chip's error. */
int m50_grace_wait(struct m50_grace *grace, struct m50_base *base, u64 mark)
{
	long ret;

	do {
		scoped_guard(m50_lock, &base->lock) {
			if (base->mode == M50_MODE_DEAD)
				return base->dead_error;
		}
		try_to_freeze();
		ret = wait_event_killable_timeout(grace->wq, READ_ONCE(grace->released) >= mark,
						  msecs_to_jiffies(M50_GRACE_LOOK_MS));
	} while (!ret);
	return ret < 0 ? -EINTR : 0;
}
