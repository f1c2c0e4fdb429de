/* SPDX-License-Identifier: GPL-2.0-only */
/* PCI and system sleep. */
#ifndef M50_COMPAT_PCI_H
#define M50_COMPAT_PCI_H

#include <linux/aer.h>
#include <linux/pci.h>
#include <linux/pm.h>

#ifndef PCI_POSSIBLE_ERROR
#define PCI_POSSIBLE_ERROR(value)	(!(typeof(value))~(value))
#endif

/* The field of &struct pci_driver for the attributes of each device. */
#ifdef M50_HAS_PCI_DEV_GROUPS
#define M50_PCI_DEV_GROUPS	dev_groups
#else
#define M50_PCI_DEV_GROUPS	driver.dev_groups
#endif

#ifndef PCI_RESET_PROBE
#define PCI_RESET_PROBE		true
#define PCI_RESET_DO_RESET	false
#endif

#ifndef M50_HAS_PCIE_RESET_FLR
static inline int pcie_reset_flr(struct pci_dev *pdev, bool probe)
{
	if (!pcie_has_flr(pdev))
		return -ENOTTY;
	return probe ? 0 : pcie_flr(pdev);
}
#endif

/* Before 6.0, a function reports its errors only if its driver asks for that. */
#ifdef M50_HAS_AER_BY_DRIVER
static inline int m50_compat_enable_device(struct pci_dev *pdev)
{
	/* This fails where firmware has the errors. */
	pci_enable_pcie_error_reporting(pdev);
	return pcim_enable_device(pdev);
}

#define pcim_enable_device	m50_compat_enable_device
#endif

#ifndef DEFINE_SIMPLE_DEV_PM_OPS
#define DEFINE_SIMPLE_DEV_PM_OPS(name, sleep, wake)			\
	const struct dev_pm_ops name = {				\
		.suspend = sleep, .freeze = sleep, .poweroff = sleep,	\
		.resume = wake, .thaw = wake, .restore = wake,		\
	}
#endif

#ifndef pm_sleep_ptr
#define pm_sleep_ptr(ops)	(IS_ENABLED(CONFIG_PM_SLEEP) ? (ops) : NULL)
#endif

#endif
