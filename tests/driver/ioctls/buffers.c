// SPDX-License-Identifier: MIT
/* INFO, and buffers: making, copying, mapping, losing and freeing them. */
#include <signal.h>
#include <sys/mman.h>

#include "harness.h"

#define PAGE 4096

static uint8_t *map_anonymous(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

TEST(info_agrees_with_sysfs)
{
	int fd = chip_open(0);
	struct drm_m50_info info = chip_info(fd);
	char name[16] = "";
	struct drm_version version = { .name = name,
				       .name_len = sizeof(name) - 1 };

	CHECK_EQ(info.state, M50_STATE_READY);
	CHECK_EQ(info.memory_total, sysfs_number(0, "memory_total"));
	CHECK_EQ(info.memory_used, sysfs_number(0, "memory_used"));
	CHECK_EQ(info.generation, sysfs_number(0, "generation"));
	CHECK_EQ(info.reset_count, sysfs_number(0, "reset_count"));
	CHECK_EQ(info.core_mask, sysfs_number(0, "core_mask"));
	CHECK_EQ(info.subsystem_vendor, sysfs_number(0, "subsystem_vendor"));
	CHECK_EQ(info.subsystem_device, sysfs_number(0, "subsystem_device"));
	CHECK_EQ(info.features, M50_FEATURE_SELFTEST_KERNEL | M50_FEATURE_FLR |
					M50_FEATURE_AUTO_FULL_RESET);
	CHECK_OK(try_ioctl(fd, DRM_IOCTL_VERSION, &version));
	CHECK(!strcmp(name, "m50"));
}

TEST(device_buffers_are_apart_and_counted)
{
	static const uint64_t sizes[] = { 1, PAGE - 1, PAGE, PAGE + 1,
					  MIB + 3 };
	int fd = chip_open(0);
	uint64_t before = chip_info(fd).memory_used, pages = 0;
	struct bo bos[ARRAY_SIZE(sizes)];

	for (size_t i = 0; i < ARRAY_SIZE(bos); i++) {
		struct drm_m50_bo_info info;

		bos[i] = bo_device(fd, sizes[i]);
		info = bo_info(&bos[i]);
		CHECK(bos[i].addr && bos[i].addr % PAGE == 0);
		CHECK_EQ(info.device_addr, bos[i].addr);
		CHECK_EQ(info.size, sizes[i]);
		CHECK_EQ(info.flags, 0);
		CHECK_EQ(info.mmap_offset, 0);
		bo_fill(&bos[i], i);
		pages += (sizes[i] + PAGE - 1) / PAGE;
	}
	CHECK_EQ(chip_info(fd).memory_used, before + pages * PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(bos); i++) {
		CHECK(bo_matches(&bos[i], i));
		bo_free(&bos[i]);
	}
	WAIT_UNTIL(chip_info(fd).memory_used == before);
}

TEST(reused_memory_reads_as_zero)
{
	const size_t size = 3 * MIB + 5;
	uint8_t *data = map_anonymous(size);
	int fd = chip_open(0), other = chip_open(0);
	uint64_t before = chip_info(fd).memory_used;
	struct bo first = bo_device(fd, size), second;

	bo_fill(&first, 1);
	bo_free(&first);
	WAIT_UNTIL(chip_info(fd).memory_used == before);
	second = bo_device(other, size);
	CHECK_EQ(second.addr, first.addr);
	memset(data, 0xff, size);
	CHECK_OK(bo_read(&second, 0, data, size));
	CHECK(all_bytes(data, size, 0));
}

TEST(copies_of_odd_sizes_touch_only_their_range)
{
	static const size_t sizes[] = {
		1, 2, 3, 7, 63, 4095, 4096, 4097, 65535, 65537, 99999, 262145
	};
	const size_t room = 272 * KIB;
	uint8_t *expected = map_anonymous(room), *data = map_anonymous(room);
	struct bo bo = bo_device(chip_open(0), room);
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t offset = random_next(&seed) % 5000, size = sizes[i];
		size_t lead = 1 + random_next(&seed) % 5000;

		context("%zu bytes at %zu", size, offset);
		pattern_fill(data + lead, size, i);
		memcpy(expected + offset, data + lead, size);
		CHECK_OK(bo_write(&bo, offset, data + lead, size));
		CHECK_OK(bo_read(&bo, 0, data, room));
		CHECK(!memcmp(data, expected, room));

		memset(data, 0xa5, room);
		CHECK_OK(bo_read(&bo, offset, data + lead, size));
		CHECK(all_bytes(data, lead, 0xa5));
		CHECK(pattern_matches(data + lead, size, i));
		CHECK(all_bytes(data + lead + size, room - lead - size, 0xa5));
	}
}

static void round_trip(uint8_t *data, size_t size)
{
	struct bo bo = bo_device(chip_open(0), size + 1);

	pattern_fill(data, size, 7);
	CHECK_OK(bo_write(&bo, 1, data, size));
	memset(data, 0, size);
	CHECK_OK(bo_read(&bo, 1, data, size));
	CHECK(pattern_matches(data, size, 7));
}

TEST(large_copy_from_small_pages)
{
	round_trip(map_anonymous(21 * MIB) + 13, 20 * MIB + 11);
}

/* The driver stops pinning for a while after the small pages. */
TEST(large_copy_from_huge_pages_around_small_ones)
{
	uint8_t *data = map_anonymous(24 * MIB);

	if (access("/sys/kernel/mm/transparent_hugepage", F_OK))
		skip("this kernel has no transparent huge pages");
	CHECK_SYS(madvise(data, 24 * MIB, MADV_HUGEPAGE));
	CHECK_SYS(madvise(data + 4 * MIB, 6 * MIB, MADV_NOHUGEPAGE));
	round_trip(data + 13, 20 * MIB + 11);
}

TEST(copy_from_read_only_and_untouched_memory)
{
	uint8_t *data = map_anonymous(MIB), *zeros = map_anonymous(MIB);
	struct bo bo = bo_device(chip_open(0), MIB);

	pattern_fill(data, MIB, 3);
	CHECK_SYS(mprotect(data, MIB, PROT_READ));
	CHECK_OK(bo_write(&bo, 0, data, MIB));
	CHECK(bo_matches(&bo, 3));

	CHECK_OK(bo_write(&bo, 0, zeros, MIB));
	CHECK_SYS(mprotect(data, MIB, PROT_READ | PROT_WRITE));
	CHECK_OK(bo_read(&bo, 0, data, MIB));
	CHECK(all_bytes(data, MIB, 0));
}

TEST(copy_to_and_from_a_mapped_host_buffer)
{
	int fd = chip_open(0);
	struct bo host = bo_host(fd, MIB + 1);

	round_trip(host.map, host.size);
}

TEST(host_buffer_maps_shared_and_zeroed)
{
	int fd = chip_open(0);
	uint64_t before = chip_info(fd).memory_used;
	struct bo bo = bo_host(fd, 3 * PAGE + 1);
	struct drm_m50_bo_info info = bo_info(&bo);
	uint8_t *again = mmap(NULL, bo.size, PROT_READ, MAP_SHARED, fd,
			      info.mmap_offset);

	CHECK_EQ(info.flags, M50_BO_HOST);
	CHECK_EQ(info.size, bo.size);
	CHECK_EQ(info.device_addr, 0);
	CHECK_EQ(chip_info(fd).memory_used, before);
	CHECK(all_bytes(bo.map, 4 * PAGE, 0));
	CHECK(again != MAP_FAILED);
	bo_fill(&bo, 5);

	/* The mapping outlives the handle and the file. */
	bo_free(&bo);
	CHECK_SYS(close(fd));
	CHECK(pattern_matches(again, bo.size, 5));
}

TEST(mmap_refuses_what_is_not_the_callers)
{
	int fd = chip_open(0), other = chip_open(0);
	struct bo bo = bo_host(fd, PAGE);
	off_t offset = bo_info(&bo).mmap_offset;

	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, other, offset) ==
	      MAP_FAILED);
	CHECK_EQ(errno, EACCES);
	CHECK(mmap(NULL, 2UL * getpagesize(), PROT_READ, MAP_SHARED, fd,
		   offset) == MAP_FAILED);
	CHECK_EQ(errno, EINVAL);
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	CHECK_EQ(errno, EINVAL);
	CHECK(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd,
		   offset) == MAP_FAILED);
	CHECK_EQ(errno, EINVAL);
}

TEST(closing_the_file_frees_its_buffers)
{
	int fd = chip_open(0), watcher = chip_open(0);
	uint64_t before = chip_info(fd).memory_used;

	for (int i = 0; i < 20; i++)
		bo_device(fd, PAGE);
	CHECK_EQ(chip_info(watcher).memory_used, before + 20 * PAGE);
	CHECK_SYS(close(fd));
	WAIT_UNTIL(chip_info(watcher).memory_used == before);
}

TEST(mild_reset_keeps_memory)
{
	int fd = chip_open(0);
	struct drm_m50_info before = chip_info(fd);
	struct bo bo = bo_device(fd, 10000);
	struct drm_m50_reset reset;
	int64_t start;

	bo_fill(&bo, 1);
	start = now_ns();
	reset = chip_reset(fd, 0);
	CHECK(reset.duration_ns > 0);
	CHECK_LE(reset.duration_ns, now_ns() - start);
	CHECK_EQ(reset.rung, M50_RUNG_IPU);
	CHECK_EQ(reset.memory_lost, 0);
	CHECK_EQ(chip_info(fd).reset_count, before.reset_count + 1);
	CHECK_EQ(chip_info(fd).generation, before.generation);
	CHECK(bo_matches(&bo, 1));
}

TEST(lost_buffer_is_valid_once_wholly_written)
{
	int fd = chip_open(0);
	uint64_t generation = chip_info(fd).generation;
	struct bo bo = bo_device(fd, 10000), host = bo_host(fd, 100);
	struct drm_m50_reset reset;
	uint8_t data[9999] = { 0 };

	bo_fill(&host, 2);
	reset = chip_reset(fd, M50_RESET_FULL);
	CHECK_EQ(reset.rung, M50_RUNG_FULL);
	CHECK_EQ(reset.memory_lost, 1);
	CHECK_EQ(chip_info(fd).generation, generation + 1);
	CHECK_EQ(bo_info(&host).flags, M50_BO_HOST);
	CHECK(bo_matches(&host, 2));

	CHECK_EQ(bo_info(&bo).flags, M50_BO_LOST);
	CHECK_EQ(bo_info(&bo).device_addr, bo.addr);
	CHECK_EQ(bo_read(&bo, 0, data, 1), -ESTALE);
	CHECK_OK(bo_write(&bo, 0, data, sizeof(data)));
	CHECK_EQ(bo_read(&bo, 0, data, 1), -ESTALE);
	bo_fill(&bo, 1);
	CHECK_EQ(bo_info(&bo).flags, 0);
	CHECK(bo_matches(&bo, 1));
}

TEST(validate_needs_the_present_generation)
{
	int fd = chip_open(0);
	uint64_t old = chip_info(fd).generation;
	struct bo bo = bo_device(fd, 10000);
	char text[4] = "";

	chip_reset(fd, M50_RESET_FULL);
	CHECK_OK(bo_write(&bo, 50, "abc", 4));
	CHECK_EQ(IOCTL(fd, BO_VALIDATE, bo_validate, bo.handle, 0, old),
		 -ESTALE);
	CHECK_EQ(bo_info(&bo).flags, M50_BO_LOST);
	CHECK_OK(IOCTL(fd, BO_VALIDATE, bo_validate, bo.handle, 0, old + 1));
	CHECK_OK(bo_read(&bo, 50, text, 4));
	CHECK(!strcmp(text, "abc"));
}

static void on_signal(int number)
{
	(void)number;
}

static void fill_despite_signals(void *bo)
{
	bo_fill(bo, 9);
}

TEST(only_a_fatal_signal_interrupts_a_copy)
{
	const struct sigaction action = { .sa_handler = on_signal };
	struct bo bo = bo_device(chip_open(0), 1000);

	CHECK_SYS(sigaction(SIGUSR1, &action, NULL));
	for (int fatal = 0; fatal < 2; fatal++) {
		int64_t started = model_counter(0, "dma_started");
		pid_t child;

		fault(0, "dma-stuck");
		child = child_start(fill_despite_signals, &bo);
		model_wait(0, "dma_started", started + 1);
		CHECK_SYS(kill(child, fatal ? SIGKILL : SIGUSR1));
		if (fatal)
			CHECK_EQ(child_wait(child), -SIGKILL);
		fault(0, "dma-release");
		if (!fatal)
			CHECK_OK(child_wait(child));
	}
	CHECK(bo_matches(&bo, 9));
}
