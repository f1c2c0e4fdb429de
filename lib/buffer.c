// SPDX-License-Identifier: MIT
/* Device and host buffers. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "internal.h"

static enum tcim_status fail_create(struct tcim_device *device, uint64_t size,
				    bool host, int err)
{
	char what[80];

	snprintf(what, sizeof(what),
		 "cannot allocate %" PRIu64 " bytes of %s memory", size,
		 host ? "host" : "device");
	return device_fail(device, what, err);
}

enum tcim_status tcim_buffer_create(struct tcim_device *device, uint64_t size,
				    unsigned int flags,
				    struct tcim_buffer **bufferp)
{
	PROF_CALL();
	bool host = flags & TCIM_BUFFER_HOST;
	struct drm_m50_bo_create args = {
		.size = size,
		.flags = host ? M50_BO_HOST : 0,
	};
	struct tcim_buffer *buffer;
	enum tcim_status status;
	int err;

	status = check_flags(flags, TCIM_BUFFER_HOST);
	if (status)
		return status;
	buffer = calloc(1, sizeof(*buffer));
	if (!buffer)
		return fail_no_memory();

	err = device_ioctl(device, DRM_IOCTL_M50_BO_CREATE, &args);
	if (!err && host) {
		buffer->map = mmap(NULL, size, PROT_READ | PROT_WRITE,
				   MAP_SHARED, device->fd,
				   (off_t)args.mmap_offset);
		if (buffer->map == MAP_FAILED) {
			err = errno;
			drmCloseBufferHandle(device->fd, args.handle);
		}
	}
	if (err) {
		free(buffer);
		return fail_create(device, size, host, err);
	}

	ref_get(&device->refs);
	buffer->refs = 1;
	buffer->device = device;
	buffer->handle = args.handle;
	buffer->size = size;
	buffer->address = args.device_addr;
	*bufferp = buffer;
	return TCIM_OK;
}

/* Makes a host buffer known to another chip, for its jobs alone: it has no map. */
enum tcim_status buffer_share(const struct tcim_buffer *host,
			      struct tcim_device *device,
			      struct tcim_buffer **shared)
{
	struct tcim_buffer *buffer = calloc(1, sizeof(*buffer));
	int fd = -1, err = 0;

	if (!buffer)
		return fail_no_memory();
	if (drmPrimeHandleToFD(host->device->fd, host->handle,
			       DRM_CLOEXEC | DRM_RDWR, &fd) ||
	    drmPrimeFDToHandle(device->fd, fd, &buffer->handle))
		err = errno;
	if (fd >= 0)
		close(fd);
	if (err) {
		free(buffer);
		return device_fail(device, "cannot share a host buffer", err);
	}

	ref_get(&device->refs);
	buffer->refs = 1;
	buffer->device = device;
	buffer->size = host->size;
	*shared = buffer;
	return TCIM_OK;
}

void tcim_buffer_release(struct tcim_buffer *buffer)
{
	if (!buffer || !ref_put(&buffer->refs))
		return;
	if (buffer->map)
		munmap(buffer->map, buffer->size);
	drmCloseBufferHandle(buffer->device->fd, buffer->handle);
	tcim_device_release(buffer->device);
	image_put(buffer->image);
	free(buffer->copy);
	free(buffer);
}

uint64_t tcim_buffer_size(const struct tcim_buffer *buffer)
{
	return buffer->size;
}

uint64_t tcim_buffer_address(const struct tcim_buffer *buffer)
{
	return buffer->address;
}

void *tcim_buffer_data(const struct tcim_buffer *buffer)
{
	return buffer->map;
}

static enum tcim_status copy(struct tcim_buffer *buffer, uint64_t offset,
			     void *data, size_t size, bool out)
{
	struct drm_m50_bo_copy args = {
		.handle = buffer->handle,
		.flags = out ? M50_COPY_FROM_DEVICE : 0,
		.offset = offset,
		.size = size,
		.data = (uintptr_t)data,
	};

	if (offset > buffer->size || size > buffer->size - offset)
		return fail(TCIM_OUT_OF_RANGE,
			    "%zu bytes at offset %" PRIu64
			    " reach past a buffer of %" PRIu64 " bytes",
			    size, offset, buffer->size);
	if (!size)
		return TCIM_OK;
	if (!data)
		return fail(TCIM_INVALID_ARGUMENT, "the data to copy is NULL");
	if (!buffer->map)
		return device_call(buffer->device, DRM_IOCTL_M50_BO_COPY, &args,
				   out ? "cannot read a buffer" :
					 "cannot write a buffer");

	if (out)
		memmove(data, (char *)buffer->map + offset, size);
	else
		memmove((char *)buffer->map + offset, data, size);
	return TCIM_OK;
}

enum tcim_status tcim_buffer_write(struct tcim_buffer *buffer, uint64_t offset,
				   const void *data, size_t size)
{
	PROF_CALL();
	return copy(buffer, offset, (void *)data, size, false);
}

enum tcim_status tcim_buffer_read(struct tcim_buffer *buffer, uint64_t offset,
				  void *data, size_t size)
{
	PROF_CALL();
	return copy(buffer, offset, data, size, true);
}
