// SPDX-License-Identifier: GPL-2.0-only
/* Starting and stopping all that watches one chip. */

#include <drm/drm_managed.h>

#include "coredump.h"
#include "debugfs.h"
#include "events.h"
#include "hwmon.h"
#include "monitor.h"
#include "notify.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static const struct m50_monitor_ops m50_monitor_ops = {
	.changed = m50_notify_changed,
	.faulted = m50_notify_faulted,
	.event = m50_events_deliver,
	.detail = m50_events_detail,
};

/* If this fails, there is nothing to stop. */
int m50_monitor_start(struct m50_device *mdev)
{
	struct m50_chip_monitor *monitor;
	int ret;

	monitor = drmm_kzalloc(m50_device_drm(mdev), sizeof(*monitor), GFP_KERNEL);
	ret = monitor ? m50_hwmon_register(mdev) : -ENOMEM;
	if (ret)
		return ret;

	monitor->base.ops = &m50_monitor_ops;
	monitor->mdev = mdev;
	mutex_init(&monitor->dumps_lock);
	spin_lock_init(&monitor->lock);
	INIT_LIST_HEAD(&monitor->recorders);
	m50_notify_init(monitor);
	monitor->debugfs = m50_debugfs_add(mdev);
	m50_monitor_attach(mdev, &monitor->base);
	return 0;
}

void m50_monitor_stop(struct m50_device *mdev)
{
	struct m50_chip_monitor *monitor = to_m50_chip_monitor(m50_monitor_of(mdev));

	debugfs_remove(xchg(&monitor->debugfs, NULL));
	m50_monitor_mute(mdev);
	flush_work(&monitor->work);
	m50_coredump_forget(monitor);
}
