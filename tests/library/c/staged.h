/* SPDX-License-Identifier: MIT */
/* A split module for the tests, and a client that runs it. */
#ifndef STAGED_H
#define STAGED_H

#include "app.h"

/* More than a link holds, so that a sender waits for its receiver. */
#define STAGED_ELEMENTS 10000
#define STAGED_SIZE (STAGED_ELEMENTS * sizeof(float))

/* Stage n adds a weight of 1000 * (n + 1). The input is "x" and the output "y". */
struct staged {
	/* Set these, or leave them zero. */
	const char *chips; /* a digit for each stage; "0123" by default */
	unsigned int flags; /* of the placement */
	unsigned int timeout_ms; /* LONG_MS by default */
	struct tcim_load_options options;
	/* Made, unless they are set. */
	struct tcim_device *devices[TCIM_MAX_CHIPS];
	/* Made. */
	unsigned int stages;
	struct tcim_stream *stream;
	struct tcim_module *module;
	uint8_t *file;
	size_t file_size;
};

#define STAGED(...) staged_open((struct staged){ __VA_ARGS__ })

struct staged staged_open(struct staged staged);
void staged_fill(float *x, int value);
void staged_check(const struct staged *staged, const float *y, int value);
/* Sets x to @value plus each element's index, and queues a run. */
enum tcim_status staged_start(const struct staged *staged, int value);
/* These fail the case if a result is given out and is wrong. */
enum tcim_status staged_result(const struct staged *staged, int value);
enum tcim_status staged_infer(const struct staged *staged, int value);
/* Each hop's present route, by its initial: "lhl". Lasts until the next call. */
const char *staged_routes(const struct staged *staged);

/* Restores the link on the right of @chip, and returns once it is up. */
void mend_link(int chip);

#endif
