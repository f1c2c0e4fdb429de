// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's set-up, and the ways into it. */

#include "dispatch.h"
#include "phase.h"
#include "sched.h"
#include "stream.h"
#include "wake.h"
#include "watchdog.h"

/* In each millisecond, only this many wakes are served with an interrupt of their own. */
#define M50_WAKES_PER_MS	64

/* Needs no lock. */
void m50_sched_init(struct m50_sched *s, struct m50_base *base, struct m50_dma *dma,
		    const struct m50_sched_ops *ops, u32 core_mask)
{
	s->base = base;
	s->dma = dma;
	s->ops = ops;
	s->core_mask = core_mask;
	s->penalty_ends = KTIME_MAX;
	s->dispatch_at = KTIME_MAX;
	spin_lock_init(&s->wake_lock);
	INIT_LIST_HEAD(&s->asleep);
	INIT_LIST_HEAD(&s->woken);
	INIT_LIST_HEAD(&s->users);
	INIT_LIST_HEAD(&s->admitted);
	INIT_LIST_HEAD(&s->quarantine);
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
	m50_lock_assert_held(&s->base->lock);

	m50_dma_collect(s->dma);
	m50_dispatch(s);
	m50_dma_issue(s->dma);
	m50_watchdog_arm(s);
	if (s->base->mode != M50_MODE_RUN)
		wake_up(&s->drain_wq);
}

/* Advances as many woken streams as one hold may, and then does as m50_sched_run(). */
void m50_sched_catch_up(struct m50_sched *s)
{
	struct m50_stream *stream;
	int budget = M50_BUDGET;

	while ((stream = m50_wake_next(s, budget))) {
		budget -= 1 + stream->submitted - stream->finished;
		if ((stream->flags & M50_STREAM_FAIL_FAST) &&
		    (s->base->mode == M50_MODE_DRAIN || s->base->mode == M50_MODE_HALT))
			m50_sched_cancel(stream);
		else
			m50_phase_advance(stream);
	}
	m50_sched_run(s);
}

/* The chip has raised an interrupt, on any vector. */
void m50_sched_irq(struct m50_sched *s)
{
	m50_watchdog_irq(s);
	m50_sched_run(s);
}

/* For m50_base_ops.arm. */
void m50_sched_timer(struct m50_sched *s)
{
	m50_watchdog_timer(s);
	m50_sched_run(s);
}

/*
 * For m50_sched_ops.wake. The worker does the work if it is due anyway, or if wakes come
 * very fast. A chain of fences could otherwise keep a CPU in interrupts while it lasts.
 */
void m50_sched_woken(struct m50_sched *s)
{
	ktime_t now = m50_sched_now(s);

	if (now - s->wakes_since >= NSEC_PER_MSEC) {
		s->wakes_since = now;
		s->wakes = 0;
	}
	if (++s->wakes > M50_WAKES_PER_MS)
		m50_base_defer(s->base);
	if (!s->base->deferred)
		m50_sched_catch_up(s);
}

/* For m50_base_ops.defer. */
void m50_sched_deferred(struct m50_sched *s)
{
	s->base->deferred = false;
	m50_sched_catch_up(s);
}
