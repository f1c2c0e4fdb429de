// SPDX-License-Identifier: MIT
/* What a long copy costs in transfers, pinned pages and bounce buffers. */
#include <signal.h>
#include <sys/mman.h>

#include "harness.h"

#define LONG_COPY (64 * MIB)
#define SHORT_RUN (64 * KIB)
#define SWIOTLB_SLOT (2 * KIB)

static int64_t transfers_to_read(const struct bo *bo, uint64_t size)
{
	int64_t before = model_counter(0, "dma_transfers");
	void *data = malloc(size);

	CHECK(data);
	CHECK_OK(bo_read(bo, 0, data, size));
	free(data);
	return model_counter(0, "dma_transfers") - before;
}

/* A stage is smaller while the host has no such run of pages at hand. */
TEST(only_a_long_read_goes_in_large_transfers)
{
	struct bo bo = bo_device(chip_open(0), LONG_COPY);

	WAIT_UNTIL(transfers_to_read(&bo, LONG_COPY) == LONG_COPY / MIB);
	CHECK_GE(transfers_to_read(&bo, 8 * MIB), 8 * MIB / (256 * KIB));
}

/* The same few pages again and again, so that no run of them is long. */
static uint8_t *map_scattered(uint64_t size)
{
	int fd = CHECK_SYS(memfd_create("run", 0));
	uint8_t *data =
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(data != MAP_FAILED);
	CHECK_SYS(ftruncate(fd, SHORT_RUN));
	for (uint64_t at = 0; at < size; at += SHORT_RUN)
		CHECK(mmap(data + at, SHORT_RUN, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
			   0) != MAP_FAILED);
	return data;
}

static int64_t bytes_ever_pinned(void)
{
	static const char key[] = "nr_foll_pin_acquired ";
	const char *line = strstr(file_read("/proc/vmstat"), key);

	CHECK(line);
	return strtoll(line + strlen(key), NULL, 10) * getpagesize();
}

/*
 * It tries 2 MiB at 0, 2, 6, 14, 30 and 62 MiB. The kernel's count lags a little. An IOMMU
 * would join the pages.
 */
TEST(no_iommu_scattered_pages_are_pinned_ever_more_rarely)
{
	struct bo bo = bo_device(chip_open(0), LONG_COPY);
	int64_t staged = sysfs_number(0, "stats/staged_bytes"), pinned;
	uint8_t *data = map_scattered(LONG_COPY), last[SHORT_RUN];

	pattern_fill(data, SHORT_RUN, 1);
	pinned = -bytes_ever_pinned();
	CHECK_OK(bo_write(&bo, 0, data, LONG_COPY));
	pinned += bytes_ever_pinned();

	CHECK_GE(pinned, 4 * MIB);
	CHECK_LE(pinned, 20 * MIB);
	CHECK_EQ(sysfs_number(0, "stats/staged_bytes") - staged, LONG_COPY);
	CHECK_OK(bo_read(&bo, LONG_COPY - SHORT_RUN, last, SHORT_RUN));
	CHECK(pattern_matches(last, SHORT_RUN, 1));
}

static void read_for_ever(void *bo)
{
	for (;;)
		transfers_to_read(bo, LONG_COPY);
}

static int64_t bounced_bytes(void)
{
	return swiotlb_used() * SWIOTLB_SLOT;
}

/* It has four stages. */
TEST(bounced_long_read_leaves_the_swiotlb_free)
{
	struct bo bo = bo_device(chip_open(0), LONG_COPY);
	int64_t before = bounced_bytes(), stage = 256 * KIB, used;
	pid_t reader = child_start(read_for_ever, &bo);

	for (int i = 0; i < 200; i++) {
		WAIT_UNTIL((used = bounced_bytes() - before) >= stage);
		CHECK_LE(used, 8 * stage);
	}
	CHECK_SYS(kill(reader, SIGKILL));
	CHECK_EQ(child_wait(reader), -SIGKILL);
}
