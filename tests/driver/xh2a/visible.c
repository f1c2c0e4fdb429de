// SPDX-License-Identifier: MIT
/* The operator sees these clients where the native ones are. */
#include <sys/resource.h>

#include "common.h"

static const char *fdinfo_text(int fd, const char *key)
{
	const char *text = file_read("/proc/self/fdinfo/%d", fd);

	CHECK_HAS(text, key);
	text = strstr(text, key) + strlen(key);
	return text + strspn(text, ":\t ");
}

static int64_t fdinfo_number(int fd, const char *key)
{
	return strtoll(fdinfo_text(fd, key), NULL, 10);
}

static void check_fdinfo_is(int fd, const char *key, const char *value)
{
	const char *text = fdinfo_text(fd, key);

	CHECK_EQ(strcspn(text, "\n"), strlen(value));
	CHECK(!strncmp(text, value, strlen(value)));
}

TEST(ipu_and_allocator_files_are_clients)
{
	int native = chip_open(1);
	int64_t clients = sysfs_number(1, "clients");
	struct xh2a_client client = xh2a_client_open(1);
	struct xh2a_group group = xh2a_group(&client);
	const int fds[] = { client.ipu, client.ddr };

	CHECK_EQ(sysfs_number(1, "clients"), clients + 2);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		int64_t id = fdinfo_number(fds[i], "drm-client-id");

		check_fdinfo_is(fds[i], "drm-driver", "m50_xh2a");
		check_fdinfo_is(fds[i], "drm-pdev", chip_address(1));
		CHECK_NE(id, fdinfo_number(native, "drm-client-id"));
		CHECK_NE(id, fdinfo_number(fds[!i], "drm-client-id"));
	}

	xh2a_alloc(client.ddr, 100 * KIB);
	check_fdinfo_is(client.ddr, "drm-total-ddr", "104 KiB");
	CHECK_EQ(fdinfo_number(client.ipu, "drm-engine-ipu"), 0);
	xh2a_delay(&group, 300000);
	CHECK_OK(xh2a_run(&group));
	/* The host measures it, and starts its clock a little after the chip. */
	CHECK_GE(fdinfo_number(client.ipu, "drm-engine-ipu"), 100 * MS);

	xh2a_client_close(&client);
	CHECK_EQ(sysfs_number(1, "clients"), clients);
}

SCENARIO(last_hang_and_coredump_name_the_process_and_group)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group;
	char expected[160];
	const char *text;

	do
		group = xh2a_group(&client);
	while (group.id < 3);
	group.timeout_us = HASTY * 1000;
	xh2a_nop(&group);
	xh2a_hang(&group);
	xh2a_nop(&group);
	CHECK_OK(xh2a_set_mask(&group, 2));
	coredump_dismiss(0);
	CHECK_EQ(xh2a_execute(&group), -ETIMEDOUT);

	CHECK_EQ(sysfs_number(0, "last_hang/pid"), getpid());
	CHECK_EQ(sysfs_number(0, "last_hang/uid"), 0);
	CHECK_SYSFS(0, "last_hang/comm", "xh2a");
	text = coredump_wait(0);
	snprintf(expected, sizeof(expected),
		 "\nhung job\n  process: xh2a\n  pid: %d\n  uid: 0\n",
		 getpid());
	CHECK_HAS(text, expected);
	snprintf(
		expected, sizeof(expected),
		"  tag: 0x3\n  phase: in the rings\n  reruns: 0\n  cores: 0x2\n"
		"  kernel: 1 of 3, counting from 0\n  code: %#llx, 8 bytes\n",
		IPU_VIEW(client.code) + 8ULL * OP_HANG);
	CHECK_HAS(text, expected);
	CHECK_HAS(text, "time-out: 300000 us\n");
}

TEST(nice_value_is_the_priority)
{
	static const struct {
		int nice;
		const char *priority;
	} rows[] = { { 10, "low" }, { 0, "normal" }, { -5, "high" } };
	struct xh2a_client client = xh2a_client_open(1);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		CHECK_SYS(setpriority(PRIO_PROCESS, 0, rows[i].nice));
		xh2a_check_works(&client);
		check_fdinfo_is(client.ipu, "m50-priority", rows[i].priority);
	}
}

SCENARIO(hang_detection_shortens_the_deadline_of_known_kernels)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group;
	int64_t start;

	set(0, "timeout_min_ms", 1000);
	CHECK_OK(sysfs_write(0, "hang_detection", "learned"));
	for (int i = 0; i < 32; i++) {
		group = nop_group(&client, 1);
		CHECK_OK(xh2a_run(&group));
	}
	group = nop_group(&client, 1);
	fault(0, "hang");
	start = now_ns();
	CHECK_EQ(xh2a_run(&group), -ETIMEDOUT);
	CHECK_LE(now_ns() - start, PATIENT * MS * 3 / 4);
}
