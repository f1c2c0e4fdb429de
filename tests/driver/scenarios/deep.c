// SPDX-License-Identifier: MIT
/* What a deep reset must survive, and what it must put back. */
#include <fcntl.h>
#include <linux/pci_regs.h>

#include "scenario.h"

/* Where the model has its Link Control register. */
#define LINK_CONTROL (0x70 + PCI_EXP_LNKCTL)
#define RECOVERED "device recovery successful"

/* Has the port or the chip report a fatal error, and waits until it is dealt with. */
static void report(const char *command)
{
	int64_t resets = model_counter(0, "bus_resets");
	int log = kmsg_open(), events = uevent_open();

	fault(0, "%s", command);
	kmsg_wait(log, RECOVERED);
	while (strstr(uevent_wait(events, 0), "M50_STATE=resetting"))
		continue;
	WAIT_UNTIL(!sysfs_is(0, "state", "resetting"));
	CHECK_EQ(model_counter(0, "bus_resets"), resets + 1);
}

/* The link stays down for longer than the PCI core would wait for it. */
SCENARIO(s21_surprise_down_during_a_full_reset)
{
	int64_t resets = model_counter(0, "chip_resets");
	int64_t count = sysfs_number(0, "reset_count");
	struct client *client = client_new(0);
	int log = kmsg_open();
	pid_t resetter;

	be_patient();
	fault(0, "surprise-down always");
	fault(0, "reset-delay 1500");
	fault(0, "reset-hold full");
	resetter = reset_start(0, M50_RESET_FULL);
	kmsg_wait(log, "SDES");
	fault(0, "reset-delay 0");
	fault(0, "reset-release");
	CHECK_OK(child_wait(resetter));
	kmsg_wait(log, RECOVERED);

	CHECK_EQ(model_counter(0, "chip_resets"), resets + 1);
	CHECK_EQ(sysfs_number(0, "reset_count"), count + 1);
	CHECK_SYSFS(0, "last_reset_cause", "aer bus manual-full");
	CHECK_SYSFS(0, "last_reset_rung", "full");
	client_restore(client);
}

SCENARIO(s21_surprise_down_after_a_full_reset)
{
	int64_t resets = model_counter(0, "chip_resets");
	struct client *client = client_new(0);

	chip_reset(client->fd, M50_RESET_FULL);
	report("surprise-report");
	client_restore(client);

	/* A real error gets every rung that it needs, short of the last. */
	set_parameter("firmware_timeout_ms", 250);
	fault(0, "reset-useless 2");
	report("aer fatal");
	CHECK_SYSFS(0, "last_reset_rung", "flr");
	CHECK_EQ(model_counter(0, "chip_resets"), resets + 1);
	client_restore(client);
}

SCENARIO(s21_surprise_down_at_the_end_of_the_ladder)
{
	int64_t resets = model_counter(0, "chip_resets");
	struct hang *hang = hang_new(0, HASTY, 0);
	int log = kmsg_open();

	set_parameter("firmware_timeout_ms", 250);
	fault(0, "surprise-down always");
	fault(0, "reset-useless always");
	CHECK_EQ(hang_run(hang), -EIO);
	kmsg_wait(log, RECOVERED);
	wait_state(0, "failed");
	report("surprise-report");
	CHECK_SYSFS(0, "state", "failed");
	CHECK_EQ(model_counter(0, "chip_resets"), resets + 1);

	fault(0, "clear");
	chip_reset(hang->fd, M50_RESET_FULL);
	CHECK_EQ(model_counter(0, "chip_resets"), resets + 2);
}

/* Chip 0 has DPC at its root port, and chip 2 hot-plug, each beyond a switch. */
SCENARIO(no_msi_s21_dpc_and_hotplug_far_above)
{
	check_property(0, "dpc-above", "3");
	for (int chip = 0; chip < 3; chip++) {
		uint64_t features = chip_info(chip_open(chip)).features;

		context("chip %d", chip);
		CHECK_EQ(!!(features & M50_FEATURE_AUTO_FULL_RESET), chip == 1);
	}
}

/* No interrupt of the IPU's is lost for want of a route. */
static void check_works_with_interrupts(void)
{
	int64_t unrouted = model_counter(0, "interrupts_unrouted");
	int fd = chip_open(0);

	CHECK_SYSFS(0, "state", "ready");
	check_chip_works(fd);
	CHECK_EQ(model_counter(0, "interrupts_unrouted"), unrouted);
	close(fd);
}

static void unbind(void *unused)
{
	(void)unused;
	driver_unbind(0);
}

static void unload(void *unused)
{
	(void)unused;
	module_reload("");
}

static void reset_and_close(void *flags)
{
	IOCTL(chip_open(0), RESET, reset, .flags = *(uint32_t *)flags);
}

/* Returns once @leave has ended, which began while the chip was down. */
static void leave_during_reset(const char *level, uint32_t flags,
			       void (*leave)(void *))
{
	pid_t resetter, leaver;

	fault(0, "reset-hold %s", level);
	resetter = child_start(reset_and_close, &flags);
	model_wait(0, "resets_held", 1);
	CHECK_SYS(kill(resetter, SIGKILL));
	child_wait(resetter);

	leaver = child_start(leave, NULL);
	WAIT_UNTIL(
		strstr(file_read("/proc/%d/stack", leaver), "m50_reset_flush"));
	fault(0, "reset-release");
	CHECK_OK(child_wait(leaver));
}

SCENARIO(s22_unbind_during_a_full_reset)
{
	leave_during_reset("full", M50_RESET_FULL, unbind);
	CHECK_OK(driver_bind(0));
	check_works_with_interrupts();
}

SCENARIO(s22_unload_during_a_full_reset)
{
	leave_during_reset("full", M50_RESET_FULL, unload);
	check_works_with_interrupts();
}

SCENARIO(s22_unbind_during_an_flr)
{
	set_parameter("firmware_timeout_ms", 250);
	fault(0, "reset-fail always --upto ipu");
	leave_during_reset("flr", 0, unbind);
	CHECK_OK(driver_bind(0));
	check_works_with_interrupts();
}

SCENARIO(s22_unbind_of_a_lost_chip_that_then_returns)
{
	fault(0, "gone");
	wait_state(0, "lost");
	driver_unbind(0);
	fault(0, "back");
	CHECK_OK(driver_bind(0));
	check_works_with_interrupts();
}

static void bind(void *unused)
{
	(void)unused;
	CHECK_OK(driver_bind(0));
}

/* Reading DDR meanwhile would be a guest error. */
SCENARIO(s22_probe_waits_for_firmware_that_boots_slowly)
{
	int64_t flrs = model_counter(0, "flrs");
	pid_t binder;

	CHECK(!strcmp(file_read("/sys/module/m50/parameters/reset_timeout_ms"),
		      "60000"));
	set_parameter("firmware_timeout_ms", 100);
	fault(0, "firmware-dead after-reset");
	leave_during_reset("full", M50_RESET_FULL, unbind);

	binder = child_start(bind, NULL);
	model_wait(0, "reset_requests", model_counter(0, "reset_requests") + 3);
	set_parameter("firmware_timeout_ms", 1000);
	fault(0, "firmware-dead off");
	CHECK_OK(child_wait(binder));
	CHECK_EQ(model_counter(0, "flrs"), flrs);
	check_works_with_interrupts();
}

static void reset_in_full(void)
{
	chip_reset(chip_open(0), M50_RESET_FULL);
}

static void reset_by_flr(void)
{
	set_parameter("firmware_timeout_ms", 250);
	fault(0, "reset-fail always --upto ipu");
	CHECK_EQ(chip_reset(chip_open(0), 0).rung, M50_RUNG_FLR);
}

static void reset_through_sysfs(void)
{
	set(0, "reset", 1);
}

static void reset_for_an_error(void)
{
	report("aer fatal");
}

SCENARIO(deep_resets_keep_aspm_and_interrupt_routes)
{
	static void (*const resets[])(void) = { reset_in_full, reset_by_flr,
						reset_through_sysfs,
						reset_for_an_error };
	uint16_t before, after;
	char path[64];
	int config;

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/config",
		 chip_address(0));
	config = CHECK_SYS(open(path, O_RDWR));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(resets); i++) {
		context("reset %zu", i);
		CHECK_SYS(pread(config, &before, sizeof(before), LINK_CONTROL));
		before ^= PCI_EXP_LNKCTL_ASPM_L0S;
		CHECK_SYS(
			pwrite(config, &before, sizeof(before), LINK_CONTROL));
		resets[i / 2]();
		CHECK_SYS(pread(config, &after, sizeof(after), LINK_CONTROL));
		CHECK_EQ(after, before);
		check_works_with_interrupts();
	}
}
