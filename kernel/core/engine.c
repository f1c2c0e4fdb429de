// SPDX-License-Identifier: GPL-2.0-only
/* Runs the scheduler and the channels on a real chip: their operations, interrupts and workers. */

#include <drm/drm_managed.h>

#include "engine.h"
#include "hw/hw.h"
#include "internal.h"
#include "recovery/rerun.h"
#include "sched/sched.h"
#include "sched/watchdog.h"
#include "users.h"

/* Submissions reap too, so a busy client seldom leaves anything for the worker. */
#define M50_REAP_DELAY_MS	10

#define m50_device_of(ptr, member)	container_of(ptr, struct m50_device, member)

static ktime_t m50_engine_now(struct m50_base *base)
{
	return ktime_get();
}

/* A timer that is due sooner stays as it is: that spares each job the reprogramming. */
static void m50_engine_arm(struct m50_base *base, ktime_t when)
{
	struct m50_engine *engine = &m50_device_of(base, base)->engine;

	if (when < engine->armed) {
		engine->armed = when;
		hrtimer_start(&engine->timer, when, HRTIMER_MODE_ABS);
	}
}

static void m50_engine_defer(struct m50_base *base)
{
	struct m50_engine *engine = &m50_device_of(base, base)->engine;

	queue_work(engine->wq, &engine->deferred);
}

static void m50_engine_reap(struct m50_base *base)
{
	queue_delayed_work(system_dfl_wq, &m50_device_of(base, base)->engine.reap,
			   msecs_to_jiffies(M50_REAP_DELAY_MS));
}

static void m50_engine_event(struct m50_base *base, const struct drm_m50_event *event,
			     const struct m50_caller *caller)
{
	struct m50_device *mdev = m50_device_of(base, base);

	if (mdev->monitored)
		mdev->monitor->ops->event(mdev->monitor, event, caller);
}

static const struct m50_base_ops m50_engine_base_ops = {
	.now = m50_engine_now,
	.arm = m50_engine_arm,
	.defer = m50_engine_defer,
	.reap = m50_engine_reap,
	.event = m50_engine_event,
};

static u64 m50_engine_dma_start(struct m50_dma *dma, unsigned int chan,
				const struct m50_dma_request *request, u32 *cpu_bytes)
{
	struct m50_device *mdev = m50_device_of(dma, dma);
	const struct m50_copy *copy = &request->copy;
	struct m50_transfer *t;

	if (chan == M50_DMA_ON_CHIP) {
		*cpu_bytes = 0;
		return m50_sysdma_start(&mdev->hw, copy->chip + request->issued,
					copy->offset + (request->repeats ? 0 : request->issued),
					copy->size - request->issued, true);
	}

	t = &mdev->engine.transfers[chan];
	*t = (struct m50_transfer){
		.map = copy->map,
		.offset = copy->offset + request->issued,
		.size = copy->size - request->issued,
		.to_chip = request->to_chip,
	};
	*cpu_bytes = m50_transfer_begin(t, &mdev->memory.maps, chan);
	m50_hdma_start(&mdev->hw, chan, t->addr, copy->chip + request->issued, t->size, true);
	return t->size;
}

static int m50_engine_dma_poll(struct m50_dma *dma, unsigned int chan)
{
	struct m50_hw *hw = &m50_device_of(dma, dma)->hw;

	return chan == M50_DMA_ON_CHIP ? m50_sysdma_poll(hw) : m50_hdma_poll(hw, chan);
}

static u32 m50_engine_dma_end(struct m50_dma *dma, unsigned int chan)
{
	struct m50_device *mdev = m50_device_of(dma, dma);

	if (chan == M50_DMA_ON_CHIP)
		return 0;
	return m50_transfer_end(&mdev->engine.transfers[chan], &mdev->memory.maps, chan);
}

static int m50_engine_dma_try_stop(struct m50_dma *dma)
{
	return m50_sysdma_try_stop(&m50_device_of(dma, dma)->hw);
}

static void m50_engine_sysdma_lost(struct m50_dma *dma, const char *why)
{
	dev_warn(m50_device_of(dma, dma)->drm.dev,
		 "not using system DMA, because %s: copies within the chip go through the host\n",
		 why);
}

static const struct m50_dma_ops m50_engine_dma_ops = {
	.start = m50_engine_dma_start,
	.poll = m50_engine_dma_poll,
	.end = m50_engine_dma_end,
	.try_stop = m50_engine_dma_try_stop,
	.sysdma_lost = m50_engine_sysdma_lost,
};

static void m50_engine_ring_write(struct m50_sched *s, u32 cores, const struct m50_kernel *kernels,
				  u32 count, bool irq)
{
	m50_ring_write(&m50_device_of(s, sched)->hw, cores, kernels, count, irq);
}

static int m50_engine_ring_doorbell(struct m50_sched *s, u32 cores)
{
	return m50_ring_doorbell(&m50_device_of(s, sched)->hw, cores);
}

static int m50_engine_ring_poll(struct m50_sched *s, u32 cores, struct m50_pending *pending)
{
	return m50_ring_poll(&m50_device_of(s, sched)->hw, cores, pending);
}

static void m50_engine_set_load(struct m50_sched *s, const u16 load[M50_CORES])
{
	m50_ipu_set_load(&m50_device_of(s, sched)->hw, load);
}

/* The likeliest reason is that the kernel has rewritten the MSI mask. */
static void m50_engine_irq_missed(struct m50_sched *s)
{
	m50_irq_unmask(&m50_device_of(s, sched)->hw);
}

static void m50_engine_fault(struct m50_sched *s, u32 causes)
{
	m50_recover_request(&m50_device_of(s, sched)->reset.recovery, causes);
}

static enum m50_detail m50_engine_detail(struct m50_sched *s, const struct m50_caller *caller)
{
	struct m50_device *mdev = m50_device_of(s, sched);

	return mdev->monitored ? mdev->monitor->ops->detail(mdev->monitor, caller) :
				 M50_DETAIL_NONE;
}

static void m50_engine_wake(struct m50_sched *s)
{
	irq_work_queue(&m50_device_of(s, sched)->engine.wake);
}

static const struct m50_sched_ops m50_engine_sched_ops = {
	.ring_write = m50_engine_ring_write,
	.ring_doorbell = m50_engine_ring_doorbell,
	.ring_poll = m50_engine_ring_poll,
	.set_load = m50_engine_set_load,
	.irq_missed = m50_engine_irq_missed,
	.fault = m50_engine_fault,
	.overtaken = m50_rerun_stream,
	.detail = m50_engine_detail,
	.wake = m50_engine_wake,
};

static irqreturn_t m50_engine_irq(int irq, void *data)
{
	struct m50_device *mdev = data;

	guard(m50_lock)(&mdev->base.lock);
	m50_sched_irq(&mdev->sched);
	return IRQ_HANDLED;
}

static enum hrtimer_restart m50_engine_timer(struct hrtimer *timer)
{
	struct m50_device *mdev = m50_device_of(timer, engine.timer);

	guard(m50_lock)(&mdev->base.lock);
	mdev->engine.armed = KTIME_MAX;
	m50_sched_timer(&mdev->sched);
	return HRTIMER_NORESTART;
}

static void m50_engine_wake_work(struct irq_work *work)
{
	struct m50_device *mdev = m50_device_of(work, engine.wake);

	guard(m50_lock)(&mdev->base.lock);
	m50_sched_woken(&mdev->sched);
}

static void m50_engine_deferred_work(struct work_struct *work)
{
	struct m50_device *mdev = m50_device_of(work, engine.deferred);

	guard(m50_lock)(&mdev->base.lock);
	m50_sched_deferred(&mdev->sched);
}

static void m50_engine_reap_work(struct work_struct *work)
{
	m50_base_reap(&m50_device_of(work, engine.reap.work)->base);
}

/* Waits for the workers of a chip that has no work left. */
void m50_engine_flush(struct m50_device *mdev)
{
	irq_work_sync(&mdev->engine.wake);
	cancel_work_sync(&mdev->engine.deferred);
	cancel_delayed_work_sync(&mdev->engine.reap);
}

static void m50_engine_release(struct drm_device *drm, void *data)
{
	struct m50_device *mdev = data;

	m50_engine_flush(mdev);
	destroy_workqueue(mdev->engine.wq);
	m50_users_fini(mdev);
}

/* What this sets up lasts for as long as the DRM device. */
int m50_engine_init(struct m50_device *mdev)
{
	struct m50_engine *engine = &mdev->engine;

	m50_base_init(&mdev->base, &m50_engine_base_ops);
	m50_dma_init(&mdev->dma, &mdev->base, &m50_engine_dma_ops);
	m50_sched_init(&mdev->sched, &mdev->base, &mdev->dma, &m50_engine_sched_ops,
		       mdev->properties.fuses.core_mask);
	hrtimer_setup(&engine->timer, m50_engine_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	engine->armed = KTIME_MAX;
	init_irq_work(&engine->wake, m50_engine_wake_work);
	INIT_WORK(&engine->deferred, m50_engine_deferred_work);
	INIT_DELAYED_WORK(&engine->reap, m50_engine_reap_work);

	/* Not the recovery's queue, because a drain waits for this work. */
	engine->wq = alloc_ordered_workqueue("m50-sched-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI,
					     dev_name(mdev->drm.dev));
	if (!engine->wq)
		return -ENOMEM;
	return drmm_add_action_or_reset(&mdev->drm, m50_engine_release, mdev);
}

int m50_engine_start(struct m50_device *mdev)
{
	int ret = m50_irq_init(&mdev->hw, m50_engine_irq, mdev);

	if (!ret && !mdev->hw.vectors)
		m50_watchdog_no_irqs(&mdev->sched);
	return ret;
}

/* The chip must not be live. */
void m50_engine_stop(struct m50_device *mdev)
{
	m50_irq_fini(&mdev->hw);
	hrtimer_cancel(&mdev->engine.timer);
}
