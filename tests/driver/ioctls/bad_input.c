// SPDX-License-Identifier: MIT
/* Bad handles, ranges, flags, pointers and counts: each is refused and harms nothing. */
#include <sys/mman.h>

#include "pipeline.h"

#define PAGE ((size_t)getpagesize())
#define UNKNOWN 0x7654321
#define UNMAPPED 0x10
#define KERNEL_ADDRESS 0xffffffff81000000

static uint64_t flags_checked;

static void check_each_flag_refused(int fd, unsigned long request, void *args,
				    uint32_t *flags, uint32_t known)
{
	for (int bit = 0; bit < 32; bit++) {
		*flags = 1U << bit;
		context("ioctl %#lx, bit %d", request, bit);
		if (!(*flags & known))
			CHECK_EQ(try_ioctl(fd, request, args), -EINVAL);
	}
	*flags = 0;
	context("ioctl %#lx", request);
	CHECK_OK(try_ioctl(fd, request, args));
	flags_checked |= ioctl_bit(request);
}

/* Every bit of @field but the @known is refused, in a call that is otherwise good. */
#define CHECK_BITS(NAME, name, field, known, ...)                        \
	do {                                                             \
		struct drm_m50_##name args = { __VA_ARGS__ };            \
		check_each_flag_refused(fd, DRM_IOCTL_M50_##NAME, &args, \
					&args.field, known);             \
	} while (0)

TEST(unknown_flags_and_padding)
{
	int fd = chip_open(0);
	uint32_t bo = bo_device(fd, 1).handle, id = stream_create(fd, 0, 0).id;
	struct drm_m50_info info = chip_info(fd);
	struct pipeline *linked;
	char byte = 0;

	CHECK_BITS(INFO, info, pad, 0, 0);
	CHECK_BITS(BO_CREATE, bo_create, flags, M50_BO_HOST | M50_BO_PRESERVED,
		   .size = 1);
	CHECK_BITS(BO_COPY, bo_copy, flags, M50_COPY_FROM_DEVICE, .handle = bo,
		   .size = 1, .data = (uintptr_t)&byte);
	CHECK_BITS(BO_VALIDATE, bo_validate, pad, 0, .handle = bo,
		   .generation = info.generation);
	CHECK_BITS(STREAM_CREATE, stream_create, flags,
		   M50_STREAM_FAIL_FAST | M50_STREAM_NO_AUTO_RESET |
			   M50_STREAM_LOW_PRIORITY | M50_STREAM_HIGH_PRIORITY |
			   M50_STREAM_LEARNED_TIMEOUT |
			   M50_STREAM_FIXED_TIMEOUT,
		   0);
	CHECK_BITS(STREAM_CONTROL, stream_control, flags,
		   M50_CONTROL_CANCEL | M50_CONTROL_ACK, .stream = id);
	CHECK_BITS(STREAM_CONTROL, stream_control, pad, 0, .stream = id);
	CHECK_BITS(SUBMIT, submit, flags, M50_SUBMIT_WAIT | M50_SUBMIT_LARGE,
		   .stream = id);
	CHECK_BITS(BO_NAMES, bo_names, pad, 0, .handle = bo);
	CHECK_BITS(STREAM_HANG, stream_hang, pad, 0, .stream = id);
	CHECK_BITS(WAIT, wait, flags, M50_WAIT_ACK, .stream = id, .seqno = 1,
		   .deadline_ns = M50_NO_DEADLINE);
	CHECK_BITS(STREAM_DESTROY, stream_destroy, pad, 0, .stream = id);
	CHECK_BITS(EXCLUSIVE, exclusive, enable, 1, 0);
	CHECK_BITS(EXCLUSIVE, exclusive, pad, 0, 0);
	CHECK_BITS(RESET, reset, flags, M50_RESET_FULL, 0);
	CHECK_BITS(RESET, reset, pad, 0, 0);
	CHECK_EQ(chip_info(fd).reset_count, info.reset_count + 2);
	CHECK_BITS(EVENTS, events, flags, M50_EVENTS_KERNELS, .flags = 0);
	CHECK_BITS(LINKS, links, flags, M50_LINKS_SETTLE, 0);

	need_chips(2);
	chip_links(0);
	linked = pipeline_new((const int[]){ 0, 1 }, 2, 64, 0);
	CHECK_OK(pipeline_run(linked));
	struct drm_m50_array jobs = { (uintptr_t)linked->members, 2,
				      sizeof(linked->members[0]) };

	CHECK_BITS(SUBMIT_LINKED, submit_linked, flags, 0, .jobs = jobs);
	CHECK_BITS(SUBMIT_LINKED, submit_linked, pad, 0, .jobs = jobs);
	CHECK_OK(pipeline_finish(linked));

	/* BO_INFO takes nothing but a handle. */
	check_every_ioctl(fd, flags_checked | ioctl_bit(DRM_IOCTL_M50_BO_INFO));
}

static void check_unknown(int fd, uint32_t bo, uint32_t id)
{
	char byte = 0;

	CHECK_EQ(IOCTL(fd, BO_INFO, bo_info, .handle = bo), -ENOENT);
	CHECK_EQ(bo_write(&(struct bo){ .fd = fd, .handle = bo }, 0, &byte, 1),
		 -ENOENT);
	CHECK_EQ(IOCTL(fd, BO_VALIDATE, bo_validate, .handle = bo), -ENOENT);
	CHECK_EQ(IOCTL(fd, STREAM_CONTROL, stream_control, .stream = id),
		 -ENOENT);
	CHECK_EQ(IOCTL(fd, BO_NAMES, bo_names, .handle = bo), -ENOENT);
	CHECK_EQ(IOCTL(fd, STREAM_HANG, stream_hang, .stream = id), -ENOENT);
	CHECK_EQ(IOCTL(fd, SUBMIT, submit, .stream = id), -ENOENT);
	CHECK_EQ(IOCTL(fd, WAIT, wait, .stream = id, .seqno = 1), -ENOENT);
	CHECK_EQ(IOCTL(fd, STREAM_DESTROY, stream_destroy, .stream = id),
		 -ENOENT);
}

TEST(unknown_foreign_and_closed_handles)
{
	int fd = chip_open(0);
	struct bo bo = bo_device(fd, 1);
	struct stream stream = stream_create(fd, 0, 0);

	check_unknown(fd, 0, 0);
	check_unknown(fd, UNKNOWN, UNKNOWN);
	check_unknown(fd, UINT32_MAX, UINT32_MAX);
	check_unknown(chip_open(0), bo.handle, stream.id);
	bo_free(&bo);
	stream_destroy(stream);
	check_unknown(fd, bo.handle, stream.id);
}

TEST(bad_argument_pointer_or_number)
{
	int fd = chip_open(0);
	uint64_t checked = 0;

	for (int nr = DRM_M50_INFO; nr <= DRM_M50_STREAM_HANG; nr++) {
		unsigned long request = DRM_IOCTL_M50(nr, drm_m50_exclusive);

		context("ioctl %d", nr);
		CHECK_EQ(try_ioctl(fd, request, NULL), -EFAULT);
		CHECK_EQ(try_ioctl(fd, request, (void *)KERNEL_ADDRESS),
			 -EFAULT);
		checked |= ioctl_bit(request);
	}
	check_every_ioctl(fd, checked);
	CHECK_EQ(try_ioctl(fd, DRM_IOCTL_M50(0x3f, drm_m50_info),
			   &(struct drm_m50_info){ 0 }),
		 -EINVAL);
}

static int create(int fd, uint64_t size, uint32_t flags)
{
	return IOCTL(fd, BO_CREATE, bo_create, .size = size, .flags = flags);
}

TEST(buffer_sizes)
{
	int fd = chip_open(0);
	uint64_t total = chip_info(fd).memory_total;

	CHECK_EQ(create(fd, 0, 0), -EINVAL);
	CHECK_EQ(create(fd, 0, M50_BO_HOST), -EINVAL);
	CHECK_EQ(create(fd, M50_MAX_HOST_SIZE + 1, M50_BO_HOST), -E2BIG);
	CHECK_EQ(create(fd, UINT64_MAX, M50_BO_HOST), -E2BIG);
	CHECK_EQ(create(fd, total + 1, 0), -ENOMEM);
	CHECK_EQ(create(fd, UINT64_MAX, 0), -ENOMEM);
	CHECK_OK(create(fd, 1, 0));
	CHECK_EQ(create(fd, total, 0), -ENOMEM);
}

TEST(copy_ranges)
{
	static const uint64_t ranges[][2] = {
		{ 0, 101 },	   { 100, 1 },
		{ 101, 0 },	   { 1, UINT64_MAX },
		{ UINT64_MAX, 2 }, { 1ULL << 32, 1 },
		{ 0, 1ULL << 32 }, { 1ULL << 63, 1ULL << 63 },
	};
	int fd = chip_open(0);
	struct bo bo = bo_device(fd, 100), host = bo_host(fd, 100);
	char data[200] = "";

	bo_fill(&bo, 1);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		context("range %zu", i);
		CHECK_EQ(bo_write(&bo, ranges[i][0], data, ranges[i][1]),
			 -EINVAL);
		CHECK_EQ(bo_read(&bo, ranges[i][0], data, ranges[i][1]),
			 -EINVAL);
	}
	context("other");
	CHECK_OK(bo_write(&bo, 100, NULL, 0));
	CHECK_EQ(bo_write(&host, 0, data, 1), -EINVAL);
	CHECK_EQ(IOCTL(fd, BO_VALIDATE, bo_validate, .handle = host.handle,
		       .generation = chip_info(fd).generation),
		 -EINVAL);
	CHECK(all_bytes(data, sizeof(data), 0));
	CHECK(bo_matches(&bo, 1));
}

TEST(copy_pointers)
{
	const size_t sizes[] = { 2, 2 * PAGE, 5 * MIB };
	struct bo bo = bo_device(chip_open(0), 5 * MIB);
	uint8_t *data = shared_alloc(bo.size + PAGE), *end = data + bo.size;

	CHECK_SYS(mprotect(end, PAGE, PROT_NONE));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i];
		void *bad[] = { NULL, (void *)KERNEL_ADDRESS,
				(void *)UINTPTR_MAX, end - size + 1 };

		for (size_t j = 0; j < ARRAY_SIZE(bad); j++) {
			context("%zu bytes at %p", size, bad[j]);
			CHECK_EQ(bo_write(&bo, 0, bad[j], size), -EFAULT);
			CHECK_EQ(bo_read(&bo, 0, bad[j], size), -EFAULT);
		}
	}

	context("read-only");
	bo_fill(&bo, 1);
	memset(data, 0, bo.size);
	CHECK_SYS(mprotect(data, bo.size, PROT_READ));
	CHECK_EQ(bo_read(&bo, 0, data, bo.size), -EFAULT);
	CHECK(all_bytes(data, bo.size, 0));
	CHECK(bo_matches(&bo, 1));
}

TEST(wait_for_a_job_never_submitted)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 0, 0);
	const uint64_t seqnos[] = { 0, 2, 1 + M50_HISTORY, UINT64_MAX };

	CHECK_OK(job_run(job_new(fd), stream));
	for (size_t i = 0; i < ARRAY_SIZE(seqnos); i++)
		CHECK_EQ(IOCTL(fd, WAIT, wait, .stream = stream.id,
			       .seqno = seqnos[i],
			       .deadline_ns = M50_NO_DEADLINE),
			 -EINVAL);
}

static int take_events(int fd, uint64_t to, uint32_t count, uint32_t stride)
{
	struct drm_m50_events args = { .events = { to, count, stride } };

	return try_ioctl(fd, DRM_IOCTL_M50_EVENTS, &args) ?: (int)args.count;
}

/* An event that cannot be delivered stays for the next call. */
TEST(event_arrays)
{
	const size_t size = sizeof(struct drm_m50_event);
	uint8_t *room = shared_alloc(2 * PAGE), *guard = room + PAGE;
	const uint64_t bad[] = { 0, UNMAPPED, KERNEL_ADDRESS, UINT64_MAX,
				 (uintptr_t)guard - size + 1 };
	const struct drm_m50_event *event = (void *)(guard - size);
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 0, 0);

	CHECK_SYS(mprotect(guard, PAGE, PROT_NONE));
	chip_links(0);
	CHECK_EQ(take_events(fd, 0, 0, 0), 0);
	CHECK_OK(job_run(job_new(fd), stream));

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_EQ(take_events(fd, bad[i], 1, size), -EFAULT);
	CHECK_EQ(take_events(fd, (uintptr_t)event, 1, size + 1), -EFAULT);
	CHECK_EQ(take_events(fd, (uintptr_t)room, 1, 0), -EINVAL);
	CHECK_EQ(take_events(fd, (uintptr_t)room, 1, size - 1), -EINVAL);
	CHECK_EQ(take_events(fd, (uintptr_t)room, 1, 4097), -E2BIG);
	CHECK_EQ(take_events(fd, 0, 0, size), 0);

	CHECK_EQ(take_events(fd, (uintptr_t)event, UINT32_MAX, size), 1);
	CHECK_EQ(event->type, M50_EVENT_SUBMIT);
	CHECK_EQ(take_events(fd, (uintptr_t)event, UINT32_MAX, size), 1);
	CHECK_EQ(event->type, M50_EVENT_JOB);
	CHECK_EQ(take_events(fd, (uintptr_t)event, UINT32_MAX, size), 0);
}

TEST(reset_needs_privilege)
{
	int64_t requests = model_counter(0, "reset_requests");
	int fd = chip_open(0);

	CHECK_SYS(seteuid(2000));
	CHECK_EQ(IOCTL(fd, RESET, reset, 0), -EPERM);
	CHECK_EQ(IOCTL(fd, RESET, reset, .flags = M50_RESET_FULL), -EPERM);
	CHECK_SYS(seteuid(0));
	CHECK_EQ(model_counter(0, "reset_requests"), requests);
}

/* A good job with one of everything, and the indexes of its buffers. */
enum { IN, FROM, TO, TEXT, OUT, BLOCK, BUFFERS };
#define SIZE 1000

static struct stream stream;
static struct job *job;
static struct bo in, out;

static void build_job(void)
{
	int fd = chip_open(0);
	struct bo from = bo_device(fd, SIZE), to = bo_device(fd, SIZE);
	struct bo block = bo_host(fd, 2 * M50_SPM_SIZE);

	stream = stream_create(fd, 0, 0);
	in = bo_host(fd, SIZE);
	out = bo_host(fd, SIZE);
	job = job_new(fd);
	job_copy_in(job, &from, &in);
	job_copy(job, &to, &from);
	job_copy_out(job, &out, &to);
	job->args.spm_buffer = job_use(job, &block, READ);
	job->args.spm_size = 64;
	job_after(job, syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED), 0);
	job_signal(job, syncobj_create(fd, 0), 0);
	CHECK_EQ(job->args.buffers.count, BUFFERS);
}

/* Nothing was queued or signalled, and the job is good but for the changes. */
static void check_no_harm(void)
{
	context("afterwards");
	CHECK_EQ(stream_control(stream, 0).submitted, 0);
	CHECK_EQ(syncobj_wait(stream.fd, job->signals[0].handle, 0, 0),
		 -EINVAL);
	bo_fill(&in, 1);
	CHECK_OK(job_run(job, stream));
	CHECK(bo_matches(&out, 1));
}

#define REFUSED(field, value, error)                         \
	do {                                                 \
		__typeof__(field) good = (field);            \
		(field) = (value);                           \
		CHECK_EQ(job_try(job, stream, 0), -(error)); \
		(field) = good;                              \
	} while (0)

TEST(submit_arrays)
{
	static const uint32_t limits[] = { M50_MAX_BUFFERS,  M50_MAX_COPIES,
					   M50_MAX_LAUNCHES, M50_MAX_COPIES,
					   M50_MAX_SYNCS,    M50_MAX_SYNCS };
	uint8_t *guard = (uint8_t *)shared_alloc(2 * PAGE) + PAGE;

	build_job();
	CHECK_SYS(mprotect(guard, PAGE, PROT_NONE));
	struct drm_m50_array *arrays[] = {
		&job->args.buffers,  &job->args.copies_in,
		&job->args.launches, &job->args.copies_out,
		&job->args.waits,    &job->args.signals,
	};

	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++) {
		struct drm_m50_array *array = arrays[i];

		context("array %zu", i);
		REFUSED(array->count, limits[i] + 1, E2BIG);
		REFUSED(array->count, UINT32_MAX, E2BIG);
		REFUSED(array->stride, 0, EINVAL);
		REFUSED(array->stride, 4097, E2BIG);
		REFUSED(array->ptr, 0, EFAULT);
		REFUSED(array->ptr, UNMAPPED, EFAULT);
		REFUSED(array->ptr, KERNEL_ADDRESS, EFAULT);
		REFUSED(array->ptr, (uintptr_t)guard - 4, EFAULT);
	}
	check_no_harm();
}

TEST(submit_buffers)
{
	build_job();
	REFUSED(job->buffers[TO].handle, 0, ENOENT);
	REFUSED(job->buffers[BLOCK].handle, UNKNOWN, ENOENT);
	REFUSED(job->buffers[TO].access, 0, EINVAL);
	REFUSED(job->buffers[TO].access, WHOLE, EINVAL);
	REFUSED(job->buffers[TO].access, READ | WHOLE, EINVAL);
	REFUSED(job->buffers[TO].access, READ | M50_ACCESS_IDEMPOTENT, EINVAL);
	REFUSED(job->buffers[TO].access, WRITE | M50_ACCESS_SNAPSHOT, EINVAL);
	REFUSED(job->buffers[TO].access, WRITE | 32, EINVAL);
	REFUSED(job->buffers[IN].access, WRITE, EINVAL);
	REFUSED(job->buffers[FROM].access, READ, EINVAL);
	REFUSED(job->buffers[OUT].access, READ, EINVAL);
	REFUSED(job->buffers[BLOCK].access, WRITE, EINVAL);
	check_no_harm();
}

TEST(submit_copies)
{
	build_job();
	for (int way = 0; way < 2; way++) {
		struct drm_m50_copy *copy = way ? job->copies_out :
						  job->copies_in;

		context("copy %s", way ? "out" : "in");
		REFUSED(copy->host, BUFFERS, EINVAL);
		REFUSED(copy->host, UINT32_MAX, EINVAL);
		REFUSED(copy->host, way ? TO : TEXT, EINVAL);
		REFUSED(copy->device, BUFFERS, EINVAL);
		REFUSED(copy->device, OUT, EINVAL);
		REFUSED(copy->size, 0, EINVAL);
		REFUSED(copy->size, SIZE + 1, EINVAL);
		REFUSED(copy->size, (1ULL << 32) + 1, EINVAL);
		REFUSED(copy->host_offset, 1, EINVAL);
		REFUSED(copy->host_offset, UINT64_MAX, EINVAL);
		REFUSED(copy->device_offset, 1, EINVAL);
		REFUSED(copy->device_offset, UINT64_MAX, EINVAL);
	}
	check_no_harm();
}

TEST(submit_launches)
{
	struct drm_m50_launch *launch;

	build_job();
	launch = job->launches;
	REFUSED(launch->flags, 4, EINVAL);
	REFUSED(launch->code, BUFFERS, EINVAL);
	REFUSED(launch->code, IN, EINVAL);
	REFUSED(launch->param, BUFFERS, EINVAL);
	REFUSED(launch->param, IN, EINVAL);
	REFUSED(launch->code_offset, job->text.size - 4, EINVAL);
	REFUSED(launch->code_offset, UINT64_MAX - 3, EINVAL);
	REFUSED(launch->param_offset, job->text.size, EINVAL);
	REFUSED(launch->param_offset, UINT64_MAX, EINVAL);
	REFUSED(launch->code_size, 0, EINVAL);
	REFUSED(launch->code_size, job->text.size + 1, EINVAL);
	REFUSED(launch->code_size, M50_MAX_CODE_SIZE + 1, E2BIG);
	REFUSED(job->args.core_mask, 4, EINVAL);
	REFUSED(job->args.core_mask, 0x80000001, EINVAL);
	check_no_harm();
}

TEST(submit_spm)
{
	struct drm_m50_launch *launch;

	build_job();
	launch = job->launches;
	REFUSED(job->args.spm_size, M50_SPM_SIZE + 1, E2BIG);
	REFUSED(job->args.spm_offset, 2 * M50_SPM_SIZE - 63, EINVAL);
	REFUSED(job->args.spm_offset, UINT64_MAX, EINVAL);
	REFUSED(job->args.spm_buffer, BUFFERS, EINVAL);
	REFUSED(job->args.spm_buffer, TEXT, EINVAL);

	REFUSED(launch->flags, M50_LAUNCH_PARAM_SPM, EINVAL);
	launch->flags = M50_LAUNCH_PARAM_SPM;
	launch->param = 0;
	REFUSED(launch->param_offset, 64, EINVAL);
	REFUSED(job->args.spm_size, 0, EINVAL);
	launch->flags = 0;
	launch->param = TEXT;
	check_no_harm();
}

TEST(submit_syncobjs)
{
	build_job();
	job_signal(job, syncobj_create(stream.fd, 0), 1);
	REFUSED(job->waits[0].handle, UNKNOWN, ENOENT);
	REFUSED(job->waits[0].pad, 1, EINVAL);
	REFUSED(job->waits[0].point, 1, EINVAL);
	REFUSED(job->signals[1].handle, UNKNOWN, ENOENT);
	REFUSED(job->signals[1].pad, 1, EINVAL);
	check_no_harm();
}
