/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_RUNNING_H
#define M50_MONITOR_RUNNING_H

#include <linux/sysfs.h>

#include "core/status.h"

extern const struct attribute_group m50_running_groups[M50_CORES];

#endif
