/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_COREDUMP_H
#define M50_MONITOR_COREDUMP_H

#include "core/monitor.h"

void m50_coredump_publish(struct device *dev, const struct m50_evidence *evidence);

#endif
