// SPDX-License-Identifier: MIT
/* New buffers read as zero, whatever becomes of the engine that clears them. */
#include "scenario.h"

/* Beyond the doubling, whose last step is 4 MiB. */
#define LARGE (9 * MIB + 5)
#define SMALL (300 * KIB)
#define SEED (64 * KIB)
#define OFF_NOTICE "not using system DMA"

/* Leaves data where the next buffer will be, and returns that address. */
static uint64_t soil(int fd, uint64_t size)
{
	uint64_t used = chip_info(fd).memory_used;
	struct bo bo = bo_device(fd, size);
	uint8_t *data = malloc(size);
	uint64_t addr = bo.addr;

	CHECK(data);
	CHECK_OK(bo_write(&bo, 0, memset(data, 0xff, size), size));
	free(data);
	bo_free(&bo);
	WAIT_UNTIL(chip_info(fd).memory_used == used);
	return addr;
}

static void check_zero(struct bo *bo, uint64_t addr)
{
	uint8_t *data = malloc(bo->size);

	CHECK(data);
	CHECK_EQ(bo->addr, addr);
	CHECK_OK(bo_read(bo, 0, data, bo->size));
	CHECK(all_bytes(data, bo->size, 0));
	free(data);
	bo_free(bo);
}

/* Returns the bytes that the host sent to clear it. */
static int64_t check_new_buffer(int chip, uint64_t size, const char *command)
{
	int fd = chip_open(chip);
	uint64_t addr = soil(fd, size);
	int64_t sent = -model_counter(chip, "dma_bytes");
	struct bo bo;

	if (command)
		fault(chip, "%s", command);
	bo = bo_device(fd, size);
	sent += model_counter(chip, "dma_bytes");
	check_zero(&bo, addr);
	CHECK_SYS(close(fd));
	return sent;
}

/* Also forgets the engine's faults, so that no later case meets them. */
static void check_manual_reset_revives(int fd)
{
	fault(0, "clear");
	chip_reset(fd, 0);
	CHECK(!sysfs_is(0, "system_dma", "off"));
	CHECK_EQ(check_new_buffer(0, SMALL, NULL), SEED);
}

SCENARIO(sysdma_clears_all_but_a_seed)
{
	int64_t transfers = model_counter(0, "sysdma_transfers");

	CHECK_EQ(check_new_buffer(0, 2 * SEED, NULL), 2 * SEED);
	CHECK_EQ(model_counter(0, "sysdma_transfers"), transfers);

	/* Each of its two buffers takes six doublings, and two transfers more. */
	CHECK_EQ(check_new_buffer(0, LARGE, NULL), SEED);
	CHECK_EQ(model_counter(0, "sysdma_transfers") - transfers, 2 * 8);
}

SCENARIO(sysdma_faults_cost_no_reset)
{
	static const char *const faults[] = { "sysdma-abort", "sysdma-stuck",
					      "sysdma-abort" };
	int64_t before = sysfs_number(0, "stats/dma_faults");
	int64_t resets = model_resets(0);
	struct client *client = client_new(0);
	int log = kmsg_open();
	uint64_t seqno;

	fault(0, "ipu-hold");
	seqno = client_submit(client);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		CHECK(!sysfs_is(0, "system_dma", "off"));
		CHECK_EQ(check_new_buffer(0, SMALL, faults[i]), SMALL);
	}
	CHECK_SYSFS(0, "system_dma", "off");
	CHECK_EQ(check_new_buffer(0, SMALL, NULL), SMALL);
	fault(0, "ipu-release");

	CHECK_OK(client_wait(client, seqno));
	CHECK_EQ(model_resets(0), resets);
	CHECK_EQ(sysfs_number(0, "stats/dma_faults"), before + 3);
	CHECK_EQ(count_of(kmsg_read(log), OFF_NOTICE), 1);
	check_manual_reset_revives(client->fd);
}

SCENARIO(sysdma_that_fails_the_self_test_is_done_without)
{
	static const char *const deaths[][2] = {
		{ "absent", "does not answer" },
		{ "hollow", "copied wrongly" },
		{ "frozen", "did not finish" },
	};
	struct hang *hang = hang_new(0, HASTY, 0);
	int log = kmsg_open();

	set_parameter("dma_timeout_ms", 300);
	for (size_t i = 0; i < ARRAY_SIZE(deaths); i++) {
		const char *text;
		int64_t started;

		context("%s", deaths[i][0]);
		fault(0, "sysdma-dead %s", deaths[i][0]);
		chip_reset(hang->fd, 0);
		CHECK_SYSFS(0, "last_reset_rung", "ipu");
		CHECK_SYSFS(0, "system_dma", "off");

		started = model_counter(0, "sysdma_started");
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
		CHECK_SYSFS(0, "last_reset_rung", "ipu");
		CHECK_EQ(check_new_buffer(0, SMALL, NULL), SMALL);
		CHECK_EQ(model_counter(0, "sysdma_started"), started);

		text = kmsg_read(log);
		CHECK_EQ(count_of(text, OFF_NOTICE), 1);
		CHECK_HAS(text, deaths[i][1]);
		check_manual_reset_revives(hang->fd);
	}
}

SCENARIO(sysdma_that_does_not_stop_needs_one_flr)
{
	static const char *const faults[] = { "sysdma-stuck --until reset",
					      "sysdma-dead absent" };
	int fd = chip_open(0);

	set_parameter("dma_timeout_ms", 300);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		int64_t resets = sysfs_number(0, "reset_count");

		context("%s", faults[i]);
		coredump_dismiss(0);
		check_new_buffer(0, SMALL, faults[i]);
		CHECK_SYSFS(0, "last_reset_cause", "dma");
		CHECK_SYSFS(0, "last_reset_rung", "flr");
		CHECK_SYSFS(0, "system_dma", "off");
		CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
		CHECK_HAS(coredump_wait(0), "\nsystem dma:\n");
		check_manual_reset_revives(fd);
	}
}

struct creation {
	int fd;
	uint64_t addr;
};

static void create_and_check(void *arg)
{
	const struct creation *creation = arg;
	struct bo bo = bo_device(creation->fd, SMALL);

	check_zero(&bo, creation->addr);
}

/* Returns a process whose new buffer is half cleared. */
static pid_t stick_in_a_clear(int fd, const char *until, void (*run)(void *))
{
	struct creation creation = { fd, soil(fd, SMALL) };
	pid_t child;

	be_patient();
	fault(0, "sysdma-stuck --until %s", until);
	child = child_start(run, &creation);
	model_wait(0, "sysdma_active", 1);
	return child;
}

SCENARIO(sysdma_clear_outlasts_a_reset)
{
	int fd = chip_open(0);

	for (int full = 0; full < 2; full++) {
		pid_t child = stick_in_a_clear(fd, "stop", create_and_check);

		chip_reset(fd, full ? M50_RESET_FULL : 0);
		CHECK_OK(child_wait(child));
		CHECK(!sysfs_is(0, "system_dma", "off"));
	}
}

SCENARIO(sysdma_keeps_the_buffer_of_a_killed_process)
{
	int fd = chip_open(0);
	uint64_t used = chip_info(fd).memory_used;
	pid_t child = stick_in_a_clear(fd, "release", create_and_check);

	CHECK_SYS(kill(child, SIGKILL));
	CHECK_EQ(child_wait(child), -SIGKILL);
	CHECK_EQ(chip_info(fd).memory_used, used + SMALL);
	fault(0, "dma-release");
	WAIT_UNTIL(chip_info(fd).memory_used == used);
}

static void create_in_vain(void *arg)
{
	const struct creation *creation = arg;

	CHECK_EQ(IOCTL(creation->fd, BO_CREATE, bo_create, .size = SMALL),
		 -ENODEV);
}

SCENARIO(sysdma_is_stopped_at_unbind)
{
	for (int stubborn = 0; stubborn < 2; stubborn++) {
		int64_t flrs = model_counter(0, "flrs");
		pid_t child = stick_in_a_clear(chip_open(0),
					       stubborn ? "reset" : "stop",
					       create_in_vain);

		driver_unbind(0);
		CHECK_OK(child_wait(child));
		CHECK_EQ(model_counter(0, "sysdma_active"), 0);
		CHECK_EQ(model_counter(0, "flrs"), flrs + stubborn);
		CHECK_OK(driver_bind(0));
		CHECK_EQ(check_new_buffer(0, SMALL, NULL), SEED);
	}
}

/* In the "unknowns" machine. A busy host can make the timer win for a while. */
static void check_mode(int chip, const char *mode)
{
	int tries = 0;

	chip_reset(chip_open(chip), 0);
	do {
		CHECK_LE(++tries, 100);
		CHECK_EQ(check_new_buffer(chip, MIB, NULL), SEED);
	} while (!sysfs_is(chip, "system_dma", mode));
}

SCENARIO(unknown_sysdma_interrupt)
{
	check_property(0, "vector-cpu", "7");
	check_mode(0, "msi");
	check_property(11, "sysdma-irq", "false");
	check_property(11, "keep-sysdma", "false");
	check_mode(11, "polling");
}

SCENARIO(sysdma_can_be_switched_off)
{
	int64_t started = model_counter(0, "sysdma_started");

	module_reload("system_dma=0");
	CHECK_SYSFS(0, "system_dma", "off");
	CHECK_EQ(check_new_buffer(0, SMALL, NULL), SMALL);
	CHECK_EQ(model_counter(0, "sysdma_started"), started);
	module_reload("");
}
