// SPDX-License-Identifier: MIT
/* A failed run's outputs have no value, and the advice fits the run. */
#include <math.h>

#include "app.h"

static enum tcim_status read_all(struct tcim_buffer *buffer)
{
	float data[ELEMENTS];

	return tcim_buffer_read(buffer, 0, data, sizeof(data));
}

static void bind(const struct app *app, struct tcim_buffer *x,
		 struct tcim_buffer *y)
{
	MUST(tcim_module_bind(app->module, TCIM_INPUT, "x", x));
	MUST(tcim_module_bind(app->module, TCIM_OUTPUT, "y", y));
}

static struct app impatient(struct recipe recipe)
{
	no_backoff(0);
	return APP(.recipe = recipe, .timeout_ms = SHORT_MS);
}

/* Too large for the library to put back. */
static struct tcim_buffer *large_buffer(const struct app *app)
{
	struct tcim_buffer *buffer;

	MUST(tcim_buffer_create(app->device, 256 * KIB + 1, 0, &buffer));
	return buffer;
}

static struct app beside(const struct app *app)
{
	return APP(.device = app->device, .stream = app->stream);
}

TEST(buffers_fetched_before_or_after_the_failure_give_no_output)
{
	struct app app = impatient((struct recipe){ 0 });
	struct tcim_buffer *host, *device;

	MUST(tcim_module_get_buffer(app.module, TCIM_OUTPUT, "y", &host));
	MUST(app_infer(&app, 1));
	fault(0, "hang");
	EXPECT(app_infer(&app, 2), TIMEOUT);
	EXPECT_SAYS(read_all(host), TIMEOUT, "output of a run that failed");
	for (int i = 0; i < ELEMENTS; i++)
		CHECK(isnan(((float *)tcim_buffer_data(host))[i]));
	MUST(tcim_module_get_device_buffer(app.module, TCIM_OUTPUT, "y",
					   &device));
	EXPECT(read_all(device), TIMEOUT);

	MUST(app_infer(&app, 3));
	MUST(read_all(device));
	EXPECT(tcim_module_run(app.module, 2), INVALID_ARGUMENT);
	EXPECT(read_all(device), INVALID_ARGUMENT);
}

TEST(a_failure_that_no_call_has_waited_for_counts_too)
{
	struct app app = impatient((struct recipe){ 0 });
	struct tcim_buffer *y = app_buffer(&app, 0);
	float zeros[ELEMENTS] = { 0 };

	bind(&app, NULL, y);
	MUST(app_infer(&app, 1));
	fault(0, "hang");
	app_start(&app, 2);
	WAIT_UNTIL(read_all(y) == TCIM_TIMEOUT);
	tcim_module_release(app.module);
	tcim_stream_release(app.stream);
	EXPECT_SAYS(read_all(y), UNINITIALIZED, "released");

	MUST(tcim_buffer_write(y, 0, zeros, sizeof(zeros) - 1));
	EXPECT(read_all(y), UNINITIALIZED);
	MUST(tcim_buffer_write(y, 0, zeros, sizeof(zeros)));
	MUST(read_all(y));
}

static void check_sum(const struct app *app, int x, int modules)
{
	float y[ELEMENTS];

	MUST(tcim_module_get_output(app->module, "y", NULL, y, sizeof(y)));
	for (int i = 0; i < ELEMENTS; i++)
		CHECK(y[i] == (float)(x + modules * i));
}

TEST(a_failed_runs_output_is_no_input_for_the_next_module)
{
	struct app first = impatient((struct recipe){ 0 });
	struct app second = beside(&first);

	for (unsigned int flags = 0; flags <= TCIM_BUFFER_HOST; flags++) {
		struct tcim_buffer *between = app_buffer(&first, flags);

		context("flags %u", flags);
		bind(&first, NULL, between);
		bind(&second, between, NULL);
		MUST(app_infer(&first, 1));
		fault(0, "hang");
		app_start(&first, 2);
		EXPECT_SAYS(tcim_module_run(second.module, TCIM_RUN_WAIT),
			    TIMEOUT, "repeat every run");
		CHECK(!strstr(tcim_last_error(), "run it again"));
		EXPECT_SAYS(tcim_module_run(second.module, TCIM_RUN_WAIT),
			    UNINITIALIZED, "'x' has no value");

		MUST(tcim_module_run(first.module, 0));
		MUST(tcim_module_run(second.module, 0));
		check_sum(&second, 2, 2);
	}
}

TEST(a_refused_runs_output_is_no_input_for_the_next_module)
{
	struct app first = impatient((struct recipe){ 0 });
	struct app second = beside(&first);

	for (unsigned int flags = 0; flags <= TCIM_BUFFER_HOST; flags++) {
		struct tcim_buffer *between = app_buffer(&first, flags);

		context("flags %u", flags);
		bind(&first, NULL, between);
		bind(&second, between, NULL);
		MUST(app_infer(&first, 1));
		fault(0, "hang");
		EXPECT(tcim_module_run(second.module, TCIM_RUN_WAIT), TIMEOUT);

		EXPECT(tcim_module_run(first.module, 2), INVALID_ARGUMENT);
		EXPECT_SAYS(tcim_module_run(second.module, TCIM_RUN_WAIT),
			    UNINITIALIZED, "'x' has no value");
	}
}

TEST(a_failed_runs_output_is_no_state_for_the_next_module)
{
	struct app prefill = impatient((struct recipe){ 0 });
	struct app decode = APP(.device = prefill.device,
				.stream = prefill.stream,
				.recipe.stateful = true);
	struct tcim_buffer *cache = app_buffer(&prefill, 0);

	bind(&prefill, NULL, cache);
	MUST(tcim_module_bind(decode.module, TCIM_INPUT, "sum", cache));
	app_set(&decode, 1);
	MUST(app_infer(&prefill, 1));
	fault(0, "hang");
	app_start(&prefill, 2);
	EXPECT(tcim_module_run(decode.module, TCIM_RUN_WAIT), TIMEOUT);
	EXPECT(read_all(cache), ERR_KERNEL);
	EXPECT_SAYS(tcim_module_run(decode.module, TCIM_RUN_WAIT),
		    UNINITIALIZED, "'sum' has no value");

	MUST(tcim_module_run(prefill.module, 0));
	MUST(tcim_module_run(decode.module, 0));
	check_sum(&decode, 3, 2);
}

/* Two runs succeed, and the second overwrites what the first started from. */
static void check_advice_after(const struct app *first,
			       const struct app *second, bool warns)
{
	struct app last = beside(first);
	int64_t jobs = sysfs_number(0, "stats/jobs");

	app_set(&last, 1);
	MUST(tcim_module_run(first->module, 0));
	MUST(tcim_module_run(second->module, 0));
	WAIT_UNTIL(sysfs_number(0, "stats/jobs") == jobs + 2);
	fault(0, "hang");
	MUST(tcim_module_run(last.module, 0));
	EXPECT_SAYS(tcim_module_run(last.module, TCIM_RUN_WAIT), TIMEOUT,
		    "repeat every run");
	CHECK_EQ(!!strstr(tcim_last_error(), "put that back"), warns);
}

TEST(runs_that_overwrote_their_start_are_not_just_repeated)
{
	for (unsigned int flags = 0; flags <= TCIM_BUFFER_HOST; flags++) {
		struct app first = impatient((struct recipe){ 0 });
		struct app second = beside(&first);
		struct tcim_buffer *a = app_buffer(&first, flags);
		struct tcim_buffer *b = app_buffer(&first, flags);

		context("flags %u", flags);
		bind(&first, a, b);
		bind(&second, b, NULL);
		check_advice_after(&first, &second, false);
		MUST(app_infer(&first, 1));
		bind(&second, b, a);
		check_advice_after(&first, &second, true);
	}
}

TEST(a_fatal_error_names_half_updated_state_too)
{
	struct app app = impatient((struct recipe){ .stateful = true });

	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	fault(0, "hang --kernel last");
	EXPECT_SAYS(app_infer(&app, 1), ERR_FATAL, "'sum' half updated");
}

TEST(runs_that_pass_two_buffers_to_and_fro_can_be_repeated)
{
	struct app first = impatient((struct recipe){ 0 });
	struct app second = beside(&first);

	for (unsigned int flags = 0; flags <= TCIM_BUFFER_HOST; flags++) {
		struct tcim_buffer *a = app_buffer(&first, flags);
		struct tcim_buffer *b = app_buffer(&first, flags);

		context("flags %u", flags);
		bind(&first, a, b);
		bind(&second, b, a);
		fault(0, "hang");
		app_start(&first, 5);
		EXPECT(tcim_module_run(second.module, TCIM_RUN_WAIT), TIMEOUT);
		EXPECT(read_all(a), ERR_KERNEL);

		MUST(tcim_module_run(first.module, 0));
		MUST(tcim_module_run(second.module, 0));
		check_sum(&second, 5, 2);
	}
}

TEST(a_run_that_overwrites_its_input_is_not_repeated_as_it_is)
{
	struct app app = impatient((struct recipe){ 0 });
	struct tcim_buffer *both = large_buffer(&app);

	bind(&app, both, both);
	fault(0, "hang");
	EXPECT_SAYS(app_infer(&app, 1), TIMEOUT, "'x' half updated");
	EXPECT(tcim_module_run(app.module, 0), UNINITIALIZED);
	app_set(&app, 1);
	MUST(tcim_module_bind(app.module, TCIM_OUTPUT, "y", NULL));
	MUST(tcim_module_run(app.module, 0));
	MUST(app_result(&app, 1));
}

TEST(a_run_with_large_state_is_never_advised_to_just_run_again)
{
	struct app decoder = impatient((struct recipe){ .stateful = true });
	struct app plain = beside(&decoder);

	MUST(tcim_module_bind(decoder.module, TCIM_INPUT, "sum",
			      large_buffer(&decoder)));
	fault(0, "hang --kernel last");
	EXPECT_SAYS(app_infer(&decoder, 1), TIMEOUT, "'sum' half updated");
	CHECK(!strstr(tcim_last_error(), "run it again"));
	EXPECT_SAYS(app_result(&decoder, 1), TIMEOUT, "'sum' half updated");

	/* Repeating all of these would add x to the state twice. */
	app_start(&decoder, 1);
	app_set(&decoder, 1);
	fault(0, "hang");
	app_start(&plain, 1);
	MUST(tcim_module_run(decoder.module, 0));
	EXPECT_SAYS(tcim_stream_sync(plain.stream), TIMEOUT,
		    "updated state in place");

	MUST(app_infer(&plain, 1));
	fault(0, "hang");
	EXPECT_SAYS(app_infer(&plain, 1), TIMEOUT, "run it again");
}

TEST(small_state_is_as_before_the_first_run_that_failed)
{
	struct app decoder = impatient((struct recipe){ .stateful = true });

	MUST(app_infer(&decoder, 1));
	fault(0, "hang --kernel last");
	for (int i = 0; i < 3; i++)
		MUST(tcim_module_run(decoder.module, 0));
	EXPECT_SAYS(tcim_module_sync(decoder.module), TIMEOUT,
		    "repeat every run");
	CHECK(!strstr(tcim_last_error(), "half updated"));
	for (int i = 0; i < 3; i++)
		MUST(tcim_module_run(decoder.module, 0));
	MUST(app_result(&decoder, 4));
}

TEST(large_state_that_is_updated_idempotently_needs_no_setting)
{
	struct app decoder = impatient((struct recipe){ .stateful = true });

	MUST(tcim_module_bind(decoder.module, TCIM_INPUT, "sum",
			      large_buffer(&decoder)));
	MUST(tcim_module_set_idempotent(decoder.module, "sum", true));
	fault(0, "hang --kernel last");
	EXPECT_SAYS(app_infer(&decoder, 0), TIMEOUT, "run it again");
	MUST(app_infer(&decoder, 0));
	EXPECT(tcim_module_set_idempotent(decoder.module, "y", true),
	       INVALID_ARGUMENT);
}

/* The tensors lie apart, as the model's operators need, but their buffers overlap. */
TEST(an_idempotent_input_does_not_vouch_for_an_output_in_its_buffer)
{
	struct app first = impatient((struct recipe){ 0 });
	struct app second = beside(&first);
	struct tcim_buffer *whole = large_buffer(&first), *part;

	MUST(tcim_buffer_slice(whole, TENSOR_SIZE, TENSOR_SIZE, &part));
	bind(&first, whole, part);
	bind(&second, part, NULL);
	MUST(tcim_module_set_idempotent(first.module, "x", true));
	MUST(app_infer(&first, 1));

	fault(0, "hang");
	EXPECT_SAYS(app_infer(&first, 1), TIMEOUT, "'y' half updated");
	EXPECT(tcim_module_run(second.module, 0), UNINITIALIZED);
}

TEST(session_expired_gives_the_address_of_a_raw_jobs_lost_buffer)
{
	struct app app = APP(.chip = 0);
	struct tcim_copy copy = { .host = app_buffer(&app, TCIM_BUFFER_HOST),
				  .device = app_buffer(&app, 0),
				  .size = TENSOR_SIZE };
	struct tcim_job job = { .copies_out = &copy, .num_copies_out = 1 };
	char words[64];

	snprintf(words, sizeof(words), "the buffer at %#llx",
		 (unsigned long long)tcim_buffer_address(copy.device));
	wipe(0);
	EXPECT_SAYS(tcim_stream_launch(app.stream, &job, TCIM_RUN_WAIT),
		    SESSION_EXPIRED, words);
}

TEST(session_expired_names_every_tensor_that_was_lost)
{
	struct app app = APP(.recipe.stateful = true);

	bind(&app, app_buffer(&app, 0), app_buffer(&app, 0));
	MUST(app_infer(&app, 1));
	wipe(0);
	EXPECT_SAYS(app_result(&app, 1), SESSION_EXPIRED, "'y'");
	EXPECT_SAYS(tcim_module_run(app.module, TCIM_RUN_WAIT), SESSION_EXPIRED,
		    ": 'x', 'sum';");
	EXPECT_SAYS(app_infer(&app, 1), SESSION_EXPIRED, ": 'sum';");
}
