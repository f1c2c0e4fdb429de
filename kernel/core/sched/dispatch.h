/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_DISPATCH_H
#define M50_CORE_SCHED_DISPATCH_H

#include "types.h"

/* See m50_dispatch_may_pass(): how long the other core's job must have taken. */
#define M50_PASS_US		(20 * USEC_PER_MSEC)
#define M50_PASS_RATIO		4
#define M50_PASS_UNKNOWN_US	(100 * USEC_PER_MSEC)

void m50_dispatch(struct m50_sched *s);

#endif
