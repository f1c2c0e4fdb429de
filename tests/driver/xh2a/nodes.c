// SPDX-License-Identifier: MIT
/* The nodes, their files in sysfs, and the record of refused requests. */
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "common.h"

#define UNKNOWN_REQUEST 0xc008587fUL
#define ALLOCATOR "/sys/class/xh2a_memory_allocator_device/"

static const struct node_facts {
	enum node node;
	const char *class;
	int mmap, unknown;
} nodes[] = {
	{ NODE_CTL, "xh2a_ctl", -ENODEV, -ENOTTY },
	{ NODE_DDR, "xh2a_memory_allocator_device", -ENODEV, 0 },
	{ NODE_SPM0, "xh2a_memory_allocator_device", -ENODEV, 0 },
	{ NODE_SPM1, "xh2a_memory_allocator_device", -ENODEV, 0 },
	{ NODE_TRANSFER, "xh2a_memory_transfer_device", -ENODEV, -EINVAL },
	{ NODE_FAST, "xh2a_fast_memory_device", 0, -EINVAL },
	{ NODE_IPU, "xh2a_ipu", -ENODEV, -ENOTTY },
	{ NODE_SYSTEM, "xh2a_sys_device", -ENODEV, -EINVAL },
	/* The vendor's passes messages to the firmware. */
	{ NODE_RPMSG, "xh2a_rpmsg_device", -ENODEV, -EOPNOTSUPP },
};

static const char *node_name(int chip, enum node node)
{
	return xh2a_path(chip, node) + strlen("/dev/");
}

static int try_mmap(int fd)
{
	void *map = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return map == MAP_FAILED ? -errno : munmap(map, 4096);
}

static void check_node(int chip, const struct node_facts *facts)
{
	bool ctl = facts->node == NODE_CTL;
	int fd = xh2a_open(chip, facts->node);
	gid_t render = getgrnam("render")->gr_gid;
	const char *name = node_name(chip, facts->node);
	uint64_t word = 0;
	char text[160];
	struct stat st;

	context("%s", name);
	/* The vendor's have mode 0666. */
	WAIT_UNTIL(!fstat(fd, &st) && st.st_gid == render &&
		   st.st_mode == (S_IFCHR | 0660));
	CHECK_EQ(minor(st.st_rdev),
		 ctl ? 0 : 16 * xh2a_number(chip) + (int)facts->node);
	snprintf(text, sizeof(text), "%u xh2a\n", major(st.st_rdev));
	CHECK_HAS(file_read("/proc/devices"), text);

	snprintf(text, sizeof(text), "%u:%u", major(st.st_rdev),
		 minor(st.st_rdev));
	CHECK(!strcmp(file_read("/sys/class/%s/%s/dev", facts->class, name),
		      text));
	CHECK(!strcmp(ctl ? file_read("/sys/devices/virtual/%s/%s/dev",
				      facts->class, name) :
			    file_read("/sys/bus/pci/devices/%s/%s/%s/dev",
				      chip_address(chip), facts->class, name),
		      text));

	CHECK(read(fd, &word, sizeof(word)) < 0 && errno == EINVAL);
	CHECK(write(fd, &word, sizeof(word)) < 0 && errno == EINVAL);
	CHECK_EQ(try_mmap(fd), facts->mmap);
	CHECK_EQ(try_ioctl(fd, UNKNOWN_REQUEST, &word), facts->unknown);
}

TEST(nodes_have_their_minors_classes_and_operations)
{
	glob_t all;

	for (int chip = 0; chip < chip_count(); chip++)
		for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
			check_node(chip, &nodes[i]);

	/* So there is none for I2C or the flash. */
	CHECK_OK(glob("/dev/xh2a_*", 0, NULL, &all));
	CHECK_EQ(all.gl_pathc, 1 + chip_count() * (ARRAY_SIZE(nodes) - 1));
}

TEST(rpmsg_refuses_its_requests)
{
	static const unsigned long requests[] = { 0xc0444600, 0x00004601,
						  0x40184602, 0xc0184603 };
	int fd = xh2a_open(0, NODE_RPMSG);
	char arg[68] = "";

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		CHECK_EQ(try_ioctl(fd, requests[i], arg), -EOPNOTSUPP);
}

static void check_starts(const char *text, const char *start)
{
	if (strncmp(text, start, strlen(start)) != 0)
		FAIL("no '%s' at the start of: %s", start, text);
}

TEST(sysfs_identifies_the_driver_and_the_chips)
{
	xh2a_load();
	check_starts(
		file_read("/sys/bus/pci/drivers/houmo,xh2a/driver_version"),
		"xh2a driver version v1.5.0");
	/* The vendor's module has a version there. */
	CHECK(access("/sys/module/xh2a_drv", F_OK));

	for (int chip = 0; chip < chip_count(); chip++) {
		const char *address = chip_address(chip);
		int number = xh2a_number(chip);
		char text[16];

		snprintf(text, sizeof(text), "%d", number);
		CHECK(!strcmp(
			file_read("/sys/class/xh2a_ipu/xh2a_ipu%d/device_id",
				  number),
			text));
		snprintf(text, sizeof(text), "%.11s0%c", address, address[11]);
		CHECK(!strcmp(
			file_read("/sys/class/xh2a_ipu/xh2a_ipu%d/device_dbdf",
				  number),
			text));
	}
}

static uint64_t value_of(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	if (!line || !strstr(line, "= 0x"))
		FAIL("no %s in: %s", key, text);
	return strtoull(strchr(line, '=') + 1, NULL, 16);
}

TEST(sysfs_describes_the_pools)
{
	for (enum node node = NODE_DDR; node <= NODE_SPM1; node++) {
		int pool = xh2a_open(0, node);
		uint64_t address = xh2a_alloc(pool, 8192);
		struct xh2a_pool_info info = xh2a_pool_info(pool);
		const char *name = node_name(0, node), *text;
		char part[32];

		context("%s", name);
		text = file_read(ALLOCATOR "%s/xh2a_memory_allocator_info",
				 name);
		check_starts(text, "memory pool information:\n");
		CHECK_EQ(value_of(text, "start_addr"), info.start);
		CHECK_EQ(value_of(text, "total_size"), info.total);
		CHECK_EQ(value_of(text, "segment_size"),
			 node == NODE_DDR ? 4096 : 64);
		CHECK_EQ(value_of(text, "free_size"), info.free);
		CHECK_EQ(value_of(text, "allocated_size"),
			 info.total - info.free);

		text = file_read(ALLOCATOR "%s/alloc_details", name);
		check_starts(text, "allocated buffer objects:\n");
		/* Four lines of heading, and this allocation. */
		CHECK_EQ(count_of(text, "\n"), 4);
		snprintf(part, sizeof(part), "%d", getpid());
		CHECK_HAS(strrchr(text, '\n'), part);
		snprintf(part, sizeof(part), "%llx",
			 (unsigned long long)address);
		CHECK_HAS(strrchr(text, '\n'), part);
	}
}

static void make_three_refused_requests(void)
{
	int pool = xh2a_open(0, NODE_DDR), ipu = xh2a_open(0, NODE_IPU);
	int system = xh2a_open(0, NODE_SYSTEM);
	uint64_t word = 0;

	/* The caller is not even told of this one. */
	CHECK_OK(try_ioctl(pool, 0xc0084177, &word));
	CHECK_EQ(try_ioctl(ipu, 0xc0084377, &word), -ENOTTY);
	CHECK_EQ(XH2A(system, SYS_RW, sys_rw, .address = 0x70001044, .type = 2),
		 -EPERM);
}

TEST(refusals_are_counted_and_logged_once_for_each_kind)
{
	static const char *const parts[] = { "c0084177", "c0084377",
					     "70001044" };
	struct xh2a_client client;
	const char *text;
	int log;

	/* A new module has logged nothing yet. */
	xh2a_load();
	CHECK_OK(unload("m50_xh2a"));
	client = xh2a_client_open(0);
	log = kmsg_open();
	xh2a_check_works(&client);
	CHECK_EQ(file_number(REFUSED), 0);

	for (int round = 1; round <= 3; round++) {
		make_three_refused_requests();
		CHECK_EQ(file_number(REFUSED), 3 * round);
	}
	text = kmsg_read(log);
	CHECK_EQ(count_of(text, "refused"), 3);
	CHECK_HAS(text, "m50_xh2a");
	CHECK_HAS(text, "c0184700");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		CHECK_EQ(count_of(text, parts[i]), 1);

	text = file_read("/sys/class/xh2a_ctl/xh2a_ctl0/refusals");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		CHECK_EQ(count_of(text, parts[i]), 1);
}
