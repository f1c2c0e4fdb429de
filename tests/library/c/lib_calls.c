// SPDX-License-Identifier: MIT
/* The library's calls on a healthy chip, and what they do with bad input. */
#include <fcntl.h>

#include "app.h"

#define BAD(call, words) EXPECT_SAYS(call, INVALID_ARGUMENT, words)

TEST(wrong_name_shape_type_or_size_changes_nothing)
{
	const struct tcim_layout right = { TCIM_FLOAT32, 1, { ELEMENTS } };
	const struct tcim_layout shape = { TCIM_FLOAT32, 2, { 8, 8 } };
	const struct tcim_layout type = { TCIM_INT32, 1, { ELEMENTS } };
	const struct tcim_layout rank = { TCIM_FLOAT32, 9, { 1 } };
	struct app app = APP(.recipe.seed = 1);
	struct tcim_module *module = app.module;
	const size_t size = TENSOR_SIZE;
	float data[ELEMENTS] = { 0 };

	app_set(&app, 5);
	BAD(tcim_module_set_input(module, "y", NULL, data, size),
	    "no input named 'y'");
	BAD(tcim_module_set_input(module, NULL, NULL, data, size), "NULL");
	BAD(tcim_module_set_input(module, "x", &shape, data, size),
	    "float32[64], not float32[8, 8]");
	BAD(tcim_module_set_input(module, "x", &type, data, size), "not int32");
	BAD(tcim_module_set_input(module, "x", &rank, data, size), "rank");
	BAD(tcim_module_set_input(module, "x", NULL, data, 4), "256 bytes");
	BAD(tcim_module_set_input(module, "x", NULL, NULL, size), "NULL");
	BAD(tcim_module_set_cores(module, 4), "has the cores 0x3");
	BAD(tcim_module_run(module, 2), "unknown flags");

	MUST(tcim_module_run(module, 0));
	BAD(tcim_module_get_output(module, "x", NULL, data, size), "no output");
	BAD(tcim_module_get_output(module, "y", &shape, data, size), "[8, 8]");
	MUST(tcim_module_get_output(module, "y", &right, data, size));
	app_check(&app, data, 5);
}

TEST(calls_out_of_order)
{
	struct app app = APP(.recipe.seed = 1);
	struct tcim_module *described;

	EXPECT_SAYS(app_result(&app, 0), UNINITIALIZED, "run the module first");
	EXPECT_SAYS(tcim_module_run(app.module, 0), UNINITIALIZED, "'x'");
	MUST(tcim_module_load_memory(NULL, app.file, app.file_size, NULL,
				     &described));
	EXPECT_SAYS(tcim_module_run(described, 0), UNINITIALIZED, "described");
	MUST(app_infer(&app, 1));
}

TEST(damaged_module_takes_no_device_memory)
{
	struct app app = APP(.recipe.seed = 1);
	uint64_t used = app_info(&app).memory_used;
	struct tcim_module *module = NULL;

	BAD(tcim_module_load_memory(app.device, app.file, app.file_size - 1,
				    NULL, &module),
	    "truncated");
	app.file[app.file_size - 5] ^= 1;
	BAD(tcim_module_load_memory(app.device, app.file, app.file_size, NULL,
				    &module),
	    "checksum");
	CHECK(!module);
	CHECK_EQ(app_info(&app).memory_used, used);
}

TEST(bad_buffers_and_bindings)
{
	struct app app = APP(.recipe.stateful = true), other = APP(.chip = 0);
	struct tcim_buffer *device = app_buffer(&app, 0), *small;
	struct tcim_buffer *host = app_buffer(&app, TCIM_BUFFER_HOST);
	char data[2];

	EXPECT(tcim_buffer_create(app.device, 0, 0, &small), INVALID_ARGUMENT);
	BAD(tcim_buffer_create(app.device, 1, 2, &small), "unknown flags");
	EXPECT(tcim_buffer_create(app.device, M50_MAX_HOST_SIZE + 1,
				  TCIM_BUFFER_HOST, &small),
	       OUT_OF_RANGE);
	EXPECT(tcim_buffer_read(device, TENSOR_SIZE - 1, data, 2),
	       OUT_OF_RANGE);
	EXPECT(tcim_buffer_write(host, UINT64_MAX, data, 2), OUT_OF_RANGE);
	BAD(tcim_buffer_write(device, 0, (void *)8, 2), "pointer");

	MUST(tcim_buffer_create(app.device, TENSOR_SIZE - 1, 0, &small));
	BAD(tcim_module_bind(app.module, TCIM_INPUT, "x", small), "needs 256");
	BAD(tcim_module_bind(app.module, TCIM_INPUT, "sum", host), "state");
	BAD(tcim_module_bind(other.module, TCIM_INPUT, "x", host),
	    "another device");
	BAD(tcim_module_set_stream(app.module, other.stream), "another device");
	MUST(app_infer(&app, 1));
}

/* A stand-in COPY and its parameter block. */
struct copy_kernel {
	char magic[4];
	uint16_t version, opcode;
	uint64_t zero, count, to, from, size;
};

#define PARAMS offsetof(struct copy_kernel, zero)

TEST(raw_launches_and_their_refusals)
{
	struct app app = APP(.chip = 0);
	struct tcim_buffer *code = app_buffer(&app, 0);
	struct tcim_buffer *from = app_buffer(&app, 0),
			   *to = app_buffer(&app, 0);
	struct tcim_buffer *spm = app_buffer(&app, TCIM_BUFFER_HOST);
	struct tcim_buffer *in = app_buffer(&app, TCIM_BUFFER_HOST);
	struct tcim_buffer *out = app_buffer(&app, TCIM_BUFFER_HOST);
	struct copy_kernel text = {
		"M50S", 1, OP_COPY, 0, 3, 0, 0, TENSOR_SIZE
	};
	struct tcim_kernel kernel = { .code = code, .code_size = PARAMS };
	struct tcim_copy copy_in = { .host = in,
				     .device = from,
				     .size = TENSOR_SIZE };
	struct tcim_copy copy_out = { .host = out,
				      .device = to,
				      .size = TENSOR_SIZE };
	struct tcim_use use = {
		.buffer = to, .access = TCIM_ACCESS_WRITE | TCIM_ACCESS_WHOLE
	};
	struct tcim_job job = {
		.copies_in = &copy_in,
		.kernels = &kernel,
		.copies_out = &copy_out,
		.uses = &use,
		.num_copies_in = 1,
		.num_kernels = 1,
		.num_copies_out = 1,
		.num_uses = 1,
	};

	text.to = tcim_buffer_address(to);
	text.from = tcim_buffer_address(from);
	MUST(tcim_buffer_write(code, 0, &text, sizeof(text)));
	MUST(tcim_buffer_write(spm, 0, &text, sizeof(text)));
	kernel.params_offset = PARAMS;

	/* Every mix of DDR or SPM parameters, the two modes and the cores. */
	for (unsigned int mix = 0; mix < 16; mix++) {
		context("mix %u", mix);
		kernel.params = mix & 1 ? code : NULL;
		job.spm = mix & 1 ? NULL : spm;
		job.spm_size = mix & 1 ? 0 : sizeof(text);
		kernel.flags = mix & 2 ? TCIM_KERNEL_ICACHE : 0;
		job.core_mask = mix >> 2;
		pattern_fill(tcim_buffer_data(in), TENSOR_SIZE, mix);
		MUST(tcim_stream_launch(app.stream, &job, TCIM_RUN_WAIT));
		CHECK(pattern_matches(tcim_buffer_data(out), TENSOR_SIZE, mix));
	}

#define REFUSED(field, value, status)                                    \
	do {                                                             \
		__auto_type good = (field);                              \
		(field) = (value);                                       \
		EXPECT(tcim_stream_launch(app.stream, &job, 0), status); \
		(field) = good;                                          \
	} while (0)
	REFUSED(kernel.code, NULL, INVALID_ARGUMENT);
	REFUSED(kernel.code, in, INVALID_ARGUMENT);
	REFUSED(kernel.code_offset, MIB, INVALID_ARGUMENT);
	REFUSED(kernel.flags, 2, INVALID_ARGUMENT);
	REFUSED(copy_in.size, MIB, INVALID_ARGUMENT);
	REFUSED(copy_out.host, from, INVALID_ARGUMENT);
	REFUSED(use.access, 8, INVALID_ARGUMENT);
	REFUSED(kernel.reserved[1], 1, INVALID_ARGUMENT);
	REFUSED(copy_in.reserved[0], 1, INVALID_ARGUMENT);
	REFUSED(copy_out.reserved[1], 1, INVALID_ARGUMENT);
	REFUSED(use.reserved[1], 1, INVALID_ARGUMENT);
	REFUSED(job.reserved[7], 1, INVALID_ARGUMENT);
	REFUSED(job.core_mask, 4, INVALID_ARGUMENT);
	REFUSED(job.num_kernels, M50_MAX_LAUNCHES + 1, OUT_OF_RANGE);
	MUST(tcim_stream_launch(app.stream, &job, TCIM_RUN_WAIT));
}

static uint64_t timeout_with(struct tcim_device *device, const char *setting,
			     uint64_t argument)
{
	struct tcim_stream_info info;
	struct tcim_stream *stream;

	CHECK_SYS(setenv("HDPL_API_TIMEOUT", setting, 1));
	MUST(tcim_stream_create(device, 0, argument, &stream));
	MUST(tcim_stream_query(stream, &info));
	return info.timeout_us;
}

TEST(environment)
{
	static const char *const bad[] = { "0", "-1", "5s", "1e6", " 7" };
	struct tcim_device *device;
	struct tcim_stream *stream;

	MUST(tcim_device_open(0, &device));
	CHECK_EQ(timeout_with(device, "", 0), 5000000);
	CHECK_EQ(timeout_with(device, "250000", 0), 250000);
	CHECK_EQ(timeout_with(device, "250000", 700000), 700000);
	CHECK_EQ(timeout_with(device, "1", 0),
		 1000 * sysfs_number(0, "timeout_min_ms"));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		CHECK_SYS(setenv("HDPL_API_TIMEOUT", bad[i], 1));
		BAD(tcim_stream_create(device, 0, 0, &stream), "microseconds");
	}
	CHECK_SYS(setenv("TCIM_XH2_AUTO_RESET", "off", 1));
	BAD(tcim_stream_create(device, 0, 1, &stream), "0 or 1");
}

TEST(handles_are_released_in_any_order)
{
	int64_t used = sysfs_number(0, "memory_used");
	int lowest_fd = CHECK_SYS(dup(0));
	struct tcim_buffer *x;
	struct app app;

	close(lowest_fd);
	app = APP(.recipe.seed = 1, .path = "/tmp/lib_calls.m50");
	x = app_buffer(&app, 0);
	MUST(tcim_module_bind(app.module, TCIM_INPUT, "x", x));
	tcim_device_release(app.device);
	tcim_stream_release(app.stream);
	tcim_buffer_release(x);
	MUST(app_infer(&app, 1));
	MUST(tcim_module_run(app.module, 0));
	tcim_module_release(app.module);

	WAIT_UNTIL(sysfs_number(0, "memory_used") == used);
	CHECK_EQ(fcntl(lowest_fd, F_GETFD), -1);
	CHECK_EQ(fcntl(lowest_fd + 1, F_GETFD), -1);
}

TEST(exclusive_use)
{
	struct app holder = APP(.recipe.seed = 1);
	struct tcim_device *other;
	struct tcim_stream *stream;

	MUST(tcim_device_open(0, &other));
	EXPECT(tcim_device_set_exclusive(other, true), UNAVAILABLE);
	MUST(tcim_device_set_exclusive(holder.device, true));
	EXPECT_SAYS(tcim_stream_create(other, 0, 0, &stream), UNAVAILABLE,
		    "another client");
	MUST(app_infer(&holder, 1));
	MUST(tcim_device_set_exclusive(holder.device, false));
	MUST(tcim_stream_create(other, 0, 0, &stream));
}

static void note_resets(unsigned int index, void *count)
{
	*(int64_t *)count = sysfs_number(index, "reset_count");
}

TEST(callbacks_surround_a_manual_reset_only)
{
	struct app guilty = APP(.recipe.hangs = true, .timeout_ms = SHORT_MS);
	int64_t before = -1, after = -1, other = -1, resets;
	struct tcim_reset_result result;
	uint64_t handle;

	no_backoff(0);
	MUST(tcim_reset_callback_add(1, TCIM_AFTER_RESET, note_resets, &other,
				     &handle));
	MUST(tcim_reset_callback_add(0, TCIM_BEFORE_RESET, note_resets, &before,
				     &handle));
	MUST(tcim_reset_callback_add(0, TCIM_AFTER_RESET, note_resets, &after,
				     &handle));
	EXPECT(app_infer(&guilty, 0), TIMEOUT);
	CHECK(before == -1 && after == -1);

	resets = sysfs_number(0, "reset_count");
	MUST(tcim_device_reset(0, 0, &result));
	CHECK(!strcmp(result.rung, "ipu") && !result.memory_lost);
	CHECK(before == resets && after == resets + 1 && other == -1);

	tcim_reset_callback_remove(handle);
	MUST(tcim_device_reset(0, 0, NULL));
	CHECK(before == resets + 1 && after == resets + 1);

	become_user(5001);
	EXPECT_SAYS(tcim_device_reset(0, 0, NULL), PERMISSION_DENIED, "root");
}

TEST(module_wait_gives_a_runs_outcome_and_leaves_it_for_the_sync)
{
	struct app app = APP(.recipe.hangs = true, .timeout_ms = SHORT_MS);
	bool running;

	no_backoff(0);
	EXPECT(tcim_module_wait(app.module, TCIM_UNTIL_ROOM + 1, 0, &running),
	       INVALID_ARGUMENT);
	EXPECT(tcim_module_require_binding(app.module, TCIM_OUTPUT, "x"),
	       INVALID_ARGUMENT);
	hold_firmware(0);
	app_start(&app, 1);
	MUST(tcim_module_wait(app.module, TCIM_UNTIL_ENDED, 1000, &running));
	CHECK(running);
	MUST(tcim_module_wait(app.module, TCIM_UNTIL_ROOM, 0, &running));
	CHECK(!running);
	fault(0, "reset-release");
	EXPECT(tcim_module_wait(app.module, TCIM_UNTIL_ENDED, UINT64_MAX,
				&running),
	       TIMEOUT);
	EXPECT(tcim_module_sync(app.module), TIMEOUT);
}
