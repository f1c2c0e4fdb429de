/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recovery state machine. It is plain logic that acts only through
 * &struct m50_recover_ops. Anyone may ask for a recovery; one worker, which
 * calls m50_recover_run(), makes every transition.
 */
#ifndef M50_CORE_RECOVERY_RECOVER_H
#define M50_CORE_RECOVERY_RECOVER_H

#include <linux/ktime.h>
#include <linux/wait.h>

#include "core/base/lock.h"
#include "core/base/types.h"

/* For this long after a full-chip reset, a port may still report its link drop as an error. */
#define M50_LATE_REPORT_MS	60000

struct m50_recovery;

/**
 * struct m50_recover_ops - The steps of a recovery. They may sleep unless marked.
 * @schedule: Have the worker run. Under the lock.
 * @begin: The state has become M50_STATE_RESETTING.
 * @quiesce: Let innocent work finish, keep the evidence and stop DMA.
 * @may_reset: Whether a fault may be answered with a reset.
 * @preserve: Device memory is about to be lost, unless m50_recovery.memory_lost says
 *            that it has been.
 * @restore: Set the function up after a reset of the whole chip.
 * @has_rung: Whether @rung can be used, given the @causes.
 * @reset: Carry out @rung.
 * @selftest: Prove that the chip works after @rung.
 * @present: Whether the chip is on the bus.
 * @finish: Resume or fail the work. Under the lock, along with the change of state.
 */
struct m50_recover_ops {
	void (*schedule)(struct m50_recovery *r);
	void (*begin)(struct m50_recovery *r);
	void (*quiesce)(struct m50_recovery *r, u32 causes);
	bool (*may_reset)(struct m50_recovery *r);
	void (*preserve)(struct m50_recovery *r);
	int (*restore)(struct m50_recovery *r);
	bool (*has_rung)(struct m50_recovery *r, enum drm_m50_rung rung, u32 causes);
	int (*reset)(struct m50_recovery *r, enum drm_m50_rung rung);
	int (*selftest)(struct m50_recovery *r, enum drm_m50_rung rung);
	bool (*present)(struct m50_recovery *r);
	void (*finish)(struct m50_recovery *r, const struct m50_outcome *outcome);
};

/**
 * struct m50_recovery - The state of one chip.
 * @lock: The chip's, so that no job's result is seen before the state that
 *        goes with it. It protects all but the worker's own fields, @quiet to @full_ended.
 * @ops: The steps.
 * @state: What users see.
 * @causes: Requests since the last recovery ended. They merge into one.
 * @began: When the first of them came.
 * @parked: Those of %M50_CAUSES_WIPED for which the PCI core has the chip; they can
 *          overlap. While there is any, the chip is kept quiet, and requests wait.
 * @parking: That is news to the worker, which may still touch the chip once.
 * @quiet: @ops.quiesce has been called, and work not resumed since.
 * @memory_lost: That has happened in the recovery under way.
 * @full_done: So has a full-chip reset.
 * @full_ended: When the latest recovery with a full-chip reset ended, or 0.
 * @ended: Recoveries that have ended, in any way.
 * @reset_count: Those that left the chip ready, not counting the one at probe.
 * @last: The outcome of the latest.
 * @wq: Woken when one ends.
 */
struct m50_recovery {
	struct m50_lock *lock;
	const struct m50_recover_ops *ops;
	enum drm_m50_state state;
	u32 causes;
	ktime_t began;
	u32 parked;
	bool parking;
	bool quiet;
	bool memory_lost;
	bool full_done;
	ktime_t full_ended;
	unsigned long ended;
	u64 reset_count;
	struct m50_outcome last;
	wait_queue_head_t wq;
};

void m50_recover_init(struct m50_recovery *r, const struct m50_recover_ops *ops,
		      struct m50_lock *lock);
bool m50_recover_request(struct m50_recovery *r, u32 causes);
void m50_recover_park(struct m50_recovery *r, u32 wipe);
void m50_recover_unpark(struct m50_recovery *r, u32 wipe);
void m50_recover_run(struct m50_recovery *r);

#endif
