// SPDX-License-Identifier: GPL-2.0-only
/* The recovery state machine, and the ladder of resets. */

#include "recover.h"

/* The chip starts out quiet and unproven, and waits for M50_CAUSE_PROBE. */
void m50_recover_init(struct m50_recovery *r, const struct m50_recover_ops *ops,
		      struct m50_lock *lock)
{
	r->lock = lock;
	r->ops = ops;
	r->state = M50_STATE_RESETTING;
	r->quiet = true;
	init_waitqueue_head(&r->wq);
}

/**
 * m50_recover_request() - Ask for a recovery, under the lock.
 * @r: The chip.
 * @causes: Why.
 *
 * Return: whether one will end, and count in m50_recovery.ended, for this request.
 */
bool m50_recover_request(struct m50_recovery *r, u32 causes)
{
	m50_lock_assert_held(r->lock);

	if (r->last.causes & M50_CAUSE_REMOVED)
		return false;
	/* A failed or lost chip stays so until somebody does something about it. */
	if (r->state == M50_STATE_FAILED || r->state == M50_STATE_LOST)
		causes &= ~M50_CAUSES_FAULT;
	if (!causes)
		return false;

	if (!r->causes)
		r->began = ktime_get();
	r->causes |= causes;
	r->ops->schedule(r);
	return true;
}

/* Under the lock. Once the worker has next run, the driver keeps off the chip. */
void m50_recover_park(struct m50_recovery *r, u32 wipe)
{
	m50_lock_assert_held(r->lock);

	r->parking |= !r->parked;
	r->parked |= wipe;
	wake_up_all(&r->wq);
	r->ops->schedule(r);
}

/* Under the lock. @wipe, one of M50_CAUSES_WIPED, is over. The recovery waits for any others. */
void m50_recover_unpark(struct m50_recovery *r, u32 wipe)
{
	r->parked &= ~wipe;
	m50_recover_request(r, wipe);
}

static bool m50_recover_interrupted(struct m50_recovery *r)
{
	guard(m50_lock)(r->lock);
	return r->parked || (r->causes & M50_CAUSE_REMOVED);
}

/*
 * A port may report the link drop of a full-chip reset as a fatal error, during
 * that recovery or after it. The PCI core then resets the link, which calls for
 * the ladder. That must stop short of the full reset, or it would never end.
 */
static enum drm_m50_rung m50_recover_top_rung(struct m50_recovery *r, u32 causes)
{
	bool late_report = !(causes & ~(M50_CAUSE_AER | M50_CAUSE_BUS)) && r->full_ended &&
			   ktime_ms_delta(r->began, r->full_ended) < M50_LATE_REPORT_MS;

	return r->full_done || late_report ? M50_RUNG_FLR : M50_RUNG_FULL;
}

/* Only a failed rung leads to the next, so a bad job alone never costs memory. */
static enum drm_m50_state m50_recover_climb(struct m50_recovery *r, struct m50_outcome *out)
{
	const struct m50_recover_ops *ops = r->ops;
	enum drm_m50_rung rung, top = m50_recover_top_rung(r, out->causes);

	if (!(out->causes & ~M50_CAUSES_FAULT) && !ops->may_reset(r))
		return M50_STATE_FAILED;

	if (out->causes & M50_CAUSES_WIPED) {
		r->memory_lost = true;
		ops->preserve(r);
		if (ops->restore(r) && !ops->present(r))
			return M50_STATE_LOST;
	}

	rung = (out->causes & M50_CAUSE_MANUAL_FULL) && !r->full_done ? top : M50_RUNG_IPU;
	for (; rung <= top && !m50_recover_interrupted(r); rung++) {
		if (!ops->has_rung(r, rung, out->causes))
			continue;

		out->rung = rung;
		if (rung >= M50_RUNG_FLR) {
			ops->preserve(r);
			r->memory_lost = true;
		}
		r->full_done |= rung == M50_RUNG_FULL;
		if (!ops->reset(r, rung) && !ops->selftest(r, rung))
			return M50_STATE_READY;
		if (!ops->present(r))
			return M50_STATE_LOST;
	}
	return M50_STATE_FAILED;
}

/* Whether requests that came in during a climb ask for more than it did. */
static bool m50_recover_owes_more(struct m50_recovery *r, const struct m50_outcome *out)
{
	u32 late = r->causes & ~out->causes;

	/* Whoever asks during a climb that fails gets the whole ladder again. */
	if (out->state != M50_STATE_READY && (late & M50_CAUSES_MANUAL)) {
		r->full_done = false;
		return true;
	}
	return (late & (M50_CAUSE_REMOVED | M50_CAUSES_WIPED)) ||
	       ((late & M50_CAUSE_MANUAL_FULL) && !r->full_done);
}

static void m50_recover_finish(struct m50_recovery *r, struct m50_outcome *out)
{
	bool ready = out->state == M50_STATE_READY;

	out->causes = r->causes;
	out->memory_lost = r->memory_lost;
	out->duration = ktime_sub(ktime_get(), r->began);
	if (r->full_done) {
		out->rung = M50_RUNG_FULL;
		r->full_ended = ktime_get();
	}

	r->causes = 0;
	r->memory_lost = false;
	r->full_done = false;
	r->quiet = !ready;
	r->state = out->state;
	r->last = *out;
	r->reset_count += ready && !(out->causes & M50_CAUSE_PROBE);
	r->ended++;

	/* This may find the next fault at once, and ask again. */
	r->ops->finish(r, out);
	wake_up_all(&r->wq);
}

/* Returns whether there is anything to do, and if so the @causes. */
static bool m50_recover_begin(struct m50_recovery *r, u32 *causes)
{
	bool begins;

	scoped_guard(m50_lock, r->lock) {
		if (!r->causes && !r->parked)
			return false;

		begins = r->state == M50_STATE_READY ||
			 (r->state != M50_STATE_RESETTING && r->causes && !r->parked);
		/* Nothing is known of a chip that has been off the bus. */
		if (r->state == M50_STATE_LOST && r->causes)
			r->causes |= M50_CAUSE_BUS;
		if (begins)
			r->state = M50_STATE_RESETTING;
		*causes = r->causes;
	}

	if (begins)
		r->ops->begin(r);
	return true;
}

/* The worker. Takes the lock itself. */
void m50_recover_run(struct m50_recovery *r)
{
	struct m50_outcome out = {};
	bool parking;

	if (!m50_recover_begin(r, &out.causes))
		return;

	if (!r->quiet)
		r->ops->quiesce(r, out.causes);
	r->quiet = true;

	m50_lock_take(r->lock);
	while (!r->parked || (r->causes & M50_CAUSE_REMOVED)) {
		out.causes = r->causes;
		if (out.causes & M50_CAUSE_REMOVED) {
			out.state = M50_STATE_LOST;
			m50_recover_finish(r, &out);
			break;
		}

		m50_lock_drop(r->lock);
		out.state = m50_recover_climb(r, &out);
		m50_lock_take(r->lock);

		if (!r->parked && !m50_recover_owes_more(r, &out)) {
			m50_recover_finish(r, &out);
			break;
		}
	}
	parking = r->parking && r->parked;
	r->parking = false;
	m50_lock_drop(r->lock);

	if (parking)
		r->ops->preserve(r);
}
