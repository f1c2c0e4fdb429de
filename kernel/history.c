// SPDX-License-Identifier: GPL-2.0-only
/* What the chip has been through, for monitors that were not there: resets/ and last_hang/. */

#include <linux/cred.h>
#include <linux/device.h>
#include <linux/sysfs.h>

#include "drv.h"

enum m50_hang_field {
	M50_HANG_TIME,
	M50_HANG_PID,
	M50_HANG_UID,
	M50_HANG_COMM,
	M50_HANG_STREAM,
	M50_HANG_JOB,
};

/* @which is an &enum m50_hang_field, or an M50_CAUSE_* bit. */
struct m50_history_attribute {
	struct device_attribute attr;
	unsigned int which;
};

/* Under the scheduler's lock, while the jobs that hung still head their streams. */
void m50_history_faulted(struct m50_device *mdev)
{
	struct m50_job *culprits[M50_MAX_CULPRITS];
	unsigned int count = m50_sched_culprits(&mdev->sched, culprits), i;

	for (i = 0; i < count; i++) {
		struct m50_job *job = culprits[i];
		struct m50_stream *stream = job->stream;

		if (job->guilty)
			to_m50_accel(mdev)->history.hang = (struct m50_hang){
				.time = ktime_get_real(),
				.owner = stream->owner,
				.stream = stream->id,
				.seqno = job->seqno,
			};
	}
}

/* Under the scheduler's lock, so that these counts rise along with reset_count. */
void m50_history_ended(struct m50_device *mdev, const struct m50_outcome *outcome)
{
	unsigned long causes = outcome->causes;
	unsigned int bit;

	if (outcome->state != M50_STATE_READY)
		return;
	for_each_set_bit(bit, &causes, M50_NR_CAUSES)
		to_m50_accel(mdev)->history.resets[bit]++;
}

static unsigned int m50_history_which(struct device_attribute *attr)
{
	return container_of(attr, struct m50_history_attribute, attr)->which;
}

static ssize_t m50_resets_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_accel *accel = to_m50_accel(dev_get_drvdata(dev));

	guard(spinlock_irq)(&accel->mdev.sched.lock);
	return sysfs_emit(buf, "%llu\n", accel->history.resets[__ffs(m50_history_which(attr))]);
}

static ssize_t m50_hang_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_accel *accel = to_m50_accel(dev_get_drvdata(dev));
	const struct m50_hang *hang = &accel->history.hang;
	char name[M50_OWNER_NAME_SIZE];

	guard(spinlock_irq)(&accel->mdev.sched.lock);
	if (!hang->seqno)
		return -ENODATA;

	switch (m50_history_which(attr)) {
	case M50_HANG_TIME:
		return sysfs_emit(buf, "%lld\n", ktime_to_us(hang->time));
	case M50_HANG_PID:
		return sysfs_emit(buf, "%d\n", hang->owner.pid);
	case M50_HANG_UID:
		return sysfs_emit(buf, "%u\n", from_kuid_munged(&init_user_ns, hang->owner.uid));
	case M50_HANG_COMM:
		return sysfs_emit(buf, "%s\n", m50_owner_name(&hang->owner, name));
	case M50_HANG_STREAM:
		return sysfs_emit(buf, "%u\n", hang->stream);
	default:
		return sysfs_emit(buf, "%llu\n", hang->seqno);
	}
}

#define M50_HISTORY_ATTR(_name, _show, _which) \
	(&(&(struct m50_history_attribute){ \
		.attr = { .attr = { .name = (_name), .mode = 0444 }, .show = (_show) }, \
		.which = (_which), \
	})->attr.attr)

static struct attribute *m50_resets_attrs[] = {
	M50_HISTORY_ATTR("hang", m50_resets_show, M50_CAUSE_HANG),
	M50_HISTORY_ATTR("dma", m50_resets_show, M50_CAUSE_DMA),
	M50_HISTORY_ATTR("ring", m50_resets_show, M50_CAUSE_RING),
	M50_HISTORY_ATTR("aer", m50_resets_show, M50_CAUSE_AER),
	M50_HISTORY_ATTR("bus", m50_resets_show, M50_CAUSE_BUS),
	M50_HISTORY_ATTR("manual", m50_resets_show, M50_CAUSE_MANUAL),
	M50_HISTORY_ATTR("manual-full", m50_resets_show, M50_CAUSE_MANUAL_FULL),
	M50_HISTORY_ATTR("pci-reset", m50_resets_show, M50_CAUSE_PCI_RESET),
	M50_HISTORY_ATTR("resume", m50_resets_show, M50_CAUSE_RESUME),
	NULL
};

const struct attribute_group m50_resets_group = {
	.name = "resets",
	.attrs = m50_resets_attrs,
};

static struct attribute *m50_hang_attrs[] = {
	M50_HISTORY_ATTR("time_us", m50_hang_show, M50_HANG_TIME),
	M50_HISTORY_ATTR("pid", m50_hang_show, M50_HANG_PID),
	M50_HISTORY_ATTR("uid", m50_hang_show, M50_HANG_UID),
	M50_HISTORY_ATTR("comm", m50_hang_show, M50_HANG_COMM),
	M50_HISTORY_ATTR("stream", m50_hang_show, M50_HANG_STREAM),
	M50_HISTORY_ATTR("job", m50_hang_show, M50_HANG_JOB),
	NULL
};

const struct attribute_group m50_hang_group = {
	.name = "last_hang",
	.attrs = m50_hang_attrs,
};
