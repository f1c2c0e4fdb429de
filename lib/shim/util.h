/* SPDX-License-Identifier: MIT */
/* Time and reference counts. */
#ifndef TCIM_SHIM_UTIL_H
#define TCIM_SHIM_UTIL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_S 1000000000LL
#define NS_PER_US 1000

static inline int64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* INT64_MAX stands for no deadline. */
static inline int64_t deadline_after(uint64_t timeout_us)
{
	int64_t deadline_ns;

	if (__builtin_mul_overflow(timeout_us, NS_PER_US, &deadline_ns) ||
	    __builtin_add_overflow(deadline_ns, monotonic_ns(), &deadline_ns))
		return INT64_MAX;
	return deadline_ns;
}

/* Returns false at the deadline. A waiting run holds its locks until it ends. */
static inline bool lock_until(pthread_mutex_t *lock, int64_t deadline_ns)
{
	struct timespec time;

	if (deadline_ns == INT64_MAX)
		return !pthread_mutex_lock(lock);
#ifdef __GLIBC__
	time = (struct timespec){ deadline_ns / NS_PER_S,
				  deadline_ns % NS_PER_S };
	return !pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &time);
#else
	/* musl waits by the wall clock alone, so a step of that can make this late. */
	do {
		clock_gettime(CLOCK_REALTIME, &time);
		time.tv_nsec += NS_PER_S / 1000;
		time.tv_sec += time.tv_nsec / NS_PER_S;
		time.tv_nsec %= NS_PER_S;
		if (!pthread_mutex_timedlock(lock, &time))
			return true;
		clock_gettime(CLOCK_MONOTONIC, &time);
	} while ((int64_t)time.tv_sec * NS_PER_S + time.tv_nsec < deadline_ns);
	return false;
#endif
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

/* For a constant that passes straight to the driver. */
#define SAME(ours, drivers) _Static_assert((ours) == (drivers), #ours)

#endif
