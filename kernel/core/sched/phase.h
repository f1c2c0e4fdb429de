/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_PHASE_H
#define M50_CORE_SCHED_PHASE_H

#include "types.h"

/* Whether memory has been lost under a job that still has to act on it. */
static inline bool m50_phase_overtaken(const struct m50_job *job)
{
	return job->phase != M50_JOB_QUEUED && job->phase != M50_JOB_VERDICT &&
	       job->generation != job->stream->sched->base->generation;
}

/* Whether a job that holds its cores needs nothing more before it rings. */
static inline bool m50_phase_loaded(const struct m50_job *job)
{
	return job->phase == M50_JOB_SPM && !job->spm_left && !job->error &&
	       !m50_dma_pending(&job->request);
}

int m50_phase_advance(struct m50_stream *stream);
void m50_phase_got_cores(struct m50_job *job);
bool m50_phase_can_follow(struct m50_job *job);
void m50_phase_in_rings(struct m50_job *job);
void m50_phase_retire(struct m50_stream *stream, ktime_t now, s64 still);
void m50_phase_rewind(struct m50_job *job);
void m50_phase_abandon(struct m50_stream *stream);
struct m50_job *m50_phase_job_of(struct m50_dma_request *request);

#endif
