/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_JOBS_H
#define M50_MONITOR_JOBS_H

#include <linux/sysfs.h>

extern const struct attribute_group m50_core0_job_group;
extern const struct attribute_group m50_core1_job_group;
extern const struct attribute_group m50_last_hang_group;

#endif
