// SPDX-License-Identifier: GPL-2.0-only
/* Which streams hold the cores, and which wait for them. dispatch.c decides between those. */

#include "backoff.h"
#include "cores.h"
#include "load.h"
#include "share.h"

/* The stream's oldest job is to wait for its cores, unless it does so already. */
void m50_cores_wait(struct m50_stream *stream)
{
	if (m50_turn_waits(&stream->turn))
		return;
	m50_backoff_working(stream);
	m50_share_wait(stream, m50_stream_head(stream)->core_mask);
}

void m50_cores_take(struct m50_stream *stream, u32 cores)
{
	unsigned int core;

	stream->head_since = m50_sched_now(stream->sched);
	m50_share_withdraw(stream);
	m50_share_start(stream, stream->head_since);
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
	ktime_t now;

	if (m50_turn_waits(&stream->turn))
		m50_share_withdraw(stream);
	if (!stream->cores)
		return m50_backoff_resting(stream, 0);

	if (job)
		m50_job_hook(job, off_cores, (void)0);
	now = m50_sched_now(s);
	m50_backoff_resting(stream, stream->stalled ? 0 : now);
	m50_share_stop(stream, now);
	m50_load_stop(stream, now);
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
