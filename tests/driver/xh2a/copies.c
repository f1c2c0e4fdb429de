// SPDX-License-Identifier: MIT
/* The transfer and fast-memory nodes. */
#include <sys/mman.h>

#include "common.h"

#define GUARD 64
#define BACKGROUND 0xa5
#define LARGEST (5 * MIB + 3)
#define FAST_SIZE (2 * MIB)
#define FIRMWARE_SRAM 0x70300000

#define FAST(fd, NAME, ...) XH2A(fd, FAST_##NAME, fast, __VA_ARGS__)

/* The vendor's MEMSET writes too much in the case of 257 bytes. */
static const struct shape {
	uint64_t size, from, to;
} shapes[] = {
	{ 1, 0, 0 },   { 7, 3, 5 },    { 255, 1, 1 },	 { 256, 0, 0 },
	{ 257, 0, 1 }, { 4099, 5, 3 }, { 65537, 8, 16 }, { LARGEST, 1, 9 },
};

static void check_guards(const uint8_t *area, const struct shape *shape)
{
	CHECK(all_bytes(area, GUARD + shape->to, BACKGROUND));
	CHECK(all_bytes(area + GUARD + shape->to + shape->size,
			GUARD - shape->to, BACKGROUND));
}

static void check_shape(const struct shape *s, const char *command)
{
	struct xh2a_client c = xh2a_client_open(0);
	uint64_t span = s->size + 2 * GUARD, at = GUARD + s->to;
	uint64_t a = xh2a_alloc(c.ddr, span), b = xh2a_alloc(c.ddr, span);
	uint8_t *in = shared_alloc(span), *out = shared_alloc(span);

	context("%llu bytes", (unsigned long long)s->size);
	pattern_fill(in + s->from, s->size, s->size);
	memset(out, BACKGROUND, span);
	CHECK_OK(xh2a_write(c.transfer, b, out, span));
	CHECK_OK(xh2a_write(c.transfer, b + at, in + s->from, s->size));
	CHECK_OK(xh2a_read(c.transfer, b, out, span));
	CHECK(!memcmp(out + at, in + s->from, s->size));
	check_guards(out, s);

	CHECK_OK(xh2a_write(c.transfer, a, in, span));
	memset(out, BACKGROUND, span);
	CHECK_OK(xh2a_read(c.transfer, a + s->from, out + at, s->size));
	CHECK(!memcmp(out + at, in + s->from, s->size));
	check_guards(out, s);

	if (command)
		fault(0, "%s", command);
	/* Only the low byte of the value counts. */
	CHECK_OK(xh2a_memset(c.transfer, b + at, 0x1234, s->size));
	CHECK_OK(xh2a_read(c.transfer, b, out, span));
	CHECK(all_bytes(out + at, s->size, 0x34));
	check_guards(out, s);

	if (command)
		fault(0, "%s", command);
	CHECK_OK(xh2a_copy(c.transfer, ON_CHIP, b + at, a + s->from, s->size));
	CHECK_OK(xh2a_read(c.transfer, b, out, span));
	CHECK(!memcmp(out + at, in + s->from, s->size));
	check_guards(out, s);
	xh2a_client_close(&c);
}

TEST(copies_and_fills_move_just_their_bytes)
{
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		check_shape(&shapes[i], NULL);
}

/* System DMA takes 8 MiB at a time, and the host's staging buffers 128 KiB. */
TEST(copies_and_fills_on_the_chip_outlast_an_abort)
{
	int64_t resets = model_resets(0);

	check_shape(&(struct shape){ 8 * MIB + 13, 3, 1 }, NULL);
	check_shape(&(struct shape){ 300 * KIB + 5, 7, 2 }, "sysdma-abort");
	CHECK_EQ(model_resets(0), resets);
	/* This forgives the engine its faults. */
	chip_reset(chip_open(0), 0);
}

TEST(copies_go_through_both_spms)
{
	struct xh2a_client c = xh2a_client_open(0);
	uint64_t from = xh2a_alloc(c.ddr, 1000), to = xh2a_alloc(c.ddr, 1000);

	for (enum node node = NODE_SPM0; node <= NODE_SPM1; node++) {
		uint64_t spm = xh2a_alloc(xh2a_open(0, node), 1000);

		xh2a_fill(c.transfer, spm, 1000, 1);
		CHECK(xh2a_matches(c.transfer, spm, 1000, 1));
		xh2a_fill(c.transfer, from, 1000, node + 1);
		CHECK_OK(xh2a_copy(c.transfer, ON_CHIP, spm, from, 1000));
		CHECK_OK(xh2a_copy(c.transfer, ON_CHIP, to, spm, 1000));
		CHECK(xh2a_matches(c.transfer, to, 1000, node + 1));
	}
}

TEST(copy_may_span_allocations_and_free_memory)
{
	struct xh2a_client c = xh2a_client_open(0);
	struct xh2a_client other = xh2a_client_open(0);
	uint64_t first = xh2a_alloc(c.ddr, MIB);

	/* The first place that fits is taken. */
	CHECK_EQ(xh2a_alloc(other.ddr, MIB), first + MIB);
	xh2a_fill(c.transfer, first + MIB - 100, MIB + 200, 1);
	CHECK(xh2a_matches(other.transfer, first + MIB - 100, MIB + 200, 1));
}

TEST(copies_refuse_bad_ranges_and_pointers)
{
	struct xh2a_client c = xh2a_client_open(0);
	uint64_t end = DDR_POOL + xh2a_pool_info(c.ddr).total;
	uint64_t a = xh2a_alloc(c.ddr, MIB);
	uint8_t data[64] = { 0 };

	xh2a_fill(c.transfer, a, 4096, 1);
	CHECK_EQ(xh2a_write(c.transfer, end - 8, data, 16), -EINVAL);
	CHECK_EQ(xh2a_read(c.transfer, DDR_POOL - 8, data, 16), -EINVAL);
	CHECK_EQ(xh2a_read(c.transfer, a, data, -a), -EINVAL);
	CHECK_EQ(xh2a_memset(c.transfer, end - 8, 0, 16), -EINVAL);
	CHECK_EQ(xh2a_write(c.transfer, SPM_BASE(0) + MIB - 8, data, 16),
		 -EINVAL);
	CHECK_OK(xh2a_read(c.transfer, FIRMWARE_SRAM, data, 0));
	CHECK_EQ(xh2a_copy(c.transfer, ON_CHIP, a + 100, a, 1000), -EINVAL);
	CHECK_EQ(xh2a_copy(c.transfer, FROM_PEER, end, 0, 16), -EINVAL);
	CHECK_EQ(xh2a_copy(c.transfer, TO_PEER, 0, end, 16), -EINVAL);
	CHECK_OK(xh2a_copy(c.transfer, 5, a, a + 2048, 64));
	CHECK(xh2a_matches(c.transfer, a, 4096, 1));

	/* Small and large copies take different ways. */
	for (uint64_t size = 64; size <= MIB; size *= 128) {
		CHECK_EQ(xh2a_copy(c.transfer, TO_CHIP, a, BAD_POINTER, size),
			 -EFAULT);
		CHECK_EQ(xh2a_copy(c.transfer, TO_HOST, BAD_POINTER, a, size),
			 -EFAULT);
	}
}

/* The vendor's reach any memory. */
TEST(copies_do_not_reach_native_buffers_or_the_drivers)
{
	struct xh2a_client c = xh2a_client_open(0);
	struct bo bo = bo_device(chip_open(0), 8192);
	const uint64_t places[] = { CHIP_VIEW(bo.addr), CHIP_VIEW(bo.addr) - 8,
				    CHIP_VIEW(bo.addr) + bo.size - 8,
				    DDR_POOL };
	int system = xh2a_open(0, NODE_SYSTEM), fast = xh2a_open(0, NODE_FAST);
	uint64_t own = xh2a_alloc(c.ddr, MIB);
	uint8_t data[16] = { 0 };

	bo_fill(&bo, 1);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		uint64_t at = places[i];

		context("place %zu", i);
		CHECK_EQ(xh2a_write(c.transfer, at, data, 16), -EPERM);
		CHECK_EQ(xh2a_read(c.transfer, at, data, 16), -EPERM);
		CHECK_EQ(xh2a_memset(c.transfer, at, 0, 16), -EPERM);
		CHECK_EQ(xh2a_copy(c.transfer, ON_CHIP, at, own, 16), -EPERM);
		CHECK_EQ(xh2a_copy(c.transfer, ON_CHIP, own, at, 16), -EPERM);
		for (uint32_t type = 0; type < 2; type++) {
			CHECK_EQ(FAST(fast, COPY_BUFFER, .address = at,
				      .size = 16, .type = type),
				 -EPERM);
			CHECK_EQ(XH2A(system, SYS_DUMPLOAD, sys_dumpload,
				      .address = at, .host = (uintptr_t)data,
				      .size = 16, .type = type),
				 -EPERM);
		}
	}
	for (uint32_t type = 0; type < 8; type++)
		CHECK_EQ(XH2A(system, SYS_RW, sys_rw, .address = places[0],
			      .type = type),
			 -EPERM);
	CHECK(bo_matches(&bo, 1));
	CHECK(all_bytes(data, sizeof(data), 0));
}

/* The vendor's take raw bus addresses, and give out that of BAR2. */
TEST(peer_copies_and_membar_are_refused)
{
	struct xh2a_client c = xh2a_client_open(0);
	int64_t refused = file_number(REFUSED);
	int64_t transfers = model_counter(0, "dma_started");
	const uint32_t peers[] = { xh2a_number(0), xh2a_number(1), 200 };

	CHECK_EQ(xh2a_copy(c.transfer, FROM_PEER, c.code, 0, 64), -EOPNOTSUPP);
	CHECK_EQ(xh2a_copy(c.transfer, TO_PEER, 0, c.code, 64), -EOPNOTSUPP);
	CHECK_EQ(model_counter(0, "dma_started"), transfers);
	for (uint64_t type = 0; type <= 5; type++) {
		uint64_t arg[4] = { c.code, 0, 0, type };

		CHECK_EQ(try_ioctl(c.transfer, XH2A_TRANSFER_MEMBAR, arg),
			 type < 5 ? -EOPNOTSUPP : -EINVAL);
		CHECK_EQ(arg[1], 0);
	}
	CHECK_GE(file_number(REFUSED), refused + 7);

	for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
		struct xh2a_p2p_status arg = {
			.from_chip = peers[0],
			.to_chip = peers[i],
		};

		CHECK_OK(try_ioctl(c.transfer, XH2A_TRANSFER_P2P_STATUS, &arg));
		CHECK_EQ(arg.status, 2);
	}
}

static uint8_t *fast_map(int fast, size_t size, off_t offset)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fast,
		    offset);
}

static uint8_t *fast_alloc(int fast, uint8_t *base, uint64_t size)
{
	struct xh2a_fast arg = { .size = size };

	CHECK_OK(try_ioctl(fast, XH2A_FAST_ALLOC_BUFFER, &arg));
	CHECK_LE(arg.host - (uintptr_t)base, FAST_SIZE - size);
	return base + (arg.host - (uintptr_t)base);
}

static int fast_copy(int fast, uint32_t type, uint64_t address,
		     const uint8_t *data, uint64_t size)
{
	return FAST(fast, COPY_BUFFER, .address = address,
		    .host = (uintptr_t)data, .size = size, .type = type);
}

TEST(fast_memory_is_mapped_sliced_and_copied)
{
	struct xh2a_client c = xh2a_client_open(0);
	struct xh2a_fast arg = { 0 };
	uint64_t a = xh2a_alloc(c.ddr, 5000);
	int fast = xh2a_open(0, NODE_FAST);
	uint8_t *base, *slice;

	CHECK(fast_map(fast, FAST_SIZE + 4096, 0) == MAP_FAILED);
	CHECK_EQ(errno, EINVAL);
	base = fast_map(fast, FAST_SIZE, 0);
	CHECK(base != MAP_FAILED);
	CHECK_OK(try_ioctl(fast, XH2A_FAST_GET_VADDR, &arg));
	CHECK_EQ(arg.host, (uintptr_t)base);
	CHECK_EQ(arg.size, FAST_SIZE);

	fast_alloc(fast, base, 1);
	slice = fast_alloc(fast, base, 5000);
	CHECK(slice != base && (slice - base) % 4096 == 0);
	pattern_fill(slice, 5000, 1);
	CHECK_OK(fast_copy(fast, TO_CHIP, a, slice, 5000));
	CHECK(xh2a_matches(c.transfer, a, 5000, 1));
	xh2a_fill(c.transfer, a, 5000, 2);
	CHECK_OK(fast_copy(fast, TO_HOST, a, slice, 5000));
	CHECK(pattern_matches(slice, 5000, 2));

	CHECK_EQ(fast_copy(fast, TO_CHIP, DDR_POOL - 8, slice, 16), -EINVAL);
	CHECK_EQ(fast_copy(fast, TO_CHIP, a, base + FAST_SIZE + 8, 16),
		 -EINVAL);
	/* The vendor's does not check the end. */
	CHECK_EQ(fast_copy(fast, TO_HOST, a, base + FAST_SIZE - 8, 16),
		 -EINVAL);
	CHECK_OK(fast_copy(fast, 2, a, base, 64));
	CHECK(xh2a_matches(c.transfer, a, 5000, 2));

	CHECK_EQ(FAST(fast, ALLOC_BUFFER, .size = 0), -ENOMEM);
	CHECK_EQ(FAST(fast, ALLOC_BUFFER, .size = FAST_SIZE), -ENOMEM);
	CHECK_EQ(FAST(fast, ALLOC_BUFFER, .size = 2 * FAST_SIZE), -EINVAL);
	CHECK_EQ(FAST(fast, FREE_BUFFER, .host = 0), -EINVAL);
	CHECK_EQ(FAST(fast, FREE_BUFFER, .host = (uintptr_t)base + FAST_SIZE),
		 -EINVAL);
	CHECK_OK(FAST(fast, FREE_BUFFER, .host = (uintptr_t)slice));
	CHECK_EQ(FAST(fast, FREE_BUFFER, .host = (uintptr_t)slice), -EINVAL);
}

/* The vendor's has one buffer for all. */
TEST(fast_memory_belongs_to_its_file)
{
	int first = xh2a_open(0, NODE_FAST), second = xh2a_open(0, NODE_FAST);
	uint8_t *a = fast_map(first, FAST_SIZE, 0);
	uint8_t *b = fast_map(second, FAST_SIZE, 0), *again;

	CHECK(a != MAP_FAILED && b != MAP_FAILED);
	CHECK(fast_alloc(first, a, FAST_SIZE) == a);
	CHECK(fast_alloc(second, b, FAST_SIZE) == b);
	pattern_fill(a, 64 * KIB, 1);
	CHECK(all_bytes(b, 64 * KIB, 0));

	/* The offset is ignored, and a mapping outlasts its file. */
	again = fast_map(first, 64 * KIB, getpagesize());
	CHECK(again != MAP_FAILED);
	CHECK_SYS(close(first));
	CHECK(pattern_matches(again, 64 * KIB, 1));
}

static void write_three_free_bytes(void *address)
{
	CHECK_OK(xh2a_write(xh2a_open(0, NODE_TRANSFER), *(uint64_t *)address,
			    "abc", 3));
}

SCENARIO(copy_into_free_memory_leaves_native_buffers_aligned)
{
	int fd = chip_open(0);
	struct bo bo = bo_device(fd, MIB);
	uint64_t address = CHIP_VIEW(bo.addr) + MIB;
	pid_t writer;

	be_patient();
	fault(0, "dma-stuck 1 --until release");
	writer = child_start(write_three_free_bytes, &address);
	model_wait(0, "dma_active", 1);
	CHECK_EQ(bo_device(fd, MIB).addr, bo.addr + MIB + 4096);
	fault(0, "clear");
	CHECK_OK(child_wait(writer));
}
