// SPDX-License-Identifier: GPL-2.0-only
/* Which of the jobs that a reset cut off run again, and what the others are told. */

#include "core/sched/backoff.h"
#include "core/sched/cores.h"
#include "core/sched/phase.h"
#include "rerun.h"

/*
 * Returns the oldest started job that could not be run again, because it or a
 * started job behind it may have changed a buffer that it reads. Kernels change
 * device buffers, but if those are lost that no longer matters: the job then
 * ends as stale. Only copies out change host buffers.
 */
static struct m50_job *m50_rerun_first_spoilt(struct m50_stream *stream, bool memory_lost)
{
	struct m50_job *job = stream->last_in_rings ?: m50_stream_head(stream);
	u64 stamp = ++stream->sched->stamp;
	struct m50_job *spoilt = NULL;
	struct m50_use *use;

	list_for_each_entry_from_reverse(job, &stream->jobs, link) {
		for (use = job->uses; use < job->uses + job->nr_uses; use++) {
			if ((use->access & M50_ACCESS_WRITE) &&
			    (use->contents->device ? !memory_lost : job->phase == M50_JOB_COPY_OUT))
				use->contents->stamp = stamp;
		}
		for (use = job->uses; use < job->uses + job->nr_uses; use++) {
			if ((use->access & M50_ACCESS_READ) && use->contents->stamp == stamp)
				spoilt = job;
		}
	}
	return spoilt;
}

static bool m50_rerun_forbidden(const struct m50_job *job)
{
	return (job->flags & M50_JOB_ONCE) || (job->stream->flags & M50_STREAM_FAIL_FAST);
}

/* Whether a reset now would cancel a job, or cut one off that was cut off before. */
bool m50_rerun_cut_is_costly(struct m50_sched *s)
{
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = m50_cores_running(s, core);

		if (stream && (m50_rerun_forbidden(m50_stream_head(stream)) ||
			       m50_stream_head(stream)->result.reruns ||
			       m50_rerun_first_spoilt(stream, false)))
			return true;
	}
	return false;
}

/* Takes a job back to its start, or gives it the error that says why not. */
static void m50_rerun_job(struct m50_job *job, bool spoilt)
{
	struct m50_sched *s = job->stream->sched;
	bool started = job->phase >= M50_JOB_RUNNING;

	m50_phase_rewind(job);

	if (job->guilty) {
		int verdict = m50_job_hook(job, may_advance, 0);

		job->error = -ETIMEDOUT;
		/* One that stood still only because another chip had failed it is not to blame. */
		if (!verdict || verdict == -ETIMEDOUT)
			m50_backoff_strike(job->stream, m50_sched_now(s));
	} else if (job->request.faults == M50_MAX_DMA_FAULTS) {
		job->error = -ETIMEDOUT;
	} else if (started && (spoilt || m50_rerun_forbidden(job) ||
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
	bool doomed = false;

	if (job->phase >= M50_JOB_RUNNING)
		spoilt = m50_rerun_first_spoilt(stream, m50_phase_overtaken(job));
	m50_cores_release(stream);

	list_for_each_entry(job, &stream->jobs, link) {
		if (doomed) {
			m50_phase_rewind(job);
			job->error = -ECANCELED;
			continue;
		}
		m50_rerun_job(job, job == spoilt);
		doomed = job->error;
	}
}
