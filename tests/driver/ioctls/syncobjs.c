// SPDX-License-Identifier: MIT
/* Ordering jobs with syncobjs, and their fences as sync files. */
#include <fcntl.h>
#include <linux/sync_file.h>
#include <poll.h>

#include "harness.h"

/* A copy from @from to @middle on core 0, and one from there to @to on core 1. */
struct relay {
	int fd;
	struct bo from, middle, to;
	struct stream first_stream, second_stream;
	struct job *first, *second;
};

static struct relay relay_new(uint32_t first_timeout_ms)
{
	int fd = chip_open(0);
	struct relay relay = {
		.fd = fd,
		.from = bo_device(fd, 3000),
		.middle = bo_device(fd, 3000),
		.to = bo_device(fd, 3000),
		.first_stream = stream_create(fd, first_timeout_ms, 0),
		.second_stream = stream_create(fd, 0, 0),
		.first = job_new(fd),
		.second = job_new(fd),
	};

	bo_fill(&relay.from, 1);
	job_copy(relay.first, &relay.middle, &relay.from);
	job_copy(relay.second, &relay.to, &relay.middle);
	relay.first->args.core_mask = 1;
	relay.second->args.core_mask = 2;
	return relay;
}

static int export_sync_file(int fd, uint32_t syncobj)
{
	struct drm_syncobj_handle args = {
		.handle = syncobj,
		.flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE,
	};

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &args));
	return args.fd;
}

static uint32_t import_sync_file(int fd, int sync_file)
{
	struct drm_syncobj_handle args = {
		.handle = syncobj_create(fd, 0),
		.flags = DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE,
		.fd = sync_file,
	};

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &args));
	return args.handle;
}

/* 0 while it is pending, then 1 or an errno. */
static int sync_file_status(int sync_file)
{
	struct sync_file_info info = { 0 };

	CHECK_OK(try_ioctl(sync_file, SYNC_IOC_FILE_INFO, &info));
	return info.status;
}

static void check_second_waits(uint64_t point)
{
	struct relay r = relay_new(60000);
	uint32_t syncobj = syncobj_create(r.fd, 0);

	job_signal(r.first, syncobj, point);
	job_after(r.second, syncobj, point);
	fault(0, "ipu-hold 15");
	job_submit(r.first, r.first_stream);
	job_submit(r.second, r.second_stream);

	/* Core 1 is free: a later job of a third stream gets through. */
	r.second->args.waits.count = 0;
	CHECK_OK(job_run(r.second, stream_create(r.fd, 0, 0)));
	CHECK(!stream_ended(r.second_stream, 1));
	CHECK_EQ(syncobj_wait(r.fd, syncobj, point, 0), -ETIME);

	fault(0, "ipu-release");
	CHECK_OK(stream_wait(r.second_stream, 1, 0).status);
	CHECK_OK(syncobj_wait(r.fd, syncobj, point, 0));
	CHECK(bo_matches(&r.to, 1));
}

TEST(binary_syncobj_orders_two_streams)
{
	check_second_waits(0);
}

TEST(timeline_point_orders_two_streams)
{
	check_second_waits(5ULL << 32 | 7);
}

static void check_failure_cancels(uint64_t point)
{
	struct relay r = relay_new(200);
	uint32_t syncobj = syncobj_create(r.fd, 0);

	job_hang(r.first);
	job_signal(r.first, syncobj, point);
	job_after(r.second, syncobj, point);
	job_submit(r.first, r.first_stream);
	context("submitted before the failure");
	CHECK_EQ(job_run(r.second, r.second_stream), -ECANCELED);
	CHECK_EQ(stream_wait(r.first_stream, 1, 0).status, -ETIMEDOUT);
	CHECK_EQ(stream_wait(r.second_stream, 1, 0).start_ns, 0);
	if (point)
		return;
	context("submitted after it");
	CHECK_EQ(job_run(r.second, r.second_stream), -ECANCELED);
	CHECK_EQ(sync_file_status(export_sync_file(r.fd, syncobj)), -ETIMEDOUT);
}

TEST(failed_job_cancels_its_dependant)
{
	check_failure_cancels(0);
}

TEST(failed_job_cancels_its_dependant_on_a_timeline)
{
	check_failure_cancels(3);
}

TEST(wait_needs_a_fence_already)
{
	struct relay r = relay_new(0);
	uint32_t syncobj = syncobj_create(r.fd, 0);

	job_after(r.second, syncobj, 0);
	CHECK_EQ(job_try(r.second, r.second_stream, 0), -EINVAL);

	job_signal(r.first, syncobj, 1);
	job_submit(r.first, r.first_stream);
	r.second->waits[0].point = 2;
	CHECK_EQ(job_try(r.second, r.second_stream, 0), -EINVAL);
	r.second->waits[0].point = 1;
	CHECK_OK(job_run(r.second, r.second_stream));
}

TEST(job_waits_for_and_replaces_one_syncobj)
{
	struct relay r = relay_new(0);
	uint32_t baton = syncobj_create(r.fd, DRM_SYNCOBJ_CREATE_SIGNALED);

	job_after(r.first, baton, 0);
	job_signal(r.first, baton, 0);
	job_after(r.second, baton, 0);
	job_signal(r.second, baton, 0);
	for (int round = 0; round < 10; round++) {
		job_submit(r.first, r.first_stream);
		job_submit(r.second, r.second_stream);
	}
	CHECK_OK(syncobj_wait(r.fd, baton, 0, now_ns() + PATIENCE));
	for (int seqno = 2; seqno <= 10; seqno++)
		CHECK_LE(stream_wait(r.second_stream, seqno - 1, 0).end_ns,
			 stream_wait(r.first_stream, seqno, 0).start_ns);
	CHECK(bo_matches(&r.to, 1));
}

TEST(most_syncobjs)
{
	struct relay r = relay_new(0);

	for (int i = 0; i < M50_MAX_SYNCS; i++) {
		uint32_t syncobj = syncobj_create(r.fd, 0);

		job_signal(r.first, syncobj, i);
		job_after(r.second, syncobj, i);
	}
	job_submit(r.first, r.first_stream);
	CHECK_OK(job_run(r.second, r.second_stream));
	CHECK(bo_matches(&r.to, 1));
}

TEST(sync_file_polls_and_outlives_the_device_file)
{
	struct relay r = relay_new(60000);
	uint32_t syncobj = syncobj_create(r.fd, 0);
	struct pollfd ended = { .events = POLLIN };

	job_signal(r.first, syncobj, 0);
	fault(0, "ipu-hold");
	job_submit(r.first, r.first_stream);
	ended.fd = export_sync_file(r.fd, syncobj);
	CHECK_SYS(close(r.fd));
	CHECK_EQ(poll(&ended, 1, 0), 0);
	fault(0, "ipu-release");
	CHECK_EQ(poll(&ended, 1, PATIENCE / MS), 1);
	CHECK_EQ(sync_file_status(ended.fd), 1);
}

TEST(job_waits_for_another_chip)
{
	struct stream stream;
	struct job *job;
	uint32_t syncobj;
	struct relay r;

	need_chips(2);
	r = relay_new(60000);
	syncobj = syncobj_create(r.fd, 0);
	stream = stream_create(chip_open(1), 0, 0);
	job = job_new(stream.fd);
	job_nop(job);
	job_signal(r.first, syncobj, 0);
	fault(0, "ipu-hold");
	job_submit(r.first, r.first_stream);
	job_after(job,
		  import_sync_file(stream.fd, export_sync_file(r.fd, syncobj)),
		  0);
	job_submit(job, stream);
	check_chip_works(stream.fd);
	CHECK(!stream_ended(stream, 1));
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, 1, 0).status);
}

/* The kernel's sw_sync has no public header. */
struct sw_sync_fence {
	uint32_t value;
	char name[32];
	int32_t fd;
};

#define SW_SYNC_CREATE_FENCE _IOWR('W', 0, struct sw_sync_fence)
#define SW_SYNC_INCREMENT _IOW('W', 1, uint32_t)

TEST(foreign_fence_delays_a_job_and_is_no_hang)
{
	int timeline = open("/sys/kernel/debug/sync/sw_sync", O_RDWR);
	struct sw_sync_fence fence = { .value = 1 };
	int64_t resets = sysfs_number(0, "reset_count");
	struct relay r = relay_new(100);
	uint32_t step = 1;

	if (timeline < 0 && errno == ENOENT)
		skip("this kernel has no sw_sync");
	CHECK_OK(try_ioctl(timeline, SW_SYNC_CREATE_FENCE, &fence));
	job_after(r.first, import_sync_file(r.fd, fence.fd), 0);
	job_submit(r.first, r.first_stream);
	CHECK_EQ(IOCTL(r.fd, WAIT, wait, .stream = r.first_stream.id,
		       .seqno = 1, .deadline_ns = now_ns() + 300 * MS),
		 -ETIME);

	/* A job that waits can be cancelled, and the next waits again. */
	stream_control(r.first_stream, M50_CONTROL_CANCEL | M50_CONTROL_ACK);
	CHECK_EQ(stream_wait(r.first_stream, 1, 0).status, -ECANCELED);
	job_submit(r.first, r.first_stream);
	CHECK_OK(try_ioctl(timeline, SW_SYNC_INCREMENT, &step));
	CHECK_OK(stream_wait(r.first_stream, 2, 0).status);
	CHECK(bo_matches(&r.middle, 1));
	CHECK_EQ(sysfs_number(0, "reset_count"), resets);
}
