// SPDX-License-Identifier: GPL-2.0-only
/* What the chip has been through, for monitors that were not there: resets/ and last_hang/. */

#include <linux/cred.h>
#include <linux/device.h>
#include <linux/sysfs.h>

#include "core/status.h"
#include "history.h"
#include "names.h"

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

static unsigned int m50_history_which(struct device_attribute *attr)
{
	return container_of(attr, struct m50_history_attribute, attr)->which;
}

static ssize_t m50_resets_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status;

	m50_status_get(dev_get_drvdata(dev), &status);
	return sysfs_emit(buf, "%llu\n", status.history.resets[__ffs(m50_history_which(attr))]);
}

static ssize_t m50_hang_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status;
	const struct m50_hang *hang = &status.history.hang;
	char name[M50_OWNER_NAME_SIZE];

	m50_status_get(dev_get_drvdata(dev), &status);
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
