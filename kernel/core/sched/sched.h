/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_SCHED_H
#define M50_CORE_SCHED_SCHED_H

#include "types.h"

/**
 * DOC: The scheduler
 *
 * This folder decides which job runs where, and finds those that hang. It is plain
 * logic that reaches the IPU and the layers above it only through &struct m50_sched_ops,
 * so KUnit drives it with no device. It depends on the base and on the DMA channels.
 *
 * Each file calls only those named after it. sched.c has the entry points. dispatch.c
 * hands out the cores and fills the rings, watchdog.c reads them, and stream.c queues
 * and cancels jobs. drain.c stops all that for a recovery. phase.c takes a job from
 * phase to phase. Below it are cores.c, share.c, backoff.c, learn.c, deps.c, load.c,
 * event.c and wake.c, which each keep one kind of record.
 *
 * **Life cycle.** Only the oldest job of a stream takes steps, unless others follow it
 * into the rings. Whoever makes a step possible takes it: the submitter, the interrupt
 * handler, the timer, or whatever runs the woken streams. Each of them ends with
 * m50_sched_run(). A job that depends on other chips has &struct m50_job_hooks.
 *
 * **Locks.** Functions need the chip's lock unless they say otherwise.
 */

void m50_sched_init(struct m50_sched *s, struct m50_base *base, struct m50_dma *dma,
		    const struct m50_sched_ops *ops, u32 core_mask);
void m50_sched_run(struct m50_sched *s);
void m50_sched_catch_up(struct m50_sched *s);
void m50_sched_irq(struct m50_sched *s);
void m50_sched_timer(struct m50_sched *s);
void m50_sched_woken(struct m50_sched *s);
void m50_sched_deferred(struct m50_sched *s);

#endif
