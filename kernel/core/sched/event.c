// SPDX-License-Identifier: GPL-2.0-only
/* The events of a job. Each is whole, so a lost one spoils no other. */

#include "event.h"

void m50_event_name_job(struct drm_m50_event *event, const struct m50_job *job)
{
	event->submit_ns = job->result.submitted;
	event->stream_key = job->stream->key;
	event->seqno = job->seqno;
	event->tag = job->result.tag;
	event->pid = job->caller.pid;
	event->tid = job->caller.tid;
	event->stream = job->stream->id;
}

static void m50_event_send(const struct m50_job *job, struct drm_m50_event *event)
{
	struct m50_base *base = job->stream->sched->base;

	m50_event_name_job(event, job);
	base->ops->event(base, event, &job->caller);
}

void m50_event_submit(struct m50_job *job)
{
	m50_event_send(job, &(struct drm_m50_event){
		.type = M50_EVENT_SUBMIT,
		.start_ns = job->result.submitted,
		.end_ns = job->result.submitted,
		.count = job->nr_kernels,
	});
}

/* For the oldest job in the rings, after a look at them. */
void m50_event_kernels(struct m50_job *job, ktime_t now)
{
	u32 done = m50_job_kernels_done(job);

	if (job->detail != M50_DETAIL_KERNELS || done <= job->kernels_timed)
		return;

	m50_event_send(job, &(struct drm_m50_event){
		.type = M50_EVENT_KERNELS,
		.start_ns = max(job->stream->head_since, job->timed_at),
		.end_ns = now,
		.where = job->stream->cores,
		.first = job->kernels_timed,
		.count = done - job->kernels_timed,
		.value = job->kernels[job->kernels_timed].param,
	});
	job->kernels_timed = done;
	job->timed_at = now;
}

/* The oldest job in the rings leaves them. */
void m50_event_run(struct m50_job *job, int status, ktime_t now)
{
	m50_event_kernels(job, now);
	m50_event_send(job, &(struct drm_m50_event){
		.type = M50_EVENT_RUN,
		.status = status,
		.start_ns = job->stream->head_since,
		.end_ns = now,
		.where = job->stream->cores,
		.count = job->result.reruns,
	});
}

/* The job has hung, and is still in the rings. */
void m50_event_hang(struct m50_job *job, ktime_t now)
{
	u32 kernel = m50_job_kernel_at(job);

	m50_event_send(job, &(struct drm_m50_event){
		.type = M50_EVENT_HANG,
		.status = -ETIMEDOUT,
		.start_ns = max(job->stream->head_since, job->stream->moved),
		.end_ns = now,
		.where = job->stream->cores,
		.first = kernel,
		.count = job->nr_kernels,
		.value = job->kernels[kernel].param,
	});
}

/* The job has ended. */
void m50_event_job(struct m50_job *job)
{
	const struct m50_result *result = &job->result;
	ktime_t before = job->stream->history[(job->seqno - 1) % M50_HISTORY].ended;
	ktime_t start = max(result->started ?: result->ended, before);

	m50_event_send(job, &(struct drm_m50_event){
		.type = M50_EVENT_JOB,
		.status = result->status,
		.start_ns = start,
		.end_ns = result->ended,
		.value = before,
		.where = result->cores,
		.count = result->reruns,
	});
}
