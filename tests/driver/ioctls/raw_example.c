// SPDX-License-Identifier: MIT
/* The manual's raw-ioctls.c, through a hang and a loss of memory. */
#include "harness.h"

static void let_it_work(void)
{
	model_wait(0, "kernels_finished",
		   model_counter(0, "kernels_finished") + 30);
}

TEST(survives_a_hang_and_lost_memory)
{
	int64_t resets = sysfs_number(0, "reset_count");
	char command[128], summary[40];
	FILE *example;

	snprintf(summary, sizeof(summary), "/run/raw-ioctls.%d", getpid());
	snprintf(command, sizeof(command), "raw-ioctls %s >%s", chip_node(0),
		 summary);
	example = popen(command, "w");
	CHECK(example);
	let_it_work();

	fault(0, "hang");
	WAIT_UNTIL(sysfs_number(0, "reset_count") == resets + 1);
	let_it_work();
	chip_reset(chip_open(0), M50_RESET_FULL);
	let_it_work();

	CHECK_OK(pclose(example));
	note("%s", file_read("%s", summary));
	CHECK(strstr(file_read("%s", summary), "hangs: 1,"));
	CHECK(!strstr(file_read("%s", summary), "reloads: 0,"));
}
