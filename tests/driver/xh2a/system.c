// SPDX-License-Identifier: MIT
/* The system node. */
#include "common.h"

#define TELEMETRY 0x2007cff000ULL
#define EFUSE_COPY 0x7037f000
#define VERSION_WORDS 0x700003e4
#define CHIP_RESET 0x7000106c
#define RESET_KEY 0xdeadbeefdeadbeefULL

enum { READ_1, READ_2, READ_4, READ_8, WRITE_1, WRITE_2, WRITE_4, WRITE_8 };

static int sys_rw(int system, uint32_t type, uint64_t address, uint64_t data)
{
	return XH2A(system, SYS_RW, sys_rw, .address = address, .data = data,
		    .type = type);
}

static uint64_t sys_read(int system, uint32_t type, uint64_t address)
{
	struct xh2a_sys_rw arg = { .address = address,
				   .data = UINT64_MAX,
				   .type = type };

	CHECK_OK(try_ioctl(system, XH2A_SYS_RW, &arg));
	return arg.data;
}

static int dumpload(int system, uint32_t type, uint64_t address, void *data,
		    uint32_t size)
{
	return XH2A(system, SYS_DUMPLOAD, sys_dumpload, .address = address,
		    .host = (uintptr_t)data, .size = size, .type = type);
}

TEST(system_node_reads_and_writes_the_pools)
{
	int system = xh2a_open(0, NODE_SYSTEM);
	int transfer = xh2a_open(0, NODE_TRANSFER);
	uint8_t data[5000];

	for (enum node node = NODE_DDR; node <= NODE_SPM1; node++) {
		uint64_t a = xh2a_alloc(xh2a_open(0, node), sizeof(data));

		context("%s", xh2a_path(0, node));
		CHECK_OK(sys_rw(system, WRITE_8, a, 0x1122334455667788));
		CHECK(sys_read(system, READ_1, a + 5) == 0xffffffffffffff33);
		CHECK(sys_read(system, READ_2, a + 5) == 0xffffffffffff3344);
		CHECK(sys_read(system, READ_4, a + 5) == 0xffffffff11223344);
		CHECK(sys_read(system, READ_8, a + 5) == 0x1122334455667788);
		CHECK_OK(sys_rw(system, WRITE_4, a + 5, 0x99aabbccdd));
		CHECK_OK(sys_rw(system, WRITE_2, a + 3, 0x99eeff));
		CHECK_OK(sys_rw(system, WRITE_1, a + 1, 0x9900));
		CHECK(sys_read(system, READ_8, a) == 0xaabbccddeeff0088);
		CHECK_EQ(sys_rw(system, WRITE_8 + 1, a, 0), -EINVAL);

		xh2a_fill(transfer, a, sizeof(data), 1);
		CHECK_OK(dumpload(system, 0, a, data, sizeof(data)));
		CHECK(pattern_matches(data, sizeof(data), 1));
		pattern_fill(data, sizeof(data), 2);
		CHECK_OK(dumpload(system, 1, a, data, sizeof(data)));
		CHECK(xh2a_matches(transfer, a, sizeof(data), 2));
		CHECK_EQ(dumpload(system, 0, a, data, 0x80000000), -EINVAL);
		/* The vendor's reports no failure of the copy. */
		CHECK_EQ(dumpload(system, 0, a, (void *)BAD_POINTER, 64),
			 -EFAULT);
	}
}

/* The vendor's reads and writes any address. */
TEST(system_node_only_reads_identity_telemetry_and_dumps)
{
	static const uint64_t readable[] = {
		TELEMETRY,	   EFUSE_COPY,	VERSION_WORDS,
		VERSION_WORDS + 8, SPM_BASE(0), SPM_BASE(1) + SPM_DUMP_SIZE - 4,
	};
	static const uint64_t closed[] = {
		CHIP_RESET - 4, VERSION_WORDS - 4, VERSION_WORDS + 12,
		0x70030080,	0x2000000000,	   0x2007d00000
	};
	int system = xh2a_open(0, NODE_SYSTEM);
	int64_t refused = file_number(REFUSED), resets = model_resets(0);
	uint32_t word = 3, block[8];

	CHECK_EQ((uint32_t)sys_read(system, READ_4, TELEMETRY), 0x58483241);
	CHECK_OK(dumpload(system, 0, TELEMETRY, block, sizeof(block)));
	CHECK_EQ(block[0], 0x58483241);
	CHECK_EQ(block[7], 45000);

	for (size_t i = 0; i < ARRAY_SIZE(readable); i++) {
		uint64_t at = readable[i];

		context("%#llx", (unsigned long long)at);
		CHECK_OK(dumpload(system, 0, at, block, 4));
		CHECK_EQ((uint32_t)sys_read(system, READ_4, at), block[0]);
		CHECK_EQ(sys_rw(system, WRITE_4, at, word), -EPERM);
		CHECK_EQ(dumpload(system, 1, at, &word, 4), -EPERM);
		CHECK_EQ(file_number(REFUSED), refused += 2);
	}
	for (size_t i = 0; i < ARRAY_SIZE(closed); i++) {
		uint64_t at = closed[i];

		context("%#llx", (unsigned long long)at);
		CHECK_EQ(sys_rw(system, READ_4, at, 0), -EPERM);
		CHECK_EQ(sys_rw(system, WRITE_4, at, word), -EPERM);
		CHECK_EQ(dumpload(system, 0, at, block, 4), -EPERM);
		CHECK_EQ(dumpload(system, 1, at, &word, 4), -EPERM);
		CHECK_EQ(file_number(REFUSED), refused += 4);
	}
	CHECK_EQ(model_resets(0), resets);
}

/* Version 1.5.0 of the vendor's driver refuses both; version 0.7.0 did this. */
TEST(older_link_requests_give_back_what_was_stored)
{
	int32_t stored[5] = { 1, 2, 3, 4, 5 }, got[5] = { 0 };
	int system;

	xh2a_load();
	CHECK_OK(unload("m50_xh2a"));
	system = xh2a_open(0, NODE_SYSTEM);
	CHECK_EQ(try_ioctl(system, XH2A_SYS_CTC_GET, got), -EOPNOTSUPP);
	CHECK_OK(try_ioctl(system, XH2A_SYS_CTC_SET, stored));
	CHECK_OK(try_ioctl(xh2a_open(0, NODE_SYSTEM), XH2A_SYS_CTC_GET, got));
	CHECK(!memcmp(got, stored, sizeof(got)));
	CHECK_EQ(try_ioctl(xh2a_open(1, NODE_SYSTEM), XH2A_SYS_CTC_GET, got),
		 -EOPNOTSUPP);
}

static int reset_chip(int system, uint64_t key)
{
	return try_ioctl(system, XH2A_SYS_FULLCHIP_RESET, &key);
}

static void reset_chip_as_a_user(void *system)
{
	become_user(1000);
	CHECK_EQ(reset_chip(*(int *)system, RESET_KEY), -EPERM);
	CHECK_EQ(sys_rw(*(int *)system, WRITE_4, CHIP_RESET, 1), -EPERM);
}

/* The vendor's needs no privilege. */
TEST(full_chip_reset_needs_the_key_and_cap_sys_admin)
{
	struct xh2a_client client = xh2a_client_open(0);
	int64_t resets = model_counter(0, "chip_resets");
	int system = xh2a_open(0, NODE_SYSTEM);

	CHECK_EQ(reset_chip(system, 0), -EINVAL);
	CHECK_OK(child_wait(child_start(reset_chip_as_a_user, &system)));
	xh2a_check_works(&client);
	CHECK_EQ(model_counter(0, "chip_resets"), resets);

	CHECK_OK(reset_chip(system, RESET_KEY));
	CHECK_EQ(model_counter(0, "chip_resets"), resets + 1);
	CHECK_SYSFS(0, "state", "ready");
	check_told_of_loss(&client);
	CHECK_OK(sys_rw(system, WRITE_4, CHIP_RESET, 1));
	CHECK_EQ(model_counter(0, "chip_resets"), resets + 2);
	check_newcomer(0);
}
