/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_COREDUMP_H
#define M50_MONITOR_COREDUMP_H

#include "types.h"

extern const struct attribute_group m50_coredumps_group;

void m50_coredump_publish(struct m50_chip_monitor *monitor);
void m50_coredump_forget(struct m50_chip_monitor *monitor);

#endif
