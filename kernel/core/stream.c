// SPDX-License-Identifier: GPL-2.0-only
/* Streams: jobs enter here and end here, once each and in order. */

#include "note.h"
#include "sched.h"

/* @stream is zeroed, but for its owner, id, flags and time-out. */
void m50_stream_attach(struct m50_sched *s, struct m50_stream *stream)
{
	stream->sched = s;
	stream->key = ++s->last_key;
	INIT_LIST_HEAD(&stream->wait_link);
	INIT_LIST_HEAD(&stream->jobs);
	init_waitqueue_head(&stream->wq);
	s->reset_wishes += !(stream->flags & M50_STREAM_NO_AUTO_RESET);
	m50_backoff_inherit(stream);

	guard(spinlock_irqsave)(&s->wake_lock);
	list_add_tail(&stream->wake_link, &s->asleep);
}

/* Its owner has let go of it. The caller then calls m50_sched_run(). */
void m50_stream_close(struct m50_stream *stream)
{
	if (stream->closed)
		return;
	stream->closed = true;
	stream->sched->reset_wishes -= !(stream->flags & M50_STREAM_NO_AUTO_RESET);
	m50_stream_cancel(stream);
}

void m50_stream_detach(struct m50_stream *stream)
{
	WARN_ON(!list_empty(&stream->jobs));
	m50_stream_close(stream);

	guard(spinlock_irqsave)(&stream->sched->wake_lock);
	list_del(&stream->wake_link);
}

u64 m50_stream_timeout_ns(const struct m50_stream *stream)
{
	const struct m50_limits *limits = &stream->sched->limits;
	u64 us = clamp(stream->timeout_us, (u64)limits->timeout_min_ms * USEC_PER_MSEC,
		       (u64)limits->timeout_max_ms * USEC_PER_MSEC);

	return us * NSEC_PER_USEC;
}

/* Returns 0, or why the stream takes no job now. */
int m50_stream_accepts(const struct m50_stream *stream)
{
	const struct m50_sched *s = stream->sched;

	lockdep_assert_held(&s->lock);

	if (s->mode == M50_MODE_DEAD)
		return s->dead_error;
	if (stream->closed)
		return -ENOENT;
	if (s->mode != M50_MODE_RUN && (stream->flags & M50_STREAM_FAIL_FAST))
		return -EBUSY;
	return stream->submitted - stream->finished < M50_MAX_QUEUED ? 0 : -ENOSPC;
}

/* On success the stream has a reference to @job of its own. */
int m50_stream_submit(struct m50_stream *stream, struct m50_job *job)
{
	struct m50_sched *s = stream->sched;
	int ret = m50_stream_accepts(stream);

	if (ret)
		return ret;

	refcount_inc(&job->hold.refs);
	job->stream = stream;
	job->seqno = ++stream->submitted;
	job->result.submitted = m50_sched_now(s);
	INIT_LIST_HEAD(&job->xfer.link);
	list_add_tail(&job->link, &stream->jobs);
	if (m50_noting())
		m50_note_submit(job);
	return 0;
}

/* @job is the stream's oldest. */
void m50_stream_end_job(struct m50_stream *stream, struct m50_job *job, int status)
{
	struct m50_sched *s = stream->sched;
	unsigned int i;

	if (job->gang)
		m50_gang_leave(job, status);
	for (i = 0; i < job->nr_refs && !status && job->generation == s->generation; i++) {
		if (job->refs[i].access & M50_ACCESS_WHOLE)
			job->refs[i].mem->generation = s->generation;
	}
	if (status && !stream->error) {
		stream->error = status;
		stream->error_seqno = job->seqno;
	}

	job->result.status = status;
	job->result.ended = m50_sched_now(s);
	stream->history[job->seqno % M50_HISTORY] = job->result;
	WRITE_ONCE(stream->finished, job->seqno);
	if (m50_noting())
		m50_note_job(job);
	s->stats.jobs++;
	s->stats.cancelled += status == -ECANCELED;

	m50_job_set_phase(job, M50_JOB_QUEUED);
	list_del_init(&job->link);
	list_del_init(&stream->wait_link);
	if (!stream->last_rung)
		m50_dispatch_release(stream);

	if (job->fence) {
		if (status)
			dma_fence_set_error(job->fence, status);
		dma_fence_signal_timestamp(job->fence, job->result.ended);
	}
	wake_up_all(&stream->wq);
	m50_hold_put_locked(s, &job->hold);
}

/* A gang's member is done with its chip, and waits for the others. */
static int m50_stream_settle(struct m50_stream *stream, struct m50_job *job, int status)
{
	m50_dispatch_release(stream);
	list_del_init(&stream->wait_link);
	m50_job_set_phase(job, M50_JOB_VERDICT);
	job->error = status;
	job->guilty = false;
	return m50_gang_settle(job, status);
}

/* Takes the oldest jobs as far as they can go. The caller then calls m50_sched_run(). */
void m50_stream_advance(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	struct m50_job *job;

	while ((job = m50_stream_head(stream))) {
		int status;

		if (s->mode == M50_MODE_DEAD) {
			list_del_init(&job->xfer.link);
			m50_stream_end_job(stream, job, s->dead_error);
			continue;
		}
		if (m50_job_overtaken(job))
			m50_replay_stream(stream);

		status = m50_job_step(job);
		if (status != -EINPROGRESS && job->gang)
			status = m50_stream_settle(stream, job, status);
		if (status == -EINPROGRESS)
			break;
		m50_stream_end_job(stream, job, status);
	}
}

/* Cancels the jobs that have not started. The caller then calls m50_sched_run(). */
void m50_stream_cancel(struct m50_stream *stream)
{
	struct m50_job *job;

	list_for_each_entry(job, &stream->jobs, link) {
		if (job->phase < M50_JOB_RUNNING && (!job->gang || m50_gang_cancel(job)))
			job->error = -ECANCELED;
	}

	job = m50_stream_head(stream);
	if (job && job->error)
		m50_xfer_cut_short(&job->xfer);
	m50_stream_advance(stream);
}

/* Has the job interrupt when it ends, unless it is in the rings already. */
void m50_stream_await(struct m50_stream *stream, u64 seqno)
{
	struct m50_job *job;

	list_for_each_entry_reverse(job, &stream->jobs, link) {
		if (job->seqno == seqno) {
			job->awaited = true;
			return;
		}
	}
}

/* Fills in the outputs of @wait. Returns -ETIME while its job has not ended. */
int m50_stream_result(struct m50_stream *stream, struct drm_m50_wait *wait)
{
	const struct m50_result *result = &stream->history[wait->seqno % M50_HISTORY];
	bool latched = stream->error && stream->error_seqno <= wait->seqno;

	lockdep_assert_held(&stream->sched->lock);

	if (!wait->seqno || wait->seqno > stream->submitted)
		return -EINVAL;
	if (wait->seqno > stream->finished)
		return -ETIME;
	if (stream->finished - wait->seqno >= M50_HISTORY)
		return -ENODATA;

	wait->status = result->status;
	wait->stream_error = latched ? stream->error : 0;
	wait->error_seqno = latched ? stream->error_seqno : 0;
	wait->tag = result->tag;
	wait->submit_ns = result->submitted;
	wait->start_ns = result->started;
	wait->end_ns = result->ended;
	wait->core_mask = result->cores;
	wait->reruns = result->reruns;

	if (latched && (wait->flags & M50_WAIT_ACK))
		stream->error = 0;
	return 0;
}
