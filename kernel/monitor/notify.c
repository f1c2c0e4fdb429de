// SPDX-License-Identifier: GPL-2.0-only
/* Telling the operator of each change of state: sysfs, uevent, tracepoint and log. */

#include <linux/seq_buf.h>
#include <linux/slab.h>

#include <drm/drm_file.h>

#include "core/status.h"
#include "coredump.h"
#include "names.h"
#include "notify.h"
#include "trace.h"

/* Three names this long leave room for the rest of a uevent, or of a line in the log. */
#define M50_UEVENT_NAME		400
#define M50_LOG_NAME		240

/* What one change is told with. It is too large for the stack. */
struct m50_notify_room {
	char name[M50_ESCAPED_SIZE];
	char names[3 * (M50_LOG_NAME + 16)];
	struct kobj_uevent_env env;
};

/* For m50_monitor_ops.changed. */
void m50_notify_changed(struct m50_monitor *base, const struct m50_change *change)
{
	struct m50_chip_monitor *monitor = to_m50_chip_monitor(base);
	char causes[M50_CAUSES_SIZE];

	trace_m50_state(m50_chip_monitor_dev(monitor), &change->outcome,
			m50_causes_name(change->outcome.causes, causes));

	guard(spinlock_irqsave)(&monitor->lock);
	if (kfifo_is_full(&monitor->changes))
		kfifo_skip(&monitor->changes);
	kfifo_in(&monitor->changes, change, 1);
	queue_work(system_dfl_wq, &monitor->work);
}

/* For m50_monitor_ops.faulted. */
void m50_notify_faulted(struct m50_monitor *base, const struct m50_evidence *evidence)
{
	struct m50_chip_monitor *monitor = to_m50_chip_monitor(base);

	guard(spinlock_irqsave)(&monitor->lock);
	if (monitor->has_evidence)
		return;
	monitor->evidence = *evidence;
	monitor->has_evidence = true;
	queue_work(system_dfl_wq, &monitor->work);
}

static void m50_notify_owner(struct seq_buf *line, const struct m50_owner *owner)
{
	char name[M50_OWNER_NAME_SIZE];

	seq_buf_printf(line, "%s[%d]", m50_owner_name(owner, name), owner->pid);
}

static void m50_notify_failure(struct seq_buf *line, struct device *dev,
			       const struct m50_change *change)
{
	if (change->outcome.state == M50_STATE_LOST) {
		seq_buf_puts(line, ": lost, off the bus");
		return;
	}

	if (!change->refused || change->outcome.rung) {
		seq_buf_printf(line, ": failed, after reset %s",
			       m50_rung_name(change->outcome.rung));
	} else if (change->refuser.pid) {
		seq_buf_puts(line, ": failed, and not reset at the request of ");
		m50_notify_owner(line, &change->refuser);
	} else {
		seq_buf_puts(line, ": failed, and not reset because auto_reset is never");
	}
	seq_buf_printf(line, "; hm_smi -r %s resets it", dev_name(dev));
}

static void m50_notify_log(struct device *dev, const struct m50_change *change,
			   const char *causes, const char *names)
{
	const struct m50_outcome *outcome = &change->outcome;
	const struct m50_job_snapshot *job = &change->culprit;
	DECLARE_SEQ_BUF(line, 384);

	seq_buf_puts(&line, causes);
	if (job->seqno) {
		seq_buf_puts(&line, " in ");
		m50_notify_owner(&line, &job->owner);
		seq_buf_printf(&line, " stream %u job %llu tag %#llx", job->stream, job->seqno,
			       job->tag);
	}

	if (outcome->state == M50_STATE_READY) {
		dev_notice_ratelimited(dev, "%s: ready after reset %s in %lld us, memory %s%s\n",
				       seq_buf_str(&line), m50_rung_name(outcome->rung),
				       ktime_to_us(outcome->duration),
				       outcome->memory_lost ? "lost" : "kept", names);
	} else {
		m50_notify_failure(&line, dev, change);
		dev_err(dev, "%s%s\n", seq_buf_str(&line), names);
	}
}

/* The end of a path says most, so that is kept. */
static const char *m50_notify_fit(struct m50_notify_room *room, const char *name, size_t limit)
{
	while (strlen(m50_escape(name, room->name, sizeof(room->name))) > limit)
		name++;
	return room->name;
}

/* Adds one of the culprit's names, if it has that, to the log's line and to the uevent. */
static void m50_notify_name(struct m50_notify_room *room, const char *word, const char *key,
			    const char *name)
{
	size_t used = strlen(room->names);

	if (!*name)
		return;
	snprintf(room->names + used, sizeof(room->names) - used, "%s %s '%s'", used ? "," : ";",
		 word, m50_notify_fit(room, name, M50_LOG_NAME));
	add_uevent_var(&room->env, "%s%s", key, m50_notify_fit(room, name, M50_UEVENT_NAME));
}

static void m50_notify_describe(struct m50_notify_room *room, const struct m50_change *change,
				const char *causes)
{
	const struct m50_owner *owner = &change->culprit.owner;
	struct kobj_uevent_env *env = &room->env;

	add_uevent_var(env, "M50_STATE=%s", m50_state_name(change->outcome.state));
	add_uevent_var(env, "M50_CAUSE=%s", causes);
	add_uevent_var(env, "M50_RUNG=%s", m50_rung_name(change->outcome.rung));
	add_uevent_var(env, "M50_MEMORY_LOST=%d", change->outcome.memory_lost);
	add_uevent_var(env, "M50_RESET_COUNT=%llu", change->reset_count);
	if (!change->culprit.seqno)
		return;

	add_uevent_var(env, "M50_PID=%d", owner->pid);
	add_uevent_var(env, "M50_COMM=%s", m50_owner_name(owner, room->name));
	m50_notify_name(room, "model", "M50_MODEL=", change->names.model);
	m50_notify_name(room, "operator", "M50_OPERATOR=", change->names.op);
	m50_notify_name(room, "cgroup", "M50_CGROUP=", change->names.cgroup);
}

static void m50_notify_publish(struct m50_device *mdev, const struct m50_change *change)
{
	struct m50_notify_room *room __free(kfree) = kzalloc(sizeof(*room), GFP_KERNEL);
	struct drm_device *drm = m50_device_drm(mdev);
	char buf[M50_CAUSES_SIZE];
	const char *causes = m50_causes_name(change->outcome.causes, buf);

	if (room)
		m50_notify_describe(room, change, causes);
	if (change->outcome.state != M50_STATE_RESETTING)
		m50_notify_log(drm->dev, change, causes, room ? room->names : "");
	if (change->outcome.state == M50_STATE_READY)
		sysfs_notify(&drm->dev->kobj, NULL, "reset_count");
	sysfs_notify(&drm->dev->kobj, NULL, "state");
	if (room)
		kobject_uevent_env(&m50_node_minor(drm)->kdev->kobj, KOBJ_CHANGE, room->env.envp);
}

/* A coredump is there before the change that ends its recovery is told. */
static void m50_notify_work(struct work_struct *work)
{
	struct m50_chip_monitor *monitor = container_of(work, struct m50_chip_monitor, work);
	bool has_change, has_evidence;

	do {
		scoped_guard(spinlock_irq, &monitor->lock) {
			has_change = kfifo_get(&monitor->changes, &monitor->told);
			has_evidence = monitor->has_evidence;
		}

		if (has_evidence) {
			m50_coredump_publish(monitor);
			guard(spinlock_irq)(&monitor->lock);
			monitor->has_evidence = false;
		}
		if (has_change)
			m50_notify_publish(monitor->mdev, &monitor->told);
	} while (has_change);
}

/* After the chip's first self-test, whose outcome it logs. */
void m50_notify_init(struct m50_chip_monitor *monitor)
{
	const struct m50_properties *properties = m50_status_properties(monitor->mdev);
	const struct m50_fuses *fuses = &properties->fuses;
	struct device *dev = m50_chip_monitor_dev(monitor);
	struct m50_status status;

	dev_info(dev, "%llu MiB%s, cores %#x%s, %u MSI vectors, self-test %s a kernel\n",
		 fuses->ddr_size >> 20, fuses->ddr_size_assumed ? " (assumed)" : "",
		 fuses->core_mask, fuses->core_mask_assumed ? " (assumed)" : "",
		 properties->irq_vectors,
		 properties->features & M50_FEATURE_SELFTEST_KERNEL ? "with" : "without");
	m50_status_get(monitor->mdev, &status);
	monitor->told.outcome = status.last;
	if (status.last.state != M50_STATE_READY)
		m50_notify_log(dev, &monitor->told, "probe", "");

	INIT_WORK(&monitor->work, m50_notify_work);
	INIT_KFIFO(monitor->changes);
}
