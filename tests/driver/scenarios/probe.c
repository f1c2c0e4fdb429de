// SPDX-License-Identifier: MIT
/* Probes and ioctls that cannot get what they need. */
#include <fcntl.h>
#include <glob.h>

#include "scenario.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define FAIL_PAGE "/sys/kernel/debug/fail_page_alloc/"
/* Of x86-64. The machine has no module but the driver. */
#define MODULES_START 0xffffffffa0000000

/* Plugs a chip into the spare port, sees it refused, and takes it out again. */
static void check_refused(const char *property, long long value,
			  const char *message)
{
	const char *power = "/sys/bus/pci/slots/9/power";
	int log = kmsg_open();
	glob_t nodes;

	if (strstr(file_read("/proc/version"), "PREEMPT_RT"))
		skip("with PREEMPT_RT, pciehp never answers a write to a slot's power");
	hotplug_begin();
	qmp("device_add",
	    "{\"driver\": \"m50\", \"bus\": \"spare\", \"%s\": %lld}", property,
	    value);
	kmsg_wait(log, message);
	hotplug_end();
	CHECK_OK(glob("/dev/{accel/accel,dri/renderD}*", GLOB_BRACE, NULL,
		      &nodes));
	CHECK_EQ(nodes.gl_pathc, chip_count());
	globfree(&nodes);
	hotplug_begin();
	WAIT_UNTIL(!file_write(power, "0"));
	hotplug_end();
}

SCENARIO(s17_bar_too_small)
{
	check_refused("bar4-size", 4 * KIB,
		      "BAR4 is unassigned or smaller than 16 KiB");
}

/* The arm64 machine has 512 GiB of addresses for BARs. */
SCENARIO(s17_bar_unassigned)
{
	check_refused("bar0-size", 1024 * KIB * MIB, "BAR0 is unassigned");
}

/*
 * Has the first allocation of @attempt fail, then the second, and so on until it
 * runs through. @undo follows each attempt that worked.
 */
static void fail_in_turn(const char *what, int (*attempt)(void),
			 void (*undo)(void))
{
	int control = CHECK_SYS(open("/proc/thread-self/fail-nth", O_RDWR));
	int nth = 0, refused = 0;
	char left[16];

	CHECK_OK(file_write(FAILSLAB "ignore-gfp-wait", "N"));
	CHECK_OK(file_write(FAILSLAB "verbose", "0"));
	CHECK_OK(file_write(FAIL_PAGE "ignore-gfp-wait", "N"));
	CHECK_OK(file_write(FAIL_PAGE "min-order", "0"));
	CHECK_OK(file_write(FAIL_PAGE "verbose", "0"));
	CHECK_OK(file_write("/sys/kernel/debug/fail_usercopy/verbose", "0"));
	do {
		int ret;

		context("%s, allocation %d", what, ++nth);
		CHECK_SYS(write(control, left, sprintf(left, "%d", nth)));
		ret = attempt();
		/* The read's own copy may be the one that fails. */
		if (pread(control, left, sizeof(left), 0) < 0)
			left[0] = '1';
		while (write(control, "0", 1) < 0)
			CHECK_EQ(errno, EFAULT);

		if (ret && ret != -EFAULT)
			CHECK_EQ(ret, -ENOMEM);
		if (!ret && undo)
			undo();
		refused += ret != 0;
	} while (left[0] == '0');
	note("%s: %d of %d failures were refusals", what, refused, nth - 1);
	CHECK(refused);
	close(control);
}

static int bind_file;

static int try_bind(void)
{
	const char *address = chip_address(0);

	return pwrite(bind_file, address, strlen(address), 0) < 0 ? -errno : 0;
}

static void check_and_unbind(void)
{
	CHECK_SYSFS(0, "state", "ready");
	driver_unbind(0);
}

/* Where a function of the kernel begins, and where the next one does. */
static void find_function(const char *name, uint64_t *start, uint64_t *end)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[256];

	CHECK(file);
	do
		CHECK(fgets(line, sizeof(line), file));
	while (!strstr(line, name));
	*start = strtoull(line, NULL, 16);
	CHECK(fgets(line, sizeof(line), file));
	*end = strtoull(line, NULL, 16);
	fclose(file);
}

static void set_filter(const char *name, unsigned long long value)
{
	static const char *const kinds[] = { FAILSLAB, FAIL_PAGE };
	char path[96];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		snprintf(path, sizeof(path), "%s%s", kinds[i], name);
		CHECK_OK(file_write(path, "%#llx", value));
	}
}

/*
 * Only the allocations of the driver and of the helpers that it calls fail, not
 * the hundreds deep in sysfs. Linux 6.12 itself crashes if one fails in
 * drm_sysfs_minor_alloc().
 */
static void aim_at_the_driver(void)
{
	uint64_t start, end;

	find_function(" drm_sysfs_minor_alloc\n", &start, &end);
	set_filter("reject-start", start);
	set_filter("reject-end", end);
	set_filter("require-start", MODULES_START);
	set_filter("stacktrace-depth", 7);
}

SCENARIO(s17_each_allocation_in_probe_fails)
{
	need_fault_injection();
	aim_at_the_driver();
	bind_file = CHECK_SYS(open("/sys/bus/pci/drivers/m50/bind", O_WRONLY));
	driver_unbind(0);
	fail_in_turn("probe", try_bind, check_and_unbind);
	set_filter("require-start", 0);
	set_filter("reject-end", 0);
	CHECK_OK(driver_bind(0));
	check_chip_works(chip_open(0));
}

static struct client *client;
static struct bo big;
static void *data;
static uint32_t create_flags;

static int try_bo_create(void)
{
	return IOCTL(client->fd, BO_CREATE, bo_create, .size = 3 * 4096,
		     .flags = create_flags);
}

static int try_stream_create(void)
{
	return IOCTL(client->fd, STREAM_CREATE, stream_create, .flags = 0);
}

static int try_write(void)
{
	return bo_write(&big, 0, data, big.size);
}

static int try_read(void)
{
	return bo_read(&big, 0, data, big.size);
}

static void check_data(void)
{
	CHECK(bo_matches(&big, 17));
	CHECK(pattern_matches(data, big.size, 17));
}

static int try_submit(void)
{
	return job_try(client->job, client->stream, 0);
}

static void check_job(void)
{
	CHECK_OK(client_wait(client, client->job->args.seqno));
}

static char *node;

static int try_open(void)
{
	int fd = open(node, O_RDWR);

	return fd < 0 ? -errno : 0;
}

SCENARIO(s17_each_allocation_in_an_ioctl_fails)
{
	int64_t pinned = pinned_pages();
	uint32_t syncobj;

	need_fault_injection();
	client = client_new(0);
	big = bo_device(client->fd, 600 * KIB);
	data = shared_alloc(big.size);
	pattern_fill(data, big.size, 17);
	syncobj = syncobj_create(client->fd, DRM_SYNCOBJ_CREATE_SIGNALED);
	job_after(client->job, syncobj, 0);
	job_signal(client->job, syncobj_create(client->fd, 0), 1);
	CHECK_OK(client_run(client));

	node = strdup(chip_node(0));
	fail_in_turn("open", try_open, NULL);
	fail_in_turn("a stream", try_stream_create, NULL);
	fail_in_turn("a device buffer", try_bo_create, NULL);
	create_flags = M50_BO_HOST;
	fail_in_turn("a host buffer", try_bo_create, NULL);
	fail_in_turn("a copy in", try_write, check_data);
	fail_in_turn("a copy out", try_read, check_data);
	fail_in_turn("a job", try_submit, check_job);
	check_chip_works(client->fd);
	WAIT_UNTIL(pinned_pages() == pinned);
}
