// SPDX-License-Identifier: GPL-2.0-only
/* The way of a job through its phases, to its end. No other file changes a phase. */

#include "backoff.h"
#include "cores.h"
#include "deps.h"
#include "event.h"
#include "hw/chip.h"
#include "learn.h"
#include "phase.h"
#include "wake.h"

static void m50_phase_set(struct m50_job *job, enum m50_job_phase phase)
{
	struct m50_sched *s = job->stream->sched;

	if (job->phase == M50_JOB_QUEUED && phase != M50_JOB_QUEUED) {
		job->generation = s->base->generation;
		list_add_tail(&job->admitted_link, &s->admitted);
		s->nr_admitted++;
	} else if (job->phase != M50_JOB_QUEUED && phase == M50_JOB_QUEUED) {
		list_del(&job->admitted_link);
		s->nr_admitted--;
	}
	job->phase = phase;
}

static int m50_phase_copy_done(struct m50_dma_request *request, int status)
{
	struct m50_job *job = container_of(request, struct m50_job, request);

	if (status)
		job->error = status;
	return m50_phase_advance(job->stream);
}

static const struct m50_caller *m50_phase_copy_describe(struct m50_dma_request *request,
							struct drm_m50_event *event)
{
	struct m50_job *job = container_of(request, struct m50_job, request);

	m50_event_name_job(event, job);
	return &job->caller;
}

static const struct m50_dma_request_ops m50_phase_copy_ops = {
	.done = m50_phase_copy_done,
	.describe = m50_phase_copy_describe,
};

/* The job whose copy this is, or NULL. */
struct m50_job *m50_phase_job_of(struct m50_dma_request *request)
{
	if (request->ops != &m50_phase_copy_ops)
		return NULL;
	return container_of(request, struct m50_job, request);
}

/* The job takes no further step until this copy is over. Returns -EINPROGRESS. */
static int m50_phase_copy(struct m50_job *job, const struct m50_copy *copy, bool to_chip)
{
	struct m50_sched *s = job->stream->sched;

	if (!job->result.started)
		job->result.started = m50_sched_now(s);

	job->request = (struct m50_dma_request){
		.ops = &m50_phase_copy_ops,
		.ref = &job->ref,
		.copy = *copy,
		.generation = job->generation,
		.to_chip = to_chip,
		.urgent = !to_chip,
		.faults = job->request.faults,
	};
	m50_dma_queue(s->dma, &job->request);
	return -EINPROGRESS;
}

/* Fills the scratchpad of the next core that needs it. */
static void m50_phase_fill_spm(struct m50_job *job)
{
	unsigned int core;

	if (!job->spm_left || job->stream->sched->base->mode != M50_MODE_RUN)
		return;

	core = __ffs(job->spm_left);
	job->spm_left &= ~BIT(core);
	job->spm.chip = m50_chip_spm_addr(core);
	m50_phase_copy(job, &job->spm, true);
}

static bool m50_phase_reads_lost(const struct m50_job *job)
{
	const struct m50_base *base = job->stream->sched->base;
	const struct m50_use *use;

	for (use = job->uses; use < job->uses + job->nr_uses; use++) {
		if ((use->access & M50_ACCESS_READ) && m50_contents_lost(base, use->contents))
			return true;
	}
	return job->needs && job->needs != base->generation;
}

/* Returns 0 if the job may leave M50_JOB_QUEUED, -EINPROGRESS if not yet, or its error. */
static int m50_phase_admit(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;
	struct m50_sched *s = stream->sched;
	int ret;

	if (stream->error)
		return -ECANCELED;
	if (s->base->mode != M50_MODE_RUN)
		return -EINPROGRESS;

	ret = m50_deps_check(job);
	if (ret)
		return ret;

	if (m50_backoff_holds(job))
		return -EINPROGRESS;
	return m50_phase_reads_lost(job) ? -ESTALE : 0;
}

/*
 * Takes a stream's oldest job as far as it can go. Calling this again does no harm.
 * Returns -EINPROGRESS, or the status that the job is done with.
 */
static int m50_phase_step(struct m50_job *job)
{
	int ret;

	if (job->phase == M50_JOB_RUNNING || m50_dma_pending(&job->request))
		return -EINPROGRESS;
	if (job->error || job->phase == M50_JOB_VERDICT)
		return job->error;

	ret = job->phase < M50_JOB_RUNNING ? m50_job_hook(job, may_advance, 0) : 0;
	if (ret)
		return ret;

	switch (job->phase) {
	case M50_JOB_QUEUED:
		ret = m50_phase_admit(job);
		if (ret)
			return ret;
		job->next_copy = 0;
		m50_phase_set(job, M50_JOB_COPY_IN);
		fallthrough;
	case M50_JOB_COPY_IN:
		if (job->next_copy < job->nr_in) {
			bool to_chip = job->next_copy < job->nr_in - job->nr_snapshots;

			return m50_phase_copy(job, &job->copies[job->next_copy++], to_chip);
		}
		m50_phase_set(job, job->nr_kernels ? M50_JOB_READY : M50_JOB_COPY_OUT);
		return m50_phase_step(job);
	case M50_JOB_READY:
		if (!m50_backoff_holds(job))
			m50_cores_wait(job->stream);
		return -EINPROGRESS;
	case M50_JOB_SPM:
		m50_phase_fill_spm(job);
		return -EINPROGRESS;
	default:
		if (job->next_copy < job->nr_in + job->nr_out)
			return m50_phase_copy(job, &job->copies[job->next_copy++], false);
		return 0;
	}
}

/* The job is done with its chip, and its hooks may keep it from ending yet. */
static int m50_phase_settle(struct m50_job *job, int status)
{
	m50_cores_release(job->stream);
	m50_phase_set(job, M50_JOB_VERDICT);
	job->error = status;
	job->guilty = false;
	return job->hooks->settle(job, status);
}

/* Takes a job back to its start. Its stream must not be holding cores for it any more. */
void m50_phase_rewind(struct m50_job *job)
{
	m50_dma_withdraw(&job->request);
	m50_phase_set(job, M50_JOB_QUEUED);
}

/* Every job ends here, once, as the oldest of its stream. */
static void m50_phase_end(struct m50_job *job, int status)
{
	struct m50_stream *stream = job->stream;
	struct m50_base *base = stream->sched->base;
	bool valid = !status && job->generation == base->generation;
	const struct m50_use *use;

	m50_job_hook(job, ended, (void)0, status);
	for (use = job->uses; valid && use < job->uses + job->nr_uses; use++) {
		if (use->access & M50_ACCESS_WHOLE)
			m50_contents_written(base, use->contents);
	}
	if (status && !stream->error) {
		stream->error = status;
		stream->error_seqno = job->seqno;
	}

	job->result.status = status;
	job->result.ended = m50_base_now(base);
	stream->history[job->seqno % M50_HISTORY] = job->result;
	WRITE_ONCE(stream->finished, job->seqno);
	if (m50_events_wanted())
		m50_event_job(job);
	base->stats.jobs++;
	base->stats.cancelled += status == -ECANCELED;

	m50_phase_rewind(job);
	list_del_init(&job->link);
	if (!stream->last_in_rings)
		m50_cores_release(stream);

	if (job->fence) {
		if (status)
			dma_fence_set_error(job->fence, status);
		dma_fence_signal_timestamp(job->fence, job->result.ended);
	}
	/* A waiter joins the queue before it looks under the chip's lock. */
	if (waitqueue_active(&stream->wq))
		wake_up_all(&stream->wq);
	m50_lazy_ref_put_locked(base, &job->ref);
}

/**
 * m50_phase_advance() - Take a stream's oldest jobs as far as they can go.
 * @stream: The stream. Here it also learns that memory was lost, or that the chip is dead.
 *
 * The caller then calls m50_sched_run().
 *
 * Return: how many jobs have ended.
 */
int m50_phase_advance(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	struct m50_job *job;
	int ended, status;

	for (ended = 0; (job = m50_stream_head(stream)); ended++) {
		if (s->base->mode == M50_MODE_DEAD) {
			m50_phase_end(job, s->base->dead_error);
			continue;
		}

		if (m50_phase_overtaken(job))
			s->ops->overtaken(stream);
		status = m50_phase_step(job);
		if (status != -EINPROGRESS && job->hooks)
			status = m50_phase_settle(job, status);
		if (status == -EINPROGRESS)
			break;
		m50_phase_end(job, status);
	}
	return ended;
}

/* The stream of a job that was ready has taken its cores. */
void m50_phase_got_cores(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;

	m50_phase_set(job, M50_JOB_SPM);
	job->spm_left = job->spm.size ? stream->cores : 0;
	if (m50_cores_claim_spm(stream, job->spm.size))
		return m50_phase_fill_spm(job);

	job->error = -ENOMEM;
	job->result.cores = stream->cores;
	m50_wake_stream(stream);
}

/* Whether a queued job can go into the rings while the job before it is still there. */
bool m50_phase_can_follow(struct m50_job *job)
{
	return job->nr_kernels && !job->nr_in && !job->spm.size && !job->error &&
	       !m50_deps_check(job) && !m50_phase_reads_lost(job);
}

/* The job is being put into the rings. It was either loaded, or able to follow. */
void m50_phase_in_rings(struct m50_job *job)
{
	m50_phase_set(job, M50_JOB_RUNNING);
	job->next_copy = job->nr_in;
}

/* How long each of the jobs that have finished since the look before took, on average. */
static s64 m50_phase_took(struct m50_stream *stream, ktime_t now)
{
	struct m50_job *job;
	u32 jobs = 0;

	list_for_each_entry(job, &stream->jobs, link) {
		if (job->phase != M50_JOB_RUNNING ||
		    m50_progress_left(&stream->progress, job->mark))
			break;
		jobs++;
	}
	return jobs ? div_s64(now - stream->head_since, jobs) : 0;
}

/* Moves on the jobs that all tiles had finished at the latest look, @still after they moved. */
void m50_phase_retire(struct m50_stream *stream, ktime_t now, s64 still)
{
	s64 took = m50_phase_took(stream, now);

	stream->longest_still = max(stream->longest_still, still);
	while (stream->last_in_rings) {
		struct m50_job *job = m50_stream_head(stream);

		if (m50_progress_left(&stream->progress, job->mark)) {
			if (m50_events_wanted())
				m50_event_kernels(job, now);
			return;
		}

		if (m50_events_wanted())
			m50_event_run(job, 0, now);
		m50_learn_finished(job, took, stream->longest_still);
		stream->learned_us = job->learned_us;
		stream->longest_still = still;
		m50_phase_set(job, M50_JOB_COPY_OUT);
		stream->batches -= job->ends_batch;
		stream->head_since = now;
		if (job == stream->last_in_rings)
			m50_cores_release(stream);
		m50_phase_advance(stream);
	}
}

/*
 * Ends the jobs of a stream that holds cores of a dead chip. Those in the rings go into
 * quarantine with their buffers, since the IPU may still be running them.
 */
void m50_phase_abandon(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	struct m50_job *job;

	m50_cores_release(stream);
	while ((job = m50_stream_head(stream)) && job->phase == M50_JOB_RUNNING) {
		refcount_inc(&job->ref.count);
		m50_phase_end(job, s->base->dead_error);
		list_add_tail(&job->link, &s->quarantine);
	}
	m50_phase_advance(stream);
}
