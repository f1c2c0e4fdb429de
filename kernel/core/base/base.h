/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_BASE_BASE_H
#define M50_CORE_BASE_BASE_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/refcount.h>

#include "hw/types.h"
#include "lock.h"
#include "types.h"

/**
 * DOC: The base of the core
 *
 * This folder has what all other folders of the core share, and depends on none of
 * them: the chip's lock, its mode, the generation of its memory, its counters, the
 * clock, and the module parameters.
 *
 * **The lock.** m50_base.lock protects all streams, jobs, DMA channels and the state of
 * recovery on one chip. Fences wait for code that runs under it, so nothing there
 * allocates or sleeps. An object that loses its last user under the lock is freed
 * later, by m50_base_reap().
 *
 * **The budget.** No hold of the lock does work in proportion to the number of streams
 * or copies. Each loop over those stops after %M50_BUDGET steps and calls
 * m50_base_defer(), and a worker goes on with the rest. A stream is never left half
 * done, so a loop can overrun by one stream's queue.
 */

/* A step is a look at one stream, job or copy, or the CPU's work on M50_STEP_BYTES. */
#define M50_BUDGET		256
#define M50_STEP_BYTES		1024

struct drm_m50_event;
struct m50_base;

/**
 * enum m50_mode - What the core may do with the chip.
 * @M50_MODE_RUN: Everything.
 * @M50_MODE_DRAIN: Finish started jobs, but start none.
 * @M50_MODE_HALT: Queue work, but leave the hardware to recovery.
 * @M50_MODE_DEAD: Refuse work, with m50_base.dead_error.
 */
enum m50_mode {
	M50_MODE_RUN,
	M50_MODE_DRAIN,
	M50_MODE_HALT,
	M50_MODE_DEAD,
};

/**
 * struct m50_base_ops - The clock, the timer and the workers. All run under the lock.
 * @now: The time.
 * @arm: Call m50_sched_timer() no later than @when.
 * @defer: Call m50_sched_deferred() from a worker.
 * @reap: Call m50_base_reap() soon. m50_base.to_reap has been empty until now.
 * @event: Pass on an event, which is about the work of @caller unless that is NULL.
 */
struct m50_base_ops {
	ktime_t (*now)(struct m50_base *base);
	void (*arm)(struct m50_base *base, ktime_t when);
	void (*defer)(struct m50_base *base);
	void (*reap)(struct m50_base *base);
	void (*event)(struct m50_base *base, const struct drm_m50_event *event,
		      const struct m50_caller *caller);
};

/**
 * struct m50_spm - How a core's scratchpad is divided. The two parts never meet.
 * @block: Bytes at its bottom that belong to the job which has the core.
 * @taken: Bytes at its top, down to the lowest buffer there.
 */
struct m50_spm {
	u32 block;
	u32 taken;
};

/**
 * struct m50_base - What all parts of one chip's core share.
 * @lock: The chip's lock. It protects all here but @reap_lock.
 * @ops: The clock, the timer and the workers.
 * @mode: What the core may do.
 * @dead_error: The errno of %M50_MODE_DEAD.
 * @generation: Rises when device memory is lost.
 * @spm: The scratchpads.
 * @deferred: A hold has run out of budget, and the worker has yet to go on.
 * @stats: Counters.
 * @to_reap: Objects that lost their last user under the lock.
 * @reap_lock: Held while those are freed.
 */
struct m50_base {
	struct m50_lock lock;
	const struct m50_base_ops *ops;
	enum m50_mode mode;
	int dead_error;
	u64 generation;
	struct m50_spm spm[M50_CORES];
	bool deferred;
	struct m50_stats stats;
	struct list_head to_reap;
	struct mutex reap_lock; /* see above */
};

/**
 * struct m50_lazy_ref - A reference count that can be dropped under the chip's lock.
 * @count: The users, of which a DMA channel or the IPU may be one.
 * @link: In m50_base.to_reap.
 * @free: Frees the object. It is called without the lock, and may sleep.
 */
struct m50_lazy_ref {
	refcount_t count;
	struct list_head link;
	void (*free)(struct m50_lazy_ref *ref);
};

static inline ktime_t m50_base_now(struct m50_base *base)
{
	return base->ops->now(base);
}

/* Whether jobs and copies may touch the hardware. */
static inline bool m50_base_live(const struct m50_base *base)
{
	return base->mode == M50_MODE_RUN || base->mode == M50_MODE_DRAIN;
}

void m50_base_init(struct m50_base *base, const struct m50_base_ops *ops);
void m50_base_defer(struct m50_base *base);
void m50_base_reap(struct m50_base *base);
void m50_lazy_ref_init(struct m50_lazy_ref *ref, void (*free)(struct m50_lazy_ref *ref));
void m50_lazy_ref_put(struct m50_lazy_ref *ref);
void m50_lazy_ref_put_locked(struct m50_base *base, struct m50_lazy_ref *ref);

#endif
