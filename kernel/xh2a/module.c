// SPDX-License-Identifier: GPL-2.0-only
/* The module, and its nodes. */

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/poll.h>

#include <drm/drm_device.h>

#include "allocator.h"
#include "chip.h"
#include "core/front.h"
#include "ctl.h"
#include "fast.h"
#include "file.h"
#include "ipu.h"
#include "system.h"
#include "transfer.h"

/**
 * DOC: The vendor's interface
 *
 * This folder is the module m50_xh2a, which serves the nodes that the vendor's closed
 * runtime opens. Like drm/, it copies arguments in, checks them and calls the core. A
 * group becomes an opaque job, an allocation a shared buffer, and a lock a lease.
 *
 * module.c makes the nodes, and file.c passes their requests on to ipu.c, allocator.c,
 * transfer.c, fast.c, system.c and ctl.c. Below those, group.c builds groups, run.c
 * executes them on the streams of lane.c, range.c finds the buffers at an address, and
 * tenant.c knows which process has lost its memory.
 *
 * **Life cycle.** A chip has nodes from when both modules have it until either lets go.
 * Its open files then get -ENODEV. Jobs belong to the core, so they can outlive both
 * their file and this module.
 *
 * **Locks.** All are mutexes, which the core never waits for. An IPU file's nests inside
 * xh2a_chip.lock. None is held while a request waits for the chip.
 */

#define XH2A_MINORS	(XH2A_SLOTS * XH2A_MAX_CHIPS)

/* Nodes of one kind follow each other, and the first has the class of them all. */
static const struct xh2a_node {
	const struct xh2a_kind *kind;
	const char *prefix;
	const char *suffix;
} xh2a_nodes[XH2A_SLOTS] = {
	[XH2A_SLOT_CTL] = { &xh2a_ctl_kind, "ctl", "" },
	[XH2A_SLOT_DDR] = { &xh2a_allocator_kind, "memory_allocator_device", "_ddr" },
	[XH2A_SLOT_SPM0] = { &xh2a_allocator_kind, "memory_allocator_device", "_spm0" },
	[XH2A_SLOT_SPM1] = { &xh2a_allocator_kind, "memory_allocator_device", "_spm1" },
	[XH2A_SLOT_TRANSFER] = { &xh2a_transfer_kind, "memory_transfer_device", "" },
	[XH2A_SLOT_FAST] = { &xh2a_fast_kind, "fast_memory_device", "" },
	[XH2A_SLOT_IPU] = { &xh2a_ipu_kind, "ipu", "" },
	[XH2A_SLOT_SYSTEM] = { &xh2a_system_kind, "system_device", "" },
	[XH2A_SLOT_RPMSG] = { &xh2a_rpmsg_kind, "rpmsg_device", "_0" },
};

static struct class *xh2a_classes[XH2A_SLOTS];
static struct device *xh2a_ctl_node;
static int xh2a_major;

static int xh2a_open(struct inode *inode, struct file *filp)
{
	unsigned int minor = iminor(inode), slot = minor % XH2A_SLOTS;

	if (!xh2a_nodes[slot].kind || (slot == XH2A_SLOT_CTL && minor))
		return -ENXIO;
	return xh2a_file_open(filp, xh2a_nodes[slot].kind, minor);
}

/* The default is to be always ready, on which a reader of the rpmsg node would spin. */
static __poll_t xh2a_poll(struct file *filp, poll_table *wait)
{
	return 0;
}

static const struct file_operations xh2a_fops = {
	.owner = THIS_MODULE,
	.open = xh2a_open,
	.release = xh2a_file_release,
	.unlocked_ioctl = xh2a_file_ioctl,
	.mmap = xh2a_file_mmap,
	.poll = xh2a_poll,
	.show_fdinfo = xh2a_file_show_fdinfo,
};

static struct device *xh2a_create_node(struct xh2a_chip *chip, unsigned int slot)
{
	struct device *parent = chip ? m50_device_drm(chip->mdev)->dev : NULL;
	const struct xh2a_node *node = &xh2a_nodes[slot];
	u32 number = chip ? chip->number : 0;

	return device_create_with_groups(xh2a_classes[slot], parent,
					 MKDEV(xh2a_major, number * XH2A_SLOTS + slot), chip,
					 node->kind->groups, "xh2a_%s%u%s", node->prefix, number,
					 node->suffix);
}

static void xh2a_remove_chip(struct m50_device *mdev)
{
	struct xh2a_chip *chip = xh2a_chip_of(mdev);
	unsigned int slot;

	if (!chip)
		return;
	for (slot = 0; slot < XH2A_SLOTS; slot++) {
		if (!IS_ERR_OR_NULL(chip->nodes[slot]))
			device_unregister(chip->nodes[slot]);
	}
	xh2a_chip_destroy(chip);
}

static void xh2a_add_chip(struct m50_device *mdev)
{
	struct xh2a_chip *chip = xh2a_chip_create(mdev);
	int ret = chip ? 0 : -ENOMEM;
	unsigned int slot;

	for (slot = XH2A_SLOT_CTL + 1; slot < XH2A_SLOTS && !ret; slot++) {
		if (xh2a_nodes[slot].kind)
			chip->nodes[slot] = xh2a_create_node(chip, slot);
		ret = PTR_ERR_OR_ZERO(chip->nodes[slot]);
	}
	if (ret) {
		dev_err(m50_device_drm(mdev)->dev, "no xh2a nodes: %pe\n", ERR_PTR(ret));
		xh2a_remove_chip(mdev);
	}
}

static struct m50_front_end xh2a_front_end = {
	.add = xh2a_add_chip,
	.remove = xh2a_remove_chip,
};

static bool xh2a_owns_class(unsigned int slot)
{
	return xh2a_nodes[slot].kind &&
	       (!slot || xh2a_nodes[slot].kind != xh2a_nodes[slot - 1].kind);
}

static void xh2a_destroy_classes(void)
{
	unsigned int slot;

	for (slot = 0; slot < XH2A_SLOTS; slot++) {
		if (xh2a_owns_class(slot))
			class_destroy(xh2a_classes[slot]);
	}
}

static int xh2a_create_classes(void)
{
	unsigned int slot;

	for (slot = 0; slot < XH2A_SLOTS; slot++) {
		if (xh2a_owns_class(slot))
			xh2a_classes[slot] = class_create(xh2a_nodes[slot].kind->class_name);
		else
			xh2a_classes[slot] = xh2a_classes[slot - 1];
		if (IS_ERR(xh2a_classes[slot]))
			return PTR_ERR(xh2a_classes[slot]);
	}
	return 0;
}

/* The release whose interface this is. In place of its build time, this has none. */
static ssize_t driver_version_show(struct device_driver *driver, char *buf)
{
	return sysfs_emit(buf, "xh2a driver version v1.5.0: 1970-01-01 00:00:00 UTC\n");
}
static DRIVER_ATTR_RO(driver_version);

static struct attribute *xh2a_driver_attrs[] = { &driver_attr_driver_version.attr, NULL };
ATTRIBUTE_GROUPS(xh2a_driver);

/* It drives nothing. It is there for that file, and keeps the vendor's module out. */
static struct pci_driver xh2a_pci_driver = {
	.name = "houmo,xh2a",
	.id_table = (const struct pci_device_id[]){ {} },
	.groups = xh2a_driver_groups,
	.driver.suppress_bind_attrs = true,
};

static int __init xh2a_init(void)
{
	int ret = pci_register_driver(&xh2a_pci_driver);

	if (ret == -EBUSY)
		pr_err(KBUILD_MODNAME ": the vendor's module xh2a_drv must be unloaded first\n");
	if (ret)
		return ret;

	xh2a_major = __register_chrdev(0, 0, XH2A_MINORS, "xh2a", &xh2a_fops);
	if (xh2a_major < 0) {
		ret = xh2a_major;
		goto unregister_driver;
	}

	ret = xh2a_create_classes();
	xh2a_ctl_node = ret ? ERR_PTR(ret) : xh2a_create_node(NULL, XH2A_SLOT_CTL);
	if (IS_ERR(xh2a_ctl_node)) {
		ret = PTR_ERR(xh2a_ctl_node);
		goto destroy_classes;
	}

	m50_front_register(&xh2a_front_end);
	return 0;

destroy_classes:
	xh2a_destroy_classes();
	__unregister_chrdev(xh2a_major, 0, XH2A_MINORS, "xh2a");
unregister_driver:
	pci_unregister_driver(&xh2a_pci_driver);
	return ret;
}
module_init(xh2a_init);

static void __exit xh2a_exit(void)
{
	m50_front_unregister(&xh2a_front_end);
	device_unregister(xh2a_ctl_node);
	xh2a_destroy_classes();
	__unregister_chrdev(xh2a_major, 0, XH2A_MINORS, "xh2a");
	pci_unregister_driver(&xh2a_pci_driver);
}
module_exit(xh2a_exit);

MODULE_DESCRIPTION("The vendor's /dev/xh2a_* nodes for the Houmo M50");
MODULE_LICENSE("GPL");
MODULE_VERSION("0.1.0");
