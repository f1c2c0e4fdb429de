// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking preserved buffers to the host before device memory is lost, and back afterwards.
 * No job runs in between. So a buffer whose m50_contents.generation is ahead of the chip's
 * has its contents on the host, whether or not they have been put back yet.
 */

#include <linux/iopoll.h>

#include "core/base/params.h"
#include "core/mem/backing.h"
#include "core/mem/transfer.h"
#include "hw/hw.h"
#include "preserve.h"

#define M50_PRESERVE_POLL_US	50

static bool m50_preserve_removed(struct m50_reset *reset)
{
	return READ_ONCE(reset->recovery.causes) & M50_CAUSE_REMOVED;
}

/* Unlike the other steps, this goes on while the chip is being parked. */
static int m50_preserve_copy(struct m50_reset *reset, struct m50_backing *backing, bool to_chip)
{
	u64 timeout_us = (u64)READ_ONCE(m50_params.dma_timeout_ms) * USEC_PER_MSEC;
	struct m50_transfer t = { .map = &backing->host->map, .to_chip = to_chip };
	unsigned int chan = to_chip ? 0 : M50_CHANNELS_EACH_WAY;
	struct m50_maps *maps = &reset->memory->maps;
	int ret;

	for (; t.offset < backing->size && READ_ONCE(backing->contents); t.offset += t.size) {
		t.size = backing->size - t.offset;
		m50_transfer_begin(&t, maps, chan);
		m50_hdma_start(reset->hw, chan, t.addr, backing->chip + t.offset, t.size, false);
		read_poll_timeout(m50_hdma_poll, ret, ret != -EINPROGRESS,
				  M50_PRESERVE_POLL_US, timeout_us, false, reset->hw, chan);
		if (ret) {
			/* The channel has the memory until it is seen to stop. */
			guard(m50_lock)(reset->recovery.lock);
			m50_dma_hold(reset->sched->dma, chan, &backing->ref);
			return ret;
		}
		m50_transfer_end(&t, maps, chan);
		if (m50_preserve_removed(reset))
			return -ENODEV;
		cond_resched();
	}
	return 0;
}

/* How far the buffer's generation is ahead of the chip's, as -1, 0 or 1. */
static int m50_preserve_lead(struct m50_reset *reset, struct m50_backing *backing)
{
	struct m50_base *base = reset->sched->base;

	guard(m50_lock)(&base->lock);
	if (!backing->contents || m50_contents_lost(base, backing->contents))
		return -1;
	return backing->contents->generation > base->generation;
}

static void m50_preserve_mark(struct m50_reset *reset, struct m50_backing *backing, u64 generation)
{
	guard(m50_lock)(reset->recovery.lock);
	if (backing->contents)
		backing->contents->generation = generation;
}

/* Device memory is about to be lost, or has been. If it is @readable, no channel runs. */
void m50_preserve_save(struct m50_reset *reset, bool readable)
{
	struct m50_backing *backing = NULL;
	unsigned int lost = 0;

	while ((backing = m50_backing_walk(reset->memory, backing))) {
		int lead = m50_preserve_lead(reset, backing);

		if (!lead && readable)
			readable = !m50_preserve_copy(reset, backing, false);
		if (lead > 0 || (!lead && readable))
			m50_preserve_mark(reset, backing, M50_GENERATION_ON_HOST);
		lost += !lead && !readable;
	}
	if (lost)
		dev_warn_ratelimited(&reset->hw->pdev->dev,
				     "%u preserved buffers could not be read, and are lost\n",
				     lost);
}

/* The chip has passed its self-test. After an error, the next rung may do better. */
int m50_preserve_restore(struct m50_reset *reset)
{
	u64 generation = reset->sched->base->generation + reset->recovery.memory_lost;
	struct m50_backing *backing = NULL;
	int ret = 0;

	while ((backing = m50_backing_walk(reset->memory, backing))) {
		if (ret || m50_preserve_lead(reset, backing) <= 0)
			continue;
		ret = READ_ONCE(reset->hw->abort) ? -ECANCELED :
						    m50_preserve_copy(reset, backing, true);
		if (!ret)
			m50_preserve_mark(reset, backing, generation);
	}
	return ret;
}
