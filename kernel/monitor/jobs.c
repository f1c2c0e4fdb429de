// SPDX-License-Identifier: GPL-2.0-only
/* The job that each core works on, and the latest to hang: coreN_job/ and last_hang/. */

#include <linux/cred.h>
#include <linux/device.h>

#include "core/status.h"
#include "jobs.h"
#include "names.h"

/* In place of a core. */
#define M50_LAST_HANG	M50_CORES

enum m50_job_field {
	M50_FIELD_TIME,
	M50_FIELD_PID,
	M50_FIELD_HOST_PID,
	M50_FIELD_UID,
	M50_FIELD_COMM,
	M50_FIELD_CGROUP,
	M50_FIELD_OWNER_GONE,
	M50_FIELD_STREAM,
	M50_FIELD_JOB,
	M50_FIELD_MODEL,
	M50_FIELD_OPERATOR,
	M50_FIELD_KERNEL,
	M50_FIELD_KERNELS,
	M50_FIELD_STILL,
	M50_FIELD_TIMEOUT,
};

struct m50_job_attribute {
	struct device_attribute attr;
	unsigned int core;
	enum m50_job_field field;
};

static ssize_t m50_job_show_text(char *buf, const char *text)
{
	if (!*text)
		return -ENODATA;
	return strlen(strcat(m50_escape(text, buf, PAGE_SIZE - 1), "\n"));
}

static u64 m50_job_number(const struct m50_job_status *job, enum m50_job_field field)
{
	const u64 numbers[] = {
		[M50_FIELD_TIME] = ktime_to_us(job->time),
		[M50_FIELD_PID] = job->pid,
		[M50_FIELD_HOST_PID] = job->owner.pid,
		[M50_FIELD_UID] = from_kuid_munged(current_user_ns(), job->owner.uid),
		[M50_FIELD_OWNER_GONE] = job->closed,
		[M50_FIELD_STREAM] = job->stream,
		[M50_FIELD_JOB] = job->seqno,
		[M50_FIELD_KERNEL] = job->names.kernel,
		[M50_FIELD_KERNELS] = job->names.kernels,
		[M50_FIELD_STILL] = div_u64(job->still_ns, NSEC_PER_USEC),
		[M50_FIELD_TIMEOUT] = div_u64(job->timeout_ns, NSEC_PER_USEC),
	};

	return numbers[field];
}

static ssize_t m50_job_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct m50_job_attribute *which = container_of(attr, typeof(*which), attr);
	struct m50_job_status job;

	if (which->core == M50_LAST_HANG)
		m50_status_last_hang(dev_get_drvdata(dev), &job);
	else
		m50_status_running(dev_get_drvdata(dev), which->core, &job);
	if (!job.seqno)
		return -ENODATA;

	switch (which->field) {
	case M50_FIELD_COMM:
		return *job.owner.comm ? m50_job_show_text(buf, job.owner.comm) :
					 sysfs_emit(buf, "\n");
	case M50_FIELD_CGROUP:
		return m50_job_show_text(buf, job.names.cgroup);
	case M50_FIELD_MODEL:
		return m50_job_show_text(buf, job.names.model);
	case M50_FIELD_OPERATOR:
		return m50_job_show_text(buf, job.names.op);
	default:
		return sysfs_emit(buf, "%llu\n", m50_job_number(&job, which->field));
	}
}

#define M50_JOB_ATTR(_core, _name, _field) \
	(&(&(struct m50_job_attribute){ \
		.attr = { .attr = { .name = (_name), .mode = 0444 }, .show = m50_job_show }, \
		.core = (_core), \
		.field = (_field), \
	})->attr.attr)

#define M50_JOB_GROUP(_name, _core, _own_name, _own_field) { \
	.name = (_name), \
	.attrs = (struct attribute *[]){ \
		M50_JOB_ATTR(_core, _own_name, _own_field), \
		M50_JOB_ATTR(_core, "pid", M50_FIELD_PID), \
		M50_JOB_ATTR(_core, "host_pid", M50_FIELD_HOST_PID), \
		M50_JOB_ATTR(_core, "uid", M50_FIELD_UID), \
		M50_JOB_ATTR(_core, "comm", M50_FIELD_COMM), \
		M50_JOB_ATTR(_core, "cgroup", M50_FIELD_CGROUP), \
		M50_JOB_ATTR(_core, "stream", M50_FIELD_STREAM), \
		M50_JOB_ATTR(_core, "job", M50_FIELD_JOB), \
		M50_JOB_ATTR(_core, "model", M50_FIELD_MODEL), \
		M50_JOB_ATTR(_core, "operator", M50_FIELD_OPERATOR), \
		M50_JOB_ATTR(_core, "kernel", M50_FIELD_KERNEL), \
		M50_JOB_ATTR(_core, "kernels", M50_FIELD_KERNELS), \
		M50_JOB_ATTR(_core, "still_us", M50_FIELD_STILL), \
		M50_JOB_ATTR(_core, "timeout_us", M50_FIELD_TIMEOUT), \
		NULL \
	}, \
}

const struct attribute_group m50_core0_job_group =
	M50_JOB_GROUP("core0_job", 0, "owner_gone", M50_FIELD_OWNER_GONE);
const struct attribute_group m50_core1_job_group =
	M50_JOB_GROUP("core1_job", 1, "owner_gone", M50_FIELD_OWNER_GONE);
const struct attribute_group m50_last_hang_group =
	M50_JOB_GROUP("last_hang", M50_LAST_HANG, "time_us", M50_FIELD_TIME);
