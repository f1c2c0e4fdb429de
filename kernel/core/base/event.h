/* SPDX-License-Identifier: GPL-2.0-only */
/* Events for tracepoints and profilers. While nobody wants them, each costs a no-op. */
#ifndef M50_CORE_BASE_EVENT_H
#define M50_CORE_BASE_EVENT_H

#include <linux/jump_label.h>

#include "base.h"
#include "m50_events.h"

DECLARE_STATIC_KEY_FALSE(m50_events_key);

static inline bool m50_events_wanted(void)
{
	return static_branch_unlikely(&m50_events_key);
}

void m50_event_recovery(struct m50_base *base, enum drm_m50_phase phase, enum drm_m50_rung rung,
			ktime_t start, int status);

#endif
