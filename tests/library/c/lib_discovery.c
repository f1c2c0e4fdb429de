// SPDX-License-Identifier: MIT
/* Naming and counting chips, and the causes given for a refusal. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "app.h"

#define NODES "/dev/accel"
#define CGROUPS "/tmp/lib_discovery"
#define JOB CGROUPS "/job"

static unsigned int find(const char *name)
{
	unsigned int index;

	MUST(tcim_device_find(name, &index));
	return index;
}

static dev_t number_of(int chip)
{
	struct stat st;

	CHECK_SYS(stat(chip_node(chip), &st));
	return st.st_rdev;
}

/* Mounts that only this process sees. */
static void own_mounts(void)
{
	CHECK_SYS(unshare(CLONE_NEWNS));
	CHECK_SYS(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

/* Leaves /dev with one node, for @chip. */
static void own_nodes(int chip, unsigned long flags, mode_t mode, gid_t group)
{
	dev_t number = number_of(chip);

	own_mounts();
	CHECK_SYS(mount("none", "/dev", "tmpfs", flags, NULL));
	umask(0);
	CHECK_SYS(mkdir(NODES, 0755));
	CHECK_SYS(mknod(NODES "/accel7", S_IFCHR | mode, number));
	CHECK_SYS(chown(NODES "/accel7", 0, group));
}

TEST(a_chip_is_found_by_number_or_address)
{
	static const char *const bad[] = {
		"",	    "-1",	" 1",	    "1x",	  "01:00",
		"0x1:00.0", ":01:00.0", "01:00.0 ", "0:0:01:00.0"
	};
	const char *address;
	unsigned int index;
	char text[64];

	need_chips(2);
	address = chip_address(1);
	CHECK_EQ(find("1"), 1);
	CHECK_EQ(find(address), 1);
	CHECK_EQ(find(strchr(address, ':') + 1), 1);
	snprintf(text, sizeof(text), "0000%s", address);
	CHECK_EQ(find(text), 1);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_SAYS(tcim_device_find(bad[i], &index), INVALID_ARGUMENT,
			    "PCI address");
	EXPECT_SAYS(tcim_device_find("Fe:1f.7", &index), OUT_OF_RANGE,
		    "no device Fe:1f.7");
	snprintf(text, sizeof(text), "1%s", address);
	EXPECT(tcim_device_find(text, &index), OUT_OF_RANGE);
	EXPECT(tcim_device_find("4294967296", &index), OUT_OF_RANGE);
}

TEST(a_second_name_is_no_second_chip)
{
	struct tcim_location location;

	need_chips(2);
	own_nodes(1, 0, 0600, 0);
	CHECK_SYS(symlink("accel7", NODES "/accel0"));
	CHECK_SYS(link(NODES "/accel7", NODES "/accel-slot"));
	CHECK_EQ(tcim_device_count(), 1);
	MUST(tcim_device_locate(0, &location));
	CHECK(!strcmp(location.node, NODES "/accel7"));
}

TEST(a_remedy_from_a_container_is_right_on_the_host)
{
	need_chips(2);
	own_nodes(1, 0, 0666, 0);
	become_user(5001);
	EXPECT_SAYS(tcim_device_reset(0, 0, NULL), PERMISSION_DENIED,
		    "CAP_SYS_ADMIN");
	CHECK(strstr(tcim_last_error(), reset_remedy(1)));
}

static void withhold(int chip)
{
	dev_t number = number_of(chip);

	CHECK_OK(file_write(JOB "/devices.deny", "c %u:%u rwm", major(number),
			    minor(number)));
}

static void run_as_a_job(void *unused)
{
	struct tcim_device *device;
	struct app app;

	(void)unused;
	CHECK_OK(file_write(JOB "/cgroup.procs", "%d", getpid()));
	withhold(0);
	CHECK_EQ(tcim_device_count(), chip_count());
	CHECK_EQ(find(chip_address(1)), 1);
	EXPECT_SAYS(tcim_device_open(0, &device), PERMISSION_DENIED,
		    "device cgroup does not allow");
	CHECK(strstr(tcim_last_error(), "use device 1"));
	app = APP(.chip = tcim_device_default());
	MUST(app_infer(&app, 1));

	for (int chip = 1; chip < chip_count(); chip++)
		withhold(chip);
	CHECK_EQ(tcim_device_default(), 0);
	EXPECT_SAYS(tcim_device_open(0, &device), PERMISSION_DENIED,
		    "ask the job scheduler");
}

TEST(a_job_that_was_given_the_second_chip_has_it_by_default)
{
	int64_t jobs;
	int status;

	need_chips(2);
	jobs = sysfs_number(1, "stats/jobs");
	own_mounts();
	CHECK(!mkdir(CGROUPS, 0755) || errno == EEXIST);
	CHECK_SYS(mount("none", CGROUPS, "cgroup", 0, "devices"));
	CHECK_SYS(mkdir(JOB, 0755));
	status = child_wait(child_start(run_as_a_job, NULL));
	WAIT_UNTIL(!rmdir(JOB));
	CHECK_OK(status);
	CHECK_EQ(sysfs_number(1, "stats/jobs"), jobs + 1);
}

static void refused(unsigned long flags, mode_t mode, gid_t group,
		    const char *words)
{
	struct tcim_device *device;

	own_nodes(0, flags, mode, group);
	become_user(5001);
	CHECK_EQ(tcim_device_count(), 1);
	EXPECT_SAYS(tcim_device_open(0, &device), PERMISSION_DENIED, words);
}

TEST(a_user_outside_the_group_counts_the_chip_and_is_told_to_join)
{
	refused(0, 0660, 54321, "join its group 54321");
}

TEST(a_mode_that_no_group_would_mend_is_named)
{
	refused(0, 0600, 54321, "mode 0600");
}

TEST(a_nodev_mount_is_named)
{
	refused(MS_NODEV, 0666, 0, "nodev");
}

TEST(a_missing_sysfs_is_named)
{
	struct tcim_device *device;

	own_mounts();
	CHECK_SYS(mount("none", "/sys", "tmpfs", 0, NULL));
	EXPECT_SAYS(tcim_device_open(0, &device), UNINITIALIZED, "sysfs");
}
