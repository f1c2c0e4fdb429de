/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_MONITOR_H
#define M50_MONITOR_MONITOR_H

/**
 * DOC: Monitors
 *
 * This folder shows a chip to operators and profilers. It reads snapshots from the core,
 * and is called back through &struct m50_monitor_ops. It never waits for the chip.
 *
 * sysfs.c, history.c, jobs.c, links.c, hwmon.c and fdinfo.c have the stable files, debugfs.c
 * the internals. notify.c tells the operator of each change of state, and coredump.c
 * writes the evidence of a fault out. events.c hands events to tracepoints and recorders.
 *
 * **Life cycle.** m50_monitor_start() follows the chip's first self-test.
 * m50_monitor_stop() comes before its removal, which is therefore not announced. The
 * state lasts as long as the DRM device, because recorders belong to open files.
 *
 * **Locks.** The callbacks run with interrupts off. They only queue what they are given,
 * under m50_chip_monitor.lock, and a worker does the rest.
 */

struct m50_device;

int m50_monitor_start(struct m50_device *mdev);
void m50_monitor_stop(struct m50_device *mdev);

#endif
