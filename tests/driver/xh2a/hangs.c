// SPDX-License-Identifier: MIT
/* Deadlines, reset requests, and what a hang costs whom. */
#include "common.h"

/* The vendor's gives ETIMEDOUT a second before the reset, and EBUSY meanwhile. */
SCENARIO(timeout_is_told_once_the_chip_is_ready)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, HASTY), during;
	int64_t resets = model_resets(0);

	start_into_held_reset(&hung);
	during = nop_group(&client, 3);
	xh2a_start(&during);
	CHECK_GROUP(&during, PENDING, 1, 2, 0);
	WAIT_UNTIL(blocked_in_ioctl(hung.tid, XH2A_IPU_EXECUTE_GROUP));

	fault(0, "reset-release");
	CHECK_EQ(xh2a_finish(&hung), -ETIMEDOUT);
	CHECK_SYSFS(0, "state", "ready");
	CHECK_GROUP(&hung, TIMEOUT, 1, 1, 0);
	CHECK_OK(xh2a_finish(&during));
	CHECK_GROUP(&during, DONE, 1, 2, 3);
	CHECK_EQ(xh2a_execute(&hung), -EACCES);
	CHECK_GROUP(&hung, TIMEOUT, 1, 1, 0);
	CHECK_OK(xh2a_destroy(&hung));

	/* The runtime is thought to ask for a reset after each time-out. */
	CHECK_OK(reset_request(&client));
	CHECK_EQ(model_resets(0), resets + 1);
	xh2a_check_works(&client);
}

static void copy_both_ways(void *arg)
{
	const struct xh2a_client *client = arg;

	xh2a_fill(client->transfer, client->code + 1024, 1024, 1);
	CHECK(xh2a_matches(client->transfer, client->code + 1024, 1024, 1));
}

static void request_a_reset(void *unused)
{
	struct xh2a_client client = { .ipu = xh2a_open(0, NODE_IPU) };

	(void)unused;
	CHECK_OK(reset_request(&client));
	CHECK_SYSFS(0, "state", "ready");
}

SCENARIO(copies_and_reset_requests_come_through_a_reset)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_client other = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, HASTY);
	int64_t resets = model_resets(0);
	pid_t copier, resetter;

	start_into_held_reset(&hung);
	copier = child_start(copy_both_ways, &other);
	resetter =
		start_blocked(request_a_reset, NULL, XH2A_IPU_DEVICE_RESET_REQ);
	fault(0, "reset-release");
	CHECK_OK(child_wait(copier));
	CHECK_OK(child_wait(resetter));
	CHECK_EQ(xh2a_finish(&hung), -ETIMEDOUT);
	CHECK_EQ(model_resets(0), resets + 1);
}

/* The vendor's cancels them all. */
SCENARIO(groups_beside_and_behind_a_hang_run)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_client other = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, PATIENT);
	struct xh2a_group groups[] = { nop_group(&client, 2),
				       nop_group(&client, 1),
				       nop_group(&other, 1),
				       nop_group(&client, 3) };
	int64_t resets = model_resets(0),
		hangs = sysfs_number(0, "stats/hangs");

	xh2a_start(&hung);
	model_wait(0, "hung_tiles", 4);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		xh2a_start(&groups[i]);
	set(0, "timeout_max_ms", 1000);

	CHECK_EQ(xh2a_finish(&hung), -ETIMEDOUT);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		CHECK_OK(xh2a_finish(&groups[i]));
	CHECK_EQ(model_resets(0), resets + 1);
	CHECK_EQ(sysfs_number(0, "stats/hangs"), hangs + 1);
}

SCENARIO(group_on_the_other_core_finishes_first)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, HASTY);
	struct xh2a_group beside = nop_group(&client, 2);
	int64_t resets = model_resets(0);

	set(0, "drain_ms", 0);
	set(0, "drain_limit_ms", PATIENT);
	start_held(&beside, 2);
	xh2a_start(&hung);
	wait_state(0, "resetting");
	CHECK_EQ(model_resets(0), resets);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&beside));
	CHECK_EQ(xh2a_finish(&hung), -ETIMEDOUT);
}

/* It swaps two blocks, so a second run would swap them back. */
SCENARIO(group_that_is_cut_off_is_never_rerun)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, HASTY);
	struct xh2a_group swap = xh2a_group(&client);
	uint64_t a = xh2a_alloc(client.ddr, 300), b = a + 100, spare = b + 100;
	int64_t kernels = model_counter(0, "kernels_finished");
	int64_t reruns = sysfs_number(0, "stats/reruns");

	xh2a_fill(client.transfer, a, 100, 1);
	xh2a_fill(client.transfer, b, 100, 2);
	xh2a_move(&swap, spare, a, 100);
	xh2a_move(&swap, a, b, 100);
	xh2a_move(&swap, b, spare, 100);
	xh2a_delay(&swap, PATIENT * 1000 / 2);
	CHECK_OK(xh2a_set_mask(&swap, 2));
	set(0, "drain_limit_ms", 200);
	xh2a_start(&swap);
	model_wait(0, "kernels_finished", kernels + 3);

	CHECK_EQ(xh2a_execute(&hung), -ETIMEDOUT);
	CHECK_EQ(xh2a_finish(&swap), -ECANCELED);
	CHECK_GROUP(&swap, CANCELED, 4, 1, 0);
	CHECK(xh2a_matches(client.transfer, a, 100, 2));
	CHECK(xh2a_matches(client.transfer, b, 100, 1));
	CHECK_EQ(sysfs_number(0, "stats/reruns"), reruns);
}

/* Runs kernels that each take @delay_us, and each add a time-out. */
static int run_timed(const struct xh2a_client *client, int kernels,
		     uint64_t delay_us, uint32_t timeout_us)
{
	struct xh2a_group group = xh2a_group(client);

	group.timeout_us = timeout_us;
	for (int i = 0; i < kernels; i++)
		xh2a_delay(&group, delay_us);
	xh2a_start(&group);
	return xh2a_finish(&group);
}

SCENARIO(deadline_is_the_sum_of_the_timeouts)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);

	/* One kernel may use up the time of another. */
	group.timeout_us = 1;
	xh2a_delay(&group, 3 * HASTY * 1000);
	group.timeout_us = PATIENT * 1000;
	xh2a_nop(&group);
	CHECK_OK(xh2a_run(&group));

	/* Progress does not extend it. */
	CHECK_EQ(run_timed(&client, 100, 50000, 2000), -ETIMEDOUT);
	/* The vendor's keeps only the low 32 bits of the sum. */
	CHECK_OK(run_timed(&client, 2, HASTY * 1000, 1U << 31));
}

SCENARIO(deadline_has_the_administrators_floor_and_caps)
{
	const uint64_t hour_us = 3600000000;
	struct xh2a_client client = xh2a_client_open(0);

	CHECK_EQ(run_timed(&client, 1, hour_us, 0), -ETIMEDOUT);
	set(0, "timeout_min_ms", PATIENT);
	CHECK_OK(run_timed(&client, 1, 2 * HASTY * 1000, 0));

	set(0, "job_limit_ms", HASTY);
	CHECK_EQ(run_timed(&client, 1, hour_us, UINT32_MAX), -ETIMEDOUT);
	set(0, "job_limit_ms", 10 * PATIENT);
	set(0, "timeout_min_ms", HASTY);
	set(0, "timeout_max_ms", HASTY);
	CHECK_EQ(run_timed(&client, 1, hour_us, UINT32_MAX), -ETIMEDOUT);
}

SCENARIO(waiting_does_not_count_against_the_deadline)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group slow = xh2a_group(&client),
			  behind = xh2a_group(&client);

	xh2a_delay(&slow, 1500000);
	start_held(&slow, 1);
	behind.timeout_us = 1000000;
	xh2a_nop(&behind);
	CHECK_OK(xh2a_set_mask(&behind, 1));
	xh2a_start(&behind);
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&slow));
	CHECK_OK(xh2a_finish(&behind));
}

/* The vendor's stops the timer, and the chip then stays hung. */
SCENARIO(hang_of_a_destroyed_group_is_found)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, PATIENT);
	int64_t resets = sysfs_number(0, "reset_count");

	xh2a_start(&hung);
	model_wait(0, "hung_tiles", 4);
	CHECK_OK(xh2a_destroy(&hung));
	CHECK_EQ(xh2a_finish(&hung), -ECANCELED);
	set(0, "timeout_max_ms", HASTY);
	WAIT_UNTIL(sysfs_number(0, "reset_count") == resets + 1);
	set(0, "timeout_max_ms", PATIENT);
	xh2a_check_works(&client);
}

TEST(reset_request_checks_its_argument)
{
	static const struct {
		uint32_t words[4];
		int result;
	} requests[] = {
		{ { 0 }, -EOPNOTSUPP },	     { { 2 }, -EINVAL },
		{ { 1, 1 }, -EINVAL },	     { { 1, 0, 1 }, -EINVAL },
		{ { 1, 0, 0, 1 }, -EINVAL }, { { 1 }, 0 },
	};
	int64_t resets = model_resets(0);
	int ipu = xh2a_open(0, NODE_IPU);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		CHECK_EQ(try_ioctl(ipu, XH2A_IPU_DEVICE_RESET_REQ,
				   (void *)requests[i].words),
			 requests[i].result);
	/* This one never reads its argument. */
	CHECK_OK(try_ioctl(ipu, XH2A_IPU_DEVICE_RESET, NULL));
	/* The vendor's resets an idle chip too. */
	CHECK_EQ(model_resets(0), resets);
}

static void execute_nop(void *mask)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = nop_group(&client, *(uint32_t *)mask);

	CHECK_OK(xh2a_execute(&group));
}

/* The vendor's cancels everybody's groups. */
SCENARIO(reset_request_recovers_the_callers_running_group)
{
	pid_t other;
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group hung = hanging_group(&client, PATIENT);
	struct xh2a_group packing = nop_group(&client, 1);
	int64_t resets = model_resets(0);

	xh2a_start(&hung);
	model_wait(0, "hung_tiles", 4);
	other = start_blocked(execute_nop, &(uint32_t){ 1 },
			      XH2A_IPU_EXECUTE_GROUP);
	CHECK_OK(try_ioctl(client.ipu, XH2A_IPU_DEVICE_RESET, NULL));
	CHECK_SYSFS(0, "state", "ready");
	CHECK_EQ(model_resets(0), resets + 1);
	CHECK_EQ(xh2a_finish(&hung), -ECANCELED);
	CHECK_GROUP(&hung, CANCELED, 1, 1, 0);
	CHECK_OK(child_wait(other));
	CHECK_OK(xh2a_execute(&packing));
}

SCENARIO(reset_request_spares_the_chip_if_the_caller_only_waits)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group pending = nop_group(&client, 1);
	int64_t resets = model_resets(0);
	pid_t other;

	fault(0, "ipu-hold");
	other = child_start(execute_nop, &(uint32_t){ 3 });
	model_wait(0, "busy_tiles", 8);
	xh2a_start(&pending);
	CHECK_OK(reset_request(&client));
	CHECK_EQ(xh2a_finish(&pending), -ECANCELED);
	CHECK_GROUP(&pending, CANCELED, 1, 1, 0);
	fault(0, "ipu-release");
	CHECK_OK(child_wait(other));
	CHECK_EQ(model_resets(0), resets);
}

struct thread_of {
	struct xh2a_client client;
	pthread_barrier_t first_hung, other_group_runs;
};

static void *hang_and_answer_late(void *arg)
{
	struct thread_of *process = arg;

	CHECK_EQ(xh2a_run_hang(&process->client, HASTY), -ETIMEDOUT);
	pthread_barrier_wait(&process->first_hung);
	pthread_barrier_wait(&process->other_group_runs);
	CHECK_OK(reset_request(&process->client));
	return NULL;
}

SCENARIO(each_threads_request_after_its_hang_cancels_nothing)
{
	struct thread_of process = { .client = xh2a_client_open(0) };
	struct xh2a_group healthy = nop_group(&process.client, 1);
	pthread_t thread;
	int64_t resets;

	pthread_barrier_init(&process.first_hung, NULL, 2);
	pthread_barrier_init(&process.other_group_runs, NULL, 2);
	CHECK_OK(pthread_create(&thread, NULL, hang_and_answer_late, &process));
	pthread_barrier_wait(&process.first_hung);
	CHECK_EQ(xh2a_run_hang(&process.client, HASTY), -ETIMEDOUT);
	resets = model_resets(0);
	CHECK_OK(reset_request(&process.client));
	xh2a_check_works(&process.client);

	start_held(&healthy, 1);
	pthread_barrier_wait(&process.other_group_runs);
	CHECK_OK(pthread_join(thread, NULL));
	fault(0, "ipu-release");
	CHECK_OK(xh2a_finish(&healthy));
	CHECK_EQ(model_resets(0), resets);
}

static void *hang_until_penalised(void *client)
{
	int64_t backoffs = sysfs_number(0, "stats/backoffs");

	while (sysfs_number(0, "stats/backoffs") == backoffs)
		CHECK_EQ(xh2a_run_hang(client, 300), -ETIMEDOUT);
	return NULL;
}

SCENARIO(penalty_stays_with_the_thread_that_hung)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = nop_group(&client, 1);
	pthread_t thread;
	int64_t start;

	xh2a_check_works(&client);
	set(0, "backoff_limit_ms", PATIENT);
	CHECK_OK(pthread_create(&thread, NULL, hang_until_penalised, &client));
	CHECK_OK(pthread_join(thread, NULL));
	start = now_ns();
	CHECK_OK(xh2a_run(&group));
	/* The penalty is eight deadlines. */
	CHECK_LE(now_ns() - start, 6 * 300 * MS);
}

static void use_lost_parameters(void *lost)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_group group = xh2a_group(&client);
	struct xh2a_params params = xh2a_params(0, NULL);
	struct xh2a_launch launch = xh2a_command(&group, OP_NOP, &params);

	launch.param_type = IN_DDR;
	launch.param = IPU_VIEW(client.code);
	CHECK_OK(try_ioctl(client.ipu, XH2A_IPU_LAUNCH_KERNEL, &launch));
	launch.param = IPU_VIEW(*(uint64_t *)lost);
	CHECK_OK(try_ioctl(client.ipu, XH2A_IPU_LAUNCH_KERNEL, &launch));
	CHECK_EQ(xh2a_run(&group), -EBADF);
}

SCENARIO(group_on_another_processs_lost_memory_gives_ebadf)
{
	uint64_t block = xh2a_alloc(xh2a_open(0, NODE_DDR), 64);

	chip_reset(chip_open(0), M50_RESET_FULL);
	CHECK_OK(child_wait(child_start(use_lost_parameters, &block)));
}

static void outlast_a_loss_without_memory(void *unused)
{
	struct xh2a_client client = { .ipu = xh2a_open(0, NODE_IPU),
				      .ddr = xh2a_open(0, NODE_DDR),
				      .transfer = xh2a_open(0, NODE_TRANSFER) };

	(void)unused;
	chip_reset(chip_open(0), M50_RESET_FULL);
	client.code = xh2a_client_open(0).code;
	xh2a_check_works(&client);
}

/* With the vendor's, it goes unnoticed. */
SCENARIO(lost_memory_gives_ebadf_until_it_is_freed)
{
	struct xh2a_client client = xh2a_client_open(0);
	struct xh2a_client neighbour = xh2a_client_open(1);
	struct xh2a_group packed = nop_group(&client, 1);
	uint64_t word;

	CHECK_OK(child_wait(child_start(outlast_a_loss_without_memory, NULL)));
	CHECK_EQ(xh2a_execute(&packed), -EBADF);
	check_told_of_loss(&client);
	/* The loss is the process's, so a new file does not get round it. */
	CHECK_EQ(xh2a_read(xh2a_open(0, NODE_TRANSFER), client.code, &word, 8),
		 -EBADF);
	CHECK_EQ(XH2A(xh2a_open(0, NODE_FAST), FAST_COPY_BUFFER, fast,
		      .address = client.code, .size = 8, .type = TO_HOST),
		 -EBADF);
	xh2a_check_works(&neighbour);

	CHECK_OK(xh2a_free(client.ddr, client.code));
	CHECK_EQ(xh2a_execute(&packed), -EBADF);
	client.code = xh2a_client_open(0).code;
	xh2a_check_works(&client);
}
