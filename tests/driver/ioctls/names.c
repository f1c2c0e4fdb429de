// SPDX-License-Identifier: MIT
/* The names of a job that hangs: its model, its operator, its cgroup and its process. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "harness.h"

#define CGROUPS "/run/names-cgroups"
#define HASTY_MS 100

static int name(const struct bo *bo, const char *model,
		const struct drm_m50_operator *operators, uint32_t count)
{
	struct drm_m50_bo_names args = {
		.handle = bo->handle,
		.operators = { (uintptr_t)operators, count,
			       sizeof(*operators) },
	};

	memcpy(args.model, model, strnlen(model, sizeof(args.model)));
	return try_ioctl(bo->fd, DRM_IOCTL_M50_BO_NAMES, &args);
}

/* Its second kernel of three hangs. */
static struct job *hanging_job(void)
{
	struct job *job = job_new(chip_open(0));

	CHECK_OK(sysfs_write(0, "backoff_limit_ms", "0"));
	job_nop(job);
	job_hang(job);
	job_nop(job);
	return job;
}

static struct drm_m50_stream_hang hang(struct job *job)
{
	struct stream stream = stream_create(job->fd, HASTY_MS, 0);
	struct drm_m50_stream_hang args = { .stream = stream.id };

	CHECK_OK(try_ioctl(job->fd, DRM_IOCTL_M50_STREAM_HANG, &args));
	CHECK_EQ(args.seqno, 0);
	CHECK_EQ(job_run(job, stream), -ETIMEDOUT);
	CHECK_OK(try_ioctl(job->fd, DRM_IOCTL_M50_STREAM_HANG, &args));
	CHECK(args.seqno == 1 && args.kernel == 1 && args.kernels == 3);
	return args;
}

TEST(a_kernel_goes_by_its_parameters_or_else_by_its_code)
{
	static const char *const wanted[] = { "parameters", "code", "" };

	for (uint32_t left_out = 0; left_out < ARRAY_SIZE(wanted); left_out++) {
		struct job *job = hanging_job();
		const struct drm_m50_operator operators[] = {
			{ job->launches[2].param_offset, "next" },
			{ job->launches[1].code_offset, "code" },
			{ job->launches[1].param_offset, "parameters" },
		};
		struct drm_m50_stream_hang found;

		CHECK_OK(name(&job->text, "net", operators, 3 - left_out));
		found = hang(job);
		CHECK(!strcmp(found.model, "net") &&
		      !strcmp(found.op, wanted[left_out]));
		CHECK(sysfs_is(0, "last_hang/model", "net") &&
		      sysfs_is(0, "last_hang/kernel", "1"));
		CHECK(!*found.op ||
		      sysfs_is(0, "last_hang/operator", found.op));
	}
	CHECK(!*hang(hanging_job()).model);
}

TEST(the_longest_names_stay_whole_and_stay_text)
{
	struct job *job = hanging_job();
	struct drm_m50_operator op = { job->launches[1].param_offset, "" };
	const char *text;

	memset(op.name, '\n', M50_NAME_SIZE - 1);
	CHECK_OK(name(&job->text, op.name, &op, 1));
	CHECK(!strcmp(hang(job).op, op.name));
	text = sysfs_text(0, "last_hang/operator");
	CHECK(strlen(text) == 4 * (M50_NAME_SIZE - 1) &&
	      strspn(text, "\\x0a") == strlen(text));
}

TEST(bad_names_are_refused_and_leave_the_buffer_unnamed)
{
	static struct drm_m50_operator many[M50_MAX_LAUNCHES + 1];
	struct bo bo = bo_device(chip_open(0), 64), host = bo_host(bo.fd, 64);
	struct drm_m50_operator endless = { 0 }, outside = { 64, "" };

	memset(endless.name, 'x', M50_NAME_SIZE);
	CHECK_EQ(name(&bo, endless.name, NULL, 0), -EINVAL);
	CHECK_EQ(name(&bo, "", &endless, 1), -EINVAL);
	CHECK_EQ(name(&bo, "", &outside, 1), -EINVAL);
	CHECK_EQ(name(&bo, "", NULL, 1), -EFAULT);
	CHECK_EQ(name(&bo, "", many, M50_MAX_LAUNCHES + 1), -E2BIG);
	CHECK_EQ(name(&host, "", NULL, 0), -EINVAL);
	CHECK_OK(name(&bo, "", many, M50_MAX_LAUNCHES));
	CHECK_EQ(name(&bo, "", NULL, 0), -EEXIST);
}

TEST(stock_of_a_long_cgroup_path_the_end_is_kept)
{
	char path[512] = CGROUPS, procs[600];

	CHECK_SYS(unshare(CLONE_NEWNS));
	mkdir(CGROUPS, 0755);
	CHECK_SYS(mount("cgroup2", CGROUPS, "cgroup2", 0, NULL));
	for (int depth = 1; depth <= 2; depth++) {
		size_t length = strlen(path), kept = depth == 1 ? 201 : 255;

		sprintf(path + length, "/%0200d", depth);
		mkdir(path, 0755);
		snprintf(procs, sizeof(procs), "%s/cgroup.procs", path);
		CHECK_OK(file_write(procs, "0"));
		hang(hanging_job());
		CHECK(sysfs_is(0, "last_hang/cgroup",
			       path + strlen(path) - kept));
	}
}

static void read_as_a_stranger(void *host_pid)
{
	CHECK_EQ(sysfs_number(0, "last_hang/pid"), 0);
	CHECK_EQ(sysfs_number(0, "last_hang/host_pid"), *(pid_t *)host_pid);
}

static void hang_and_exit(void *unused)
{
	(void)unused;
	hang(hanging_job());
}

static void be_a_container(void *host_pid)
{
	read_as_a_stranger(host_pid);
	CHECK_OK(child_wait(child_start(hang_and_exit, NULL)));
	CHECK_EQ(sysfs_number(0, "last_hang/pid"), 2);
}

TEST(each_reader_gets_the_pid_of_its_own_namespace)
{
	pid_t self = getpid(), init;

	hang(hanging_job());
	CHECK_EQ(sysfs_number(0, "last_hang/pid"), self);
	CHECK_SYS(unshare(CLONE_NEWPID));
	init = child_start(be_a_container, &self);
	CHECK_OK(child_wait(init));
	CHECK_GE(sysfs_number(0, "last_hang/pid"), init + 1);
	CHECK_EQ(sysfs_number(0, "last_hang/pid"),
		 sysfs_number(0, "last_hang/host_pid"));
}

TEST(the_last_four_dumps_are_kept_newest_first)
{
	char file[16], line[32];

	for (int tag = 0; tag < 5; tag++) {
		struct job *job = hanging_job();

		job->args.tag = 0xd0 + tag;
		hang(job);
		snprintf(line, sizeof(line), "tag: 0xd%d\n", tag);
		CHECK(strstr(sysfs_text(0, "coredumps/0"), line));
	}
	for (int age = 0; age < 4; age++) {
		snprintf(file, sizeof(file), "coredumps/%d", age);
		snprintf(line, sizeof(line), "tag: 0xd%d\n", 4 - age);
		CHECK(strstr(sysfs_text(0, file), line));
	}
}
