// SPDX-License-Identifier: GPL-2.0-only
/* Stopping the scheduler for a recovery: it first drains, and then halts. */

#include "cores.h"
#include "drain.h"
#include "event.h"
#include "wake.h"

/* Starts no more jobs. Those in the rings go on, under their watchdogs. */
void m50_sched_drain(struct m50_sched *s)
{
	unsigned int core;

	m50_lock_assert_held(&s->base->lock);

	if (s->base->mode != M50_MODE_RUN)
		return;

	s->base->mode = M50_MODE_DRAIN;
	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_cores_holder(s, core);

		/* No other chip is to count on a job that has yet to ring here. */
		if (stream && !stream->last_in_rings)
			m50_job_hook(m50_stream_head(stream), off_cores, (void)0);
	}

	/* Fail-fast streams then cancel what has not started. */
	m50_wake_all(s);
}

/* Whether nothing is left in the hardware that could still finish. */
bool m50_sched_drained(struct m50_sched *s)
{
	unsigned int core;

	m50_lock_assert_held(&s->base->lock);

	if (s->base->mode != M50_MODE_DRAIN)
		return true;

	for (core = 0; core < M50_CORES; core++) {
		if (m50_cores_running(s, core))
			return false;
	}
	return m50_dma_drained(s->dma);
}

/* What is still in the rings ends there, as far as a profiler is concerned. */
static void m50_sched_cut_events(struct m50_sched *s)
{
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_cores_holder(s, core);
		struct m50_job *job;

		if (!stream || !stream->last_in_rings)
			continue;
		job = m50_stream_head(stream);
		m50_event_run(job, job->guilty ? -ETIMEDOUT : -ECANCELED, m50_sched_now(s));
	}
}

/* Leaves the hardware alone from now on. */
void m50_sched_halt(struct m50_sched *s)
{
	m50_sched_drain(s);
	if (s->base->mode == M50_MODE_DRAIN) {
		s->base->mode = M50_MODE_HALT;
		if (m50_events_wanted())
			m50_sched_cut_events(s);
	}
	wake_up(&s->drain_wq);
}

/* Stops as far as these M50_CAUSE_* bits call for, and asks for a recovery. */
void m50_sched_fault(struct m50_sched *s, u32 causes)
{
	if (causes & M50_CAUSE_BUS)
		m50_sched_halt(s);
	else
		m50_sched_drain(s);
	s->ops->fault(s, causes);
}
