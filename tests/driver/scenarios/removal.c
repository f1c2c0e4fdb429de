// SPDX-License-Identifier: MIT
/* The driver loses a chip while user space still has it open. */
#include <sys/mman.h>

#include "scenario.h"

struct removal {
	int chip;
	void (*remove)(int chip);
	bool in_reset;
};

static void wait_for_the_end(void *arg)
{
	CHECK_EQ(hang_wait(arg), -ENODEV);
}

/* The process that removes the chip is also one that keeps it open. */
static void use_and_remove(void *arg)
{
	const struct removal *r = arg;
	struct hang *hang = hang_new(r->chip, r->in_reset ? HASTY : PATIENT, 0);
	struct client *client = client_new(r->chip);
	struct bo mapped = bo_host(client->fd, 64 * KIB);
	pid_t waiter;

	bo_fill(&mapped, 15);
	if (r->in_reset) {
		hang_into_held_reset(r->chip, hang);
		client_submit(client);
	} else {
		hang_submit(hang);
		model_wait(r->chip, "hung_tiles", 4);
		fault(r->chip, "dma-stuck");
		client_submit(client);
		model_wait(r->chip, "dma_active", 1);
	}
	waiter = child_start(wait_for_the_end, hang);
	WAIT_UNTIL(blocked_in_ioctl(waiter, DRM_IOCTL_M50_WAIT));

	r->remove(r->chip);
	WAIT_UNTIL(!chip_node(r->chip));
	CHECK_OK(child_wait(waiter));
	CHECK_EQ(model_counter(r->chip, "dma_active"), 0);
	CHECK_EQ(job_try(client->job, client->stream, 0), -ENODEV);
	CHECK_EQ(IOCTL(client->fd, BO_INFO, bo_info, .handle = mapped.handle),
		 -ENODEV);
	CHECK(bo_matches(&mapped, 15));
	/* This buffer's pages are touched for the first time. */
	CHECK(all_bytes(client->host_out.map, client->host_out.size, 0));
}

static void works(void *chip)
{
	check_chip_works(chip_open(*(int *)chip));
}

static void check_removal(int chip, void (*remove)(int), void (*undo)(int))
{
	for (int in_reset = 0; in_reset < 2; in_reset++) {
		struct removal removal = { chip, remove, in_reset };

		context(in_reset ? "in a reset" : "in a job");
		be_patient();
		CHECK_OK(child_wait(child_start(use_and_remove, &removal)));
		/* A chip that has just come back may boot too late for probe's first rung. */
		set_parameter("firmware_timeout_ms", 1000);
		fault(chip, "clear");
		undo(chip);
		WAIT_UNTIL(chip_opens(chip));
		CHECK_OK(child_wait(child_start(works, &chip)));
	}
	module_reload("");
}

static void bind_again(int chip)
{
	CHECK_OK(driver_bind(chip));
}

SCENARIO(s15_unbind)
{
	check_removal(0, driver_unbind, bind_again);
}

static void sysfs_remove(int chip)
{
	set(chip, "remove", 1);
}

static void rescan(int chip)
{
	(void)chip;
	CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
}

SCENARIO(s15_sysfs_remove)
{
	check_removal(0, sysfs_remove, rescan);
}

static void pull_out(int chip)
{
	fault(chip, "gone");
}

static void put_back(int chip)
{
	fault(chip, "back");
}

SCENARIO(s15_hot_unplug)
{
	hotplug_begin();
	check_removal(HOTPLUG_CHIP, pull_out, put_back);
	hotplug_end();
}

SCENARIO(hotplug_port_gets_a_full_reset_only_by_hand)
{
	const int chip = HOTPLUG_CHIP;
	int64_t resets = model_counter(chip, "chip_resets");
	struct hang *hang = hang_new(chip, HASTY, 0);
	int log = kmsg_open(), ret;

	CHECK(chip_info(chip_open(0)).features & M50_FEATURE_AUTO_FULL_RESET);
	CHECK(!(chip_info(hang->fd).features & M50_FEATURE_AUTO_FULL_RESET));
	be_impatient();
	fault(chip, "reset-fail always --upto flr");
	CHECK_EQ(hang_run(hang), -EIO);
	CHECK_SYSFS(chip, "state", "failed");
	CHECK_SYSFS(chip, "last_reset_rung", "flr");
	CHECK_EQ(model_counter(chip, "chip_resets"), resets);

	/* The port takes it for a removal, and finds the chip anew. */
	hotplug_begin();
	ret = IOCTL(hang->fd, RESET, reset, .flags = M50_RESET_FULL);
	CHECK(ret == 0 || ret == -ENODEV);
	kmsg_wait(log, "MSI vectors");
	WAIT_UNTIL(chip_opens(chip));
	hotplug_end();
	check_chip_works(chip_open(chip));
	CHECK_EQ(job_try(hang->job, hang->stream, 0), -ENODEV);
	CHECK_EQ(model_counter(chip, "chip_resets"), resets + 1);
}

SCENARIO(s15_unbind_ends_a_transfer_that_will_not_stop)
{
	struct bo bo = bo_device(chip_open(0), 4096);
	int64_t flrs = model_counter(0, "flrs");
	char data[4096];

	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	set_parameter("dma_timeout_ms", 100);
	fault(0, "dma-stuck --until reset");
	CHECK_EQ(bo_read(&bo, 0, data, sizeof(data)), -EIO);
	CHECK_EQ(model_counter(0, "dma_active"), 1);

	driver_unbind(0);
	CHECK_EQ(model_counter(0, "dma_active"), 0);
	CHECK_EQ(model_counter(0, "flrs"), flrs + 1);
	bind_again(0);
	check_chip_works(chip_open(0));
}
