// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the cores. Tiles advance independently and a ring cannot be stopped,
 * so a core holds the jobs of one stream at a time: then a stall has one
 * culprit. What is in the rings can be neither overtaken nor spared by a reset, so
 * only jobs that are known to be short go there together.
 */

#include "backoff.h"
#include "cores.h"
#include "dispatch.h"
#include "drain.h"
#include "event.h"
#include "learn.h"
#include "load.h"
#include "phase.h"
#include "share.h"

/*
 * The job that can go into the rings right behind @job, which is in them, and is expected
 * to take at most @room_us; or NULL.
 */
static struct m50_job *m50_dispatch_follower(struct m50_stream *stream, struct m50_job *job,
					     u32 room_us)
{
	struct m50_job *next = list_next_entry(job, link);

	if (list_is_last(&job->link, &stream->jobs) || job->nr_out ||
	    job->expected_us > M50_BATCH_US || ((job->flags | next->flags) & M50_JOB_ALONE) ||
	    next->nr_kernels > m50_progress_room(&stream->progress))
		return NULL;
	if (next->core_mask ? next->core_mask != stream->cores : hweight32(stream->cores) > 1)
		return NULL;
	m50_learn_recall(next);
	return next->expected_us <= room_us && m50_phase_can_follow(next) ? next : NULL;
}

static enum m50_detail m50_dispatch_detail(struct m50_sched *s, const struct m50_job *job)
{
	enum m50_detail detail = M50_DETAIL_NONE;

	if (m50_events_wanted())
		detail = s->ops->detail(s, &job->caller);
	return detail && (job->flags & M50_JOB_TIME_KERNELS) ? M50_DETAIL_KERNELS : detail;
}

static void m50_dispatch_write(struct m50_stream *stream, struct m50_job *job, bool ends_batch)
{
	struct m50_sched *s = stream->sched;
	u32 step, i;

	job->ends_batch = ends_batch;
	job->detail = m50_dispatch_detail(s, job);
	job->kernels_timed = 0;
	job->irq = ends_batch || job->awaited || job->detail;
	job->irq_due = false;
	job->result.cores = stream->cores;

	step = job->detail == M50_DETAIL_KERNELS ? 1 : job->nr_kernels;
	for (i = 0; i < job->nr_kernels; i += step)
		s->ops->ring_write(s, stream->cores, job->kernels + i, step, job->irq);
}

/* Puts @first into the rings, with as many jobs behind it as make a batch. */
static void m50_dispatch_batch(struct m50_stream *stream, struct m50_job *first)
{
	struct m50_sched *s = stream->sched;
	bool idle = !stream->last_in_rings;
	struct m50_job *job, *next;
	u32 room_us = M50_BATCH_US;
	unsigned int jobs = 0;
	ktime_t now;
	int ret;

	for (job = first; job; job = next) {
		m50_phase_in_rings(job);
		job->mark = m50_progress_push(&stream->progress, stream->cores, job->nr_kernels);
		stream->last_in_rings = job;
		room_us -= min(room_us, job->expected_us);
		next = ++jobs < M50_BATCH_JOBS ? m50_dispatch_follower(stream, job, room_us) : NULL;
		m50_dispatch_write(stream, job, !next);
	}
	stream->batches++;
	ret = s->ops->ring_doorbell(s, stream->cores);

	/* Only now: a CPU that was held up on its way here must not look like a hang. */
	now = m50_sched_now(s);
	for (job = first; jobs--; job = list_next_entry(job, link))
		job->result.started = job->result.started ?: now;
	if (idle) {
		stream->moved = now;
		stream->head_since = now;
		stream->longest_still = 0;
		stream->poll_at = m50_poll_next(&s->poll, now, now);
		m50_load_start(stream, now);
	}

	if (ret) {
		stream->stalled = true;
		m50_sched_fault(s, ret == -ENODEV ? M50_CAUSE_BUS : M50_CAUSE_RING);
	}
}

/*
 * Whether a job may have the core that is saved for a two-core job, because the other
 * core is taking long. It may if it is short beside that, so the two-core job loses
 * little. One of unknown length may only once, so that the wait has an end.
 */
static bool m50_dispatch_may_pass(struct m50_sched *s, struct m50_job *job)
{
	struct m50_stream *slow = s->owner[0] ?: s->owner[1];
	ktime_t when;

	if (!slow || (job->expected_us == M50_UNKNOWN_US && slow->passed))
		return false;

	when = ktime_add_us(slow->head_since, job->expected_us == M50_UNKNOWN_US ?
			    M50_PASS_UNKNOWN_US :
			    max_t(u64, M50_PASS_US, (u64)job->expected_us * M50_PASS_RATIO));
	if (when <= m50_sched_now(s))
		return true;
	s->dispatch_at = min(s->dispatch_at, when);
	return false;
}

/* Gives a stream its cores, and returns true, unless it needs some that are not @free. */
static bool m50_dispatch_serve(struct m50_stream *stream, u32 free, u32 saved)
{
	struct m50_job *job = m50_stream_head(stream);
	u32 asked = job->core_mask;

	free &= ~m50_share_kept_from(stream);
	if (asked ? (free & asked) != asked : !free)
		return false;

	m50_learn_recall(job);
	stream->passed = asked ? asked & saved : !(free & ~saved);
	if (stream->passed && !m50_dispatch_may_pass(stream->sched, job))
		return false;

	m50_cores_take(stream, asked ?: BIT(__ffs(stream->passed ? free : free & ~saved)));
	m50_phase_got_cores(job);
	return true;
}

/*
 * Serves the first waiting stream that can be served, or sends one away that has a penalty.
 * Returns whether it has done either. If not, m50_sched.wanted is up to date.
 */
static bool m50_dispatch_serve_one(struct m50_sched *s)
{
	u32 idle = 0, masks = GENMASK(M50_MASKS - 1, 0);
	struct m50_stream *stream;
	unsigned int core;

	m50_for_each_core(core, s->core_mask)
		idle |= s->owner[core] ? 0 : BIT(core);

	s->wanted = 0;
	while (s->waiters && (stream = m50_share_next(s, &masks))) {
		struct m50_job *job = m50_stream_head(stream);

		if (m50_backoff_holds(job)) {
			m50_cores_release(stream);
			return true;
		}
		/* If memory is lost, the stream has been woken to look at its job again. */
		if (idle && !m50_phase_overtaken(job) &&
		    m50_dispatch_serve(stream, idle, s->wanted))
			return true;
		s->wanted |= job->core_mask ?: s->core_mask;
	}
	return false;
}

/*
 * Whether the jobs behind those in the rings are worth a doorbell and an interrupt yet.
 * Until they fill a batch or somebody waits, more may come. If none do, they start when the
 * rings have run empty, which costs them the time of one interrupt.
 */
static bool m50_dispatch_ripe(const struct m50_stream *stream)
{
	const struct m50_job *last = stream->last_in_rings;
	u64 behind = stream->submitted - last->seqno;

	return stream->urged > last->seqno || behind >= M50_BATCH_JOBS ||
	       behind * last->expected_us >= M50_BATCH_US;
}

/* A stream that holds cores keeps their rings fed for as long as nobody else wants them. */
static void m50_dispatch_feed(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream);

	if (m50_phase_loaded(job) && m50_job_hook(job, may_ring, true))
		m50_dispatch_batch(stream, job);

	if (!stream->last_in_rings || stream->stalled || (stream->cores & stream->sched->wanted) ||
	    stream->batches == M50_BATCHES || !m50_dispatch_ripe(stream))
		return;
	job = m50_dispatch_follower(stream, stream->last_in_rings, M50_BATCH_US);
	if (!job)
		return;
	m50_share_renew(stream);
	m50_dispatch_batch(stream, job);
}

/* Gives idle cores to the streams that wait, and puts jobs into the rings. */
void m50_dispatch(struct m50_sched *s)
{
	unsigned int core, steps = 0;

	s->dispatch_at = KTIME_MAX;
	while (s->base->mode == M50_MODE_RUN && m50_dispatch_serve_one(s)) {
		if (++steps == M50_BUDGET) {
			s->wanted = s->core_mask;
			m50_base_defer(s->base);
			break;
		}
	}

	for (core = 0; core < M50_CORES && s->base->mode == M50_MODE_RUN; core++) {
		if (m50_cores_holder(s, core))
			m50_dispatch_feed(s->owner[core]);
	}
}
