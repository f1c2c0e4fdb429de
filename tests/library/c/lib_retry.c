// SPDX-License-Identifier: MIT
/* The retry loop that the vendor's manual advises, through a hang on each rung. */
#include <stdatomic.h>

#include "app.h"

#define THREADS 4
#define PAUSE_US 20000
#define RUNS_AFTER 3

static atomic_int timeouts, turned_away;

static void infer_with_retries(const struct app *app, int value)
{
	int64_t end = now_ns() + PATIENCE;
	enum tcim_status status;

	while ((status = app_infer(app, value))) {
		CHECK_LE(now_ns(), end);
		if (status == TCIM_TIMEOUT) {
			CHECK_EQ(app_info(app).state, TCIM_STATE_READY);
			timeouts++;
			continue;
		}
		if (status != TCIM_UNAVAILABLE && status != TCIM_ERR_KERNEL)
			MUST(status);
		turned_away++;
		usleep(PAUSE_US);
	}
}

/* Runs until some thread has had its TIMEOUT, and a few times more. */
static void *work(void *app)
{
	for (int value = 0, after = 0; after < RUNS_AFTER; value++) {
		infer_with_retries(app, value);
		after += timeouts > 0;
	}
	return NULL;
}

static void survive(const char *rung, int count, unsigned int flags)
{
	int64_t resets = sysfs_number(0, "reset_count");
	int64_t generation = sysfs_number(0, "generation");
	bool wipes = strncmp(rung, "ipu", 3) != 0;
	struct tcim_device *device;
	pthread_t threads[THREADS];
	struct app apps[THREADS];

	no_backoff(0);
	MUST(tcim_device_open(0, &device));
	for (int i = 0; i < count; i++) {
		apps[i] = APP(.recipe.seed = 100 * i, .device = device,
			      .flags = flags, .timeout_ms = 2 * SHORT_MS);
		MUST(app_infer(&apps[i], 0));
	}
	need_rung(0, rung);
	fault(0, "hang --after %d", 2 * count);
	for (int i = 0; i < count; i++)
		threads[i] = thread_start(work, &apps[i]);
	for (int i = 0; i < count; i++)
		thread_join(threads[i]);

	CHECK_EQ(timeouts, 1);
	/* Only a thread that asked to fail fast sees anything of another's hang. */
	CHECK_EQ(turned_away > 0, flags == TCIM_STREAM_FAIL_FAST);
	CHECK(sysfs_is(0, "last_reset_rung", rung));
	CHECK_EQ(sysfs_number(0, "reset_count"), resets + 1);
	CHECK_EQ(sysfs_number(0, "generation"), generation + wipes);
}

#define RUNG(name, rung)                                       \
	TEST(name##_one_thread)                                \
	{                                                      \
		survive(rung, 1, 0);                           \
	}                                                      \
	TEST(name##_threads)                                   \
	{                                                      \
		survive(rung, THREADS, 0);                     \
	}                                                      \
	TEST(name##_fail_fast_threads)                         \
	{                                                      \
		survive(rung, THREADS, TCIM_STREAM_FAIL_FAST); \
	}

RUNG(ipu, "ipu")
RUNG(ipu_paused, "ipu-paused")
RUNG(flr, "flr")
RUNG(full, "full")
