/* SPDX-License-Identifier: GPL-2.0-only */
/* Events for tracepoints and profilers. While nobody wants them, each costs a no-op. */
#ifndef M50_CORE_NOTE_H
#define M50_CORE_NOTE_H

#include <linux/jump_label.h>

#include "m50_events.h"
#include "sched.h"

DECLARE_STATIC_KEY_FALSE(m50_notes_wanted);

static inline bool m50_noting(void)
{
	return static_branch_unlikely(&m50_notes_wanted);
}

/* Under the scheduler's lock, and only if m50_noting(). */
void m50_note_submit(struct m50_job *job);
void m50_note_kernels(struct m50_job *job, ktime_t now);
void m50_note_run(struct m50_job *job, int status, ktime_t now);
void m50_note_cut(struct m50_sched *s);
void m50_note_dma(struct m50_sched *s, unsigned int chan);
void m50_note_job(struct m50_job *job);

/* Takes the lock itself, and asks m50_noting() too. */
void m50_note_phase(struct m50_sched *s, enum drm_m50_phase phase, enum drm_m50_rung rung,
		    ktime_t start, int status);

#endif
