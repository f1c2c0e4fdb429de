// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the cores. Tiles advance independently and a ring cannot be stopped,
 * so a core holds the jobs of one stream at a time: then a stall has one
 * culprit. Streams take turns, a batch each.
 */

#include "note.h"
#include "sched.h"

static struct m50_job *m50_dispatch_follower(struct m50_stream *stream, struct m50_job *job,
					     u32 room)
{
	struct m50_job *next = list_next_entry(job, link);

	if (list_is_last(&job->link, &stream->jobs) || job->nr_out || job->gang ||
	    next->nr_kernels > room)
		return NULL;
	if (next->core_mask ? next->core_mask != stream->cores : hweight32(stream->cores) > 1)
		return NULL;
	return m50_job_can_follow(next) ? next : NULL;
}

static void m50_dispatch_write(struct m50_stream *stream, const struct m50_job *job)
{
	u32 step = job->detail == M50_DETAIL_KERNELS ? 1 : job->nr_kernels, i;
	struct m50_sched *s = stream->sched;

	for (i = 0; i < job->nr_kernels; i += step)
		s->ops->ring_write(s, stream->cores, job->kernels + i, step, job->irq);
}

/* Puts @first into the rings, with as many jobs behind it as make a batch. */
static void m50_dispatch_batch(struct m50_stream *stream, struct m50_job *first)
{
	struct m50_sched *s = stream->sched;
	bool idle = !stream->last_rung;
	struct m50_job *job, *next;
	unsigned int jobs = 0;
	u32 kernels = 0;
	ktime_t now;
	int ret;

	for (job = first; job; job = next) {
		u32 room;

		kernels += job->nr_kernels;
		room = M50_RING_ROOM - stream->pending.most - kernels;
		next = ++jobs < M50_BATCH_JOBS ? m50_dispatch_follower(stream, job, room) : NULL;

		m50_job_set_phase(job, M50_JOB_RUNNING);
		job->next_copy = job->nr_in;
		job->ring_end = stream->pushed + kernels;
		job->ends_batch = !next;
		job->detail = m50_noting() ? s->ops->detail(s, job) : M50_DETAIL_NONE;
		job->kernels_noted = 0;
		job->irq = !next || job->awaited || job->detail;
		job->irq_due = false;
		job->result.cores = stream->cores;
		stream->last_rung = job;
		m50_dispatch_write(stream, job);
	}

	stream->batches++;
	stream->pushed += kernels;
	stream->pending.lead += kernels;
	stream->pending.most += kernels;
	stream->pending.total += kernels * M50_TILES * hweight32(stream->cores);
	ret = s->ops->ring_doorbell(s, stream->cores);

	/* Only now: a CPU that was held up on its way here must not look like a hang. */
	now = m50_sched_now(s);
	for (job = first; jobs--; job = list_next_entry(job, link))
		job->result.started = job->result.started ?: now;
	if (idle) {
		stream->moved = now;
		stream->head_since = now;
		stream->poll_at = m50_watchdog_next_look(s, M50_ENGINE_IPU, now, now);
		m50_load_start(stream, now);
	}

	if (ret) {
		stream->stalled = true;
		m50_sched_fault(s, ret == -ENODEV ? M50_CAUSE_BUS : M50_CAUSE_RING);
	}
}

/* The oldest job has its cores: fill their scratchpads, one by one, and then ring. */
void m50_dispatch_start(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream);

	if (stream->sched->mode != M50_MODE_RUN)
		return;

	if (job->spm_left) {
		unsigned int core = __ffs(job->spm_left);

		job->spm_left &= ~BIT(core);
		job->spm.chip = m50_chip_spm_addr(core);
		m50_job_copy(job, &job->spm, true);
	} else if (!job->gang || m50_gang_arm(job)) {
		m50_dispatch_batch(stream, job);
	}
}

static void m50_dispatch_grant(struct m50_stream *stream, u32 cores)
{
	struct m50_job *job = m50_stream_head(stream);
	unsigned int core;

	list_del_init(&stream->wait_link);
	stream->cores = cores;
	m50_for_each_core(core, cores)
		stream->sched->owner[core] = stream;

	m50_job_set_phase(job, M50_JOB_SPM);
	job->spm_left = job->spm.size ? cores : 0;
	m50_dispatch_start(stream);
}

/* Gives the stream's cores back, if it has any. Its jobs in their rings are forgotten. */
void m50_dispatch_release(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream);
	struct m50_sched *s = stream->sched;
	unsigned int core;

	if (!stream->cores)
		return;

	if (job && job->gang)
		m50_gang_off_cores(job);
	m50_load_stop(stream, m50_sched_now(s));
	m50_for_each_core(core, stream->cores)
		s->owner[core] = NULL;
	stream->cores = 0;
	stream->last_rung = NULL;
	stream->batches = 0;
	stream->pending = (struct m50_pending){};
	stream->stalled = false;
}

/* Moves on the jobs that all tiles have finished, by m50_stream.pending. */
void m50_dispatch_retire(struct m50_stream *stream, ktime_t now)
{
	while (stream->last_rung) {
		struct m50_job *job = m50_stream_head(stream);
		bool last = job == stream->last_rung;

		if (stream->pushed - job->ring_end < stream->pending.most) {
			if (m50_noting())
				m50_note_kernels(job, now);
			return;
		}

		if (m50_noting())
			m50_note_run(job, 0, now);
		m50_job_set_phase(job, M50_JOB_COPY_OUT);
		stream->batches -= job->ends_batch;
		stream->head_since = now;
		if (last)
			m50_dispatch_release(stream);
		m50_stream_advance(stream);
	}
}

/* The stream's oldest job is to wait for its cores. */
void m50_dispatch_enqueue(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;

	stream->ticket = ++s->last_ticket;
	list_add_tail(&stream->wait_link, &s->runnable[m50_stream_head(stream)->core_mask]);
}

/* Of the streams that are first to wait for their mask, the next after ticket @after. */
static struct m50_stream *m50_dispatch_next_waiter(struct m50_sched *s, u64 after)
{
	struct m50_stream *next = NULL, *first;
	unsigned int mask;

	for (mask = 0; mask < ARRAY_SIZE(s->runnable); mask++) {
		first = list_first_entry_or_null(&s->runnable[mask], struct m50_stream, wait_link);
		if (first && first->ticket > after && (!next || first->ticket < next->ticket))
			next = first;
	}
	return next;
}

/*
 * Serves the first waiting stream that can be served, and returns whether there
 * was one. If not, @wanted has the cores that are waited for. A stream never
 * overtakes an earlier one on a core that the earlier one could use.
 */
static bool m50_dispatch_serve_one(struct m50_sched *s, u32 *wanted)
{
	struct m50_stream *stream;
	unsigned int core;
	u32 idle = 0;

	m50_for_each_core(core, s->core_mask)
		idle |= s->owner[core] ? 0 : BIT(core);

	*wanted = 0;
	for (stream = m50_dispatch_next_waiter(s, 0); stream;
	     stream = m50_dispatch_next_waiter(s, stream->ticket)) {
		u32 asked = m50_stream_head(stream)->core_mask;
		u32 free = idle & ~*wanted;

		if (asked ? (free & asked) == asked : free) {
			m50_dispatch_grant(stream, asked ?: BIT(__ffs(free)));
			return true;
		}
		*wanted |= asked ?: s->core_mask;
	}
	return false;
}

void m50_dispatch(struct m50_sched *s)
{
	unsigned int core;
	u32 wanted = 0;

	while (s->mode == M50_MODE_RUN && m50_dispatch_serve_one(s, &wanted))
		;

	/* A stream keeps its rings fed for as long as nobody else wants them. */
	for (core = 0; core < M50_CORES && s->mode == M50_MODE_RUN; core++) {
		struct m50_stream *stream = m50_sched_running(s, core);
		struct m50_job *job;

		if (!stream || (stream->cores & wanted) || stream->batches == M50_BATCHES)
			continue;
		job = m50_dispatch_follower(stream, stream->last_rung,
					    M50_RING_ROOM - stream->pending.most);
		if (job)
			m50_dispatch_batch(stream, job);
	}
}
