// SPDX-License-Identifier: MIT
/* Firmware that acknowledges nothing, and blocks that read as all ones. */
#include "scenario.h"

static void bind_to_silent_firmware(void)
{
	int log = kmsg_open();

	set_parameter("firmware_timeout_ms", 250);
	fault(0, "reset-silent on");
	driver_unbind(0);
	CHECK_OK(driver_bind(0));
	kmsg_wait(log, "without acknowledging");
	CHECK_SYSFS(0, "state", "ready");
	CHECK_SYSFS(0, "stats/failed_resets", "0");
	set(0, "backoff_limit_ms", 0);
}

/* Waiting for the acknowledgement would outlast the case's patience. */
SCENARIO(s23_silent_firmware_is_not_waited_for)
{
	struct client *client;

	bind_to_silent_firmware();
	client = client_new(0);
	be_patient();
	CHECK_EQ(hang_run(hang_new(0, HASTY, 0)), -ETIMEDOUT);
	CHECK_SYSFS(0, "last_reset_rung", "ipu");
	CHECK_LE(sysfs_number(0, "last_reset_duration_us"), PATIENT * 1000 - 1);
	CHECK_OK(client_run(client));

	/* Nor is a slow reset cut short. */
	fault(0, "reset-delay 100");
	CHECK_EQ(chip_reset(client->fd, 0).rung, M50_RUNG_IPU);
	CHECK_EQ(chip_reset(client->fd, M50_RESET_FULL).rung, M50_RUNG_FULL);
	client_restore(client);
	CHECK_SYSFS(0, "stats/failed_resets", "0");
}

SCENARIO(s23_silent_firmware_that_resets_nothing)
{
	struct hang *hang;

	bind_to_silent_firmware();
	hang = hang_new(0, HASTY, 0);
	fault(0, "reset-fail 1");
	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_SYSFS(0, "last_reset_rung", "ipu-paused");
	CHECK_SYSFS(0, "last_reset_error",
		    "the firmware did not reset the IPU");

	/* After a deep reset, the IPU would pass any test without the firmware's help. */
	fault(0, "reset-fail always");
	CHECK_EQ(IOCTL(hang->fd, RESET, reset, .flags = M50_RESET_FULL), -EIO);
	driver_unbind(0);
	CHECK_OK(driver_bind(0));
	CHECK_SYSFS(0, "state", "failed");
}

/* Sleep also clears the routing table. */
SCENARIO(probe_wakes_a_chip_from_idle_sleep)
{
	int64_t unrouted = model_counter(0, "interrupts_unrouted");

	driver_unbind(0);
	fault(0, "sleep");
	CHECK_OK(driver_bind(0));
	check_chip_works(chip_open(0));
	CHECK_EQ(model_counter(0, "interrupts_unrouted"), unrouted);
}

static void check_all_ones_is_a_hang(const char *count)
{
	int64_t reads = model_counter(0, "all_ones_reads");
	int64_t hangs = sysfs_number(0, "stats/hangs");
	int64_t generation = sysfs_number(0, "generation");
	struct hang *hang = hang_new(0, PATIENT, 0);
	struct client *bystander = client_new(0);

	hang_submit(hang);
	model_wait(0, "hung_tiles", 4);
	fault(0, "ipu-ones %s", count);
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);

	CHECK_SYSFS(0, "last_reset_cause", "hang");
	CHECK_SYSFS(0, "last_reset_rung", "ipu");
	CHECK_LE(sysfs_number(0, "last_reset_duration_us"), PATIENT * 1000 - 1);
	CHECK_EQ(sysfs_number(0, "stats/hangs"), hangs + 1);
	CHECK_EQ(sysfs_number(0, "generation"), generation);
	CHECK_GE(model_counter(0, "all_ones_reads"), reads + 1);
	CHECK_LE(model_counter(0, "all_ones_reads"), reads + 4);
	CHECK_OK(client_run(bystander));
}

SCENARIO(s24_one_ipu_read_gives_all_ones)
{
	check_all_ones_is_a_hang("1");
}

SCENARIO(s24_every_ipu_read_gives_all_ones)
{
	check_all_ones_is_a_hang("always");
}

SCENARIO(s24_one_dma_read_gives_all_ones)
{
	int64_t faults = sysfs_number(0, "stats/dma_faults");
	int64_t generation = sysfs_number(0, "generation");
	struct client *client = client_new(0);

	fault(0, "dma-ones");
	CHECK_OK(client_run(client));
	CHECK_SYSFS(0, "last_reset_cause", "dma");
	CHECK_EQ(sysfs_number(0, "stats/dma_faults"), faults + 1);
	CHECK_EQ(sysfs_number(0, "generation"), generation);
}

SCENARIO(s24_one_link_read_gives_all_ones)
{
	int64_t reads = model_counter(0, "all_ones_reads"), retrains;

	set(0, "ctc/retrain", 1);
	CHECK_OK(IOCTL(chip_open(0), LINKS, links, .flags = M50_LINKS_SETTLE));
	retrains = sysfs_number(0, "ctc/right_retrains");

	fault(0, "link-ones");
	do
		CHECK_SYSFS(0, "ctc/right_state", "up");
	while (model_counter(0, "all_ones_reads") == reads);
	CHECK_EQ(sysfs_number(0, "ctc/right_retrains"), retrains);
}
