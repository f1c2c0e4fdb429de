/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_DISPATCH_H
#define M50_CORE_SCHED_DISPATCH_H

#include "types.h"

void m50_dispatch(struct m50_sched *s);

#endif
