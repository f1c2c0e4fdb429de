/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_EVENTS_H
#define M50_MONITOR_EVENTS_H

#include "core/monitor.h"

struct m50_recorder;

void m50_events_deliver(struct m50_monitor *base, const struct drm_m50_event *event,
			const struct m50_caller *caller);
enum m50_detail m50_events_detail(struct m50_monitor *base, const struct m50_caller *caller);

struct m50_recorder *m50_recorder_start(struct m50_device *mdev, bool kernels);
void m50_recorder_stop(struct m50_recorder *recorder);
u32 m50_recorder_ready(struct m50_recorder *recorder, u64 *lost);
void m50_recorder_peek(struct m50_recorder *recorder, struct drm_m50_event *event);
void m50_recorder_skip(struct m50_recorder *recorder);

#endif
