// SPDX-License-Identifier: GPL-2.0-only
/* Which streams hold the cores, and which wait for them. dispatch.c decides between those. */

#include "cores.h"
#include "load.h"

/* The stream's oldest job is to wait for its cores, unless it does so already. */
void m50_cores_wait(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;

	if (!list_empty(&stream->wait_link))
		return;
	stream->ticket = ++s->last_ticket;
	list_add_tail(&stream->wait_link, &s->runnable[m50_stream_head(stream)->core_mask]);
}

/* Of the streams that are first to wait for their mask, the next after ticket @after. */
struct m50_stream *m50_cores_next_waiter(struct m50_sched *s, u64 after)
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

void m50_cores_take(struct m50_stream *stream, u32 cores)
{
	unsigned int core;

	list_del_init(&stream->wait_link);
	stream->cores = cores;
	m50_for_each_core(core, cores)
		stream->sched->owner[core] = stream;
}

/* Returns whether buffers leave it the first @size bytes of its cores' scratchpads. */
bool m50_cores_claim_spm(struct m50_stream *stream, u32 size)
{
	struct m50_spm *spm = stream->sched->base->spm;
	unsigned int core;

	m50_for_each_core(core, stream->cores) {
		if (size + spm[core].taken > M50_SPM_SIZE)
			return false;
		spm[core].block = size;
	}
	return true;
}

/* The stream no longer holds cores, or waits for any. Its jobs in the rings are forgotten. */
void m50_cores_release(struct m50_stream *stream)
{
	struct m50_job *job = m50_stream_head(stream);
	struct m50_sched *s = stream->sched;
	unsigned int core;

	list_del_init(&stream->wait_link);
	if (!stream->cores)
		return;

	if (job)
		m50_job_hook(job, off_cores, (void)0);
	m50_load_stop(stream, m50_sched_now(s));
	m50_for_each_core(core, stream->cores) {
		s->owner[core] = NULL;
		s->base->spm[core].block = 0;
	}
	stream->cores = 0;
	stream->last_in_rings = NULL;
	stream->batches = 0;
	stream->progress.pending = (struct m50_pending){};
	stream->stalled = false;
}

/* Memory is lost, so no waiter may get cores before it has looked at its job again. */
void m50_cores_evict_waiters(struct m50_sched *s)
{
	unsigned int mask;

	for (mask = 0; mask < ARRAY_SIZE(s->runnable); mask++)
		list_splice_init(&s->runnable[mask], &s->evicted);
}
