// SPDX-License-Identifier: GPL-2.0-only
/* Telling the operator of each change of state: sysfs, uevent, tracepoint and log. */

#include <linux/seq_buf.h>
#include <linux/string_helpers.h>

#include <drm/drm_file.h>

#include "drv.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

const char *m50_state_name(enum drm_m50_state state)
{
	static const char *const names[] = { "ready", "resetting", "failed", "lost" };

	return names[state];
}

const char *m50_rung_name(enum drm_m50_rung rung)
{
	static const char *const names[] = { "none", "ipu", "ipu-paused", "flr", "full" };

	return names[rung];
}

/* Returns words with spaces between them, or "none". */
const char *m50_causes_name(u32 causes, char buf[M50_CAUSES_SIZE])
{
	static const char *const names[] = {
		"hang", "dma", "ring", "aer", "bus", "manual", "manual-full", "pci-reset",
		"resume", "probe", "removed",
	};
	unsigned int bit, len = 0;

	static_assert(ARRAY_SIZE(names) == M50_NR_CAUSES);
	for (bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (causes & BIT(bit))
			len += scnprintf(buf + len, M50_CAUSES_SIZE - len, "%s%s", len ? " " : "",
					 names[bit]);
	}
	return len ? buf : "none";
}

/* A process names itself. Unlike %pE, this gives plain ASCII, and can be undone. */
const char *m50_owner_name(const struct m50_owner *owner, char buf[M50_OWNER_NAME_SIZE])
{
	int len = string_escape_str(owner->comm, buf, M50_OWNER_NAME_SIZE,
				    ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\\"'");

	buf[len] = '\0';
	return buf;
}

static void m50_report_push(struct m50_device *mdev, struct m50_event *event)
{
	struct m50_report *report = &to_m50_accel(mdev)->report;
	char causes[M50_CAUSES_SIZE];

	trace_m50_state(mdev->drm.dev, &event->outcome,
			m50_causes_name(event->outcome.causes, causes));

	event->reset_count = mdev->recovery.reset_count;
	if (kfifo_is_full(&report->events))
		kfifo_skip(&report->events);
	kfifo_in(&report->events, event, 1);
	queue_work(system_dfl_wq, &report->work);
}

static void m50_report_began(struct m50_device *mdev)
{
	struct m50_event event = {
		.outcome = { .state = M50_STATE_RESETTING, .causes = mdev->recovery.causes },
	};

	m50_report_push(mdev, &event);
}

static void m50_report_faulted(struct m50_device *mdev, const struct m50_hw_dump *dump)
{
	struct m50_report *report = &to_m50_accel(mdev)->report;

	m50_history_faulted(mdev);
	m50_coredump_find_culprit(&mdev->sched, &report->next.culprit);
	if (!report->has_evidence) {
		m50_coredump_collect(mdev, dump, &report->evidence);
		report->has_evidence = true;
		queue_work(system_dfl_wq, &report->work);
	}
}

static void m50_report_refused(struct m50_device *mdev, const struct m50_owner *owner)
{
	struct m50_event *next = &to_m50_accel(mdev)->report.next;

	next->refused = true;
	if (owner)
		next->refuser = *owner;
}

static void m50_report_ended(struct m50_device *mdev, const struct m50_outcome *outcome)
{
	struct m50_event *next = &to_m50_accel(mdev)->report.next;

	m50_history_ended(mdev, outcome);
	next->outcome = *outcome;
	m50_report_push(mdev, next);
	memset(next, 0, sizeof(*next));
}

static const struct m50_observer m50_report_observer = {
	.began = m50_report_began,
	.faulted = m50_report_faulted,
	.refused = m50_report_refused,
	.ended = m50_report_ended,
	.noted = m50_events_noted,
	.detail = m50_events_detail,
};

static void m50_report_owner(struct seq_buf *line, const struct m50_owner *owner)
{
	char name[M50_OWNER_NAME_SIZE];

	seq_buf_printf(line, "%s[%d]", m50_owner_name(owner, name), owner->pid);
}

static void m50_report_failure(struct seq_buf *line, struct device *dev,
			       const struct m50_event *event)
{
	if (event->outcome.state == M50_STATE_LOST) {
		seq_buf_puts(line, ": lost, off the bus");
		return;
	}

	if (!event->refused || event->outcome.rung) {
		seq_buf_printf(line, ": failed, after reset %s",
			       m50_rung_name(event->outcome.rung));
	} else if (event->refuser.pid) {
		seq_buf_puts(line, ": failed, and not reset at the request of ");
		m50_report_owner(line, &event->refuser);
	} else {
		seq_buf_puts(line, ": failed, and not reset because auto_reset is never");
	}
	seq_buf_printf(line, "; hm_smi -r %s resets it", dev_name(dev));
}

static void m50_report_log(struct device *dev, const struct m50_event *event, const char *causes)
{
	const struct m50_outcome *outcome = &event->outcome;
	const struct m50_job_note *job = &event->culprit;
	DECLARE_SEQ_BUF(line, 384);

	seq_buf_puts(&line, causes);
	if (job->seqno) {
		seq_buf_puts(&line, " in ");
		m50_report_owner(&line, &job->owner);
		seq_buf_printf(&line, " stream %u job %llu tag %#llx", job->stream, job->seqno,
			       job->tag);
	}

	if (outcome->state == M50_STATE_READY) {
		dev_notice_ratelimited(dev, "%s: ready after reset %s in %lld us, memory %s\n",
				       seq_buf_str(&line), m50_rung_name(outcome->rung),
				       ktime_to_us(outcome->duration),
				       outcome->memory_lost ? "lost" : "kept");
	} else {
		m50_report_failure(&line, dev, event);
		dev_err(dev, "%s\n", seq_buf_str(&line));
	}
}

static void m50_report_uevent(struct m50_device *mdev, const struct m50_event *event,
			      const char *causes)
{
	char state[24], cause[16 + M50_CAUSES_SIZE], rung[24], lost[24], count[40];
	char pid[24], comm[16 + M50_OWNER_NAME_SIZE], name[M50_OWNER_NAME_SIZE];
	char *env[8] = { state, cause, rung, lost, count };

	snprintf(state, sizeof(state), "M50_STATE=%s", m50_state_name(event->outcome.state));
	snprintf(cause, sizeof(cause), "M50_CAUSE=%s", causes);
	snprintf(rung, sizeof(rung), "M50_RUNG=%s", m50_rung_name(event->outcome.rung));
	snprintf(lost, sizeof(lost), "M50_MEMORY_LOST=%d", event->outcome.memory_lost);
	snprintf(count, sizeof(count), "M50_RESET_COUNT=%llu", event->reset_count);
	if (event->culprit.seqno) {
		const struct m50_owner *owner = &event->culprit.owner;

		snprintf(pid, sizeof(pid), "M50_PID=%d", owner->pid);
		snprintf(comm, sizeof(comm), "M50_COMM=%s", m50_owner_name(owner, name));
		env[5] = pid;
		env[6] = comm;
	}
	kobject_uevent_env(&m50_node_minor(&mdev->drm)->kdev->kobj, KOBJ_CHANGE, env);
}

static void m50_report_publish(struct m50_device *mdev, const struct m50_event *event)
{
	struct device *dev = mdev->drm.dev;
	char buf[M50_CAUSES_SIZE];
	const char *causes = m50_causes_name(event->outcome.causes, buf);

	if (event->outcome.state != M50_STATE_RESETTING)
		m50_report_log(dev, event, causes);
	if (event->outcome.state == M50_STATE_READY)
		sysfs_notify(&dev->kobj, NULL, "reset_count");
	sysfs_notify(&dev->kobj, NULL, "state");
	m50_report_uevent(mdev, event, causes);
}

/* A coredump is there before the event that ends its recovery. */
static void m50_report_work(struct work_struct *work)
{
	struct m50_accel *accel = container_of(work, struct m50_accel, report.work);
	struct m50_report *report = &accel->report;
	struct m50_device *mdev = &accel->mdev;
	bool has_event, has_evidence;
	struct m50_event event;

	do {
		scoped_guard(spinlock_irq, &mdev->sched.lock) {
			has_event = kfifo_get(&report->events, &event);
			has_evidence = report->has_evidence;
		}

		if (has_evidence) {
			m50_coredump_publish(mdev, &report->evidence);
			guard(spinlock_irq)(&mdev->sched.lock);
			report->has_evidence = false;
		}
		if (has_event)
			m50_report_publish(mdev, &event);
	} while (has_event);
}

/* After the chip's first self-test, whose outcome it logs. */
void m50_report_start(struct m50_accel *accel)
{
	struct m50_device *mdev = &accel->mdev;
	const struct m50_fuses *fuses = &mdev->fuses;
	struct m50_event event = { .outcome = mdev->recovery.last };

	dev_info(mdev->drm.dev, "%llu MiB%s, cores %#x%s, %u MSI vectors, self-test %s a kernel\n",
		 fuses->ddr_size >> 20, fuses->ddr_size_assumed ? " (assumed)" : "",
		 fuses->core_mask, fuses->core_mask_assumed ? " (assumed)" : "", mdev->hw.vectors,
		 mdev->selftest.code_size ? "with" : "without");
	if (event.outcome.state != M50_STATE_READY)
		m50_report_log(mdev->drm.dev, &event, "probe");

	INIT_WORK(&accel->report.work, m50_report_work);
	INIT_KFIFO(accel->report.events);
	guard(spinlock_irq)(&mdev->sched.lock);
	mdev->observer = &m50_report_observer;
}

void m50_report_stop(struct m50_accel *accel)
{
	scoped_guard(spinlock_irq, &accel->mdev.sched.lock)
		accel->mdev.observer = NULL;
	flush_work(&accel->report.work);
}
