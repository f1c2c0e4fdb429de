/* SPDX-License-Identifier: GPL-2.0-only */
/* A line of waiters, in which the one that has had the least time comes first. */
#ifndef M50_CORE_SCHED_LINE_H
#define M50_CORE_SCHED_LINE_H

#include <linux/rbtree.h>

/**
 * struct m50_turn - A place in a line.
 * @node: In the line's tree; empty while it is in none.
 * @used: Its waiter's virtual time. Such times wrap around, so only their differences count.
 * @ticket: Decides between equal times.
 */
struct m50_turn {
	struct rb_node node;
	u64 used;
	u64 ticket;
};

static inline bool m50_time_before(u64 a, u64 b)
{
	return (s64)(a - b) < 0;
}

static inline u64 m50_time_later(u64 a, u64 b)
{
	return m50_time_before(a, b) ? b : a;
}

static inline u64 m50_time_earlier(u64 a, u64 b)
{
	return m50_time_before(a, b) ? a : b;
}

static inline bool m50_turn_before(const struct m50_turn *a, const struct m50_turn *b)
{
	return a->used == b->used ? a->ticket < b->ticket : m50_time_before(a->used, b->used);
}

static inline bool m50_turn_waits(const struct m50_turn *turn)
{
	return !RB_EMPTY_NODE(&turn->node);
}

static inline bool m50_line_less(struct rb_node *a, const struct rb_node *b)
{
	return m50_turn_before(rb_entry(a, struct m50_turn, node),
			       rb_entry(b, struct m50_turn, node));
}

static inline void m50_line_join(struct rb_root_cached *line, struct m50_turn *turn)
{
	rb_add_cached(&turn->node, line, m50_line_less);
}

static inline void m50_line_leave(struct rb_root_cached *line, struct m50_turn *turn)
{
	rb_erase_cached(&turn->node, line);
	RB_CLEAR_NODE(&turn->node);
}

/* NULL if nobody waits. */
static inline struct m50_turn *m50_line_first(const struct rb_root_cached *line)
{
	return rb_entry_safe(rb_first_cached(line), struct m50_turn, node);
}

#endif
