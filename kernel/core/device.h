/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_DEVICE_H
#define M50_CORE_DEVICE_H

#include "base/refuse.h"
#include "base/types.h"

/**
 * DOC: The core
 *
 * The core owns the chips, and is the one API that front ends and monitors may use. It
 * is declared by device.h, client.h, buffer.h, stream.h, job.h, status.h and monitor.h.
 * A front end whose jobs name no buffers also has front.h, shared.h and lease.h.
 * Its objects are opaque and its calls take kernel types, so a caller can neither take
 * the chip's lock nor see the scheduler. The calls check their arguments, say through
 * m50_refuse() why they turn a request down, and may sleep.
 *
 * The folders below depend on each other in one direction: recovery/, link/, sched/,
 * mem/, base/. Each calls the ones before it only through tables of operations, which
 * engine.c and report.c fill in.
 *
 * **Life cycle.** A *device* is one chip. A *client* is one open file of it, and owns
 * *buffers* and *streams*. A *job* is built for a stream, is submitted once, and keeps
 * its stream and buffers until the hardware is done with it. Closing never waits, and
 * all of these can outlive m50_device_remove().
 *
 * **Locks.** Documentation/internals.rst lists them all, in their order.
 */

struct drm_device;
struct drm_driver;
struct m50_device;
struct pci_dev;

struct m50_device *m50_device_probe(struct pci_dev *pdev, const struct drm_driver *driver);
void m50_device_shutdown(struct m50_device *mdev);
void m50_device_remove(struct m50_device *mdev);
void m50_core_exit(void);

struct drm_device *m50_device_drm(struct m50_device *mdev);
struct m50_device *to_m50_device(struct drm_device *drm);

void m50_device_recover(struct m50_device *mdev, u32 causes);
void m50_device_flush(struct m50_device *mdev);
int m50_device_wait_ready(struct m50_device *mdev);
int m50_device_reset(struct m50_device *mdev, bool full, struct m50_outcome *outcome);
void m50_device_park(struct m50_device *mdev, u32 wipe);
void m50_device_unpark(struct m50_device *mdev, u32 wipe);

int m50_device_set_limits(struct m50_device *mdev, const struct m50_limits *limits);
void m50_device_set_auto_reset(struct m50_device *mdev, enum m50_auto_reset choice);
void m50_device_set_drained(struct m50_device *mdev, bool on);
void m50_device_retrain(struct m50_device *mdev);
void m50_device_time_lock(struct m50_device *mdev, bool on);

#endif
