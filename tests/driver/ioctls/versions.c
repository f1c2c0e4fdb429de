// SPDX-License-Identifier: MIT
/* Programs built against an older or a newer m50_accel.h than the driver's. */
#include "pipeline.h"

#define EXTRA 40
#define CANARY 0xa5

static uint64_t called;

static unsigned long resized(unsigned long request, size_t size)
{
	return _IOC(_IOC_DIR(request), _IOC_TYPE(request), _IOC_NR(request),
		    size);
}

/* Calls as a program whose structure has @size bytes. Nothing past them may change. */
static int call_sized(int fd, unsigned long request, void *args, size_t size)
{
	size_t ours = _IOC_SIZE(request), common = size < ours ? size : ours;
	uint8_t theirs[512];
	int ret;

	memset(theirs, CANARY, sizeof(theirs));
	memset(theirs, 0, size);
	memcpy(theirs, args, common);
	ret = try_ioctl(fd, resized(request, size), theirs);
	CHECK(all_bytes(theirs + common, size - common, 0));
	CHECK(all_bytes(theirs + size, sizeof(theirs) - size, CANARY));
	memcpy(args, theirs, common);
	called |= ioctl_bit(request);
	return ret;
}

/* The older structure ends before @field; the newer has more than ours. */
#define CALL(NAME, args, field)                                \
	CHECK_OK(call_sized(fd, DRM_IOCTL_M50_##NAME, &(args), \
			    newer ? sizeof(args) + EXTRA :     \
				    offsetof(__typeof__(args), field)))

static void use_links(int fd, bool newer)
{
	struct drm_m50_links links = { .flags = M50_LINKS_SETTLE };
	struct pipeline *pipeline;

	need_chips(2);
	CALL(LINKS, links, side);
	CHECK_EQ(links.size, chip_count());

	pipeline = pipeline_new((const int[]){ 0, 1 }, 2, 64, 0);
	CHECK_OK(pipeline_run(pipeline));
	struct drm_m50_submit_linked linked = {
		.jobs = { (uintptr_t)pipeline->members, 2,
			  sizeof(pipeline->members[0]) },
	};
	CALL(SUBMIT_LINKED, linked, flags);
	CHECK_EQ(pipeline->members[1].submit.seqno, 2);
	CHECK_OK(pipeline_finish(pipeline));
}

static void use_events(int fd, bool newer)
{
	struct {
		struct drm_m50_event event;
		uint8_t future[EXTRA];
	} room[2];
	struct drm_m50_events events = {
		.events = { (uintptr_t)room, 2, sizeof(room[0]) },
	};

	CALL(EVENTS, events, lost);
	CHECK_OK(job_run(job_new(fd), stream_create(fd, 0, 0)));
	memset(room, CANARY, sizeof(room));
	CALL(EVENTS, events, lost);
	CHECK_EQ(events.count, 2);
	CHECK_EQ(room[1].event.type, M50_EVENT_JOB);
	CHECK(all_bytes(room[0].future, EXTRA, 0));
}

static void use_every_ioctl(bool newer)
{
	int fd = chip_open(0);
	struct bo to = bo_device(fd, 6), from = { .fd = fd, .size = 6 };
	struct drm_m50_bo_create create = { .size = from.size };
	struct drm_m50_exclusive exclusive = { .enable = 1 };
	struct drm_m50_stream_create stream = { 0 };
	struct drm_m50_reset reset = { 0 };
	struct drm_m50_info info = { 0 };
	struct job *job = job_new(fd);
	char text[6] = "hello";

	CALL(INFO, info, reset_count);
	CHECK_EQ(info.generation, sysfs_number(0, "generation"));
	CALL(EXCLUSIVE, exclusive, pad);
	CHECK_EQ(IOCTL(chip_open(0), STREAM_CREATE, stream_create, 0), -EBUSY);
	CALL(RESET, reset, memory_lost);
	CHECK_EQ(reset.rung, M50_RUNG_IPU);

	CALL(BO_CREATE, create, mmap_offset);
	from.handle = create.handle;
	from.addr = create.device_addr;
	struct drm_m50_bo_info about = { .handle = from.handle };
	CALL(BO_INFO, about, device_addr);
	CHECK_EQ(about.size, from.size);

	/* These three have no field to spare. */
	size_t extra = newer ? EXTRA : 0;
	struct drm_m50_bo_copy copy = { .handle = from.handle,
					.size = sizeof(text),
					.data = (uintptr_t)text };
	struct drm_m50_bo_validate valid = { from.handle, 0, info.generation };
	CHECK_OK(call_sized(fd, DRM_IOCTL_M50_BO_COPY, &copy,
			    sizeof(copy) + extra));
	CHECK_OK(call_sized(fd, DRM_IOCTL_M50_BO_VALIDATE, &valid,
			    sizeof(valid) + extra));
	CHECK_OK(call_sized(fd, DRM_IOCTL_M50_STREAM_CREATE, &stream,
			    sizeof(stream) + extra));

	job_copy(job, &to, &from);
	job->args.stream = stream.stream;
	job->args.tag = 77;
	CALL(SUBMIT, job->args, copies_out);
	struct drm_m50_wait wait = { .stream = stream.stream,
				     .seqno = 1,
				     .deadline_ns = now_ns() + PATIENCE };
	CALL(WAIT, wait, submit_ns);
	CHECK_OK(wait.status);
	CHECK_EQ(wait.tag, 77);
	memset(text, 0, sizeof(text));
	CHECK_OK(bo_read(&to, 0, text, sizeof(text)));
	CHECK(!strcmp(text, "hello"));

	struct drm_m50_stream_control control = { .stream = stream.stream };
	CALL(STREAM_CONTROL, control, error_seqno);
	CHECK_EQ(control.finished, 1);
	struct drm_m50_bo_names names = { .handle = from.handle };
	CALL(BO_NAMES, names, model);
	struct drm_m50_stream_hang hang = { .stream = stream.stream,
					    .seqno = 9 };
	CALL(STREAM_HANG, hang, model);
	CHECK_EQ(hang.seqno, 0);
	struct drm_m50_stream_destroy destroy = { .stream = stream.stream };
	CALL(STREAM_DESTROY, destroy, pad);
	CHECK_EQ(job_try(job, (struct stream){ fd, stream.stream }, 0),
		 -ENOENT);

	CHECK_OK(IOCTL(fd, EXCLUSIVE, exclusive, .enable = 0));
	use_links(fd, newer);
	use_events(fd, newer);
	check_every_ioctl(fd, called);
}

TEST(scenario_22_shorter_structures)
{
	use_every_ioctl(false);
}

TEST(scenario_22_longer_structures)
{
	use_every_ioctl(true);
}

TEST(scenario_22_longer_array_elements)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 0, 0);
	struct bo from = bo_device(fd, 100), to = bo_device(fd, 100);
	struct job *job = job_new(fd);
	struct {
		struct drm_m50_buffer_ref ref;
		uint8_t future[EXTRA];
	} refs[3] = { 0 };

	bo_fill(&from, 1);
	job_copy(job, &to, &from);
	for (size_t i = 0; i < ARRAY_SIZE(refs); i++)
		refs[i].ref = job->buffers[i];
	job->args.buffers.ptr = (uintptr_t)refs;
	job->args.buffers.stride = sizeof(refs[0]);
	CHECK_OK(job_run(job, stream));
	CHECK(bo_matches(&to, 1));

	/* A request that this driver cannot honour is not ignored. */
	refs[2].future[EXTRA - 1] = 1;
	CHECK_EQ(job_try(job, stream, 0), -E2BIG);
	refs[2].future[EXTRA - 1] = 0;

	/* No version of an element has been shorter than today's. */
	job->args.launches.stride--;
	CHECK_EQ(job_try(job, stream, 0), -EINVAL);
}

/*
 * What libtcim 0.1 was compiled with. A structure may grow, but an installed
 * library goes on using these numbers and finding its fields at these places.
 */
TEST(scenario_22_first_librarys_layout)
{
	int fd = chip_open(0);
	uint64_t info[7] = { 0 }, stream[2] = { 0 }, submit[20] = { 0 };
	uint64_t create[4] = { [0] = 8 }, wait[10] = { 0 };
	uint64_t word = 0x1122334455667788, back = 0;

	CHECK_OK(try_ioctl(fd, 0xc0386440, info));
	CHECK_EQ(info[1], sysfs_number(0, "memory_total"));
	CHECK_EQ(info[5] >> 32, sysfs_number(0, "core_mask"));

	CHECK_OK(try_ioctl(fd, 0xc0206441, create));
	uint64_t copy[4] = { create[1] >> 32, 0, 8, (uintptr_t)&word };
	CHECK_OK(try_ioctl(fd, 0xc0206443, copy));
	copy[0] |= 1ULL << 32;
	copy[3] = (uintptr_t)&back;
	CHECK_OK(try_ioctl(fd, 0xc0206443, copy));
	CHECK_EQ(back, word);

	CHECK_OK(try_ioctl(fd, 0xc0106445, stream));
	submit[0] = stream[1] >> 32;
	submit[1] = word;
	CHECK_OK(try_ioctl(fd, 0xc0a06448, submit));
	CHECK_EQ(submit[18], 1);
	wait[0] = submit[0];
	wait[1] = 1;
	wait[2] = INT64_MAX;
	CHECK_OK(try_ioctl(fd, 0xc0506449, wait));
	CHECK_EQ(wait[3], 0);
	CHECK_EQ(wait[5], word);
}
