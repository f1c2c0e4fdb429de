/* SPDX-License-Identifier: GPL-2.0-only */
/* All arithmetic on positions in the rings. */
#ifndef M50_CORE_SCHED_PROGRESS_H
#define M50_CORE_SCHED_PROGRESS_H

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "hw/ring.h"

/**
 * struct m50_progress - How far the tiles have got with a stream's kernels.
 * @pushed: Kernels put into the rings, modulo 2^32. A *mark* is a value that this has had.
 * @pending: Kernels unfinished at the latest look.
 */
struct m50_progress {
	u32 pushed;
	struct m50_pending pending;
};

static inline u32 m50_progress_room(const struct m50_progress *progress)
{
	return M50_RING_ROOM - progress->pending.most;
}

/* Counts @kernels as pushed to all tiles of @cores, and returns the mark behind them. */
static inline u32 m50_progress_push(struct m50_progress *progress, u32 cores, u32 kernels)
{
	progress->pending.lead += kernels;
	progress->pending.most += kernels;
	progress->pending.total += kernels * M50_TILES * hweight32(cores);
	return progress->pushed += kernels;
}

/* The kernels before @mark that are left to a tile with @pending kernels in all. */
static inline u32 m50_progress_before(const struct m50_progress *progress, u32 mark, u32 pending)
{
	return pending - min(pending, progress->pushed - mark);
}

/* Those that are left to the slowest tile. */
static inline u32 m50_progress_left(const struct m50_progress *progress, u32 mark)
{
	return m50_progress_before(progress, mark, progress->pending.most);
}

/* Whether the tile that interrupts has passed @mark. */
static inline bool m50_progress_lead_passed(const struct m50_progress *progress, u32 mark)
{
	return !m50_progress_before(progress, mark, progress->pending.lead);
}

#endif
