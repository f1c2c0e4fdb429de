// SPDX-License-Identifier: GPL-2.0-only
/* The ways to ask for a recovery, and the worker that carries it out. */

#include "core/base/params.h"
#include "core/sched/drain.h"
#include "core/sched/sched.h"
#include "hw/hw.h"
#include "jobs.h"
#include "reset.h"
#include "steps.h"

/* Fences wait for this worker, so it must never wait for memory. Lockdep checks that. */
static void m50_reset_work(struct work_struct *work)
{
	struct m50_reset *reset = container_of(work, struct m50_reset, work);
	bool cookie = dma_fence_begin_signalling();

	m50_recover_run(&reset->recovery);
	m50_jobs_finish_failing(reset->sched);
	dma_fence_end_signalling(cookie);
}

/* When its own recovery fails, the PCI core tells the driver nothing. The chip is then lost. */
static void m50_reset_thaw_work(struct work_struct *work)
{
	m50_reset_unpark(container_of(work, struct m50_reset, thaw_work.work), M50_CAUSE_BUS);
}

/* The caller has set the fields of @reset up to m50_reset.links. */
int m50_reset_init(struct m50_reset *reset, const char *name)
{
	m50_recover_init(&reset->recovery, &m50_steps, &reset->sched->base->lock);
	INIT_WORK(&reset->work, m50_reset_work);
	INIT_DELAYED_WORK(&reset->thaw_work, m50_reset_thaw_work);
	reset->wq = alloc_ordered_workqueue("m50-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI, name);
	return reset->wq ? 0 : -ENOMEM;
}

void m50_reset_fini(struct m50_reset *reset)
{
	destroy_workqueue(reset->wq);
	kvfree(reset->spm.data);
}

/* No job starts after this, and none touches a chip that has been cut off. */
static void m50_reset_hold_work(struct m50_reset *reset)
{
	if (pci_channel_offline(reset->hw->pdev))
		m50_sched_halt(reset->sched);
	else
		m50_sched_drain(reset->sched);
	m50_sched_run(reset->sched);
}

void m50_reset_request(struct m50_reset *reset, u32 causes)
{
	guard(m50_lock)(reset->recovery.lock);
	if (causes & M50_CAUSE_REMOVED)
		WRITE_ONCE(reset->hw->abort, true);
	if (m50_recover_request(&reset->recovery, causes))
		m50_reset_hold_work(reset);
}

/* Waits until the worker has dealt with every request so far. */
void m50_reset_flush(struct m50_reset *reset)
{
	struct m50_recovery *r = &reset->recovery;
	unsigned long ended;

	/* The ladder can take minutes, for which flush_work() would be reported as a hung task. */
	scoped_guard(m50_lock, r->lock)
		ended = r->ended + !!r->causes;
	wait_event_idle(r->wq, READ_ONCE(r->ended) >= ended || READ_ONCE(r->parked));
	flush_work(&reset->work);
}

/* Returns 0 with the @outcome, whatever that is; or -EINTR or -ENODEV. */
int m50_reset_manual(struct m50_reset *reset, bool full, struct m50_outcome *outcome)
{
	struct m50_recovery *r = &reset->recovery;
	unsigned long ended;

	scoped_guard(m50_lock, r->lock) {
		ended = r->ended;
		if (!m50_recover_request(r, full ? M50_CAUSE_MANUAL_FULL : M50_CAUSE_MANUAL))
			return -ENODEV;
		m50_reset_hold_work(reset);
	}

	if (wait_event_state(r->wq, READ_ONCE(r->ended) != ended, (TASK_KILLABLE | TASK_FREEZABLE)))
		return -EINTR;

	guard(m50_lock)(r->lock);
	*outcome = r->last;
	return 0;
}

/* Hands the chip to the PCI core. When this returns, the driver keeps off it. */
void m50_reset_park(struct m50_reset *reset, u32 wipe)
{
	bool frozen = wipe == M50_CAUSE_BUS;

	if (frozen)
		cancel_delayed_work_sync(&reset->thaw_work);
	scoped_guard(m50_lock, reset->recovery.lock) {
		WRITE_ONCE(reset->hw->abort, true);
		m50_recover_park(&reset->recovery, wipe);
		if (frozen)
			m50_recover_request(&reset->recovery, M50_CAUSE_AER);
		m50_reset_hold_work(reset);
	}
	m50_reset_flush(reset);
	if (frozen) {
		/* Only before this reset does the PCI core not save the function itself. */
		m50_config_save(reset->hw);
		queue_delayed_work(reset->wq, &reset->thaw_work,
				   msecs_to_jiffies(READ_ONCE(m50_params.reset_timeout_ms)));
	}
}

/* Takes the chip back, if it was given up or is parked for nothing but @wipe. */
void m50_reset_unpark(struct m50_reset *reset, u32 wipe)
{
	struct m50_recovery *r = &reset->recovery;

	guard(m50_lock)(r->lock);
	if (wipe == M50_CAUSE_BUS)
		cancel_delayed_work(&reset->thaw_work);
	if ((r->parked & wipe) || r->state == M50_STATE_LOST) {
		WRITE_ONCE(reset->hw->abort, !!(r->parked & ~wipe));
		m50_recover_unpark(r, wipe);
	}
}

/* An idle chip is not watched, so it could leave the bus unnoticed. */
void m50_reset_check_bus(struct m50_reset *reset)
{
	guard(m50_lock)(reset->recovery.lock);
	if (reset->sched->base->mode == M50_MODE_RUN && !m50_chip_answers(reset->hw))
		m50_sched_fault(reset->sched, M50_CAUSE_BUS);
}

/* Under the chip's lock. Work is held back a moment before the worker runs. */
enum drm_m50_state m50_reset_state(struct m50_reset *reset)
{
	m50_lock_assert_held(reset->recovery.lock);

	if (reset->recovery.state == M50_STATE_READY && reset->sched->base->mode != M50_MODE_RUN)
		return M50_STATE_RESETTING;
	return reset->recovery.state;
}

static int m50_reset_readiness(struct m50_reset *reset)
{
	guard(m50_lock)(reset->recovery.lock);
	if (m50_reset_state(reset) == M50_STATE_RESETTING)
		return -EINPROGRESS;
	return reset->sched->base->mode == M50_MODE_DEAD ? reset->sched->base->dead_error : 0;
}

/* Returns 0, the error of a dead chip, or -EINTR. */
int m50_reset_wait_ready(struct m50_reset *reset)
{
	int ret, killed;

	killed = wait_event_state(reset->recovery.wq,
				  (ret = m50_reset_readiness(reset)) != -EINPROGRESS,
				  (TASK_KILLABLE | TASK_FREEZABLE));
	return killed ? -EINTR : ret;
}
