// SPDX-License-Identifier: GPL-2.0-only
/* The table of ioctls, and the simple ones. Documentation/ioctls.rst specifies them. */

#include <linux/capability.h>
#include <linux/pci.h>

#include <drm/drm_gem.h>

#include "args.h"
#include "core/status.h"
#include "core/stream.h"
#include "events.h"
#include "file.h"
#include "ioctl.h"
#include "linked.h"
#include "names.h"
#include "submit.h"

static int m50_ioctl_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_device *mdev = to_m50_device(drm);
	const struct m50_properties *properties = m50_status_properties(mdev);
	struct pci_dev *pdev = to_pci_dev(drm->dev);
	struct drm_m50_info *args = data;
	struct m50_status status;
	int ret = m50_args_flags(drm, 0, 0, args->pad);

	if (ret)
		return ret;

	args->features = properties->features;
	args->memory_total = properties->memory_total;
	args->memory_used = m50_status_memory_used(mdev);
	args->core_mask = properties->fuses.core_mask;
	args->subsystem_vendor = pdev->subsystem_vendor;
	args->subsystem_device = pdev->subsystem_device;

	m50_status_get(mdev, &status);
	args->generation = status.generation;
	args->reset_count = status.reset_count;
	args->state = status.state;
	return 0;
}

static u64 m50_ioctl_mmap_offset(struct m50_bo *bo)
{
	return drm_vma_node_offset_addr(&m50_buffer_gem(bo)->vma_node);
}

static int m50_ioctl_bo_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_bo *bo __free(m50_buffer) = NULL;
	struct drm_m50_bo_create *args = data;
	int ret = m50_args_flags(drm, args->flags, M50_BO_HOST | M50_BO_PRESERVED, 0);

	if (ret)
		return ret;
	if (args->flags == (M50_BO_HOST | M50_BO_PRESERVED))
		return m50_refuse(drm, -EINVAL, "a host buffer needs no preserving");

	bo = m50_buffer_create(m50_file_client(file), args->size,
			       args->flags == M50_BO_HOST ? M50_BUFFER_HOST :
			       args->flags ? M50_BUFFER_PRESERVED : M50_BUFFER_DEVICE);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	args->device_addr = m50_buffer_info(bo).address;
	args->mmap_offset = m50_ioctl_mmap_offset(bo);
	return drm_gem_handle_create(file, m50_buffer_gem(bo), &args->handle);
}

static int m50_ioctl_bo_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_info *args = data;
	struct m50_bo *bo __free(m50_buffer) = m50_args_buffer(file, args->handle);
	struct m50_buffer_info info;

	if (IS_ERR(bo))
		return PTR_ERR(bo);

	info = m50_buffer_info(bo);
	args->flags = (info.device ? 0 : M50_BO_HOST) | (m50_buffer_lost(bo) ? M50_BO_LOST : 0) |
		      (info.preserved ? M50_BO_PRESERVED : 0);
	args->size = info.size;
	args->device_addr = info.address;
	args->mmap_offset = m50_ioctl_mmap_offset(bo);
	return 0;
}

static int m50_ioctl_bo_copy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_copy *args = data;
	struct m50_bo *bo __free(m50_buffer) = m50_args_buffer(file, args->handle);

	return PTR_ERR_OR_ZERO(bo) ?: m50_args_flags(drm, args->flags, M50_COPY_FROM_DEVICE, 0) ?:
	       m50_buffer_copy(bo, args->offset, u64_to_user_ptr(args->data), args->size,
			       !(args->flags & M50_COPY_FROM_DEVICE));
}

static int m50_ioctl_bo_validate(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_validate *args = data;
	struct m50_bo *bo __free(m50_buffer) = m50_args_buffer(file, args->handle);

	return PTR_ERR_OR_ZERO(bo) ?: m50_args_flags(drm, 0, 0, args->pad) ?:
	       m50_buffer_validate(bo, args->generation);
}

static int m50_ioctl_stream_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	const u32 known = M50_STREAM_FAIL_FAST | M50_STREAM_NO_AUTO_RESET |
			  M50_STREAM_LOW_PRIORITY | M50_STREAM_HIGH_PRIORITY |
			  M50_STREAM_LEARNED_TIMEOUT | M50_STREAM_FIXED_TIMEOUT;
	struct drm_m50_stream_create *args = data;
	int ret = m50_args_flags(drm, args->flags, known, 0);

	if (ret)
		return ret;
	if ((args->flags & M50_STREAM_HIGH_PRIORITY) && !capable(CAP_SYS_NICE))
		return m50_refuse(drm, -EPERM, "a high priority needs CAP_SYS_NICE");
	return m50_stream_create(m50_file_client(file), args->timeout_us, args->flags,
				 &args->stream);
}

static int m50_ioctl_stream_destroy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_stream_destroy *args = data;

	return m50_args_flags(drm, 0, 0, args->pad) ?:
	       m50_stream_destroy(m50_file_client(file), args->stream);
}

static int m50_ioctl_stream_control(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_stream *stream __free(m50_stream) = NULL;
	struct drm_m50_stream_control *args = data;
	int ret = m50_args_flags(drm, args->flags, M50_CONTROL_CANCEL | M50_CONTROL_ACK, args->pad);
	struct m50_stream_status status;

	if (ret)
		return ret;
	stream = m50_stream_lookup(m50_file_client(file), args->stream);
	if (IS_ERR(stream))
		return PTR_ERR(stream);

	m50_stream_control(stream, args->flags & M50_CONTROL_CANCEL, args->flags & M50_CONTROL_ACK,
			   &status);
	args->submitted = status.submitted;
	args->finished = status.finished;
	args->error = status.error;
	args->error_seqno = status.error_seqno;
	args->timeout_us = div_u64(status.timeout_ns, NSEC_PER_USEC);
	args->held_until_ns = status.held_until;
	return 0;
}

static int m50_ioctl_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_stream *stream __free(m50_stream) = NULL;
	struct drm_m50_wait *args = data;
	struct m50_wait wait = {
		.seqno = args->seqno,
		.deadline = m50_args_deadline(args->deadline_ns),
		.ack = args->flags & M50_WAIT_ACK,
	};
	int ret = m50_args_flags(drm, args->flags, M50_WAIT_ACK, 0);

	if (ret)
		return ret;
	stream = m50_stream_lookup(m50_file_client(file), args->stream);
	ret = PTR_ERR_OR_ZERO(stream) ?: m50_stream_wait(stream, &wait);
	if (ret)
		return ret;

	args->status = wait.result.status;
	args->stream_error = wait.stream_error;
	args->error_seqno = wait.error_seqno;
	args->tag = wait.result.tag;
	args->submit_ns = wait.result.submitted;
	args->start_ns = wait.result.started;
	args->end_ns = wait.result.ended;
	args->core_mask = wait.result.cores;
	args->reruns = wait.result.reruns;
	return 0;
}

static int m50_ioctl_reset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_reset *args = data;
	int ret = m50_args_flags(drm, args->flags, M50_RESET_FULL, args->pad);
	struct m50_outcome outcome = {};

	if (ret)
		return ret;
	if (!capable(CAP_SYS_ADMIN))
		return m50_refuse(drm, -EPERM, "a reset needs CAP_SYS_ADMIN");

	ret = m50_device_reset(to_m50_device(drm), args->flags & M50_RESET_FULL, &outcome);
	args->rung = outcome.rung;
	args->memory_lost = outcome.memory_lost;
	args->duration_ns = outcome.duration;
	return ret;
}

static int m50_ioctl_exclusive(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_exclusive *args = data;

	return m50_args_flags(drm, args->enable, 1, args->pad) ?:
	       m50_client_set_exclusive(m50_file_client(file), args->enable);
}

static int m50_ioctl_links(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_links *args = data;
	struct m50_links_status status;
	unsigned int side;
	int ret;

	ret = m50_args_flags(drm, args->flags, M50_LINKS_SETTLE, 0) ?:
	      m50_status_check_links(to_m50_device(drm), args->flags & M50_LINKS_SETTLE);
	if (ret)
		return ret;

	m50_status_links(to_m50_device(drm), &status);
	args->group = status.group;
	args->position = status.position;
	args->size = status.size;
	for (side = 0; side < ARRAY_SIZE(args->side); side++) {
		const struct m50_link_status *link = &status.side[side];

		args->side[side] = (struct drm_m50_link){ link->state, link->width, link->drops,
							  link->retrains };
		if (link->leased && link->state == M50_LINK_UP)
			args->side[side].state = M50_LINK_LOCKED;
		strscpy(args->side[side].peer, link->peer, sizeof(args->side[side].peer));
	}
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
	DRM_IOCTL_DEF_DRV(M50_BO_NAMES, m50_ioctl_bo_names, M50_NODE_IOCTL),
	DRM_IOCTL_DEF_DRV(M50_STREAM_HANG, m50_ioctl_stream_hang, M50_NODE_IOCTL),
};
