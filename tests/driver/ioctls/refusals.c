// SPDX-License-Identifier: MIT
/* With drm.debug, a refused request says why. And debugfs shows the driver's internals. */
#include <fcntl.h>

#include "harness.h"

#define DRM_DEBUG "/sys/module/drm/parameters/debug"

static int kmsg;

/* Whether the log has gained a refusal with this text. */
static bool logged(const char *why)
{
	bool found = false;
	char line[1024];
	ssize_t size;

	while ((size = read(kmsg, line, sizeof(line) - 1)) > 0) {
		line[size] = '\0';
		found |= strstr(line, "refused: ") && strstr(line, why);
	}
	return found;
}

#define CHECK_REFUSED(call, error, why)               \
	do {                                          \
		int ret;                              \
		CHECK_OK(file_write(DRM_DEBUG, "2")); \
		ret = (call);                         \
		CHECK_OK(file_write(DRM_DEBUG, "0")); \
		CHECK_EQ(ret, error);                 \
		CHECK(logged(why));                   \
	} while (0)

static void watch_log(void)
{
	kmsg = CHECK_SYS(open("/dev/kmsg", O_RDONLY | O_NONBLOCK));
	CHECK_SYS(lseek(kmsg, 0, SEEK_END));
}

/* Submits a good job with one @field changed to @value. */
#define CHECK_JOB(field, value, error, why)                         \
	do {                                                        \
		__typeof__(job->field) was = job->field;            \
		job->field = (value);                               \
		CHECK_REFUSED(job_try(job, stream, 0), error, why); \
		job->field = was;                                   \
	} while (0)

TEST(each_fault_of_a_job_has_its_own_reason)
{
	int fd = chip_open(0);
	struct bo host = bo_host(fd, 64), device = bo_device(fd, 64);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);
	const struct drm_m50_copy *copy = job_copy_in(job, &device, &host);

	job_nop(job);
	watch_log();
	CHECK_JOB(args.core_mask, 4, -EINVAL, "cores 0x4");
	CHECK_JOB(args.launches.count, 1024, -E2BIG, "1024 kernels");
	CHECK_JOB(args.buffers.stride, 4, -EINVAL, "a stride of 4");
	CHECK_JOB(args.buffers.ptr, 16, -EFAULT, "element 0 cannot be read");
	CHECK_JOB(args.spm_offset, 1, -EINVAL, "scratchpad block of no bytes");
	CHECK_JOB(buffers[0].handle, 99, -ENOENT, "no buffer has handle 99");
	CHECK_JOB(buffers[0].access, 0, -EINVAL, "cannot have the access 0");
	CHECK_JOB(buffers[copy->host].access, WRITE, -EINVAL,
		  "lacks the access to read");
	CHECK_JOB(copies_in[0].size, 0, -EINVAL, "copy in: no bytes");
	CHECK_JOB(copies_in[0].size, 65, -EINVAL, "65 bytes at 0 pass the end");
	CHECK_JOB(copies_in[0].host, 9, -EINVAL, "the job has no buffer 9");
	CHECK_JOB(copies_in[0].host, copy->device, -EINVAL, "not host memory");
	CHECK_JOB(launches[0].code, copy->host, -EINVAL, "not device memory");
	CHECK_JOB(launches[0].code_size, 0, -EINVAL, "code: no bytes");
	CHECK_JOB(launches[0].flags, 8, -EINVAL, "unknown flags 0x8");
	CHECK_JOB(launches[0].param_offset, MIB, -EINVAL, "parameters: ");
	CHECK_OK(job_run(job, stream));
}

TEST(other_requests_have_their_reasons)
{
	int fd = chip_open(0), other = chip_open(0);
	struct bo host = bo_host(fd, 64), device = bo_device(fd, 64);
	uint32_t id = stream_create(fd, 0, 0).id;

	watch_log();
	CHECK_REFUSED(IOCTL(fd, INFO, info, .pad = 1), -EINVAL, "padding");
	CHECK_REFUSED(IOCTL(fd, BO_CREATE, bo_create, 0), -EINVAL, "no bytes");
	CHECK_REFUSED(IOCTL(fd, BO_CREATE, bo_create, .size = 1ULL << 50),
		      -ENOMEM, "more than the chip has");
	CHECK_REFUSED(bo_write(&host, 0, "", 1), -EINVAL, "a host buffer");
	CHECK_REFUSED(bo_write(&device, 64, "", 1), -EINVAL, "pass the end");
	CHECK_REFUSED(IOCTL(fd, BO_VALIDATE, bo_validate,
			    .handle = device.handle),
		      -ESTALE, "a reset has destroyed");
	CHECK_REFUSED(IOCTL(fd, WAIT, wait, .stream = id, .seqno = 7), -EINVAL,
		      "no job 7");
	CHECK_REFUSED(IOCTL(other, WAIT, wait, .stream = id), -ENOENT,
		      "no stream 1");
	CHECK_REFUSED(IOCTL(other, EXCLUSIVE, exclusive, .enable = 1), -EBUSY,
		      "another client");
	CHECK_REFUSED(IOCTL(fd, SUBMIT_LINKED, submit_linked, .flags = 0),
		      -EINVAL, "0 linked jobs");
}

static const char *debugfs_path(const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/debug/m50/%s/%s",
		 chip_address(0), name);
	return path;
}

static int64_t longest_hold(void)
{
	return file_number(debugfs_path("longest_hold_ns"));
}

TEST(debugfs_counts_work_and_times_the_lock)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 60000, 0);
	struct job *job = job_new(fd);
	uint64_t seqno;
	int64_t longest;

	job_nop(job);
	CHECK_OK(file_write(debugfs_path("longest_hold_ns"), "1"));
	fault(0, "ipu-hold");
	seqno = job_submit(job, stream);
	CHECK(strstr(file_read("%s", debugfs_path("work")), "jobs: 1\n"));
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, seqno, 0).status);
	CHECK(strstr(file_read("%s", debugfs_path("work")), "jobs: 0\n"));

	CHECK_OK(file_write(debugfs_path("longest_hold_ns"), "0"));
	longest = longest_hold();
	CHECK_GE(longest, 1);
	check_chip_works(fd);
	CHECK_EQ(longest_hold(), longest);
}
