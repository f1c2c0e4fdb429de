// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looking at the engines that have work: on any interrupt, and by timer. The
 * timer finds hangs, tiles that lag behind the one that interrupts, and work
 * whose interrupt never came.
 */

#include "params.h"
#include "sched.h"

#define M50_POLL_MIN_NS		(20 * NSEC_PER_USEC)
#define M50_POLL_MAX_NS		NSEC_PER_MSEC
/* After this many completions in a row without an interrupt, an engine is polled. */
#define M50_MISSES_TO_POLL	3

static bool m50_watchdog_polls(const struct m50_sched *s, enum m50_engine engine)
{
	return s->misses[engine] >= M50_MISSES_TO_POLL;
}

bool m50_watchdog_polling(const struct m50_sched *s)
{
	return m50_watchdog_polls(s, M50_ENGINE_IPU) || m50_watchdog_polls(s, M50_ENGINE_DMA);
}

void m50_watchdog_no_irqs(struct m50_sched *s)
{
	s->misses[M50_ENGINE_IPU] = M50_MISSES_TO_POLL;
	s->misses[M50_ENGINE_DMA] = M50_MISSES_TO_POLL;
}

/* Polling this way adds at most a quarter to the time waited. */
static ktime_t m50_watchdog_soon(ktime_t since, ktime_t now)
{
	return now + clamp_t(s64, (now - since) >> 2, M50_POLL_MIN_NS, M50_POLL_MAX_NS);
}

/* When to look again at an engine that has been at its work @since then. */
ktime_t m50_watchdog_next_look(struct m50_sched *s, enum m50_engine engine, ktime_t since,
			       ktime_t now)
{
	return m50_watchdog_polls(s, engine) ? m50_watchdog_soon(since, now) : now + M50_TICK_NS;
}

/* Notes the jobs that the lead tile has finished. Returns whether a new one interrupts. */
static bool m50_watchdog_note_irqs(struct m50_stream *stream, bool *lagging)
{
	struct m50_job *job;
	bool news = false;

	*lagging = false;
	list_for_each_entry(job, &stream->jobs, link) {
		u32 behind = stream->pushed - job->ring_end;

		if (job->phase != M50_JOB_RUNNING || behind < stream->pending.lead)
			break;
		if (!job->irq)
			continue;
		news |= !job->irq_due;
		job->irq_due = true;
		*lagging |= behind < stream->pending.most;
	}
	return news;
}

static ktime_t m50_watchdog_job_limit(const struct m50_stream *stream)
{
	return ktime_add_ms(stream->head_since, stream->sched->limits.job_limit_ms);
}

static ktime_t m50_watchdog_deadline(const struct m50_stream *stream)
{
	return min_t(ktime_t, ktime_add_ns(stream->moved, m50_stream_timeout_ns(stream)),
		     m50_watchdog_job_limit(stream));
}

/* The rings were read after @before, so they did stand still until then. */
static bool m50_watchdog_hung(struct m50_stream *stream, ktime_t before)
{
	struct m50_job *job = m50_stream_head(stream);

	if (job->gang)
		return m50_gang_hung(job, before) || before >= m50_watchdog_job_limit(stream);
	return before >= m50_watchdog_deadline(stream);
}

static void m50_watchdog_blame(struct m50_stream *stream)
{
	stream->stalled = true;
	m50_stream_head(stream)->guilty = true;
	stream->sched->stats.hangs++;
	m50_sched_fault(stream->sched, M50_CAUSE_HANG);
}

/* Returns whether it found what an interrupt announces. @before is a time before this call. */
static bool m50_watchdog_look_at_rings(struct m50_stream *stream, ktime_t before)
{
	struct m50_sched *s = stream->sched;
	u32 total = stream->pending.total;
	ktime_t now = before, deadline;
	bool news, lagging;
	int ret;

	ret = s->ops->ring_poll(s, stream->cores, &stream->pending);
	/* An IPU that stops answering has hung. Only the first stream to find that is blamed. */
	if (ret == -ETIMEDOUT && s->mode == M50_MODE_RUN) {
		m50_watchdog_blame(stream);
		return false;
	}
	if (ret) {
		stream->stalled = true;
		m50_sched_fault(s, ret == -ENODEV ? M50_CAUSE_BUS : M50_CAUSE_RING);
		return false;
	}

	if (stream->pending.total != total) {
		now = m50_sched_now(s);
		stream->moved = now;
	}
	news = m50_watchdog_note_irqs(stream, &lagging);
	m50_dispatch_retire(stream, now);
	if (!stream->last_rung)
		return news;

	if (m50_watchdog_hung(stream, before)) {
		m50_watchdog_blame(stream);
		return news;
	}

	stream->poll_at = lagging ? m50_watchdog_soon(stream->moved, now) :
				    m50_watchdog_next_look(s, M50_ENGINE_IPU, stream->moved, now);

	/* Past its deadline, a gang's member waits for the others to look too. */
	deadline = m50_watchdog_deadline(stream);
	stream->poll_at = min(stream->poll_at,
			      deadline > before ? deadline : m50_watchdog_soon(deadline, now));
	return news;
}

static bool m50_watchdog_look_at_channel(struct m50_sched *s, unsigned int chan, ktime_t before)
{
	struct m50_channel *channel = &s->channels[chan];
	int ret = s->ops->dma_poll(s, chan);

	if (!ret) {
		__set_bit(chan, &s->channels_done);
		return true;
	}

	if (ret == -ENODEV) {
		m50_sched_fault(s, M50_CAUSE_BUS);
	} else if (ret == -EINPROGRESS &&
		   before < ktime_add_ms(channel->started, READ_ONCE(m50_params.dma_timeout_ms))) {
		channel->poll_at = m50_watchdog_next_look(s, M50_ENGINE_DMA, channel->started,
							  before);
	} else {
		m50_xfer_fault(s, chan);
		m50_sched_fault(s, M50_CAUSE_DMA);
	}
	return false;
}

/* Looks at the engines that are @due by then. Returns a bit for each with a completion. */
static unsigned long m50_watchdog_look(struct m50_sched *s, ktime_t now, ktime_t due)
{
	unsigned long channels = s->channels_busy & ~(s->channels_done | s->channels_stuck);
	unsigned long found = 0;
	unsigned int core, chan;

	for (core = 0; core < M50_CORES && m50_sched_live(s); core++) {
		struct m50_stream *stream = m50_sched_running(s, core);

		if (stream && stream->poll_at <= due && m50_watchdog_look_at_rings(stream, now))
			found |= BIT(M50_ENGINE_IPU);
	}

	for_each_set_bit(chan, &channels, M50_CHANNELS) {
		if (m50_sched_live(s) && s->channels[chan].poll_at <= due &&
		    m50_watchdog_look_at_channel(s, chan, now))
			found |= BIT(M50_ENGINE_DMA);
	}
	return found;
}

void m50_watchdog_irq(struct m50_sched *s)
{
	unsigned long found;
	unsigned int engine;

	lockdep_assert_held(&s->lock);

	s->stats.interrupts++;
	if (!m50_sched_live(s))
		return;

	found = m50_watchdog_look(s, m50_sched_now(s), KTIME_MAX);
	s->stats.idle_interrupts += !found;

	/*
	 * Any vector may be anyone's, so an interrupt vouches for an engine only if
	 * no other had news. One that finds nothing may have lost a race with the timer.
	 */
	for (engine = 0; engine < M50_ENGINES; engine++) {
		if (found == BIT(engine) || (!found && !m50_watchdog_polls(s, engine)))
			s->misses[engine] = 0;
	}
	m50_sched_run(s);
}

void m50_watchdog_timer(struct m50_sched *s)
{
	ktime_t now = m50_sched_now(s);
	unsigned long found;
	unsigned int engine;

	lockdep_assert_held(&s->lock);

	found = m50_watchdog_look(s, now, now);
	if (!m50_sched_live(s)) {
		m50_sched_run(s);
		return;
	}

	for_each_set_bit(engine, &found, M50_ENGINES) {
		s->stats.polled_completions++;
		if (!m50_watchdog_polls(s, engine)) {
			s->misses[engine]++;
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
		m50_sched_wake_all(s);
		s->ops->wake(s);
	}
	m50_sched_run(s);
}

/* Before a reset, so that it cuts off no work that has already finished. */
void m50_watchdog_last_look(struct m50_sched *s)
{
	m50_watchdog_look(s, m50_sched_now(s), KTIME_MAX);
	m50_xfer_collect(s);
}

/* An idle chip whose load has been written as 0 needs no timer. */
void m50_watchdog_arm(struct m50_sched *s)
{
	unsigned long channels = s->channels_busy & ~(s->channels_done | s->channels_stuck);
	ktime_t when = min(s->penalty_ends, m50_load_due(&s->load));
	unsigned int core, chan;

	if (!m50_sched_live(s))
		return;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_sched_running(s, core);

		if (stream)
			when = min(when, stream->poll_at);
	}
	for_each_set_bit(chan, &channels, M50_CHANNELS)
		when = min(when, s->channels[chan].poll_at);

	if (when != KTIME_MAX)
		s->ops->arm(s, when);
}
