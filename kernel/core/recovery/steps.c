// SPDX-License-Identifier: GPL-2.0-only
/* What each step of the recovery state machine does on a real chip. */

#include "core/base/event.h"
#include "core/base/params.h"
#include "core/link/topology.h"
#include "core/mem/bo.h"
#include "core/sched/drain.h"
#include "core/sched/sched.h"
#include "core/sched/watchdog.h"
#include "hw/hw.h"
#include "jobs.h"
#include "preserve.h"
#include "rerun.h"
#include "steps.h"

static struct m50_reset *to_m50_reset(struct m50_recovery *r)
{
	return container_of(r, struct m50_reset, recovery);
}

static void m50_step_schedule(struct m50_recovery *r)
{
	struct m50_reset *reset = to_m50_reset(r);

	queue_work(reset->wq, &reset->work);
}

static void m50_step_begin(struct m50_recovery *r)
{
	struct m50_reset *reset = to_m50_reset(r);

	guard(m50_lock)(r->lock);
	/* Work for a failed chip waits again, now that there is hope. */
	if (reset->sched->base->mode == M50_MODE_DEAD)
		reset->sched->base->mode = M50_MODE_HALT;
	reset->ops->began(reset);
}

/* Whether to stop waiting for the started jobs, given the @harm that is worth waiting to avoid. */
static bool m50_step_drained(struct m50_reset *reset, enum m50_harm harm)
{
	struct m50_recovery *r = &reset->recovery;
	struct m50_sched *s = reset->sched;

	guard(m50_lock)(r->lock);
	if (m50_sched_drained(s) || (harm && (r->causes & M50_CAUSE_REMOVED)))
		return true;
	/* That wait is as long as the job, so it gives way to whoever asks for a reset. */
	if (harm == M50_HARM_LAST_RUN && (r->parked || (r->causes & ~M50_CAUSES_FAULT)))
		return true;
	return m50_rerun_harm(s) < harm;
}

static void m50_step_drain(struct m50_reset *reset)
{
	struct m50_sched *s = reset->sched;
	u32 first_ms, limit_ms;

	scoped_guard(m50_lock, reset->recovery.lock) {
		m50_sched_drain(s);
		m50_sched_run(s);
		first_ms = s->limits.drain_ms;
		limit_ms = max(s->limits.drain_limit_ms, first_ms);
	}

	wait_event_timeout(s->drain_wq, m50_step_drained(reset, M50_HARM_NONE),
			   msecs_to_jiffies(first_ms));
	wait_event_timeout(s->drain_wq, m50_step_drained(reset, M50_HARM_COSTLY),
			   msecs_to_jiffies(limit_ms - first_ms));
	wait_event_idle(s->drain_wq, m50_step_drained(reset, M50_HARM_LAST_RUN));

	guard(m50_lock)(reset->recovery.lock);
	m50_watchdog_last_look(s);
	m50_sched_halt(s);
}

static void m50_step_keep_evidence(struct m50_reset *reset, bool answers)
{
	struct m50_hw_dump *dump = answers ? &reset->dump : NULL;

	scoped_guard(m50_lock, reset->recovery.lock) {
		if (!(reset->recovery.causes & M50_CAUSES_FAULT))
			return;
	}

	if (dump)
		m50_dump_take(reset->hw, dump, READ_ONCE(m50_params.dump_tiles));

	scoped_guard(m50_lock, reset->recovery.lock)
		reset->sched->base->stats.ipu_errors += dump && m50_dump_has_error(dump);
	reset->ops->faulted(reset, dump);
}

static int m50_step_stop_sysdma(struct m50_reset *reset)
{
	int ret = m50_sysdma_stop(reset->hw);

	if (!ret || ret == -ENODEV)
		return ret;

	guard(m50_lock)(reset->recovery.lock);
	m50_dma_judge_sysdma(reset->sched->dma, "its channel does not stop");
	/* An engine that does not answer cannot be seen to stop, so a deep reset has to do. */
	if (ret != -EIO || !reset->recovery.memory_lost)
		return ret;
	m50_sysdma_abandon(reset->hw);
	return 0;
}

/* Memory is let go only once its channel has been seen to stop. */
static int m50_step_stop_dma(struct m50_reset *reset)
{
	int host = m50_hdma_stop(reset->hw), chip = m50_step_stop_sysdma(reset);

	if (host || chip)
		return host ?: chip;

	guard(m50_lock)(reset->recovery.lock);
	m50_dma_stopped(reset->sched->dma);
	return 0;
}

static void m50_step_quiesce(struct m50_recovery *r, u32 causes)
{
	static const u16 no_load[M50_CORES];
	struct m50_reset *reset = to_m50_reset(r);
	ktime_t start = ktime_get();
	bool answers, stopped = false;

	m50_step_drain(reset);
	m50_event_recovery(reset->sched->base, M50_PHASE_DRAIN, M50_RUNG_NONE, start, 0);

	start = ktime_get();
	m50_ctc_allow(reset->hw, false);
	answers = m50_chip_answers(reset->hw);
	m50_step_keep_evidence(reset, answers);
	if (answers) {
		m50_ipu_set_load(reset->hw, no_load);
		stopped = !m50_step_stop_dma(reset);
	} else {
		guard(m50_lock)(r->lock);
		m50_recover_request(r, M50_CAUSE_BUS);
	}
	m50_spm_save(&reset->spm, reset->sched->base, stopped ? &reset->selftest : NULL);
	m50_event_recovery(reset->sched->base, M50_PHASE_QUIESCE, M50_RUNG_NONE, start,
			   answers ? 0 : -ENODEV);
}

static bool m50_step_allowed(struct m50_recovery *r)
{
	struct m50_reset *reset = to_m50_reset(r);
	enum m50_auto_reset choice;
	struct m50_stream *stream;
	struct m50_owner refuser;

	scoped_guard(m50_lock, r->lock) {
		choice = reset->sched->auto_reset;
		stream = m50_jobs_refuse_reset(reset->sched);
		if (stream)
			refuser = stream->owner;
	}
	if (choice == M50_AUTO_RESET_ALWAYS)
		return true;
	if (choice == M50_AUTO_RESET_CLIENT && (!stream || reset->ops->wanted(reset, refuser.pid)))
		return true;

	guard(m50_lock)(r->lock);
	reset->ops->refused(reset, choice == M50_AUTO_RESET_CLIENT ? &refuser : NULL);
	return false;
}

/* Whether DMA can be trusted to fetch what the chip's memory holds. */
static bool m50_step_readable(struct m50_reset *reset)
{
	struct m50_recovery *r = &reset->recovery;

	scoped_guard(m50_lock, r->lock) {
		if (list_empty(&reset->memory->backings) || r->memory_lost ||
		    (r->causes & (M50_CAUSES_WIPED | M50_CAUSE_REMOVED)) ||
		    r->state == M50_STATE_LOST)
			return false;
	}
	return m50_chip_answers(reset->hw) && !m50_step_stop_dma(reset) &&
	       m50_selftest_dma_works(&reset->selftest);
}

static void m50_step_preserve(struct m50_recovery *r)
{
	struct m50_reset *reset = to_m50_reset(r);

	m50_preserve_save(reset, m50_step_readable(reset));
}

static int m50_step_restore(struct m50_recovery *r)
{
	struct m50_reset *reset = to_m50_reset(r);
	ktime_t start = ktime_get();
	int ret = m50_chip_restore(reset->hw, READ_ONCE(m50_params.reset_timeout_ms));

	m50_event_recovery(reset->sched->base, M50_PHASE_RESTORE, M50_RUNG_NONE, start, ret);
	return ret;
}

static bool m50_step_has_rung(struct m50_recovery *r, enum drm_m50_rung rung, u32 causes)
{
	u64 features = to_m50_reset(r)->features;

	if (rung == M50_RUNG_FLR)
		return features & M50_FEATURE_FLR;
	/* Probe does not wait for a link to retrain, or risk removal, unasked. */
	if (rung == M50_RUNG_FULL && !(causes & M50_CAUSES_MANUAL))
		return (features & M50_FEATURE_AUTO_FULL_RESET) && !(causes & M50_CAUSE_PROBE);
	return true;
}

static int m50_step_failed(struct m50_reset *reset, int error, const char *why)
{
	if (READ_ONCE(reset->hw->abort))
		return error;

	if (error == -ENODEV)
		why = "the chip does not answer";
	dev_warn_ratelimited(&reset->hw->pdev->dev, "a reset failed: %s\n", why);
	guard(m50_lock)(reset->recovery.lock);
	reset->error = why;
	reset->sched->base->stats.failed_resets++;
	return error;
}

static int m50_step_deep_reset(struct m50_reset *reset, enum drm_m50_rung rung)
{
	int ret;

	if (rung == M50_RUNG_FLR)
		ret = m50_chip_flr(reset->hw);
	else
		ret = m50_chip_reset(reset->hw, READ_ONCE(m50_params.firmware_timeout_ms),
				     READ_ONCE(m50_params.reset_timeout_ms));

	/* Even after a failure, since the next rung needs a function that is set up. */
	return m50_chip_restore(reset->hw, READ_ONCE(m50_params.reset_timeout_ms)) ?: ret;
}

static int m50_step_rung(struct m50_recovery *r, enum drm_m50_rung rung)
{
	struct m50_reset *reset = to_m50_reset(r);
	const char *why = "the chip did not restart";
	ktime_t start = ktime_get();
	int ret = 0;

	if (rung >= M50_RUNG_FLR)
		ret = m50_step_deep_reset(reset, rung);
	else if (!m50_chip_answers(reset->hw))
		ret = -ENODEV;
	else if (!m50_firmware_awake(reset->hw))
		ret = -ETIMEDOUT;

	if (!ret)
		ret = m50_ipu_reset(reset->hw, READ_ONCE(m50_params.firmware_timeout_ms),
				    rung == M50_RUNG_IPU_PAUSED, &why);
	m50_event_recovery(reset->sched->base, M50_PHASE_RESET, rung, start, ret);
	return ret ? m50_step_failed(reset, ret, why) : 0;
}

/*
 * System DMA that is out of use gets another chance only by hand. It would otherwise add
 * its time-out to every recovery, or pass the test and then cause the next reset.
 */
static int m50_step_run_selftest(struct m50_reset *reset, enum drm_m50_rung rung, const char **why)
{
	u32 kernel_ms = READ_ONCE(m50_params.firmware_timeout_ms);
	struct m50_dma *dma = reset->sched->dma;
	bool sysdma;
	int ret;

	scoped_guard(m50_lock, reset->recovery.lock)
		sysdma = !dma->sysdma_off || (reset->recovery.causes & M50_CAUSES_MANUAL);

	/* The next rung costs no memory, so the first can afford to give up too early. */
	if (rung == M50_RUNG_IPU)
		kernel_ms = min(kernel_ms, READ_ONCE(m50_params.selftest_timeout_ms));
	ret = m50_selftest_run(&reset->selftest, sysdma, kernel_ms, why);

	guard(m50_lock)(reset->recovery.lock);
	if (!ret && sysdma && !READ_ONCE(reset->hw->abort))
		m50_dma_judge_sysdma(dma, reset->selftest.sysdma_error);
	return ret;
}

static int m50_step_selftest(struct m50_recovery *r, enum drm_m50_rung rung)
{
	struct m50_reset *reset = to_m50_reset(r);
	const char *why = "a DMA channel does not stop";
	ktime_t start = ktime_get();
	int ret = m50_step_stop_dma(reset) ?: m50_step_run_selftest(reset, rung, &why);

	/* There is one generation for all memories. A channel that has failed here must stop. */
	if (!ret && !r->memory_lost && m50_spm_restore(&reset->spm, &reset->selftest)) {
		m50_step_preserve(r);
		r->memory_lost = true;
		why = "a DMA channel does not stop";
		ret = m50_step_stop_dma(reset);
	}
	if (!ret) {
		why = "a preserved buffer could not be put back";
		ret = m50_preserve_restore(reset);
	}
	m50_event_recovery(reset->sched->base, M50_PHASE_SELFTEST, M50_RUNG_NONE, start, ret);
	return ret ? m50_step_failed(reset, ret, why) : 0;
}

static bool m50_step_present(struct m50_recovery *r)
{
	return m50_chip_on_bus(to_m50_reset(r)->hw);
}

static void m50_step_finish(struct m50_recovery *r, const struct m50_outcome *outcome)
{
	struct m50_reset *reset = to_m50_reset(r);

	reset->ops->ended(reset, outcome);
	m50_topology_recovered(reset->links, outcome);

	if (outcome->state == M50_STATE_READY)
		m50_jobs_resume(reset->sched,
				outcome->memory_lost && !(outcome->causes & M50_CAUSE_PROBE));
	else
		m50_jobs_fail(reset->sched, outcome->state == M50_STATE_LOST ? -ENODEV : -EIO,
			      outcome->memory_lost);
}

const struct m50_recover_ops m50_steps = {
	.schedule = m50_step_schedule,
	.begin = m50_step_begin,
	.quiesce = m50_step_quiesce,
	.may_reset = m50_step_allowed,
	.preserve = m50_step_preserve,
	.restore = m50_step_restore,
	.has_rung = m50_step_has_rung,
	.reset = m50_step_rung,
	.selftest = m50_step_selftest,
	.present = m50_step_present,
	.finish = m50_step_finish,
};
