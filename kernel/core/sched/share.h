/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_SHARE_H
#define M50_CORE_SCHED_SHARE_H

#include "types.h"

/* What one nanosecond on a core costs, compared with the next higher priority. */
#define M50_PRIORITY_RATIO	16
/* By how much one that has not used its share may go ahead of the others. */
#define M50_SHARE_CREDIT_NS	(20 * NSEC_PER_MSEC)
/* For how long idle cores are kept for a share that is likely to come back. */
#define M50_SHARE_KEEP_NS	(2 * NSEC_PER_MSEC)

void m50_share_add_user(struct m50_sched *s, struct m50_user *user);
void m50_share_remove_user(struct m50_sched *s, struct m50_user *user);
void m50_share_add_stream(struct m50_stream *stream);
void m50_share_close_stream(struct m50_stream *stream);

void m50_share_wait(struct m50_stream *stream, u32 mask);
void m50_share_withdraw(struct m50_stream *stream);
struct m50_stream *m50_share_next(struct m50_sched *s, u32 *masks);
u32 m50_share_kept_from(struct m50_stream *stream);

void m50_share_start(struct m50_stream *stream, ktime_t now);
void m50_share_renew(struct m50_stream *stream);
void m50_share_stop(struct m50_stream *stream, ktime_t now);
void m50_share_forgive(struct m50_stream *stream);

#endif
