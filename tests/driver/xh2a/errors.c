// SPDX-License-Identifier: MIT
/* What each kind of access to memory gives on a chip that cannot serve it. */
#include "common.h"

#define FREE_MEMORY (DDR_POOL + 16 * MIB)
#define BYTES 64

static uint8_t data[BYTES];

static int allocate(int fd)
{
	uint64_t address;

	return xh2a_try_alloc(fd, BYTES, &address);
}

static int copy_to_chip(int fd)
{
	return xh2a_write(fd, FREE_MEMORY, data, BYTES);
}

static int copy_to_host(int fd)
{
	return xh2a_read(fd, FREE_MEMORY, data, BYTES);
}

/* An odd source takes it through the host. */
static int copy_on_chip(int fd)
{
	return xh2a_copy(fd, ON_CHIP, FREE_MEMORY, FREE_MEMORY + MIB + 1,
			 BYTES);
}

static int fill(int fd)
{
	return xh2a_memset(fd, FREE_MEMORY, 1, BYTES);
}

/* Until the buffer is mapped, its host address is 0. */
static int fast_to_chip(int fd)
{
	return XH2A(fd, FAST_COPY_BUFFER, fast, .address = FREE_MEMORY,
		    .size = BYTES, .type = TO_CHIP);
}

static int fast_to_host(int fd)
{
	return XH2A(fd, FAST_COPY_BUFFER, fast, .address = FREE_MEMORY,
		    .size = BYTES, .type = TO_HOST);
}

static int write_byte(int fd)
{
	return XH2A(fd, SYS_RW, sys_rw, .address = FREE_MEMORY,
		    .type = XH2A_SYS_RW_WRITE);
}

static int load(int fd)
{
	return XH2A(fd, SYS_DUMPLOAD, sys_dumpload, .address = FREE_MEMORY,
		    .host = (uintptr_t)data, .size = BYTES,
		    .type = XH2A_SYS_LOAD);
}

static struct access {
	const char *name;
	int (*run)(int fd);
	enum node node;
	int if_held, if_drained;
} accesses[] = {
	{ "allocation", allocate, NODE_DDR, -EBUSY, -ESHUTDOWN },
	{ "copy to the chip", copy_to_chip, NODE_TRANSFER, -EBUSY, 0 },
	{ "copy to the host", copy_to_host, NODE_TRANSFER, 0, 0 },
	{ "copy on the chip", copy_on_chip, NODE_TRANSFER, -EBUSY, 0 },
	{ "fill", fill, NODE_TRANSFER, -EBUSY, 0 },
	{ "fast copy in", fast_to_chip, NODE_FAST, -EBUSY, -ESHUTDOWN },
	{ "fast copy out", fast_to_host, NODE_FAST, -EBUSY, -ESHUTDOWN },
	{ "write of a byte", write_byte, NODE_SYSTEM, -EBUSY, 0 },
	{ "load", load, NODE_SYSTEM, -EBUSY, 0 },
};

static void check_access(const struct access *access, int expected)
{
	int fd = xh2a_open(0, access->node);

	context("%s", access->name);
	CHECK_EQ(access->run(fd), expected);
	CHECK_SYS(close(fd));
}

static void check_group_is_refused(int expected)
{
	struct xh2a_client client = { .ipu = xh2a_open(0, NODE_IPU) };
	struct xh2a_group group = nop_group(&client, 1);

	context("group");
	CHECK_EQ(xh2a_execute(&group), expected);
}

TEST(chip_that_a_native_client_holds_takes_no_writes)
{
	int fd = chip_open(0);

	CHECK_OK(IOCTL(fd, EXCLUSIVE, exclusive, .enable = 1));
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++)
		check_access(&accesses[i], accesses[i].if_held);
	check_group_is_refused(-EBUSY);
	CHECK_OK(IOCTL(fd, EXCLUSIVE, exclusive, .enable = 0));
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++)
		check_access(&accesses[i], 0);
}

TEST(drained_chip_gives_a_new_process_no_memory_and_no_jobs)
{
	CHECK_OK(sysfs_write(0, "drained", "1"));
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++)
		check_access(&accesses[i], accesses[i].if_drained);
	check_group_is_refused(-ESHUTDOWN);
	CHECK_OK(sysfs_write(0, "drained", "0"));
	check_newcomer(0);
}

static void time_out(void *access)
{
	check_access(access, -ETIMEDOUT);
}

SCENARIO(transfer_that_aborts_three_times_fails_its_request)
{
	be_patient();
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		check_with_three_aborts(time_out, &accesses[i]);
		check_access(&accesses[i], 0);
	}
}
