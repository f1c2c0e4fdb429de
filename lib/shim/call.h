/* SPDX-License-Identifier: MIT */
/* Lets a profiler time the library's public calls. */
#ifndef TCIM_SHIM_CALL_H
#define TCIM_SHIM_CALL_H

#include <stdint.h>

struct call {
	const char *name;
	int64_t start_ns;
};

struct call_timer {
	/* Returns the time, or 0 to leave this call out. */
	int64_t (*begin)(void);
	void (*end)(const struct call *call);
};

/* NULL unless a profiler is present. It must outlast the calls that it times. */
extern _Atomic(const struct call_timer *) call_timer;

/* Shows the function that starts with this in the timeline. */
#define PROF_CALL()                                \
	__attribute__((cleanup(call_end), unused)) \
	const struct call timed_call = { __func__, call_begin() }

int64_t call_begin(void);
void call_end(const struct call *call);

#endif
