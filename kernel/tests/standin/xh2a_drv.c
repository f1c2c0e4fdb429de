// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for the vendor's driver. It has its names, its PCI ID, its ctl node and the sysfs
 * files that m50-switch reads, and never touches a chip.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/pci.h>

#define CHIPS 4

static unsigned int memory_mib[CHIPS] = { 24576, 18432, 24576, 24576 };
module_param_array(memory_mib, uint, NULL, 0444);

static char *devnode(const struct device *dev, umode_t *mode)
{
	if (mode)
		*mode = 0666;
	return NULL;
}

/* Before Linux 6.2, devnode() takes a device that is not const. */
static struct class ctl_class = { .name = "xh2a_ctl", .devnode = (void *)devnode };
static struct class ipu_class = { .name = "xh2a_ipu" };
static struct class pool_class = { .name = "xh2a_memory_allocator_device" };
static struct device *ipus[CHIPS], *pools[CHIPS];
static long chips;
static int major;

static ssize_t device_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%ld\n", (long)dev_get_drvdata(dev));
}
static DEVICE_ATTR_RO(device_id);

static ssize_t device_dbdf_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct pci_dev *pdev = to_pci_dev(dev->parent);

	return sysfs_emit(buf, "%04x:%02x:%02x.%02x\n", pci_domain_nr(pdev->bus), pdev->bus->number,
			  PCI_SLOT(pdev->devfn), PCI_FUNC(pdev->devfn));
}
static DEVICE_ATTR_RO(device_dbdf);

static ssize_t xh2a_memory_allocator_info_show(struct device *dev, struct device_attribute *attr,
					       char *buf)
{
	u64 size = (u64)(memory_mib[(long)dev_get_drvdata(dev)] - 128) << 20;

	return sysfs_emit(buf, "pool\nstart_addr = 0x2008000000\ntotal_size = %#llx\n", size);
}
static DEVICE_ATTR_RO(xh2a_memory_allocator_info);

static struct attribute *ipu_attrs[] = {
	&dev_attr_device_id.attr, &dev_attr_device_dbdf.attr, NULL
};
ATTRIBUTE_GROUPS(ipu);

static struct attribute *pool_attrs[] = { &dev_attr_xh2a_memory_allocator_info.attr, NULL };
ATTRIBUTE_GROUPS(pool);

static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	long chip = chips++;

	ipus[chip] = device_create_with_groups(&ipu_class, &pdev->dev, 0, (void *)chip, ipu_groups,
					       "xh2a_ipu%ld", chip);
	pools[chip] = device_create_with_groups(&pool_class, &pdev->dev, 0, (void *)chip,
						pool_groups, "xh2a_memory_allocator_device%ld_ddr",
						chip);
	pci_set_drvdata(pdev, (void *)chip);
	return 0;
}

static void remove(struct pci_dev *pdev)
{
	long chip = (long)pci_get_drvdata(pdev);

	device_unregister(pools[chip]);
	device_unregister(ipus[chip]);
}

static const struct pci_device_id ids[] = { { PCI_DEVICE(0x1f6b, 0x0c00) }, { } };
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver driver = {
	.name = "houmo,xh2a", .id_table = ids, .probe = probe, .remove = remove
};

static const struct file_operations fops = { .owner = THIS_MODULE };

static int __init standin_init(void)
{
	major = register_chrdev(0, "xh2a", &fops);
	if (class_register(&ctl_class) || class_register(&ipu_class) || class_register(&pool_class))
		return -ENOMEM;
	device_create(&ctl_class, NULL, MKDEV(major, 0), NULL, "xh2a_ctl0");
	return pci_register_driver(&driver);
}
module_init(standin_init);

static void __exit standin_exit(void)
{
	pci_unregister_driver(&driver);
	device_destroy(&ctl_class, MKDEV(major, 0));
	class_unregister(&pool_class);
	class_unregister(&ipu_class);
	class_unregister(&ctl_class);
	unregister_chrdev(major, "xh2a");
}
module_exit(standin_exit);

MODULE_DESCRIPTION("Stand-in for the vendor's driver");
MODULE_LICENSE("GPL");
