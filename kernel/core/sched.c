// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's set-up, its main step, and the freeing of what it is done with. */

#include "sched.h"

/* It starts halted, until the chip has passed its first self-test. Needs no lock. */
void m50_sched_init(struct m50_sched *s, const struct m50_sched_ops *ops, u32 core_mask)
{
	unsigned int i;

	spin_lock_init(&s->lock);
	spin_lock_init(&s->wake_lock);
	s->ops = ops;
	s->mode = M50_MODE_HALT;
	s->core_mask = core_mask;
	s->generation = 1;
	s->penalty_ends = KTIME_MAX;
	INIT_LIST_HEAD(&s->asleep);
	INIT_LIST_HEAD(&s->woken);
	for (i = 0; i < ARRAY_SIZE(s->runnable); i++)
		INIT_LIST_HEAD(&s->runnable[i]);
	INIT_LIST_HEAD(&s->evicted);
	INIT_LIST_HEAD(&s->admitted);
	for (i = 0; i < ARRAY_SIZE(s->xfers); i++) {
		INIT_LIST_HEAD(&s->xfers[i]);
		INIT_LIST_HEAD(&s->xfers_paused[i]);
	}
	INIT_LIST_HEAD(&s->xfers_faulted);
	INIT_LIST_HEAD(&s->node.queue);
	INIT_LIST_HEAD(&s->node.flushing);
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

	m50_xfer_collect(s);
	m50_dispatch(s);
	m50_xfer_issue(s);
	m50_watchdog_arm(s);
	if (s->mode != M50_MODE_RUN)
		wake_up(&s->drain_wq);
}

/* This hold has spent its budget, and leaves work undone. */
void m50_sched_defer(struct m50_sched *s)
{
	if (!s->deferred)
		s->ops->defer(s);
	s->deferred = true;
}

/* Has the stream look at its oldest job again, soon. Works in any context, under any lock. */
void m50_sched_wake(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;

	guard(spinlock_irqsave)(&s->wake_lock);
	list_move_tail(&stream->wake_link, &s->woken);
	s->ops->wake(s);
}

/* Likewise for all streams. The caller then calls m50_sched_catch_up(), or has that called. */
void m50_sched_wake_all(struct m50_sched *s)
{
	guard(spinlock_irqsave)(&s->wake_lock);
	list_splice_tail_init(&s->asleep, &s->woken);
}

static struct m50_stream *m50_sched_next_woken(struct m50_sched *s, int budget)
{
	struct m50_stream *stream;

	guard(spinlock_irqsave)(&s->wake_lock);
	stream = list_first_entry_or_null(&s->woken, struct m50_stream, wake_link);
	if (stream && budget <= 0) {
		m50_sched_defer(s);
		return NULL;
	}
	if (stream)
		list_move_tail(&stream->wake_link, &s->asleep);
	return stream;
}

/* Advances as many woken streams as one hold may, and then does as m50_sched_run(). */
void m50_sched_catch_up(struct m50_sched *s)
{
	struct m50_stream *stream;
	int budget = M50_BUDGET;

	while ((stream = m50_sched_next_woken(s, budget))) {
		budget -= 1 + stream->submitted - stream->finished;
		if ((stream->flags & M50_STREAM_FAIL_FAST) &&
		    (s->mode == M50_MODE_DRAIN || s->mode == M50_MODE_HALT))
			m50_stream_cancel(stream);
		else
			m50_stream_advance(stream);
	}
	m50_sched_run(s);
}

/* Leaves the work to the worker if that is due, or a chain of fences could keep a CPU here. */
void m50_sched_woken(struct m50_sched *s)
{
	if (!s->deferred)
		m50_sched_catch_up(s);
}

void m50_sched_deferred(struct m50_sched *s)
{
	s->deferred = false;
	m50_sched_catch_up(s);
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

	list_for_each_entry_safe(hold, next, &dead, link) {
		hold->free(hold);
		cond_resched();
	}
}
