// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the DMA channels. Copies take turns, a piece each. A copy can be
 * repeated without harm, so one that a reset cut off simply starts again.
 */

#include "note.h"
#include "sched.h"

/* The caller then calls m50_sched_run(). The scheduler must not be dead. */
void m50_xfer_queue(struct m50_sched *s, struct m50_xfer *xfer)
{
	lockdep_assert_held(&s->lock);

	list_add_tail(&xfer->link, &s->xfers[xfer->to_chip]);
}

static void m50_xfer_end(struct m50_xfer *xfer, int status)
{
	list_del_init(&xfer->link);
	xfer->done(xfer, status);
}

/* Nobody wants the rest of @xfer: it ends with the pieces that are on channels. */
void m50_xfer_cut_short(struct m50_xfer *xfer)
{
	if (list_empty(&xfer->link))
		return;
	if (xfer->busy)
		xfer->copy.size = xfer->issued;
	else
		m50_xfer_end(xfer, -ECANCELED);
}

static struct m50_xfer *m50_xfer_next(struct m50_sched *s, bool to_chip)
{
	struct m50_xfer *xfer;

	list_for_each_entry(xfer, &s->xfers[to_chip], link) {
		if (xfer->issued < xfer->copy.size && !xfer->faulted &&
		    (s->mode == M50_MODE_RUN || xfer->urgent))
			return xfer;
	}
	return NULL;
}

static void m50_xfer_issue_one_way(struct m50_sched *s, bool to_chip)
{
	unsigned int chan = to_chip ? 0 : M50_CHANNELS_EACH_WAY;
	unsigned int end = chan + M50_CHANNELS_EACH_WAY;

	for_each_clear_bit_from(chan, &s->channels_busy, end) {
		struct m50_channel *channel = &s->channels[chan];
		struct m50_xfer *xfer = m50_xfer_next(s, to_chip);

		if (!xfer)
			return;

		refcount_inc(&xfer->hold->refs);
		__set_bit(chan, &s->channels_busy);
		channel->size = s->ops->dma_start(s, chan, xfer);
		xfer->issued += channel->size;
		xfer->busy++;
		list_move_tail(&xfer->link, &s->xfers[to_chip]);

		channel->xfer = xfer;
		channel->hold = xfer->hold;
		channel->started = m50_sched_now(s);
		channel->poll_at = m50_watchdog_next_look(s, M50_ENGINE_DMA, channel->started,
							  channel->started);
	}
}

void m50_xfer_issue(struct m50_sched *s)
{
	if (m50_sched_live(s)) {
		m50_xfer_issue_one_way(s, true);
		m50_xfer_issue_one_way(s, false);
	}
}

static void m50_xfer_free_channel(struct m50_sched *s, unsigned int chan)
{
	struct m50_channel *channel = &s->channels[chan];

	if (channel->xfer)
		channel->xfer->busy--;
	m50_hold_put_locked(s, channel->hold);
	__clear_bit(chan, &s->channels_busy);
	__clear_bit(chan, &s->channels_stuck);
}

void m50_xfer_piece_done(struct m50_sched *s, unsigned int chan)
{
	struct m50_xfer *xfer = s->channels[chan].xfer;

	if (m50_noting())
		m50_note_dma(s, chan);
	m50_xfer_free_channel(s, chan);
	if (!xfer->busy && xfer->issued == xfer->copy.size)
		m50_xfer_end(xfer, 0);
}

/* Every channel has been seen to stop, so the memory that they held can go. */
void m50_xfer_channels_stopped(struct m50_sched *s)
{
	unsigned int chan;

	lockdep_assert_held(&s->lock);

	for_each_set_bit(chan, &s->channels_busy, M50_CHANNELS)
		m50_xfer_free_channel(s, chan);
}

/* After a reset, with all channels stopped. A copy that keeps causing resets fails. */
void m50_xfer_resume(struct m50_sched *s)
{
	struct m50_xfer *xfer, *next;
	LIST_HEAD(failed);
	unsigned int way;

	for (way = 0; way < ARRAY_SIZE(s->xfers); way++) {
		list_for_each_entry_safe(xfer, next, &s->xfers[way], link) {
			xfer->issued = 0;
			xfer->faults += xfer->faulted;
			xfer->faulted = false;
			if (xfer->faults == M50_MAX_DMA_FAULTS)
				list_move_tail(&xfer->link, &failed);
		}
	}

	list_for_each_entry_safe(xfer, next, &failed, link)
		m50_xfer_end(xfer, -ETIMEDOUT);
}

/* Channels that have not been seen to stop keep their memory. */
void m50_xfer_fail_all(struct m50_sched *s, int error)
{
	unsigned int chan, way;

	for_each_set_bit(chan, &s->channels_busy, M50_CHANNELS)
		s->channels[chan].xfer = NULL;

	for (way = 0; way < ARRAY_SIZE(s->xfers); way++) {
		while (!list_empty(&s->xfers[way]))
			m50_xfer_end(list_first_entry(&s->xfers[way], struct m50_xfer, link),
				     error);
	}
}
