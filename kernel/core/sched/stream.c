// SPDX-License-Identifier: GPL-2.0-only
/* What a stream's owner can do: queue jobs, cancel them and collect their results. */

#include "event.h"
#include "phase.h"
#include "share.h"
#include "stream.h"
#include "wake.h"

/* The scheduler's fields are zeroed, but for owner, user, account, id, flags and time-out. */
void m50_sched_add_stream(struct m50_sched *s, struct m50_stream *stream)
{
	stream->sched = s;
	stream->key = ++s->last_key;
	INIT_LIST_HEAD(&stream->jobs);
	init_waitqueue_head(&stream->wq);
	s->reset_wishes += !(stream->flags & M50_STREAM_NO_AUTO_RESET);
	stream->backoff = stream->user->inherited;
	m50_share_add_stream(stream);
	m50_wake_add(stream);
}

/* Its owner has let go of it. The caller then calls m50_sched_run(). */
void m50_sched_close_stream(struct m50_stream *stream)
{
	if (stream->closed)
		return;
	stream->closed = true;
	stream->sched->reset_wishes -= !(stream->flags & M50_STREAM_NO_AUTO_RESET);
	m50_share_close_stream(stream);
	m50_sched_cancel(stream);
	wake_up_all(&stream->wq);
}

void m50_sched_remove_stream(struct m50_stream *stream)
{
	WARN_ON(!list_empty(&stream->jobs));
	m50_sched_close_stream(stream);
	m50_wake_remove(stream);
}

/* Returns 0, or why the stream takes no job now. */
int m50_sched_accepts(const struct m50_stream *stream)
{
	const struct m50_base *base = stream->sched->base;

	m50_lock_assert_held(&base->lock);

	if (base->mode == M50_MODE_DEAD)
		return base->dead_error;
	if (stream->closed)
		return -ENOENT;
	if (base->mode != M50_MODE_RUN && (stream->flags & M50_STREAM_FAIL_FAST))
		return -EBUSY;
	return stream->submitted - stream->finished < M50_MAX_QUEUED ? 0 : -ENOSPC;
}

/*
 * Queues a job on its stream, which must accept it, and which takes a reference of its
 * own. The caller then calls m50_phase_advance().
 */
void m50_sched_submit(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;

	refcount_inc(&job->ref.count);
	job->seqno = ++stream->submitted;
	if (job->awaited)
		stream->urged = job->seqno;
	job->result.submitted = m50_sched_now(stream->sched);
	INIT_LIST_HEAD(&job->request.link);
	list_add_tail(&job->link, &stream->jobs);
	if (m50_events_wanted())
		m50_event_submit(job);
}

/* Cancels the jobs that have not started. The caller then calls m50_sched_run(). */
void m50_sched_cancel(struct m50_stream *stream)
{
	struct m50_job *job;

	list_for_each_entry(job, &stream->jobs, link) {
		if (job->phase < M50_JOB_RUNNING && m50_job_hook(job, may_cancel, true))
			job->error = -ECANCELED;
	}

	job = m50_stream_head(stream);
	if (job && job->error)
		m50_dma_cut_short(&job->request);
	m50_phase_advance(stream);
}

/*
 * Has the job interrupt when it ends, unless it is in the rings already. The caller then
 * calls m50_sched_run().
 */
void m50_sched_await(struct m50_stream *stream, u64 seqno)
{
	struct m50_job *job;

	stream->urged = stream->submitted;
	list_for_each_entry_reverse(job, &stream->jobs, link) {
		if (job->seqno == seqno) {
			job->awaited = true;
			return;
		}
	}
}

/* Fills in the outputs of @wait. Returns -ETIME while its job has not ended. */
int m50_sched_result(struct m50_stream *stream, struct m50_wait *wait)
{
	bool latched = stream->error && stream->error_seqno <= wait->seqno;

	m50_lock_assert_held(&stream->sched->base->lock);

	if (!wait->seqno || wait->seqno > stream->submitted)
		return -EINVAL;
	if (wait->seqno > stream->finished)
		return -ETIME;
	if (stream->finished - wait->seqno >= M50_HISTORY)
		return -ENODATA;

	wait->result = stream->history[wait->seqno % M50_HISTORY];
	wait->stream_error = latched ? stream->error : 0;
	wait->error_seqno = latched ? stream->error_seqno : 0;
	if (latched && wait->ack)
		stream->error = 0;
	return 0;
}
