// SPDX-License-Identifier: MIT
/* Builds jobs of stand-in kernels. */
#include <sys/param.h>

#include "harness.h"

#define CODE_SIZE 8

#define POINT(job, array)                                                \
	((job)->args.array =                                             \
		 (struct drm_m50_array){ .ptr = (uintptr_t)(job)->array, \
					 .stride = sizeof((job)->array[0]) })

#define APPEND(job, array)                                          \
	(CHECK((job)->args.array.count < ARRAY_SIZE((job)->array)), \
	 &(job)->array[(job)->args.array.count++])

struct job *job_new(int fd)
{
	struct job *job = calloc(1, sizeof(*job));

	CHECK(job);
	job->fd = fd;
	POINT(job, buffers);
	POINT(job, copies_in);
	POINT(job, launches);
	POINT(job, copies_out);
	POINT(job, waits);
	POINT(job, signals);
	return job;
}

struct job *job_new_self_loading(int fd)
{
	struct job *job = job_new(fd);

	job->text = bo_device(fd, sizeof(job->image));
	job->text_source = bo_host(fd, sizeof(job->image));
	job_copy_in(job, &job->text, &job->text_source);
	return job;
}

void job_free(struct job *job)
{
	if (job->text.handle)
		bo_free(&job->text);
	if (job->text_source.handle)
		bo_free(&job->text_source);
	free(job);
}

uint32_t job_use(struct job *job, const struct bo *bo, uint32_t access)
{
	uint32_t index = 0;

	while (index < job->args.buffers.count &&
	       job->buffers[index].handle != bo->handle)
		index++;
	if (index == job->args.buffers.count)
		APPEND(job, buffers)->handle = bo->handle;
	job->buffers[index].access |= access;
	return index;
}

/* What the job has written itself, it reads back without READ. */
static uint32_t use_source(struct job *job, const struct bo *bo)
{
	uint32_t index = job_use(job, bo, 0);

	if (!job->buffers[index].access)
		job->buffers[index].access = READ;
	return index;
}

struct drm_m50_copy *job_copy_in(struct job *job, const struct bo *device,
				 const struct bo *host)
{
	struct drm_m50_copy *copy = APPEND(job, copies_in);

	copy->host = job_use(job, host, READ);
	copy->device = job_use(job, device, WRITE);
	copy->size = MIN(host->size, device->size);
	return copy;
}

struct drm_m50_copy *job_copy_out(struct job *job, const struct bo *host,
				  const struct bo *device)
{
	struct drm_m50_copy *copy = APPEND(job, copies_out);

	copy->device = use_source(job, device);
	copy->host = job_use(job, host, WRITE);
	copy->size = MIN(host->size, device->size);
	return copy;
}

struct drm_m50_launch *job_kernel(struct job *job, enum opcode opcode,
				  size_t count, const uint64_t *args)
{
	const uint8_t code[CODE_SIZE] = { 'M', '5', '0', 'S', 1, 0, opcode, 0 };
	const uint64_t header[] = { 0, count };
	size_t size = sizeof(code) + sizeof(header) + count * sizeof(*args);
	struct drm_m50_launch *launch = APPEND(job, launches);
	size_t offset = job->image_used;
	uint8_t *at = job->image + offset;

	CHECK_LE(offset + size, sizeof(job->image));
	memcpy(at, code, sizeof(code));
	memcpy(at + sizeof(code), header, sizeof(header));
	if (count)
		memcpy(at + sizeof(code) + sizeof(header), args,
		       count * sizeof(*args));
	job->image_used += size;

	if (!job->text.handle)
		job->text = bo_device(job->fd, sizeof(job->image));
	if (job->text_source.map)
		memcpy(job->text_source.map + offset, at, size);
	else
		CHECK_OK(bo_write(&job->text, offset, at, size));

	launch->code = use_source(job, &job->text);
	launch->param = launch->code;
	launch->code_offset = offset;
	launch->param_offset = offset + sizeof(code);
	launch->code_size = sizeof(code);
	return launch;
}

void job_nop(struct job *job)
{
	job_kernel(job, OP_NOP, 0, NULL);
}

void job_delay(struct job *job, uint64_t microseconds)
{
	job_kernel(job, OP_DELAY, 1, &microseconds);
}

void job_hang(struct job *job)
{
	job_kernel(job, OP_HANG, 0, NULL);
}

void job_copy(struct job *job, const struct bo *to, const struct bo *from)
{
	const uint64_t args[] = { to->addr, from->addr,
				  MIN(to->size, from->size) };

	use_source(job, from);
	job_use(job, to, args[2] == to->size ? WRITE | WHOLE : WRITE);
	job_kernel(job, OP_COPY, ARRAY_SIZE(args), args);
}

void job_after(struct job *job, uint32_t syncobj, uint64_t point)
{
	*APPEND(job, waits) =
		(struct drm_m50_sync){ .handle = syncobj, .point = point };
}

void job_signal(struct job *job, uint32_t syncobj, uint64_t point)
{
	*APPEND(job, signals) =
		(struct drm_m50_sync){ .handle = syncobj, .point = point };
}

void job_reload(struct job *job)
{
	CHECK_OK(bo_write(&job->text, 0, job->image, sizeof(job->image)));
}

int job_try(struct job *job, struct stream stream, uint32_t flags)
{
	job->args.stream = stream.id;
	job->args.flags = flags;
	return try_ioctl(stream.fd, DRM_IOCTL_M50_SUBMIT, &job->args);
}

uint64_t job_submit(struct job *job, struct stream stream)
{
	CHECK_OK(job_try(job, stream, 0));
	return job->args.seqno;
}

int job_run(struct job *job, struct stream stream)
{
	return stream_wait(stream, job_submit(job, stream), M50_WAIT_ACK).status;
}

void check_chip_works(int fd)
{
	struct stream stream = stream_create(fd, 0, 0);
	uint32_t cores = chip_info(fd).core_mask;
	struct job *job = job_new_self_loading(fd);
	struct bo bos[] = { bo_host(fd, 5000), bo_device(fd, 5000),
			    bo_device(fd, 5000), bo_host(fd, 5000) };

	job_copy_in(job, &bos[1], &bos[0]);
	job_copy(job, &bos[2], &bos[1]);
	job_copy_out(job, &bos[3], &bos[2]);
	CHECK(cores);
	for (uint32_t core = 1; core <= cores; core <<= 1) {
		if (!(cores & core))
			continue;
		job->args.core_mask = core;
		bo_fill(&bos[0], core);
		CHECK_OK(job_run(job, stream));
		CHECK(bo_matches(&bos[3], core));
	}
	for (size_t i = 0; i < ARRAY_SIZE(bos); i++)
		bo_free(&bos[i]);
	job_free(job);
	stream_destroy(stream);
}
