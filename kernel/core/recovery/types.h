/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_TYPES_H
#define M50_CORE_RECOVERY_TYPES_H

#include <linux/workqueue.h>

#include "core/link/links.h"
#include "core/sched/types.h"
#include "hw/dump.h"
#include "recover.h"
#include "selftest.h"
#include "spm.h"

struct m50_memory;
struct m50_reset;

/**
 * struct m50_reset_ops - How a recovery calls the layer above.
 * @wanted: Whether a client that is not of process @refuser wants a reset. May sleep.
 * @began: The state has become %M50_STATE_RESETTING.
 * @faulted: Work has stopped and nothing is reset yet. @dump is NULL if the
 *           chip does not answer.
 * @refused: There will be no reset, at the wish of @owner, or of the
 *           administrator if that is NULL.
 * @ended: The recovery is over, and no job has been told yet.
 *
 * All but @wanted and @faulted run under the chip's lock.
 */
struct m50_reset_ops {
	bool (*wanted)(struct m50_reset *reset, pid_t refuser);
	void (*began)(struct m50_reset *reset);
	void (*faulted)(struct m50_reset *reset, const struct m50_hw_dump *dump);
	void (*refused)(struct m50_reset *reset, const struct m50_owner *owner);
	void (*ended)(struct m50_reset *reset, const struct m50_outcome *outcome);
};

/**
 * struct m50_reset - The recovery of one real chip.
 * @ops: The layer above.
 * @hw: The chip. Only the worker touches it while the scheduler is not live.
 * @sched: Its scheduler.
 * @memory: Its buffers.
 * @links: Its links.
 * @features: Its M50_FEATURE_* bits.
 * @recovery: The state machine.
 * @selftest: The self-test.
 * @spm: What it keeps of the scratchpads.
 * @wq: The ordered queue of the next two.
 * @work: The worker.
 * @thaw_work: Gives a frozen chip up if the PCI core does not come back to it.
 * @dump: The worker's room for registers.
 * @error: Why a rung last failed, or NULL. Likewise.
 */
struct m50_reset {
	const struct m50_reset_ops *ops;
	struct m50_hw *hw;
	struct m50_sched *sched;
	struct m50_memory *memory;
	struct m50_links *links;
	u64 features;
	struct m50_recovery recovery;
	struct m50_selftest selftest;
	struct m50_spm_copy spm;
	struct workqueue_struct *wq;
	struct work_struct work;
	struct delayed_work thaw_work;
	struct m50_hw_dump dump;
	const char *error;
};

#endif
