/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_RERUN_H
#define M50_CORE_RECOVERY_RERUN_H

#include "core/sched/types.h"

#define M50_MAX_RERUNS		3

/**
 * enum m50_harm - What cutting a job off would do.
 * @M50_HARM_NONE: It would run again, or nobody wants it.
 * @M50_HARM_COSTLY: It cannot run again, or has been cut off before.
 * @M50_HARM_LAST_RUN: It would be safe to run again, but has been %M50_MAX_RERUNS times.
 */
enum m50_harm {
	M50_HARM_NONE,
	M50_HARM_COSTLY,
	M50_HARM_LAST_RUN,
};

enum m50_harm m50_rerun_harm(struct m50_sched *s);
void m50_rerun_stream(struct m50_stream *stream);

#endif
