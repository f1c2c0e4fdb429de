/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_CORES_H
#define M50_CORE_SCHED_CORES_H

#include "types.h"

/* The stream that holds @core, but only for the lowest of its cores: so a loop meets it once. */
static inline struct m50_stream *m50_cores_holder(struct m50_sched *s, unsigned int core)
{
	struct m50_stream *stream = s->owner[core];

	return stream && __ffs(stream->cores) == core ? stream : NULL;
}

/* Likewise, if it has jobs in the rings that can still finish. */
static inline struct m50_stream *m50_cores_running(struct m50_sched *s, unsigned int core)
{
	struct m50_stream *stream = m50_cores_holder(s, core);

	return stream && stream->last_in_rings && !stream->stalled ? stream : NULL;
}

void m50_cores_wait(struct m50_stream *stream);
void m50_cores_take(struct m50_stream *stream, u32 cores);
bool m50_cores_claim_spm(struct m50_stream *stream, u32 size);
void m50_cores_release(struct m50_stream *stream);

#endif
