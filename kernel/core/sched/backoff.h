/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_BACKOFF_H
#define M50_CORE_SCHED_BACKOFF_H

#include "types.h"

void m50_backoff_strike(struct m50_stream *stream, ktime_t now);
void m50_backoff_inherit(struct m50_stream *stream);
ktime_t m50_backoff_until(const struct m50_stream *stream);

#endif
