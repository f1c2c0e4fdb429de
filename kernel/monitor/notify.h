/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_NOTIFY_H
#define M50_MONITOR_NOTIFY_H

#include "types.h"

void m50_notify_init(struct m50_chip_monitor *monitor);
void m50_notify_changed(struct m50_monitor *base, const struct m50_change *change);
void m50_notify_faulted(struct m50_monitor *base, const struct m50_evidence *evidence);

#endif
