// SPDX-License-Identifier: MIT
/* Documentation/examples/retry.c, as it is printed in the manual. */
#include <fcntl.h>
#include <libgen.h>

#include "app.h"

#define MODULE "/tmp/lib_example.m50"
#define INPUT "/tmp/lib_example.in"
#define OUTPUT "/tmp/lib_example.out"
#define ERRORS "/tmp/lib_example.err"
#define AGAIN "example-retry: TIMEOUT, trying again"

static void exec_example(void *unused)
{
	char *self = realpath("/proc/self/exe", NULL);

	(void)unused;
	CHECK(self && freopen(INPUT, "r", stdin) &&
	      freopen(OUTPUT, "w", stdout) && freopen(ERRORS, "w", stderr));
	CHECK_SYS(chdir(dirname(self)));
	CHECK_SYS(setenv("HDPL_API_TIMEOUT", "300000", 1));
	CHECK_SYS(execl("example-retry", "example-retry", MODULE, NULL));
}

/* Returns its exit status, having checked its output. */
static int run_example(struct recipe recipe)
{
	FILE *file = fopen(INPUT, "w");
	float data[ELEMENTS];
	int status;

	no_backoff(0);
	recipe_save(&recipe, MODULE);
	tensor_fill(data, 7);
	CHECK(file && fwrite(data, sizeof(data), 1, file) && !fclose(file));
	status = child_wait(child_start(exec_example, NULL));

	file = fopen(OUTPUT, "r");
	CHECK(file);
	CHECK_EQ(fread(data, 1, sizeof(data), file), status ? 0 : sizeof(data));
	fclose(file);
	if (!status)
		app_check(&(struct app){ .recipe = recipe }, data, 7);
	return status;
}

TEST(survives_a_hang_that_wipes_memory)
{
	need_rung(0, "flr");
	fault(0, "hang");
	CHECK_OK(run_example((struct recipe){ .seed = 1 }));
	CHECK(!strcmp(file_read(ERRORS), AGAIN));
	CHECK(sysfs_is(0, "last_reset_rung", "flr"));
}

TEST(gives_up_on_a_model_that_always_hangs)
{
	int64_t hangs = model_counter(0, "hangs");

	CHECK_EQ(run_example((struct recipe){ .hangs = true }), 1);
	CHECK(strstr(file_read(ERRORS), "TIMEOUT: device 0"));
	CHECK_EQ(model_counter(0, "hangs"), hangs + 4);
}

TEST(does_not_repeat_a_run_that_updates_state)
{
	fault(0, "hang --kernel last");
	CHECK_EQ(run_example((struct recipe){ .stateful = true }), 1);
	CHECK(strstr(file_read(ERRORS), "TIMEOUT: device 0"));
	CHECK(!strstr(file_read(ERRORS), "trying again"));
}

TEST(stops_at_err_fatal)
{
	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	CHECK_EQ(run_example((struct recipe){ .hangs = true }), 1);
	CHECK(strstr(file_read(ERRORS), reset_remedy(0)));
	CHECK(!strstr(file_read(ERRORS), "trying again"));
}
