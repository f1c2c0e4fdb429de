// SPDX-License-Identifier: GPL-2.0-only
/* Hands events to the tracepoints, and to the open files that record them. */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>

#include "core/note.h"
#include "drv.h"
#include "submit.h"
#include "trace.h"

/**
 * struct m50_recorder - An open file's recording.
 * @link: In m50_accel.recorders, under the scheduler's lock.
 * @uid: Whose work it sees.
 * @sees_all: It sees everybody's.
 * @pid_ns: In which it knows them.
 * @detail: How closely that work is to be timed.
 * @lost: Events for which @fifo had no room.
 * @fifo: Filled under the scheduler's lock, and emptied under m50_client.events_lock.
 */
struct m50_recorder {
	struct list_head link;
	kuid_t uid;
	bool sees_all;
	struct pid_namespace *pid_ns;
	enum m50_detail detail;
	u64 lost;
	DECLARE_KFIFO(fifo, struct drm_m50_event, M50_EVENTS_KEPT);
};

int m50_events_get(void)
{
	static_branch_inc(&m50_notes_wanted);
	return 0;
}

void m50_events_put(void)
{
	static_branch_dec(&m50_notes_wanted);
}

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
	}
}

/* Under the scheduler's lock. @caller is NULL for an event of the whole chip. */
void m50_events_noted(struct m50_device *mdev, const struct drm_m50_event *event,
		      const struct m50_caller *caller)
{
	struct m50_recorder *recorder;

	m50_events_trace(mdev->drm.dev, event);

	list_for_each_entry(recorder, &to_m50_accel(mdev)->recorders, link) {
		struct drm_m50_event seen = *event;

		if (!m50_recorder_sees(recorder, caller))
			continue;
		seen.pid = m50_recorder_pid(recorder, event->pid);
		seen.tid = m50_recorder_pid(recorder, event->tid);
		recorder->lost += !kfifo_put(&recorder->fifo, seen);
	}
}

/* Under the scheduler's lock: how closely anybody wants @job to be timed. */
enum m50_detail m50_events_detail(struct m50_device *mdev, const struct m50_job *job)
{
	enum m50_detail detail = trace_m50_job_run_enabled() ? M50_DETAIL_JOBS : M50_DETAIL_NONE;
	struct m50_recorder *recorder;

	list_for_each_entry(recorder, &to_m50_accel(mdev)->recorders, link) {
		if (m50_recorder_sees(recorder, &job->caller))
			detail = max(detail, recorder->detail);
	}

	/* Only the times of its kernels tell a linked job's talking from its computing. */
	if (trace_m50_job_kernels_enabled() || (detail && job->gang))
		return M50_DETAIL_KERNELS;
	return detail;
}

static struct m50_recorder *m50_recorder_start(struct m50_accel *accel, u32 flags)
{
	struct m50_recorder *recorder = kvzalloc(sizeof(*recorder), GFP_KERNEL_ACCOUNT);

	if (!recorder)
		return NULL;
	recorder->uid = current_uid();
	recorder->sees_all = perfmon_capable();
	recorder->pid_ns = get_pid_ns(task_active_pid_ns(current));
	recorder->detail = flags & M50_EVENTS_KERNELS ? M50_DETAIL_KERNELS : M50_DETAIL_JOBS;
	INIT_KFIFO(recorder->fifo);
	m50_events_get();

	guard(spinlock_irq)(&accel->mdev.sched.lock);
	list_add_tail(&recorder->link, &accel->recorders);
	return recorder;
}

/* Takes up to @most events. One that the caller cannot take stays for its next call. */
static int m50_recorder_read(struct m50_recorder *recorder, struct drm_m50_events *args, u32 most)
{
	void __user *to = u64_to_user_ptr(args->events.ptr);
	struct drm_m50_event event;

	for (args->count = 0; args->count < most && kfifo_peek(&recorder->fifo, &event);
	     args->count++) {
		if (copy_to_user(to, &event, sizeof(event)) ||
		    clear_user(to + sizeof(event), args->events.stride - sizeof(event)))
			return args->count ? 0 : -EFAULT;
		kfifo_skip(&recorder->fifo);
		to += args->events.stride;
	}
	return 0;
}

int m50_ioctl_events(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct m50_client *client = file->driver_priv;
	struct drm_m50_events *args = data;
	int ret = m50_array_check(&args->events, sizeof(struct drm_m50_event));
	u32 ready;

	if (ret || (args->flags & ~M50_EVENTS_KERNELS))
		return ret ?: -EINVAL;

	guard(mutex)(&client->events_lock);
	if (!client->recorder)
		client->recorder = m50_recorder_start(to_m50_accel(client->mdev), args->flags);
	if (!client->recorder)
		return -ENOMEM;

	/* The lock also makes these events visible to this CPU. */
	scoped_guard(spinlock_irq, &client->mdev->sched.lock) {
		args->lost = client->recorder->lost;
		ready = kfifo_len(&client->recorder->fifo);
	}
	return m50_recorder_read(client->recorder, args, min(ready, args->events.count));
}

void m50_events_close(struct m50_client *client)
{
	struct m50_recorder *recorder = client->recorder;

	if (!recorder)
		return;

	scoped_guard(spinlock_irq, &client->mdev->sched.lock)
		list_del(&recorder->link);
	m50_events_put();
	put_pid_ns(recorder->pid_ns);
	kvfree(recorder);
}
