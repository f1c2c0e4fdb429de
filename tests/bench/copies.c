// SPDX-License-Identifier: MIT
/* Large copies from and to ordinary pointers. */
#include <sys/mman.h>

#include "bench.h"

#define SIZE (64 * MIB)
#define TURNS (3ULL * ROUNDS)
/*
 * TCG's TLB is direct-mapped, and spans this much at the least. A copy between pages
 * that share an entry is four times slower, so the data lies half a span off the
 * driver's stages, which are aligned.
 */
#define TLB_SPAN (256 * KIB)

static uint8_t *memory_new(int flags)
{
	size_t skew = flags & MAP_HUGETLB ? 0 : TLB_SPAN;
	uint8_t *data = mmap(NULL, SIZE + skew, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	CHECK(data != MAP_FAILED);
	if (!(flags & MAP_HUGETLB)) {
		size_t page = getpagesize(), pages = SIZE / page;

		CHECK_SYS(madvise(data, SIZE + skew, MADV_NOHUGEPAGE));
		data += (TLB_SPAN / 2 - (uintptr_t)data) % TLB_SPAN;
		/* Touched out of order, small pages lie apart. */
		for (size_t i = 0; i < pages; i++)
			data[i * 257 % pages * page] = 1;
	}
	pattern_fill(data, SIZE, 1);
	return data;
}

static double timed_copy(const struct bo *bo, uint8_t *data, bool out)
{
	int64_t start = now_ns();

	CHECK_OK(out ? bo_read(bo, 0, data, SIZE) :
		       bo_write(bo, 0, data, SIZE));
	return now_ns() - start;
}

static void measure(const char *name, const struct bo *bo, uint8_t *data,
		    bool out, const uint8_t *huge)
{
	int64_t direct = sysfs_number(CHIP, "stats/direct_bytes");
	struct samples rate = { 0 }, ratio = { 0 };

	for (size_t round = 0; round < TURNS; round++) {
		double ns = 0, bare_ns = 0;

		ON_EACH_CPU(cpu) {
			ns += timed_copy(bo, data, out) / CPUS;
			bare_ns += bare_copy(huge, SIZE) / CPUS;
		}
		sample(&rate, SIZE / ns * SECOND);
		sample(&ratio, bare_ns / ns);
	}
	direct = sysfs_number(CHIP, "stats/direct_bytes") - direct;

	CHECK(bo_matches(bo, 1));
	figure_range(key("copy_%s_bytes_per_s", name), &rate);
	figure_range(key("copy_%s_vs_bare", name), &ratio);
	figure(key("copy_%s_direct_share", name),
	       (double)direct / (TURNS * CPUS * SIZE));
}

TEST(copies)
{
	struct bo bo = bo_device(chip_open(CHIP), SIZE);
	uint8_t *huge, *scattered;

	CHECK_OK(file_write("/proc/sys/vm/nr_hugepages", "%llu",
			    SIZE / (2 * MIB)));
	huge = memory_new(MAP_HUGETLB);
	scattered = memory_new(0);
	bare_take(CHIP_BARE);

	/* The model takes host memory when a page is first written. */
	bare_copy(huge, SIZE);
	timed_copy(&bo, huge, false);

	measure("in_contiguous", &bo, huge, false, huge);
	measure("in_scattered", &bo, scattered, false, huge);
	measure("out", &bo, scattered, true, huge);
	CHECK_OK(file_write("/proc/sys/vm/nr_hugepages", "0"));
}
