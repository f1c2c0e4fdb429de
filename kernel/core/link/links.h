/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_LINK_LINKS_H
#define M50_CORE_LINK_LINKS_H

#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "core/base/base.h"
#include "hw/ctc.h"

/**
 * DOC: Links
 *
 * A *link* is the wire between two neighbouring chips, and a *linked job* is work whose
 * kernels talk over links. This folder has both. It depends on the scheduler, which
 * knows of it only through &struct m50_job_hooks.
 *
 * links.c has the state of one chip's two sides. linked.c makes the members of a linked
 * job start, hang and end together. lease.c does what it can of that for jobs that come
 * one by one. topology.c trains the links and finds the chains.
 *
 * **Life cycle.** Each chip has a worker, which is asked for work with m50_links_ask().
 * A linked job has its chips' links from when it rings until all its members are done.
 * The worker waits for that, and a linked job waits for the worker before it rings.
 *
 * **Locks.** m50_links_lock protects what several chips share. It nests inside any
 * chip's lock. No member takes another chip's lock: it wakes that member's stream.
 */

/* What a chip's link worker is asked to do. */
#define M50_LINKS_LOOK	BIT(0)	/* read the lanes, find neighbours, write the chip's id */
#define M50_LINKS_FLUSH	BIT(1)	/* train, and wait for the sides that were up */
#define M50_LINKS_TRAIN	BIT(2)	/* train, and wait for all that could come up */

struct m50_links;
struct m50_sched;

/**
 * struct m50_lease - A process's hold on some chips' links, under m50_links_lock.
 * @owner: The process.
 * @chips: The chips.
 * @jobs: The process's unfinished jobs on those of them that have neighbours.
 * @running: Those that have rung.
 * @used: One has done so.
 * @unpaired: One has ended without, so each chip's links are emptied when it is let go.
 * @failures: How often the jobs have been failed together.
 * @failing: Some of them are still running since.
 * @closed: The front end has let go of the lease.
 */
struct m50_lease {
	struct pid *owner;
	struct list_head chips;
	unsigned int jobs;
	unsigned int running;
	bool used;
	bool unpaired;
	u64 failures;
	bool failing;
	bool closed;
};

/**
 * struct m50_side - One end of a link.
 * @state: As it was last judged.
 * @width: The lanes that were up then.
 * @peer: The chip at the other end, once it is known.
 * @started: Its registers can be read.
 * @drops: As in &struct m50_link_status.
 * @retrains: Likewise.
 */
struct m50_side {
	enum drm_m50_link_state state;
	u32 width;
	struct m50_links *peer;
	bool started;
	u64 drops;
	u64 retrains;
};

/**
 * struct m50_links_ops - What linked jobs need of a chip. Both run under m50_links_lock.
 * @width: As m50_ctc_width().
 * @start_worker: Have the worker do m50_links.asked.
 */
struct m50_links_ops {
	u32 (*width)(struct m50_links *links, unsigned int side);
	void (*start_worker)(struct m50_links *links);
};

/**
 * struct m50_links - A chip's two sides, and its place among its neighbours.
 * @ops: Its hardware and its worker.
 * @side: By M50_SIDE_*.
 * @asked: M50_LINKS_* bits.
 * @doing: Those that the worker has taken.
 * @busy: A linked job has the links.
 * @queue: The members here of linked jobs that have all arrived, in one order for all chips.
 * @flushing: Those of linked jobs that are all done, and wait for their links.
 * @group: As in &struct m50_links_status.
 * @position: Likewise.
 * @size: Likewise.
 * @survey: The next training is to try every side.
 * @sched: The chip's scheduler.
 * @dead: The chip is failed or lost, so its worker does nothing.
 * @removed: It has gone for good.
 * @lease: The lease that has the chip, or NULL.
 * @lease_link: In m50_lease.chips.
 * @lease_count: How often the lease has taken it. At 0, it stays until @lease_jobs is too.
 * @lease_jobs: The lease's unfinished jobs here.
 * @guests_wait: A job of lease.c waits here.
 * @hw: The chip. This and the fields below belong to topology.c.
 * @gone: Called, with no lock held, when the worker has found the chip off the bus.
 * @link: In the list of all chips.
 * @wq: The worker's queue.
 * @work: The worker.
 * @retry: Has it train a broken link again.
 * @retry_ms: How long until the next such try.
 * @trained: It has trained once.
 * @surveying: The worker has taken @survey on.
 * @unused: A bit for each side that then proved to have no clock.
 */
struct m50_links {
	const struct m50_links_ops *ops;
	struct m50_side side[M50_SIDES];
	u32 asked;
	u32 doing;
	bool busy;
	struct list_head queue;
	struct list_head flushing;
	u32 group;
	u32 position;
	u32 size;
	bool survey;
	struct m50_sched *sched;
	bool dead;
	bool removed;

	struct m50_lease *lease;
	struct list_head lease_link;
	u64 lease_count;
	unsigned int lease_jobs;
	bool guests_wait;

	struct m50_hw *hw;
	void (*gone)(struct m50_links *links);
	struct list_head link;
	struct workqueue_struct *wq;
	struct work_struct work;
	struct delayed_work retry;
	unsigned int retry_ms;
	bool trained;
	bool surveying;
	u32 unused;
};

extern spinlock_t m50_links_lock;

/* Whether kernels may be talking over the links, so that training has to wait. */
static inline bool m50_links_in_use(const struct m50_links *links)
{
	return links->busy || (links->lease && links->lease->running);
}

void m50_links_init(struct m50_links *links, const struct m50_links_ops *ops);
void m50_links_ask(struct m50_links *links, u32 work);

#endif
