/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_LINKS_H
#define M50_MONITOR_LINKS_H

#include <linux/sysfs.h>

extern const struct attribute_group m50_links_group;

#endif
