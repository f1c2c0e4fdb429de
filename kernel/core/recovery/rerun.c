// SPDX-License-Identifier: GPL-2.0-only
/* Which of the jobs that a reset cut off run again, and what the others are told. */

#include "core/sched/backoff.h"
#include "core/sched/cores.h"
#include "core/sched/learn.h"
#include "core/sched/phase.h"
#include "core/sched/share.h"
#include "rerun.h"

/*
 * Marks what a started job may have changed, by its writes that are @idempotent or by the
 * others. Kernels change device buffers, but if those are lost that no longer matters: the
 * job then ends as stale. Only copies out change host buffers.
 */
static void m50_rerun_stamp(struct m50_job *job, bool idempotent, bool memory_lost, u64 stamp)
{
	struct m50_use *use;

	for (use = job->uses; use < job->uses + job->nr_uses; use++) {
		struct m50_contents *contents = use->contents;

		if ((use->access & M50_ACCESS_WRITE) &&
		    !!(use->access & M50_ACCESS_IDEMPOTENT) == idempotent &&
		    (contents->device ? !memory_lost || contents->preserved :
					job->phase == M50_JOB_COPY_OUT))
			contents->stamp = stamp;
	}
}

/*
 * Returns the oldest started job that could not be run again, because it or a
 * started job behind it may have changed a buffer that it reads.
 */
static struct m50_job *m50_rerun_first_spoilt(struct m50_stream *stream, bool memory_lost)
{
	struct m50_job *job = stream->last_in_rings ?: m50_stream_head(stream);
	u64 stamp = ++stream->sched->stamp;
	struct m50_job *spoilt = NULL;
	struct m50_use *use;

	list_for_each_entry_from_reverse(job, &stream->jobs, link) {
		m50_rerun_stamp(job, false, memory_lost, stamp);
		for (use = job->uses; use < job->uses + job->nr_uses; use++) {
			if ((use->access & M50_ACCESS_READ) && use->contents->stamp == stamp)
				spoilt = job;
		}
		m50_rerun_stamp(job, true, memory_lost, stamp);
	}
	return spoilt;
}

static bool m50_rerun_forbidden(const struct m50_job *job)
{
	return (job->flags & M50_JOB_ONCE) || (job->stream->flags & M50_STREAM_FAIL_FAST);
}

/* What cutting off the jobs that a stream has in the rings would do. */
static enum m50_harm m50_rerun_harm_to(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream);

	if (m50_stream_abandoned(stream))
		return M50_HARM_NONE;
	if (m50_rerun_forbidden(job) || m50_rerun_first_spoilt(stream, false))
		return M50_HARM_COSTLY;
	if (job->result.reruns == M50_MAX_RERUNS)
		return M50_HARM_LAST_RUN;
	return job->result.reruns ? M50_HARM_COSTLY : M50_HARM_NONE;
}

/* The worst that a reset now would do to a job that can still finish. */
enum m50_harm m50_rerun_harm(struct m50_sched *s)
{
	enum m50_harm harm = M50_HARM_NONE;
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_cores_running(s, core);

		if (stream)
			harm = max(harm, m50_rerun_harm_to(stream));
	}
	return harm;
}

static void m50_rerun_charge(struct m50_job *job)
{
	int verdict = m50_job_hook(job, may_advance, 0);
	struct m50_stream *stream = job->stream;

	/* It has not had its time-out, and may only have been long. */
	if (job->in_the_way)
		return;

	m50_learn_hung(job);
	m50_share_forgive(stream);
	/* One that stood still only because another chip had failed it is not to blame. */
	if (!verdict || verdict == -ETIMEDOUT)
		m50_backoff_strike(stream, m50_sched_now(stream->sched));
}

/* Takes a job back to its start, or gives it the error that says why not. */
static void m50_rerun_job(struct m50_job *job, bool pointless)
{
	struct m50_sched *s = job->stream->sched;
	bool started = job->phase >= M50_JOB_RUNNING;

	if (job->guilty)
		m50_rerun_charge(job);
	m50_phase_rewind(job);

	if (job->guilty || job->request.faults == M50_MAX_DMA_FAULTS) {
		job->error = -ETIMEDOUT;
	} else if (started && (pointless || m50_rerun_forbidden(job) ||
			       job->result.reruns == M50_MAX_RERUNS)) {
		job->error = -ECANCELED;
	} else if (started) {
		job->result.reruns++;
		job->result.started = 0;
		s->base->stats.reruns++;
	}
}

/*
 * For a stream that held cores when the chip was reset. Off the cores, only a loss of
 * memory undoes what a job has done, and the stream then comes here by itself.
 */
void m50_rerun_stream(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream), *spoilt = NULL;
	bool abandoned = m50_stream_abandoned(stream), doomed = false;

	if (job->phase >= M50_JOB_RUNNING)
		spoilt = m50_rerun_first_spoilt(stream, m50_phase_overtaken(job));
	m50_cores_release(stream);

	list_for_each_entry(job, &stream->jobs, link) {
		if (doomed) {
			m50_phase_rewind(job);
			job->error = -ECANCELED;
			continue;
		}
		m50_rerun_job(job, abandoned || job == spoilt);
		doomed = job->error;
	}
}
