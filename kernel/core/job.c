// SPDX-License-Identifier: GPL-2.0-only
/* The way of a stream's oldest job through its phases. */

#include <linux/dma-fence-chain.h>

#include "sched.h"

/* This runs under the fence's lock, which nests inside the scheduler's. */
static void m50_job_dep_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	m50_sched_wake(container_of(cb, struct m50_job, dep_cb)->stream);
}

static void m50_job_disarm_dep(struct m50_job *job)
{
	if (job->dep_armed)
		dma_fence_remove_callback(job->deps[job->next_dep], &job->dep_cb);
	job->dep_armed = false;
}

/* For whoever frees the job. Needs no lock. */
void m50_job_release_deps(struct m50_job *job)
{
	unsigned int i;

	m50_job_disarm_dep(job);
	for (i = 0; i < job->nr_deps; i++)
		dma_fence_put(job->deps[i]);
}

/* Returns 0 once all fences have signalled, and -ECANCELED if one of them failed. */
static int m50_job_check_deps(struct m50_job *job)
{
	for (; job->next_dep < job->nr_deps; job->next_dep++) {
		struct dma_fence *fence = job->deps[job->next_dep];

		m50_job_disarm_dep(job);
		if (!dma_fence_add_callback(fence, &job->dep_cb, m50_job_dep_signalled)) {
			job->dep_armed = true;
			return -EINPROGRESS;
		}
		/* The error was set before the signal that has just been seen. */
		smp_rmb();
		/*
		 * A point of a timeline does not pass on the error of its fence. And
		 * dma_fence_get_status() would take the lock of DRM's stub fence, which
		 * others hold with interrupts on.
		 */
		if (READ_ONCE(dma_fence_chain_contained(fence)->error))
			return -ECANCELED;
	}
	return 0;
}

static bool m50_job_reads_lost(const struct m50_job *job)
{
	unsigned int i;

	for (i = 0; i < job->nr_refs; i++) {
		if ((job->refs[i].access & M50_ACCESS_READ) &&
		    m50_mem_lost(job->stream->sched, job->refs[i].mem))
			return true;
	}
	return false;
}

/* Whether @job can go into the rings while the job before it is still there. */
bool m50_job_can_follow(struct m50_job *job)
{
	return job->nr_kernels && !job->nr_in && !job->spm.size && !job->error && !job->gang &&
	       !m50_job_check_deps(job) && !m50_job_reads_lost(job);
}

static int m50_job_admit(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;
	struct m50_sched *s = stream->sched;
	ktime_t until;
	int ret;

	if (stream->error)
		return -ECANCELED;
	if (s->mode != M50_MODE_RUN)
		return -EINPROGRESS;

	ret = m50_job_check_deps(job);
	if (ret)
		return ret;

	until = m50_backoff_until(stream);
	if (until) {
		s->penalty_ends = min(s->penalty_ends, until);
		return -EINPROGRESS;
	}
	return m50_job_reads_lost(job) ? -ESTALE : 0;
}

void m50_job_set_phase(struct m50_job *job, enum m50_phase phase)
{
	struct m50_sched *s = job->stream->sched;

	if (job->phase == M50_JOB_QUEUED && phase != M50_JOB_QUEUED) {
		job->generation = s->generation;
		list_add_tail(&job->admitted_link, &s->admitted);
		s->nr_admitted++;
	} else if (job->phase != M50_JOB_QUEUED && phase == M50_JOB_QUEUED) {
		list_del(&job->admitted_link);
		s->nr_admitted--;
	}
	job->phase = phase;
}

static void m50_job_copy_done(struct m50_xfer *xfer, int status)
{
	struct m50_job *job = container_of(xfer, struct m50_job, xfer);

	if (status)
		job->error = status;
	m50_stream_advance(job->stream);
}

/* The job takes no further step until this copy is over. */
void m50_job_copy(struct m50_job *job, const struct m50_copy *copy, bool to_chip)
{
	struct m50_sched *s = job->stream->sched;

	if (!job->result.started)
		job->result.started = m50_sched_now(s);

	job->xfer = (struct m50_xfer){
		.hold = &job->hold,
		.done = m50_job_copy_done,
		.job = job,
		.copy = *copy,
		.generation = job->generation,
		.to_chip = to_chip,
		.urgent = !to_chip,
		.faults = job->xfer.faults,
	};
	m50_xfer_queue(s, &job->xfer);
}

/**
 * m50_job_step() - Take a stream's oldest job as far as it can go.
 * @job: The job. Calling this again does no harm.
 *
 * Return: -EINPROGRESS, or the status that it is to end with.
 */
int m50_job_step(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;
	int ret;

	if (job->phase == M50_JOB_RUNNING || !list_empty(&job->xfer.link))
		return -EINPROGRESS;
	if (job->gang && job->phase < M50_JOB_RUNNING && !job->error)
		job->error = m50_gang_verdict(job);
	if (job->error || job->phase == M50_JOB_VERDICT)
		return job->error;

	if (job->phase == M50_JOB_QUEUED) {
		ret = m50_job_admit(job);
		if (ret)
			return ret;
		job->next_copy = 0;
		m50_job_set_phase(job, M50_JOB_COPY_IN);
	}

	if (job->phase == M50_JOB_COPY_IN) {
		if (job->next_copy < job->nr_in) {
			m50_job_copy(job, &job->copies[job->next_copy++], true);
			return -EINPROGRESS;
		}
		m50_job_set_phase(job, job->nr_kernels ? M50_JOB_READY : M50_JOB_COPY_OUT);
	}

	if (job->phase == M50_JOB_READY) {
		if ((!job->gang || m50_gang_arrive(job)) && list_empty(&stream->wait_link))
			m50_dispatch_enqueue(stream);
		return -EINPROGRESS;
	}

	if (job->phase == M50_JOB_SPM) {
		m50_dispatch_start(stream);
		return -EINPROGRESS;
	}

	if (job->next_copy < job->nr_in + job->nr_out) {
		m50_job_copy(job, &job->copies[job->next_copy++], false);
		return -EINPROGRESS;
	}
	return 0;
}
