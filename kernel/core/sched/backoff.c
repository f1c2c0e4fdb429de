// SPDX-License-Identifier: GPL-2.0-only
/*
 * Slowing down a stream that keeps hanging. Each hang costs a core one time-out,
 * so a penalty of eight leaves the others most of the chip.
 */

#include <linux/math64.h>

#include "backoff.h"

#define M50_FREE_STRIKES	3
#define M50_PENALTY_TIMEOUTS	8

/* A new stream would otherwise be a way around the penalty. */
static void m50_backoff_remember(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	unsigned int i, slot = 0;

	for (i = 0; i < M50_BACKOFF_USERS; i++) {
		if (s->users[i].backoff.strikes && uid_eq(s->users[i].uid, stream->owner.uid)) {
			slot = i;
			break;
		}
		if (s->users[i].backoff.last < s->users[slot].backoff.last)
			slot = i;
	}
	s->users[slot].uid = stream->owner.uid;
	s->users[slot].backoff = stream->backoff;
}

void m50_backoff_inherit(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	unsigned int i;

	for (i = 0; i < M50_BACKOFF_USERS; i++) {
		if (s->users[i].backoff.strikes && uid_eq(s->users[i].uid, stream->owner.uid))
			stream->backoff = s->users[i].backoff;
	}
}

void m50_backoff_strike(struct m50_stream *stream, ktime_t now)
{
	struct m50_backoff *b = &stream->backoff;

	if (!stream->sched->limits.backoff_limit_ms)
		return;

	if (b->strikes)
		b->strikes -= min_t(u64, b->strikes, div64_u64(now - b->last, b->period));
	b->strikes = min(b->strikes, M50_FREE_STRIKES) + 1;
	b->last = now;
	b->period = M50_PENALTY_TIMEOUTS * m50_stream_timeout_ns(stream);

	stream->sched->base->stats.backoffs += b->strikes > M50_FREE_STRIKES;
	m50_backoff_remember(stream);
}

/* When the stream's penalty ends, or 0 if it has none now. */
ktime_t m50_backoff_until(const struct m50_stream *stream)
{
	const struct m50_backoff *b = &stream->backoff;
	struct m50_sched *s = stream->sched;
	ktime_t until;

	if (b->strikes <= M50_FREE_STRIKES)
		return 0;

	until = min_t(ktime_t, ktime_add_ns(b->last, b->period),
		      ktime_add_ms(b->last, s->limits.backoff_limit_ms));
	return until > m50_sched_now(s) ? until : 0;
}
