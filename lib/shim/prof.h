/* SPDX-License-Identifier: MIT */
/* Events for tcim-prof. */
#ifndef TCIM_SHIM_PROF_H
#define TCIM_SHIM_PROF_H

#include <tcim/prof.h>

#include "prof_ring.h"
#include "util.h"

/* Whether the program runs under tcim-prof record. */
bool prof_recording(void);

/* Names and stamps @event, and sends it. Only while recording. */
void prof_send(struct prof_event *event, const char *name);

/* Shows the function that starts with this in the timeline. */
#define PROF_CALL()                                         \
	__attribute__((cleanup(prof_end_call), unused))     \
	const struct prof_call prof_call = { __func__,      \
					     prof_off ? 0 : \
							prof_begin_call() }

/* The rest serves PROF_CALL(). */
struct prof_call {
	const char *name;
	int64_t start_ns;
};

extern atomic_bool prof_off;
int64_t prof_begin_call(void);
void prof_send_call(const struct prof_call *call);

static inline void prof_end_call(const struct prof_call *call)
{
	if (call->start_ns)
		prof_send_call(call);
}

#endif
