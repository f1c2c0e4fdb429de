// SPDX-License-Identifier: MIT
/* Each row of the recovery's status table, as a user of libtcim sees it. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "app.h"

TEST(timeout_arrives_only_once_the_chip_is_ready)
{
	int64_t resets = sysfs_number(0, "reset_count");
	struct app guilty = hold_reset(0);

	CHECK_EQ(app_info(&guilty).state, TCIM_STATE_RESETTING);
	CHECK(app_running(&guilty));
	fault(0, "reset-release");
	EXPECT_SAYS(tcim_stream_sync(guilty.stream), TIMEOUT, "run it again");
	CHECK_EQ(app_info(&guilty).state, TCIM_STATE_READY);
	CHECK_EQ(app_info(&guilty).reset_count, resets + 1);
}

/* As the vendor's llama.cpp does, this runs again without setting an input. */
TEST(timeout_keeps_module_stream_and_bindings)
{
	struct app app = APP(.recipe.seed = 1, .timeout_ms = SHORT_MS);
	struct tcim_buffer *x = app_buffer(&app, 0);
	struct tcim_buffer *y = app_buffer(&app, TCIM_BUFFER_HOST);

	no_backoff(0);
	MUST(tcim_module_bind(app.module, TCIM_INPUT, "x", x));
	MUST(tcim_module_bind(app.module, TCIM_OUTPUT, "y", y));
	MUST(app_infer(&app, 5));

	app_set(&app, 6);
	fault(0, "hang");
	EXPECT(tcim_module_run(app.module, TCIM_RUN_WAIT), TIMEOUT);
	/* The result before must not pass for this one's. */
	EXPECT(app_result(&app, 6), TIMEOUT);
	MUST(tcim_module_run(app.module, TCIM_RUN_WAIT));
	app_check(&app, tcim_buffer_data(y), 6);
}

TEST(runs_behind_the_hang_get_err_kernel_and_a_sync_only_timeout)
{
	struct app before = APP(.recipe.seed = 1, .timeout_ms = SHORT_MS);
	struct app guilty = APP(.recipe.hangs = true, .device = before.device,
				.stream = before.stream);
	struct app behind = APP(.recipe.seed = 2, .device = before.device,
				.stream = before.stream);

	no_backoff(0);
	app_start(&before, 1);
	app_start(&guilty, 2);
	app_start(&behind, 3);
	MUST(app_result(&before, 1));
	EXPECT(tcim_stream_sync(before.stream), TIMEOUT);
	MUST(tcim_stream_sync(before.stream));
	EXPECT_SAYS(app_result(&behind, 3), ERR_KERNEL, "cancelled");
	MUST(app_infer(&behind, 4));
}

TEST(earlier_runs_error_is_named_as_such_and_still_told_to_its_module)
{
	struct app first = APP(.recipe.seed = 1, .timeout_ms = SHORT_MS);
	struct app second = APP(.device = first.device, .stream = first.stream);

	no_backoff(0);
	fault(0, "hang");
	app_start(&first, 1);
	EXPECT_SAYS(app_infer(&second, 2), TIMEOUT, "an earlier run");
	MUST(tcim_module_sync(second.module));

	app_start(&first, 3);
	MUST(app_result(&first, 3));
	EXPECT_SAYS(tcim_module_sync(first.module), TIMEOUT,
		    "repeat every run");
	MUST(tcim_module_sync(first.module));
}

TEST(changing_streams_does_not_hide_a_hang)
{
	struct app app = APP(.recipe.hangs = true, .timeout_ms = SHORT_MS);
	bool running;

	no_backoff(0);
	app_start(&app, 1);
	MUST(tcim_module_set_stream(app.module, NULL));
	EXPECT(tcim_module_wait(app.module, TCIM_UNTIL_ENDED, 0, &running),
	       TIMEOUT);
	EXPECT_SAYS(tcim_module_sync(app.module), TIMEOUT, "hung");
	MUST(tcim_module_sync(app.module));
}

TEST(run_queued_before_the_timeout_is_reported_does_not_run)
{
	struct app app = APP(.timeout_ms = SHORT_MS);
	int64_t resets = sysfs_number(0, "reset_count"), kernels;

	no_backoff(0);
	fault(0, "hang");
	app_start(&app, 1);
	WAIT_UNTIL(sysfs_number(0, "reset_count") > resets);
	kernels = model_counter(0, "kernels_started");
	app_start(&app, 2);
	EXPECT(tcim_module_sync(app.module), TIMEOUT);
	EXPECT(app_result(&app, 2), ERR_KERNEL);
	CHECK_EQ(model_counter(0, "kernels_started"), kernels);
	MUST(app_infer(&app, 3));
}

static atomic_int newcomer_tid;

static void *newcomer(void *unused)
{
	struct app app;

	(void)unused;
	newcomer_tid = gettid();
	app = APP(.recipe.seed = 9);
	MUST(app_infer(&app, 9));
	return NULL;
}

TEST(other_streams_wait_through_the_reset)
{
	struct app other = APP(.recipe.seed = 1), guilty;
	pthread_t thread;

	MUST(app_infer(&other, 1));
	guilty = hold_reset(0);
	app_start(&other, 2);
	thread = thread_start(newcomer, NULL);
	WAIT_UNTIL(newcomer_tid &&
		   blocked_in_ioctl(newcomer_tid, DRM_IOCTL_M50_BO_CREATE));
	CHECK(app_running(&other));

	release_reset(&guilty);
	MUST(app_result(&other, 2));
	thread_join(thread);
}

TEST(run_cut_off_by_the_reset_is_rerun)
{
	int64_t reruns = sysfs_number(0, "stats/reruns");
	struct app other = APP(.recipe.seed = 1), guilty;

	start_held(&other, 7);
	guilty = hold_reset(0);
	release_reset(&guilty);
	MUST(app_result(&other, 7));
	CHECK_EQ(sysfs_number(0, "stats/reruns"), reruns + 1);
}

TEST(stateful_run_cut_off_gets_err_kernel_and_is_not_rerun)
{
	int64_t reruns = sysfs_number(0, "stats/reruns");
	struct app decoder = APP(.recipe.stateful = true), guilty;

	MUST(app_infer(&decoder, 10));
	/* It is held in its first kernel, before it has changed the state. */
	start_held(&decoder, 5);
	guilty = hold_reset(0);
	release_reset(&guilty);
	EXPECT(tcim_module_sync(decoder.module), ERR_KERNEL);
	CHECK_EQ(sysfs_number(0, "stats/reruns"), reruns);

	app_start(&decoder, 1);
	MUST(app_result(&decoder, 11));
}

TEST(fail_fast_gets_unavailable_or_err_kernel)
{
	struct app early = APP(.flags = TCIM_STREAM_FAIL_FAST), guilty;
	struct app late = APP(.flags = TCIM_STREAM_FAIL_FAST);

	MUST(app_infer(&late, 1));
	start_held(&early, 2);
	MUST(tcim_module_run(early.module, 0));
	guilty = hold_reset(0);
	EXPECT_SAYS(app_infer(&late, 3), UNAVAILABLE, "being reset");
	EXPECT(app_result(&late, 3), UNAVAILABLE);

	release_reset(&guilty);
	EXPECT(tcim_module_sync(early.module), ERR_KERNEL);
	MUST(app_infer(&early, 4));
	MUST(app_infer(&late, 5));
}

TEST(no_memory_is_resource_exhausted)
{
	struct app app = APP(.recipe.seed = 1);
	struct tcim_device_info before = app_info(&app);
	struct recipe greedy = { .scratch = before.memory_total };
	struct tcim_buffer *buffer;
	struct tcim_module *module;
	size_t size;
	uint8_t *file = recipe_build(&greedy, &size);

	EXPECT_SAYS(tcim_buffer_create(app.device, before.memory_total, 0,
				       &buffer),
		    RESOURCE_EXHAUSTED, "device memory");
	EXPECT(tcim_module_load_memory(app.device, file, size, NULL, &module),
	       RESOURCE_EXHAUSTED);
	CHECK_EQ(app_info(&app).memory_used, before.memory_used);
	MUST(app_infer(&app, 1));
}

TEST(too_many_streams_is_resource_exhausted)
{
	struct tcim_device *device;
	struct tcim_stream *stream;

	MUST(tcim_device_open(0, &device));
	for (int i = 0; i < M50_MAX_STREAMS; i++)
		MUST(tcim_stream_create(device, 0, 0, &stream));
	EXPECT_SAYS(tcim_stream_create(device, 0, 0, &stream),
		    RESOURCE_EXHAUSTED, "too many streams");
	tcim_stream_release(stream);
	MUST(tcim_stream_create(device, 0, 0, &stream));
}

static void *release_when_blocked(void *unused)
{
	(void)unused;
	WAIT_UNTIL(blocked_in_ioctl(getpid(), DRM_IOCTL_M50_WAIT));
	fault(0, "ipu-release");
	return NULL;
}

/* So the library never passes on the driver's ENOSPC for a full queue. */
TEST(full_queue_waits_for_room)
{
	struct app counter = APP(.recipe.stateful = true);
	const int runs = M50_MAX_QUEUED + 10;
	pthread_t thread;

	start_held(&counter, 1);
	thread = thread_start(release_when_blocked, NULL);
	for (int i = 1; i < runs; i++)
		MUST(tcim_module_run(counter.module, 0));
	thread_join(thread);
	MUST(app_result(&counter, runs));
}

static void check_fatal_until_reset(const struct app *app)
{
	struct tcim_buffer *buffer;

	CHECK_EQ(app_info(app).state, TCIM_STATE_FAILED);
	EXPECT_SAYS(app_infer(app, 2), ERR_FATAL, reset_remedy(0));
	EXPECT(tcim_buffer_create(app->device, 1, 0, &buffer), ERR_FATAL);
	fault(0, "clear");
	MUST(tcim_device_reset(0, 0, NULL));
	MUST(app_infer(app, 3));
}

TEST(failed_reset_is_err_fatal)
{
	struct app app = APP(.timeout_ms = SHORT_MS);

	no_backoff(0);
	fault(0, "reset-fail always");
	fault(0, "hang");
	EXPECT(app_infer(&app, 1), ERR_FATAL);
	check_fatal_until_reset(&app);
}

TEST(reset_switched_off_is_err_fatal)
{
	int64_t requests = model_counter(0, "reset_requests");
	struct app app;

	CHECK_SYS(setenv("TCIM_XH2_AUTO_RESET", "0", 1));
	app = APP(.timeout_ms = SHORT_MS);
	no_backoff(0);
	fault(0, "hang");
	EXPECT(app_infer(&app, 1), ERR_FATAL);
	CHECK_EQ(model_counter(0, "reset_requests"), requests);
	check_fatal_until_reset(&app);
}

TEST(reset_stays_on_for_a_stream_that_wants_it)
{
	struct app app =
		APP(.flags = TCIM_STREAM_NO_AUTO_RESET, .timeout_ms = SHORT_MS);
	struct app other = APP(.recipe.seed = 1);

	no_backoff(0);
	fault(0, "hang");
	EXPECT(app_infer(&app, 1), TIMEOUT);
	MUST(app_infer(&other, 2));
}

TEST(lost_chip_is_err_fatal)
{
	struct app app = APP(.recipe.seed = 1);

	start_held(&app, 1);
	fault(0, "gone");
	EXPECT_SAYS(app_result(&app, 1), ERR_FATAL, "off the bus");
	CHECK_EQ(app_info(&app).state, TCIM_STATE_LOST);
	EXPECT(app_infer(&app, 2), ERR_FATAL);
	EXPECT_SAYS(tcim_device_reset(0, 0, NULL), ERR_FATAL, "rescan");

	fault(0, "clear");
	MUST(tcim_device_reset(0, 0, NULL));
	MUST(app_infer(&app, 3));
}

TEST(lost_state_is_session_expired_until_it_is_set_again)
{
	struct app decoder = APP(.recipe.stateful = true);
	float sum[ELEMENTS];

	MUST(app_infer(&decoder, 10));
	wipe(0);
	EXPECT_SAYS(app_infer(&decoder, 1), SESSION_EXPIRED, "write all of it");
	EXPECT(app_infer(&decoder, 1), SESSION_EXPIRED);

	tensor_fill(sum, 10);
	MUST(tcim_module_set_input(decoder.module, "sum", NULL, sum,
				   sizeof(sum)));
	app_start(&decoder, 1);
	MUST(app_result(&decoder, 11));
}

TEST(timed_wait_says_still_running_and_the_run_happens_once)
{
	struct app counter = APP(.recipe.stateful = true);
	bool running = false;
	int64_t start;

	start_held(&counter, 1);
	start = now_ns();
	MUST(tcim_stream_wait(counter.stream, 50000, &running));
	CHECK(running);
	CHECK_GE(now_ns() - start, 50 * MS);

	fault(0, "ipu-release");
	MUST(tcim_stream_wait(counter.stream, UINT64_MAX, &running));
	CHECK(!running);
	MUST(app_result(&counter, 1));
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	(void)number;
	signals++;
}

TEST(signals_neither_end_a_wait_nor_repeat_a_run)
{
	struct app counter = APP(.recipe = { .stateful = true, .delays = 6 });
	struct sigaction action = { .sa_handler = count_signal };
	struct itimerval often = { { 0, 20000 }, { 0, 20000 } };

	CHECK_SYS(sigaction(SIGALRM, &action, NULL));
	CHECK_SYS(setitimer(ITIMER_REAL, &often, NULL));
	MUST(app_infer(&counter, 1));
	CHECK_GE(signals, 2);
}
