// SPDX-License-Identifier: MIT
/* After a reset that wipes memory, modules come back unseen, or say why not. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "app.h"

#define PATH "/tmp/lib_restore.m50"
#define SOURCE_CHANGED(call, words) EXPECT_SAYS(call, SESSION_EXPIRED, words)

/* The library uploads and checks weights in pieces of 4 MiB. */
#define THREE_PIECES (8 * MIB)

static struct app run_and_wipe(struct app app)
{
	MUST(app_infer(&app, 1));
	wipe(0);
	return app;
}

TEST(from_a_file)
{
	struct app app = run_and_wipe(APP(.recipe.seed = 1, .path = PATH));

	MUST(app_infer(&app, 2));
	wipe(0);
	MUST(app_infer(&app, 3));
}

TEST(from_memory)
{
	struct app app = run_and_wipe(APP(.recipe.seed = 1));

	MUST(app_infer(&app, 2));
}

TEST(before_the_first_run)
{
	struct app app = APP(.recipe.seed = 1);

	wipe(0);
	MUST(app_infer(&app, 2));
}

TEST(from_inside_a_larger_block)
{
	struct app app = APP(.recipe.seed = 1);
	struct tcim_load_options part = { .offset = 100,
					  .size = app.file_size };
	uint8_t *block = shared_alloc(app.file_size + 200);

	memcpy(block + part.offset, app.file, part.size);
	MUST(tcim_module_load_memory(app.device, block, part.size + 200, &part,
				     &app.module));
	wipe(0);
	MUST(app_infer(&app, 2));
}

/* The library holds the file open, so these two leave its source as it was. */
TEST(file_deleted)
{
	struct app app = run_and_wipe(APP(.recipe.seed = 1, .path = PATH));

	CHECK_SYS(unlink(PATH));
	MUST(app_infer(&app, 2));
}

TEST(file_replaced_by_rename)
{
	struct app app = run_and_wipe(APP(.recipe.seed = 1, .path = PATH));

	recipe_save(&(struct recipe){ .seed = 2 }, PATH ".new");
	CHECK_SYS(rename(PATH ".new", PATH));
	MUST(app_infer(&app, 2));
}

TEST(file_overwritten)
{
	struct app app = APP(.recipe.seed = 1, .path = PATH);

	/* A valid module of the same size. It matters only once memory is lost. */
	recipe_save(&(struct recipe){ .seed = 2 }, PATH);
	run_and_wipe(app);
	SOURCE_CHANGED(app_infer(&app, 2), "contents have changed");
	SOURCE_CHANGED(app_result(&app, 2), PATH);
	SOURCE_CHANGED(app_infer(&app, 3), "load the module again");

	recipe_save(&app.recipe, PATH);
	MUST(app_infer(&app, 4));
}

TEST(file_truncated)
{
	struct app app =
		run_and_wipe(APP(.recipe.padding = THREE_PIECES, .path = PATH));

	/* Its first piece still goes up, and must not make the weights valid. */
	CHECK_SYS(truncate(PATH, 5 * MIB));
	SOURCE_CHANGED(app_infer(&app, 2), "shorter");
	CHECK_SYS(truncate(PATH, 0));
	SOURCE_CHANGED(app_infer(&app, 3), "shorter");
}

TEST(memory_overwritten_or_freed)
{
	struct app app = run_and_wipe(APP(.recipe.seed = 1));

	app.file[app.file_size - 5] ^= 1;
	SOURCE_CHANGED(app_infer(&app, 2), "contents have changed");
	CHECK_SYS(munmap(app.file, app.file_size));
	SOURCE_CHANGED(app_infer(&app, 3), "freed");
}

TEST(no_free_descriptor_is_resource_exhausted)
{
	struct app app = run_and_wipe(APP(.recipe.seed = 1));
	struct tcim_module *module;
	struct rlimit usual;

	recipe_save(&app.recipe, PATH);
	CHECK_SYS(getrlimit(RLIMIT_NOFILE, &usual));
	CHECK_SYS(setrlimit(RLIMIT_NOFILE,
			    &(struct rlimit){ 0, usual.rlim_max }));
	EXPECT(tcim_module_load_file(app.device, PATH, NULL, &module),
	       RESOURCE_EXHAUSTED);
	EXPECT_SAYS(app_infer(&app, 2), RESOURCE_EXHAUSTED, "open files");
	CHECK_SYS(setrlimit(RLIMIT_NOFILE, &usual));
	MUST(app_infer(&app, 3));
}

static int64_t resident_bytes(void)
{
	const char *text = file_read("/proc/self/statm");

	return strtoll(strchr(text, ' '), NULL, 10) * getpagesize();
}

TEST(large_weights_go_up_once_and_leave_no_copy)
{
	int64_t resident = resident_bytes(), moved;
	struct app app =
		run_and_wipe(APP(.recipe = { .seed = 1, .padding = 24 * MIB },
				 .path = PATH));

	moved = model_counter(0, "dma_bytes");
	MUST(app_infer(&app, 2));
	MUST(app_infer(&app, 3));
	CHECK_EQ((model_counter(0, "dma_bytes") - moved) / MIB, 24);
	CHECK_LE(resident_bytes() - resident, 12 * MIB);
	CHECK_SYS(unlink(PATH));
}

TEST(shared_weights_outlive_their_first_module)
{
	struct app first = APP(.recipe = { .seed = 1, .padding = MIB });
	uint64_t used = app_info(&first).memory_used;
	struct app second = APP(.recipe = first.recipe, .device = first.device,
				.share_weights = first.module);
	struct app unlike = APP(.recipe.seed = 2, .device = first.device,
				.share_weights = first.module);

	CHECK_LE(app_info(&first).memory_used - used, MIB / 2);
	tcim_module_release(first.module);
	wipe(0);
	MUST(app_infer(&second, 2));
	MUST(app_infer(&unlike, 3));
}

TEST(shared_weights_outlive_their_first_source)
{
	struct app first = APP(.recipe.seed = 1);
	/* Its weights are elsewhere in its file. */
	struct app second = APP(.recipe = { .seed = 1, .delays = 1 },
				.device = first.device,
				.share_weights = first.module);
	struct app third;

	tcim_module_release(first.module);
	memset(first.file, 0, first.file_size);
	wipe(0);
	MUST(app_infer(&second, 2));

	memset(second.file, 0, second.file_size);
	wipe(0);
	third = APP(.recipe.seed = 1, .device = first.device,
		    .share_weights = second.module);
	MUST(app_infer(&third, 3));
}

/* The second module reads what the first writes, so their order shows. */
TEST(queued_runs_of_two_modules_keep_their_order)
{
	struct app first = APP(.recipe.seed = 1), guilty;
	struct app second = APP(.recipe.seed = 2, .device = first.device,
				.stream = first.stream);
	struct tcim_buffer *between = app_buffer(&first, 0);
	float y[ELEMENTS];

	MUST(tcim_module_bind(first.module, TCIM_OUTPUT, "y", between));
	MUST(tcim_module_bind(second.module, TCIM_INPUT, "x", between));
	start_held(&first, 10);
	MUST(tcim_module_run(second.module, 0));
	guilty = hold_reset(0);
	fault(0, "reset-useless always --upto ipu");
	release_reset(&guilty);
	CHECK(sysfs_is(0, "last_reset_rung", "flr"));

	MUST(tcim_module_get_output(second.module, "y", NULL, y, sizeof(y)));
	for (int i = 0; i < ELEMENTS; i++)
		CHECK(y[i] == 10 + (1 + i) + (2 + i));
}

TEST(callers_device_buffers_are_reported_and_never_returned)
{
	struct app app = APP(.recipe.seed = 1);
	struct tcim_buffer *x = app_buffer(&app, 0), *y = app_buffer(&app, 0);
	float data[ELEMENTS] = { 0 };

	MUST(tcim_module_bind(app.module, TCIM_INPUT, "x", x));
	MUST(tcim_module_bind(app.module, TCIM_OUTPUT, "y", y));
	run_and_wipe(app);
	EXPECT(app_result(&app, 1), SESSION_EXPIRED);
	EXPECT(tcim_buffer_read(x, 0, data, sizeof(data)), SESSION_EXPIRED);
	MUST(tcim_buffer_write(x, 0, data, sizeof(data) - 1));
	EXPECT(tcim_module_run(app.module, TCIM_RUN_WAIT), SESSION_EXPIRED);
	MUST(app_infer(&app, 2));
}

static void *infer_once(void *app)
{
	MUST(app_infer(app, 2));
	return NULL;
}

TEST(memory_lost_again_during_the_restore)
{
	struct app app = run_and_wipe(
		APP(.recipe = { .seed = 1, .padding = THREE_PIECES }));
	uint64_t generation = app_info(&app).generation;
	pthread_t thread;

	fault(0, "dma-stuck --until reset");
	thread = thread_start(infer_once, &app);
	model_wait(0, "dma_active", 1);
	wipe(0);
	thread_join(thread);
	CHECK_GE(app_info(&app).generation, generation + 1);
}

TEST(threads_restore_shared_weights_at_once)
{
	struct app apps[4] = { APP(.recipe = { .seed = 1, .padding = MIB }) };
	pthread_t threads[ARRAY_SIZE(apps)];

	/* Half of them share a stream too. */
	for (size_t i = 1; i < ARRAY_SIZE(apps); i++)
		apps[i] = APP(.recipe = apps->recipe, .device = apps->device,
			      .stream = i % 2 ? apps[i - 1].stream : NULL,
			      .share_weights = apps->module);
	wipe(0);
	for (size_t i = 0; i < ARRAY_SIZE(apps); i++)
		threads[i] = thread_start(infer_once, &apps[i]);
	for (size_t i = 0; i < ARRAY_SIZE(apps); i++)
		thread_join(threads[i]);
}
