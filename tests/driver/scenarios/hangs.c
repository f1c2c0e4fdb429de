// SPDX-License-Identifier: MIT
/* What counts as a hang, when it is found, and which job is blamed. */
#include "scenario.h"

/* Checks that the job was given at least @ms, and far less than the default. */
static void check_hung_after(struct stream stream, uint64_t seqno, int64_t ms)
{
	struct drm_m50_wait wait = stream_wait(stream, seqno, M50_WAIT_ACK);
	int64_t taken = wait.end_ns - wait.start_ns;

	CHECK_EQ(wait.status, -ETIMEDOUT);
	CHECK_GE(taken, ms * MS);
	CHECK_LE(taken - sysfs_number(0, "last_reset_duration_us") * 1000,
		 ms * MS + SECOND);
}

SCENARIO(s01_hang_that_nobody_waits_for)
{
	int64_t resets = sysfs_number(0, "reset_count");
	struct load *other = load_start(client_new(0));
	struct hang *hang = hang_new(0, 300, 0);
	struct job *nop = job_new(hang->fd);
	uint64_t last;

	job_nop(nop);
	hang_submit(hang);
	do {
		last = job_submit(nop, hang->stream);
		usleep(20000);
	} while (sysfs_number(0, "reset_count") == resets);

	CHECK_EQ(stream_wait(hang->stream, last, 0).status, -ECANCELED);
	check_hung_after(hang->stream, 1, 300);
	load_stop(other);
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
}

SCENARIO(s02_slow_work_is_no_hang)
{
	int64_t resets = model_resets(0);
	int fd = chip_open(0);
	struct stream one = stream_create(fd, 400, 0);
	struct stream many = stream_create(fd, 400, 0);
	struct job *slow = job_new(fd), *quick = job_new(fd);
	struct drm_m50_wait wait;

	for (int i = 0; i < 100; i++)
		job_delay(slow, 20000);
	job_delay(quick, 10000);
	job_submit(slow, one);
	for (int i = 0; i < 100; i++)
		job_submit(quick, many);

	wait = stream_wait(one, 1, 0);
	CHECK_OK(wait.status);
	CHECK_GE(wait.end_ns - wait.start_ns, 5 * 400 * MS);
	CHECK_OK(stream_wait(many, 100, 0).status);
	CHECK_EQ(model_resets(0), resets);
}

/* Runs one job, with @command given while its kernel is held. */
static void run_once_despite(const char *command, const char *counter)
{
	int64_t resets = model_resets(0), before;
	int64_t kernels = model_counter(0, "kernels_started");
	struct client *client = client_new(0);
	uint64_t seqno;

	/* With no copy out, the kernel's interrupt is the last. */
	client->job->args.copies_out.count = 0;
	fault(0, "ipu-hold");
	seqno = client_submit(client);
	model_wait(0, "busy_tiles", 1);
	before = sysfs_number(0, counter);
	fault(0, "%s", command);
	CHECK(!stream_ended(client->stream, seqno));
	fault(0, "ipu-release");

	CHECK_OK(stream_wait(client->stream, seqno, 0).status);
	WAIT_UNTIL(sysfs_number(0, counter) > before);
	CHECK_EQ(model_counter(0, "kernels_started"), kernels + 1);
	CHECK_EQ(model_resets(0), resets);
}

SCENARIO(s03_dropped_interrupt)
{
	int64_t dropped = model_counter(0, "interrupts_dropped");

	run_once_despite("irq-drop", "stats/polled_completions");
	CHECK_EQ(model_counter(0, "interrupts_dropped"), dropped + 1);
}

SCENARIO(s03_spurious_interrupt)
{
	run_once_despite("irq-spurious", "stats/idle_interrupts");
}

/*
 * An emulator cannot hit the instant, which KUnit does. These jobs end on both
 * sides of it, and each must have one verdict that the counters agree with.
 */
SCENARIO(s03_jobs_that_end_at_their_deadline)
{
	int64_t resets = sysfs_number(0, "reset_count");
	int64_t kernels = model_counter(0, "kernels_started");
	int fd = chip_open(0), hung = 0, jobs = 0;
	struct stream stream = stream_create(fd, 20, 0);

	set(0, "timeout_min_ms", 20);
	for (int us = 18000; us <= 22000; us += 250, jobs++) {
		struct job *job = job_new(fd);
		int status;

		job_delay(job, us);
		status = job_run(job, stream);
		CHECK(!status || status == -ETIMEDOUT);
		hung += status == -ETIMEDOUT;
		job_free(job);
	}
	note("%d of %d jobs were too late", hung, jobs);
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + hung);
	/* Each self-test runs a kernel too. */
	CHECK_EQ(model_counter(0, "kernels_started"), kernels + jobs + hung);
}

SCENARIO(one_tile_hangs_while_its_siblings_finish)
{
	struct client *client = client_new(0);
	struct job *job = client->job;

	client->stream = stream_create(client->fd, 300, 0);
	job->args.core_mask = 0x3;
	for (int tile = 0; tile < 8; tile++) {
		context("core %d, tile %d", tile / 4, tile % 4);
		memset(client->host_out.map, 0xee, client->host_out.size);
		fault(0, "hang --core %d --tile %d", tile / 4, tile % 4);
		CHECK_EQ(client_run(client), -ETIMEDOUT);
		CHECK(all_bytes(client->host_out.map, client->host_out.size,
				0xee));
	}
	client->stream = stream_create(client->fd, PATIENT, 0);
	CHECK_OK(client_run(client));
}

SCENARIO(hang_in_mid_batch_blames_its_own_job)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 300, 0);
	struct job *nop = job_new(fd), *hang = job_new(fd);

	job_nop(nop);
	job_hang(hang);
	/* All five wait behind this, and are then rung together. */
	fault(0, "ipu-hold");
	nop->args.core_mask = 0x3;
	job_submit(nop, stream_create(fd, PATIENT, 0));
	nop->args.core_mask = 0;
	for (int i = 1; i <= 5; i++)
		job_submit(i == 3 ? hang : nop, stream);
	fault(0, "ipu-release");

	CHECK_EQ(stream_wait(stream, 5, 0).status, -ECANCELED);
	CHECK_EQ(stream_wait(stream, 4, 0).status, -ECANCELED);
	CHECK_EQ(stream_wait(stream, 3, 0).status, -ETIMEDOUT);
	CHECK_OK(stream_wait(stream, 2, 0).status);
	CHECK_OK(stream_wait(stream, 1, 0).status);
}

SCENARIO(both_cores_hang_at_once)
{
	int64_t resets = model_counter(0, "ipu_resets");
	int64_t hangs = sysfs_number(0, "stats/hangs");
	struct hang *first = hang_new(0, 500, 0), *second = hang_new(0, 500, 0);
	struct client *queued = client_new(0);
	uint64_t seqno;

	set(0, "drain_ms", PATIENT);
	hang_submit(first);
	hang_submit(second);
	model_wait(0, "hung_tiles", 8);
	seqno = client_submit(queued);

	CHECK_EQ(hang_wait(first), -ETIMEDOUT);
	CHECK_EQ(hang_wait(second), -ETIMEDOUT);
	CHECK_OK(client_wait(queued, seqno));
	CHECK_EQ(model_counter(0, "ipu_resets"), resets + 1);
	CHECK_EQ(sysfs_number(0, "stats/hangs"), hangs + 2);
}

SCENARIO(hang_that_a_reset_cuts_off_is_found_on_its_rerun)
{
	struct hang *slow = hang_new(0, 1500, 0),
		    *quick = hang_new(0, HASTY, 0);
	struct drm_m50_wait wait;

	hang_submit(slow);
	model_wait(0, "hung_tiles", 4);
	CHECK_EQ(hang_run(quick), -ETIMEDOUT);
	wait = stream_wait(slow->stream, 1, 0);
	CHECK_EQ(wait.status, -ETIMEDOUT);
	CHECK_EQ(wait.reruns, 1);
}

SCENARIO(timeout_floor_and_cap)
{
	struct hang *hasty = hang_new(0, 1, 0), *patient = hang_new(0, 0, 0);

	CHECK_EQ(stream_control(hasty->stream, 0).timeout_us, 100000);
	CHECK_EQ(stream_control(patient->stream, 0).timeout_us, 5000000);
	set(0, "timeout_min_ms", 250);
	set(0, "timeout_max_ms", 300);
	CHECK_EQ(sysfs_write(0, "timeout_min_ms", "301"), -EINVAL);
	CHECK_EQ(sysfs_write(0, "timeout_max_ms", "249"), -EINVAL);
	CHECK_EQ(sysfs_write(0, "timeout_min_ms", "0"), -EINVAL);

	hang_submit(hasty);
	check_hung_after(hasty->stream, 1, 250);
	hang_submit(patient);
	check_hung_after(patient->stream, 1, 300);
}

SCENARIO(job_limit_ends_a_job_that_keeps_moving)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, PATIENT, 0);
	struct job *job = job_new(fd);

	job_delay(job, 50000);
	while (job->args.launches.count < 1000)
		job->launches[job->args.launches.count++] = job->launches[0];
	set(0, "job_limit_ms", 300);
	check_hung_after(stream, job_submit(job, stream), 300);
}
