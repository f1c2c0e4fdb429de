// SPDX-License-Identifier: GPL-2.0-only
/* Describes the scheduler's work as events. Each is whole, so a lost one spoils no other. */

#include "note.h"

DEFINE_STATIC_KEY_FALSE(m50_notes_wanted);

static struct drm_m50_event m50_note_of(const struct m50_job *job, enum drm_m50_event_type type,
					ktime_t start, ktime_t end)
{
	return (struct drm_m50_event){
		.type = type,
		.start_ns = start,
		.end_ns = end,
		.submit_ns = job->result.submitted,
		.stream_key = job->stream->key,
		.seqno = job->seqno,
		.tag = job->result.tag,
		.pid = job->caller.pid,
		.tid = job->caller.tid,
		.stream = job->stream->id,
	};
}

static void m50_note_send(const struct m50_job *job, const struct drm_m50_event *event)
{
	struct m50_sched *s = job->stream->sched;

	s->ops->note(s, event, &job->caller);
}

void m50_note_submit(struct m50_job *job)
{
	ktime_t now = job->result.submitted;
	struct drm_m50_event event = m50_note_of(job, M50_EVENT_SUBMIT, now, now);

	event.count = job->nr_kernels;
	m50_note_send(job, &event);
}

/* For the oldest job in the rings, after a look at them. */
void m50_note_kernels(struct m50_job *job, ktime_t now)
{
	const struct m50_stream *stream = job->stream;
	u32 behind = stream->pushed - job->ring_end;
	u32 left = stream->pending.most - min(stream->pending.most, behind);
	struct drm_m50_event event;

	if (job->detail != M50_DETAIL_KERNELS || job->kernels_noted + left >= job->nr_kernels)
		return;

	event = m50_note_of(job, M50_EVENT_KERNELS, max(stream->head_since, job->noted_at), now);
	event.where = stream->cores;
	event.first = job->kernels_noted;
	event.count = job->nr_kernels - left - event.first;
	event.value = job->kernels[event.first].param;
	m50_note_send(job, &event);

	job->kernels_noted += event.count;
	job->noted_at = now;
}

void m50_note_run(struct m50_job *job, int status, ktime_t now)
{
	struct drm_m50_event event = m50_note_of(job, M50_EVENT_RUN, job->stream->head_since, now);

	m50_note_kernels(job, now);
	event.status = status;
	event.where = job->stream->cores;
	event.count = job->result.reruns;
	m50_note_send(job, &event);
}

/* The scheduler halts, so what is still in the rings ends here. */
void m50_note_cut(struct m50_sched *s)
{
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_stream *stream = s->owner[core];
		struct m50_job *job;

		if (!stream || !stream->last_rung || __ffs(stream->cores) != core)
			continue;
		job = m50_stream_head(stream);
		m50_note_run(job, job->guilty ? -ETIMEDOUT : -ECANCELED, m50_sched_now(s));
	}
}

void m50_note_dma(struct m50_sched *s, unsigned int chan)
{
	const struct m50_channel *channel = &s->channels[chan];
	struct m50_xfer *xfer = channel->xfer;
	struct drm_m50_event event = {
		.type = M50_EVENT_DMA,
		.start_ns = channel->started,
		.end_ns = m50_sched_now(s),
		.submit_ns = xfer->asked,
		.pid = xfer->caller.pid,
		.tid = xfer->caller.tid,
		.first = xfer->leads,
	};

	if (xfer->job)
		event = m50_note_of(xfer->job, M50_EVENT_DMA, event.start_ns, event.end_ns);
	event.where = chan;
	event.value = channel->size;
	xfer->leads = false;
	s->ops->note(s, &event, xfer->job ? &xfer->job->caller : &xfer->caller);
}

void m50_note_job(struct m50_job *job)
{
	const struct m50_result *result = &job->result;
	ktime_t before = job->stream->history[(job->seqno - 1) % M50_HISTORY].ended;
	ktime_t start = max(result->started ?: result->ended, before);
	struct drm_m50_event event = m50_note_of(job, M50_EVENT_JOB, start, result->ended);

	event.status = result->status;
	event.value = before;
	event.where = result->cores;
	event.count = result->reruns;
	m50_note_send(job, &event);
}

void m50_note_phase(struct m50_sched *s, enum drm_m50_phase phase, enum drm_m50_rung rung,
		    ktime_t start, int status)
{
	struct drm_m50_event event = {
		.type = M50_EVENT_PHASE,
		.status = status,
		.start_ns = start,
		.where = phase,
		.first = rung,
	};

	if (!m50_noting())
		return;

	guard(spinlock_irq)(&s->lock);
	event.end_ns = m50_sched_now(s);
	s->ops->note(s, &event, NULL);
}
