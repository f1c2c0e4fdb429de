/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_TYPES_H
#define M50_MONITOR_TYPES_H

#include <linux/kfifo.h>
#include <linux/workqueue.h>

#include "core/device.h"
#include "core/monitor.h"

#define M50_NOTIFY_CHANGES	16
#define M50_COREDUMPS		4

/**
 * struct m50_chip_monitor - What this folder keeps for one chip.
 * @base: What the core calls.
 * @mdev: The chip.
 * @debugfs: Its folder there.
 * @work: Tells the operator. Unlike a recovery, it may wait for memory.
 * @told: The change that @work is telling.
 * @dumps_lock: Protects @dumps.
 * @dumps: The latest coredumps, newest first, as strings from kvmalloc(); or NULL.
 * @lock: Protects the rest. It nests inside the chip's lock.
 * @changes: Not yet told. If they come too fast, the oldest are dropped.
 * @has_evidence: @evidence belongs to @work.
 * @evidence: For a coredump.
 * @recorders: The recordings of events.
 */
struct m50_chip_monitor {
	struct m50_monitor base;
	struct m50_device *mdev;
	struct dentry *debugfs;
	struct work_struct work;
	struct m50_change told;
	struct mutex dumps_lock; /* see above */
	char *dumps[M50_COREDUMPS];
	spinlock_t lock; /* see above */
	DECLARE_KFIFO(changes, struct m50_change, M50_NOTIFY_CHANGES);
	bool has_evidence;
	struct m50_evidence evidence;
	struct list_head recorders;
};

static inline struct m50_chip_monitor *to_m50_chip_monitor(struct m50_monitor *base)
{
	return container_of(base, struct m50_chip_monitor, base);
}

static inline struct device *m50_chip_monitor_dev(const struct m50_chip_monitor *monitor)
{
	return m50_device_drm(monitor->mdev)->dev;
}

#endif
