/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_RERUN_H
#define M50_CORE_RECOVERY_RERUN_H

#include "core/sched/types.h"

#define M50_MAX_RERUNS		3

bool m50_rerun_cut_is_costly(struct m50_sched *s);
void m50_rerun_stream(struct m50_stream *stream);

#endif
