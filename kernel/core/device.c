// SPDX-License-Identifier: GPL-2.0-only
/* Bringing a chip up, and taking it down. */

#include <linux/dma-mapping.h>

#include <drm/drm_drv.h>
#include <drm/drm_managed.h>

#include "bo.h"
#include "device.h"

static void m50_device_release(struct drm_device *drm, void *unused)
{
	struct m50_device *mdev = to_m50_device(drm);

	m50_engine_fini(mdev);
	destroy_workqueue(mdev->engine.wq);
	destroy_workqueue(mdev->wq);
}

/* The part that lasts for as long as any file or buffer does. */
static int m50_device_init_state(struct m50_device *mdev)
{
	struct drm_device *drm = &mdev->drm;

	mutex_init(&mdev->clients_lock);
	INIT_LIST_HEAD(&mdev->clients);
	m50_maps_init(&mdev->maps, drm->dev);
	m50_reset_init(mdev);

	mdev->wq = alloc_ordered_workqueue("m50-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI,
					   dev_name(drm->dev));
	if (!mdev->wq)
		return -ENOMEM;
	if (m50_engine_init(mdev)) {
		destroy_workqueue(mdev->wq);
		return -ENOMEM;
	}
	return drmm_add_action_or_reset(drm, m50_device_release, NULL);
}

static int m50_device_init_memory(struct m50_device *mdev)
{
	struct device *dev = mdev->drm.dev;
	u64 size, start = m50_chip_user_memory(mdev->fuses.ddr_size, &size);
	int ret;

	ret = dma_set_mask_and_coherent(dev, DMA_BIT_MASK(m50_params.dma64 ? 64 : 32));
	if (ret)
		return dev_err_probe(dev, ret, "the host cannot do DMA with this mask\n");
	dma_set_max_seg_size(dev, UINT_MAX);

	ret = m50_selftest_init(mdev, start);
	if (ret)
		return ret;
	return m50_memory_init(mdev, start + M50_SELFTEST_DDR, size - M50_SELFTEST_DDR);
}

static u64 m50_device_features(struct m50_device *mdev)
{
	return (mdev->selftest.code_size ? M50_FEATURE_SELFTEST_KERNEL : 0) |
	       (m50_chip_has_flr(&mdev->hw) ? M50_FEATURE_FLR : 0) |
	       (m50_config_link_is_guarded(&mdev->hw) ? 0 : M50_FEATURE_AUTO_FULL_RESET);
}

/* A chip that fails its first self-test is no error: it is failed, and can be reset. */
int m50_device_init(struct m50_device *mdev, struct pci_dev *pdev)
{
	int ret;

	ret = m50_params_fuses(&pdev->dev, &mdev->fuses);
	if (ret)
		return ret;
	ret = m50_device_init_state(mdev);
	if (ret)
		return ret;
	ret = m50_chip_init(&mdev->hw, pdev, mdev->fuses.core_mask);
	if (ret)
		return ret;
	ret = m50_device_init_memory(mdev);
	if (ret)
		return ret;
	ret = m50_chip_start(&mdev->hw, READ_ONCE(m50_params.reset_timeout_ms));
	if (ret)
		return ret;
	ret = m50_engine_start(mdev);
	if (ret)
		return ret;
	ret = m50_config_init(&mdev->hw) ?: m50_links_add(mdev);
	if (ret) {
		m50_engine_stop(mdev);
		return ret;
	}

	mdev->features = m50_device_features(mdev);
	m50_reset_request(mdev, M50_CAUSE_PROBE);
	m50_reset_flush(mdev);
	return 0;
}

/* A transfer may complete late even without bus mastering, so only a reset is as good as a stop. */
static bool m50_device_stop_dma(struct m50_device *mdev)
{
	struct m50_hw *hw = &mdev->hw;

	if (!hw->dma_started || !m50_chip_answers(hw) || m50_hdma_stop(hw) != -EBUSY)
		return true;
	if ((mdev->features & M50_FEATURE_FLR) && !m50_chip_flr(hw))
		m50_chip_restore(hw, READ_ONCE(m50_params.reset_timeout_ms));
	return m50_hdma_stop(hw) != -EBUSY;
}

/* Ends all work with ENODEV, and then DMA. */
void m50_device_stop(struct m50_device *mdev)
{
	cancel_delayed_work_sync(&mdev->thaw_work);
	m50_reset_request(mdev, M50_CAUSE_REMOVED);
	m50_reset_flush(mdev);
	m50_engine_stop(mdev);

	mdev->dma_stuck = !m50_device_stop_dma(mdev);
	pci_clear_master(mdev->hw.pdev);
}

void m50_device_fini(struct m50_device *mdev)
{
	m50_device_stop(mdev);
	m50_links_remove(mdev);

	scoped_guard(spinlock_irq, &mdev->sched.lock) {
		if (!mdev->dma_stuck)
			m50_xfer_channels_stopped(&mdev->sched);
		m50_sched_release_quarantine(&mdev->sched);
	}
	m50_engine_reap(mdev);
	m50_maps_close(&mdev->maps, mdev->dma_stuck);

	if (mdev->dma_stuck) {
		dev_err(mdev->drm.dev, "a DMA channel does not stop: its memory is never freed\n");
		drm_dev_get(&mdev->drm);
		m50_engine_fini(mdev);
	}
}
