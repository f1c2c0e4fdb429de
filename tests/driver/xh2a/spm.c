// SPDX-License-Identifier: MIT
/* Allocations in SPM, beside staged parameters, native jobs and resets. */
#include "common.h"

#define SIZE 4096
#define IPU_SPM 0x2000000

/* An allocation in each SPM, with a pattern. */
struct blocks {
	int transfer;
	uint64_t address[2];
};

static struct blocks blocks_new(uint64_t size)
{
	struct blocks blocks = { .transfer = xh2a_open(0, NODE_TRANSFER) };

	for (int core = 0; core < 2; core++) {
		blocks.address[core] =
			xh2a_alloc(xh2a_open(0, NODE_SPM0 + core), size);
		xh2a_fill(blocks.transfer, blocks.address[core], SIZE, core);
	}
	return blocks;
}

static void check_blocks(const struct blocks *blocks)
{
	for (int core = 0; core < 2; core++)
		CHECK(xh2a_matches(blocks->transfer, blocks->address[core],
				   SIZE, core));
}

/* A native job whose second kernel, a copy, has its parameters in SPM. */
struct native {
	struct stream stream;
	struct bo from, to;
	struct job *job;
};

static struct native native_new(uint32_t core_mask)
{
	int fd = chip_open(0);
	struct native n = { stream_create(fd, PATIENT, 0), bo_device(fd, 100),
			    bo_device(fd, 100), job_new(fd) };
	struct drm_m50_launch *launch = &n.job->launches[1];
	struct bo spm = bo_host(fd, 2 * SIZE);

	bo_fill(&n.from, 7);
	job_nop(n.job);
	job_copy(n.job, &n.to, &n.from);
	memcpy(spm.map, n.job->image + launch->param_offset, 64);
	launch->flags = M50_LAUNCH_PARAM_SPM;
	launch->param = 0;
	launch->param_offset = 0;
	n.job->args.spm_buffer = job_use(n.job, &spm, READ);
	n.job->args.spm_size = spm.size;
	n.job->args.core_mask = core_mask;
	return n;
}

TEST(spm_allocations_are_what_kernels_see)
{
	struct xh2a_client client = xh2a_client_open(0);
	uint64_t to = xh2a_alloc(client.ddr, SIZE);
	struct blocks blocks = blocks_new(SIZE);

	for (int core = 0; core < 2; core++) {
		struct xh2a_group group = xh2a_group(&client);
		const uint64_t args[] = { IPU_VIEW(to),
					  IPU_SPM + blocks.address[core] -
						  SPM_BASE(core),
					  SIZE };

		CHECK_OK(xh2a_try_kernel(&group, OP_COPY, 3, args));
		CHECK_OK(xh2a_set_mask(&group, 1 << core));
		CHECK_OK(xh2a_run(&group));
		CHECK(xh2a_matches(client.transfer, to, SIZE, core));
	}
	check_blocks(&blocks);
}

/* With unequal pools, the two cores need different addresses or a common one. */
TEST(staged_parameters_go_around_spm_allocations)
{
	struct xh2a_client client = xh2a_client_open(0);
	uint64_t from = xh2a_alloc(client.ddr, 2 * SIZE), to = from + SIZE;
	uint64_t only = xh2a_alloc(xh2a_open(0, NODE_SPM1), SIZE);
	struct xh2a_group group = nop_group(&client, 3);
	struct blocks blocks = blocks_new(SIZE);

	xh2a_fill(client.transfer, only, SIZE, 5);
	xh2a_fill(client.transfer, from, SIZE, 6);
	xh2a_move(&group, to, from, SIZE);
	CHECK_OK(xh2a_run(&group));
	CHECK(xh2a_matches(client.transfer, to, SIZE, 6));
	CHECK(xh2a_matches(client.transfer, only, SIZE, 5));
	check_blocks(&blocks);
}

TEST(native_spm_block_spares_allocations)
{
	struct blocks blocks = blocks_new(SIZE);

	for (uint32_t mask = 1; mask <= 3; mask++) {
		struct native n = native_new(mask);

		CHECK_OK(job_run(n.job, n.stream));
		CHECK(bo_matches(&n.to, 7));
		check_blocks(&blocks);
	}
}

TEST(native_spm_block_spares_a_full_pool)
{
	struct blocks blocks = blocks_new(SPM_POOL_SIZE);
	struct native n = native_new(1);

	CHECK_EQ(job_run(n.job, n.stream), -ENOMEM);
	CHECK(!bo_matches(&n.to, 7));
	check_blocks(&blocks);
}

TEST(allocations_and_copies_spare_a_native_spm_block)
{
	int pool = xh2a_open(0, NODE_SPM0);
	struct native n = native_new(1);
	struct blocks blocks;
	uint64_t address;

	fault(0, "ipu-hold");
	job_submit(n.job, n.stream);
	model_wait(0, "busy_tiles", 4);
	CHECK_EQ(xh2a_try_alloc(pool, SPM_POOL_SIZE, &address), -ENOMEM);
	blocks = blocks_new(SPM_POOL_SIZE - 2 * SIZE);
	CHECK_EQ(xh2a_memset(blocks.transfer, SPM_BASE(0) + SPM_DUMP_SIZE, 0xff,
			     SIZE),
		 -EPERM);

	fault(0, "ipu-release");
	CHECK_OK(stream_wait(n.stream, 1, 0).status);
	CHECK(bo_matches(&n.to, 7));
	check_blocks(&blocks);
}

static void stage_parameters(void *unused)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = nop_group(&client, 1);

	(void)unused;
	CHECK_OK(xh2a_run(&group));
}

SCENARIO(group_waits_for_spm_that_is_held_back)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group other = nop_group(&client, 2);
	int pool = xh2a_open(0, NODE_SPM0);
	uint64_t all = xh2a_alloc(pool, SPM_POOL_SIZE);
	pid_t pid;

	start_held(&other, 2);
	CHECK_OK(xh2a_free(pool, all));
	pid = start_blocked(stage_parameters, NULL, XH2A_IPU_EXECUTE_GROUP);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&other));
	CHECK_OK(child_wait(pid));
}

/* An IPU reset wipes the model's SPM. */
SCENARIO(spm_allocations_outlast_a_hang_but_not_a_full_reset)
{
	struct hang *hang = hang_new(0, HASTY, 0);
	struct blocks blocks = blocks_new(SIZE);
	uint64_t word;

	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	check_blocks(&blocks);
	chip_reset(hang->fd, 0);
	check_blocks(&blocks);
	chip_reset(hang->fd, M50_RESET_FULL);
	CHECK_EQ(xh2a_read(blocks.transfer, blocks.address[0], &word, 8),
		 -EBADF);
}

/* What a kernel wrote there has never passed through the host. */
SCENARIO(spm_allocation_outlasts_a_hang_with_what_a_kernel_wrote)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = nop_group(&client, 2);
	uint64_t from = xh2a_alloc(client.ddr, SIZE);
	struct blocks blocks = blocks_new(SIZE);
	const uint64_t args[] = { IPU_SPM + blocks.address[1] - SPM_BASE(1),
				  IPU_VIEW(from), SIZE };

	xh2a_fill(client.transfer, from, SIZE, 9);
	CHECK_OK(xh2a_try_kernel(&group, OP_COPY, 3, args));
	CHECK_OK(xh2a_run(&group));
	CHECK_EQ(xh2a_run_hang(&client, HASTY), -ETIMEDOUT);
	CHECK(xh2a_matches(client.transfer, blocks.address[1], SIZE, 9));
}
