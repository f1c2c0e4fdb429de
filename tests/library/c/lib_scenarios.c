// SPDX-License-Identifier: MIT
/* Failures that users of other accelerators met, as a user of libtcim sees them. */
#include <signal.h>
#include <stdatomic.h>

#include "app.h"

TEST(hang_that_nobody_waits_for)
{
	struct app guilty = APP(.recipe.hangs = true, .timeout_ms = SHORT_MS);
	struct app busy = APP(.recipe.seed = 1);
	uint64_t resets = app_info(&busy).reset_count;

	no_backoff(0);
	app_start(&guilty, 0);
	WAIT_UNTIL((MUST(app_infer(&busy, 1)),
		    app_info(&busy).reset_count > resets));
	EXPECT(tcim_module_sync(guilty.module), TIMEOUT);
}

TEST(slow_run_is_no_hang)
{
	struct app slow = APP(.recipe.delays = 5 * SHORT_MS / DELAY_MS,
			      .timeout_ms = SHORT_MS);
	int64_t requests = model_counter(0, "reset_requests"), start = now_ns();

	MUST(app_infer(&slow, 1));
	CHECK_GE(now_ns() - start, 5 * SHORT_MS * MS);
	CHECK_EQ(model_counter(0, "reset_requests"), requests);
}

static void own_the_hang(void *unused)
{
	struct app app = APP(.recipe.hangs = true, .timeout_ms = SHORT_MS);

	(void)unused;
	EXPECT(app_infer(&app, 0), TIMEOUT);
}

static void reset_by_hand(void *unused)
{
	(void)unused;
	MUST(tcim_device_reset(0, 0, NULL));
}

static void run_a_model(void *unused)
{
	struct app app = APP(.recipe.seed = 1);

	(void)unused;
	MUST(app_infer(&app, 1));
}

TEST(signals_to_the_owner_and_a_manual_reset)
{
	static const int numbers[] = { SIGINT, SIGKILL, SIGSTOP };

	no_backoff(0);
	signal(SIGINT, SIG_DFL);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		int number = numbers[i], end = number == SIGSTOP ? 0 : -number;
		pid_t owner, tool, newcomer;

		context("SIG%s", sigabbrev_np(number));
		hold_firmware(0);
		owner = child_start(own_the_hang, NULL);
		model_wait(0, "resets_held", 1);
		tool = child_start(reset_by_hand, NULL);
		WAIT_UNTIL(blocked_in_ioctl(tool, DRM_IOCTL_M50_RESET));
		CHECK_SYS(kill(owner, number));
		CHECK_SYS(kill(tool, number));
		newcomer = child_start(run_a_model, NULL);
		WAIT_UNTIL(blocked_in_ioctl(newcomer, DRM_IOCTL_M50_BO_CREATE));

		fault(0, "reset-release");
		CHECK_OK(child_wait(newcomer));
		CHECK_SYS(kill(owner, SIGCONT));
		CHECK_SYS(kill(tool, SIGCONT));
		CHECK_EQ(child_wait(owner), end);
		CHECK_EQ(child_wait(tool), end);
	}
}

#define QUEUED 10

/* A hangs, B has a run under way and ten queued, and C is idle. */
static void three_clients(bool wipes)
{
	struct app b = APP(.recipe.seed = 1), c = APP(.recipe.seed = 2), a;
	struct tcim_buffer *data = app_buffer(&c, 0), *chain[1 + QUEUED];
	float y[ELEMENTS];

	/* Each of B's runs reads the result of the one before. */
	for (int i = 0; i <= QUEUED; i++)
		chain[i] = app_buffer(&b, TCIM_BUFFER_HOST);
	MUST(tcim_module_bind(b.module, TCIM_OUTPUT, "y", chain[0]));
	start_held(&b, 7);
	for (int i = 1; i <= QUEUED; i++) {
		MUST(tcim_module_bind(b.module, TCIM_INPUT, "x", chain[i - 1]));
		MUST(tcim_module_bind(b.module, TCIM_OUTPUT, "y", chain[i]));
		MUST(tcim_module_run(b.module, 0));
	}
	a = hold_reset(0);
	if (wipes)
		fault(0, "reset-useless always --upto ipu");
	release_reset(&a);
	CHECK(sysfs_is(0, "last_reset_rung", wipes ? "flr" : "ipu"));

	MUST(tcim_module_get_output(b.module, "y", NULL, y, sizeof(y)));
	for (int i = 0; i < ELEMENTS; i++)
		CHECK_EQ(y[i], 7 + (1 + QUEUED) * (1 + i));
	MUST(app_infer(&c, 3));
	CHECK_EQ(tcim_buffer_read(data, 0, y, sizeof(y)),
		 wipes ? TCIM_SESSION_EXPIRED : TCIM_OK);
}

TEST(only_the_guilty_client_gets_timeout)
{
	three_clients(false);
}

TEST(only_the_guilty_client_gets_timeout_when_memory_is_wiped)
{
	three_clients(true);
}

static int64_t resets_of_any_kind(int chip)
{
	return model_counter(chip, "reset_requests") +
	       model_counter(chip, "flrs") + model_counter(chip, "bus_resets") +
	       model_counter(chip, "chip_resets");
}

TEST(last_rung_leaves_the_other_chip_alone)
{
	struct app hung, counter;
	int64_t resets;
	int sum = 0;

	need_chips(2);
	hung = APP(.chip = 1, .timeout_ms = SHORT_MS);
	counter = APP(.chip = 0, .recipe.stateful = true);
	resets = resets_of_any_kind(0);
	no_backoff(1);
	need_rung(1, "full");
	fault(1, "hang");
	app_start(&hung, 1);
	WAIT_UNTIL((app_start(&counter, 1), MUST(app_result(&counter, ++sum)),

		    sysfs_is(1, "last_reset_rung", "full") &&
			    app_info(&hung).state == TCIM_STATE_READY));
	EXPECT(tcim_module_sync(hung.module), TIMEOUT);
	MUST(app_infer(&hung, 2));
	CHECK_EQ(resets_of_any_kind(0), resets);
}

TEST(resets_that_cure_nothing)
{
	struct app app = APP(.timeout_ms = SHORT_MS);

	no_backoff(0);
	fault(0, "reset-useless always");
	fault(0, "hang");
	EXPECT(app_infer(&app, 1), ERR_FATAL);
	EXPECT_SAYS(tcim_device_reset(0, 0, NULL), ERR_FATAL, "self-test");
	fault(0, "clear");
	MUST(tcim_device_reset(0, 0, NULL));
	MUST(app_infer(&app, 2));
}

TEST(user_that_keeps_hanging_has_a_penalty_alone)
{
	struct tcim_stream_info info = { 0 };
	struct app guilty, counter, stranger = APP(0);
	int hangs = 0;

	/* Back-off outlasts the process, so it must not be root's. */
	become_user(5008);
	counter = APP(.recipe.stateful = true);
	guilty = APP(.recipe.hangs = true, .timeout_ms = SHORT_MS,
		     .device = counter.device);
	while (!info.held_until_ns) {
		CHECK_LE(++hangs, 20);
		app_start(&guilty, 0);
		app_start(&counter, 1);
		EXPECT(tcim_module_sync(guilty.module), TIMEOUT);
		MUST(tcim_stream_query(guilty.stream, &info));
		MUST(app_result(&counter, hangs));
	}
	MUST(tcim_stream_query(counter.stream, &info));
	CHECK(info.held_until_ns);
	MUST(tcim_stream_query(stranger.stream, &info));
	CHECK_EQ(info.held_until_ns, 0);
}

static atomic_bool stop_touching;

static void *touch(void *buffer)
{
	volatile uint32_t *word = tcim_buffer_data(buffer);

	for (uint32_t i = 0; !stop_touching; i++) {
		CHECK_EQ(*word, i);
		*word = i + 1;
		usleep(100);
	}
	return NULL;
}

TEST(mapped_buffer_through_hangs_and_a_pci_reset)
{
	struct app app = APP(.recipe.seed = 1, .timeout_ms = SHORT_MS);
	pthread_t thread =
		thread_start(touch, app_buffer(&app, TCIM_BUFFER_HOST));
	uint64_t generation = app_info(&app).generation;

	no_backoff(0);
	for (int i = 0; i < 3; i++) {
		fault(0, "hang");
		EXPECT(app_infer(&app, i), TIMEOUT);
	}
	CHECK_OK(sysfs_write(0, "reset", "1"));
	MUST(app_infer(&app, 4));
	CHECK_EQ(app_info(&app).generation, generation + 1);
	stop_touching = true;
	thread_join(thread);
}

TEST(manual_resets_merge_with_the_automatic_one)
{
	int64_t resets = sysfs_number(0, "reset_count");
	struct app guilty = hold_reset(0);
	pid_t tools[2];

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		tools[i] = child_start(reset_by_hand, NULL);
		WAIT_UNTIL(blocked_in_ioctl(tools[i], DRM_IOCTL_M50_RESET));
	}
	CHECK_EQ(app_info(&guilty).state, TCIM_STATE_RESETTING);
	release_reset(&guilty);
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		CHECK_OK(child_wait(tools[i]));
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
}

TEST(one_of_two_chips_falls_off_the_bus)
{
	struct app doomed, other;

	need_chips(2);
	doomed = APP(.chip = 0);
	other = APP(.chip = 1, .recipe.seed = 1);
	MUST(app_infer(&doomed, 1));
	fault(0, "gone");
	EXPECT_SAYS(app_infer(&doomed, 2), ERR_FATAL, "off the bus");
	CHECK_EQ(app_info(&doomed).state, TCIM_STATE_LOST);
	CHECK_EQ(tcim_device_count(), chip_count());
	MUST(app_infer(&other, 3));
}

TEST(aer_errors_under_load)
{
	static const char *const kinds[] = { "nonfatal", "fatal" };
	struct app app = APP(.recipe.seed = 1);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		uint64_t resets = app_info(&app).reset_count;

		context("%s", kinds[i]);
		fault(0, "aer %s", kinds[i]);
		WAIT_UNTIL((MUST(app_infer(&app, 1)),
			    app_info(&app).reset_count > resets));
		MUST(app_infer(&app, 2));
	}
}

static void *unbind_when_blocked(void *unused)
{
	(void)unused;
	WAIT_UNTIL(blocked_in_ioctl(getpid(), DRM_IOCTL_M50_WAIT));
	CHECK_OK(sysfs_write(0, "driver/unbind", "%s", chip_address(0)));
	return NULL;
}

TEST(unbind_with_a_mapped_buffer_and_a_waiter)
{
	struct app app = APP(.recipe.seed = 1);
	struct tcim_buffer *host = app_buffer(&app, TCIM_BUFFER_HOST);
	pthread_t thread;

	pattern_fill(tcim_buffer_data(host), TENSOR_SIZE, 1);
	start_held(&app, 1);
	thread = thread_start(unbind_when_blocked, NULL);
	EXPECT_SAYS(tcim_module_sync(app.module), ERR_FATAL, "removed");
	thread_join(thread);
	EXPECT(app_infer(&app, 2), ERR_FATAL);
	CHECK(pattern_matches(tcim_buffer_data(host), TENSOR_SIZE, 1));
	CHECK_EQ(tcim_device_count(), chip_count() - 1);

	tcim_buffer_release(host);
	tcim_module_release(app.module);
	tcim_stream_release(app.stream);
	tcim_device_release(app.device);
}

static void load_and_run_for_ever(void *progress)
{
	for (int i = 0;; i++) {
		struct app app = APP(.recipe.padding = 64 * KIB);

		++*(atomic_int *)progress;
		MUST(app_infer(&app, i));
		app_start(&app, i);
	}
}

/* The harness checks afterwards that all device memory came back. */
TEST(load_run_and_sigkill)
{
	atomic_int *progress = shared_alloc(sizeof(*progress));
	uint64_t seed = 20;

	for (int round = 0; round < 10; round++) {
		pid_t pid;

		*progress = 0;
		pid = child_start(load_and_run_for_ever, progress);
		WAIT_UNTIL(*progress);
		usleep(random_next(&seed) % 40000);
		CHECK_SYS(kill(pid, SIGKILL));
		CHECK_EQ(child_wait(pid), -SIGKILL);
	}
	run_a_model(NULL);
}

/* Last, since the firmware lets the machine sleep only once. */
TEST(modules_work_after_a_suspend)
{
	struct app idle = APP(.recipe.seed = 1), busy = APP(.recipe.seed = 2);
	struct app decoder = APP(.recipe.stateful = true);
	uint64_t generation = app_info(&idle).generation;
	int64_t hangs = model_counter(0, "hangs");

	need_suspend();
	MUST(app_infer(&idle, 1));
	MUST(app_infer(&decoder, 1));
	/* This keeps the run on the chip, far from its time-out, until the sleep. */
	fault(0, "hang");
	app_start(&busy, 2);
	model_wait(0, "hangs", hangs + 1);
	CHECK_OK(file_write("/sys/power/mem_sleep", "deep"));
	CHECK_OK(file_write("/sys/power/state", "mem"));

	MUST(app_result(&busy, 2));
	MUST(app_infer(&idle, 3));
	EXPECT(app_infer(&decoder, 1), SESSION_EXPIRED);
	CHECK_GE(app_info(&idle).generation, generation + 1);
}
