// SPDX-License-Identifier: GPL-2.0-only
/* The chip's recoveries by cause, for monitors that were not there: resets/. */

#include <linux/device.h>
#include <linux/sysfs.h>

#include "core/status.h"
#include "history.h"

struct m50_history_attribute {
	struct device_attribute attr;
	u32 cause;
};

static ssize_t m50_resets_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	u32 cause = container_of(attr, struct m50_history_attribute, attr)->cause;
	struct m50_status status;

	m50_status_get(dev_get_drvdata(dev), &status);
	return sysfs_emit(buf, "%llu\n", status.resets[__ffs(cause)]);
}

#define M50_HISTORY_ATTR(_name, _cause) \
	(&(&(struct m50_history_attribute){ \
		.attr = { .attr = { .name = (_name), .mode = 0444 }, .show = m50_resets_show }, \
		.cause = (_cause), \
	})->attr.attr)

static struct attribute *m50_resets_attrs[] = {
	M50_HISTORY_ATTR("hang", M50_CAUSE_HANG),
	M50_HISTORY_ATTR("dma", M50_CAUSE_DMA),
	M50_HISTORY_ATTR("ring", M50_CAUSE_RING),
	M50_HISTORY_ATTR("aer", M50_CAUSE_AER),
	M50_HISTORY_ATTR("bus", M50_CAUSE_BUS),
	M50_HISTORY_ATTR("manual", M50_CAUSE_MANUAL),
	M50_HISTORY_ATTR("manual-full", M50_CAUSE_MANUAL_FULL),
	M50_HISTORY_ATTR("pci-reset", M50_CAUSE_PCI_RESET),
	M50_HISTORY_ATTR("resume", M50_CAUSE_RESUME),
	NULL
};

const struct attribute_group m50_resets_group = {
	.name = "resets",
	.attrs = m50_resets_attrs,
};
