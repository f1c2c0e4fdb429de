/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_RESET_H
#define M50_CORE_RECOVERY_RESET_H

#include "types.h"

/**
 * DOC: Recovery
 *
 * This folder brings a chip back after a fault. It depends on all other folders of the
 * core. The scheduler calls it back through m50_sched_ops.fault and
 * m50_sched_ops.overtaken, and it calls the layer above through &struct m50_reset_ops.
 *
 * reset.c takes requests and has the worker. recover.c is the state machine with its
 * ladder of resets, and steps.c what each of its steps does on a real chip. selftest.c
 * judges a rung. jobs.c resumes or fails the work, and rerun.c decides which of the
 * jobs that were cut off run again.
 *
 * **Life cycle.** Anyone may ask for a recovery, and requests that overlap merge. One
 * worker makes every transition. While the PCI core has the chip it is *parked*: the
 * driver keeps off it, and requests wait.
 *
 * **Locks.** The state changes under the chip's lock, in the same hold that tells the
 * guilty job. Fences wait for the worker, so it never waits for memory. The functions
 * here take the lock themselves, except m50_reset_state().
 */

int m50_reset_init(struct m50_reset *reset, const char *name);
void m50_reset_fini(struct m50_reset *reset);
void m50_reset_request(struct m50_reset *reset, u32 causes);
void m50_reset_flush(struct m50_reset *reset);
int m50_reset_manual(struct m50_reset *reset, bool full, struct m50_outcome *outcome);
void m50_reset_park(struct m50_reset *reset, u32 wipe);
void m50_reset_unpark(struct m50_reset *reset, u32 wipe);
void m50_reset_check_bus(struct m50_reset *reset);
int m50_reset_wait_ready(struct m50_reset *reset);
enum drm_m50_state m50_reset_state(struct m50_reset *reset);

#endif
