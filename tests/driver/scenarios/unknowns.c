// SPDX-License-Identifier: MIT
/*
 * Whatever is not known about the chip or the host, on its unfavourable side.
 * Each case has its own chip in the "unknowns" machine of boots.toml.
 */
#include "scenario.h"

enum {
	ROUTING,
	DMA32,
	FUSES,
	NO_IPU_IRQ,
	SMALL_BARS,
	LARGE_BARS,
	DEAD_BAR2,
	NO_ERROR_FIELDS,
	NO_FLR,
	NO_AER,
	NO_SERIAL,
	ALL,
};

/* Work, a reset that keeps memory, one that loses it, and work after each. */
static void exercise(int chip, const char *irq_mode)
{
	struct client *client = client_new(chip);
	struct hang *hang = hang_new(chip, HASTY, 0);

	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_SYSFS(chip, "last_reset_rung", "ipu");
	CHECK_OK(client_run(client));
	check_chip_works(client->fd);

	chip_reset(client->fd, M50_RESET_FULL);
	client_restore(client);
	check_chip_works(client->fd);
	client->job->args.core_mask = chip_info(client->fd).core_mask;
	/* A busy host can make the timer win against an interrupt for a while. */
	for (int i = 0; i < 4 || !sysfs_is(chip, "irq_mode", irq_mode); i++) {
		CHECK_LE(i, 100);
		CHECK_OK(client_run(client));
	}
}

static void exercise_with(int chip, const char *property, const char *value)
{
	check_property(chip, property, value);
	exercise(chip, "msi");
}

/* With no FLR, the ladder goes from the IPU's resets to the last rung. */
static void check_ladder_skips_flr(int chip)
{
	struct hang *hang = hang_new(chip, HASTY, 0);

	CHECK(!(chip_info(hang->fd).features & M50_FEATURE_FLR));
	be_impatient();
	fault(chip, "reset-fail always --upto ipu");
	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_SYSFS(chip, "last_reset_rung", "full");
	check_chip_works(hang->fd);
}

static void check_bad_kernel_is_a_plain_hang(int chip)
{
	struct stream stream = stream_create(chip_open(chip), HASTY, 0);
	struct job *job = job_new(stream.fd);

	job_kernel(job, OP_COPY, 0, NULL);
	CHECK_EQ(job_run(job, stream), -ETIMEDOUT);
	CHECK_EQ(model_counter(chip, "kernel_faults"), 1);
	CHECK_SYSFS(chip, "stats/ipu_errors", "0");
}

static void check_fuses(int chip)
{
	struct client *client = client_new(chip);

	CHECK_SYSFS(chip, "assumed", "");
	CHECK_SYSFS(chip, "core_mask", "0x2");
	CHECK_LE(sysfs_number(chip, "memory_total"), 128 * MIB);
	client->job->args.core_mask = 0x1;
	CHECK_EQ(job_try(client->job, client->stream, 0), -EINVAL);
}

SCENARIO(unknown_msi_routing)
{
	CHECK_SYSFS(ROUTING, "irq_vectors", "8");
	check_property(ROUTING, "vector-core1", "5");
	exercise_with(ROUTING, "vector-core0", "7");
}

SCENARIO(unknown_dma_above_4gib)
{
	exercise_with(DMA32, "dma64", "false");
}

SCENARIO(unknown_fuses)
{
	CHECK_SYSFS(DMA32, "assumed", "memory_total core_mask");
	check_fuses(FUSES);
	exercise_with(FUSES, "core-mask", "2");
}

SCENARIO(unknown_ipu_interrupts)
{
	check_property(NO_IPU_IRQ, "ipu-irq", "false");
	exercise(NO_IPU_IRQ, "polling");
}

SCENARIO(unknown_small_bars)
{
	exercise_with(SMALL_BARS, "bar0-size", "4096");
}

SCENARIO(unknown_large_bars)
{
	exercise_with(LARGE_BARS, "bar0-size", "268435456");
}

SCENARIO(unknown_bar2_reach)
{
	exercise_with(DEAD_BAR2, "bar2-dead", "true");
}

SCENARIO(unknown_error_fields)
{
	check_bad_kernel_is_a_plain_hang(NO_ERROR_FIELDS);
	exercise_with(NO_ERROR_FIELDS, "error-fields", "false");
}

SCENARIO(unknown_flr)
{
	exercise_with(NO_FLR, "flr", "false");
	check_ladder_skips_flr(NO_FLR);
}

SCENARIO(unknown_aer)
{
	exercise_with(NO_AER, "aer", "false");
}

SCENARIO(unknown_serial_number)
{
	exercise_with(NO_SERIAL, "serial", "false");
}

/* The first request after a full reset comes before the firmware is up. */
SCENARIO(unknown_telemetry_after_a_reset)
{
	int fd = chip_open(NO_SERIAL);

	check_property(NO_SERIAL, "keep-telemetry", "true");
	set_parameter("firmware_timeout_ms", 250);
	chip_reset(fd, M50_RESET_FULL);
	check_chip_works(fd);
}

SCENARIO(unknown_all_together)
{
	check_property(ALL, "asleep", "true");
	check_property(ALL, "bar2-dead", "true");
	check_fuses(ALL);
	check_bad_kernel_is_a_plain_hang(ALL);
	exercise(ALL, "polling");
	check_ladder_skips_flr(ALL);
}

static void exercise_vectors(int vectors)
{
	CHECK_EQ(sysfs_number(0, "irq_vectors"), vectors);
	exercise(0, vectors ? "msi" : "polling");
	CHECK_EQ(sysfs_number(0, "stats/interrupts") > 0, vectors > 0);
}

SCENARIO(s16_eight_vectors)
{
	exercise_vectors(8);
}

SCENARIO(no_iommu_s16_one_vector)
{
	exercise_vectors(1);
}

SCENARIO(no_msi_s16_polling)
{
	exercise_vectors(0);
}
