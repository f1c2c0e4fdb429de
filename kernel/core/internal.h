/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects that are opaque outside the core. */
#ifndef M50_CORE_INTERNAL_H
#define M50_CORE_INTERNAL_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/xarray.h>

#include <drm/drm_device.h>

#include "mem/bo.h"
#include "mem/transfer.h"
#include "monitor.h"
#include "recovery/types.h"
#include "status.h"

/**
 * struct m50_engine - What runs the scheduler and the channels.
 * @timer: Calls the watchdog.
 * @armed: When it does; %KTIME_MAX if it is off.
 * @wake: Lets woken streams look at their jobs.
 * @wq: The queue of @deferred.
 * @deferred: Goes on with what a hold of the lock had no budget for.
 * @reap: Frees what the scheduler is done with.
 * @transfers: What each channel was last given.
 */
struct m50_engine {
	struct hrtimer timer;
	ktime_t armed;
	struct irq_work wake;
	struct workqueue_struct *wq;
	struct work_struct deferred;
	struct delayed_work reap;
	struct m50_transfer transfers[M50_CHANNELS];
};

/**
 * struct m50_device - One chip. It outlives its PCI function while files are open.
 * @drm: Its DRM device.
 * @hw: Its hardware.
 * @properties: What never changes after probe.
 * @base: What its parts share, with the lock that protects most of them.
 * @dma: Its DMA channels.
 * @memory: Its buffers.
 * @dmem: Its DDR, as the dmem cgroup knows it; or NULL.
 * @sched: Its scheduler.
 * @links: Its links.
 * @reset: Its recovery.
 * @engine: What runs all that.
 * @front_link: In the list of front.c.
 * @monitor: Its monitor, or NULL. The fields from here to @temperature_expires are
 *           under the chip's lock.
 * @monitored: @monitor is to be called.
 * @change: What is known so far of the recovery under way.
 * @evidence: Room for that of a fault.
 * @resets: As in &struct m50_status.
 * @hang: The latest hang.
 * @hung_process: A reference to its process, or NULL.
 * @temperature: The latest reading, as from m50_chip_temperature().
 * @temperature_expires: When that is too old, in CLOCK_BOOTTIME.
 * @users_lock: Protects the rest, the like fields of each client, m50_user.refs and
 *              m50_user.memory. A change to m50_sched.users needs both it and the chip's
 *              lock. Recovery takes it.
 * @clients: The open files.
 * @nr_clients: How many there are.
 * @nr_using: Clients that use the chip.
 * @exclusive: The one that holds it, or NULL.
 * @drained: It refuses new clients.
 */
struct m50_device {
	struct drm_device drm;
	struct m50_hw hw;
	struct m50_properties properties;

	struct m50_base base;
	struct m50_dma dma;
	struct m50_memory memory;
	struct dmem_cgroup_region *dmem;
	struct m50_sched sched;
	struct m50_links links;
	struct m50_reset reset;
	struct m50_engine engine;
	struct list_head front_link;

	struct m50_monitor *monitor;
	bool monitored;
	struct m50_change change;
	struct m50_evidence evidence;
	u64 resets[M50_NR_CAUSES];
	struct m50_job_status hang;
	struct pid *hung_process;
	long temperature;
	ktime_t temperature_expires;

	struct mutex users_lock; /* see above */
	struct list_head clients;
	unsigned int nr_clients;
	unsigned int nr_using;
	struct m50_client *exclusive;
	bool drained;
};

/**
 * struct m50_client - An open file.
 * @kref: The file has a reference, and so has each of its streams and device buffers.
 * @mdev: The chip.
 * @streams: Its streams, by id.
 * @account: What the scheduler knows of it.
 * @bo_owner: Stands for it in its device buffers.
 * @link: In m50_device.clients, while it is open. This and the rest are under
 *        m50_device.users_lock.
 * @opener: The process that opened it.
 * @welcome: It may go on while the chip is drained.
 * @uses: It counts in m50_device.nr_using.
 * @device_buffers: Those that it has made, and that are still there.
 * @pid: The process that last made one.
 * @declines_resets: It has made a stream with %M50_STREAM_NO_AUTO_RESET.
 */
struct m50_client {
	struct kref kref;
	struct m50_device *mdev;
	struct xarray streams;
	struct m50_account account;
	struct m50_bo_owner bo_owner;

	struct list_head link;
	pid_t opener;
	bool welcome;
	bool uses;
	unsigned int device_buffers;
	pid_t pid;
	bool declines_resets;
};

#endif
