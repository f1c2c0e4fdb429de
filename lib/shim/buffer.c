// SPDX-License-Identifier: MIT
/* Device and host buffers. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "buffer.h"
#include "call.h"
#include "environment.h"
#include "run.h"

SAME(TCIM_BUFFER_HOST, M50_BO_HOST);
SAME(TCIM_BUFFER_PRESERVED, M50_BO_PRESERVED);

static enum tcim_status fail_create(const struct tcim_buffer *buffer, int err)
{
	char what[80];

	snprintf(what, sizeof(what),
		 "cannot allocate %" PRIu64 " bytes of %s memory", buffer->size,
		 buffer->flags & M50_BO_HOST ? "host" :
		 buffer->flags		     ? "both device and host" :
					       "device");
	return device_fail(buffer->device, what, err);
}

static void *map_private(void *at, size_t size)
{
	void *map = mmap(at, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1,
			 0);

	return map == MAP_FAILED ? NULL : map;
}

/* Puts the mapping at @from in place of the buffer's, whose address users know. */
static bool replace_map(struct tcim_buffer *buffer, void *from)
{
	return mremap(from, buffer->size, buffer->size,
		      MREMAP_MAYMOVE | MREMAP_FIXED, buffer->map) != MAP_FAILED;
}

/* The parent may change a host buffer as soon as it has forked, so copy it first. */
static void take_snapshot(void *object)
{
	struct tcim_buffer *buffer = object;

	if (!buffer->map || !buffer->handle)
		return;
	buffer->snapshot = map_private(NULL, buffer->size);
	if (buffer->snapshot)
		memcpy(buffer->snapshot, buffer->map, buffer->size);
}

static void drop_snapshot(void *object)
{
	struct tcim_buffer *buffer = object;

	if (buffer->snapshot)
		munmap(buffer->snapshot, buffer->size);
	buffer->snapshot = NULL;
}

static void inherit(void *object)
{
	struct tcim_buffer *buffer = object;
	bool kept = buffer->map;

	if (buffer->map && buffer->handle) {
		kept = buffer->snapshot &&
		       replace_map(buffer, buffer->snapshot);
		if (!kept && !map_private(buffer->map, buffer->size)) {
			munmap(buffer->map, buffer->size);
			buffer->map = NULL;
			buffer->flags = 0;
		}
	}
	buffer->snapshot = NULL;
	buffer->handle = 0;
	buffer->address_stale = buffer->address_given;
	pthread_mutex_init(&buffer->claim_lock, NULL);
	if (!kept && (buffer->written || buffer->map))
		buffer->left_behind = true;
	for_each_part(part, buffer) {
		part->changed_by = part->needed_by = 0;
		guard_call(part, inherit, part);
	}
}

static const struct fork_ops fork_ops = { FORK_RESOURCES, take_snapshot,
					  drop_snapshot, inherit };

struct tcim_buffer *buffer_new(struct tcim_device *device, uint64_t size)
{
	struct tcim_buffer *buffer = calloc(1, sizeof(*buffer));

	if (!buffer)
		return NULL;
	buffer->refs = 1;
	buffer->whole = buffer;
	buffer->device = device_get(device);
	buffer->size = size;
	pthread_mutex_init(&buffer->claim_lock, NULL);
	fork_watch(&buffer->watch, &fork_ops, buffer);
	return buffer;
}

/* Maps a host buffer, with what it has inherited. Returns 0 or a positive errno. */
static int map_host(struct tcim_buffer *buffer, uint64_t offset)
{
	void *map = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			 buffer->device->fd, (off_t)offset);

	if (map == MAP_FAILED)
		return errno;
	if (!buffer->map) {
		buffer->map = map;
		return 0;
	}
	memcpy(map, buffer->map, buffer->size);
	if (replace_map(buffer, map))
		return 0;
	munmap(map, buffer->size);
	return ENOMEM;
}

static enum tcim_status allocate(struct tcim_buffer *buffer)
{
	struct tcim_device *device = buffer->device;
	struct drm_m50_bo_create args = {
		.size = buffer->size,
		.flags = buffer->flags,
	};
	enum tcim_status status = device_claim(device);
	int err;

	if (status)
		return status;
	err = device_ioctl(device, DRM_IOCTL_M50_BO_CREATE, &args);
	if (err)
		return fail_create(buffer, err);

	fork_block();
	err = buffer->flags & M50_BO_HOST ? map_host(buffer, args.mmap_offset) :
					    0;
	buffer->address = args.device_addr;
	buffer->handle = err ? 0 : args.handle;
	fork_unblock();
	if (!err)
		return TCIM_OK;
	drmIoctl(device->fd, DRM_IOCTL_GEM_CLOSE,
		 &(struct drm_gem_close){ .handle = args.handle });
	return fail_create(buffer, err);
}

enum tcim_status buffer_claim(struct tcim_buffer *buffer)
{
	enum tcim_status status = TCIM_OK;

	buffer = buffer->whole;
	if (buffer->handle)
		return TCIM_OK;
	pthread_mutex_lock(&buffer->claim_lock);
	if (!buffer->handle)
		status = allocate(buffer);
	pthread_mutex_unlock(&buffer->claim_lock);
	return status;
}

enum tcim_status buffer_create(struct tcim_device *device, uint64_t size,
			       uint32_t flags, struct tcim_buffer **bufferp)
{
	struct tcim_buffer *buffer = buffer_new(device, size);
	enum tcim_status status;

	if (!buffer)
		return fail_no_memory();
	buffer->flags = flags;
	status = allocate(buffer);
	if (status)
		tcim_buffer_release(buffer);
	else
		*bufferp = buffer;
	return status;
}

enum tcim_status tcim_buffer_create(struct tcim_device *device, uint64_t size,
				    unsigned int flags,
				    struct tcim_buffer **buffer)
{
	PROF_CALL();
	enum tcim_status status =
		check_flags(flags, TCIM_BUFFER_HOST | TCIM_BUFFER_PRESERVED);

	if (!status)
		status = environment_for_buffer(&flags);
	return status ? status : buffer_create(device, size, flags, buffer);
}

struct tcim_buffer *buffer_get(struct tcim_buffer *buffer)
{
	ref_get(&buffer->whole->refs);
	return buffer;
}

void tcim_buffer_release(struct tcim_buffer *buffer)
{
	if (!buffer || !ref_put(&buffer->whole->refs))
		return;
	buffer = buffer->whole;
	fork_block();
	fork_unwatch(&buffer->watch);
	if (buffer->map)
		munmap(buffer->map, buffer->size);
	fork_unblock();
	if (buffer->handle)
		drmIoctl(buffer->device->fd, DRM_IOCTL_GEM_CLOSE,
			 &(struct drm_gem_close){ .handle = buffer->handle });
	tcim_device_release(buffer->device);
	if (buffer->origin)
		buffer->release_origin(buffer->origin);
	for (struct tcim_buffer *next; buffer; buffer = next) {
		next = buffer->next;
		guard_call(buffer, release, buffer);
		free(buffer);
	}
}

uint64_t tcim_buffer_size(const struct tcim_buffer *buffer)
{
	return buffer->size;
}

uint64_t tcim_buffer_address(const struct tcim_buffer *buffer)
{
	struct tcim_buffer *own = buffer->whole;

	if (own->map || buffer_claim(own))
		return 0;
	own->address_given = true;
	own->address_stale = false;
	return buffer_address(buffer);
}

void *tcim_buffer_data(const struct tcim_buffer *buffer)
{
	return buffer->map;
}

static enum tcim_status check_range(const struct tcim_buffer *buffer,
				    uint64_t offset, const void *data,
				    size_t size)
{
	if (offset > buffer->size || size > buffer->size - offset)
		return fail(TCIM_OUT_OF_RANGE,
			    "%zu bytes at offset %" PRIu64
			    " reach past a buffer of %" PRIu64 " bytes",
			    size, offset, buffer->size);
	if (size && !data)
		return fail(TCIM_INVALID_ARGUMENT, "the data to copy is NULL");
	return TCIM_OK;
}

enum tcim_status tcim_buffer_slice(struct tcim_buffer *buffer, uint64_t offset,
				   uint64_t size, struct tcim_buffer **slicep)
{
	enum tcim_status status = check_range(buffer, offset, buffer, size);
	struct tcim_buffer *whole = buffer->whole, *slice = whole;

	if (status)
		return status;
	if (buffer->map || !size)
		return fail(TCIM_INVALID_ARGUMENT,
			    "a slice is at least one byte of a device buffer");

	/* Equal slices are one, and what has befallen it is never forgotten. */
	offset += buffer->offset;
	pthread_mutex_lock(&whole->claim_lock);
	while (slice && (slice->offset != offset || slice->size != size))
		slice = slice->next;
	if (!slice && (slice = calloc(1, sizeof(*slice)))) {
		slice->device = whole->device;
		slice->flags = whole->flags;
		slice->whole = whole;
		slice->offset = offset;
		slice->size = size;
		slice->next = whole->next;
		whole->next = slice;
	}
	pthread_mutex_unlock(&whole->claim_lock);
	if (!slice)
		return fail_no_memory();
	*slicep = buffer_get(slice);
	return TCIM_OK;
}

static enum tcim_status copy_by_dma(struct tcim_buffer *buffer, uint64_t offset,
				    const void *data, size_t size, bool out)
{
	enum tcim_status status = buffer_claim(buffer);
	struct drm_m50_bo_copy args = {
		.handle = buffer->handle,
		.flags = out ? M50_COPY_FROM_DEVICE : 0,
		.offset = offset,
		.size = size,
		.data = (uintptr_t)data,
	};

	if (status)
		return status;
	return device_call(buffer->device, DRM_IOCTL_M50_BO_COPY, &args,
			   out ? "cannot read a buffer" :
				 "cannot write a buffer");
}

enum tcim_status tcim_buffer_write(struct tcim_buffer *buffer, uint64_t offset,
				   const void *data, size_t size)
{
	PROF_CALL();
	enum tcim_status status = check_range(buffer, offset, data, size);
	bool inherited;

	if (status || !size)
		return status;
	offset += buffer->offset;
	buffer = buffer->whole;
	if (!buffer->map)
		status = copy_by_dma(buffer, offset, data, size, false);
	if (status)
		return status;

	/* An inherited host buffer may be moving into the driver's memory. */
	inherited = !buffer->handle;
	if (inherited)
		pthread_mutex_lock(&buffer->claim_lock);
	/* A forked child gets all of a write, or none. */
	fork_block();
	if (buffer->map)
		memmove((char *)buffer->map + offset, data, size);
	buffer->written = true;
	if (size == buffer->size)
		buffer->left_behind = false;
	for_each_part(part, buffer) {
		if (!buffer_touches(part, offset, size))
			continue;
		part->written_after = run_newest();
		if (offset <= part->offset)
			guard_call(part, written, part,
				   offset + size - part->offset);
	}
	fork_unblock();
	if (inherited)
		pthread_mutex_unlock(&buffer->claim_lock);
	return TCIM_OK;
}

enum tcim_status tcim_buffer_read(struct tcim_buffer *buffer, uint64_t offset,
				  void *data, size_t size)
{
	PROF_CALL();
	enum tcim_status status = check_range(buffer, offset, data, size);

	if (status || !size)
		return status;
	offset += buffer->offset;
	buffer = buffer->whole;
	if (buffer->left_behind)
		return fail(
			TCIM_SESSION_EXPIRED,
			"cannot read a buffer: its contents stayed with the parent when this process was forked; write all of it again, or copy it to the host before the fork");
	for_each_part(part, buffer)
		if (!status && buffer_touches(part, offset, size))
			status = guard_check(part, check_read,
					     offset > part->offset ?
						     offset - part->offset :
						     0);
	if (status)
		return status;
	if (!buffer->map)
		return copy_by_dma(buffer, offset, data, size, true);
	memmove(data, (char *)buffer->map + offset, size);
	return TCIM_OK;
}
