// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looking at the engines that have work: on any interrupt, and by timer. The
 * timer finds hangs, tiles that lag behind the one that interrupts, and work
 * whose interrupt never came.
 */

#include "cores.h"
#include "drain.h"
#include "load.h"
#include "phase.h"
#include "wake.h"
#include "watchdog.h"

enum m50_engine {
	M50_ENGINE_IPU,
	M50_ENGINE_DMA,
	M50_ENGINE_SYSDMA,
	M50_ENGINES
};

static struct m50_poll *m50_watchdog_poll(struct m50_sched *s, enum m50_engine engine)
{
	if (engine == M50_ENGINE_SYSDMA)
		return &s->dma->sysdma_poll;
	return engine == M50_ENGINE_IPU ? &s->poll : &s->dma->poll;
}

bool m50_watchdog_polling(const struct m50_sched *s)
{
	return m50_poll_active(&s->poll) || m50_poll_active(&s->dma->poll);
}

void m50_watchdog_no_irqs(struct m50_sched *s)
{
	s->poll.misses = M50_MISSES_TO_POLL;
	s->dma->poll.misses = M50_MISSES_TO_POLL;
	s->dma->sysdma_poll.misses = M50_MISSES_TO_POLL;
}

/*
 * Returns whether the lead tile has newly finished a job that interrupts. @lagging is
 * set if another tile has yet to finish such a job, which no interrupt will announce.
 */
static bool m50_watchdog_irq_was_due(struct m50_stream *stream, bool *lagging)
{
	struct m50_job *job;
	bool due = false;

	*lagging = false;
	list_for_each_entry(job, &stream->jobs, link) {
		if (job->phase != M50_JOB_RUNNING ||
		    !m50_progress_lead_passed(&stream->progress, job->mark))
			break;
		if (!job->irq)
			continue;
		due |= !job->irq_due;
		job->irq_due = true;
		*lagging |= m50_progress_left(&stream->progress, job->mark) > 0;
	}
	return due;
}

static ktime_t m50_watchdog_job_limit(const struct m50_stream *stream)
{
	const struct m50_limits *limits = &stream->sched->limits;
	const struct m50_job *job = m50_stream_head(stream);
	u64 us = (u64)limits->job_limit_ms * USEC_PER_MSEC;

	if (job->deadline_us)
		us = min(us, max(job->deadline_us, (u64)limits->timeout_min_ms * USEC_PER_MSEC));
	return ktime_add_us(stream->head_since, job->given_up ? 0 : us);
}

static ktime_t m50_watchdog_timeout(const struct m50_stream *stream)
{
	return ktime_add_ns(stream->moved, m50_stream_timeout_ns(stream));
}

/* When the oldest job in the rings has hung, unless they advance first. */
ktime_t m50_watchdog_deadline(const struct m50_stream *stream)
{
	return min(m50_watchdog_timeout(stream), m50_watchdog_job_limit(stream));
}

/* The rings were read after @before, so they did stand still until then. */
static bool m50_watchdog_hung(struct m50_stream *stream, ktime_t before)
{
	return m50_job_hook(m50_stream_head(stream), hung, before >= m50_watchdog_timeout(stream),
			    before) ||
	       before >= m50_watchdog_job_limit(stream);
}

static void m50_watchdog_blame(struct m50_stream *stream)
{
	stream->stalled = true;
	m50_stream_head(stream)->guilty = true;
	stream->sched->base->stats.hangs++;
	m50_sched_fault(stream->sched, M50_CAUSE_HANG);
}

/* Whether to cut an abandoned job short, which needs a reset that will not be refused. */
static bool m50_watchdog_in_the_way(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;

	if (s->base->mode != M50_MODE_RUN)
		return m50_stream_abandoned(stream);
	if (!(stream->cores & s->wanted) || !m50_stream_abandoned(stream))
		return false;
	if (s->auto_reset != M50_AUTO_RESET_CLIENT)
		return s->auto_reset == M50_AUTO_RESET_ALWAYS;
	return s->reset_wishes || !(stream->flags & M50_STREAM_NO_AUTO_RESET);
}

/* Returns whether it found what an interrupt announces. @before is a time before this call. */
static bool m50_watchdog_look_at_rings(struct m50_stream *stream, ktime_t before)
{
	struct m50_pending *pending = &stream->progress.pending;
	struct m50_sched *s = stream->sched;
	ktime_t now = before, deadline;
	u32 total = pending->total;
	bool due, lagging;
	s64 still = 0;
	int ret;

	ret = s->ops->ring_poll(s, stream->cores, pending);
	/* An IPU that stops answering has hung. Only the first stream to find that is blamed. */
	if (ret == -ETIMEDOUT && s->base->mode == M50_MODE_RUN) {
		m50_watchdog_blame(stream);
		return false;
	}
	if (ret) {
		stream->stalled = true;
		m50_sched_fault(s, ret == -ENODEV ? M50_CAUSE_BUS : M50_CAUSE_RING);
		return false;
	}

	if (pending->total != total) {
		now = m50_sched_now(s);
		still = now - stream->moved;
		stream->moved = now;
	}
	due = m50_watchdog_irq_was_due(stream, &lagging);
	m50_phase_retire(stream, now, still);
	if (!stream->last_in_rings)
		return due;

	if (m50_watchdog_in_the_way(stream))
		m50_stream_head(stream)->in_the_way = true;

	if (m50_watchdog_hung(stream, before)) {
		m50_watchdog_blame(stream);
		return due;
	}

	stream->poll_at = lagging ? m50_poll_soon(stream->moved, now) :
				    m50_poll_next(&s->poll, stream->moved, now);

	/* Past its deadline, a linked job waits for the other chips to look too. */
	deadline = m50_watchdog_deadline(stream);
	stream->poll_at = min(stream->poll_at,
			      deadline > before ? deadline : m50_poll_soon(deadline, now));
	return due;
}

/* Looks at the engines that are @due by then. Returns a bit for each with a completion. */
static unsigned long m50_watchdog_look(struct m50_sched *s, ktime_t now, ktime_t due)
{
	unsigned long found = 0, channels;
	unsigned int core;
	u32 causes = 0;

	for (core = 0; core < M50_CORES && m50_base_live(s->base); core++) {
		struct m50_stream *stream = m50_cores_running(s, core);

		if (stream && stream->poll_at <= due && m50_watchdog_look_at_rings(stream, now))
			found |= BIT(M50_ENGINE_IPU);
	}

	channels = m50_base_live(s->base) ? m50_dma_look(s->dma, now, due, &causes) : 0;
	if (channels & ~BIT(M50_DMA_ON_CHIP))
		found |= BIT(M50_ENGINE_DMA);
	if (channels & BIT(M50_DMA_ON_CHIP))
		found |= BIT(M50_ENGINE_SYSDMA);
	if (causes)
		m50_sched_fault(s, causes);
	return found;
}

void m50_watchdog_irq(struct m50_sched *s)
{
	unsigned long found;
	unsigned int engine;

	s->base->stats.interrupts++;
	if (!m50_base_live(s->base))
		return;

	found = m50_watchdog_look(s, m50_sched_now(s), KTIME_MAX);
	s->base->stats.idle_interrupts += !found;

	/*
	 * Any vector may be anyone's, so an interrupt vouches for an engine only if no
	 * other had a completion. One that finds nothing may have lost a race with the timer.
	 */
	for (engine = 0; engine < M50_ENGINES; engine++) {
		struct m50_poll *poll = m50_watchdog_poll(s, engine);

		if (found == BIT(engine) || (!found && !m50_poll_active(poll)))
			poll->misses = 0;
	}
}

void m50_watchdog_timer(struct m50_sched *s)
{
	ktime_t now = m50_sched_now(s);
	unsigned long found = m50_watchdog_look(s, now, now);
	unsigned int engine;

	if (!m50_base_live(s->base))
		return;

	for_each_set_bit(engine, &found, M50_ENGINES) {
		struct m50_poll *poll = m50_watchdog_poll(s, engine);

		s->base->stats.polled_completions++;
		if (!m50_poll_active(poll)) {
			poll->misses++;
			s->ops->irq_missed(s);
		}
	}

	if (now >= m50_load_due(&s->load)) {
		u16 load[M50_CORES];

		m50_load_close_period(&s->load, m50_sched_now(s), load);
		s->ops->set_load(s, load);
	}

	if (now >= s->penalty_ends) {
		s->penalty_ends = KTIME_MAX;
		m50_wake_all(s);
	}
}

/* Before a reset, so that it cuts off no work that has already finished. */
void m50_watchdog_last_look(struct m50_sched *s)
{
	m50_watchdog_look(s, m50_sched_now(s), KTIME_MAX);
	m50_dma_collect(s->dma);
}

/* The jobs that @client has in the rings have hung, unless they turn out to have finished. */
void m50_watchdog_give_up(struct m50_sched *s, const struct m50_client *client)
{
	unsigned int core;

	for (core = 0; core < M50_CORES && m50_base_live(s->base); core++) {
		struct m50_stream *stream = m50_cores_running(s, core);

		if (stream && stream->client == client) {
			m50_stream_head(stream)->given_up = true;
			m50_watchdog_look_at_rings(stream, m50_sched_now(s));
		}
	}
}

/* An idle chip whose load has been written as 0 needs no timer. */
void m50_watchdog_arm(struct m50_sched *s)
{
	ktime_t when = min3(s->penalty_ends, s->dispatch_at, m50_load_due(&s->load));
	unsigned int core;

	if (!m50_base_live(s->base))
		return;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_cores_running(s, core);

		if (stream)
			when = min(when, stream->poll_at);
	}

	if (when != KTIME_MAX)
		s->base->ops->arm(s->base, when);
}
