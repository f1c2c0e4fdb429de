/* SPDX-License-Identifier: MIT */
/*
 * The ioctl fuzzer. Threads that share one open file make good calls and then
 * damage some of them. They share their handles without a lock, so that calls
 * race with the closing of what they name.
 */
#ifndef M50_FUZZ_H
#define M50_FUZZ_H

#include <stdatomic.h>

#include "harness.h"

#define CHIPS 2
#define IOCTLS (DRM_M50_SUBMIT_LINKED + 1)

/* In memory that all the processes share. */
struct totals {
	atomic_bool stop;
	/* Choices carried out on each chip. Resets are paced by it. */
	atomic_long steps[CHIPS];
	atomic_long calls[IOCTLS];
	atomic_long successes[IOCTLS];
	atomic_long injected;
	atomic_long files;
	atomic_long results;
};

extern struct totals *totals;

/* mutate.c */
extern __thread uint64_t random_state;
uint64_t below(uint64_t limit);
bool one_in(uint64_t n);
/* Changes one to three fields to values that tend to find faults. */
void mutate(void *data, size_t size);

/* checked.c */
void failures_enable(bool enable);
/*
 * Makes a call, now and then with one of its allocations or user copies failing.
 * An errno that the manual does not give for that ioctl fails the test.
 */
int checked_ioctl(int fd, unsigned long request, void *args);

/* calls.c. Opens a chip, makes random calls on it and waits for their jobs. */
void fuzz_one_file(int chip);

#endif
