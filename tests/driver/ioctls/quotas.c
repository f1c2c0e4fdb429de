// SPDX-License-Identifier: MIT
/* Who pays for memory, and the limits on it. */
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "harness.h"

#define CGROUPS "/tmp/quotas"

static int try_device(int fd, uint64_t size, uint32_t flags)
{
	return IOCTL(fd, BO_CREATE, bo_create, .size = size, .flags = flags);
}

static void reach_the_limit(void *unused)
{
	int fds[] = { chip_open(0), chip_open(0) }, other_chip = chip_open(1);
	struct bo first;

	(void)unused;
	become_user(1000);
	first = bo_device(fds[0], 2 * MIB);
	CHECK_EQ(try_device(fds[1], MIB + 1, 0), -EDQUOT);
	CHECK_EQ(try_device(fds[1], MIB + 1, M50_BO_PRESERVED), -EDQUOT);
	CHECK_OK(try_device(fds[1], MIB, 0));
	CHECK_EQ(try_device(fds[0], 1, 0), -EDQUOT);
	bo_host(fds[0], 4 * MIB);
	bo_device(other_chip, 4 * MIB);
	bo_free(&first);
	CHECK_OK(try_device(fds[1], 2 * MIB, 0));
}

TEST(limit_counts_all_files_of_a_uid_on_one_chip)
{
	int fd = chip_open(0);

	need_chips(2);
	CHECK_EQ(sysfs_number(0, "user_memory_mib"), 0);
	bo_device(fd, 4 * MIB);
	CHECK_OK(sysfs_write(0, "user_memory_mib", "3"));
	CHECK_EQ(try_device(fd, 1, 0), -EDQUOT);
	CHECK_EQ(try_device(fd, chip_info(fd).memory_total, 0), -EDQUOT);
	/* The second finds all that the first had given back. */
	for (int i = 0; i < 2; i++)
		CHECK_OK(child_wait(child_start(reach_the_limit, NULL)));
}

static void check_dmem(int fd)
{
	char used[64];

	CHECK_OK(file_write(CGROUPS "/cgroup.subtree_control", "+dmem"));
	CHECK_OK(file_write(CGROUPS "/a/dmem.max", "drm/%s/ddr %llu",
			    chip_address(0), 2 * MIB));
	bo_device(fd, 2 * MIB);
	snprintf(used, sizeof(used), "drm/%s/ddr %llu", chip_address(0),
		 2 * MIB);
	CHECK(strstr(file_read(CGROUPS "/a/dmem.current"), used));
	CHECK_EQ(try_device(fd, 1, 0), -EDQUOT);
}

TEST(stock_cgroups_are_no_way_round_the_limit_and_have_their_own)
{
	int fd = chip_open(0);

	mkdir(CGROUPS, 0755);
	CHECK_SYS(mount("none", CGROUPS, "cgroup2", 0, NULL));
	mkdir(CGROUPS "/a", 0755);
	CHECK_OK(sysfs_write(0, "user_memory_mib", "1"));
	bo_device(fd, MIB);
	CHECK_OK(file_write(CGROUPS "/a/cgroup.procs", "0"));
	CHECK_EQ(try_device(fd, 1, 0), -EDQUOT);

	CHECK_OK(sysfs_write(0, "user_memory_mib", "0"));
	if (env_number("M50_DMEM", 0) ||
	    strstr(file_read(CGROUPS "/cgroup.controllers"), "dmem"))
		check_dmem(fd);
	else
		note("this kernel has no dmem cgroup");
	CHECK_SYS(umount(CGROUPS));
}

static int64_t resident_mib(void)
{
	return strtoll(strstr(file_read("/proc/self/status"), "RssShmem:") + 9,
		       NULL, 10) /
	       1024;
}

/* The kernel's counters may lag by some pages for each CPU. */
TEST(pinned_memory_counts_in_its_makers_resident_size)
{
	int64_t before = resident_mib();
	int fd = chip_open(0);
	struct bo host = bo_host(fd, 8 * MIB);
	struct bo preserved = bo_create(fd, 16 * MIB, M50_BO_PRESERVED);

	CHECK_GE(resident_mib(), before + 23);
	CHECK_LE(resident_mib(), before + 25);
	bo_free(&host);
	bo_free(&preserved);
	WAIT_UNTIL(resident_mib() <= before + 1);
	CHECK_EQ(try_device(fd, 1, M50_BO_HOST | M50_BO_PRESERVED), -EINVAL);
}

TEST(stock_host_buffers_leave_the_host_a_reserve)
{
	int fd = chip_open(0), ret;
	const char *text;

	while (!(ret = try_device(fd, 64 * MIB, M50_BO_HOST)))
		;
	CHECK_EQ(ret, -ENOMEM);
	text = file_read("/proc/meminfo");
	CHECK_GE(strtoll(strstr(text, "MemAvailable:") + 13, NULL, 10),
		 strtoll(strstr(text, "MemTotal:") + 9, NULL, 10) / 9);
}
