/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_HISTORY_H
#define M50_MONITOR_HISTORY_H

#include <linux/sysfs.h>

extern const struct attribute_group m50_resets_group;

#endif
