/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_JOBS_H
#define M50_CORE_RECOVERY_JOBS_H

#include "core/sched/types.h"

/* Each core and each channel can have a job to blame. */
#define M50_MAX_CULPRITS	(M50_CORES + M50_CHANNELS)

/* These need the chip's lock. */
unsigned int m50_jobs_to_blame(struct m50_sched *s, struct m50_job *jobs[M50_MAX_CULPRITS]);
struct m50_stream *m50_jobs_refuse_reset(struct m50_sched *s);
void m50_jobs_release_quarantine(struct m50_sched *s);
void m50_jobs_resume(struct m50_sched *s, bool memory_lost);
void m50_jobs_fail(struct m50_sched *s, int error, bool memory_lost);

/* This takes it. */
void m50_jobs_finish_failing(struct m50_sched *s);

#endif
