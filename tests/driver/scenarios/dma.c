// SPDX-License-Identifier: MIT
/* Transfers that stick or abort, and hosts whose memory is hard to reach. */
#include <fcntl.h>
#include <sys/mman.h>

#include "scenario.h"

#define BULK (2 * MIB + 123)

static void check_redone_unseen(const char *command, const char *rung)
{
	int64_t faults = sysfs_number(0, "stats/dma_faults");
	struct bo bo = bo_device(chip_open(0), 10000);

	fault(0, "%s", command);
	bo_fill(&bo, 1);
	CHECK(bo_matches(&bo, 1));
	CHECK_SYSFS(0, "last_reset_cause", "dma");
	CHECK_SYSFS(0, "last_reset_rung", rung);
	CHECK_EQ(sysfs_number(0, "stats/dma_faults"), faults + 1);
}

SCENARIO(stuck_dma_is_redone)
{
	set_parameter("dma_timeout_ms", 300);
	check_redone_unseen("dma-stuck", "ipu");
}

SCENARIO(aborted_dma_is_redone)
{
	check_redone_unseen("dma-abort", "ipu");
}

SCENARIO(dma_that_does_not_stop_needs_an_flr)
{
	set_parameter("dma_timeout_ms", 300);
	check_redone_unseen("dma-stuck --until reset", "flr");
}

SCENARIO(stuck_copy_out_does_not_rerun_its_job)
{
	struct client *client = client_new(0);
	uint64_t seqno;

	set_parameter("dma_timeout_ms", 300);
	fault(0, "ipu-hold");
	seqno = client_submit(client);
	model_wait(0, "busy_tiles", 4);
	fault(0, "dma-stuck");
	fault(0, "ipu-release");
	CHECK_OK(client_wait(client, seqno));
	CHECK_EQ(stream_wait(client->stream, seqno, 0).reruns, 0);
	CHECK_SYSFS(0, "last_reset_cause", "dma");
}

SCENARIO(dma_that_sticks_three_times_fails_its_job)
{
	struct client *client = client_new(0);
	uint64_t seqno;

	be_patient();
	set_parameter("dma_timeout_ms", 300);
	fault(0, "reset-hold ipu");
	fault(0, "dma-stuck");
	seqno = client_submit(client);
	repeat_dma_fault("dma-stuck");
	CHECK_EQ(client_wait(client, seqno), -ETIMEDOUT);
	CHECK_OK(client_run(client));
}

static void create_in_vain(void *bo)
{
	CHECK_EQ(IOCTL(((struct bo *)bo)->fd, BO_CREATE, bo_create, .size = 1),
		 -ETIMEDOUT);
}

static void write_in_vain(void *bo)
{
	CHECK_EQ(bo_write(bo, 0, "abc", 3), -ETIMEDOUT);
}

SCENARIO(dma_that_aborts_three_times_fails_its_call)
{
	struct bo bo = bo_device(chip_open(0), 100);
	int64_t used = sysfs_number(0, "memory_used");

	be_patient();
	check_with_three_aborts(create_in_vain, &bo);
	WAIT_UNTIL(sysfs_number(0, "memory_used") == used);
	check_with_three_aborts(write_in_vain, &bo);
	check_chip_works(bo.fd);
}

static int pages_above_4gib(const void *data, size_t size)
{
	int map = CHECK_SYS(open("/proc/self/pagemap", O_RDONLY));
	size_t page = getpagesize(), first = (uintptr_t)data / page;
	int count = 0;

	for (size_t i = 0; i < size / page; i++) {
		uint64_t entry = 0;

		CHECK_SYS(pread(map, &entry, sizeof(entry),
				(first + i) * sizeof(entry)));
		count += (entry & ((1ULL << 55) - 1)) * page >= 4096 * MIB;
	}
	close(map);
	return count;
}

/* From high memory, through both kinds of copy, at odd addresses and sizes. */
static void check_same_bytes(int chip)
{
	int fd = chip_open(chip);
	struct bo in = bo_host(fd, BULK), out = bo_host(fd, BULK);
	struct bo first = bo_device(fd, BULK), second = bo_device(fd, BULK);
	uint8_t *user = (uint8_t *)shared_alloc(BULK + 1) + 1;
	struct job *job = job_new(fd);

	pattern_fill(user, BULK, 1);
	CHECK(pages_above_4gib(user, BULK));
	CHECK_OK(bo_write(&first, 0, user, BULK));
	bo_fill(&in, 2);
	job_copy_in(job, &second, &in);
	job_copy_out(job, &out, &first);
	CHECK_OK(job_run(job, stream_create(fd, 0, 0)));
	CHECK_OK(bo_read(&second, 0, user, BULK));
	CHECK(bo_matches(&out, 1));
	CHECK(pattern_matches(user, BULK, 2));

	CHECK_OK(munmap(in.map, BULK) | munmap(out.map, BULK) | close(fd));
}

/* Chip 1 is limited to 32 bits. Each machine with high memory runs this. */
SCENARIO(s18_same_bytes_from_high_memory)
{
	int64_t faults = sysfs_number(1, "stats/dma_faults");

	check_property(1, "dma64", "false");
	check_same_bytes(1);
	CHECK_EQ(sysfs_number(1, "stats/dma_faults"), faults);
}

SCENARIO(no_iommu_s18_dma64_needs_a_chip_that_can)
{
	check_property(1, "dma64", "false");
	module_reload("dma64=1");
	check_same_bytes(0);
	CHECK_SYSFS(0, "stats/dma_faults", "0");
	CHECK_SYSFS(1, "state", "failed");

	module_reload("");
	check_same_bytes(1);
}
