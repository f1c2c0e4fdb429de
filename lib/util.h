/* SPDX-License-Identifier: MIT */
/* Errors, the clock and reference counts. Nothing here needs a device. */
#ifndef TCIM_UTIL_H
#define TCIM_UTIL_H

#include <stdatomic.h>
#include <tcim/tcim.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MESSAGE_SIZE 1024
#define NS_PER_S 1000000000LL

/* Arguments may point into the message that is being replaced. */
void set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets this thread's message, and yields @status. */
#define fail(status, ...) (set_message(__VA_ARGS__), (status))
#define fail_no_memory() \
	fail(TCIM_RESOURCE_EXHAUSTED, "the host is out of memory")

/*
 * The driver gave the positive errno @err when the chip at @bdf was to do @what.
 * Messages name a chip by its address, which is the same in a container and on its
 * host, and stays when other chips come and go.
 */
enum tcim_status fail_errno(const char *bdf, const char *what, int err);

enum tcim_status check_flags(unsigned int flags, unsigned int known);

enum tcim_status check_zero(const uint64_t *words, size_t count,
			    const char *type);
/* @object points to a public structure, which @type names. */
#define check_reserved(object, type) \
	check_zero((object)->reserved, ARRAY_SIZE((object)->reserved), type)

static inline int64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline void ref_get(atomic_uint *refs)
{
	atomic_fetch_add(refs, 1);
}

/* Returns true for the last reference. */
static inline bool ref_put(atomic_uint *refs)
{
	return atomic_fetch_sub(refs, 1) == 1;
}

#endif
