// SPDX-License-Identifier: MIT
/* Thin wrappers of the ioctls. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "harness.h"

int try_ioctl(int fd, unsigned long request, void *arg)
{
	return ioctl(fd, request, arg) ? -errno : 0;
}

uint64_t ioctl_bit(unsigned long request)
{
	unsigned int nr = _IOC_NR(request) - DRM_COMMAND_BASE;

	return _IOC_TYPE(request) == DRM_IOCTL_BASE && nr < 64 ? 1ULL << nr : 0;
}

/* DRM refuses an unknown number before it looks at the argument. */
void check_every_ioctl(int fd, uint64_t set)
{
	for (int nr = 0; nr < DRM_COMMAND_END - DRM_COMMAND_BASE; nr++) {
		unsigned long request = DRM_IOCTL_M50(nr, drm_m50_info);
		bool known = try_ioctl(fd, request, NULL) != -EINVAL;

		if (known != !!(set & ioctl_bit(request)))
			FAIL(known ? "this test leaves out ioctl %#x" :
				     "the driver has no ioctl %#x",
			     nr);
	}
}

struct drm_m50_info chip_info(int fd)
{
	struct drm_m50_info info = { 0 };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_INFO, &info));
	return info;
}

struct drm_m50_reset chip_reset(int fd, uint32_t flags)
{
	struct drm_m50_reset reset = { .flags = flags };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_RESET, &reset));
	return reset;
}

struct bo bo_create(int fd, uint64_t size, uint32_t flags)
{
	struct drm_m50_bo_create create = { .size = size, .flags = flags };
	struct bo bo = { .fd = fd, .size = size };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_BO_CREATE, &create));
	bo.handle = create.handle;
	bo.addr = create.device_addr;
	if (flags & M50_BO_HOST) {
		bo.map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      fd, create.mmap_offset);
		CHECK(bo.map != MAP_FAILED);
	}
	return bo;
}

struct bo bo_device(int fd, uint64_t size)
{
	return bo_create(fd, size, 0);
}

struct bo bo_host(int fd, uint64_t size)
{
	return bo_create(fd, size, M50_BO_HOST);
}

void bo_free(struct bo *bo)
{
	struct drm_gem_close args = { .handle = bo->handle };

	if (bo->map)
		CHECK_SYS(munmap(bo->map, bo->size));
	bo->map = NULL;
	CHECK_OK(try_ioctl(bo->fd, DRM_IOCTL_GEM_CLOSE, &args));
}

struct drm_m50_bo_info bo_info(const struct bo *bo)
{
	struct drm_m50_bo_info info = { .handle = bo->handle };

	CHECK_OK(try_ioctl(bo->fd, DRM_IOCTL_M50_BO_INFO, &info));
	return info;
}

int bo_write(const struct bo *bo, uint64_t offset, const void *data,
	     uint64_t size)
{
	return IOCTL(bo->fd, BO_COPY, bo_copy, .handle = bo->handle,
		     .offset = offset, .size = size, .data = (uintptr_t)data);
}

int bo_read(const struct bo *bo, uint64_t offset, void *data, uint64_t size)
{
	return IOCTL(bo->fd, BO_COPY, bo_copy, .handle = bo->handle,
		     .flags = M50_COPY_FROM_DEVICE, .offset = offset,
		     .size = size, .data = (uintptr_t)data);
}

void bo_fill(const struct bo *bo, uint64_t seed)
{
	void *data;

	if (bo->map) {
		pattern_fill(bo->map, bo->size, seed);
		return;
	}
	data = malloc(bo->size);
	CHECK(data);
	pattern_fill(data, bo->size, seed);
	CHECK_OK(bo_write(bo, 0, data, bo->size));
	free(data);
}

bool bo_matches(const struct bo *bo, uint64_t seed)
{
	bool matches;
	void *data;

	if (bo->map)
		return pattern_matches(bo->map, bo->size, seed);
	data = calloc(1, bo->size);
	CHECK(data);
	CHECK_OK(bo_read(bo, 0, data, bo->size));
	matches = pattern_matches(data, bo->size, seed);
	free(data);
	return matches;
}

struct stream stream_create(int fd, uint32_t timeout_ms, uint32_t flags)
{
	struct drm_m50_stream_create create = {
		.timeout_us = timeout_ms * 1000ULL,
		.flags = flags,
	};

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_STREAM_CREATE, &create));
	return (struct stream){ fd, create.stream };
}

void stream_destroy(struct stream stream)
{
	CHECK_OK(IOCTL(stream.fd, STREAM_DESTROY, stream_destroy,
		       .stream = stream.id));
}

struct drm_m50_stream_control stream_control(struct stream stream,
					     uint32_t flags)
{
	struct drm_m50_stream_control control = { .stream = stream.id,
						  .flags = flags };

	CHECK_OK(try_ioctl(stream.fd, DRM_IOCTL_M50_STREAM_CONTROL, &control));
	return control;
}

struct drm_m50_wait stream_wait(struct stream stream, uint64_t seqno,
				uint32_t flags)
{
	struct drm_m50_wait wait = {
		.stream = stream.id,
		.flags = flags,
		.seqno = seqno,
		.deadline_ns = now_ns() + PATIENCE,
	};
	int ret;

	do
		ret = try_ioctl(stream.fd, DRM_IOCTL_M50_WAIT, &wait);
	while (ret == -EINTR);
	if (ret)
		FAIL("waiting for job %llu of stream %u: %s", wait.seqno,
		     stream.id, strerrorname_np(-ret));
	return wait;
}

bool stream_ended(struct stream stream, uint64_t seqno)
{
	return stream_control(stream, 0).finished >= seqno;
}

uint32_t syncobj_create(int fd, uint32_t flags)
{
	struct drm_syncobj_create create = { .flags = flags };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_SYNCOBJ_CREATE, &create));
	return create.handle;
}

int syncobj_wait(int fd, uint32_t handle, uint64_t point, int64_t deadline_ns)
{
	struct drm_syncobj_timeline_wait wait = {
		.handles = (uintptr_t)&handle,
		.points = (uintptr_t)&point,
		.timeout_nsec = deadline_ns,
		.count_handles = 1,
	};

	return try_ioctl(fd, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &wait);
}
