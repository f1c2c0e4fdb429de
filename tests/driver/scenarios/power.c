// SPDX-License-Identifier: MIT
/* Sleep and shutdown. Suspend to RAM resets every device, and so wipes the chips. */
#include <sys/reboot.h>

#include "scenario.h"

static void sleep_deeply(void)
{
	int64_t resets = model_counter(0, "bus_resets");

	CHECK_OK(file_write("/sys/power/mem_sleep", "deep"));
	CHECK_OK(file_write("/sys/power/state", "mem"));
	CHECK(model_counter(0, "bus_resets") > resets);
}

/* One sleep, with a chip in each condition. */
SCENARIO(no_iommu_s19_suspend_idle_busy_hung_and_resetting)
{
	enum { IDLE, BUSY, HUNG, RESETTING, CHIPS };
	struct hang *hung = hang_new(HUNG, PATIENT, 0);
	struct hang *resetting = hang_new(RESETTING, HASTY, 0);
	struct stream busy = stream_create(chip_open(BUSY), 0, 0);
	int64_t hangs = sysfs_number(BUSY, "stats/hangs");
	struct job *slow = job_new_self_loading(busy.fd);
	struct client *clients[CHIPS];
	struct drm_m50_wait wait;
	struct load *load;
	int64_t kernels;
	pid_t resetter;

	need_suspend();
	for (int chip = 0; chip < CHIPS; chip++)
		clients[chip] = client_new(chip);
	hang_submit(hung);
	model_wait(HUNG, "hung_tiles", 4);
	hang_into_held_reset(RESETTING, resetting);
	resetter = reset_start(RESETTING, 0);

	/* A job that takes 100 s, and no time when it is copied in again. */
	job_delay(slow, 100000);
	while (slow->args.launches.count < 1000)
		slow->launches[slow->args.launches.count++] = slow->launches[0];
	kernels = model_counter(BUSY, "kernels_finished");
	job_submit(slow, busy);
	model_wait(BUSY, "kernels_finished", kernels + 1);
	memset(slow->text_source.map + slow->image_used - sizeof(uint64_t), 0,
	       sizeof(uint64_t));
	load = load_start(client_new(BUSY));

	sleep_deeply();
	fault(RESETTING, "reset-release");
	CHECK_OK(child_wait(resetter));
	CHECK_EQ(hang_wait(resetting), -ETIMEDOUT);
	set(HUNG, "timeout_max_ms", HASTY);
	CHECK_EQ(hang_wait(hung), -ETIMEDOUT);
	set(HUNG, "timeout_max_ms", PATIENT);
	wait = stream_wait(busy, 1, 0);
	CHECK_OK(wait.status);
	CHECK_EQ(wait.reruns, 1);
	load_stop(load);
	CHECK_EQ(load->reloads, 1);
	CHECK_EQ(sysfs_number(BUSY, "stats/hangs"), hangs);

	for (int chip = 0; chip < CHIPS; chip++) {
		context("chip %d", chip);
		client_restore(clients[chip]);
	}
	CHECK_SYSFS(IDLE, "last_reset_cause", "resume");
	CHECK_SYSFS(IDLE, "irq_mode", "msi");
}

/* A chip that is down at the suspend would have all ones saved as its state. */
SCENARIO(no_iommu_s22_suspend_during_a_full_reset)
{
	int64_t resets = model_counter(0, "chip_resets");
	struct client *client = client_new(0);
	pid_t resetter;

	need_suspend();
	be_patient();
	fault(0, "reset-delay 1500");
	resetter = reset_start(0, M50_RESET_FULL);
	model_wait(0, "chip_resets", resets + 1);
	fault(0, "reset-delay 0");
	CHECK_OK(file_write("/sys/power/state", "mem"));
	CHECK_OK(child_wait(resetter));
	CHECK_EQ(model_counter(0, "chip_resets"), resets + 1);
	client_restore(client);
}

/* tests/driver/test_shutdown.py runs this, and judges what it leaves. */
SCENARIO(shutdown_with_a_stuck_transfer_and_a_held_reset)
{
	struct client *client = client_new(0);

	CHECK(getenv("M50_POWER_OFF"));
	hang_into_held_reset(1, hang_new(1, HASTY, 0));
	hang_submit(hang_new(0, PATIENT, 0));
	model_wait(0, "hung_tiles", 4);
	fault(0, "dma-stuck");
	client_submit(client);
	model_wait(0, "dma_active", 1);
	fault(2, "reset-delay 3000");
	reset_start(2, M50_RESET_FULL);
	model_wait(2, "chip_resets", 1);
	CHECK_SYS(reboot(RB_POWER_OFF));
}
