// SPDX-License-Identifier: MIT
/* Linked chips, on a machine with --links 2-0-3-1,5-4. */
#include <signal.h>
#include <sys/mman.h>

#include "pipeline.h"

#define CHIPS 6
#define LENGTH 4
/* More than a link holds, so that a stalled receiver holds its sender back. */
#define LARGE (40 * KIB)
#define SMALL 1000
#define TIMEOUT_MS 500
#define NEVER_MS 60000

static const int chain[LENGTH] = { 2, 0, 3, 1 };
static const int pair[] = { 5, 4 };

struct counters {
	int64_t chip[CHIPS];
};

static struct counters counters(const char *key)
{
	struct counters now;

	for (int chip = 0; chip < CHIPS; chip++)
		now.chip[chip] = model_counter(chip, key);
	return now;
}

static int64_t since(const struct counters *then, int chip, const char *key)
{
	return model_counter(chip, key) - then->chip[chip];
}

static void check_chain(const int *chips, int size, int group)
{
	for (int i = 0; i < size; i++) {
		struct drm_m50_links links = chip_links(chips[i]);

		context("chip %d", chips[i]);
		CHECK_EQ(links.group, group);
		CHECK_EQ(links.position, i);
		CHECK_EQ(links.size, size);
		CHECK_EQ(sysfs_number(chips[i], "ctc/position"), i);
		CHECK_EQ(model_counter(chips[i], "ctc_chip_id"), i);
		CHECK(!strcmp(links.side[M50_SIDE_LEFT].peer,
			      i ? chip_address(chips[i - 1]) : ""));
		if (i == size - 1)
			continue;
		CHECK(sysfs_is(chips[i], "ctc/right_peer",
			       chip_address(chips[i + 1])));
		CHECK(sysfs_is(chips[i], "ctc/right_state", "up"));
		CHECK_EQ(links.side[M50_SIDE_RIGHT].width, 4);
	}
}

static void mend_links(void)
{
	for (int i = 0; i < LENGTH; i++)
		fault(chain[i], "clear");
	for (int i = 0; i < LENGTH; i += 2)
		CHECK_OK(sysfs_write(chain[i + 1], "ctc/retrain", "1"));
	check_chain(chain, LENGTH, 0);
}

static struct pipeline *whole_chain(uint64_t bytes, uint32_t timeout_ms)
{
	for (int i = 0; i < LENGTH; i++)
		CHECK_OK(sysfs_write(chain[i], "backoff_limit_ms", "0"));
	return pipeline_new(chain, LENGTH, bytes, timeout_ms);
}

/* Starts a run that stays in the rings until chip @stage is released. */
static void start_held(struct pipeline *pipeline, int stage)
{
	fault(chain[stage], "ipu-hold");
	CHECK_OK(pipeline_try(pipeline, 0));
	model_wait(chain[LENGTH - 1], "busy_tiles", 1);
}

static void set_bound(int chip, const char *how)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/bus/pci/drivers/m50/%s", how);
	CHECK_OK(file_write(path, "%s", chip_address(chip)));
}

TEST(chains_are_numbered_by_their_first_chips)
{
	check_chain(chain, LENGTH, 0);
	check_chain(pair, 2, 1);
	CHECK(sysfs_is(chain[0], "ctc/left_state", "none"));
	CHECK(sysfs_is(pair[0], "ctc/left_state", "none"));
}

TEST(the_order_of_probes_does_not_matter)
{
	const int order[] = { 1, 2, 3, 0 };

	for (int chip = 0; chip < LENGTH; chip++)
		set_bound(chip, "unbind");
	CHECK_EQ(chip_links(pair[0]).group, 0);
	for (int i = 0; i < LENGTH; i++)
		set_bound(order[i], "bind");
	check_chain(chain, LENGTH, 0);
	check_chain(pair, 2, 1);
}

TEST(data_goes_along_the_chain)
{
	struct pipeline *pipeline = whole_chain(LARGE, 0);

	CHECK_OK(pipeline_run(pipeline));
	CHECK_OK(pipeline_try(pipeline, M50_SUBMIT_WAIT));
	for (int i = 0; i < LENGTH; i++) {
		CHECK_EQ(pipeline->members[i].submit.seqno, 2);
		CHECK_OK(pipeline->members[i].submit.status);
	}
	CHECK(bo_matches(&pipeline->out, 2));
}

static void run_many(void *first)
{
	struct pipeline *pipeline = pipeline_new(first, 3, LARGE, NEVER_MS);

	pipeline->runs = getpid() * 1000ULL;
	for (int i = 0; i < 15; i++)
		CHECK_OK(pipeline_run(pipeline));
}

TEST(overlapping_pipelines_do_not_mix)
{
	pid_t pids[4];

	for (int i = 0; i < 4; i++)
		pids[i] = child_start(run_many, (void *)&chain[i % 2]);
	for (int i = 0; i < 4; i++)
		CHECK_OK(child_wait(pids[i]));
}

static void keep_core_1_busy(void *chip)
{
	int fd = chip_open(*(const int *)chip);
	struct stream stream = stream_create(fd, NEVER_MS, 0);
	struct job *job = job_new(fd);

	job_delay(job, 20000);
	job->args.core_mask = 2;
	for (;;)
		CHECK_OK(job_run(job, stream));
}

/* Stages before the hung one finish if their link holds all that they send. */
static void hang_each_stage(uint64_t bytes)
{
	struct pipeline *pipeline = whole_chain(bytes, TIMEOUT_MS);
	pid_t bystanders[LENGTH];

	for (int i = 0; i < LENGTH; i++)
		bystanders[i] =
			child_start(keep_core_1_busy, (void *)&chain[i]);

	for (int stage = 0; stage < LENGTH; stage++) {
		struct counters resets = counters("reset_requests");
		int first = bytes == LARGE && stage ? stage - 1 : stage;

		context("stage %d", stage);
		fault(chain[stage], "hang --core 0");
		CHECK_EQ(pipeline_run(pipeline), -ETIMEDOUT);
		for (int i = 0; i < LENGTH; i++) {
			CHECK(sysfs_is(chain[i], "state", "ready"));
			CHECK_EQ(model_counter(chain[i], "ctc_in_flight"), 0);
		}

		CHECK_OK(pipeline_run(pipeline));
		for (int i = 0; i < LENGTH; i++)
			CHECK_EQ(since(&resets, chain[i], "reset_requests"),
				 i >= first);
		CHECK_EQ(since(&resets, pair[0], "reset_requests"), 0);
		CHECK_EQ(since(&resets, pair[1], "reset_requests"), 0);
	}

	for (int i = 0; i < LENGTH; i++) {
		kill(bystanders[i], SIGKILL);
		CHECK_EQ(child_wait(bystanders[i]), -SIGKILL);
	}
}

TEST(a_hang_resets_only_the_stuck_chips_and_leaves_no_stale_data)
{
	hang_each_stage(SMALL);
}

TEST(a_sender_that_is_held_back_is_stuck_too)
{
	hang_each_stage(LARGE);
}

TEST(simultaneous_hangs_are_one_recovery_in_parallel)
{
	struct pipeline *pipeline = whole_chain(LARGE, TIMEOUT_MS);
	struct counters resets = counters("reset_requests");

	fault(chain[0], "hang");
	fault(chain[2], "hang");
	for (int i = 0; i < LENGTH; i++)
		fault(chain[i], "reset-hold");
	CHECK_OK(pipeline_try(pipeline, 0));
	for (int i = 0; i < LENGTH; i++)
		model_wait(chain[i], "resets_held", 1);

	for (int i = 0; i < LENGTH; i++) {
		CHECK(!stream_ended(pipeline->streams[0], 1));
		fault(chain[i], "reset-release");
		wait_state(chain[i], "ready");
	}
	CHECK_EQ(pipeline_finish(pipeline), -ETIMEDOUT);
	CHECK_OK(pipeline_run(pipeline));
	for (int i = 0; i < LENGTH; i++)
		CHECK_EQ(since(&resets, chain[i], "reset_requests"), 1);
}

TEST(retraining_spares_the_neighbours_run)
{
	struct pipeline *left = pipeline_new(chain, 2, LARGE, TIMEOUT_MS);
	struct pipeline *right = pipeline_new(chain + 2, 2, LARGE, NEVER_MS);
	struct counters phys = counters("ctc_phy_resets");

	start_held(right, 2);
	fault(chain[1], "hang");
	CHECK_EQ(pipeline_run(left), -ETIMEDOUT);
	CHECK_OK(sysfs_write(chain[2], "ctc/retrain", "1"));
	chip_links(chain[2]);
	CHECK_EQ(since(&phys, chain[2], "ctc_phy_resets"), 0);

	fault(chain[2], "ipu-release");
	CHECK_OK(pipeline_finish(right));
	check_chain(chain, LENGTH, 0);
	CHECK_EQ(since(&phys, chain[2], "ctc_phy_resets"), 1);
}

TEST(a_dropped_link_is_retrained_unseen)
{
	struct pipeline *pipeline = whole_chain(LARGE, 0);
	struct drm_m50_link before = chip_links(chain[1]).side[M50_SIDE_RIGHT];
	struct counters resets = counters("reset_requests");

	fault(chain[1], "link-flap right");
	CHECK_OK(pipeline_run(pipeline));
	CHECK_EQ(sysfs_number(chain[1], "ctc/right_drops"), before.drops + 1);
	CHECK_EQ(sysfs_number(chain[1], "ctc/right_retrains"),
		 before.retrains + 1);
	for (int chip = 0; chip < CHIPS; chip++)
		CHECK_EQ(since(&resets, chip, "reset_requests"), 0);
}

TEST(a_flap_in_mid_run_is_one_time_out)
{
	struct pipeline *pipeline = whole_chain(LARGE, 3000);

	start_held(pipeline, 0);
	fault(chain[2], "link-flap right");
	fault(chain[0], "ipu-release");
	CHECK_EQ(pipeline_finish(pipeline), -ETIMEDOUT);
	CHECK_OK(pipeline_run(pipeline));
}

TEST(a_bad_lane_fails_only_the_runs_that_need_it)
{
	struct pipeline *pipeline = whole_chain(LARGE, 0);
	struct counters resets = counters("reset_requests");

	fault(chain[2], "link-down left --lane 3");
	for (int run = 0; run < 3; run++) {
		CHECK_EQ(pipeline_run(pipeline), -ENOLINK);
		CHECK_EQ(pipeline_result(pipeline, 0).core_mask, 0);
	}
	CHECK(sysfs_is(chain[1], "ctc/right_state", "degraded"));
	CHECK_EQ(sysfs_number(chain[2], "ctc/left_width"), 3);
	CHECK_EQ(chip_links(chain[3]).position, 3);

	CHECK_OK(pipeline_run(pipeline_new(chain, 2, LARGE, 0)));
	CHECK_OK(pipeline_run(pipeline_new(chain + 2, 2, LARGE, 0)));
	CHECK_OK(pipeline_run(pipeline_new(pair, 2, LARGE, 0)));
	check_chip_works(chip_open(chain[2]));
	for (int chip = 0; chip < CHIPS; chip++)
		CHECK_EQ(since(&resets, chip, "reset_requests"), 0);

	fault(chain[2], "link-up left");
	WAIT_UNTIL(sysfs_is(chain[1], "ctc/right_state", "up"));
	CHECK_OK(pipeline_run(pipeline));
}

TEST(a_cut_during_recovery_names_the_link_and_resets_no_more)
{
	struct pipeline *pipeline = whole_chain(LARGE, TIMEOUT_MS);
	struct counters resets = counters("reset_requests");

	fault(chain[0], "hang");
	fault(chain[3], "reset-hold");
	CHECK_OK(pipeline_try(pipeline, 0));
	model_wait(chain[3], "resets_held", 1);
	fault(chain[1], "link-down right");
	fault(chain[3], "reset-release");

	CHECK_EQ(pipeline_finish(pipeline), -ENOLINK);
	CHECK_EQ(pipeline_run(pipeline), -ENOLINK);
	CHECK(sysfs_is(chain[2], "ctc/left_state", "down"));
	for (int i = 0; i < LENGTH; i++)
		CHECK_EQ(since(&resets, chain[i], "reset_requests"), 1);

	mend_links();
	CHECK_OK(pipeline_run(pipeline));
}

TEST(links_come_back_after_a_full_reset)
{
	struct pipeline *pipeline = whole_chain(LARGE, 0);

	CHECK(chip_reset(chip_open(chain[1]), M50_RESET_FULL).memory_lost);
	CHECK_OK(pipeline_run(pipeline));
	check_chain(chain, LENGTH, 0);
}

TEST(removing_a_middle_chip_splits_the_chain)
{
	struct pipeline *pipeline = whole_chain(LARGE, 3000);

	start_held(pipeline, 1);
	set_bound(chain[1], "unbind");
	CHECK_EQ(pipeline_result(pipeline, 0).status, -ENODEV);
	CHECK_EQ(pipeline_result(pipeline, 3).status, -ENODEV);
	CHECK_EQ(pipeline_try(pipeline, 0), -ENODEV);

	check_chain(chain, 1, 0);
	check_chain(chain + 2, 2, 1);
	check_chain(pair, 2, 2);
	CHECK_OK(pipeline_run(pipeline_new(chain + 2, 2, LARGE, 0)));

	fault(chain[1], "clear");
	set_bound(chain[1], "bind");
	check_chain(chain, LENGTH, 0);
	CHECK_OK(pipeline_run(whole_chain(LARGE, 0)));
}

TEST(chips_that_are_no_neighbours_have_no_link)
{
	const int backwards[] = { chain[1], chain[0] };
	const int apart[] = { chain[0], chain[2] };

	CHECK_EQ(pipeline_run(pipeline_new(backwards, 2, SMALL, 0)), -ENOLINK);
	CHECK_EQ(pipeline_run(pipeline_new(apart, 2, SMALL, 0)), -ENOLINK);
}

static int submit(int fd, const void *members, uint32_t count, uint32_t stride)
{
	return IOCTL(fd, SUBMIT_LINKED, submit_linked,
		     .jobs = { (uintptr_t)members, count, stride });
}

#define REFUSED(change, error)                                          \
	do {                                                            \
		memcpy(jobs, pipeline->members, 2 * sizeof(*jobs));     \
		change;                                                 \
		CHECK_EQ(submit(fd, jobs, 2, sizeof(*jobs)), -(error)); \
	} while (0)

TEST(bad_input_queues_nothing)
{
	struct pipeline *pipeline = pipeline_new(chain, 2, SMALL, 0);
	struct drm_m50_linked_job *jobs = shared_alloc(4096);
	int fd = pipeline->streams[0].fd;

	CHECK_OK(pipeline_run(pipeline));
	REFUSED(jobs[1].fd = -1, EBADF);
	REFUSED(jobs[1].fd = STDOUT_FILENO, EBADF);
	REFUSED(jobs[1].pad = 1, EINVAL);
	CHECK_EQ(IOCTL(fd, SUBMIT_LINKED, submit_linked, .flags = 1,
		       .jobs = { (uintptr_t)pipeline->members, 2,
				 sizeof(*jobs) }),
		 -EINVAL);
	REFUSED(jobs[1] = jobs[0], EINVAL);
	REFUSED(jobs[1].submit.launches.count = 0, EINVAL);
	REFUSED(jobs[1].submit.stream = 99, ENOENT);
	REFUSED(jobs[1].submit.buffers.ptr = 8, EFAULT);
	REFUSED(CHECK_SYS(mprotect(jobs, 4096, PROT_READ)), EFAULT);

	CHECK_EQ(submit(fd, NULL, 2, sizeof(*jobs)), -EFAULT);
	CHECK_EQ(submit(fd, jobs, 1, sizeof(*jobs)), -EINVAL);
	CHECK_EQ(submit(fd, jobs, 2, 8), -EINVAL);
	CHECK_EQ(submit(fd, jobs, M50_MAX_LINKED + 1, sizeof(*jobs)), -E2BIG);
	CHECK_EQ(IOCTL(fd, LINKS, links, .flags = 2), -EINVAL);
	CHECK_EQ(sysfs_write(chain[0], "ctc/retrain", "2"), -EINVAL);
	CHECK_EQ(stream_control(pipeline->streams[0], 0).submitted, 1);
}

TEST(a_full_stream_refuses_all_members)
{
	struct pipeline *pipeline = pipeline_new(chain, 2, SMALL, NEVER_MS);
	struct job *job = job_new(pipeline->streams[1].fd);

	job_nop(job);
	fault(chain[1], "ipu-hold");
	for (int i = 0; i < M50_MAX_QUEUED; i++)
		job_submit(job, pipeline->streams[1]);
	CHECK_EQ(pipeline_try(pipeline, 0), -ENOSPC);
	CHECK_EQ(stream_control(pipeline->streams[0], 0).submitted, 0);
}
