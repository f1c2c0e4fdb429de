// SPDX-License-Identifier: GPL-2.0-only
/* Runs the scheduler on a real chip: its operations, interrupts, timer and deferred work. */

#include "device.h"

/* Submissions reap too, so a busy client seldom leaves anything for the worker. */
#define M50_REAP_DELAY_MS	10

static struct m50_device *m50_engine_device(struct m50_sched *s)
{
	return container_of(s, struct m50_device, sched);
}

static struct m50_hw *m50_engine_hw(struct m50_sched *s)
{
	return &m50_engine_device(s)->hw;
}

static ktime_t m50_engine_now(struct m50_sched *s)
{
	return ktime_get();
}

/* A timer that is due sooner stays as it is: that spares each job the reprogramming. */
static void m50_engine_arm(struct m50_sched *s, ktime_t when)
{
	struct m50_engine_state *engine = &m50_engine_device(s)->engine;

	if (when < engine->armed) {
		engine->armed = when;
		hrtimer_start(&engine->timer, when, HRTIMER_MODE_ABS);
	}
}

static void m50_engine_ring_write(struct m50_sched *s, u32 cores, const struct m50_kernel *kernels,
				  u32 count, bool irq)
{
	m50_ring_write(m50_engine_hw(s), cores, kernels, count, irq);
}

static int m50_engine_ring_doorbell(struct m50_sched *s, u32 cores)
{
	return m50_ring_doorbell(m50_engine_hw(s), cores);
}

static int m50_engine_ring_poll(struct m50_sched *s, u32 cores, struct m50_pending *pending)
{
	return m50_ring_poll(m50_engine_hw(s), cores, pending);
}

static u64 m50_engine_dma_start(struct m50_sched *s, unsigned int chan, const struct m50_xfer *xfer,
				u32 *cpu_bytes)
{
	struct m50_device *mdev = m50_engine_device(s);
	struct m50_piece *piece = &mdev->engine.pieces[chan];
	const struct m50_copy *copy = &xfer->copy;

	*piece = (struct m50_piece){
		.map = copy->map,
		.offset = copy->offset + xfer->issued,
		.size = copy->size - xfer->issued,
		.to_chip = xfer->to_chip,
	};
	*cpu_bytes = m50_piece_begin(piece, &mdev->maps, chan);
	m50_hdma_start(&mdev->hw, chan, piece->addr, copy->chip + xfer->issued, piece->size, true);
	return piece->size;
}

static int m50_engine_dma_poll(struct m50_sched *s, unsigned int chan)
{
	return m50_hdma_poll(m50_engine_hw(s), chan);
}

static u32 m50_engine_dma_end(struct m50_sched *s, unsigned int chan)
{
	struct m50_device *mdev = m50_engine_device(s);

	return m50_piece_end(&mdev->engine.pieces[chan], &mdev->maps, chan);
}

static void m50_engine_set_load(struct m50_sched *s, const u16 load[M50_CORES])
{
	m50_ipu_set_load(m50_engine_hw(s), load);
}

/* The likeliest reason is that the kernel has rewritten the MSI mask. */
static void m50_engine_irq_missed(struct m50_sched *s)
{
	m50_irq_unmask(m50_engine_hw(s));
}

static void m50_engine_fault(struct m50_sched *s, u32 cause)
{
	m50_recover_request(&m50_engine_device(s)->recovery, cause);
}

static void m50_engine_reap_soon(struct m50_sched *s)
{
	queue_delayed_work(system_dfl_wq, &m50_engine_device(s)->engine.reap,
			   msecs_to_jiffies(M50_REAP_DELAY_MS));
}

static u32 m50_engine_link_width(struct m50_sched *s, unsigned int side)
{
	struct m50_ctc ctc;

	m50_ctc_begin(&ctc, m50_engine_hw(s));
	return m50_ctc_width(&ctc, side);
}

static void m50_engine_tend_links(struct m50_sched *s)
{
	struct m50_links *links = &m50_engine_device(s)->links;

	queue_work(links->wq, &links->work);
}

static void m50_engine_wake(struct m50_sched *s)
{
	irq_work_queue(&m50_engine_device(s)->engine.wake);
}

static void m50_engine_defer(struct m50_sched *s)
{
	struct m50_engine_state *engine = &m50_engine_device(s)->engine;

	queue_work(engine->wq, &engine->deferred);
}

static void m50_engine_note(struct m50_sched *s, const struct drm_m50_event *event,
			    const struct m50_caller *caller)
{
	struct m50_device *mdev = m50_engine_device(s);

	if (mdev->observer)
		mdev->observer->noted(mdev, event, caller);
}

static enum m50_detail m50_engine_detail(struct m50_sched *s, const struct m50_job *job)
{
	struct m50_device *mdev = m50_engine_device(s);

	return mdev->observer ? mdev->observer->detail(mdev, job) : M50_DETAIL_NONE;
}

static const struct m50_sched_ops m50_engine_ops = {
	.now = m50_engine_now,
	.arm = m50_engine_arm,
	.ring_write = m50_engine_ring_write,
	.ring_doorbell = m50_engine_ring_doorbell,
	.ring_poll = m50_engine_ring_poll,
	.dma_start = m50_engine_dma_start,
	.dma_poll = m50_engine_dma_poll,
	.dma_end = m50_engine_dma_end,
	.set_load = m50_engine_set_load,
	.irq_missed = m50_engine_irq_missed,
	.fault = m50_engine_fault,
	.reap = m50_engine_reap_soon,
	.link_width = m50_engine_link_width,
	.tend_links = m50_engine_tend_links,
	.note = m50_engine_note,
	.detail = m50_engine_detail,
	.wake = m50_engine_wake,
	.defer = m50_engine_defer,
};

static irqreturn_t m50_engine_irq(int irq, void *data)
{
	struct m50_device *mdev = data;

	guard(spinlock_irqsave)(&mdev->sched.lock);
	m50_watchdog_irq(&mdev->sched);
	return IRQ_HANDLED;
}

static enum hrtimer_restart m50_engine_timer(struct hrtimer *timer)
{
	struct m50_device *mdev = container_of(timer, struct m50_device, engine.timer);

	guard(spinlock_irqsave)(&mdev->sched.lock);
	mdev->engine.armed = KTIME_MAX;
	m50_watchdog_timer(&mdev->sched);
	return HRTIMER_NORESTART;
}

static void m50_engine_wake_work(struct irq_work *work)
{
	struct m50_device *mdev = container_of(work, struct m50_device, engine.wake);

	guard(spinlock_irqsave)(&mdev->sched.lock);
	m50_sched_woken(&mdev->sched);
}

static void m50_engine_deferred_work(struct work_struct *work)
{
	struct m50_device *mdev = container_of(work, struct m50_device, engine.deferred);

	guard(spinlock_irq)(&mdev->sched.lock);
	m50_sched_deferred(&mdev->sched);
}

/* If the scheduler is dead, returns when all its work has ended. Call it with no lock held. */
void m50_engine_finish_failing(struct m50_device *mdev)
{
	struct m50_sched *s = &mdev->sched;

	for (;; cond_resched()) {
		guard(spinlock_irq)(&s->lock);
		if (s->mode != M50_MODE_DEAD || !s->deferred)
			return;
		m50_sched_deferred(s);
	}
}

/* When this returns, all that ended jobs held has been given back. Call it with no lock held. */
void m50_engine_reap(struct m50_device *mdev)
{
	guard(mutex)(&mdev->engine.reap_lock);
	m50_sched_reap(&mdev->sched);
}

static void m50_engine_reap_work(struct work_struct *work)
{
	m50_engine_reap(container_of(work, struct m50_device, engine.reap.work));
}

int m50_engine_init(struct m50_device *mdev)
{
	struct m50_engine_state *engine = &mdev->engine;

	m50_sched_init(&mdev->sched, &m50_engine_ops, mdev->fuses.core_mask);
	hrtimer_setup(&engine->timer, m50_engine_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	engine->armed = KTIME_MAX;
	init_irq_work(&engine->wake, m50_engine_wake_work);
	INIT_DELAYED_WORK(&engine->reap, m50_engine_reap_work);
	mutex_init(&engine->reap_lock);
	INIT_WORK(&engine->deferred, m50_engine_deferred_work);
	engine->wq = alloc_ordered_workqueue("m50-sched-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI,
					     dev_name(mdev->drm.dev));
	return engine->wq ? 0 : -ENOMEM;
}

int m50_engine_start(struct m50_device *mdev)
{
	int ret = m50_irq_init(&mdev->hw, m50_engine_irq, mdev);

	if (!ret && !mdev->hw.vectors)
		m50_watchdog_no_irqs(&mdev->sched);
	return ret;
}

/* The scheduler must not be live. */
void m50_engine_stop(struct m50_device *mdev)
{
	m50_irq_fini(&mdev->hw);
	hrtimer_cancel(&mdev->engine.timer);
}

void m50_engine_fini(struct m50_device *mdev)
{
	cancel_delayed_work_sync(&mdev->engine.reap);
	irq_work_sync(&mdev->engine.wake);
	cancel_work_sync(&mdev->engine.deferred);
}
