// SPDX-License-Identifier: GPL-2.0-only
/* What the open files of all nodes have in common. */

#include <linux/fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include <drm/drm_device.h>

#include "chip.h"
#include "core/status.h"
#include "file.h"
#include "monitor/fdinfo.h"
#include "refusals.h"
#include "tenant.h"

/* Monitors tell clients apart by their ids, and DRM's own stay far below this. */
static atomic64_t xh2a_last_client_id = ATOMIC64_INIT(BIT_ULL(52));

static void xh2a_file_free(struct xh2a_file *file)
{
	if (file->client)
		m50_client_close(file->client);
	if (file->tenant)
		xh2a_tenant_put(file->chip, file->tenant);
	if (file->chip)
		xh2a_chip_put(file->chip);
	kfree(file);
}

static int xh2a_file_attach(struct xh2a_file *file, u32 number)
{
	file->chip = xh2a_chip_get(number);
	if (!file->chip)
		return -ENXIO;
	file->tenant = xh2a_tenant_get(file->chip);
	if (!file->tenant)
		return -ENOMEM;
	if (!file->kind->is_client)
		return 0;

	file->client = m50_client_open(file->chip->mdev);
	file->client_id = atomic64_inc_return(&xh2a_last_client_id);
	return file->client ? 0 : -ENOMEM;
}

int xh2a_file_open(struct file *filp, const struct xh2a_kind *kind, unsigned int minor)
{
	struct xh2a_file *file = kzalloc(kind->file_size, GFP_KERNEL_ACCOUNT);
	int ret = 0;

	if (!file)
		return -ENOMEM;
	file->kind = kind;
	file->slot = minor % XH2A_SLOTS;

	if (file->slot != XH2A_SLOT_CTL)
		ret = xh2a_file_attach(file, minor / XH2A_SLOTS);
	if (!ret && kind->open)
		ret = kind->open(file);
	if (ret) {
		xh2a_file_free(file);
		return ret;
	}
	filp->private_data = file;
	return 0;
}

int xh2a_file_release(struct inode *inode, struct file *filp)
{
	struct xh2a_file *file = filp->private_data;

	if (file->kind->release)
		file->kind->release(file);
	xh2a_file_free(file);
	return 0;
}

static int xh2a_file_run(struct xh2a_call *call)
{
	const struct xh2a_kind *kind = call->file->kind;
	const struct xh2a_request *request = kind->requests;
	size_t size = min_t(size_t, _IOC_SIZE(call->cmd), sizeof(call->arg));

	if (call->file->chip && READ_ONCE(call->file->chip->gone))
		return -ENODEV;

	while (request->run && request->cmd != call->cmd)
		request++;
	if (!request->run)
		return xh2a_refuse(call, kind->unknown, "the node has no such request");
	if (!call->user && (request->flags & XH2A_NOT_NULL))
		return xh2a_refuse(call, -EINVAL, "a null argument");
	if (!(request->flags & XH2A_UNREAD) && copy_from_user(&call->arg, call->user, size))
		return -EFAULT;
	return request->run(call);
}

/* Whether @error is one of the ways in which a request that was accepted can end. */
static bool xh2a_file_is_outcome(struct xh2a_call *call, int error)
{
	return !error || error == -ETIMEDOUT || error == -ECANCELED || error == -EINTR ||
	       error == -ERESTARTSYS ||
	       (call->file->slot == XH2A_SLOT_CTL && (error == -EBUSY || error == -EAGAIN));
}

long xh2a_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct xh2a_call call = { .file = filp->private_data, .cmd = cmd };
	int ret;

	call.user = (void __user *)arg;
	ret = xh2a_file_run(&call);
	if (call.why || !xh2a_file_is_outcome(&call, ret))
		xh2a_refusals_add(&call, ret);
	return ret;
}

int xh2a_file_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct xh2a_call call = { .file = filp->private_data };
	const struct xh2a_kind *kind = call.file->kind;
	int ret = kind->mmap ? kind->mmap(call.file, vma) : -ENODEV;

	if (ret)
		xh2a_refusals_add(&call, xh2a_refuse(&call, ret, "the node has no such mapping"));
	return ret;
}

/* The keys are those of Documentation/gpu/drm-usage-stats.rst, as for native clients. */
void xh2a_file_show_fdinfo(struct seq_file *m, struct file *filp)
{
	struct drm_printer p = drm_seq_file_printer(m);
	struct xh2a_file *file = filp->private_data;
	struct m50_device *mdev;

	if (!file->client)
		return;

	mdev = file->chip->mdev;
	seq_printf(m, "drm-driver:\t%s\n", KBUILD_MODNAME);
	seq_printf(m, "drm-client-id:\t%llu\n", file->client_id);
	seq_printf(m, "drm-pdev:\t%s\n", dev_name(m50_device_drm(mdev)->dev));
	m50_fdinfo_print_client(&p, mdev, file->client);
	if (file->kind->fdinfo)
		file->kind->fdinfo(file, m);
}
