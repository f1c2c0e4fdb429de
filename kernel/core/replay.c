// SPDX-License-Identifier: GPL-2.0-only
/* What a reset does to the jobs: who finishes first, who runs again, and who is told. */

#include "note.h"
#include "sched.h"

/* Starts no more jobs. Those in the rings go on, under their watchdogs. */
void m50_sched_drain(struct m50_sched *s)
{
	unsigned int core;

	lockdep_assert_held(&s->lock);

	if (s->mode != M50_MODE_RUN)
		return;

	s->mode = M50_MODE_DRAIN;
	for (core = 0; core < M50_CORES; core++) {
		struct m50_job *job = s->owner[core] ? m50_stream_head(s->owner[core]) : NULL;

		/* Its partners are not to ring while this chip may yet fail. */
		if (job && job->gang && job->phase == M50_JOB_SPM)
			m50_gang_off_cores(job);
	}

	/* Fail-fast streams then cancel what has not started. */
	m50_sched_wake_all(s);
	s->ops->wake(s);
}

/* Leaves the hardware alone from now on. */
void m50_sched_halt(struct m50_sched *s)
{
	m50_sched_drain(s);
	if (s->mode == M50_MODE_DRAIN) {
		s->mode = M50_MODE_HALT;
		if (m50_noting())
			m50_note_cut(s);
	}
	wake_up(&s->drain_wq);
}

void m50_sched_fault(struct m50_sched *s, u32 cause)
{
	if (cause & M50_CAUSE_BUS)
		m50_sched_halt(s);
	else
		m50_sched_drain(s);
	s->ops->fault(s, cause);
}

bool m50_sched_drained(struct m50_sched *s)
{
	unsigned int core;

	lockdep_assert_held(&s->lock);

	if (s->mode != M50_MODE_DRAIN)
		return true;

	for (core = 0; core < M50_CORES; core++) {
		if (m50_sched_running(s, core))
			return false;
	}
	return s->channels_busy == s->channels_stuck;
}

/*
 * Returns the oldest started job that could not be run again, because it or a
 * started job behind it may have changed a buffer that it reads. Kernels change
 * device buffers, but if those are lost that no longer matters: the job then
 * ends as stale. Only copies out change host buffers.
 */
static struct m50_job *m50_replay_first_spoilt(struct m50_stream *stream, bool memory_lost)
{
	struct m50_job *job = stream->last_rung ?: m50_stream_head(stream);
	u64 stamp = ++stream->sched->stamp;
	struct m50_job *spoilt = NULL;
	struct m50_ref *ref;

	list_for_each_entry_from_reverse(job, &stream->jobs, link) {
		for (ref = job->refs; ref < job->refs + job->nr_refs; ref++) {
			if ((ref->access & M50_ACCESS_WRITE) &&
			    (ref->mem->device ? !memory_lost : job->phase == M50_JOB_COPY_OUT))
				ref->mem->stamp = stamp;
		}
		for (ref = job->refs; ref < job->refs + job->nr_refs; ref++) {
			if ((ref->access & M50_ACCESS_READ) && ref->mem->stamp == stamp)
				spoilt = job;
		}
	}
	return spoilt;
}

/* Whether a reset now would cancel a job, or cut one off that was cut off before. */
bool m50_sched_cut_is_costly(struct m50_sched *s)
{
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_sched_running(s, core);

		if (stream && ((stream->flags & M50_STREAM_FAIL_FAST) ||
			       m50_stream_head(stream)->gang ||
			       m50_stream_head(stream)->result.reruns ||
			       m50_replay_first_spoilt(stream, false)))
			return true;
	}
	return false;
}

/* Fills in the jobs that hung, and then those whose copies faulted. Returns how many. */
unsigned int m50_sched_culprits(struct m50_sched *s, struct m50_job *jobs[M50_MAX_CULPRITS])
{
	unsigned int core, count = 0;
	struct m50_xfer *xfer;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = s->owner[core];

		if (stream && __ffs(stream->cores) == core && m50_stream_head(stream)->guilty)
			jobs[count++] = m50_stream_head(stream);
	}
	list_for_each_entry(xfer, &s->xfers_faulted, link) {
		if (count == M50_MAX_CULPRITS || !xfer->faulted)
			break;
		if (xfer->job)
			jobs[count++] = xfer->job;
	}
	return count;
}

/* The guilty stream that asks for no reset, unless another on the chip wants one. */
struct m50_stream *m50_sched_refuses_reset(struct m50_sched *s)
{
	struct m50_stream *refuser = NULL;
	unsigned int core;

	lockdep_assert_held(&s->lock);

	for (core = 0; core < M50_CORES && !s->reset_wishes; core++) {
		struct m50_stream *stream = s->owner[core];

		if (!stream || !m50_stream_head(stream)->guilty)
			continue;
		if (!(stream->flags & M50_STREAM_NO_AUTO_RESET))
			return NULL;
		refuser = stream;
	}
	return refuser;
}

/* Takes a job back to its start, or gives it the error that says why not. */
static void m50_replay_job(struct m50_job *job, bool spoilt)
{
	struct m50_stream *stream = job->stream;
	bool started = job->phase >= M50_JOB_RUNNING;

	list_del_init(&job->xfer.link);
	m50_job_set_phase(job, M50_JOB_QUEUED);

	if (job->guilty) {
		job->error = -ETIMEDOUT;
		/* A member that was only stranded by a partner is not to blame. */
		if (!job->gang || !m50_gang_verdict(job) || m50_gang_verdict(job) == -ETIMEDOUT)
			m50_backoff_strike(stream, m50_sched_now(stream->sched));
	} else if (job->xfer.faults == M50_MAX_DMA_FAULTS) {
		job->error = -ETIMEDOUT;
	} else if (started && (spoilt || job->gang || job->result.reruns == M50_MAX_RERUNS ||
			       (stream->flags & M50_STREAM_FAIL_FAST))) {
		job->error = -ECANCELED;
	} else if (started) {
		job->result.reruns++;
		job->result.started = 0;
		stream->sched->stats.reruns++;
	}
}

/*
 * For a stream that held cores when the chip was reset. Off the cores, only a loss of
 * memory undoes what a job has done, and its stream finds that out for itself.
 */
void m50_replay_stream(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream), *spoilt = NULL;
	bool memory_lost = m50_job_overtaken(job), doomed = false;

	if (job->phase >= M50_JOB_RUNNING)
		spoilt = m50_replay_first_spoilt(stream, memory_lost);
	m50_dispatch_release(stream);
	list_del_init(&stream->wait_link);

	list_for_each_entry(job, &stream->jobs, link) {
		if (doomed) {
			m50_job_set_phase(job, M50_JOB_QUEUED);
			job->error = -ECANCELED;
			continue;
		}
		m50_replay_job(job, job == spoilt);
		doomed = job->error;
	}
}

/* The IPU has been reset or the driver is leaving, so stuck jobs' buffers can go. */
void m50_sched_release_quarantine(struct m50_sched *s)
{
	struct m50_job *job, *next;

	list_for_each_entry_safe(job, next, &s->quarantine, link) {
		list_del(&job->link);
		m50_hold_put_locked(s, &job->hold);
	}
}

/* The chip has passed its self-test, with all channels stopped and its rings empty. */
void m50_sched_resume(struct m50_sched *s, bool memory_lost)
{
	struct m50_stream *owners[M50_CORES];
	unsigned int core, mask;

	lockdep_assert_held(&s->lock);
	WARN_ON(s->channels_busy);

	s->generation += memory_lost;
	m50_sched_release_quarantine(s);
	for (mask = 0; mask < ARRAY_SIZE(s->runnable) && memory_lost; mask++)
		list_splice_init(&s->runnable[mask], &s->evicted);

	s->mode = M50_MODE_RUN;
	m50_xfer_resume(s);
	for (core = 0; core < M50_CORES; core++) {
		owners[core] = s->owner[core];
		if (owners[core])
			m50_replay_stream(owners[core]);
	}
	s->load = (struct m50_load){};

	for (core = 0; core < M50_CORES; core++) {
		if (owners[core])
			m50_stream_advance(owners[core]);
	}
	m50_sched_wake_all(s);
	m50_sched_catch_up(s);
}

/* Its jobs in the rings keep their buffers, since the IPU may still be running them. */
static void m50_sched_fail_owner(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	struct m50_job *job;

	m50_dispatch_release(stream);
	while ((job = m50_stream_head(stream)) && job->phase == M50_JOB_RUNNING) {
		refcount_inc(&job->hold.refs);
		m50_stream_end_job(stream, job, s->dead_error);
		list_add_tail(&job->link, &s->quarantine);
	}
	m50_stream_advance(stream);
}

/*
 * Ends all work with @error, and refuses more. Before the scheduler leaves this mode,
 * m50_sched_deferred() must have been called until it defers no more.
 */
void m50_sched_fail(struct m50_sched *s, int error, bool memory_lost)
{
	unsigned int core;

	lockdep_assert_held(&s->lock);

	s->generation += memory_lost;
	s->mode = M50_MODE_DEAD;
	s->dead_error = error;

	m50_xfer_fail_all(s);
	for (core = 0; core < M50_CORES; core++) {
		if (s->owner[core])
			m50_sched_fail_owner(s->owner[core]);
	}
	m50_sched_wake_all(s);
	m50_sched_catch_up(s);
}
