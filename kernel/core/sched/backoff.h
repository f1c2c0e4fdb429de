/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_BACKOFF_H
#define M50_CORE_SCHED_BACKOFF_H

#include "types.h"

/* A penalty gives way to work that ended at most this long ago. */
#define M50_BACKOFF_QUIET_NS	NSEC_PER_SEC

void m50_backoff_strike(struct m50_stream *stream, ktime_t now);
ktime_t m50_backoff_until(const struct m50_stream *stream);
bool m50_backoff_holds(struct m50_job *job);
void m50_backoff_working(struct m50_stream *stream);
void m50_backoff_resting(struct m50_stream *stream, ktime_t worked);
bool m50_backoff_forgotten(const struct m50_user *user, ktime_t now);

#endif
