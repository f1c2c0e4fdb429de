/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_HWMON_H
#define M50_MONITOR_HWMON_H

struct m50_device;

int m50_hwmon_register(struct m50_device *mdev);

#endif
