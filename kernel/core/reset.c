// SPDX-License-Identifier: GPL-2.0-only
/* Runs the recovery state machine on a real chip: its steps, and the ways to ask for it. */

#include "client.h"
#include "device.h"
#include "note.h"

static struct m50_device *m50_reset_device(struct m50_recovery *r)
{
	return container_of(r, struct m50_device, recovery);
}

static void m50_reset_schedule(struct m50_recovery *r)
{
	struct m50_device *mdev = m50_reset_device(r);

	queue_work(mdev->wq, &mdev->recover_work);
}

static void m50_reset_begin(struct m50_recovery *r)
{
	struct m50_device *mdev = m50_reset_device(r);

	guard(spinlock_irq)(r->lock);
	/* Work for a failed chip waits again, now that there is hope. */
	if (mdev->sched.mode == M50_MODE_DEAD)
		mdev->sched.mode = M50_MODE_HALT;
	if (mdev->observer)
		mdev->observer->began(mdev);
}

/* Whether to stop waiting for the started jobs, when @patient for those that a cut would harm. */
static bool m50_reset_drained(struct m50_device *mdev, bool patient)
{
	struct m50_sched *s = &mdev->sched;

	guard(spinlock_irq)(&s->lock);
	if (m50_sched_drained(s))
		return true;
	return patient &&
	       ((mdev->recovery.causes & M50_CAUSE_REMOVED) || !m50_sched_cut_is_costly(s));
}

static void m50_reset_drain(struct m50_device *mdev)
{
	struct m50_sched *s = &mdev->sched;
	u32 first_ms, limit_ms;

	scoped_guard(spinlock_irq, &s->lock) {
		m50_sched_drain(s);
		m50_sched_run(s);
		first_ms = s->limits.drain_ms;
		limit_ms = max(s->limits.drain_limit_ms, first_ms);
	}

	wait_event_timeout(s->drain_wq, m50_reset_drained(mdev, false), msecs_to_jiffies(first_ms));
	wait_event_timeout(s->drain_wq, m50_reset_drained(mdev, true),
			   msecs_to_jiffies(limit_ms - first_ms));

	guard(spinlock_irq)(&s->lock);
	m50_watchdog_last_look(s);
	m50_sched_halt(s);
}

static void m50_reset_keep_evidence(struct m50_device *mdev, bool answers)
{
	struct m50_hw_dump *dump = answers ? &mdev->dump : NULL;

	scoped_guard(spinlock_irq, &mdev->sched.lock) {
		if (!(mdev->recovery.causes & M50_CAUSES_FAULT))
			return;
	}

	if (dump)
		m50_dump_take(&mdev->hw, dump, READ_ONCE(m50_params.dump_tiles));

	guard(spinlock_irq)(&mdev->sched.lock);
	mdev->sched.stats.ipu_errors += dump && m50_dump_has_error(dump);
	if (mdev->observer)
		mdev->observer->faulted(mdev, dump);
}

/* Host memory is let go only once its channel has been seen to stop. */
static int m50_reset_stop_dma(struct m50_device *mdev)
{
	int ret = m50_hdma_stop(&mdev->hw);

	if (ret)
		return ret;

	guard(spinlock_irq)(&mdev->sched.lock);
	m50_xfer_channels_stopped(&mdev->sched);
	return 0;
}

static void m50_reset_quiesce(struct m50_recovery *r, u32 causes)
{
	static const u16 no_load[M50_CORES];
	struct m50_device *mdev = m50_reset_device(r);
	ktime_t start = ktime_get();
	bool answers;

	m50_reset_drain(mdev);
	m50_note_phase(&mdev->sched, M50_PHASE_DRAIN, M50_RUNG_NONE, start, 0);

	start = ktime_get();
	m50_ctc_allow(&mdev->hw, false);
	answers = m50_chip_answers(&mdev->hw);
	m50_reset_keep_evidence(mdev, answers);
	if (answers) {
		m50_ipu_set_load(&mdev->hw, no_load);
		m50_reset_stop_dma(mdev);
	} else {
		guard(spinlock_irq)(r->lock);
		m50_recover_request(r, M50_CAUSE_BUS);
	}
	m50_note_phase(&mdev->sched, M50_PHASE_QUIESCE, M50_RUNG_NONE, start,
		       answers ? 0 : -ENODEV);
}

static bool m50_reset_allowed(struct m50_recovery *r)
{
	struct m50_device *mdev = m50_reset_device(r);
	enum m50_auto_reset choice;
	struct m50_stream *stream;
	struct m50_owner refuser;

	scoped_guard(spinlock_irq, r->lock) {
		choice = mdev->auto_reset;
		stream = m50_sched_refuses_reset(&mdev->sched);
		if (stream)
			refuser = stream->owner;
	}
	if (choice == M50_AUTO_RESET_ALWAYS)
		return true;
	if (choice == M50_AUTO_RESET_CLIENT &&
	    (!stream || m50_clients_want_reset(mdev, refuser.pid)))
		return true;

	guard(spinlock_irq)(r->lock);
	if (mdev->observer)
		mdev->observer->refused(mdev, choice == M50_AUTO_RESET_CLIENT ? &refuser : NULL);
	return false;
}

static int m50_reset_restore(struct m50_recovery *r)
{
	struct m50_device *mdev = m50_reset_device(r);
	ktime_t start = ktime_get();
	int ret = m50_chip_restore(&mdev->hw, READ_ONCE(m50_params.reset_timeout_ms));

	m50_note_phase(&mdev->sched, M50_PHASE_RESTORE, M50_RUNG_NONE, start, ret);
	return ret;
}

static bool m50_reset_has_rung(struct m50_recovery *r, enum drm_m50_rung rung, u32 causes)
{
	u64 features = m50_reset_device(r)->features;

	if (rung == M50_RUNG_FLR)
		return features & M50_FEATURE_FLR;
	/* Probe does not wait for a link to retrain, or risk removal, unasked. */
	if (rung == M50_RUNG_FULL && !(causes & M50_CAUSES_MANUAL))
		return (features & M50_FEATURE_AUTO_FULL_RESET) && !(causes & M50_CAUSE_PROBE);
	return true;
}

static int m50_reset_failed(struct m50_device *mdev, int error, const char *why)
{
	if (READ_ONCE(mdev->hw.abort))
		return error;

	if (error == -ENODEV)
		why = "the chip does not answer";
	dev_warn_ratelimited(mdev->drm.dev, "a reset failed: %s\n", why);
	guard(spinlock_irq)(&mdev->sched.lock);
	mdev->reset_error = why;
	mdev->sched.stats.failed_resets++;
	return error;
}

static int m50_reset_function(struct m50_device *mdev, enum drm_m50_rung rung)
{
	int ret;

	if (rung == M50_RUNG_FLR)
		ret = m50_chip_flr(&mdev->hw);
	else
		ret = m50_chip_reset(&mdev->hw, READ_ONCE(m50_params.firmware_timeout_ms),
				     READ_ONCE(m50_params.reset_timeout_ms));

	/* Even after a failure, since the next rung needs a function that is set up. */
	return m50_chip_restore(&mdev->hw, READ_ONCE(m50_params.reset_timeout_ms)) ?: ret;
}

static int m50_reset_rung(struct m50_recovery *r, enum drm_m50_rung rung)
{
	struct m50_device *mdev = m50_reset_device(r);
	const char *why = "the chip did not restart";
	ktime_t start = ktime_get();
	int ret = 0;

	if (rung >= M50_RUNG_FLR)
		ret = m50_reset_function(mdev, rung);
	else if (!m50_chip_answers(&mdev->hw))
		ret = -ENODEV;
	else if (!m50_firmware_awake(&mdev->hw))
		ret = -ETIMEDOUT;

	if (!ret)
		ret = m50_ipu_reset(&mdev->hw, READ_ONCE(m50_params.firmware_timeout_ms),
				    rung == M50_RUNG_IPU_PAUSED, &why);
	m50_note_phase(&mdev->sched, M50_PHASE_RESET, rung, start, ret);
	return ret ? m50_reset_failed(mdev, ret, why) : 0;
}

static int m50_reset_selftest(struct m50_recovery *r)
{
	struct m50_device *mdev = m50_reset_device(r);
	const char *why = "a DMA channel does not stop";
	ktime_t start = ktime_get();
	int ret = m50_reset_stop_dma(mdev) ?: m50_selftest_run(mdev, &why);

	m50_note_phase(&mdev->sched, M50_PHASE_SELFTEST, M50_RUNG_NONE, start, ret);
	return ret ? m50_reset_failed(mdev, ret, why) : 0;
}

static bool m50_reset_present(struct m50_recovery *r)
{
	return m50_chip_on_bus(&m50_reset_device(r)->hw);
}

static void m50_reset_finish(struct m50_recovery *r, const struct m50_outcome *outcome)
{
	struct m50_device *mdev = m50_reset_device(r);

	if (mdev->observer)
		mdev->observer->ended(mdev, outcome);
	m50_links_recovered(mdev, outcome);

	if (outcome->state == M50_STATE_READY)
		m50_sched_resume(&mdev->sched, outcome->memory_lost &&
				 !(outcome->causes & M50_CAUSE_PROBE));
	else
		m50_sched_fail(&mdev->sched, outcome->state == M50_STATE_LOST ? -ENODEV : -EIO,
			       outcome->memory_lost);
}

static const struct m50_recover_ops m50_reset_ops = {
	.schedule = m50_reset_schedule,
	.begin = m50_reset_begin,
	.quiesce = m50_reset_quiesce,
	.may_reset = m50_reset_allowed,
	.restore = m50_reset_restore,
	.has_rung = m50_reset_has_rung,
	.reset = m50_reset_rung,
	.selftest = m50_reset_selftest,
	.present = m50_reset_present,
	.finish = m50_reset_finish,
};

/* Fences wait for this worker, so it must never wait for memory. Lockdep checks that. */
static void m50_reset_work(struct work_struct *work)
{
	struct m50_device *mdev = container_of(work, struct m50_device, recover_work);
	bool cookie = dma_fence_begin_signalling();

	m50_recover_run(&mdev->recovery);
	m50_engine_finish_failing(mdev);
	dma_fence_end_signalling(cookie);
}

/* When its own recovery fails, the PCI core tells the driver nothing. The chip is then lost. */
static void m50_reset_thaw_work(struct work_struct *work)
{
	m50_reset_unpark(container_of(work, struct m50_device, thaw_work.work), M50_CAUSE_BUS);
}

void m50_reset_init(struct m50_device *mdev)
{
	m50_recover_init(&mdev->recovery, &m50_reset_ops, &mdev->sched.lock);
	INIT_WORK(&mdev->recover_work, m50_reset_work);
	INIT_DELAYED_WORK(&mdev->thaw_work, m50_reset_thaw_work);
}

/* No job starts after this, and none touches a chip that has been cut off. */
static void m50_reset_hold_work(struct m50_device *mdev)
{
	if (pci_channel_offline(mdev->hw.pdev))
		m50_sched_halt(&mdev->sched);
	else
		m50_sched_drain(&mdev->sched);
	m50_sched_run(&mdev->sched);
}

void m50_reset_request(struct m50_device *mdev, u32 causes)
{
	guard(spinlock_irq)(&mdev->sched.lock);
	if (causes & M50_CAUSE_REMOVED)
		WRITE_ONCE(mdev->hw.abort, true);
	if (m50_recover_request(&mdev->recovery, causes))
		m50_reset_hold_work(mdev);
}

/* Waits until the worker has dealt with every request so far. */
void m50_reset_flush(struct m50_device *mdev)
{
	struct m50_recovery *r = &mdev->recovery;
	unsigned long ended;

	/* The ladder can take minutes, for which flush_work() would be reported as a hung task. */
	scoped_guard(spinlock_irq, r->lock)
		ended = r->ended + !!r->causes;
	wait_event_idle(r->wq, READ_ONCE(r->ended) >= ended || READ_ONCE(r->parked));
	flush_work(&mdev->recover_work);
}

/* Returns 0 with the @outcome, whatever that is; or -EINTR or -ENODEV. */
int m50_reset_manual(struct m50_device *mdev, bool full, struct m50_outcome *outcome)
{
	struct m50_recovery *r = &mdev->recovery;
	unsigned long ended;

	scoped_guard(spinlock_irq, r->lock) {
		ended = r->ended;
		if (!m50_recover_request(r, full ? M50_CAUSE_MANUAL_FULL : M50_CAUSE_MANUAL))
			return -ENODEV;
		m50_reset_hold_work(mdev);
	}

	if (wait_event_state(r->wq, READ_ONCE(r->ended) != ended, (TASK_KILLABLE | TASK_FREEZABLE)))
		return -EINTR;

	guard(spinlock_irq)(r->lock);
	*outcome = r->last;
	return 0;
}

/* Hands the chip to the PCI core. When this returns, the driver keeps off it. */
void m50_reset_park(struct m50_device *mdev, u32 causes)
{
	cancel_delayed_work_sync(&mdev->thaw_work);
	scoped_guard(spinlock_irq, &mdev->sched.lock) {
		WRITE_ONCE(mdev->hw.abort, true);
		m50_recover_park(&mdev->recovery);
		m50_recover_request(&mdev->recovery, causes);
		m50_reset_hold_work(mdev);
	}
	m50_reset_flush(mdev);
	if (causes & M50_CAUSE_AER) {
		/* Only before this reset does the PCI core not save the function itself. */
		m50_config_save(&mdev->hw);
		queue_delayed_work(mdev->wq, &mdev->thaw_work,
				   msecs_to_jiffies(READ_ONCE(m50_params.reset_timeout_ms)));
	}
}

/* Takes the chip back, if it is parked or was given up. */
void m50_reset_unpark(struct m50_device *mdev, u32 causes)
{
	guard(spinlock_irq)(&mdev->sched.lock);
	cancel_delayed_work(&mdev->thaw_work);
	if (mdev->recovery.parked || mdev->recovery.state == M50_STATE_LOST) {
		WRITE_ONCE(mdev->hw.abort, false);
		m50_recover_unpark(&mdev->recovery, causes);
	}
}

/* An idle chip is not watched, so it could leave the bus unnoticed. */
void m50_reset_check_bus(struct m50_device *mdev)
{
	guard(spinlock_irq)(&mdev->sched.lock);
	if (mdev->sched.mode == M50_MODE_RUN && !m50_chip_answers(&mdev->hw))
		m50_sched_fault(&mdev->sched, M50_CAUSE_BUS);
}

/* Under the scheduler's lock. Work is held back a moment before the worker runs. */
enum drm_m50_state m50_reset_state(struct m50_device *mdev)
{
	lockdep_assert_held(&mdev->sched.lock);

	if (mdev->recovery.state == M50_STATE_READY && mdev->sched.mode != M50_MODE_RUN)
		return M50_STATE_RESETTING;
	return mdev->recovery.state;
}
