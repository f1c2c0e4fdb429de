// SPDX-License-Identifier: GPL-2.0-only
/* Hands events to the tracepoints, and to the open files that record them. */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/pid_namespace.h>

#include "events.h"
#include "trace.h"
#include "types.h"

/**
 * struct m50_recorder - An open file's recording.
 * @monitor: Its chip.
 * @link: In m50_chip_monitor.recorders.
 * @uid: Whose work it sees.
 * @sees_all: It sees everybody's.
 * @pid_ns: In which it knows them.
 * @detail: How closely that work is to be timed.
 * @lost: Events for which @fifo had no room.
 * @fifo: Filled under m50_chip_monitor.lock, and emptied by one reader at a time.
 */
struct m50_recorder {
	struct m50_chip_monitor *monitor;
	struct list_head link;
	kuid_t uid;
	bool sees_all;
	struct pid_namespace *pid_ns;
	enum m50_detail detail;
	u64 lost;
	DECLARE_KFIFO(fifo, struct drm_m50_event, M50_EVENTS_KEPT);
};

static bool m50_recorder_sees(const struct m50_recorder *recorder, const struct m50_caller *caller)
{
	return !caller || recorder->sees_all || uid_eq(recorder->uid, caller->uid);
}

static u32 m50_recorder_pid(const struct m50_recorder *recorder, u32 pid)
{
	if (recorder->pid_ns == &init_pid_ns)
		return pid;

	guard(rcu)();
	return pid_nr_ns(find_pid_ns(pid, &init_pid_ns), recorder->pid_ns);
}

static void m50_events_trace(struct device *dev, const struct drm_m50_event *event)
{
	switch (event->type) {
	case M50_EVENT_SUBMIT:
		return trace_m50_job_submit(dev, event);
	case M50_EVENT_RUN:
		return trace_m50_job_run(dev, event);
	case M50_EVENT_KERNELS:
		return trace_m50_job_kernels(dev, event);
	case M50_EVENT_DMA:
		return trace_m50_dma(dev, event);
	case M50_EVENT_JOB:
		return trace_m50_job_end(dev, event);
	case M50_EVENT_PHASE:
		return trace_m50_recovery_phase(dev, event);
	case M50_EVENT_SYSDMA:
		return trace_m50_sysdma(dev, event);
	case M50_EVENT_HANG:
		return trace_m50_job_hang(dev, event);
	}
}

/* For m50_monitor_ops.event. */
void m50_events_deliver(struct m50_monitor *base, const struct drm_m50_event *event,
			const struct m50_caller *caller)
{
	struct m50_chip_monitor *monitor = to_m50_chip_monitor(base);
	struct m50_recorder *recorder;

	m50_events_trace(m50_chip_monitor_dev(monitor), event);

	guard(spinlock)(&monitor->lock);
	list_for_each_entry(recorder, &monitor->recorders, link) {
		struct drm_m50_event seen = *event;

		if (!m50_recorder_sees(recorder, caller))
			continue;
		seen.pid = m50_recorder_pid(recorder, event->pid);
		seen.tid = m50_recorder_pid(recorder, event->tid);
		recorder->lost += !kfifo_put(&recorder->fifo, seen);
	}
}

/* For m50_monitor_ops.detail. */
enum m50_detail m50_events_detail(struct m50_monitor *base, const struct m50_caller *caller)
{
	enum m50_detail detail = trace_m50_job_run_enabled() ? M50_DETAIL_JOBS : M50_DETAIL_NONE;
	struct m50_chip_monitor *monitor = to_m50_chip_monitor(base);
	struct m50_recorder *recorder;

	if (trace_m50_job_kernels_enabled())
		return M50_DETAIL_KERNELS;

	guard(spinlock)(&monitor->lock);
	list_for_each_entry(recorder, &monitor->recorders, link) {
		if (m50_recorder_sees(recorder, caller))
			detail = max(detail, recorder->detail);
	}
	return detail;
}

/**
 * m50_recorder_start() - Record a chip's recoveries, and the work that the caller may see.
 * @mdev: The chip.
 * @kernels: Time single kernels.
 *
 * Return: the recorder, or NULL if there is no memory.
 */
struct m50_recorder *m50_recorder_start(struct m50_device *mdev, bool kernels)
{
	struct m50_recorder *recorder = kvzalloc(sizeof(*recorder), GFP_KERNEL_ACCOUNT);

	if (!recorder)
		return NULL;
	recorder->monitor = to_m50_chip_monitor(m50_monitor_of(mdev));
	recorder->uid = current_uid();
	recorder->sees_all = perfmon_capable();
	recorder->pid_ns = get_pid_ns(task_active_pid_ns(current));
	recorder->detail = kernels ? M50_DETAIL_KERNELS : M50_DETAIL_JOBS;
	INIT_KFIFO(recorder->fifo);
	m50_monitor_want_events();

	guard(spinlock_irq)(&recorder->monitor->lock);
	list_add_tail(&recorder->link, &recorder->monitor->recorders);
	return recorder;
}

/**
 * m50_recorder_stop() - End a recording, and free it.
 * @recorder: The recorder.
 */
void m50_recorder_stop(struct m50_recorder *recorder)
{
	scoped_guard(spinlock_irq, &recorder->monitor->lock)
		list_del(&recorder->link);
	m50_monitor_unwant_events();
	put_pid_ns(recorder->pid_ns);
	kvfree(recorder);
}

/**
 * m50_recorder_ready() - Count the events that can be read.
 * @recorder: The recorder.
 * @lost: Set to the events that it has dropped since its start.
 *
 * Return: how often m50_recorder_peek() and m50_recorder_skip() may now be called.
 */
u32 m50_recorder_ready(struct m50_recorder *recorder, u64 *lost)
{
	/* The lock also makes these events visible to this CPU. */
	guard(spinlock_irq)(&recorder->monitor->lock);
	*lost = recorder->lost;
	return kfifo_len(&recorder->fifo);
}

/**
 * m50_recorder_peek() - Read the oldest event, and leave it there.
 * @recorder: The recorder.
 * @event: Filled in.
 */
void m50_recorder_peek(struct m50_recorder *recorder, struct drm_m50_event *event)
{
	if (WARN_ON(!kfifo_peek(&recorder->fifo, event)))
		memset(event, 0, sizeof(*event));
}

/**
 * m50_recorder_skip() - Drop the oldest event.
 * @recorder: The recorder.
 */
void m50_recorder_skip(struct m50_recorder *recorder)
{
	kfifo_skip(&recorder->fifo);
}
