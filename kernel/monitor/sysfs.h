/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_SYSFS_H
#define M50_MONITOR_SYSFS_H

#include <linux/sysfs.h>

/* For the PCI device. */
extern const struct attribute_group *m50_sysfs_groups[];

#endif
