// SPDX-License-Identifier: MIT
/* What a forked child inherits, and that it leaves its parent alone. */
#include <signal.h>
#include <stdatomic.h>

#include "staged.h"

#define PATH "/tmp/lib_fork.m50"
#define WORKERS 3
#define ROUNDS 20

static void in_child(void (*run)(void *arg), void *arg)
{
	CHECK_OK(child_wait(child_start(run, arg)));
}

/* Each process has inputs that no other has. */
static void infer_often(void *app)
{
	for (int i = 0; i < ROUNDS; i++)
		MUST(app_infer(app, getpid() % 1000 * ROUNDS + i));
}

TEST(workers_and_their_parent_share_no_inputs_or_outputs)
{
	struct app app = APP(.recipe.seed = 1, .path = PATH);
	pid_t workers[WORKERS];

	MUST(app_infer(&app, 1));
	for (int i = 0; i < WORKERS; i++)
		workers[i] = child_start(infer_often, &app);
	infer_often(&app);
	for (int i = 0; i < WORKERS; i++)
		CHECK_OK(child_wait(workers[i]));
}

static void infer_once(void *app)
{
	MUST(app_infer(app, 5000));
}

static void infer_on_and_on(void *app)
{
	for (int i = 0; i <= ROUNDS; i++)
		infer_once(app);
}

TEST(a_run_in_a_child_is_one_system_call)
{
	struct app app = APP(.recipe.seed = 1);
	int64_t first = count_system_calls(infer_once, &app);

	CHECK_EQ(count_system_calls(infer_on_and_on, &app) - first, ROUNDS);
}

static void fork_again(void *app)
{
	in_child(infer_often, app);
	MUST(app_infer(app, 3));
	in_child(infer_often, app);
	MUST(app_result(app, 3));
}

TEST(grandchildren_inherit_from_a_child_that_has_run_or_has_not)
{
	struct app app = APP(.recipe.seed = 1);

	MUST(app_infer(&app, 2));
	in_child(fork_again, &app);
	MUST(app_result(&app, 2));
}

struct bound {
	struct app app;
	float *x, *y;
	atomic_bool *parent_has_written;
};

static void use_bound_buffers(void *arg)
{
	const struct bound *bound = arg;
	struct tcim_stream_info info;

	WAIT_UNTIL(*bound->parent_has_written);
	MUST(app_result(&bound->app, 5));
	MUST(tcim_module_run(bound->app.module, TCIM_RUN_WAIT));
	app_check(&bound->app, bound->y, 5);
	tensor_fill(bound->x, 7);
	MUST(tcim_module_run(bound->app.module, TCIM_RUN_WAIT));
	app_check(&bound->app, bound->y, 7);
	MUST(tcim_stream_query(bound->app.stream, &info));
	CHECK_EQ(info.timeout_us, 7777000);
}

TEST(host_buffers_keep_their_addresses_and_their_values_of_the_fork)
{
	struct bound bound = { .app = APP(.timeout_ms = 7777, .cores = CORE1),
			       .parent_has_written = shared_alloc(1) };
	struct tcim_buffer *x = app_buffer(&bound.app, TCIM_BUFFER_HOST);
	struct tcim_buffer *y = app_buffer(&bound.app, TCIM_BUFFER_HOST);
	int64_t core0 = sysfs_number(0, "stats/core0_busy_ns");
	pid_t child;

	bound.x = tcim_buffer_data(x);
	bound.y = tcim_buffer_data(y);
	MUST(tcim_module_bind(bound.app.module, TCIM_INPUT, "x", x));
	MUST(tcim_module_bind(bound.app.module, TCIM_OUTPUT, "y", y));
	MUST(app_infer(&bound.app, 5));
	child = child_start(use_bound_buffers, &bound);
	MUST(app_infer(&bound.app, 6));
	*bound.parent_has_written = true;
	CHECK_OK(child_wait(child));
	CHECK(bound.x[0] == 6);
	app_check(&bound.app, bound.y, 6);
	CHECK_EQ(sysfs_number(0, "stats/core0_busy_ns"), core0);
}

static void count_from_zero(void *app)
{
	MUST(app_infer(app, 4));
}

static void set_state_again(void *arg)
{
	const struct app *app = arg;
	struct tcim_buffer *state;
	float sum[ELEMENTS];

	EXPECT_SAYS(app_infer(app, 1), SESSION_EXPIRED,
		    "'sum' stayed with the parent");
	MUST(tcim_module_get_buffer(app->module, TCIM_INPUT, "sum", &state));
	EXPECT_SAYS(tcim_buffer_read(state, 0, sum, sizeof(sum)),
		    SESSION_EXPIRED, "forked");
	tensor_fill(sum, 100);
	MUST(tcim_buffer_write(state, 0, sum, sizeof(sum) - 1));
	EXPECT(app_infer(app, 1), SESSION_EXPIRED);
	MUST(tcim_module_set_input(app->module, "sum", NULL, sum, sizeof(sum)));
	app_start(app, 1);
	MUST(app_result(app, 101));
}

TEST(state_is_refused_until_it_is_set_unless_it_was_never_written)
{
	struct app app = APP(.recipe.stateful = true);
	struct tcim_buffer *state;

	MUST(tcim_module_get_buffer(app.module, TCIM_INPUT, "sum", &state));
	in_child(count_from_zero, &app);
	MUST(app_infer(&app, 10));
	in_child(set_state_again, &app);
	app_start(&app, 1);
	MUST(app_result(&app, 11));
}

static void release_all(void *arg)
{
	struct app *app = arg;

	tcim_module_release(app->module);
	tcim_stream_release(app->stream);
	tcim_device_release(app->device);
}

static void run_and_release_all(void *app)
{
	int64_t used = sysfs_number(0, "memory_used");

	MUST(app_infer(app, 2));
	CHECK_OP(sysfs_number(0, "memory_used"), >, used);
	release_all(app);
	WAIT_UNTIL(sysfs_number(0, "memory_used") == used);
}

TEST(a_child_releases_only_its_own)
{
	struct app app = APP(.recipe.seed = 1);

	MUST(app_infer(&app, 1));
	in_child(release_all, &app);
	in_child(run_and_release_all, &app);
	MUST(app_infer(&app, 3));
}

static void outlive_the_parent(void *unused)
{
	(void)unused;
	pause();
}

static void load_fork_and_die(void *worker)
{
	struct app app = APP(.recipe.padding = MIB);

	MUST(app_infer(&app, 1));
	*(pid_t *)worker = child_start(outlive_the_parent, NULL);
	raise(SIGKILL);
}

TEST(an_idle_child_keeps_neither_files_nor_mappings)
{
	int64_t used = sysfs_number(0, "memory_used");
	pid_t *worker = shared_alloc(sizeof(*worker));

	CHECK_EQ(child_wait(child_start(load_fork_and_die, worker)), -SIGKILL);
	/* Either would keep the parent's file open, and with it the memory. */
	WAIT_UNTIL(sysfs_number(0, "memory_used") == used);
	CHECK_SYS(kill(*worker, SIGKILL));
}

static void close_all_and_infer(void *app)
{
	closefrom(STDERR_FILENO + 1);
	MUST(app_infer(app, 2));
}

static void find_source_gone(void *app)
{
	EXPECT_SAYS(app_infer(app, 2), SESSION_EXPIRED,
		    "load the module again");
}

TEST(the_source_is_found_again_or_said_to_be_gone)
{
	struct app from_file = APP(.recipe.seed = 1, .path = PATH);
	struct app from_memory = APP(.recipe.seed = 2);

	in_child(close_all_and_infer, &from_file);
	memset(from_memory.file, 0, from_memory.file_size);
	in_child(find_source_gone, &from_memory);
	MUST(app_infer(&from_memory, 3));
}

struct pooled {
	struct app apps[2];
	struct tcim_load_options options;
};

static void load_into_pool(struct pooled *pooled, int i)
{
	struct app *app = &pooled->apps[i];

	MUST(tcim_module_load_memory(app->device, app->file, app->file_size,
				     &pooled->options, &app->module));
}

static void share_one_copy(void *arg)
{
	struct pooled *pooled = arg;
	int64_t used = sysfs_number(0, "memory_used");

	MUST(app_infer(&pooled->apps[1], 1));
	load_into_pool(pooled, 1);
	MUST(app_infer(&pooled->apps[1], 2));
	MUST(app_infer(&pooled->apps[0], 3));
	CHECK_EQ((sysfs_number(0, "memory_used") - used) / MIB, 1);
}

TEST(a_pool_has_one_copy_of_its_weights_in_the_child)
{
	struct pooled pooled = { .apps[0] = APP(.recipe.padding = MIB) };

	pooled.apps[1] = pooled.apps[0];
	MUST(tcim_pool_create(&pooled.options.pool));
	load_into_pool(&pooled, 0);
	load_into_pool(&pooled, 1);
	in_child(share_one_copy, &pooled);
}

static void infer_staged(void *staged)
{
	MUST(staged_infer(staged, getpid() % 1000));
}

TEST(split_modules_work_over_links_and_through_the_host)
{
	struct staged modules[] = { STAGED(.chips = "01"),
				    STAGED(.chips = "10") };

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		pid_t child;

		MUST(staged_infer(&modules[i], 1));
		child = child_start(infer_staged, &modules[i]);
		MUST(staged_infer(&modules[i], 2));
		CHECK_OK(child_wait(child));
		MUST(staged_infer(&modules[i], 3));
	}
}

static void start_anew(void *arg)
{
	const struct app *app = arg;

	EXPECT_SAYS(app_result(app, 2), ERR_KERNEL, "forked");
	MUST(tcim_module_set_cores(app->module, CORE0));
	MUST(app_infer(app, 3));
	MUST(tcim_module_sync(app->module));
}

static void sync_and_start_anew(void *arg)
{
	const struct app *app = arg;

	EXPECT_SAYS(tcim_stream_sync(app->stream), ERR_KERNEL, "forked");
	start_anew(arg);
}

static void run_without_a_sync(void *arg)
{
	const struct app *app = arg;

	MUST(tcim_module_set_cores(app->module, CORE0));
	MUST(app_infer(app, 3));
}

TEST(a_run_under_way_stays_with_the_parent)
{
	struct app app = APP(.recipe.seed = 1);

	MUST(app_infer(&app, 1));
	start_held(&app, 2);
	in_child(sync_and_start_anew, &app);
	in_child(run_without_a_sync, &app);
	fault(0, "ipu-release");
	MUST(app_result(&app, 2));
}

static void *infer_two(void *app)
{
	MUST(app_infer(app, 2));
	return NULL;
}

TEST(another_thread_may_hold_the_locks_of_a_waiting_run)
{
	struct app app = APP(.recipe.seed = 1, .cores = CORE1);
	int64_t started;
	pthread_t thread;

	MUST(app_infer(&app, 1));
	started = model_counter(0, "kernels_started");
	fault(0, "ipu-hold 0xf0");
	thread = thread_start(infer_two, &app);
	model_wait(0, "kernels_started", started + 1);
	in_child(start_anew, &app);
	fault(0, "ipu-release");
	thread_join(thread);
}

static void sync_the_stream(void *stream)
{
	EXPECT_SAYS(tcim_stream_sync(stream), ERR_KERNEL, "forked");
	MUST(tcim_stream_sync(stream));
}

static atomic_int waiter;

static void *wait_in_the_stream(void *stream)
{
	waiter = gettid();
	MUST(tcim_stream_launch(stream, &(struct tcim_job){ 0 },
				TCIM_RUN_WAIT));
	return NULL;
}

TEST(a_sync_claims_no_run_that_another_thread_was_waiting_for)
{
	struct app app = APP(.cores = CORE1);
	pthread_t thread;

	start_held(&app, 1);
	thread = thread_start(wait_in_the_stream, app.stream);
	WAIT_UNTIL(waiter && blocked_in_ioctl(waiter, DRM_IOCTL_M50_SUBMIT));
	in_child(sync_the_stream, app.stream);
	fault(0, "ipu-release");
	thread_join(thread);
}

static atomic_bool stop;

static void *churn(void *arg)
{
	const struct app *app = arg;

	for (int i = 0; !stop; i++) {
		struct tcim_buffer *x = app_buffer(app, TCIM_BUFFER_HOST);

		MUST(tcim_module_bind(app->module, TCIM_INPUT, "x", x));
		tcim_buffer_release(x);
		app_start(app, i % 1000);
		MUST(app_result(app, i % 1000));
	}
	return NULL;
}

TEST(forks_at_any_moment_of_another_threads_work)
{
	struct app app = APP(.recipe.seed = 1);
	pthread_t thread = thread_start(churn, &app);

	for (int i = 0; i < ROUNDS; i++)
		in_child(infer_once, &app);
	stop = true;
	thread_join(thread);
}

static atomic_bool in_callback;

static void wait_for_stop(unsigned int index, void *data)
{
	(void)index;
	(void)data;
	in_callback = true;
	WAIT_UNTIL(stop);
}

static void *reset_chip(void *unused)
{
	MUST(tcim_device_reset(0, 0, NULL));
	return unused;
}

static void remove_callback_and_reset(void *handle)
{
	tcim_reset_callback_remove(*(uint64_t *)handle);
	reset_chip(NULL);
}

TEST(another_thread_may_be_in_a_reset_callback)
{
	pthread_t thread;
	uint64_t handle;

	MUST(tcim_reset_callback_add(0, TCIM_AFTER_RESET, wait_for_stop, NULL,
				     &handle));
	thread = thread_start(reset_chip, NULL);
	WAIT_UNTIL(in_callback);
	in_child(remove_callback_and_reset, &handle);
	stop = true;
	thread_join(thread);
}

struct raw {
	struct app app;
	struct tcim_use use;
	uint64_t address;
};

static void launch_with_the_parents_address(void *arg)
{
	const struct raw *raw = arg;
	struct tcim_job job = { .uses = &raw->use, .num_uses = 1 };

	EXPECT_SAYS(tcim_stream_launch(raw->app.stream, &job, TCIM_RUN_WAIT),
		    SESSION_EXPIRED, "tcim_buffer_address()");
	CHECK_NE(tcim_buffer_address(raw->use.buffer), raw->address);
	MUST(tcim_stream_launch(raw->app.stream, &job, TCIM_RUN_WAIT));
}

TEST(raw_kernels_get_no_address_of_the_parents)
{
	struct raw raw = { .app = APP(.chip = 0),
			   .use.access = TCIM_ACCESS_WRITE };

	raw.use.buffer = app_buffer(&raw.app, 0);
	raw.address = tcim_buffer_address(raw.use.buffer);
	in_child(launch_with_the_parents_address, &raw);
}
