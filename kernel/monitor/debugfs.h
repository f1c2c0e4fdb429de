/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_DEBUGFS_H
#define M50_MONITOR_DEBUGFS_H

#include <linux/debugfs.h>

struct m50_device;

void m50_debugfs_init(void);
void m50_debugfs_exit(void);
struct dentry *m50_debugfs_add(struct m50_device *mdev);

#endif
