// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls, but for submission. Documentation/ioctls.rst specifies them. */

#include <linux/capability.h>

#include <drm/drm_file.h>

#include "core/bo.h"
#include "core/client.h"
#include "drv.h"

static int m50_ioctl_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_device *mdev = to_m50_device(drm);
	struct pci_dev *pdev = to_pci_dev(drm->dev);
	struct drm_m50_info *args = data;

	if (args->pad)
		return -EINVAL;

	args->features = mdev->features;
	args->memory_total = mdev->memory.total;
	args->memory_used = m50_memory_used(mdev);
	args->core_mask = mdev->fuses.core_mask;
	args->subsystem_vendor = pdev->subsystem_vendor;
	args->subsystem_device = pdev->subsystem_device;

	guard(spinlock_irq)(&mdev->sched.lock);
	args->generation = mdev->sched.generation;
	args->reset_count = mdev->recovery.reset_count;
	args->state = m50_reset_state(mdev);
	return 0;
}

static u64 m50_ioctl_device_addr(struct m50_bo *bo)
{
	return bo->mem.device ? m50_chip_ipu_addr(bo->node.start) : 0;
}

static u64 m50_ioctl_mmap_offset(struct m50_bo *bo)
{
	return drm_vma_node_offset_addr(&bo->base.vma_node);
}

static struct m50_bo *m50_ioctl_new_bo(struct m50_client *client, u64 size, u32 flags)
{
	int ret;

	if (flags & M50_BO_HOST)
		return m50_hostbo_create(client->mdev, size);

	ret = m50_client_use(client);
	return ret ? ERR_PTR(ret) : m50_bo_create(client, size);
}

static int m50_ioctl_bo_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_bo *bo __free(m50_bo) = NULL;
	struct drm_m50_bo_create *args = data;

	if (!args->size || (args->flags & ~M50_BO_HOST))
		return -EINVAL;

	bo = m50_ioctl_new_bo(file->driver_priv, args->size, args->flags);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	args->device_addr = m50_ioctl_device_addr(bo);
	args->mmap_offset = m50_ioctl_mmap_offset(bo);
	return drm_gem_handle_create(file, &bo->base, &args->handle);
}

static int m50_ioctl_bo_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_info *args = data;
	struct m50_bo *bo __free(m50_bo) = m50_bo_lookup(file, args->handle);

	if (IS_ERR(bo))
		return PTR_ERR(bo);

	args->flags = (bo->mem.device ? 0 : M50_BO_HOST) | (m50_bo_lost(bo) ? M50_BO_LOST : 0);
	args->size = bo->size;
	args->device_addr = m50_ioctl_device_addr(bo);
	args->mmap_offset = m50_ioctl_mmap_offset(bo);
	return 0;
}

static int m50_ioctl_bo_copy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_copy *args = data;
	struct m50_bo *bo __free(m50_bo) = m50_bo_lookup(file, args->handle);
	void __user *user = u64_to_user_ptr(args->data);

	if (IS_ERR(bo))
		return PTR_ERR(bo);
	if ((args->flags & ~M50_COPY_FROM_DEVICE) || !bo->mem.device ||
	    !m50_bo_holds(bo, args->offset, args->size))
		return -EINVAL;
	if (!access_ok(user, args->size))
		return -EFAULT;

	if (args->flags & M50_COPY_FROM_DEVICE)
		return m50_copy_out(bo, args->offset, user, args->size);
	return m50_copy_in(bo, args->offset, user, args->size);
}

static int m50_ioctl_bo_validate(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_validate *args = data;
	struct m50_bo *bo __free(m50_bo) = m50_bo_lookup(file, args->handle);

	if (IS_ERR(bo))
		return PTR_ERR(bo);
	if (args->pad || !bo->mem.device)
		return -EINVAL;
	return m50_bo_validate(bo, args->generation);
}

static int m50_ioctl_stream_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_stream_create *args = data;

	if (args->flags & ~(M50_STREAM_FAIL_FAST | M50_STREAM_NO_AUTO_RESET))
		return -EINVAL;
	return m50_queue_create(file->driver_priv, args->timeout_us, args->flags, &args->stream);
}

static int m50_ioctl_stream_destroy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_stream_destroy *args = data;

	return args->pad ? -EINVAL : m50_queue_destroy(file->driver_priv, args->stream);
}

static void m50_ioctl_control(struct m50_stream *stream, struct drm_m50_stream_control *args)
{
	guard(spinlock_irq)(&stream->sched->lock);

	if (args->flags & M50_CONTROL_CANCEL) {
		m50_stream_cancel(stream);
		m50_sched_run(stream->sched);
	}

	args->submitted = stream->submitted;
	args->finished = stream->finished;
	args->error = stream->error;
	args->error_seqno = stream->error ? stream->error_seqno : 0;
	args->timeout_us = div_u64(m50_stream_timeout_ns(stream), NSEC_PER_USEC);
	args->held_until_ns = m50_backoff_until(stream);

	if (args->flags & M50_CONTROL_ACK)
		stream->error = 0;
}

static int m50_ioctl_stream_control(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_stream_control *args = data;
	struct m50_queue *queue __free(m50_queue) = m50_queue_get(file->driver_priv, args->stream);

	if (args->pad || (args->flags & ~(M50_CONTROL_CANCEL | M50_CONTROL_ACK)))
		return -EINVAL;
	if (!queue)
		return -ENOENT;

	m50_ioctl_control(&queue->stream, args);
	return 0;
}

static int m50_ioctl_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_wait *args = data;
	struct m50_queue *queue __free(m50_queue) = m50_queue_get(file->driver_priv, args->stream);

	if (args->flags & ~M50_WAIT_ACK)
		return -EINVAL;
	return queue ? m50_queue_wait(queue, args) : -ENOENT;
}

static int m50_ioctl_reset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_reset *args = data;
	struct m50_outcome outcome;
	int ret;

	if (args->pad || (args->flags & ~M50_RESET_FULL))
		return -EINVAL;
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	ret = m50_reset_manual(to_m50_device(drm), args->flags & M50_RESET_FULL, &outcome);
	if (ret)
		return ret;

	args->rung = outcome.rung;
	args->memory_lost = outcome.memory_lost;
	args->duration_ns = outcome.duration;
	if (outcome.state == M50_STATE_READY)
		return 0;
	return outcome.state == M50_STATE_LOST ? -ENODEV : -EIO;
}

static int m50_ioctl_exclusive(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_exclusive *args = data;

	if (args->pad || args->enable > 1)
		return -EINVAL;
	if (args->enable)
		return m50_client_hold(file->driver_priv);

	m50_client_let_go(file->driver_priv);
	return 0;
}

static int m50_ioctl_links(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_links *args = data;

	if (args->flags & ~M50_LINKS_SETTLE)
		return -EINVAL;

	/* There is no look at a chip that trains, and its lanes may come up late. */
	if ((args->flags & M50_LINKS_SETTLE) && m50_links_settle())
		return -ERESTARTSYS;
	m50_links_look(to_m50_device(drm));
	if ((args->flags & M50_LINKS_SETTLE) && m50_links_settle())
		return -ERESTARTSYS;
	m50_links_query(to_m50_device(drm), args);
	return 0;
}

const struct drm_ioctl_desc m50_ioctls[M50_NR_IOCTLS] = {
	DRM_IOCTL_DEF_DRV(M50_INFO, m50_ioctl_info, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_BO_CREATE, m50_ioctl_bo_create, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_BO_INFO, m50_ioctl_bo_info, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_BO_COPY, m50_ioctl_bo_copy, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_BO_VALIDATE, m50_ioctl_bo_validate, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_STREAM_CREATE, m50_ioctl_stream_create, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_STREAM_DESTROY, m50_ioctl_stream_destroy, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_STREAM_CONTROL, m50_ioctl_stream_control, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_SUBMIT, m50_ioctl_submit, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_WAIT, m50_ioctl_wait, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_RESET, m50_ioctl_reset, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_EXCLUSIVE, m50_ioctl_exclusive, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_LINKS, m50_ioctl_links, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_SUBMIT_LINKED, m50_ioctl_submit_linked, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_EVENTS, m50_ioctl_events, M50_NODE_IOCTL),
};
