// SPDX-License-Identifier: MIT
/* A drained chip refuses new clients, and lets the present ones finish. */
#include "harness.h"

static void be_refused(void *unused)
{
	int fd = chip_open(0);

	(void)unused;
	for (int file = 0; file < 2; file++, fd = chip_open(0)) {
		CHECK_EQ(IOCTL(fd, STREAM_CREATE, stream_create, 0),
			 -ESHUTDOWN);
		CHECK_EQ(IOCTL(fd, BO_CREATE, bo_create, .size = 1),
			 -ESHUTDOWN);
		CHECK_EQ(IOCTL(fd, EXCLUSIVE, exclusive, .enable = 1),
			 -ESHUTDOWN);
	}
}

static void work_on_the_other_chip(void *unused)
{
	(void)unused;
	check_chip_works(chip_open(1));
}

TEST(present_processes_go_on_and_new_ones_are_refused)
{
	int fd = chip_open(0);

	need_chips(2);
	CHECK_OK(sysfs_write(0, "drained", "1"));
	check_chip_works(fd);
	check_chip_works(chip_open(0));
	CHECK_OK(child_wait(child_start(be_refused, NULL)));
	CHECK_OK(child_wait(child_start(work_on_the_other_chip, NULL)));
}

TEST(a_drain_outlasts_a_reset_and_can_be_undone)
{
	int fd;

	CHECK_EQ(sysfs_write(0, "drained", "2"), -EINVAL);
	CHECK_OK(sysfs_write(0, "drained", "1"));
	fd = chip_open(0);
	chip_reset(fd, M50_RESET_FULL);
	CHECK_OK(sysfs_write(0, "drained", "1"));
	be_refused(NULL);
	CHECK(sysfs_is(0, "drained", "1") && sysfs_is(0, "state", "ready"));
	CHECK_OK(sysfs_write(0, "drained", "0"));
	check_chip_works(fd);
}
