/* SPDX-License-Identifier: GPL-2.0-only */
/* When to look at a busy engine: the IPU, or the DMA channels. */
#ifndef M50_CORE_BASE_POLL_H
#define M50_CORE_BASE_POLL_H

#include <linux/ktime.h>
#include <linux/minmax.h>

/* How often a busy engine is looked at when no interrupt comes. */
#define M50_TICK_NS		(10 * NSEC_PER_MSEC)
#define M50_POLL_MIN_NS		(20 * NSEC_PER_USEC)
#define M50_POLL_MAX_NS		NSEC_PER_MSEC
#define M50_MISSES_TO_POLL	3

/**
 * struct m50_poll - Whether an engine's interrupts arrive.
 * @misses: Completions in a row that came without one.
 */
struct m50_poll {
	unsigned int misses;
};

static inline bool m50_poll_active(const struct m50_poll *poll)
{
	return poll->misses >= M50_MISSES_TO_POLL;
}

/* Polling this way adds at most a quarter to the time waited. */
static inline ktime_t m50_poll_soon(ktime_t since, ktime_t now)
{
	return now + clamp_t(s64, (now - since) >> 2, M50_POLL_MIN_NS, M50_POLL_MAX_NS);
}

/* When to look again at an engine that has been at its work @since then. */
static inline ktime_t m50_poll_next(const struct m50_poll *poll, ktime_t since, ktime_t now)
{
	return m50_poll_active(poll) ? m50_poll_soon(since, now) : now + M50_TICK_NS;
}

#endif
