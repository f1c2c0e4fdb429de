// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's set-up, its main step, and the freeing of what it is done with. */

#include "sched.h"

/* It starts halted, until the chip has passed its first self-test. Needs no lock. */
void m50_sched_init(struct m50_sched *s, const struct m50_sched_ops *ops, u32 core_mask)
{
	spin_lock_init(&s->lock);
	s->ops = ops;
	s->mode = M50_MODE_HALT;
	s->core_mask = core_mask;
	s->generation = 1;
	s->unblock_at = KTIME_MAX;
	INIT_LIST_HEAD(&s->streams);
	INIT_LIST_HEAD(&s->runnable);
	INIT_LIST_HEAD(&s->blocked);
	INIT_LIST_HEAD(&s->xfers[false]);
	INIT_LIST_HEAD(&s->xfers[true]);
	INIT_LIST_HEAD(&s->quarantine);
	INIT_LIST_HEAD(&s->dead);
	init_waitqueue_head(&s->drain_wq);
	s->limits = (struct m50_limits){
		.timeout_min_ms = 100,
		.timeout_max_ms = 60000,
		.job_limit_ms = 600000,
		.backoff_limit_ms = 60000,
		.drain_ms = 100,
		.drain_limit_ms = 5000,
	};
}

/* Gives idle hardware whatever waits for it. Every change of state ends with this. */
void m50_sched_run(struct m50_sched *s)
{
	lockdep_assert_held(&s->lock);

	m50_dispatch(s);
	m50_xfer_issue(s);
	m50_watchdog_arm(s);
	if (s->mode != M50_MODE_RUN)
		wake_up(&s->drain_wq);
}

/* A fence has signalled or a penalty has ended: let the blocked streams look again. */
void m50_sched_unblock(struct m50_sched *s)
{
	struct m50_stream *stream;
	LIST_HEAD(blocked);

	list_splice_init(&s->blocked, &blocked);
	s->unblock_at = KTIME_MAX;
	while (!list_empty(&blocked)) {
		stream = list_first_entry(&blocked, struct m50_stream, wait_link);
		list_del_init(&stream->wait_link);
		m50_stream_advance(stream);
	}
	m50_sched_run(s);
}

void m50_hold_init(struct m50_hold *hold, void (*free)(struct m50_hold *hold))
{
	refcount_set(&hold->refs, 1);
	hold->free = free;
}

/* Without the lock. May sleep. */
void m50_hold_put(struct m50_hold *hold)
{
	if (refcount_dec_and_test(&hold->refs))
		hold->free(hold);
}

/* The caller may go on using the object until it drops the lock. */
void m50_hold_put_locked(struct m50_sched *s, struct m50_hold *hold)
{
	lockdep_assert_held(&s->lock);

	if (refcount_dec_and_test(&hold->refs)) {
		list_add_tail(&hold->link, &s->dead);
		s->ops->reap(s);
	}
}

/* Without the lock. Freeing a buffer takes locks that no fence may wait for. */
void m50_sched_reap(struct m50_sched *s)
{
	struct m50_hold *hold, *next;
	LIST_HEAD(dead);

	scoped_guard(spinlock_irq, &s->lock)
		list_splice_init(&s->dead, &dead);

	list_for_each_entry_safe(hold, next, &dead, link)
		hold->free(hold);
}
