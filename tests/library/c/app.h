/* SPDX-License-Identifier: MIT */
/* What the library's guest tests share: a small model, and a client that runs it. */
#ifndef APP_H
#define APP_H

#include <pthread.h>
#include <tcim/tcim.h>

#include "harness.h"

#define ELEMENTS 64
#define TENSOR_SIZE (ELEMENTS * sizeof(float))

/* Time-outs: for a stream that is to hang, and for one that must not. */
#define SHORT_MS 300
#define LONG_MS 60000

#define CORE0 1
#define CORE1 2

/* EXPECT(call, TIMEOUT), and the same with words that the message must have. */
#define EXPECT(call, status) EXPECT_SAYS(call, status, "")
#define EXPECT_SAYS(call, status, words) \
	expect(__FILE__, __LINE__, #call, call, TCIM_##status, words)
#define MUST(call) EXPECT(call, OK)

void expect(const char *file, int line, const char *text, enum tcim_status got,
	    enum tcim_status wanted, const char *words);

/* The model: recipe.c. Its input is "x", and its output "y" is x + weights. */

struct recipe {
	unsigned int seed; /* weights[i] is seed + i */
	size_t padding; /* bytes of the weights section before them */
	uint64_t scratch; /* bytes that it asks for and does not use */
	unsigned int delays; /* kernels of DELAY_MS each */
	bool hangs; /* its last kernel never finishes */
	bool stateful; /* each run adds x to the state "sum"; y is sum + weights */
};

#define DELAY_MS 50

/* Returns a module file in memory from mmap(). */
uint8_t *recipe_build(const struct recipe *recipe, size_t *size);
/* Writes one, in place if @path exists. */
void recipe_save(const struct recipe *recipe, const char *path);

/* The client: app.c */

struct app {
	/* Set these, or leave them zero. */
	struct recipe recipe;
	int chip;
	unsigned int flags; /* of the stream */
	unsigned int timeout_ms; /* LONG_MS by default */
	uint32_t cores;
	const char *path; /* to save the module to and load it from */
	struct tcim_module *share_weights;
	/* Made, unless they are set. */
	struct tcim_device *device;
	struct tcim_stream *stream;
	/* Made. Without a path, the module is loaded from @file. */
	struct tcim_module *module;
	uint8_t *file;
	size_t file_size;
};

#define APP(...) app_open((struct app){ __VA_ARGS__ })

struct app app_open(struct app app);
struct tcim_device_info app_info(const struct app *app);
struct tcim_buffer *app_buffer(const struct app *app, unsigned int flags);
/* Sets every element of x to @value. */
void app_set(const struct app *app, int value);
/* Sets x and queues a run. */
void app_start(const struct app *app, int value);
/* These fail the case if a result is given out and is not @value + weights. */
void app_check(const struct app *app, const float *y, int value);
enum tcim_status app_result(const struct app *app, int value);
/* Sets x, runs and takes the result. */
enum tcim_status app_infer(const struct app *app, int value);
bool app_running(const struct app *app);

void tensor_fill(float *x, int value);

/* Faults: app.c */

/* The command that a fatal error must advise, until the next call. */
const char *reset_remedy(int chip);

/* For a case that hangs more often than a stream may. It needs root. */
void no_backoff(int chip);
/* Arms the model so that the next recovery ends at this rung, as sysfs names it. */
void need_rung(int chip, const char *rung);
/* A full-chip reset by hand. */
void wipe(int chip);
/* Holds the next reset, and has the driver wait for it however slow the test is. */
void hold_firmware(int chip);
/* Starts a job that hangs on core 0, and returns once the reset is held. */
struct app hold_reset(int chip);
/* Ends all holds, and takes the TIMEOUT of that job. */
void release_reset(const struct app *guilty);
/* Starts a run on core 1, and returns once its first kernel is held there. */
void start_held(const struct app *app, int value);

pthread_t thread_start(void *(*run)(void *arg), void *arg);
void thread_join(pthread_t thread);

#endif
