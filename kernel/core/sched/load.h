/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_LOAD_H
#define M50_CORE_SCHED_LOAD_H

#include "types.h"

void m50_load_start(struct m50_stream *stream, ktime_t now);
void m50_load_stop(struct m50_stream *stream, ktime_t now);
u64 m50_load_core_ns(struct m50_sched *s, unsigned int core);
u64 m50_load_account_ns(struct m50_sched *s, const struct m50_account *account, u64 *recent_ns);
ktime_t m50_load_due(const struct m50_load *load);
void m50_load_close_period(struct m50_load *load, ktime_t now, u16 value[M50_CORES]);

#endif
