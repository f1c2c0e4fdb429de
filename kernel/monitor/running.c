// SPDX-License-Identifier: GPL-2.0-only
/* The job that each core works on: core0_job/ and core1_job/. */

#include <linux/cred.h>
#include <linux/device.h>

#include "core/status.h"
#include "names.h"
#include "running.h"

enum m50_running_field {
	M50_RUNNING_PID,
	M50_RUNNING_UID,
	M50_RUNNING_COMM,
	M50_RUNNING_OWNER_GONE,
	M50_RUNNING_STREAM,
	M50_RUNNING_JOB,
	M50_RUNNING_STILL,
	M50_RUNNING_TIMEOUT,
};

struct m50_running_attribute {
	struct device_attribute attr;
	unsigned int core;
	enum m50_running_field field;
};

static ssize_t m50_running_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct m50_running_attribute *which = container_of(attr, typeof(*which), attr);
	char name[M50_OWNER_NAME_SIZE];
	struct m50_running job;

	m50_status_running(dev_get_drvdata(dev), which->core, &job);
	if (!job.seqno)
		return -ENODATA;

	switch (which->field) {
	case M50_RUNNING_PID:
		return sysfs_emit(buf, "%d\n", job.owner.pid);
	case M50_RUNNING_UID:
		return sysfs_emit(buf, "%u\n", from_kuid_munged(&init_user_ns, job.owner.uid));
	case M50_RUNNING_COMM:
		return sysfs_emit(buf, "%s\n", m50_owner_name(&job.owner, name));
	case M50_RUNNING_OWNER_GONE:
		return sysfs_emit(buf, "%d\n", job.closed);
	case M50_RUNNING_STREAM:
		return sysfs_emit(buf, "%u\n", job.stream);
	case M50_RUNNING_JOB:
		return sysfs_emit(buf, "%llu\n", job.seqno);
	case M50_RUNNING_STILL:
		return sysfs_emit(buf, "%llu\n", div_u64(job.still_ns, NSEC_PER_USEC));
	default:
		return sysfs_emit(buf, "%llu\n", div_u64(job.timeout_ns, NSEC_PER_USEC));
	}
}

#define M50_RUNNING_ATTR(_core, _name, _field) \
	(&(&(struct m50_running_attribute){ \
		.attr = { .attr = { .name = (_name), .mode = 0444 }, .show = m50_running_show }, \
		.core = (_core), \
		.field = (_field), \
	})->attr.attr)

#define M50_RUNNING_GROUP(_core) { \
	.name = "core" #_core "_job", \
	.attrs = (struct attribute *[]){ \
		M50_RUNNING_ATTR(_core, "pid", M50_RUNNING_PID), \
		M50_RUNNING_ATTR(_core, "uid", M50_RUNNING_UID), \
		M50_RUNNING_ATTR(_core, "comm", M50_RUNNING_COMM), \
		M50_RUNNING_ATTR(_core, "owner_gone", M50_RUNNING_OWNER_GONE), \
		M50_RUNNING_ATTR(_core, "stream", M50_RUNNING_STREAM), \
		M50_RUNNING_ATTR(_core, "job", M50_RUNNING_JOB), \
		M50_RUNNING_ATTR(_core, "still_us", M50_RUNNING_STILL), \
		M50_RUNNING_ATTR(_core, "timeout_us", M50_RUNNING_TIMEOUT), \
		NULL \
	}, \
}

const struct attribute_group m50_running_groups[M50_CORES] = {
	M50_RUNNING_GROUP(0),
	M50_RUNNING_GROUP(1),
};
