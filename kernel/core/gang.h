/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gangs: jobs on neighbouring chips that talk over the links between them.
 *
 * Each member stays an ordinary job of its own chip's scheduler, which asks here
 * before each step that concerns the others. What they share is under
 * m50_gang_lock. That nests inside any scheduler's lock, and no member takes
 * another's: it wakes that scheduler instead.
 */
#ifndef M50_CORE_GANG_H
#define M50_CORE_GANG_H

#include <linux/kref.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include "hw/ctc.h"
#include "m50_accel.h"

struct m50_job;
struct m50_sched;

/* What a chip's link worker is to do. */
#define M50_TODO_LOOK	BIT(0)	/* read the lanes, find neighbours, write the chip's id */
#define M50_TODO_FLUSH	BIT(1)	/* train, and wait for the sides that were up */
#define M50_TODO_TRAIN	BIT(2)	/* train, and wait for all that could come up */

/**
 * struct m50_side - One end of a link.
 * @state: An &enum drm_m50_link_state, as it was last judged.
 * @width: The lanes that were up then.
 * @peer: The chip at the other end, once it is known.
 * @started: Its registers can be read.
 * @drops: As in &struct drm_m50_link.
 * @retrains: Likewise.
 */
struct m50_side {
	enum drm_m50_link_state state;
	u32 width;
	struct m50_node *peer;
	bool started;
	u64 drops;
	u64 retrains;
};

/**
 * struct m50_node - A chip's place among its neighbours, under m50_gang_lock.
 * @side: By M50_SIDE_*.
 * @todo: M50_TODO_* bits.
 * @doing: Those that the worker has taken.
 * @busy: A gang has the links. The worker waits for that, and gangs for the worker.
 * @queue: The members here of gangs that have all arrived, in the one order of gangs.
 * @flushing: Those of gangs that are all done, and wait for their links.
 * @group: As in &struct drm_m50_links.
 * @position: Likewise.
 * @size: Likewise.
 */
struct m50_node {
	struct m50_side side[M50_SIDES];
	u32 todo;
	u32 doing;
	bool busy;
	struct list_head queue;
	struct list_head flushing;
	u32 group;
	u32 position;
	u32 size;
};

/**
 * struct m50_gang_member - A gang's job on one chip.
 * @link: In m50_node.queue or m50_node.flushing, or empty.
 * @job: The job.
 */
struct m50_gang_member {
	struct list_head link;
	struct m50_job *job;
};

/**
 * struct m50_gang - What its members share. The masks have a bit for each.
 * @kref: Each member has a reference.
 * @size: Members.
 * @sched: Their schedulers, from left to right; NULL for one that has ended.
 * @member: Their jobs, where @sched is not NULL.
 * @arrived: Their data is on their chips.
 * @checked: They have looked at their link.
 * @armed: They hold their cores.
 * @go: They are to ring.
 * @rung: They have done so.
 * @running: They are still in the rings.
 * @expired: They have looked there a time-out after @moved, and found no change.
 * @done: They have no more use for their chips.
 * @moved: When any was last seen to advance.
 * @hung: All that were running had expired.
 * @verdict: The status that all end with.
 * @final: The links are empty, and @verdict stands.
 */
struct m50_gang {
	struct kref kref;
	unsigned int size;
	struct m50_sched *sched[M50_MAX_LINKED];
	struct m50_gang_member member[M50_MAX_LINKED];
	u32 arrived;
	u32 checked;
	u32 armed;
	bool go;
	u32 rung;
	u32 running;
	u32 expired;
	u32 done;
	ktime_t moved;
	bool hung;
	int verdict;
	bool final;
};

extern spinlock_t m50_gang_lock;

/* Under m50_gang_lock. */
void m50_node_ask(struct m50_sched *s, u32 todo);
void m50_node_wake(struct m50_node *node);

/* With no lock. */
struct m50_gang *m50_gang_create(void);
void m50_gang_add(struct m50_gang *gang, struct m50_sched *s, struct m50_job *job);
void m50_gang_put(struct m50_gang *gang);

/* Under the lock of the job's scheduler. */
int m50_gang_verdict(struct m50_job *job);
bool m50_gang_cancel(struct m50_job *job);
bool m50_gang_arrive(struct m50_job *job);
bool m50_gang_arm(struct m50_job *job);
bool m50_gang_hung(struct m50_job *job, ktime_t before);
void m50_gang_off_cores(struct m50_job *job);
int m50_gang_settle(struct m50_job *job, int status);
void m50_gang_leave(struct m50_job *job, int status);

#endif
