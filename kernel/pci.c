// SPDX-License-Identifier: GPL-2.0-only
/* The PCI driver. Whatever the PCI core does to the chip ends in the one recovery path. */

#include <linux/module.h>
#include <linux/pci.h>

#include "core/device.h"
#include "core/front.h"
#include "drm/drv.h"
#include "monitor/debugfs.h"
#include "monitor/monitor.h"
#include "monitor/sysfs.h"

static int m50_pci_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct m50_device *mdev = m50_device_probe(pdev, &m50_drm_driver);
	int ret;

	if (IS_ERR(mdev))
		return PTR_ERR(mdev);

	ret = m50_monitor_start(mdev);
	if (ret)
		goto remove;
	ret = drm_dev_register(m50_device_drm(mdev), 0);
	if (ret)
		goto stop;
	m50_front_add_chip(mdev);
	return 0;

stop:
	m50_monitor_stop(mdev);
remove:
	m50_device_remove(mdev);
	return ret;
}

/* Jobs end first, so that their waiters still get their results. */
static void m50_pci_remove(struct pci_dev *pdev)
{
	struct m50_device *mdev = pci_get_drvdata(pdev);

	m50_monitor_stop(mdev);
	m50_device_remove(mdev);
	m50_front_remove_chip(mdev);
	drm_dev_unplug(m50_device_drm(mdev));
}

static void m50_pci_shutdown(struct pci_dev *pdev)
{
	struct m50_device *mdev = pci_get_drvdata(pdev);

	m50_monitor_stop(mdev);
	m50_device_shutdown(mdev);
}

static pci_ers_result_t m50_pci_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct m50_device *mdev = pci_get_drvdata(pdev);

	if (state == pci_channel_io_perm_failure) {
		m50_device_recover(mdev, M50_CAUSE_AER | M50_CAUSE_REMOVED);
		m50_device_flush(mdev);
		return PCI_ERS_RESULT_DISCONNECT;
	}

	/*
	 * The PCI core resets the link of a frozen function by itself. In Linux 5.10 it
	 * sets up a switch that this has blanked only if a driver says that it needs the reset.
	 */
	if (state == pci_channel_io_frozen) {
		m50_device_park(mdev, M50_CAUSE_BUS);
		return PCI_ERS_RESULT_NEED_RESET;
	}

	m50_device_recover(mdev, M50_CAUSE_AER);
	return PCI_ERS_RESULT_CAN_RECOVER;
}

static void m50_pci_error_resume(struct pci_dev *pdev)
{
	m50_device_unpark(pci_get_drvdata(pdev), M50_CAUSE_BUS);
}

static void m50_pci_reset_prepare(struct pci_dev *pdev)
{
	m50_device_park(pci_get_drvdata(pdev), M50_CAUSE_PCI_RESET);
}

/*
 * Whoever wrote to the reset file finds the chip ready when the write returns, unless an
 * AER recovery has it too. That needs the device lock to end, and so is not waited for.
 */
static void m50_pci_reset_done(struct pci_dev *pdev)
{
	struct m50_device *mdev = pci_get_drvdata(pdev);

	m50_device_unpark(mdev, M50_CAUSE_PCI_RESET);
	m50_device_flush(mdev);
}

static const struct pci_error_handlers m50_pci_error_handlers = {
	.error_detected = m50_pci_error_detected,
	.resume = m50_pci_error_resume,
	.reset_prepare = m50_pci_reset_prepare,
	.reset_done = m50_pci_reset_done,
};

static int m50_pci_suspend(struct device *dev)
{
	m50_device_park(dev_get_drvdata(dev), M50_CAUSE_RESUME);
	pci_clear_master(to_pci_dev(dev));
	return 0;
}

/* The system's resume does not wait for the firmware. Jobs do. */
static int m50_pci_resume(struct device *dev)
{
	m50_device_unpark(dev_get_drvdata(dev), M50_CAUSE_RESUME);
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(m50_pci_pm, m50_pci_suspend, m50_pci_resume);

static const struct pci_device_id m50_pci_ids[] = {
	{ PCI_DEVICE(0x1f6b, 0x0c00) },
	{ PCI_DEVICE(0x1ec8, 0x0c00) },
	{}
};
MODULE_DEVICE_TABLE(pci, m50_pci_ids);

static struct pci_driver m50_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = m50_pci_ids,
	.probe = m50_pci_probe,
	.remove = m50_pci_remove,
	.shutdown = m50_pci_shutdown,
	.err_handler = &m50_pci_error_handlers,
	.M50_PCI_DEV_GROUPS = m50_sysfs_groups,
	.driver.pm = pm_sleep_ptr(&m50_pci_pm),
};

static int __init m50_init(void)
{
	int ret;

	m50_debugfs_init();
	ret = pci_register_driver(&m50_pci_driver);
	if (ret)
		m50_debugfs_exit();
	return ret;
}
module_init(m50_init);

static void __exit m50_exit(void)
{
	pci_unregister_driver(&m50_pci_driver);
	m50_debugfs_exit();
	m50_core_exit();
}
module_exit(m50_exit);

MODULE_DESCRIPTION("Houmo M50 accelerator");
MODULE_LICENSE("GPL");
MODULE_VERSION("0.1.0");
