// SPDX-License-Identifier: MIT
/* What one file may hold, and who pays for it. */
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common.h"

#define LIMIT 5
#define CGROUPS "/run/xh2a-cgroups"
#define CGROUP CGROUPS "/client"

/* Puts the parameter back even if @check fails. */
static void with_limit(const char *name, int64_t usual, void (*check)(void *))
{
	char path[80];
	int status;

	xh2a_load();
	snprintf(path, sizeof(path), "/sys/module/m50_xh2a/parameters/%s",
		 name);
	CHECK_EQ(file_number(path), usual);
	CHECK_OK(file_write(path, "%d", LIMIT));
	status = child_wait(child_start(check, NULL));
	CHECK_OK(file_write(path, "%lld", (long long)usual));
	CHECK_OK(status);
}

static void check_group_limit(void *unused)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group;
	int32_t id;

	(void)unused;
	/* Failed calls use up nothing. */
	for (int i = 0; i < LIMIT; i++) {
		CHECK_EQ(try_ioctl(client.ipu, XH2A_IPU_CREATE_GROUP,
				   (void *)BAD_POINTER),
			 -EFAULT);
		group = nop_group(&client, 1);
	}
	CHECK_OK(xh2a_execute(&group));
	CHECK_EQ(try_ioctl(client.ipu, XH2A_IPU_CREATE_GROUP, &id), -ENOSPC);
	CHECK_OK(try_ioctl(xh2a_open(0, NODE_IPU), XH2A_IPU_CREATE_GROUP, &id));
	CHECK_OK(xh2a_destroy(&group));
	xh2a_check_works(&client);
}

TEST(groups_of_a_file_are_limited)
{
	with_limit("max_groups", 16384, check_group_limit);
}

/* Adds a kernel that does nothing, with zeroes up to @size after its parameters. */
static int stage(const struct xh2a_group *group, uint32_t size)
{
	static const uint8_t zeroes[MIB / 2];
	struct xh2a_params none = { .size = size };
	struct xh2a_launch cmd = xh2a_command(group, OP_NOP, &none);

	cmd.param = (uintptr_t)zeroes;
	return try_ioctl(group->client.ipu, XH2A_IPU_LAUNCH_KERNEL, &cmd);
}

static void check_staging_limit(void *unused)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group groups[2 * LIMIT], last = xh2a_group(&client);

	(void)unused;
	/* The second round would fail if the first had kept anything. */
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 2 * LIMIT; i++) {
			groups[i] = xh2a_group(&client);
			CHECK_OK(stage(&groups[i], MIB / 2));
		}
		CHECK_EQ(stage(&last, 16), -ENOSPC);
		CHECK_EQ(xh2a_info(&last).kernels, 0);
		CHECK_OK(xh2a_execute(&groups[0]));
		for (int i = 0; i < 2 * LIMIT; i++)
			CHECK_OK(xh2a_destroy(&groups[i]));
	}
	CHECK_OK(stage(&last, 16));
	CHECK_OK(xh2a_run(&last));
}

TEST(staged_bytes_of_a_file_are_limited)
{
	with_limit("max_staged_mib", 64, check_staging_limit);
}

static void check_allocation_limit(void *unused)
{
	(void)unused;
	for (enum node node = NODE_DDR; node <= NODE_SPM1; node++) {
		int pool = xh2a_open(0, node);
		uint64_t address, refused, free;

		for (int i = 0; i < LIMIT; i++) {
			CHECK_EQ(xh2a_try_alloc(pool, 0, &refused), -EINVAL);
			address = xh2a_alloc(pool, 1);
		}
		free = xh2a_pool_info(pool).free;
		CHECK_EQ(xh2a_try_alloc(pool, 1, &refused), -ENOSPC);
		CHECK_EQ(xh2a_pool_info(pool).free, free);
		xh2a_alloc(xh2a_open(0, node), 1);
		CHECK_OK(xh2a_free(pool, address));
		xh2a_alloc(pool, 1);
	}
}

TEST(allocations_of_a_file_are_limited)
{
	with_limit("max_allocations", 65536, check_allocation_limit);
}

TEST(allocation_that_cannot_be_reported_is_not_kept)
{
	struct xh2a_allocation *arg = shared_alloc(sizeof(*arg));

	arg->size = 4096;
	CHECK_SYS(mprotect(arg, sizeof(*arg), PROT_READ));
	for (enum node node = NODE_DDR; node <= NODE_SPM1; node++) {
		int pool = xh2a_open(0, node);
		uint64_t free = xh2a_pool_info(pool).free;

		CHECK_EQ(try_ioctl(pool, XH2A_ALLOCATOR_ALLOC, arg), -EFAULT);
		CHECK_EQ(xh2a_pool_info(pool).free, free);
	}
}

static int64_t kernel_memory(void)
{
	const char *line =
		strstr(file_read(CGROUP "/memory.stat"), "\nkernel ");

	CHECK(line);
	return strtoll(line + strlen("\nkernel "), NULL, 10);
}

/* Makes @count things through the file, each of which must cost at least @bytes. */
static void check_charged(enum node node, void (*make)(int fd), int count,
			  int64_t bytes)
{
	int fd = xh2a_open(0, node);
	int64_t before = kernel_memory(), peak;

	context("%s, %lld bytes each", xh2a_path(0, node), (long long)bytes);
	for (int i = 0; i < count; i++)
		make(fd);
	WAIT_UNTIL((peak = kernel_memory()) >= before + count * bytes);
	CHECK_SYS(close(fd));
	WAIT_UNTIL(kernel_memory() <= peak - count * bytes);
}

static void make_group(int ipu)
{
	xh2a_group(&(struct xh2a_client){ .ipu = ipu });
}

static void make_staged_bytes(int ipu)
{
	struct xh2a_group group =
		xh2a_group(&(struct xh2a_client){ .ipu = ipu });

	CHECK_OK(stage(&group, MIB / 2));
}

static void make_allocation(int pool)
{
	xh2a_alloc(pool, 1);
}

/* The debug kernel has no cgroups. */
TEST(stock_kernel_memory_is_charged_to_the_callers_cgroup)
{
	if (linux_is_before(5, 18))
		skip("memory.stat has had 'kernel' since Linux 5.18");
	xh2a_load();
	CHECK(!mkdir(CGROUPS, 0755) || errno == EEXIST);
	CHECK(!mount("none", CGROUPS, "cgroup2", 0, NULL) || errno == EBUSY);
	CHECK_OK(file_write(CGROUPS "/cgroup.subtree_control", "+memory"));
	CHECK(!mkdir(CGROUP, 0755) || errno == EEXIST);
	CHECK_OK(file_write(CGROUP "/cgroup.procs", "%d", getpid()));

	check_charged(NODE_IPU, make_group, 8000, 64);
	check_charged(NODE_IPU, make_staged_bytes, 16, MIB / 2 - 16 * KIB);
	check_charged(NODE_DDR, make_allocation, 2000, 64);
	check_charged(NODE_SPM0, make_allocation, 2000, 64);
}

TEST(allocation_past_the_users_limit_gives_enomem)
{
	int pool = xh2a_open(0, NODE_DDR);
	uint64_t address;

	set(0, "user_memory_mib", 2);
	xh2a_alloc(pool, 2 * MIB);
	CHECK_EQ(xh2a_try_alloc(pool, 1, &address), -ENOMEM);
	CHECK_HAS(file_read("/sys/class/xh2a_ctl/xh2a_ctl0/refusals"),
		  "user_memory_mib");
}
