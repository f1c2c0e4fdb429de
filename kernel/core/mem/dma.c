// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the DMA channels. Copies take turns, a transfer each. A copy can be
 * repeated without harm, so one that a reset cut off goes on from the first
 * transfer that was on a channel.
 *
 * A fault of host DMA needs a reset. One of system DMA does not, as long as its channel
 * stops: the copy is handed back to its caller, who can go through the host.
 */

#include "core/base/event.h"
#include "core/base/params.h"
#include "dma.h"

void m50_dma_init(struct m50_dma *dma, struct m50_base *base, const struct m50_dma_ops *ops)
{
	unsigned int way;

	dma->base = base;
	dma->ops = ops;
	for (way = 0; way < M50_WAYS; way++) {
		INIT_LIST_HEAD(&dma->queued[way]);
		INIT_LIST_HEAD(&dma->paused[way]);
	}
	INIT_LIST_HEAD(&dma->faulted);
}

static enum m50_way m50_dma_way(const struct m50_dma_request *request)
{
	if (request->on_chip)
		return M50_WAY_ON_CHIP;
	return request->to_chip ? M50_WAY_TO_CHIP : M50_WAY_FROM_CHIP;
}

static ktime_t m50_dma_next_look(struct m50_dma *dma, unsigned int chan, ktime_t now)
{
	return m50_poll_next(chan == M50_DMA_ON_CHIP ? &dma->sysdma_poll : &dma->poll,
			     dma->channels[chan].started, now);
}

/* The caller then calls m50_dma_issue(). The chip must not be dead. */
void m50_dma_queue(struct m50_dma *dma, struct m50_dma_request *request)
{
	m50_lock_assert_held(&dma->base->lock);

	list_add_tail(&request->link, &dma->queued[m50_dma_way(request)]);
}

/* Takes a copy back without its callback. No channel may refer to it any more. */
void m50_dma_withdraw(struct m50_dma_request *request)
{
	list_del_init(&request->link);
}

/* Returns the steps that it took. */
static int m50_dma_end(struct m50_dma_request *request, int status)
{
	m50_dma_withdraw(request);
	return 1 + request->ops->done(request, status);
}

/* Nobody wants the rest of the copy: it ends with the transfers that are on channels. */
void m50_dma_cut_short(struct m50_dma_request *request)
{
	if (!m50_dma_pending(request))
		return;
	if (request->busy)
		request->copy.size = request->issued;
	else
		m50_dma_end(request, -ECANCELED);
}

/* This passes over no more copies than there are channels. */
static struct m50_dma_request *m50_dma_next(struct m50_dma *dma, enum m50_way way)
{
	struct m50_dma_request *request;

	list_for_each_entry(request, &dma->queued[way], link) {
		if (request->issued < request->copy.size)
			return request;
	}
	return NULL;
}

/* Returns the steps that it took. */
static int m50_dma_start(struct m50_dma *dma, struct m50_dma_request *request, unsigned int chan)
{
	struct m50_channel *channel = &dma->channels[chan];
	u32 cpu_bytes;

	refcount_inc(&request->ref->count);
	__set_bit(chan, &dma->busy);
	channel->size = dma->ops->start(dma, chan, request, &cpu_bytes);
	channel->offset = request->issued;
	request->issued += channel->size;
	request->busy++;
	list_move_tail(&request->link, &dma->queued[m50_dma_way(request)]);

	channel->request = request;
	channel->ref = request->ref;
	channel->started = m50_base_now(dma->base);
	channel->poll_at = m50_dma_next_look(dma, chan, channel->started);
	channel->halted = 0;
	return 1 + cpu_bytes / M50_STEP_BYTES;
}

/* Each way has a budget of its own, so that none can starve another. */
static void m50_dma_issue_one_way(struct m50_dma *dma, enum m50_way way)
{
	unsigned int first = way * M50_CHANNELS_EACH_WAY, chan;
	unsigned int end = min_t(unsigned int, first + M50_CHANNELS_EACH_WAY, M50_DMA_CHANNELS);
	struct m50_base *base = dma->base;
	struct m50_dma_request *request;
	int budget = M50_BUDGET;

	while ((request = m50_dma_next(dma, way))) {
		chan = find_next_zero_bit(&dma->busy, end, first);
		if (chan == end)
			return;
		if (budget <= 0)
			return m50_base_defer(base);

		if (request->generation && request->generation != base->generation) {
			budget -= m50_dma_end(request, 0);
		} else if (request->on_chip && dma->sysdma_off) {
			budget -= m50_dma_end(request, -EAGAIN);
		} else if (base->mode != M50_MODE_RUN && !request->urgent) {
			list_move_tail(&request->link, &dma->paused[way]);
			budget--;
		} else {
			budget -= m50_dma_start(dma, request, chan);
		}
	}
}

static void m50_dma_fail_some(struct m50_dma *dma)
{
	int budget = M50_BUDGET;

	while (!list_empty(&dma->faulted)) {
		if (budget <= 0)
			return m50_base_defer(dma->base);
		budget -= m50_dma_end(list_first_entry(&dma->faulted, struct m50_dma_request, link),
				      dma->base->dead_error);
	}
}

static unsigned long m50_dma_running(const struct m50_dma *dma)
{
	return dma->busy & ~(dma->done | dma->stuck);
}

/* Gives idle channels the copies that wait, and has the timer watch the busy ones. */
void m50_dma_issue(struct m50_dma *dma)
{
	ktime_t when = KTIME_MAX;
	unsigned int chan, way;
	unsigned long running;

	if (dma->base->mode == M50_MODE_DEAD)
		m50_dma_fail_some(dma);
	if (!m50_base_live(dma->base))
		return;

	for (way = 0; way < M50_WAYS; way++) {
		if (!list_empty(&dma->queued[way]))
			m50_dma_issue_one_way(dma, way);
	}

	running = m50_dma_running(dma);
	for_each_set_bit(chan, &running, M50_DMA_CHANNELS)
		when = min(when, dma->channels[chan].poll_at);
	if (running)
		dma->base->ops->arm(dma->base, when);
}

/* Takes system DMA out of use for the reason @error. NULL says that it passed the self-test. */
void m50_dma_judge_sysdma(struct m50_dma *dma, const char *error)
{
	m50_lock_assert_held(&dma->base->lock);

	if (error && !dma->sysdma_off)
		dma->ops->sysdma_lost(dma, error);
	dma->sysdma_off = error;
	dma->sysdma_faults = 0;
}

static bool m50_dma_overdue(ktime_t since, ktime_t now)
{
	return now >= ktime_add_ms(since, READ_ONCE(m50_params.dma_timeout_ms));
}

static u32 m50_dma_needs_reset(struct m50_dma *dma, unsigned int chan)
{
	struct m50_dma_request *request = dma->channels[chan].request;

	__set_bit(chan, &dma->stuck);
	request->faulted = true;
	list_move_tail(&request->link, &dma->faulted);
	return M50_CAUSE_DMA;
}

/* Stops system DMA's transfer, over as many looks as that takes. Returns as m50_dma_look_at(). */
static u32 m50_dma_halt_sysdma(struct m50_dma *dma, ktime_t before)
{
	struct m50_channel *channel = &dma->channels[M50_DMA_ON_CHIP];
	int ret = dma->ops->try_stop(dma);

	if (!ret) {
		__set_bit(M50_DMA_ON_CHIP, &dma->done);
		return 0;
	}
	if (ret == -ENODEV)
		return M50_CAUSE_BUS;
	if (!m50_dma_overdue(channel->halted, before)) {
		channel->poll_at = m50_poll_soon(channel->halted, before);
		return 0;
	}

	m50_dma_judge_sysdma(dma, "its channel does not stop");
	return m50_dma_needs_reset(dma, M50_DMA_ON_CHIP);
}

/* Returns the M50_CAUSE_* bit of a fault, or 0. @before is a time before this call. */
static u32 m50_dma_look_at(struct m50_dma *dma, unsigned int chan, ktime_t before)
{
	struct m50_channel *channel = &dma->channels[chan];
	int ret;

	if (channel->halted)
		return m50_dma_halt_sysdma(dma, before);

	ret = dma->ops->poll(dma, chan);
	if (!ret) {
		__set_bit(chan, &dma->done);
		return 0;
	}
	if (ret == -ENODEV)
		return M50_CAUSE_BUS;
	if (ret == -EINPROGRESS && !m50_dma_overdue(channel->started, before)) {
		channel->poll_at = m50_dma_next_look(dma, chan, before);
		return 0;
	}

	dma->base->stats.dma_faults++;
	if (chan != M50_DMA_ON_CHIP)
		return m50_dma_needs_reset(dma, chan);

	if (++dma->sysdma_faults == M50_MAX_DMA_FAULTS)
		m50_dma_judge_sysdma(dma, "its transfers keep failing");
	channel->halted = before;
	return m50_dma_halt_sysdma(dma, before);
}

/**
 * m50_dma_look() - Read the channels, on a chip that is live.
 * @dma: The channels.
 * @now: A time before this call.
 * @due: Only those are read whose turn has come by then.
 * @causes: Set to the M50_CAUSE_* bits of the faults found, which need a recovery.
 *
 * Return: the channels whose transfers have finished. m50_dma_collect() then deals with
 * them.
 */
unsigned long m50_dma_look(struct m50_dma *dma, ktime_t now, ktime_t due, u32 *causes)
{
	unsigned long running = m50_dma_running(dma);
	unsigned int chan;

	*causes = 0;
	for_each_set_bit(chan, &running, M50_DMA_CHANNELS) {
		if (!(*causes & M50_CAUSE_BUS) && dma->channels[chan].poll_at <= due)
			*causes |= m50_dma_look_at(dma, chan, now);
	}
	if (dma->channels[M50_DMA_ON_CHIP].halted)
		__clear_bit(M50_DMA_ON_CHIP, &running);
	return running & dma->done;
}

static void m50_dma_free_channel(struct m50_dma *dma, unsigned int chan)
{
	struct m50_channel *channel = &dma->channels[chan];

	if (channel->request)
		channel->request->busy--;
	m50_lazy_ref_put_locked(dma->base, channel->ref);
	__clear_bit(chan, &dma->busy);
	__clear_bit(chan, &dma->done);
	__clear_bit(chan, &dma->stuck);
}

static void m50_dma_event(struct m50_dma *dma, unsigned int chan)
{
	const struct m50_channel *channel = &dma->channels[chan];
	struct drm_m50_event event = {
		.type = chan == M50_DMA_ON_CHIP ? M50_EVENT_SYSDMA : M50_EVENT_DMA,
		.start_ns = channel->started,
		.end_ns = m50_base_now(dma->base),
		.where = chan % M50_CHANNELS,
		.value = channel->size,
	};
	const struct m50_caller *caller = channel->request->ops->describe(channel->request, &event);

	event.pid = caller->pid;
	event.tid = caller->tid;
	dma->base->ops->event(dma->base, &event, caller);
}

/* Takes finished transfers off their channels, and ends the copies that are complete. */
void m50_dma_collect(struct m50_dma *dma)
{
	int budget = M50_BUDGET;

	while (dma->done) {
		unsigned int chan = __ffs(dma->done);
		struct m50_dma_request *request = dma->channels[chan].request;

		if (budget <= 0)
			return m50_base_defer(dma->base);

		if (dma->channels[chan].halted) {
			m50_dma_free_channel(dma, chan);
			budget -= m50_dma_end(request, -EAGAIN);
			continue;
		}

		budget -= dma->ops->end(dma, chan) / M50_STEP_BYTES;
		if (m50_events_wanted())
			m50_dma_event(dma, chan);
		m50_dma_free_channel(dma, chan);
		if (!request->busy && request->issued == request->copy.size)
			budget -= m50_dma_end(request, 0);
	}
}

/* A recovery's own transfer on the idle channel @chan has not ended, and may touch @ref. */
void m50_dma_hold(struct m50_dma *dma, unsigned int chan, struct m50_lazy_ref *ref)
{
	refcount_inc(&ref->count);
	dma->channels[chan] = (struct m50_channel){ .ref = ref };
	__set_bit(chan, &dma->busy);
	__set_bit(chan, &dma->stuck);
}

/* Every channel has been seen to stop, so the memory that they held can go. */
void m50_dma_stopped(struct m50_dma *dma)
{
	unsigned int chan;

	m50_lock_assert_held(&dma->base->lock);

	for_each_set_bit(chan, &dma->busy, M50_DMA_CHANNELS) {
		const struct m50_channel *channel = &dma->channels[chan];

		if (channel->request)
			channel->request->issued = min(channel->request->issued, channel->offset);
		m50_dma_free_channel(dma, chan);
	}
}

/* Fills in the copies that have faulted since the last reset, and returns how many. */
unsigned int m50_dma_to_blame(struct m50_dma *dma, struct m50_dma_request *found[M50_CHANNELS])
{
	struct m50_dma_request *request;
	unsigned int count = 0;

	list_for_each_entry(request, &dma->faulted, link) {
		if (count == M50_CHANNELS || !request->faulted)
			break;
		found[count++] = request;
	}
	return count;
}

/* After a reset, with all channels stopped. A copy that keeps causing resets fails. */
void m50_dma_resume(struct m50_dma *dma)
{
	struct m50_dma_request *request;
	unsigned int way;

	WARN_ON(dma->busy);

	for (way = 0; way < M50_WAYS; way++)
		list_splice_init(&dma->paused[way], &dma->queued[way]);

	while (!list_empty(&dma->faulted)) {
		request = list_last_entry(&dma->faulted, struct m50_dma_request, link);
		request->faulted = false;
		if (++request->faults == M50_MAX_DMA_FAULTS)
			m50_dma_end(request, -ETIMEDOUT);
		else
			list_move(&request->link, &dma->queued[m50_dma_way(request)]);
	}
}

/*
 * The chip is dead, and m50_dma_issue() is to fail every copy. Channels that have not
 * been seen to stop keep their memory.
 */
void m50_dma_fail(struct m50_dma *dma)
{
	unsigned int chan, way;

	for_each_set_bit(chan, &dma->busy, M50_DMA_CHANNELS)
		dma->channels[chan].request = NULL;
	dma->done = 0;

	for (way = 0; way < M50_WAYS; way++) {
		list_splice_tail_init(&dma->queued[way], &dma->faulted);
		list_splice_tail_init(&dma->paused[way], &dma->faulted);
	}
}
