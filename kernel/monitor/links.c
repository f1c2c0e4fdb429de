// SPDX-License-Identifier: GPL-2.0-only
/* The links in sysfs, in the folder ctc: what DRM_IOCTL_M50_LINKS tells, without its wait. */

#include <linux/device.h>
#include <linux/sysfs.h>

#include "core/device.h"
#include "core/status.h"
#include "links.h"

enum m50_links_field {
	M50_FIELD_GROUP,
	M50_FIELD_POSITION,
	M50_FIELD_SIZE,
	M50_FIELD_STATE,
	M50_FIELD_WIDTH,
	M50_FIELD_PEER,
	M50_FIELD_DROPS,
	M50_FIELD_RETRAINS,
};

struct m50_links_attribute {
	struct device_attribute attr;
	enum m50_links_field field;
	unsigned int side;
};

static ssize_t m50_links_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char *const states[] = { "none", "training", "up", "degraded", "down" };
	const struct m50_links_attribute *which = container_of(attr, typeof(*which), attr);
	struct m50_device *mdev = dev_get_drvdata(dev);
	struct m50_links_status links;
	const struct m50_link_status *link = &links.side[which->side];

	if (which->field == M50_FIELD_STATE)
		m50_status_check_links(mdev, false);
	m50_status_links(mdev, &links);

	switch (which->field) {
	case M50_FIELD_GROUP:
		return sysfs_emit(buf, "%u\n", links.group);
	case M50_FIELD_POSITION:
		return sysfs_emit(buf, "%u\n", links.position);
	case M50_FIELD_SIZE:
		return sysfs_emit(buf, "%u\n", links.size);
	case M50_FIELD_STATE:
		return sysfs_emit(buf, "%s\n", states[link->state]);
	case M50_FIELD_WIDTH:
		return sysfs_emit(buf, "%u\n", link->width);
	case M50_FIELD_PEER:
		return sysfs_emit(buf, "%s\n", link->peer);
	case M50_FIELD_DROPS:
		return sysfs_emit(buf, "%llu\n", link->drops);
	case M50_FIELD_RETRAINS:
		return sysfs_emit(buf, "%llu\n", link->retrains);
	}
	return -EINVAL;
}

static ssize_t retrain_store(struct device *dev, struct device_attribute *attr, const char *buf,
			     size_t count)
{
	struct m50_device *mdev = dev_get_drvdata(dev);

	if (!sysfs_streq(buf, "1"))
		return m50_refuse(m50_device_drm(mdev), -EINVAL, "retrain takes only 1");
	m50_device_retrain(mdev);
	return count;
}
static DEVICE_ATTR_WO(retrain);

#define M50_LINKS_ATTR(_name, _field, _side) \
	(&(&(struct m50_links_attribute){ \
		.attr = __ATTR(_name, 0444, m50_links_show, NULL), \
		.field = (_field), \
		.side = (_side), \
	})->attr.attr)

static struct attribute *m50_links_attrs[] = {
	M50_LINKS_ATTR(group, M50_FIELD_GROUP, 0),
	M50_LINKS_ATTR(position, M50_FIELD_POSITION, 0),
	M50_LINKS_ATTR(size, M50_FIELD_SIZE, 0),
	M50_LINKS_ATTR(left_state, M50_FIELD_STATE, M50_SIDE_LEFT),
	M50_LINKS_ATTR(left_width, M50_FIELD_WIDTH, M50_SIDE_LEFT),
	M50_LINKS_ATTR(left_peer, M50_FIELD_PEER, M50_SIDE_LEFT),
	M50_LINKS_ATTR(left_drops, M50_FIELD_DROPS, M50_SIDE_LEFT),
	M50_LINKS_ATTR(left_retrains, M50_FIELD_RETRAINS, M50_SIDE_LEFT),
	M50_LINKS_ATTR(right_state, M50_FIELD_STATE, M50_SIDE_RIGHT),
	M50_LINKS_ATTR(right_width, M50_FIELD_WIDTH, M50_SIDE_RIGHT),
	M50_LINKS_ATTR(right_peer, M50_FIELD_PEER, M50_SIDE_RIGHT),
	M50_LINKS_ATTR(right_drops, M50_FIELD_DROPS, M50_SIDE_RIGHT),
	M50_LINKS_ATTR(right_retrains, M50_FIELD_RETRAINS, M50_SIDE_RIGHT),
	&dev_attr_retrain.attr,
	NULL
};

const struct attribute_group m50_links_group = {
	.name = "ctc",
	.attrs = m50_links_attrs,
};
