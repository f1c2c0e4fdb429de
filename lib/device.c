// SPDX-License-Identifier: MIT
/* An open chip. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "internal.h"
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
			"chip %s: %s: the chip was removed; open it again once it is back",
			device->bdf, what);
	return fail_errno(device->bdf, what, err);
}

enum tcim_status device_call(struct tcim_device *device, unsigned long request,
			     void *arg, const char *what)
{
	int err = device_ioctl(device, request, arg);

	return err ? device_fail(device, what, err) : TCIM_OK;
}

/* Returns 0 if the job succeeded and no error is latched, or a positive errno. */
int device_wait(struct tcim_device *device, uint32_t stream, uint64_t seqno,
		int64_t deadline_ns)
{
	struct drm_m50_wait args = {
		.stream = stream,
		.seqno = seqno,
		.deadline_ns = deadline_ns,
	};
	int err = device_ioctl(device, DRM_IOCTL_M50_WAIT, &args);

	if (err)
		return err;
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

enum tcim_status tcim_device_open(unsigned int index,
				  struct tcim_device **devicep)
{
	PROF_CALL();
	struct tcim_location location;
	struct tcim_device *device;
	enum tcim_status status;
	int fd;

	status = tcim_device_locate(index, &location);
	if (status)
		return status;

	fd = open(location.node, O_RDWR | O_CLOEXEC);
	if (fd < 0 && errno == EACCES)
		return refuse_access(&location);
	if (fd < 0 && errno == EPERM)
		return refuse_withheld(&location);
	if (fd < 0)
		return fail_errno(location.bdf, "cannot open its node", errno);

	device = malloc(sizeof(*device));
	if (!device) {
		close(fd);
		return fail_no_memory();
	}
	*device = (struct tcim_device){ .refs = 1, .index = index, .fd = fd };
	memcpy(device->bdf, location.bdf, sizeof(device->bdf));
	*devicep = device;
	return TCIM_OK;
}

void tcim_device_release(struct tcim_device *device)
{
	if (!device || !ref_put(&device->refs))
		return;
	close(device->fd);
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
