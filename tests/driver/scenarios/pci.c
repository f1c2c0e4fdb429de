// SPDX-License-Identifier: MIT
/* What PCI does to a chip: resets from sysfs, AER, and leaving the bus. */
#include "scenario.h"

struct toucher {
	struct bo bo;
	atomic_uint rounds;
	atomic_bool stop;
};

static void *touch(void *arg)
{
	struct toucher *toucher = arg;

	while (!toucher->stop) {
		CHECK(bo_matches(&toucher->bo, toucher->rounds));
		bo_fill(&toucher->bo, ++toucher->rounds);
		usleep(1000);
	}
	return NULL;
}

SCENARIO(s10_mapping_outlasts_resets)
{
	int64_t resets = sysfs_number(0, "reset_count");
	struct client *client = client_new(0);
	struct hang *hang = hang_new(0, 1, 0);
	struct toucher toucher = { .bo = bo_host(client->fd, 16 * KIB) };
	struct job *job = job_new(client->fd);
	int hangs = repeats(20, 100);
	pthread_t thread;

	bo_fill(&toucher.bo, 0);
	CHECK_OK(pthread_create(&thread, NULL, touch, &toucher));
	set(0, "timeout_min_ms", 1);
	for (int i = 0; i < hangs; i++)
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + hangs);
	CHECK_OK(client_run(client));
	set(0, "reset", 1);
	client_restore(client);
	toucher.stop = true;
	CHECK_OK(pthread_join(thread, NULL));
	CHECK(toucher.rounds);

	/* The mapping still shows the pages that the chip writes. */
	toucher.bo.size = client->sum.size;
	bo_fill(&client->sum, 10);
	job_copy_out(job, &toucher.bo, &client->sum);
	CHECK_OK(job_run(job, client->stream));
	CHECK(bo_matches(&toucher.bo, 10));
}

SCENARIO(sysfs_reset_by_each_method_under_load)
{
	static const char *const methods[][2] = { { "flr", "flrs" },
						  { "bus", "bus_resets" } };
	struct load *load;

	if (linux_is_before(5, 15))
		skip("reset_method came with Linux 5.15");
	load = load_start(client_new(0));
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		int64_t resets = model_counter(0, methods[i][1]);

		CHECK_OK(sysfs_write(0, "reset_method", "%s", methods[i][0]));
		set(0, "reset", 1);
		CHECK_SYSFS(0, "state", "ready");
		CHECK_SYSFS(0, "last_reset_cause", "pci-reset");
		CHECK_EQ(model_counter(0, methods[i][1]), resets + 1);
		load_advance(load);
	}
	load_stop(load);
	CHECK_EQ(load->reloads, 2);
	CHECK_OK(sysfs_write(0, "reset_method", "default"));
}

static void write_reset(void *unused)
{
	(void)unused;
	set(0, "reset", 1);
}

SCENARIO(sysfs_reset_overtakes_a_held_one)
{
	int64_t flrs = model_counter(0, "flrs");
	struct hang *hang = hang_new(0, HASTY, 0);
	pid_t writer;

	hang_into_held_reset(0, hang);
	writer = child_start(write_reset, NULL);
	model_wait(0, "flrs", flrs + 1);
	fault(0, "reset-release");
	CHECK_OK(child_wait(writer));
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	CHECK_SYSFS(0, "last_reset_cause", "hang pci-reset");
	check_chip_works(hang->fd);
}

static int64_t reads_before;

static int64_t dead_reads(void)
{
	return model_counter(0, "dead_reads") +
	       model_counter(0, "dead_config_reads");
}

static void leave_the_bus(void)
{
	reads_before = dead_reads();
	fault(0, "gone");
}

/* Chip 0 has gone. Chip 1 works on, and a manual reset takes chip 0 back. */
static void check_lost(struct client *client, struct load *neighbour)
{
	char byte = 0;

	wait_state(0, "lost");
	CHECK_EQ(chip_info(client->fd).state, M50_STATE_LOST);
	CHECK_EQ(job_try(client->job, client->stream, 0), -ENODEV);
	CHECK_EQ(bo_write(&client->weights, 0, &byte, 1), -ENODEV);
	CHECK_GE(dead_reads(), reads_before + 1);
	CHECK_LE(dead_reads(), reads_before + 4);
	CHECK_EQ(IOCTL(client->fd, RESET, reset, .flags = 0), -ENODEV);
	load_advance(neighbour);

	fault(0, "clear");
	CHECK_EQ(chip_reset(client->fd, 0).memory_lost, 1);
	client_restore(client);
	load_stop(neighbour);
	CHECK_EQ(neighbour->reloads, 0);
}

SCENARIO(s13_gone_when_idle)
{
	struct load *neighbour = load_start(client_new(1));
	struct client *client = client_new(0);

	leave_the_bus();
	check_lost(client, neighbour);
}

SCENARIO(s13_gone_in_a_job)
{
	struct load *neighbour = load_start(client_new(1));
	int64_t hangs = sysfs_number(0, "stats/hangs");
	struct client *client = client_new(0);
	uint64_t seqno;

	fault(0, "ipu-hold");
	seqno = client_submit(client);
	model_wait(0, "busy_tiles", 4);
	leave_the_bus();
	CHECK_EQ(client_wait(client, seqno), -ENODEV);
	CHECK_EQ(sysfs_number(0, "stats/hangs"), hangs);
	check_lost(client, neighbour);
}

SCENARIO(s13_gone_in_a_transfer)
{
	struct load *neighbour = load_start(client_new(1));
	struct client *client = client_new(0);
	uint64_t seqno;

	be_patient();
	fault(0, "dma-stuck");
	seqno = client_submit(client);
	model_wait(0, "dma_active", 1);
	leave_the_bus();
	CHECK_EQ(client_wait(client, seqno), -ENODEV);
	check_lost(client, neighbour);
}

SCENARIO(s13_gone_in_a_reset)
{
	struct load *neighbour = load_start(client_new(1));
	struct client *client = client_new(0);
	struct hang *hang = hang_new(0, HASTY, 0);

	hang_into_held_reset(0, hang);
	leave_the_bus();
	CHECK_EQ(hang_wait(hang), -ENODEV);
	check_lost(client, neighbour);
}

/* Nothing but the training finds out, and it does not try again. */
SCENARIO(s13_gone_in_link_training)
{
	struct load *neighbour = load_start(client_new(1));
	struct client *client = client_new(0);
	int log = kmsg_open();

	CHECK_OK(IOCTL(client->fd, LINKS, links, .flags = M50_LINKS_SETTLE));
	leave_the_bus();
	set(0, "ctc/retrain", 1);
	kmsg_wait(log, "lost, off the bus");
	set(0, "ctc/retrain", 1);
	CHECK_OK(IOCTL(client->fd, LINKS, links, .flags = M50_LINKS_SETTLE));
	check_lost(client, neighbour);
}

SCENARIO(lost_chip_returns_by_remove_and_rescan)
{
	fault(0, "gone");
	wait_state(0, "lost");
	set(0, "remove", 1);
	fault(0, "back");
	model_wait(0, "firmware_up", 1);
	CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
	check_chip_works(chip_open(0));
}

SCENARIO(s14_aer_under_load)
{
	struct load *load = load_start(client_new(0));
	int64_t resets = model_resets(0), neighbours = model_resets(1);
	int64_t count = sysfs_number(0, "reset_count");
	int log = kmsg_open();

	fault(0, "aer correctable");
	kmsg_wait(log, "BadTLP");
	load_advance(load);
	CHECK_EQ(model_resets(0), resets);

	fault(0, "aer nonfatal");
	WAIT_UNTIL(sysfs_number(0, "reset_count") == count + 1);
	CHECK_SYSFS(0, "last_reset_cause", "aer");
	load_advance(load);
	CHECK_EQ(load->reloads, 0);
	kmsg_wait(log, "device recovery successful");

	fault(0, "aer fatal");
	WAIT_UNTIL(sysfs_number(0, "reset_count") == count + 2);
	CHECK_SYSFS(0, "last_reset_cause", "aer bus");
	load_stop(load);
	CHECK_EQ(load->reloads, 1);
	CHECK_EQ(model_resets(1), neighbours);
}

SCENARIO(s14_aer_during_a_reset)
{
	static const char *const errors[][2] = { { "nonfatal", "hang aer" },
						 { "fatal", "hang aer bus" } };
	struct hang *hang = hang_new(0, HASTY, 0);
	int log = kmsg_open();

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		hang_into_held_reset(0, hang);
		fault(0, "aer %s", errors[i][0]);
		kmsg_wait(log, "device recovery successful");
		fault(0, "reset-release");
		CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
		CHECK_SYSFS(0, "last_reset_cause", errors[i][1]);
		check_chip_works(hang->fd);
	}
}

static void fatal_error_at_the_switch(void)
{
	qmp("human-monitor-command",
	    "{\"command-line\": \"pcie_aer_inject_error m50-uplink MALF_TLP\"}");
}

static void reset_chip_1(void *unused)
{
	(void)unused;
	set(1, "reset", 1);
}

/* An AER recovery of the switch will freeze chip 0, and then wait for chip 1's lock. */
static pid_t block_aer_recovery(void)
{
	pid_t blocker;

	be_patient();
	fault(1, "reset-hold ipu");
	blocker = child_start(reset_chip_1, NULL);
	model_wait(1, "resets_held", 1);
	return blocker;
}

static void finish_aer_recovery(pid_t blocker)
{
	int log = kmsg_open();

	fault(1, "clear");
	CHECK_OK(child_wait(blocker));
	kmsg_wait(log, "device recovery successful");
	wait_state(0, "ready");
	check_chip_works(chip_open(1));
}

SCENARIO(no_iommu_s14_sysfs_reset_during_an_aer_recovery)
{
	struct client *client = client_new(0);
	pid_t blocker = block_aer_recovery(), resetter;

	fatal_error_at_the_switch();
	wait_state(0, "resetting");
	resetter = reset_start(0, 0);
	set(0, "reset", 1);
	CHECK_SYSFS(0, "state", "resetting");

	finish_aer_recovery(blocker);
	CHECK_OK(child_wait(resetter));
	CHECK_SYSFS(0, "last_reset_cause", "aer bus manual pci-reset");
	client_restore(client);
}

SCENARIO(no_iommu_s14_sysfs_reset_leaves_an_aer_recovery_its_deadline)
{
	pid_t blocker = block_aer_recovery();

	set_parameter("reset_timeout_ms", 1000);
	fatal_error_at_the_switch();
	WAIT_UNTIL(!sysfs_is(0, "state", "ready"));
	set(0, "reset", 1);
	wait_state(0, "lost");

	be_patient();
	finish_aer_recovery(blocker);
	check_chip_works(chip_open(0));
}

/*
 * The PCI core gives up on a switch with an unbound function, and tells no driver.
 * The emulated IOMMU does not survive the rescan of a switch.
 */
SCENARIO(no_iommu_s14_aer_recovery_that_fails_loses_the_chip)
{
	struct hang *hang = hang_new(0, PATIENT, 0);
	int64_t hangs = model_counter(0, "hangs");
	int log = kmsg_open();
	char path[96];

	set_parameter("reset_timeout_ms", 500);
	driver_unbind(1);
	hang_submit(hang);
	model_wait(0, "hangs", hangs + 1);
	fatal_error_at_the_switch();
	kmsg_wait(log, "device recovery failed");
	CHECK_EQ(hang_wait(hang), -ENODEV);
	CHECK_SYSFS(0, "state", "lost");
	CHECK_EQ(IOCTL(hang->fd, RESET, reset, .flags = 0), -ENODEV);

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/../../remove",
		 chip_address(0));
	CHECK_OK(file_write(path, "1"));
	CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
	check_chip_works(chip_open(0));
}
