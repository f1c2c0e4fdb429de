// SPDX-License-Identifier: GPL-2.0-only
/* Bringing a chip up, resetting it, changing its settings and taking it down. */

#include <linux/dma-mapping.h>

#include <drm/drm_drv.h>
#include <drm/drm_managed.h>

#include "base/params.h"
#include "device.h"
#include "engine.h"
#include "fence.h"
#include "hw/hw.h"
#include "internal.h"
#include "link/topology.h"
#include "quota.h"
#include "recovery/jobs.h"
#include "recovery/reset.h"
#include "report.h"
#include "sched/sched.h"
#include "sched/wake.h"
#include "users.h"

/**
 * m50_device_drm() - A chip's DRM device, which its caller registers and unplugs.
 * @mdev: The chip.
 *
 * Return: the DRM device.
 */
struct drm_device *m50_device_drm(struct m50_device *mdev)
{
	return &mdev->drm;
}
EXPORT_SYMBOL_GPL(m50_device_drm);

/**
 * to_m50_device() - The reverse of m50_device_drm().
 * @drm: The DRM device.
 *
 * Return: the chip.
 */
struct m50_device *to_m50_device(struct drm_device *drm)
{
	return container_of(drm, struct m50_device, drm);
}

static void m50_device_release_reset(struct drm_device *drm, void *reset)
{
	m50_reset_fini(reset);
	put_pid(to_m50_device(drm)->hung_process);
}

/* The part that lasts for as long as any file or buffer does. */
static int m50_device_init_state(struct m50_device *mdev)
{
	struct m50_reset *reset = &mdev->reset;

	mutex_init(&mdev->users_lock);
	INIT_LIST_HEAD(&mdev->clients);
	m50_memory_init(&mdev->memory, &mdev->drm, &mdev->base, &mdev->dma);
	reset->ops = &m50_report_ops;
	reset->hw = &mdev->hw;
	reset->sched = &mdev->sched;
	reset->memory = &mdev->memory;
	reset->links = &mdev->links;
	return m50_engine_init(mdev) ?: m50_reset_init(reset, dev_name(mdev->drm.dev)) ?:
	       drmm_add_action_or_reset(&mdev->drm, m50_device_release_reset, reset);
}

static int m50_device_init_memory(struct m50_device *mdev)
{
	u64 size, start = m50_chip_user_memory(mdev->properties.fuses.ddr_size, &size);
	struct device *dev = mdev->drm.dev;
	int ret;

	ret = dma_set_mask_and_coherent(dev, DMA_BIT_MASK(m50_params.dma64 ? 64 : 32));
	if (ret)
		return dev_err_probe(dev, ret, "the host cannot do DMA with this mask\n");
	dma_set_max_seg_size(dev, UINT_MAX);

	return m50_selftest_init(&mdev->reset.selftest, &mdev->hw, start) ?:
	       m50_memory_add_pools(&mdev->memory, start, size, M50_SELFTEST_DDR) ?:
	       m50_quota_init(mdev);
}

static u64 m50_device_features(struct m50_device *mdev)
{
	return (mdev->reset.selftest.code_size ? M50_FEATURE_SELFTEST_KERNEL : 0) |
	       (m50_chip_has_flr(&mdev->hw) ? M50_FEATURE_FLR : 0) |
	       (m50_config_link_is_guarded(&mdev->hw) ? 0 : M50_FEATURE_AUTO_FULL_RESET);
}

static void m50_device_links_found_it_gone(struct m50_links *links)
{
	m50_reset_check_bus(&container_of(links, struct m50_device, links)->reset);
}

static int m50_device_init(struct m50_device *mdev, struct pci_dev *pdev)
{
	struct m50_properties *properties = &mdev->properties;
	int ret;

	ret = m50_params_fuses(&pdev->dev, &properties->fuses) ?: m50_device_init_state(mdev) ?:
	      m50_chip_init(&mdev->hw, pdev, properties->fuses.core_mask) ?:
	      m50_device_init_memory(mdev) ?:
	      m50_chip_start(&mdev->hw, READ_ONCE(m50_params.reset_timeout_ms)) ?:
	      m50_engine_start(mdev);
	if (ret)
		return ret;

	ret = m50_config_init(&mdev->hw) ?:
	      m50_topology_add(&mdev->links, &mdev->hw, &mdev->sched,
			       m50_device_links_found_it_gone);
	if (ret) {
		m50_engine_stop(mdev);
		return ret;
	}

	properties->features = m50_device_features(mdev);
	properties->memory_total = mdev->memory.pools[M50_POOL_DDR].total;
	properties->irq_vectors = mdev->hw.vectors;
	mdev->reset.features = properties->features;
	m50_reset_request(&mdev->reset, M50_CAUSE_PROBE);
	m50_reset_flush(&mdev->reset);
	return 0;
}

/**
 * m50_device_probe() - Take a chip over, reset it and test it.
 * @pdev: Its PCI function, whose driver data this sets to the chip.
 * @driver: The driver of its DRM device.
 *
 * A chip that fails its first self-test is no error: it is failed, and can be reset.
 *
 * Return: the chip, for which m50_device_remove() must be called; or an ERR_PTR().
 */
struct m50_device *m50_device_probe(struct pci_dev *pdev, const struct drm_driver *driver)
{
	struct m50_device *mdev = devm_drm_dev_alloc(&pdev->dev, driver, struct m50_device, drm);
	int ret;

	if (IS_ERR(mdev))
		return mdev;
	pci_set_drvdata(pdev, mdev);
	ret = m50_device_init(mdev, pdev);
	return ret ? ERR_PTR(ret) : mdev;
}

static bool m50_device_dma_runs(struct m50_hw *hw)
{
	int host = m50_hdma_stop(hw), chip = m50_sysdma_stop(hw);

	return host == -EBUSY || (chip && chip != -ENODEV);
}

/* A transfer may complete late even without bus mastering, so only a reset is as good as a stop. */
static bool m50_device_stop_dma(struct m50_device *mdev)
{
	struct m50_hw *hw = &mdev->hw;

	if (!(hw->dma_started || hw->sysdma_started) || !m50_chip_answers(hw) ||
	    !m50_device_dma_runs(hw))
		return true;
	if ((mdev->properties.features & M50_FEATURE_FLR) && !m50_chip_flr(hw))
		m50_chip_restore(hw, READ_ONCE(m50_params.reset_timeout_ms));
	return m50_hdma_stop(hw) != -EBUSY;
}

/**
 * m50_device_shutdown() - End all work with ENODEV, and then DMA.
 * @mdev: The chip.
 */
void m50_device_shutdown(struct m50_device *mdev)
{
	cancel_delayed_work_sync(&mdev->reset.thaw_work);
	m50_reset_request(&mdev->reset, M50_CAUSE_REMOVED);
	m50_reset_flush(&mdev->reset);
	m50_engine_stop(mdev);

	mdev->reset.selftest.dma_stuck = !m50_device_stop_dma(mdev);
	pci_clear_master(mdev->hw.pdev);
}

/**
 * m50_device_remove() - Shut a chip down, and give back all that it has of the host.
 * @mdev: The chip. Its clients stay valid, and get ENODEV.
 */
void m50_device_remove(struct m50_device *mdev)
{
	bool dma_stuck;

	m50_device_shutdown(mdev);
	m50_topology_remove(&mdev->links);
	dma_stuck = mdev->reset.selftest.dma_stuck;

	scoped_guard(m50_lock, &mdev->base.lock) {
		if (!dma_stuck)
			m50_dma_stopped(&mdev->dma);
		m50_jobs_release_quarantine(&mdev->sched);
	}
	m50_base_reap(&mdev->base);
	m50_maps_close(&mdev->memory.maps, dma_stuck);

	if (dma_stuck) {
		dev_err(mdev->drm.dev, "a DMA channel does not stop: its memory is never freed\n");
		drm_dev_get(&mdev->drm);
		m50_engine_flush(mdev);
		m50_base_reap(&mdev->base);
	}
}

/**
 * m50_core_exit() - Wait until the module can be unloaded, once all chips are removed.
 */
void m50_core_exit(void)
{
	m50_fence_exit();
}

/**
 * m50_device_recover() - Ask for a recovery, without waiting for it.
 * @mdev: The chip.
 * @causes: M50_CAUSE_* bits.
 */
void m50_device_recover(struct m50_device *mdev, u32 causes)
{
	m50_reset_request(&mdev->reset, causes);
}

/**
 * m50_device_flush() - Wait for the recoveries that have been asked for so far.
 * @mdev: The chip.
 */
void m50_device_flush(struct m50_device *mdev)
{
	m50_reset_flush(&mdev->reset);
}

/**
 * m50_device_wait_ready() - Wait while a chip recovers. Only a fatal signal ends that.
 * @mdev: The chip.
 *
 * Return: 0 if it is ready; -EIO if it is failed; -ENODEV if it is lost or removed; -EINTR.
 */
int m50_device_wait_ready(struct m50_device *mdev)
{
	return m50_reset_wait_ready(&mdev->reset);
}
EXPORT_SYMBOL_GPL(m50_device_wait_ready);

/**
 * m50_device_reset() - Reset a chip by hand, and wait for the outcome.
 * @mdev: The chip.
 * @full: Go straight to the full-chip reset.
 * @outcome: Filled in, unless the reset was not waited for.
 *
 * Return: 0 if the chip is ready; -EIO if it stays failed; -ENODEV if it is lost or
 * removed; -EINTR after a fatal signal, and then the reset goes on.
 */
int m50_device_reset(struct m50_device *mdev, bool full, struct m50_outcome *outcome)
{
	int ret = m50_reset_manual(&mdev->reset, full, outcome);

	if (ret == -ENODEV || (!ret && outcome->state == M50_STATE_LOST))
		return m50_refuse(&mdev->drm, -ENODEV, "the chip is off the bus");
	if (!ret && outcome->state != M50_STATE_READY)
		return m50_refuse(&mdev->drm, -EIO, "no reset passed the self-test");
	return ret;
}
EXPORT_SYMBOL_GPL(m50_device_reset);

/**
 * m50_device_park() - Hand a chip to the PCI core. Work waits until m50_device_unpark().
 * @mdev: The chip. When this returns, the driver keeps off it.
 * @wipe: What will be done to it, as one of %M50_CAUSES_WIPED. %M50_CAUSE_BUS is the link
 *        reset after a fatal error.
 */
void m50_device_park(struct m50_device *mdev, u32 wipe)
{
	m50_reset_park(&mdev->reset, wipe);
}

/**
 * m50_device_unpark() - Take a chip back that is parked, or was given up as lost.
 * @mdev: The chip. It recovers in the background, once it is parked for nothing else.
 * @wipe: What was done to it, as for m50_device_park().
 */
void m50_device_unpark(struct m50_device *mdev, u32 wipe)
{
	m50_reset_unpark(&mdev->reset, wipe);
}

/**
 * m50_device_set_limits() - Change the administrator's settings, for running jobs too.
 * @mdev: The chip.
 * @limits: All of them.
 *
 * Return: 0 or -EINVAL.
 */
int m50_device_set_limits(struct m50_device *mdev, const struct m50_limits *limits)
{
	if (limits->timeout_min_ms > limits->timeout_max_ms)
		return m50_refuse(&mdev->drm, -EINVAL, "timeout_min_ms is above timeout_max_ms");

	guard(m50_lock)(&mdev->base.lock);
	mdev->sched.limits = *limits;
	/* A penalty may have become shorter. */
	m50_wake_all(&mdev->sched);
	m50_sched_catch_up(&mdev->sched);
	return 0;
}

/**
 * m50_device_set_auto_reset() - Choose who decides whether a fault leads to a reset.
 * @mdev: The chip.
 * @choice: Who.
 */
void m50_device_set_auto_reset(struct m50_device *mdev, enum m50_auto_reset choice)
{
	guard(m50_lock)(&mdev->base.lock);
	mdev->sched.auto_reset = choice;
}

/**
 * m50_device_set_drained() - Refuse new clients, or take them again.
 * @mdev: The chip.
 * @on: From now on, only the processes that have it open get streams and device buffers.
 */
void m50_device_set_drained(struct m50_device *mdev, bool on)
{
	m50_users_set_drained(mdev, on);
}

/**
 * m50_device_retrain() - Have both links train again, as soon as no linked job has them.
 * @mdev: The chip.
 */
void m50_device_retrain(struct m50_device *mdev)
{
	m50_topology_retrain(&mdev->links);
}

/**
 * m50_device_time_lock() - Start or stop measuring m50_status.longest_hold_ns.
 * @mdev: The chip.
 * @on: Start, from 0. That costs two reads of the clock for each hold of the chip's lock.
 */
void m50_device_time_lock(struct m50_device *mdev, bool on)
{
	struct m50_lock *lock = &mdev->base.lock;

	guard(m50_lock)(lock);
	lock->since = on ? ktime_get() : 0;
	if (on)
		lock->longest_ns = 0;
}
