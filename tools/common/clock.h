/* SPDX-License-Identifier: MIT */
/* The tools' clock. It is all in this header, so that m50-fault's users link no more. */
#ifndef M50_TOOLS_CLOCK_H
#define M50_TOOLS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline void sleep_seconds(double seconds)
{
	const struct timespec pause = {
		.tv_sec = (time_t)seconds,
		.tv_nsec = (long long)(seconds * NS_PER_S) % NS_PER_S,
	};

	nanosleep(&pause, NULL);
}

#endif
