// SPDX-License-Identifier: MIT
/* The rungs of the ladder, its end, and resets that meet. */
#include <sys/stat.h>

#include "scenario.h"

#define MONITORS 8

static void check_cured_by(const char *command, const char *rung, int failed,
			   int flrs, int chip_resets)
{
	int64_t failed_before = sysfs_number(0, "stats/failed_resets");
	int64_t flrs_before = model_counter(0, "flrs");
	int64_t chip_resets_before = model_counter(0, "chip_resets");
	int64_t bus_resets = model_counter(0, "bus_resets");
	struct client *client = client_new(0);
	struct drm_m50_info before = chip_info(client->fd), after;

	be_impatient();
	fault(0, "%s", command);
	CHECK_EQ(hang_run(hang_new(0, HASTY, 0)), -ETIMEDOUT);

	after = chip_info(client->fd);
	CHECK_EQ(after.state, M50_STATE_READY);
	CHECK_EQ(after.reset_count, before.reset_count + 1);
	CHECK_EQ(after.generation, before.generation + flrs);
	CHECK_SYSFS(0, "last_reset_rung", rung);
	CHECK_SYSFS(0, "last_reset_cause", "hang");
	CHECK_EQ(sysfs_number(0, "stats/failed_resets"),
		 failed_before + failed);
	CHECK_EQ(model_counter(0, "flrs"), flrs_before + flrs);
	CHECK_EQ(model_counter(0, "chip_resets"),
		 chip_resets_before + chip_resets);
	CHECK_EQ(model_counter(0, "bus_resets"), bus_resets);
	if (flrs)
		client_restore(client);
	CHECK_OK(client_run(client));
	CHECK_SYSFS(0, "irq_mode", "msi");
}

SCENARIO(rung_ipu)
{
	check_cured_by("clear", "ipu", 0, 0, 0);
}

SCENARIO(first_rung_gives_up_on_its_self_test_early)
{
	be_patient();
	set_parameter("selftest_timeout_ms", 150);
	check_cured_by("reset-useless 1", "ipu-paused", 1, 0, 0);
	CHECK_LE(sysfs_number(0, "last_reset_duration_us"), PATIENT * 1000 / 2);
}

SCENARIO(rung_ipu_paused)
{
	check_cured_by("reset-needs-pause", "ipu-paused", 1, 0, 0);
}

SCENARIO(rung_flr)
{
	check_cured_by("reset-useless always --upto ipu", "flr", 2, 1, 0);
}

SCENARIO(rung_full)
{
	check_cured_by("reset-useless always --upto flr", "full", 3, 1, 1);
}

SCENARIO(s09_reset_fails_once)
{
	check_cured_by("reset-fail 1", "ipu-paused", 1, 0, 0);
}

static void check_failed(struct client *client)
{
	CHECK_SYSFS(0, "state", "failed");
	CHECK_EQ(chip_info(chip_open(0)).state, M50_STATE_FAILED);
	CHECK_EQ(job_try(client->job, client->stream, 0), -EIO);
	CHECK_EQ(IOCTL(client->fd, BO_CREATE, bo_create, .size = 1), -EIO);
}

/* Returns with the chip failed, after every rung. */
static struct client *exhaust_ladder(void)
{
	int64_t resets = sysfs_number(0, "reset_count");
	struct client *client = client_new(0);
	struct hang *hang = hang_new(0, HASTY, 0);
	int64_t used = sysfs_number(0, "memory_used");

	be_impatient();
	CHECK_EQ(hang_run(hang), -EIO);
	check_failed(client);
	CHECK_SYSFS(0, "last_reset_rung", "full");
	CHECK_EQ(sysfs_number(0, "reset_count"), resets);

	/* The stuck job's buffer stays out of reuse. */
	job_free(hang->job);
	CHECK_EQ(sysfs_number(0, "memory_used"), used);
	return client;
}

static void mend_by_hand(struct client *client)
{
	int64_t used = sysfs_number(0, "memory_used");

	be_patient();
	fault(0, "clear");
	chip_reset(client->fd, M50_RESET_FULL);
	client_restore(client);
	CHECK(sysfs_number(0, "memory_used") < used);
}

SCENARIO(s08_resets_that_cure_nothing)
{
	fault(0, "reset-useless always");
	mend_by_hand(exhaust_ladder());
}

SCENARIO(s09_reset_always_fails)
{
	struct client *client;

	fault(0, "reset-fail always");
	client = exhaust_ladder();
	CHECK_EQ(IOCTL(client->fd, RESET, reset, .flags = M50_RESET_FULL),
		 -EIO);
	check_failed(client);
	mend_by_hand(client);
}

SCENARIO(s09_firmware_does_not_return)
{
	fault(0, "reset-fail always --upto ipu");
	fault(0, "firmware-dead after-reset");
	mend_by_hand(exhaust_ladder());
}

SCENARIO(manual_reset_reports_rung_and_memory)
{
	struct client *client = client_new(0);
	struct drm_m50_reset reset = chip_reset(client->fd, 0);
	int64_t flrs = model_counter(0, "flrs");

	CHECK_EQ(reset.rung, M50_RUNG_IPU);
	CHECK_EQ(reset.memory_lost, 0);
	CHECK_EQ(reset.duration_ns / 1000,
		 sysfs_number(0, "last_reset_duration_us"));
	CHECK_OK(client_run(client));

	reset = chip_reset(client->fd, M50_RESET_FULL);
	CHECK_EQ(reset.rung, M50_RUNG_FULL);
	CHECK_EQ(reset.memory_lost, 1);
	CHECK_EQ(model_counter(0, "flrs"), flrs);
	client_restore(client);
}

SCENARIO(stream_can_ask_for_no_reset)
{
	struct hang *hang = hang_new(0, HASTY, M50_STREAM_NO_AUTO_RESET);
	struct client *client = client_on(hang->fd, M50_STREAM_NO_AUTO_RESET);
	int64_t resets = model_resets(0);
	int log = kmsg_open();
	char who[96];

	CHECK_EQ(hang_run(hang), -EIO);
	check_failed(client);
	CHECK_EQ(model_resets(0), resets);
	CHECK_EQ(model_counter(0, "hung_tiles"), 4);
	snprintf(who, sizeof(who),
		 "at the request of scenarios[%d]; hm_smi -r %s resets it",
		 getpid(), chip_address(0));
	kmsg_wait(log, who);

	CHECK_EQ(chip_reset(hang->fd, 0).memory_lost, 0);
	CHECK_OK(client_run(client));
}

SCENARIO(no_reset_yields_to_a_stream_that_wants_one)
{
	struct client *other = client_new(0);

	CHECK_EQ(hang_run(hang_new(0, HASTY, M50_STREAM_NO_AUTO_RESET)),
		 -ETIMEDOUT);
	CHECK_OK(client_run(other));
}

static void hang_without_reset(void *expected)
{
	CHECK_EQ(hang_run(hang_new(0, HASTY, M50_STREAM_NO_AUTO_RESET)),
		 *(int *)expected);
}

static void check_hang_of_another_process(int expected)
{
	CHECK_OK(child_wait(child_start(hang_without_reset, &expected)));
}

SCENARIO(no_reset_yields_to_a_client_with_device_memory)
{
	int fd = chip_open(0);

	bo_device(fd, 4096);
	check_hang_of_another_process(-ETIMEDOUT);

	/* A process does not overrule itself, from another of its files. */
	hang_without_reset(&(int){ -EIO });
	chip_reset(fd, 0);
}

SCENARIO(client_without_device_memory_has_no_say)
{
	int fd = chip_open(0), declining = chip_open(0);
	struct bo model = bo_device(fd, 4096);

	bo_free(&model);
	bo_host(fd, 4096);
	bo_device(declining, 4096);
	stream_create(declining, 0, M50_STREAM_NO_AUTO_RESET);
	check_hang_of_another_process(-EIO);
	chip_reset(fd, 0);
}

SCENARIO(administrator_overrides_clients)
{
	struct client *client;

	CHECK_EQ(sysfs_write(0, "auto_reset", "sometimes"), -EINVAL);
	CHECK_OK(sysfs_write(0, "auto_reset", "always"));
	CHECK_EQ(hang_run(hang_new(0, HASTY, M50_STREAM_NO_AUTO_RESET)),
		 -ETIMEDOUT);

	client = client_new(0);
	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	CHECK_EQ(hang_run(hang_new(0, HASTY, 0)), -EIO);
	check_failed(client);
	chip_reset(client->fd, 0);
	CHECK_OK(client_run(client));
}

static dev_t node_number(int chip)
{
	int fd = chip_open(chip);
	struct stat node;

	CHECK_SYS(fstat(fd, &node));
	close(fd);
	return node.st_rdev;
}

SCENARIO(s11_resets_that_finish_in_reverse_order)
{
	struct client *clients[3];
	pid_t resets[3];
	dev_t nodes[3];

	be_patient();
	for (int chip = 0; chip < 3; chip++) {
		clients[chip] = client_new(chip);
		nodes[chip] = node_number(chip);
		fault(chip, "reset-hold");
		resets[chip] = reset_start(
			chip, chip == HOTPLUG_CHIP ? 0 : M50_RESET_FULL);
		model_wait(chip, "resets_held", 1);
	}
	for (int chip = 2; chip >= 0; chip--) {
		CHECK_SYSFS(chip, "state", "resetting");
		fault(chip, "reset-release");
		CHECK_OK(child_wait(resets[chip]));
	}
	for (int chip = 0; chip < 3; chip++) {
		CHECK_EQ(node_number(chip), nodes[chip]);
		check_chip_works(clients[chip]->fd);
	}
}

/* The reset is held until all have ended, so a query that waited would never end. */
static void *monitor(void *unused)
{
	for (int i = 0; i < 3; i++) {
		int fd = chip_open(0);

		CHECK_EQ(chip_info(fd).state, M50_STATE_RESETTING);
		CHECK_SYSFS(0, "state", "resetting");
		CHECK_GE(sysfs_number(0, "memory_used"), 1);
		CHECK_GE(sysfs_number(0, "stats/hangs"), 1);
		close(fd);
	}
	return unused;
}

SCENARIO(s12_queries_answer_and_resets_merge)
{
	int64_t requests = model_counter(0, "reset_requests");
	int64_t resets = sysfs_number(0, "reset_count");
	struct hang *hang = hang_new(0, HASTY, 0);
	pthread_t monitors[MONITORS];
	pid_t manual[2];

	hang_into_held_reset(0, hang);
	manual[0] = reset_start(0, 0);
	manual[1] = reset_start(0, 0);
	for (int i = 0; i < MONITORS; i++)
		CHECK_OK(pthread_create(&monitors[i], NULL, monitor, NULL));
	for (int i = 0; i < MONITORS; i++)
		CHECK_OK(pthread_join(monitors[i], NULL));

	fault(0, "reset-release");
	CHECK_OK(child_wait(manual[0]));
	CHECK_OK(child_wait(manual[1]));
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	CHECK_EQ(model_counter(0, "reset_requests"), requests + 1);
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
	CHECK_SYSFS(0, "last_reset_cause", "hang manual");
}
