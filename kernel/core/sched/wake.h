/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_WAKE_H
#define M50_CORE_SCHED_WAKE_H

#include "types.h"

void m50_wake_add(struct m50_stream *stream);
void m50_wake_remove(struct m50_stream *stream);
void m50_wake_stream(struct m50_stream *stream);
void m50_wake_all(struct m50_sched *s);
struct m50_stream *m50_wake_next(struct m50_sched *s, int budget);

#endif
