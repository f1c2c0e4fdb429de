// SPDX-License-Identifier: GPL-2.0-only
/*
 * The order in which waiting streams get cores: by the time that they have held any, first
 * among the shares of all users, and then among the streams of one share. A core mask has
 * lines of its own at both levels, so the first waiter for each is found at once.
 */

#include "share.h"

/* The user is zeroed, but for its identity. */
void m50_share_add_user(struct m50_sched *s, struct m50_user *user)
{
	struct m50_share *share;
	unsigned int mask;

	for (share = user->shares; share < user->shares + M50_PRIORITIES; share++) {
		share->priority = share - user->shares;
		share->used = s->clock;
		for (mask = 0; mask < M50_MASKS; mask++)
			RB_CLEAR_NODE(&share->turns[mask].node);
	}
	list_add(&user->link, &s->users);
}

static void m50_share_set_used(struct m50_sched *s, struct m50_share *share, u64 used)
{
	unsigned int mask;

	share->used = used;
	for (mask = 0; share->waiters && mask < M50_MASKS; mask++) {
		struct m50_turn *turn = &share->turns[mask];

		if (!m50_turn_waits(turn))
			continue;
		m50_line_leave(&s->lines[mask], turn);
		turn->used = used;
		m50_line_join(&s->lines[mask], turn);
	}
}

static void m50_share_charge(struct m50_sched *s, struct m50_share *share, u64 ns)
{
	if (share->priority == M50_PRIORITY_LOW)
		ns *= M50_PRIORITY_RATIO;
	else if (share->priority == M50_PRIORITY_HIGH)
		ns /= M50_PRIORITY_RATIO;
	m50_share_set_used(s, share, share->used + ns);
}

/* The share pays for the time that the core has stood idle. */
static void m50_share_end_keeping(struct m50_sched *s, unsigned int core, ktime_t now)
{
	struct m50_share *share = s->keeper[core];

	s->keeper[core] = NULL;
	m50_share_charge(s, share, min_t(s64, now - share->left, M50_SHARE_KEEP_NS));
}

/* The user has no streams. */
void m50_share_remove_user(struct m50_sched *s, struct m50_user *user)
{
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		if (s->keeper[core] && s->keeper[core] == &user->shares[s->keeper[core]->priority])
			s->keeper[core] = NULL;
	}
	list_del(&user->link);
}

void m50_share_add_stream(struct m50_stream *stream)
{
	stream->share = &stream->user->shares[m50_stream_priority(stream->flags)];
	stream->turn.used = stream->share->clock;
	RB_CLEAR_NODE(&stream->turn.node);
}

/* Later streams begin where this one ends, so that a new one for each job buys nothing. */
void m50_share_close_stream(struct m50_stream *stream)
{
	stream->share->clock = m50_time_later(stream->share->clock, stream->turn.used);
}

static void m50_share_returns(struct m50_sched *s, struct m50_share *share)
{
	ktime_t now = m50_sched_now(s);
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		if (s->keeper[core] == share)
			m50_share_end_keeping(s, core, now);
	}
	share->returns_soon = now - share->left < M50_SHARE_KEEP_NS;
	share->left = 0;
}

/* The stream is in no line, and joins that for the cores of @mask. */
void m50_share_wait(struct m50_stream *stream, u32 mask)
{
	struct m50_share *share = stream->share;
	struct m50_turn *turn = &share->turns[mask];
	struct m50_sched *s = stream->sched;

	if (share->left)
		m50_share_returns(s, share);
	if (!share->waiters)
		share->used = m50_time_later(share->used, s->clock - M50_SHARE_CREDIT_NS);
	share->waiters++;
	s->waiters++;

	stream->mask = mask;
	stream->turn.used = m50_time_later(stream->turn.used, share->clock - M50_SHARE_CREDIT_NS);
	stream->turn.ticket = ++s->last_ticket;
	m50_line_join(&share->lines[mask], &stream->turn);

	if (!m50_turn_waits(turn)) {
		turn->used = share->used;
		turn->ticket = stream->turn.ticket;
		m50_line_join(&s->lines[mask], turn);
	}
}

/* The stream leaves its line. */
void m50_share_withdraw(struct m50_stream *stream)
{
	struct m50_share *share = stream->share;
	struct m50_sched *s = stream->sched;

	share->waiters--;
	s->waiters--;
	m50_line_leave(&share->lines[stream->mask], &stream->turn);
	if (!m50_line_first(&share->lines[stream->mask]))
		m50_line_leave(&s->lines[stream->mask], &share->turns[stream->mask]);
}

static bool m50_share_before(const struct m50_stream *a, const struct m50_stream *b)
{
	if (a->share->used != b->share->used)
		return m50_time_before(a->share->used, b->share->used);
	return a->share == b->share ? m50_turn_before(&a->turn, &b->turn) :
				      a->turn.ticket < b->turn.ticket;
}

/* Returns the first waiter for any mask that has a bit in @masks, and clears that; or NULL. */
struct m50_stream *m50_share_next(struct m50_sched *s, u32 *masks)
{
	struct m50_stream *next = NULL, *first;
	struct m50_share *share;
	unsigned int mask;

	for (mask = 0; mask < M50_MASKS; mask++) {
		struct m50_turn *turn = m50_line_first(&s->lines[mask]);

		if (!turn || !(*masks & BIT(mask)))
			continue;
		share = container_of(turn - mask, struct m50_share, turns[0]);
		first = container_of(m50_line_first(&share->lines[mask]), struct m50_stream, turn);
		if (!next || m50_share_before(first, next))
			next = first;
	}
	if (next)
		*masks &= ~BIT(next->mask);
	return next;
}

/*
 * A client that submits each job when the one before has ended is never in line at that
 * moment, and would wait for a whole job of another each time. So its cores wait for it
 * briefly, while it is the one that has had less. Returns those that @stream cannot have.
 */
u32 m50_share_kept_from(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;
	unsigned int core;
	u32 kept = 0;

	for (core = 0; core < M50_CORES; core++) {
		struct m50_share *keeper = s->keeper[core];
		ktime_t now;

		if (!keeper)
			continue;
		now = m50_sched_now(s);
		if (now - keeper->left < M50_SHARE_KEEP_NS &&
		    m50_time_before(keeper->used, stream->share->used)) {
			s->dispatch_at = min_t(ktime_t, s->dispatch_at,
					       keeper->left + M50_SHARE_KEEP_NS);
			kept |= BIT(core);
		} else {
			m50_share_end_keeping(s, core, now);
		}
	}
	return kept;
}

/* The stream has left its line, and takes cores. */
void m50_share_start(struct m50_stream *stream, ktime_t now)
{
	struct m50_share *share = stream->share;

	stream->sched->clock = m50_time_later(stream->sched->clock, share->used);
	share->clock = m50_time_later(share->clock, stream->turn.used);
	stream->charged = now;
}

static void m50_share_charge_holder(struct m50_stream *holder, ktime_t now)
{
	u64 ns = (now - holder->charged) * hweight32(holder->cores);

	holder->charged = now;
	holder->turn.used += ns;
	m50_share_charge(holder->sched, holder->share, ns);
}

/* The stream keeps cores that nobody else wants. It must owe a later rival nothing for that. */
void m50_share_renew(struct m50_stream *stream)
{
	if (stream->moved <= stream->charged)
		return;
	m50_share_charge_holder(stream, stream->moved);
	m50_share_start(stream, stream->moved);
}

/* The stream is giving its cores back. Any other holder is charged too, for the next choice. */
void m50_share_stop(struct m50_stream *stream, ktime_t now)
{
	struct m50_share *share = stream->share;
	struct m50_sched *s = stream->sched;
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		if (s->owner[core] && now > s->owner[core]->charged)
			m50_share_charge_holder(s->owner[core], now);
	}

	if (share->waiters || !s->waiters)
		return;
	share->left = now;
	m50_for_each_core(core, share->returns_soon ? stream->cores : 0)
		s->keeper[core] = share;
}

/* A hang is paid for by penalties. As time used, it would also put off the job's retry. */
void m50_share_forgive(struct m50_stream *stream)
{
	struct m50_share *share = stream->share;
	struct m50_sched *s = stream->sched;

	stream->turn.used = m50_time_earlier(stream->turn.used, share->clock);
	m50_share_set_used(s, share, m50_time_earlier(share->used, s->clock));
}
