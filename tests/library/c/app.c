// SPDX-License-Identifier: MIT
/* A client of libtcim, and the faults that it is put through. */
#include "app.h"

#define FIRMWARE_TIMEOUT "/sys/module/m50/parameters/firmware_timeout_ms"

void expect(const char *file, int line, const char *text, enum tcim_status got,
	    enum tcim_status wanted, const char *words)
{
	const char *message = got ? tcim_last_error() : "";

	if (got != wanted)
		test_fail(file, line, "%s gave %s, not %s: %s", text,
			  tcim_status_name(got), tcim_status_name(wanted),
			  message);
	if (!strstr(message, words))
		test_fail(file, line, "%s does not say '%s': %s", text, words,
			  message);
}

struct app app_open(struct app app)
{
	struct tcim_load_options options = {
		.share_weights = app.share_weights,
	};
	uint64_t timeout_ms = app.timeout_ms ?: LONG_MS;

	if (!app.device)
		MUST(tcim_device_open(app.chip, &app.device));
	if (!app.stream)
		MUST(tcim_stream_create(app.device, app.flags,
					timeout_ms * 1000, &app.stream));
	if (app.path) {
		recipe_save(&app.recipe, app.path);
		MUST(tcim_module_load_file(app.device, app.path, &options,
					   &app.module));
	} else {
		app.file = recipe_build(&app.recipe, &app.file_size);
		MUST(tcim_module_load_memory(app.device, app.file,
					     app.file_size, &options,
					     &app.module));
	}
	MUST(tcim_module_set_stream(app.module, app.stream));
	MUST(tcim_module_set_cores(app.module, app.cores));
	return app;
}

struct tcim_device_info app_info(const struct app *app)
{
	struct tcim_device_info info;

	MUST(tcim_device_query(app->device, &info));
	return info;
}

struct tcim_buffer *app_buffer(const struct app *app, unsigned int flags)
{
	struct tcim_buffer *buffer;

	MUST(tcim_buffer_create(app->device, TENSOR_SIZE, flags, &buffer));
	return buffer;
}

void tensor_fill(float *x, int value)
{
	for (int i = 0; i < ELEMENTS; i++)
		x[i] = value;
}

void app_set(const struct app *app, int value)
{
	float x[ELEMENTS];

	tensor_fill(x, value);
	MUST(tcim_module_set_input(app->module, "x", NULL, x, sizeof(x)));
}

void app_start(const struct app *app, int value)
{
	app_set(app, value);
	MUST(tcim_module_run(app->module, 0));
}

void app_check(const struct app *app, const float *y, int value)
{
	for (int i = 0; i < ELEMENTS; i++) {
		float wanted = value + (int)app->recipe.seed + i;

		if (y[i] != wanted)
			FAIL("y[%d] is %g, not %g", i, y[i], wanted);
	}
}

enum tcim_status app_result(const struct app *app, int value)
{
	float y[ELEMENTS] = { 0 };
	enum tcim_status status =
		tcim_module_get_output(app->module, "y", NULL, y, sizeof(y));

	if (!status)
		app_check(app, y, value);
	return status;
}

enum tcim_status app_infer(const struct app *app, int value)
{
	app_set(app, value);
	return tcim_module_run(app->module, TCIM_RUN_WAIT) ?:
		       app_result(app, value);
}

bool app_running(const struct app *app)
{
	bool running;

	MUST(tcim_stream_wait(app->stream, 0, &running));
	return running;
}

const char *reset_remedy(int chip)
{
	static char command[64];

	snprintf(command, sizeof(command), "'hm_smi -r %s'",
		 chip_address(chip));
	return command;
}

void no_backoff(int chip)
{
	CHECK_OK(sysfs_write(chip, "backoff_limit_ms", "0"));
}

void need_rung(int chip, const char *rung)
{
	if (!strcmp(rung, "ipu-paused"))
		fault(chip, "reset-fail 1");
	else if (!strcmp(rung, "flr"))
		fault(chip, "reset-fail always --upto ipu");
	else if (!strcmp(rung, "full"))
		fault(chip, "reset-fail always --upto flr");
	else
		CHECK(!strcmp(rung, "ipu"));
}

void wipe(int chip)
{
	struct tcim_reset_result result;

	MUST(tcim_device_reset(chip, TCIM_RESET_FULL, &result));
	CHECK(result.memory_lost);
}

void hold_firmware(int chip)
{
	CHECK_OK(file_write(FIRMWARE_TIMEOUT, "%d", LONG_MS));
	fault(chip, "reset-hold");
}

struct app hold_reset(int chip)
{
	long usual = strtol(file_read(FIRMWARE_TIMEOUT), NULL, 10);
	struct app guilty = APP(.chip = chip, .recipe.hangs = true,
				.timeout_ms = SHORT_MS, .cores = CORE0);

	no_backoff(chip);
	/* Held work never drains. */
	CHECK_OK(sysfs_write(chip, "drain_ms", "10"));
	CHECK_OK(sysfs_write(chip, "drain_limit_ms", "10"));
	hold_firmware(chip);
	app_start(&guilty, 0);
	model_wait(chip, "resets_held", 1);
	/* The wait under way keeps its limit. A later rung may be meant to fail. */
	CHECK_OK(file_write(FIRMWARE_TIMEOUT, "%ld", usual));
	return guilty;
}

void release_reset(const struct app *guilty)
{
	fault(guilty->chip, "ipu-release");
	fault(guilty->chip, "reset-release");
	EXPECT(tcim_stream_sync(guilty->stream), TIMEOUT);
}

void start_held(const struct app *app, int value)
{
	int64_t started = model_counter(app->chip, "kernels_started");

	MUST(tcim_module_set_cores(app->module, CORE1));
	fault(app->chip, "ipu-hold 0xf0");
	app_start(app, value);
	model_wait(app->chip, "kernels_started", started + 1);
}

pthread_t thread_start(void *(*run)(void *arg), void *arg)
{
	pthread_t thread;

	CHECK_OK(pthread_create(&thread, NULL, run, arg));
	return thread;
}

void thread_join(pthread_t thread)
{
	CHECK_OK(pthread_join(thread, NULL));
}
