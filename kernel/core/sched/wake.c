// SPDX-License-Identifier: GPL-2.0-only
/*
 * The streams that are to look at their oldest job again. Fences and other chips wake
 * them, and cannot take this chip's lock, so the lists have a lock of their own.
 */

#include "wake.h"

void m50_wake_add(struct m50_stream *stream)
{
	guard(spinlock_irqsave)(&stream->sched->wake_lock);
	list_add_tail(&stream->wake_link, &stream->sched->asleep);
}

void m50_wake_remove(struct m50_stream *stream)
{
	guard(spinlock_irqsave)(&stream->sched->wake_lock);
	list_del(&stream->wake_link);
}

/* Works in any context, under any lock. */
void m50_wake_stream(struct m50_stream *stream)
{
	struct m50_sched *s = stream->sched;

	guard(spinlock_irqsave)(&s->wake_lock);
	list_move_tail(&stream->wake_link, &s->woken);
	s->ops->wake(s);
}

/* Likewise, and in constant time. */
void m50_wake_all(struct m50_sched *s)
{
	guard(spinlock_irqsave)(&s->wake_lock);
	list_splice_tail_init(&s->asleep, &s->woken);
	s->ops->wake(s);
}

/* Under the chip's lock. With no @budget left, it leaves the woken streams to the worker. */
struct m50_stream *m50_wake_next(struct m50_sched *s, int budget)
{
	struct m50_stream *stream;

	guard(spinlock_irqsave)(&s->wake_lock);
	stream = list_first_entry_or_null(&s->woken, struct m50_stream, wake_link);
	if (stream && budget <= 0) {
		m50_base_defer(s->base);
		return NULL;
	}
	if (stream)
		list_move_tail(&stream->wake_link, &s->asleep);
	return stream;
}
