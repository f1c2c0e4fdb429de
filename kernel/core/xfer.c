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

/* Ends a copy, and returns the steps that this took, with the jobs that ended behind it. */
static int m50_xfer_end_counted(struct m50_sched *s, struct m50_xfer *xfer, int status)
{
	u64 jobs = s->stats.jobs;

	m50_xfer_end(xfer, status);
	return 1 + s->stats.jobs - jobs;
}

/* Only as many copies as there are channels can have all their pieces issued. */
static struct m50_xfer *m50_xfer_next(struct m50_sched *s, bool to_chip)
{
	struct m50_xfer *xfer;

	list_for_each_entry(xfer, &s->xfers[to_chip], link) {
		if (xfer->issued < xfer->copy.size)
			return xfer;
	}
	return NULL;
}

/* Returns the steps that it took. */
static int m50_xfer_start_piece(struct m50_sched *s, struct m50_xfer *xfer, unsigned int chan)
{
	struct m50_channel *channel = &s->channels[chan];
	u32 cpu_bytes;

	refcount_inc(&xfer->hold->refs);
	__set_bit(chan, &s->channels_busy);
	channel->size = s->ops->dma_start(s, chan, xfer, &cpu_bytes);
	xfer->issued += channel->size;
	xfer->busy++;
	list_move_tail(&xfer->link, &s->xfers[xfer->to_chip]);

	channel->xfer = xfer;
	channel->hold = xfer->hold;
	channel->started = m50_sched_now(s);
	channel->poll_at = m50_watchdog_next_look(s, M50_ENGINE_DMA, channel->started,
						  channel->started);
	return 1 + cpu_bytes / M50_STEP_BYTES;
}

/* Each way has a budget of its own, so that neither can starve the other. */
static void m50_xfer_issue_one_way(struct m50_sched *s, bool to_chip)
{
	unsigned int first = to_chip ? 0 : M50_CHANNELS_EACH_WAY, chan;
	unsigned int end = first + M50_CHANNELS_EACH_WAY;
	int budget = M50_BUDGET;
	struct m50_xfer *xfer;

	while (m50_sched_live(s) && (xfer = m50_xfer_next(s, to_chip))) {
		chan = find_next_zero_bit(&s->channels_busy, end, first);
		if (chan == end)
			return;
		if (budget <= 0)
			return m50_sched_defer(s);

		if (xfer->generation && xfer->generation != s->generation) {
			budget -= m50_xfer_end_counted(s, xfer, 0);
		} else if (s->mode != M50_MODE_RUN && !xfer->urgent) {
			list_move_tail(&xfer->link, &s->xfers_paused[to_chip]);
			budget--;
		} else {
			budget -= m50_xfer_start_piece(s, xfer, chan);
		}
	}
}

static void m50_xfer_fail_some(struct m50_sched *s, struct list_head *xfers)
{
	int budget = M50_BUDGET;

	while (!list_empty(xfers)) {
		if (budget <= 0)
			return m50_sched_defer(s);
		budget -= m50_xfer_end_counted(s, list_first_entry(xfers, struct m50_xfer, link),
					       s->dead_error);
	}
}

void m50_xfer_issue(struct m50_sched *s)
{
	if (s->mode == M50_MODE_DEAD)
		return m50_xfer_fail_some(s, &s->xfers_faulted);

	m50_xfer_issue_one_way(s, true);
	m50_xfer_issue_one_way(s, false);
}

static void m50_xfer_free_channel(struct m50_sched *s, unsigned int chan)
{
	struct m50_channel *channel = &s->channels[chan];

	if (channel->xfer)
		channel->xfer->busy--;
	m50_hold_put_locked(s, channel->hold);
	__clear_bit(chan, &s->channels_busy);
	__clear_bit(chan, &s->channels_done);
	__clear_bit(chan, &s->channels_stuck);
}

/* Takes the pieces in m50_sched.channels_done off their channels. */
void m50_xfer_collect(struct m50_sched *s)
{
	int budget = M50_BUDGET;

	while (s->channels_done) {
		unsigned int chan = __ffs(s->channels_done);
		struct m50_xfer *xfer = s->channels[chan].xfer;

		if (budget <= 0)
			return m50_sched_defer(s);

		budget -= s->ops->dma_end(s, chan) / M50_STEP_BYTES;
		if (m50_noting())
			m50_note_dma(s, chan);
		m50_xfer_free_channel(s, chan);
		if (!xfer->busy && xfer->issued == xfer->copy.size)
			budget -= m50_xfer_end_counted(s, xfer, 0);
	}
}

/* The transfer on @chan has timed out or aborted. Its copy waits for a reset. */
void m50_xfer_fault(struct m50_sched *s, unsigned int chan)
{
	struct m50_xfer *xfer = s->channels[chan].xfer;

	__set_bit(chan, &s->channels_stuck);
	xfer->faulted = true;
	list_move_tail(&xfer->link, &s->xfers_faulted);
	s->stats.dma_faults++;
}

/* Every channel has been seen to stop, so the memory that they held can go. */
void m50_xfer_channels_stopped(struct m50_sched *s)
{
	unsigned int chan;

	lockdep_assert_held(&s->lock);

	for_each_set_bit(chan, &s->channels_busy, M50_CHANNELS) {
		if (s->channels[chan].xfer)
			s->channels[chan].xfer->issued = 0;
		m50_xfer_free_channel(s, chan);
	}
}

/* After a reset, with all channels stopped. A copy that keeps causing resets fails. */
void m50_xfer_resume(struct m50_sched *s)
{
	struct m50_xfer *xfer;
	unsigned int way;

	for (way = 0; way < ARRAY_SIZE(s->xfers); way++)
		list_splice_init(&s->xfers_paused[way], &s->xfers[way]);

	while (!list_empty(&s->xfers_faulted)) {
		xfer = list_last_entry(&s->xfers_faulted, struct m50_xfer, link);
		xfer->faulted = false;
		if (++xfer->faults == M50_MAX_DMA_FAULTS)
			m50_xfer_end(xfer, -ETIMEDOUT);
		else
			list_move(&xfer->link, &s->xfers[xfer->to_chip]);
	}
}

/*
 * The scheduler is dead, and m50_xfer_issue() is to fail every copy. Channels that
 * have not been seen to stop keep their memory.
 */
void m50_xfer_fail_all(struct m50_sched *s)
{
	unsigned int chan, way;

	for_each_set_bit(chan, &s->channels_busy, M50_CHANNELS)
		s->channels[chan].xfer = NULL;
	s->channels_done = 0;

	for (way = 0; way < ARRAY_SIZE(s->xfers); way++) {
		list_splice_tail_init(&s->xfers[way], &s->xfers_faulted);
		list_splice_tail_init(&s->xfers_paused[way], &s->xfers_faulted);
	}
}
