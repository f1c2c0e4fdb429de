// SPDX-License-Identifier: GPL-2.0-only
/* The IPU node. */

#include <linux/device.h>
#include <linux/nospec.h>
#include <linux/pci.h>

#include "core/status.h"
#include "ipu.h"
#include "run.h"
#include "tenant.h"

static int xh2a_ipu_open(struct xh2a_file *file)
{
	struct xh2a_ipu *ipu = to_xh2a_ipu(file);

	mutex_init(&ipu->lock);
	xa_init_flags(&ipu->groups, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&ipu->runs);
	xh2a_lanes_init(&ipu->lanes, file->client);

	guard(mutex)(&file->tenant->ipus_lock);
	list_add(&ipu->tenant_link, &file->tenant->ipus);
	return 0;
}

static void xh2a_ipu_release(struct xh2a_file *file)
{
	struct xh2a_ipu *ipu = to_xh2a_ipu(file);
	struct xh2a_group *group;
	unsigned long id;

	scoped_guard(mutex, &file->tenant->ipus_lock)
		list_del(&ipu->tenant_link);
	xa_for_each(&ipu->groups, id, group) {
		xh2a_group_free(ipu, id);
		cond_resched();
	}
	xa_destroy(&ipu->groups);
	xh2a_lanes_fini(&ipu->lanes);
}

static int xh2a_ipu_create(struct xh2a_call *call)
{
	struct xh2a_ipu *ipu = to_xh2a_ipu(call->file);
	int ret;

	guard(mutex)(&ipu->lock);
	ret = xh2a_group_create(call);
	if (ret)
		return ret;
	ret = xh2a_reply(call);
	if (ret)
		xh2a_group_free(ipu, call->arg.group);
	return ret;
}

static int xh2a_ipu_destroy(struct xh2a_call *call)
{
	struct xh2a_ipu *ipu = to_xh2a_ipu(call->file);
	struct xh2a_group *group;

	guard(mutex)(&ipu->lock);
	group = xh2a_group_find(call);
	if (!group)
		return -EFAULT;
	if (group->run)
		xh2a_run_cancel(ipu, group->run);
	xh2a_group_free(ipu, call->arg.group);
	return 0;
}

static int xh2a_ipu_launch(struct xh2a_call *call)
{
	s64 generation = xh2a_tenant_generation(call);
	struct xh2a_group *group;

	if (generation < 0)
		return generation;

	guard(mutex)(&to_xh2a_ipu(call->file)->lock);
	group = xh2a_group_find(call);
	return group ? xh2a_group_add_kernel(call, group, generation) : -EINVAL;
}

static int xh2a_ipu_describe(struct xh2a_call *call)
{
	struct xh2a_group_info *info = &call->arg.group_info;
	struct xh2a_group *group;

	guard(mutex)(&to_xh2a_ipu(call->file)->lock);
	group = xh2a_group_find(call);
	if (!group)
		return -EINVAL;

	info->kernels = group->nr_kernels;
	info->cores = group->cores;
	info->core_mask = group->run ? m50_job_cores(group->run->job) : 0;
	info->state = info->core_mask ? XH2A_GROUP_RUNNING : group->state;
	/* One that is done without having run counts as placed on the first cores. */
	if (group->state == XH2A_GROUP_DONE)
		info->core_mask = group->placed ?: BIT(group->cores) - 1;
	return 0;
}

static int xh2a_ipu_info(struct xh2a_call *call)
{
	return xh2a_ipu_describe(call) ?: xh2a_reply(call);
}

static int xh2a_ipu_set_mask(struct xh2a_call *call)
{
	struct xh2a_group *group;

	guard(mutex)(&to_xh2a_ipu(call->file)->lock);
	group = xh2a_group_find(call);
	if (!group)
		return -EINVAL;
	group->allowed = call->arg.group_mask.core_mask;
	return 0;
}

static int xh2a_ipu_load(struct xh2a_call *call)
{
	struct m50_status status;

	if (call->arg.load >= M50_CORES)
		return xh2a_refuse(call, -EINVAL, "the chip has no such core");

	m50_status_get(call->file->chip->mdev, &status);
	call->arg.load = status.load[array_index_nospec(call->arg.load, M50_CORES)];
	return xh2a_reply(call);
}

static int xh2a_ipu_reset_with_mode(struct xh2a_call *call)
{
	const struct xh2a_reset *reset = &call->arg.reset;

	if (reset->mode > XH2A_RESET_DISCARD || reset->flags || reset->reserved)
		return xh2a_refuse(call, -EINVAL, "an unknown mode, flag or field");
	if (reset->mode == XH2A_RESET_REPLAY)
		return xh2a_refuse(call, -EOPNOTSUPP, "groups cannot be run again");
	return xh2a_run_reset(call);
}

static const struct xh2a_request xh2a_ipu_requests[] = {
	{ XH2A_IPU_LAUNCH_KERNEL, xh2a_ipu_launch, XH2A_NOT_NULL },
	{ XH2A_IPU_CREATE_GROUP, xh2a_ipu_create, XH2A_NOT_NULL | XH2A_UNREAD },
	{ XH2A_IPU_DESTROY_GROUP, xh2a_ipu_destroy, XH2A_NOT_NULL },
	{ XH2A_IPU_EXECUTE_GROUP, xh2a_run_execute, XH2A_NOT_NULL },
	{ XH2A_IPU_GET_GROUP_INFO, xh2a_ipu_info, XH2A_NOT_NULL },
	{ XH2A_IPU_SET_GROUP_ATTRIBUTE, xh2a_ipu_set_mask, XH2A_NOT_NULL },
	{ XH2A_IPU_GET_LOADAVG, xh2a_ipu_load, XH2A_NOT_NULL },
	{ XH2A_IPU_DEVICE_RESET, xh2a_run_reset, XH2A_UNREAD },
	{ XH2A_IPU_DEVICE_RESET_REQ, xh2a_ipu_reset_with_mode },
	{}
};

static ssize_t device_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", MINOR(dev->devt) / XH2A_SLOTS);
}
static DEVICE_ATTR_RO(device_id);

/* The function has two digits, unlike in the kernel's own names. */
static ssize_t device_dbdf_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct pci_dev *pdev = to_pci_dev(dev->parent);

	return sysfs_emit(buf, "%04x:%02x:%02x.%02x\n", pci_domain_nr(pdev->bus), pdev->bus->number,
			  PCI_SLOT(pdev->devfn), PCI_FUNC(pdev->devfn));
}
static DEVICE_ATTR_RO(device_dbdf);

static struct attribute *xh2a_ipu_attrs[] = {
	&dev_attr_device_id.attr,
	&dev_attr_device_dbdf.attr,
	NULL
};
ATTRIBUTE_GROUPS(xh2a_ipu);

const struct xh2a_kind xh2a_ipu_kind = {
	.class_name = "xh2a_ipu",
	.groups = xh2a_ipu_groups,
	.file_size = sizeof(struct xh2a_ipu),
	.is_client = true,
	.open = xh2a_ipu_open,
	.release = xh2a_ipu_release,
	.requests = xh2a_ipu_requests,
	.unknown = -ENOTTY,
};
