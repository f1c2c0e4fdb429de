// SPDX-License-Identifier: MIT
/* Building and executing groups. */
#include "common.h"

#define MAX_KERNELS 255
#define ELEMENTS 64

static int launch(const struct xh2a_group *group, struct xh2a_launch *cmd)
{
	return try_ioctl(group->client.ipu, XH2A_IPU_LAUNCH_KERNEL, cmd);
}

/* A kernel that is never run, with its parameters in DDR. */
static struct xh2a_launch good_command(const struct xh2a_group *group)
{
	struct xh2a_params params = xh2a_params(0, NULL);
	struct xh2a_launch cmd = xh2a_command(group, OP_NOP, &params);

	cmd.param_type = IN_DDR;
	cmd.param = IPU_VIEW(group->client.code);
	return cmd;
}

static int good_launch(const struct xh2a_group *group)
{
	struct xh2a_launch cmd = good_command(group);

	return launch(group, &cmd);
}

TEST(group_ids_rise_and_belong_to_their_file)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);
	int other = xh2a_open(0, NODE_IPU);

	CHECK_EQ(group.id, 0);
	CHECK_OK(xh2a_destroy(&group));
	group = xh2a_group(&client);
	CHECK_EQ(group.id, 1);
	CHECK_GROUP(&group, CREATED, 0, 0, 0);
	CHECK_EQ(XH2A(other, IPU_GET_GROUP_INFO, group_info, .group = 1),
		 -EINVAL);
}

TEST(empty_group_is_done_at_once_and_for_good)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);

	CHECK_OK(xh2a_execute(&group));
	CHECK_GROUP(&group, DONE, 0, 0, 0);
	CHECK_EQ(xh2a_execute(&group), -EACCES);
	CHECK_GROUP(&group, DONE, 0, 0, 0);
	CHECK_EQ(good_launch(&group), -EACCES);
	CHECK_GROUP(&group, DONE, 0, 1, 1);
}

TEST(ipu_requests_refuse_bad_pointers_and_ids)
{
	static const struct {
		unsigned long request;
		int unknown_id;
	} requests[] = {
		{ XH2A_IPU_DESTROY_GROUP, -EFAULT },
		{ XH2A_IPU_LAUNCH_KERNEL, -EINVAL },
		{ XH2A_IPU_EXECUTE_GROUP, -EFAULT },
		{ XH2A_IPU_GET_GROUP_INFO, -EINVAL },
		{ XH2A_IPU_SET_GROUP_ATTRIBUTE, -EINVAL },
		{ XH2A_IPU_GET_LOADAVG, -EINVAL },
	};
	int ipu = xh2a_open(0, NODE_IPU);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		unsigned long request = requests[i].request;

		context("request %#lx", request);
		CHECK_EQ(try_ioctl(ipu, request, NULL), -EINVAL);
		CHECK_EQ(try_ioctl(ipu, request, (void *)BAD_POINTER), -EFAULT);
		CHECK_EQ(try_ioctl(ipu, request, (int32_t[16]){ 99 }),
			 requests[i].unknown_id);
		CHECK_EQ(try_ioctl(ipu, request, (int32_t[16]){ -1 }),
			 requests[i].unknown_id);
	}
	CHECK_EQ(try_ioctl(ipu, XH2A_IPU_CREATE_GROUP, NULL), -EINVAL);
	CHECK_EQ(try_ioctl(ipu, XH2A_IPU_CREATE_GROUP, (void *)BAD_POINTER),
		 -EFAULT);
}

/* Even a refused launch can fix the group's cores, tiles and type of parameters. */
TEST(refused_launches_leave_their_traces)
{
	static const struct {
		uint32_t cores, tiles, type, size;
		int error, cores_after, good_launch;
	} launches[] = {
		{ 0, 4, IN_DDR, 16, -EINVAL, 0, -EINVAL },
		{ 3, 4, IN_DDR, 16, -EINVAL, 0, 0 },
		{ 1, 2, IN_DDR, 16, -EINVAL, 1, -EINVAL },
		{ 1, 4, 3, 16, -EINVAL, 1, -EINVAL },
		{ 1, 4, IN_SPM, 16, -ENOMEM, 1, -EINVAL },
		{ 1, 4, IN_DDR, MIB + 1, -EINVAL, 1, 0 },
	};
	struct xh2a_client client = xh2a_client_open(0);

	for (size_t i = 0; i < ARRAY_SIZE(launches); i++) {
		struct xh2a_group group = xh2a_group(&client);
		struct xh2a_launch cmd = good_command(&group);

		context("launch %zu", i);
		cmd.cores = launches[i].cores;
		cmd.tiles = launches[i].tiles;
		cmd.param_type = launches[i].type;
		cmd.param_size = launches[i].size;
		if (launches[i].type == IN_SPM)
			cmd.param = BAD_POINTER;
		CHECK_EQ(launch(&group, &cmd), launches[i].error);
		CHECK_GROUP(&group, CREATED, 0, launches[i].cores_after, 0);
		CHECK_EQ(good_launch(&group), launches[i].good_launch);
	}
}

TEST(group_takes_255_kernels_of_one_shape)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);

	CHECK_OK(good_launch(&group));
	group.cores = 2;
	CHECK_EQ(good_launch(&group), -EINVAL);
	CHECK_GROUP(&group, PACKING, 1, 1, 0);
	group.cores = 1;
	for (int i = 1; i < MAX_KERNELS; i++)
		CHECK_OK(good_launch(&group));
	CHECK_EQ(good_launch(&group), -ENOMEM);
	CHECK_GROUP(&group, PACKING, MAX_KERNELS, 1, 0);
}

struct sums {
	struct xh2a_client client;
	uint64_t x, sum[2], params;
};

/* Kernel 0 is sum[0] = relu(x). Each later one adds x, into the other sum. */
static struct xh2a_params sum_params(const struct sums *s, int kernel)
{
	uint64_t args[21] = { IPU_VIEW(s->sum[kernel % 2]), IPU_VIEW(s->x),
			      ELEMENTS };

	if (!kernel)
		return xh2a_params(3, args);
	args[2] = IPU_VIEW(s->sum[(kernel - 1) % 2]);
	for (size_t i = 3; i < ARRAY_SIZE(args); i++)
		args[i] = 1;
	args[8] = ELEMENTS;
	return xh2a_params(ARRAY_SIZE(args), args);
}

static void check_sum(const struct sums *s, enum param_type type, int adds,
		      uint32_t cores, uint32_t mask)
{
	struct xh2a_group group = xh2a_group(&s->client);
	int transfer = s->client.transfer;
	float result[ELEMENTS];

	context("type %d, %d adds, mask %u", type, adds, mask);
	for (int i = 0; i < 2; i++)
		CHECK_OK(
			xh2a_memset(transfer, s->sum[i], 0x7f, sizeof(result)));
	group.cores = cores;
	for (int kernel = 0; kernel <= adds; kernel++) {
		struct xh2a_params params = sum_params(s, kernel);
		struct xh2a_launch cmd = xh2a_command(
			&group, kernel ? OP_ADD : OP_RELU, &params);
		int block = kernel ? 2 - kernel % 2 : 0;

		if (type == IN_DDR) {
			cmd.param_type = IN_DDR;
			cmd.param =
				IPU_VIEW(s->params) + block * sizeof(params);
		}
		CHECK_OK(launch(&group, &cmd));
	}
	CHECK_OK(xh2a_set_mask(&group, mask));
	CHECK_OK(xh2a_execute(&group));
	CHECK_GROUP(&group, DONE, 1 + adds, cores, mask ?: 3);

	CHECK_OK(xh2a_read(transfer, s->sum[adds % 2], result, sizeof(result)));
	for (int i = 0; i < ELEMENTS; i++)
		CHECK(result[i] == (i - 20) * (adds + (i > 20)));
}

TEST(groups_compute_on_each_core_with_either_type_of_parameters)
{
	struct sums s = { .client = xh2a_client_open(0) };
	struct xh2a_params params[3];
	float x[ELEMENTS];

	s.x = xh2a_alloc(s.client.ddr, sizeof(x));
	s.sum[0] = xh2a_alloc(s.client.ddr, sizeof(x));
	s.sum[1] = xh2a_alloc(s.client.ddr, sizeof(x));
	s.params = xh2a_alloc(s.client.ddr, sizeof(params));
	for (int i = 0; i < ELEMENTS; i++)
		x[i] = i - 20;
	for (int kernel = 0; kernel < 3; kernel++)
		params[kernel] = sum_params(&s, kernel);
	CHECK_OK(xh2a_write(s.client.transfer, s.x, x, sizeof(x)));
	CHECK_OK(xh2a_write(s.client.transfer, s.params, params,
			    sizeof(params)));

	for (enum param_type type = IN_DDR; type <= IN_SPM; type++) {
		check_sum(&s, type, 1, 1, 1);
		check_sum(&s, type, 1, 1, 2);
		check_sum(&s, type, 1, 2, 0);
		check_sum(&s, type, MAX_KERNELS - 1, 2, 3);
	}
}

TEST(group_without_an_spm_block_is_done_with_enomem)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);
	struct xh2a_params none = { .size = 0 };
	struct xh2a_launch cmd;
	int spm1 = xh2a_open(0, NODE_SPM1);

	group.cores = 2;
	cmd = xh2a_command(&group, OP_NOP, &none);
	CHECK_OK(launch(&group, &cmd));
	CHECK_EQ(xh2a_execute(&group), -ENOMEM);
	CHECK_GROUP(&group, DONE, 1, 2, 3);

	xh2a_alloc(spm1, SPM_POOL_SIZE);
	group = nop_group(&client, 3);
	CHECK_EQ(xh2a_execute(&group), -ENOMEM);
	CHECK_GROUP(&group, DONE, 1, 2, 3);

	/* Core 0's block has been given back. */
	xh2a_alloc(xh2a_open(0, NODE_SPM0), SPM_POOL_SIZE);
}

static uint32_t load_of(const struct xh2a_client *client, uint32_t core)
{
	CHECK_OK(try_ioctl(client->ipu, XH2A_IPU_GET_LOADAVG, &core));
	CHECK_LE(core, 10000);
	return core;
}

TEST(running_group_shows_its_state_and_load)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = nop_group(&client, 3);

	start_held(&group, 3);
	CHECK_GROUP(&group, RUNNING, 1, 2, 3);
	CHECK_EQ(xh2a_execute(&group), -EACCES);
	WAIT_UNTIL(load_of(&client, 0) > 5000 && load_of(&client, 1) > 5000);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&group));
	WAIT_UNTIL(load_of(&client, 0) == 0);
}

TEST(threads_of_one_file_use_both_cores)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group held = nop_group(&client, 1);
	struct xh2a_group other = nop_group(&client, 0);

	start_held(&held, 1);
	xh2a_start(&other);
	CHECK_OK(xh2a_finish(&other));
	CHECK_GROUP(&other, DONE, 1, 1, 2);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&held));
}

static atomic_int signals_handled;

static void count_signal(int number)
{
	(void)number;
	signals_handled++;
}

/* The vendor's gives EINTR for both, and cancels the one that waits. */
TEST(handled_signal_does_not_end_the_wait)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_client other = xh2a_client_open(0);
	struct xh2a_group running = nop_group(&client, 3);
	struct xh2a_group pending = nop_group(&other, 1);
	struct sigaction action = { .sa_handler = count_signal };

	CHECK_SYS(sigaction(SIGUSR1, &action, NULL));
	start_held(&running, 3);
	xh2a_start(&pending);
	CHECK_GROUP(&pending, PENDING, 1, 1, 0);
	CHECK_OK(pthread_kill(running.thread, SIGUSR1));
	CHECK_OK(pthread_kill(pending.thread, SIGUSR1));
	WAIT_UNTIL(blocked_in_ioctl(running.tid, XH2A_IPU_EXECUTE_GROUP));
	WAIT_UNTIL(blocked_in_ioctl(pending.tid, XH2A_IPU_EXECUTE_GROUP));

	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&running));
	CHECK_OK(xh2a_finish(&pending));
	CHECK_GROUP(&running, DONE, 1, 2, 3);
	CHECK_GROUP(&pending, DONE, 1, 1, 1);
	CHECK_EQ(signals_handled, 2);
}

TEST(destroying_a_group_cancels_its_wait)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_client other = xh2a_client_open(0);
	struct xh2a_group running = nop_group(&client, 3);
	struct xh2a_group pending = hanging_group(&other, PATIENT);
	struct xh2a_group behind = nop_group(&client, 3);
	int64_t resets = model_resets(0);

	start_held(&running, 3);
	xh2a_start(&pending);
	CHECK_OK(xh2a_destroy(&pending));
	CHECK_EQ(xh2a_finish(&pending), -ECANCELED);
	CHECK_OK(xh2a_destroy(&running));
	CHECK_EQ(xh2a_finish(&running), -ECANCELED);

	xh2a_start(&behind);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&behind));
	CHECK_EQ(model_resets(0), resets);
}

/* The vendor's stays PENDING, and stalls the chip. */
TEST(core_mask_that_cannot_be_met_is_refused)
{
	static const uint32_t cores_and_masks[][2] = { { 1, 4 }, { 2, 1 } };
	struct xh2a_client client = xh2a_client_open(0);

	for (size_t i = 0; i < ARRAY_SIZE(cores_and_masks); i++) {
		struct xh2a_group group = xh2a_group(&client);

		group.cores = cores_and_masks[i][0];
		xh2a_nop(&group);
		CHECK_OK(xh2a_set_mask(&group, cores_and_masks[i][1]));
		CHECK_EQ(xh2a_execute(&group), -EINVAL);
		CHECK_GROUP(&group, PACKING, 1, group.cores, 0);
		CHECK_OK(xh2a_set_mask(&group, 0));
		CHECK_OK(xh2a_run(&group));
	}
	xh2a_check_works(&client);
}

/* The model reports a guest error for a length of 0 in cache mode. */
TEST(code_size_of_no_16_bits_is_the_largest_in_cache_mode)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_params params = xh2a_params(0, NULL);
	struct xh2a_group group = xh2a_group(&client);
	struct xh2a_launch launch = xh2a_command(&group, OP_NOP, &params);

	launch.icache = 1;
	for (launch.code_size = 0; launch.code_size <= 0x10000;
	     launch.code_size += 0x10000)
		CHECK_OK(
			try_ioctl(client.ipu, XH2A_IPU_LAUNCH_KERNEL, &launch));
	CHECK_OK(xh2a_run(&group));
}
