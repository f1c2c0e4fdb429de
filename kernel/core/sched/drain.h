/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_DRAIN_H
#define M50_CORE_SCHED_DRAIN_H

#include "types.h"

void m50_sched_drain(struct m50_sched *s);
bool m50_sched_drained(struct m50_sched *s);
void m50_sched_halt(struct m50_sched *s);
void m50_sched_fault(struct m50_sched *s, u32 causes);

#endif
