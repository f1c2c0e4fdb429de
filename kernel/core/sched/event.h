/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_EVENT_H
#define M50_CORE_SCHED_EVENT_H

#include "core/base/event.h"
#include "types.h"

/* Under the chip's lock, and only if m50_events_wanted(). */
void m50_event_name_job(struct drm_m50_event *event, const struct m50_job *job);
void m50_event_submit(struct m50_job *job);
void m50_event_kernels(struct m50_job *job, ktime_t now);
void m50_event_run(struct m50_job *job, int status, ktime_t now);
void m50_event_hang(struct m50_job *job, ktime_t now);
void m50_event_job(struct m50_job *job);

#endif
