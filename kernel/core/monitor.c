// SPDX-License-Identifier: GPL-2.0-only
/* Joining a monitor to a chip. */

#include "base/event.h"
#include "internal.h"
#include "monitor.h"

/**
 * m50_monitor_attach() - Start calling a chip's one monitor.
 * @mdev: The chip.
 * @monitor: The monitor, which must last as long as the chip's DRM device.
 */
void m50_monitor_attach(struct m50_device *mdev, struct m50_monitor *monitor)
{
	guard(m50_lock)(&mdev->base.lock);
	mdev->monitor = monitor;
	mdev->monitored = true;
}

/**
 * m50_monitor_mute() - Stop calling a chip's monitor. No call is under way when this returns.
 * @mdev: The chip.
 */
void m50_monitor_mute(struct m50_device *mdev)
{
	guard(m50_lock)(&mdev->base.lock);
	mdev->monitored = false;
}

/**
 * m50_monitor_of() - Find a chip's monitor.
 * @mdev: The chip.
 *
 * Return: what m50_monitor_attach() was given, even if it is muted.
 */
struct m50_monitor *m50_monitor_of(struct m50_device *mdev)
{
	return mdev->monitor;
}

/**
 * m50_monitor_want_events() - Have all chips make events. The calls are counted.
 */
void m50_monitor_want_events(void)
{
	static_branch_inc(&m50_events_key);
}

/**
 * m50_monitor_unwant_events() - Undo one m50_monitor_want_events().
 */
void m50_monitor_unwant_events(void)
{
	static_branch_dec(&m50_events_key);
}
