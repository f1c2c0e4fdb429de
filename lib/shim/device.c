// SPDX-License-Identifier: MIT
/* An open chip. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "call.h"
#include "device.h"
#include "refusal.h"

/* The model has QEMU's default PCI subsystem ID. */
#define QEMU_SUBSYSTEM_VENDOR 0x1af4
#define QEMU_SUBSYSTEM_DEVICE 0x1100

int device_ioctl(struct tcim_device *device, unsigned long request, void *arg)
{
	return drmIoctl(device->fd, request, arg) ? errno : 0;
}

enum tcim_status device_fail(const struct tcim_device *device, const char *what,
			     int err)
{
	unsigned int index;

	if (err == ENODEV && tcim_device_find(device->bdf, &index))
		return fail(
			TCIM_ERR_FATAL,
			"device %u (%s): %s: the chip was removed; open it again once it is back",
			device->index, device->bdf, what);
	return fail_errno(device->index, device->bdf, what, err);
}

enum tcim_status device_call(struct tcim_device *device, unsigned long request,
			     void *arg, const char *what)
{
	enum tcim_status status = device_claim(device);
	int err = status ? 0 : device_ioctl(device, request, arg);

	return err ? device_fail(device, what, err) : status;
}

/* Returns NULL unless that job hung on this chip's cores. */
static char *locate_hang(struct tcim_device *device, uint32_t stream,
			 uint64_t seqno)
{
	struct drm_m50_stream_hang hang = { .stream = stream };
	char text[MESSAGE_SIZE];
	int length = 0;

	if (device_ioctl(device, DRM_IOCTL_M50_STREAM_HANG, &hang) ||
	    hang.seqno != seqno || !hang.kernels)
		return NULL;
	if (*hang.model)
		length += sprintf(text, "model '%s', ", hang.model);
	if (*hang.op)
		length += sprintf(text + length, "operator '%s', ", hang.op);
	sprintf(text + length, "kernel %u of %u", hang.kernel + 1,
		hang.kernels);
	return strdup(text);
}

int device_wait(struct tcim_device *device, uint32_t stream, uint64_t seqno,
		int64_t deadline_ns, struct reach *reach)
{
	struct drm_m50_wait args = {
		.stream = stream,
		.seqno = seqno,
		.deadline_ns = deadline_ns,
	};
	int err = device_ioctl(device, DRM_IOCTL_M50_WAIT, &args);

	if (err)
		return err;
	if (reach) {
		reach->started |= args.start_ns != 0;
		reach->got_cores |= args.core_mask != 0;
		if (args.status == -ETIMEDOUT && !reach->hung_in)
			reach->hung_in = locate_hang(device, stream, seqno);
	}
	if (args.status)
		return -args.status;
	return args.stream_error ? ECANCELED : 0;
}

enum tcim_status device_check_same(const struct tcim_device *device,
				   const struct tcim_device *other,
				   const char *what)
{
	if (device != other)
		return fail(
			TCIM_INVALID_ARGUMENT,
			"%s belongs to another device handle; make both from one tcim_device_open()",
			what);
	return TCIM_OK;
}

/* Of two threads that come here at once, the first one's file is kept. */
static enum tcim_status open_node(struct tcim_device *device,
				  const struct tcim_location *location)
{
	int fd, err, none = -1;

	fork_block();
	fd = open(location->node, O_RDWR | O_CLOEXEC);
	err = errno;
	if (fd >= 0 && !atomic_compare_exchange_strong(&device->fd, &none, fd))
		close(fd);
	fork_unblock();

	if (fd >= 0)
		return TCIM_OK;
	if (err == EACCES)
		return refuse_access(location);
	if (err == EPERM)
		return refuse_withheld(location, tcim_device_default());
	return fail_errno(device->index, device->bdf, "cannot open its node",
			  err);
}

enum tcim_status device_claim(struct tcim_device *device)
{
	struct tcim_location location;
	enum tcim_status status;
	unsigned int index;

	if (device->fd >= 0)
		return TCIM_OK;
	status = tcim_device_find(device->bdf, &index);
	if (!status)
		status = tcim_device_locate(index, &location);
	if (!status)
		status = open_node(device, &location);
	if (status)
		set_message("a forked process has to open chip %s again: %s",
			    device->bdf, tcim_last_error());
	return status;
}

static void close_node(void *object)
{
	struct tcim_device *device = object;

	if (device->fd >= 0)
		close(device->fd);
	device->fd = -1;
}

static const struct fork_ops fork_ops = { .stage = FORK_RESOURCES,
					  .child = close_node };

enum tcim_status tcim_device_open(unsigned int index,
				  struct tcim_device **devicep)
{
	PROF_CALL();
	struct tcim_location location;
	struct tcim_device *device;
	enum tcim_status status;

	status = tcim_device_locate(index, &location);
	if (status)
		return status;
	device = malloc(sizeof(*device));
	if (!device)
		return fail_no_memory();
	*device = (struct tcim_device){ .refs = 1, .index = index, .fd = -1 };
	memcpy(device->bdf, location.bdf, sizeof(device->bdf));
	fork_watch(&device->watch, &fork_ops, device);

	status = open_node(device, &location);
	if (status)
		tcim_device_release(device);
	else
		*devicep = device;
	return status;
}

struct tcim_device *device_get(struct tcim_device *device)
{
	ref_get(&device->refs);
	return device;
}

void tcim_device_release(struct tcim_device *device)
{
	if (!device || !ref_put(&device->refs))
		return;
	fork_block();
	fork_unwatch(&device->watch);
	close_node(device);
	fork_unblock();
	free(device);
}

enum tcim_status tcim_device_query(struct tcim_device *device,
				   struct tcim_device_info *info)
{
	struct drm_m50_info args = { 0 };
	enum tcim_status status;

	status = device_call(device, DRM_IOCTL_M50_INFO, &args,
			     "cannot query it");
	if (status)
		return status;

	*info = (struct tcim_device_info){
		.state = args.state,
		.core_mask = args.core_mask,
		.memory_total = args.memory_total,
		.memory_used = args.memory_used,
		.reset_count = args.reset_count,
		.generation = args.generation,
		.emulated = args.subsystem_vendor == QEMU_SUBSYSTEM_VENDOR &&
			    args.subsystem_device == QEMU_SUBSYSTEM_DEVICE,
	};
	return TCIM_OK;
}

enum tcim_status tcim_device_set_exclusive(struct tcim_device *device,
					   bool exclusive)
{
	struct drm_m50_exclusive args = { .enable = exclusive };

	return device_call(device, DRM_IOCTL_M50_EXCLUSIVE, &args,
			   "cannot change exclusive use");
}
