// SPDX-License-Identifier: GPL-2.0-only
/* Snapshots of a chip. None of them waits for a recovery. */

#include "hw/hw.h"
#include "internal.h"
#include "link/topology.h"
#include "names.h"
#include "recovery/reset.h"
#include "sched/load.h"
#include "sched/watchdog.h"
#include "status.h"

/**
 * m50_status_properties() - What never changes after probe.
 * @mdev: The chip.
 *
 * Return: its properties, which last as long as it does.
 */
const struct m50_properties *m50_status_properties(struct m50_device *mdev)
{
	return &mdev->properties;
}
EXPORT_SYMBOL_GPL(m50_status_properties);

/**
 * m50_status_get() - Take a snapshot, without touching the chip.
 * @mdev: The chip.
 * @status: Filled in.
 */
void m50_status_get(struct m50_device *mdev, struct m50_status *status)
{
	struct m50_sched *s = &mdev->sched;
	unsigned int core;

	guard(m50_lock)(&mdev->base.lock);
	*status = (struct m50_status){
		.state = m50_reset_state(&mdev->reset),
		.live = m50_base_live(&mdev->base),
		.polling = m50_watchdog_polling(s),
		.sysdma_polling = m50_poll_active(&mdev->dma.sysdma_poll),
		.sysdma_off = mdev->dma.sysdma_off,
		.generation = mdev->base.generation,
		.reset_count = mdev->reset.recovery.reset_count,
		.last = mdev->reset.recovery.last,
		.reset_error = mdev->reset.error,
		.auto_reset = mdev->sched.auto_reset,
		.limits = s->limits,
		.stats = mdev->base.stats,
		.admitted_jobs = s->nr_admitted,
		.busy_channels = mdev->dma.busy,
		.stuck_channels = mdev->dma.stuck,
		.longest_hold_ns = mdev->base.lock.longest_ns,
	};
	memcpy(status->resets, mdev->resets, sizeof(status->resets));
	/* Recovery chooses it anew. */
	if (status->live)
		status->ring_bar = mdev->hw.ring_window->bar;
	for (core = 0; core < M50_CORES; core++) {
		status->load[core] = s->load.last[core];
		status->busy_ns[core] = m50_load_core_ns(s, core);
	}
}
EXPORT_SYMBOL_GPL(m50_status_get);

/**
 * m50_status_running() - Take a snapshot of what a core works on.
 * @mdev: The chip.
 * @core: The core.
 * @job: Filled in.
 */
void m50_status_running(struct m50_device *mdev, unsigned int core, struct m50_job_status *job)
{
	const struct m50_stream *stream;

	job->seqno = 0;
	guard(m50_lock)(&mdev->base.lock);
	stream = mdev->sched.owner[core];
	if (stream && stream->last_in_rings)
		m50_names_status(m50_stream_head(stream), job);
}

/**
 * m50_status_last_hang() - The latest job to hang, as it was when work had stopped for it.
 * @mdev: The chip.
 * @job: Filled in.
 */
void m50_status_last_hang(struct m50_device *mdev, struct m50_job_status *job)
{
	guard(m50_lock)(&mdev->base.lock);
	*job = mdev->hang;
	job->pid = pid_vnr(mdev->hung_process);
}

/**
 * m50_status_generation() - The generation of device memory, which rises when that is lost.
 * @mdev: The chip.
 *
 * Return: the generation, which is never 0; -EIO if the chip is failed; -ENODEV if it is lost.
 */
s64 m50_status_generation(struct m50_device *mdev)
{
	guard(m50_lock)(&mdev->base.lock);
	if (mdev->base.mode == M50_MODE_DEAD)
		return mdev->base.dead_error;
	return mdev->base.generation;
}
EXPORT_SYMBOL_GPL(m50_status_generation);

/**
 * m50_status_clients() - Count a chip's open clients, of all front ends.
 * @mdev: The chip.
 *
 * Return: how many there are.
 */
unsigned int m50_status_clients(struct m50_device *mdev)
{
	guard(mutex)(&mdev->users_lock);
	return mdev->nr_clients;
}

/**
 * m50_status_drained() - What m50_device_set_drained() was last given.
 * @mdev: The chip.
 *
 * Return: whether it refuses new clients.
 */
bool m50_status_drained(struct m50_device *mdev)
{
	guard(mutex)(&mdev->users_lock);
	return mdev->drained;
}

/**
 * m50_status_check_bus() - Start a recovery if a chip that seems ready does not answer.
 * @mdev: The chip. An idle one is not watched, so it could leave the bus unnoticed.
 */
void m50_status_check_bus(struct m50_device *mdev)
{
	m50_reset_check_bus(&mdev->reset);
}

/**
 * m50_status_memory_used() - The device memory that buffers have.
 * @mdev: The chip.
 *
 * Return: bytes, less what only ended jobs were holding.
 */
u64 m50_status_memory_used(struct m50_device *mdev)
{
	return m50_pool_used(&mdev->memory.pools[M50_POOL_DDR]);
}

/**
 * m50_status_routes() - The MSI routing table, of %M50_ROUTE_WORDS words.
 * @mdev: The chip.
 * @first: Set to the table as the driver found it.
 * @kept: Set to the table that it puts back after a reset.
 */
void m50_status_routes(struct m50_device *mdev, u32 *first, u32 *kept)
{
	memcpy(first, mdev->hw.first_routes, sizeof(mdev->hw.first_routes));
	memcpy(kept, mdev->hw.routes, sizeof(mdev->hw.routes));
}

/**
 * m50_status_block() - Read a part of one of the firmware's blocks.
 * @mdev: The chip.
 * @block: Which.
 * @offset: A multiple of %M50_BLOCK_STEP.
 * @to: Room for that many bytes.
 *
 * Return: the bytes read, which is 0 at the block's end; -ENODATA unless the chip is ready;
 * or -ENODEV.
 */
int m50_status_block(struct m50_device *mdev, enum m50_block block, u32 offset, void *to)
{
	u64 addr;

	if (offset >= m50_chip_block(block, &addr))
		return 0;

	guard(m50_lock)(&mdev->base.lock);
	if (mdev->base.mode != M50_MODE_RUN)
		return -ENODATA;
	return m50_chip_peek(&mdev->hw, addr + offset, to, M50_BLOCK_STEP) ?: M50_BLOCK_STEP;
}

/**
 * m50_status_temperature() - The temperature, read at most once in %M50_SENSOR_PERIOD_MS.
 * @mdev: The chip.
 * @value: Set to millidegrees Celsius.
 *
 * Return: 0, or -ENODATA unless the chip is ready and has telemetry.
 */
int m50_status_temperature(struct m50_device *mdev, long *value)
{
	ktime_t now;

	m50_reset_check_bus(&mdev->reset);

	guard(m50_lock)(&mdev->base.lock);
	if (mdev->base.mode != M50_MODE_RUN)
		return -ENODATA;

	/* This clock runs on through a suspend. */
	now = ktime_get_boottime();
	if (now >= mdev->temperature_expires) {
		mdev->temperature = m50_chip_temperature(&mdev->hw);
		mdev->temperature_expires = ktime_add_ms(now, M50_SENSOR_PERIOD_MS);
	}
	if (mdev->temperature < 0)
		return mdev->temperature;

	*value = mdev->temperature;
	return 0;
}

/**
 * m50_status_check_links() - Look at the lanes, and have any change dealt with.
 * @mdev: The chip.
 * @settle: Wait until no chip that is ready is still training.
 *
 * Return: 0, or -ERESTARTSYS if a signal ended that wait.
 */
int m50_status_check_links(struct m50_device *mdev, bool settle)
{
	/* There is no look at a chip that trains, and its lanes may come up late. */
	if (settle && m50_topology_settle())
		return -ERESTARTSYS;
	m50_topology_look(&mdev->links);
	return settle ? m50_topology_settle() : 0;
}
EXPORT_SYMBOL_GPL(m50_status_check_links);

/**
 * m50_status_links() - A chip's links as they were last judged, and its place in its chain.
 * @mdev: The chip.
 * @status: Filled in.
 */
void m50_status_links(struct m50_device *mdev, struct m50_links_status *status)
{
	m50_topology_query(&mdev->links, status);
}
EXPORT_SYMBOL_GPL(m50_status_links);
