// SPDX-License-Identifier: MIT
/* The three allocators. */
#include "common.h"

static const struct pool_facts {
	enum node node;
	uint64_t start, total, unit;
	struct {
		uint64_t size, alignment;
	} allocations[4];
} pools[] = {
	{ NODE_DDR,
	  DDR_POOL,
	  12451840 * KIB,
	  4096,
	  { { 1, 4096 }, { 4097, 8192 }, { 20480, 32768 }, { MIB + 1, MIB } } },
	{ NODE_SPM0,
	  0x80002000,
	  1016 * KIB,
	  64,
	  { { 1, 64 }, { 65, 128 }, { 320, 512 }, { 4097, 4096 } } },
	{ NODE_SPM1,
	  0x80402000,
	  1016 * KIB,
	  64,
	  { { 1, 64 }, { 65, 128 }, { 320, 512 }, { 4097, 4096 } } },
};

static void for_each_pool(void (*check)(const struct pool_facts *, int pool))
{
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		int pool = xh2a_open(0, pools[i].node);

		context("%s", xh2a_path(0, pools[i].node));
		check(&pools[i], pool);
	}
}

static void check_geometry(const struct pool_facts *facts, int pool)
{
	struct xh2a_pool_info info = xh2a_pool_info(pool);

	CHECK_EQ(info.start, facts->start);
	CHECK_EQ(info.total, facts->total);
	CHECK_LE(info.free, info.total);
	CHECK_LE(info.max_free, info.free);
	CHECK_GE(info.max_free, info.free / 2);
	xh2a_alloc(pool, 1);
	CHECK_EQ(xh2a_pool_info(pool).free, info.free - facts->unit);

	/* Twice, with a unit in between, so that none is aligned by luck. */
	for (size_t i = 0; i < 2 * ARRAY_SIZE(facts->allocations); i++) {
		uint64_t size = facts->allocations[i / 2].size;
		uint64_t address = xh2a_alloc(pool, size);

		CHECK_EQ(address % facts->allocations[i / 2].alignment, 0);
		CHECK_GE(address, facts->start);
		CHECK_LE(address + size, facts->start + facts->total);
		xh2a_alloc(pool, 1);
	}
}

TEST(pools_have_their_places_units_and_alignments)
{
	for_each_pool(check_geometry);
}

static void check_errors(const struct pool_facts *facts, int pool)
{
	uint64_t before = xh2a_pool_info(pool).free;
	uint64_t held = xh2a_alloc(pool, 2 * facts->unit), address;
	int other = xh2a_open(0, facts->node);

	CHECK_EQ(xh2a_try_alloc(pool, 0, &address), -EINVAL);
	CHECK_EQ(xh2a_try_alloc(pool, facts->total + 1, &address), -EINVAL);
	CHECK_EQ(xh2a_try_alloc(pool, UINT64_MAX, &address), -EINVAL);
	CHECK_EQ(xh2a_try_alloc(pool, facts->total, &address), -ENOMEM);
	CHECK_EQ(try_ioctl(pool, XH2A_ALLOCATOR_ALLOC, (void *)BAD_POINTER),
		 -EFAULT);

	CHECK_EQ(xh2a_free(pool, held + facts->unit), -EINVAL);
	CHECK_EQ(xh2a_free(other, held), -EINVAL);
	CHECK_OK(xh2a_free(pool, held));
	CHECK_EQ(xh2a_free(pool, held), -EINVAL);
	CHECK_EQ(xh2a_pool_info(pool).free, before);

	xh2a_alloc(other, 3 * facts->unit);
	CHECK_EQ(xh2a_pool_info(pool).free, before - 3 * facts->unit);
	CHECK_SYS(close(other));
	CHECK_EQ(xh2a_pool_info(pool).free, before);
}

TEST(pools_refuse_bad_sizes_and_addresses)
{
	for_each_pool(check_errors);
}

static void check_cleared(const struct pool_facts *facts, int pool)
{
	int transfer = xh2a_open(0, NODE_TRANSFER);
	uint8_t data[8192];
	uint64_t address = xh2a_alloc(pool, sizeof(data));

	(void)facts;
	CHECK_OK(xh2a_free(pool, address));
	/* Memory need not be allocated to be written. */
	xh2a_fill(transfer, address, sizeof(data), 1);
	CHECK_EQ(xh2a_alloc(pool, sizeof(data)), address);
	CHECK_OK(xh2a_read(transfer, address, data, sizeof(data)));
	CHECK(all_bytes(data, sizeof(data), 0));
}

/* The vendor's keeps what it held. */
TEST(new_memory_reads_as_zero)
{
	for_each_pool(check_cleared);
}

TEST(ddr_pool_is_shared_with_native_clients)
{
	int pool = xh2a_open(0, NODE_DDR);
	uint64_t before = xh2a_pool_info(pool).free;
	int64_t used = sysfs_number(0, "memory_used");
	struct bo bo = bo_device(chip_open(0), MIB);
	uint64_t address = xh2a_alloc(pool, MIB);

	CHECK(llabs((int64_t)(address - CHIP_VIEW(bo.addr))) >= (int64_t)MIB);
	CHECK_EQ(xh2a_pool_info(pool).free, before - 2 * MIB);
	CHECK_EQ(sysfs_number(0, "memory_used"), used + 2 * MIB);
	CHECK_EQ(xh2a_free(pool, CHIP_VIEW(bo.addr)), -EINVAL);
}

/* The vendor's gives the memory to the next caller, and the kernel writes over it. */
TEST(memory_freed_under_a_running_group_is_not_reused)
{
	const uint64_t size = 8192;
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_client other = xh2a_client_open(0);
	uint64_t from = xh2a_alloc(client.ddr, size);
	int native = chip_open(0);

	xh2a_fill(client.transfer, from, size, 1);
	for (int by_close = 0; by_close < 2; by_close++) {
		uint64_t before = xh2a_pool_info(client.ddr).free, next;
		struct xh2a_group group = nop_group(&client, 1);
		int pool = xh2a_open(0, NODE_DDR);
		uint64_t to = xh2a_alloc(pool, size);
		struct bo bo;

		context(by_close ? "by a close" : "by a free");
		xh2a_move(&group, to, from, size);
		start_held(&group, 1);
		CHECK_OK(by_close ? close(pool) : xh2a_free(pool, to));
		next = xh2a_alloc(other.ddr, size);
		bo = bo_device(native, size);
		xh2a_fill(other.transfer, next, size, 2);
		bo_fill(&bo, 3);

		fault(0, "ipu-release");
		CHECK_OK(xh2a_finish(&group));
		CHECK(xh2a_matches(other.transfer, next, size, 2));
		CHECK(bo_matches(&bo, 3));
		CHECK_OK(xh2a_free(other.ddr, next));
		bo_free(&bo);
		WAIT_UNTIL(xh2a_pool_info(client.ddr).free == before);
	}
}

static void allocate_what_is_held_back(void *unused)
{
	(void)unused;
	xh2a_alloc(xh2a_open(0, NODE_SPM1), SPM_POOL_SIZE / 2 + 4096);
}

TEST(allocation_without_room_waits_for_freed_memory)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = nop_group(&client, 2);
	int pool = xh2a_open(0, NODE_SPM1);
	uint64_t address = xh2a_alloc(pool, SPM_POOL_SIZE / 2);
	pid_t pid;

	start_held(&group, 2);
	CHECK_OK(xh2a_free(pool, address));
	pid = start_blocked(allocate_what_is_held_back, NULL,
			    XH2A_ALLOCATOR_ALLOC);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&group));
	CHECK_OK(child_wait(pid));
}

TEST(freed_memory_does_not_wait_for_later_groups)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group first = nop_group(&client, 1);
	struct xh2a_group later = nop_group(&client, 2);
	uint64_t before = xh2a_pool_info(client.ddr).free;
	uint64_t address = xh2a_alloc(client.ddr, 4096);

	start_held(&first, 1);
	CHECK_OK(xh2a_free(client.ddr, address));
	fault(0, "ipu-hold");
	xh2a_start(&later);
	model_wait(0, "busy_tiles", 8);
	fault(0, "ipu-hold 0xf0");
	CHECK_OK(xh2a_finish(&first));
	WAIT_UNTIL(xh2a_pool_info(client.ddr).free == before);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&later));
}
