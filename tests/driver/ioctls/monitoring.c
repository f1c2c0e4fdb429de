// SPDX-License-Identifier: MIT
/* What monitors read: fdinfo, the sensor, and each core's busy time. */
#include <fcntl.h>
#include <glob.h>

#include "harness.h"

#define READINGS 50

static int64_t fdinfo(int fd, const char *key)
{
	const char *text = file_read("/proc/self/fdinfo/%d", fd);
	char line[64];

	snprintf(line, sizeof(line), "\n%s:\t", key);
	text = strstr(text, line);
	if (!text)
		FAIL("fdinfo has no %s", key);
	return strtoll(text + strlen(line), NULL, 10);
}

static int64_t busy_ns(int fd)
{
	return fdinfo(fd, "drm-engine-ipu");
}

static int64_t chip_busy_ns(void)
{
	return sysfs_number(0, "stats/core0_busy_ns") +
	       sysfs_number(0, "stats/core1_busy_ns");
}

TEST(fdinfo_names_the_chip_and_the_client)
{
	int fd = chip_open(0), other = chip_open(0);
	const char *text = file_read("/proc/self/fdinfo/%d", fd);

	CHECK(strstr(text, "\ndrm-driver:\tm50\n"));
	CHECK(strstr(text, chip_address(0)));
	CHECK_NE(fdinfo(fd, "drm-client-id"), fdinfo(other, "drm-client-id"));
	CHECK_EQ(fdinfo(fd, "drm-engine-capacity-ipu"),
		 __builtin_popcount(chip_info(fd).core_mask));
	CHECK_EQ(sysfs_number(0, "clients"), 2);
	CHECK_SYS(close(other));
	CHECK_EQ(sysfs_number(0, "clients"), 1);
}

TEST(fdinfo_counts_a_files_own_memory)
{
	int fd = chip_open(0), other = chip_open(0);
	struct bo device = bo_device(fd, MIB + 1), host = bo_host(fd, 64 * KIB);
	struct drm_prime_handle prime = { .handle = host.handle };

	CHECK_EQ(fdinfo(fd, "drm-total-ddr"), 1028);
	CHECK_EQ(fdinfo(fd, "drm-resident-ddr"), 1028);
	CHECK_EQ(fdinfo(fd, "drm-total-memory"), 64);
	CHECK_EQ(fdinfo(fd, "drm-shared-memory"), 0);
	CHECK_EQ(fdinfo(other, "drm-total-ddr"), 0);
	CHECK_EQ(fdinfo(other, "drm-total-memory"), 0);

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	CHECK_OK(try_ioctl(other, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	CHECK_EQ(fdinfo(fd, "drm-shared-memory"), 64);
	CHECK_EQ(fdinfo(other, "drm-shared-memory"), 64);

	bo_free(&device);
	CHECK_EQ(fdinfo(fd, "drm-total-ddr"), 0);
}

TEST(busy_time_is_summed_over_cores_and_outlives_the_stream)
{
	int fd = chip_open(0), other = chip_open(0);
	int64_t chip_before = chip_busy_ns();
	struct job *job = job_new(fd);

	job_delay(job, 50000);
	for (int cores = 1; cores <= 2; cores++) {
		struct stream stream = stream_create(fd, 0, 0);
		int64_t before = busy_ns(fd), spent;
		struct drm_m50_wait wait;

		job->args.core_mask = (1 << cores) - 1;
		wait = stream_wait(stream, job_submit(job, stream), 0);
		stream_destroy(stream);
		spent = busy_ns(fd) - before;
		CHECK_LE(spent, cores * (wait.end_ns - wait.start_ns));
		CHECK_GE(spent, cores * (wait.end_ns - wait.start_ns) * 2 / 3);
	}
	CHECK_EQ(busy_ns(other), 0);
	CHECK_EQ(chip_busy_ns() - chip_before, busy_ns(fd));
}

TEST(a_running_job_counts_and_a_waiting_one_does_not)
{
	int fd = chip_open(0), other = chip_open(0);
	struct stream running = stream_create(fd, 60000, 0);
	struct stream waiting = stream_create(other, 0, 0);
	struct job *first = job_new(fd), *second = job_new(other);
	int64_t seen;

	job_nop(first);
	job_nop(second);
	first->args.core_mask = second->args.core_mask = 2;
	fault(0, "ipu-hold");
	job_submit(first, running);
	job_submit(second, waiting);

	WAIT_UNTIL(sysfs_number(0, "core1_load") == 10000 &&
		   sysfs_number(0, "core0_load") == 0);
	seen = busy_ns(fd);
	CHECK_GE(seen, 100 * MS);
	CHECK_EQ(busy_ns(other), 0);

	fault(0, "ipu-release");
	CHECK_OK(stream_wait(waiting, 1, 0).status);
	CHECK_GE(busy_ns(fd), seen);
	WAIT_UNTIL(sysfs_number(0, "core1_load") == 0);
}

/* Millidegrees, or a negative errno. */
static long temperature(void)
{
	char pattern[128], text[32] = "";
	glob_t files;
	long value;
	int fd;

	snprintf(pattern, sizeof(pattern),
		 "/sys/bus/pci/devices/%s/hwmon/*/temp1_input",
		 chip_address(0));
	CHECK_OK(glob(pattern, 0, NULL, &files));
	fd = CHECK_SYS(open(files.gl_pathv[0], O_RDONLY));
	value = read(fd, text, sizeof(text) - 1) < 0 ? -errno :
						       strtol(text, NULL, 10);
	close(fd);
	globfree(&files);
	return value;
}

TEST(sensor_follows_the_chip)
{
	long before = temperature();

	fault(0, "temperature %ld", before + 12345);
	WAIT_UNTIL(temperature() == before + 12345);
	fault(0, "temperature %ld", before);
	WAIT_UNTIL(temperature() == before);
}

/* Each reading costs the one read that tells whether the chip is there. */
TEST(sensor_is_read_once_a_second)
{
	int64_t start, reads, moves;

	/* No load value is left to write after this. */
	chip_reset(chip_open(0), 0);
	start = now_ns();
	reads = model_counter(0, "mmio_reads");
	moves = model_counter(0, "window_moves");
	for (int i = 0; i < READINGS; i++)
		CHECK_GE(temperature(), 0);
	reads = model_counter(0, "mmio_reads") - reads;
	CHECK_LE(reads, READINGS + 2 * (1 + (now_ns() - start) / SECOND));
	CHECK_EQ(model_counter(0, "window_moves"), moves);
}

static int64_t accesses(void)
{
	return model_counter(0, "mmio_reads") + model_counter(0, "mmio_writes");
}

static void check_no_reading(void)
{
	int64_t before = accesses(), end = now_ns() + 1100 * MS;

	/* For longer than a reading is kept. */
	while (now_ns() < end)
		CHECK_EQ(temperature(), -ENODATA);
	CHECK_EQ(accesses(), before);
}

static void reset_fully(void *unused)
{
	(void)unused;
	chip_reset(chip_open(0), M50_RESET_FULL);
}

TEST(sensor_keeps_off_a_chip_in_reset)
{
	pid_t resetter;

	CHECK_GE(temperature(), 0);
	fault(0, "reset-hold");
	resetter = child_start(reset_fully, NULL);
	model_wait(0, "resets_held", 1);
	check_no_reading();
	fault(0, "reset-release");
	CHECK_OK(child_wait(resetter));
	CHECK_GE(temperature(), 0);
}

TEST(sensor_keeps_off_a_failed_chip)
{
	int fd = chip_open(0);
	struct job *job = job_new(fd);

	job_hang(job);
	CHECK_EQ(job_run(job, stream_create(fd, 100, M50_STREAM_NO_AUTO_RESET)),
		 -EIO);
	check_no_reading();
}

TEST(sensor_finds_an_idle_chip_gone)
{
	CHECK_GE(temperature(), 0);
	fault(0, "gone");
	CHECK_EQ(temperature(), -ENODATA);
	wait_state(0, "lost");
	check_no_reading();
}
