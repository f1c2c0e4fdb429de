// SPDX-License-Identifier: GPL-2.0-only
/*
 * Slowing down whoever keeps hanging. Each hang costs a core one time-out, so a penalty
 * of eight leaves the others most of the chip. A user with a penalty gives way to the
 * users that have none, and a stream with a penalty to all streams that have none.
 */

#include <linux/math64.h>

#include "backoff.h"

#define M50_FREE_STRIKES	3U
#define M50_PENALTY_TIMEOUTS	8

static void m50_backoff_add(struct m50_backoff *b, ktime_t now, u64 timeout_ns)
{
	if (b->strikes)
		b->strikes -= min_t(u64, b->strikes, div64_u64(now - b->last, b->period));
	/* A short hang must not hasten the forgiving of a long one. */
	b->period = max_t(u64, b->strikes ? b->period : 0, M50_PENALTY_TIMEOUTS * timeout_ns);
	b->strikes = min(b->strikes, M50_FREE_STRIKES) + 1;
	b->last = now;
}

/* The stream's oldest job has hung, and has not been rewound yet. */
void m50_backoff_strike(struct m50_stream *stream, ktime_t now)
{
	u64 timeout_ns = m50_stream_timeout_ns(stream);
	struct m50_user *user = stream->user;

	if (!stream->sched->limits.backoff_limit_ms)
		return;

	m50_backoff_add(&stream->backoff, now, timeout_ns);
	m50_backoff_add(&user->backoff, now, timeout_ns);
	user->inherited = stream->backoff;
	stream->sched->base->stats.backoffs +=
		max(stream->backoff.strikes, user->backoff.strikes) > M50_FREE_STRIKES;
}

/* When the penalty ends, or 0 if there is none now. */
static ktime_t m50_backoff_end(struct m50_sched *s, const struct m50_backoff *b)
{
	ktime_t end;

	if (b->strikes <= M50_FREE_STRIKES)
		return 0;

	end = min_t(ktime_t, ktime_add_ns(b->last, b->period),
		    ktime_add_ms(b->last, s->limits.backoff_limit_ms));
	return end > m50_sched_now(s) ? end : 0;
}

/* When the penalties of the stream and of its user have ended, or 0 if they have none now. */
ktime_t m50_backoff_until(const struct m50_stream *stream)
{
	return max(m50_backoff_end(stream->sched, &stream->backoff),
		   m50_backoff_end(stream->sched, &stream->user->backoff));
}

/* When those to whom the stream gives way last had work; 0 if they never did. */
static ktime_t m50_backoff_others(struct m50_stream *stream, bool own_penalty, ktime_t now)
{
	struct m50_sched *s = stream->sched;
	struct m50_user *user;
	ktime_t worked = 0;

	list_for_each_entry(user, &s->users, link) {
		if (!own_penalty && m50_backoff_end(s, &user->backoff))
			continue;
		if (user->working)
			return now;
		worked = max(worked, user->worked);
	}
	return worked;
}

/* Whether a job must not take cores yet. If so, all streams are woken when it may. */
bool m50_backoff_holds(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;
	struct m50_sched *s = stream->sched;
	ktime_t own = m50_backoff_end(s, &stream->backoff);
	const struct m50_backoff *b = own ? &stream->backoff : &stream->user->backoff;
	ktime_t end = own ?: m50_backoff_end(s, b), now, worked;

	if (!end || !job->nr_kernels || (job->flags & M50_JOB_EXPECTED))
		return false;

	now = m50_sched_now(s);
	worked = m50_backoff_others(stream, own, now);
	if (!worked)
		return false;

	/* A client pauses between its jobs, and is then still there. */
	end = min_t(ktime_t, end,
		    worked + min_t(u64, b->period / M50_PENALTY_TIMEOUTS, M50_BACKOFF_QUIET_NS));
	if (end <= now)
		return false;
	s->penalty_ends = min(s->penalty_ends, end);
	return true;
}

/* The stream begins to wait for cores. */
void m50_backoff_working(struct m50_stream *stream)
{
	stream->working = !m50_backoff_end(stream->sched, &stream->backoff);
	stream->user->working += stream->working;
}

/* The stream neither waits for cores nor holds any. It has done useful work until @worked. */
void m50_backoff_resting(struct m50_stream *stream, ktime_t worked)
{
	struct m50_user *user = stream->user;

	if (!stream->working)
		return;
	stream->working = false;
	user->working--;
	user->worked = max(user->worked, worked);
}

/* Whether a user that has no streams can no longer have a bearing on any penalty. */
bool m50_backoff_forgotten(const struct m50_user *user, ktime_t now)
{
	const struct m50_backoff *b = &user->backoff;

	return now - b->last >= b->strikes * b->period &&
	       now - user->worked >= M50_BACKOFF_QUIET_NS;
}
