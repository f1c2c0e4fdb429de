// SPDX-License-Identifier: MIT
/* The longest hold of a chip's lock, with interrupts off, under the heaviest loads. */
#include "bench.h"

#define HOLD_ROUNDS 5

static const char *hold_file(void)
{
	return key("/sys/kernel/debug/m50/%s/longest_hold_ns",
		   chip_address(CHIP));
}

static void hold_start(void)
{
	CHECK_OK(file_write(hold_file(), "1"));
}

static double hold_stop_us(void)
{
	CHECK_OK(file_write(hold_file(), "0"));
	return file_number(hold_file()) / 1000.0;
}

/* Fills @count streams with jobs that wait for one that hangs, and so all end at once. */
static double cancel_all(int count)
{
	static struct stream streams[M50_MAX_STREAMS];
	int fd = chip_open(CHIP);
	struct stream hasty = stream_create(fd, 100, 0);
	struct job *hang = job_new(fd), *waiter = job_new(fd);
	uint32_t syncobj = syncobj_create(fd, 0);
	double longest;

	job_hang(hang);
	job_signal(hang, syncobj, 0);
	job_after(waiter, syncobj, 0);
	fault(CHIP, "reset-hold");
	job_submit(hang, hasty);
	for (int i = 0; i < count; i++) {
		streams[i] = stream_create(fd, 0, 0);
		for (int n = 0; n < M50_MAX_QUEUED; n++)
			job_submit(waiter, streams[i]);
	}
	wait_state(CHIP, "resetting");

	hold_start();
	fault(CHIP, "reset-release");
	for (int i = 0; i < count; i++)
		CHECK_EQ(stream_wait(streams[i], M50_MAX_QUEUED, 0).status,
			 -ECANCELED);
	longest = hold_stop_us();

	job_free(hang);
	job_free(waiter);
	CHECK_SYS(close(fd));
	return longest;
}

TEST_WITHIN(holds_many_jobs, 900)
{
	struct samples few = { 0 }, many = { 0 };

	CHECK_OK(sysfs_write(CHIP, "backoff_limit_ms", "0"));
	CHECK_OK(file_write("/sys/module/m50/parameters/firmware_timeout_ms",
			    "600000"));
	for (int round = 0; round < HOLD_ROUNDS; round++) {
		sample(&few, cancel_all(10));
		sample(&many, cancel_all(1000));
	}
	figure_range("longest_hold_2560_jobs_us", &few);
	figure_range("longest_hold_256000_jobs_us", &many);
}

/* One job is never split, so the rings' size bounds this one. */
TEST(holds_full_rings)
{
	struct load load = load_new(chip_open(CHIP), M50_MAX_LAUNCHES, 0);
	struct samples holds = { 0 };

	load.job->args.core_mask = 3;
	for (int round = 0; round < ROUNDS; round++) {
		hold_start();
		load_serial(load, 1);
		sample(&holds, hold_stop_us());
	}
	figure_range("longest_hold_full_rings_us", &holds);
}

/* With swiotlb=force, the CPU copies every byte under the lock. */
TEST(bounced_16mib)
{
	int fd = chip_open(CHIP);
	struct bo host = bo_host(fd, 16 * MIB);
	struct bo device = bo_device(fd, host.size);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);
	struct samples holds = { 0 };

	job_copy_in(job, &device, &host);
	job_copy_out(job, &host, &device);
	for (int round = 0; round < ROUNDS; round++) {
		hold_start();
		CHECK_OK(job_run(job, stream));
		sample(&holds, hold_stop_us());
	}
	figure_range("longest_hold_bounced_16mib_us", &holds);
}
