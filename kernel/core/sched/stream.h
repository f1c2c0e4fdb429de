/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_STREAM_H
#define M50_CORE_SCHED_STREAM_H

#include "types.h"

/* All need the chip's lock. */
void m50_sched_add_stream(struct m50_sched *s, struct m50_stream *stream);
void m50_sched_close_stream(struct m50_stream *stream);
void m50_sched_remove_stream(struct m50_stream *stream);
int m50_sched_accepts(const struct m50_stream *stream);
void m50_sched_submit(struct m50_job *job);
void m50_sched_cancel(struct m50_stream *stream);
void m50_sched_await(struct m50_stream *stream, u64 seqno);
int m50_sched_result(struct m50_stream *stream, struct m50_wait *wait);

#endif
