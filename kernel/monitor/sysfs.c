// SPDX-License-Identifier: GPL-2.0-only
/* The files that Documentation/sysfs.rst describes. None of them waits for the chip. */

#include <linux/device.h>
#include <linux/sysfs.h>

#include "core/device.h"
#include "core/status.h"
#include "coredump.h"
#include "history.h"
#include "jobs.h"
#include "links.h"
#include "names.h"
#include "sysfs.h"

#define M50_LIMIT_MAX_MS	(24 * 60 * 60 * 1000)

/* A file changes one limit, and must not undo another's change meanwhile. */
static DEFINE_MUTEX(m50_sysfs_limits_lock);

/* A number at @offset in struct m50_status. */
struct m50_attribute {
	struct device_attribute attr;
	size_t offset;
	u32 min;
};

struct m50_core_attribute {
	struct device_attribute attr;
	unsigned int core;
};

static const struct m50_properties *m50_sysfs_properties(struct device *dev)
{
	return m50_status_properties(dev_get_drvdata(dev));
}

static struct m50_status m50_sysfs_status(struct device *dev)
{
	struct m50_status status;

	m50_status_get(dev_get_drvdata(dev), &status);
	return status;
}

static void *m50_sysfs_field(struct m50_status *status, struct device_attribute *attr)
{
	return (void *)status + container_of(attr, struct m50_attribute, attr)->offset;
}

static ssize_t m50_counter_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status = m50_sysfs_status(dev);

	return sysfs_emit(buf, "%llu\n", *(u64 *)m50_sysfs_field(&status, attr));
}

static ssize_t m50_limit_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status = m50_sysfs_status(dev);

	return sysfs_emit(buf, "%u\n", *(u32 *)m50_sysfs_field(&status, attr));
}

static ssize_t m50_limit_store(struct device *dev, struct device_attribute *attr, const char *buf,
			       size_t count)
{
	struct m50_device *mdev = dev_get_drvdata(dev);
	struct m50_status status;
	u32 value;
	int ret = kstrtou32(buf, 10, &value);

	if (ret)
		return m50_refuse(m50_device_drm(mdev), ret, "%s takes a number", attr->attr.name);
	if (value < container_of(attr, struct m50_attribute, attr)->min || value > M50_LIMIT_MAX_MS)
		return m50_refuse(m50_device_drm(mdev), -EINVAL, "%s cannot be %u", attr->attr.name,
				  value);

	guard(mutex)(&m50_sysfs_limits_lock);
	m50_status_get(mdev, &status);
	*(u32 *)m50_sysfs_field(&status, attr) = value;
	return m50_device_set_limits(mdev, &status.limits) ?: count;
}

#define M50_COUNTER(_name, _field) \
	struct m50_attribute m50_attr_##_name = { \
		.attr = __ATTR(_name, 0444, m50_counter_show, NULL), \
		.offset = offsetof(struct m50_status, _field), \
	}

#define M50_LIMIT(_name, _min) \
	struct m50_attribute m50_attr_##_name = { \
		.attr = __ATTR(_name, 0644, m50_limit_show, m50_limit_store), \
		.offset = offsetof(struct m50_status, limits._name), \
		.min = (_min), \
	}

static M50_COUNTER(reset_count, reset_count);
static M50_COUNTER(generation, generation);
static M50_COUNTER(jobs, stats.jobs);
static M50_COUNTER(hangs, stats.hangs);
static M50_COUNTER(reruns, stats.reruns);
static M50_COUNTER(cancelled, stats.cancelled);
static M50_COUNTER(dma_faults, stats.dma_faults);
static M50_COUNTER(ipu_errors, stats.ipu_errors);
static M50_COUNTER(backoffs, stats.backoffs);
static M50_COUNTER(failed_resets, stats.failed_resets);
static M50_COUNTER(interrupts, stats.interrupts);
static M50_COUNTER(idle_interrupts, stats.idle_interrupts);
static M50_COUNTER(polled_completions, stats.polled_completions);
static M50_COUNTER(direct_bytes, stats.direct_bytes);
static M50_COUNTER(staged_bytes, stats.staged_bytes);

static M50_LIMIT(timeout_min_ms, 1);
static M50_LIMIT(timeout_max_ms, 1);
static M50_LIMIT(job_limit_ms, 1);
static M50_LIMIT(backoff_limit_ms, 0);
static M50_LIMIT(drain_ms, 0);
static M50_LIMIT(drain_limit_ms, 0);
static M50_LIMIT(user_memory_mib, 0);

static ssize_t state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	m50_status_check_bus(dev_get_drvdata(dev));
	return sysfs_emit(buf, "%s\n", m50_state_name(m50_sysfs_status(dev).state));
}
static DEVICE_ATTR_RO(state);

static ssize_t memory_total_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", m50_sysfs_properties(dev)->memory_total);
}
static DEVICE_ATTR_RO(memory_total);

static ssize_t memory_used_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", m50_status_memory_used(dev_get_drvdata(dev)));
}
static DEVICE_ATTR_RO(memory_used);

static ssize_t core_mask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#x\n", m50_sysfs_properties(dev)->fuses.core_mask);
}
static DEVICE_ATTR_RO(core_mask);

static ssize_t assumed_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct m50_fuses *fuses = &m50_sysfs_properties(dev)->fuses;
	bool memory = fuses->ddr_size_assumed, cores = fuses->core_mask_assumed;

	return sysfs_emit(buf, "%s%s%s\n", memory ? "memory_total" : "", memory && cores ? " " : "",
			  cores ? "core_mask" : "");
}
static DEVICE_ATTR_RO(assumed);

static ssize_t irq_vectors_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", m50_sysfs_properties(dev)->irq_vectors);
}
static DEVICE_ATTR_RO(irq_vectors);

static ssize_t irq_mode_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", m50_sysfs_status(dev).polling ? "polling" : "msi");
}
static DEVICE_ATTR_RO(irq_mode);

static ssize_t system_dma_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status = m50_sysfs_status(dev);

	if (status.sysdma_off)
		return sysfs_emit(buf, "off\n");
	return sysfs_emit(buf, "%s\n", status.sysdma_polling ? "polling" : "msi");
}
static DEVICE_ATTR_RO(system_dma);

static ssize_t features_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char *const names[] = {
		[ilog2(M50_FEATURE_SELFTEST_KERNEL)] = "selftest-kernel",
		[ilog2(M50_FEATURE_FLR)] = "flr",
		[ilog2(M50_FEATURE_AUTO_FULL_RESET)] = "auto-full-reset",
	};
	unsigned long features = m50_sysfs_properties(dev)->features;
	unsigned int bit;
	int len = 0;

	for_each_set_bit(bit, &features, ARRAY_SIZE(names))
		len += sysfs_emit_at(buf, len, "%s%s", len ? " " : "", names[bit]);
	return len + sysfs_emit_at(buf, len, "\n");
}
static DEVICE_ATTR_RO(features);

static ssize_t clients_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", m50_status_clients(dev_get_drvdata(dev)));
}
static DEVICE_ATTR_RO(clients);

static ssize_t ring_bar_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status = m50_sysfs_status(dev);

	return status.live ? sysfs_emit(buf, "%u\n", status.ring_bar) : -ENODATA;
}
static DEVICE_ATTR_RO(ring_bar);

static unsigned int m50_sysfs_core(struct device_attribute *attr)
{
	return container_of(attr, struct m50_core_attribute, attr)->core;
}

static ssize_t m50_load_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct m50_status status = m50_sysfs_status(dev);

	return status.live ? sysfs_emit(buf, "%u\n", status.load[m50_sysfs_core(attr)]) : -ENODATA;
}

static ssize_t m50_busy_ns_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", m50_sysfs_status(dev).busy_ns[m50_sysfs_core(attr)]);
}

#define M50_CORE_ATTR(_core, _name) \
	struct m50_core_attribute m50_attr_core##_core##_##_name = { \
		.attr = __ATTR(core##_core##_##_name, 0444, m50_##_name##_show, NULL), \
		.core = (_core), \
	}

static M50_CORE_ATTR(0, load);
static M50_CORE_ATTR(1, load);
static M50_CORE_ATTR(0, busy_ns);
static M50_CORE_ATTR(1, busy_ns);

/* The reset at probe is no recovery. */
static struct m50_outcome m50_sysfs_last(struct device *dev)
{
	struct m50_outcome last = m50_sysfs_status(dev).last;

	return last.causes & M50_CAUSE_PROBE ? (struct m50_outcome){} : last;
}

static ssize_t last_reset_rung_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", m50_rung_name(m50_sysfs_last(dev).rung));
}
static DEVICE_ATTR_RO(last_reset_rung);

static ssize_t last_reset_cause_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	char causes[M50_CAUSES_SIZE];

	return sysfs_emit(buf, "%s\n", m50_causes_name(m50_sysfs_last(dev).causes, causes));
}
static DEVICE_ATTR_RO(last_reset_cause);

static ssize_t last_reset_duration_us_show(struct device *dev, struct device_attribute *attr,
					   char *buf)
{
	return sysfs_emit(buf, "%lld\n", ktime_to_us(m50_sysfs_last(dev).duration));
}
static DEVICE_ATTR_RO(last_reset_duration_us);

static ssize_t last_reset_memory_lost_show(struct device *dev, struct device_attribute *attr,
					   char *buf)
{
	return sysfs_emit(buf, "%d\n", m50_sysfs_last(dev).memory_lost);
}
static DEVICE_ATTR_RO(last_reset_memory_lost);

static ssize_t last_reset_error_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const char *error = m50_sysfs_status(dev).reset_error;

	return error ? sysfs_emit(buf, "%s\n", error) : -ENODATA;
}
static DEVICE_ATTR_RO(last_reset_error);

static const char *const m50_auto_reset_names[] = {
	[M50_AUTO_RESET_CLIENT] = "client",
	[M50_AUTO_RESET_ALWAYS] = "always",
	[M50_AUTO_RESET_NEVER] = "never",
};

static ssize_t auto_reset_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", m50_auto_reset_names[m50_sysfs_status(dev).auto_reset]);
}

static ssize_t auto_reset_store(struct device *dev, struct device_attribute *attr, const char *buf,
				size_t count)
{
	int choice = sysfs_match_string(m50_auto_reset_names, buf);
	struct m50_device *mdev = dev_get_drvdata(dev);

	if (choice < 0)
		return m50_refuse(m50_device_drm(mdev), choice, "auto_reset has no such choice");
	m50_device_set_auto_reset(mdev, choice);
	return count;
}
static DEVICE_ATTR_RW(auto_reset);

static const char *const m50_hang_detection_names[] = { "fixed", "learned" };

static ssize_t hang_detection_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n",
			  m50_hang_detection_names[m50_sysfs_status(dev).limits.learned]);
}

static ssize_t hang_detection_store(struct device *dev, struct device_attribute *attr,
				    const char *buf, size_t count)
{
	int choice = sysfs_match_string(m50_hang_detection_names, buf);
	struct m50_device *mdev = dev_get_drvdata(dev);
	struct m50_status status;

	if (choice < 0)
		return m50_refuse(m50_device_drm(mdev), choice,
				  "hang_detection has no such choice");

	guard(mutex)(&m50_sysfs_limits_lock);
	m50_status_get(mdev, &status);
	status.limits.learned = choice;
	return m50_device_set_limits(mdev, &status.limits) ?: count;
}
static DEVICE_ATTR_RW(hang_detection);

static ssize_t drained_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", m50_status_drained(dev_get_drvdata(dev)));
}

static ssize_t drained_store(struct device *dev, struct device_attribute *attr, const char *buf,
			     size_t count)
{
	struct m50_device *mdev = dev_get_drvdata(dev);
	bool on;

	if (kstrtobool(buf, &on))
		return m50_refuse(m50_device_drm(mdev), -EINVAL, "drained takes 0 or 1");
	m50_device_set_drained(mdev, on);
	dev_info(dev, "%s\n", on ? "drained: new clients are refused" : "open to new clients");
	return count;
}
static DEVICE_ATTR_RW(drained);

static struct attribute *m50_attrs[] = {
	&dev_attr_state.attr,
	&m50_attr_reset_count.attr.attr,
	&m50_attr_generation.attr.attr,
	&dev_attr_memory_total.attr,
	&dev_attr_memory_used.attr,
	&dev_attr_core_mask.attr,
	&dev_attr_assumed.attr,
	&dev_attr_irq_vectors.attr,
	&dev_attr_irq_mode.attr,
	&dev_attr_system_dma.attr,
	&dev_attr_features.attr,
	&dev_attr_clients.attr,
	&dev_attr_ring_bar.attr,
	&m50_attr_core0_load.attr.attr,
	&m50_attr_core1_load.attr.attr,
	&dev_attr_last_reset_rung.attr,
	&dev_attr_last_reset_cause.attr,
	&dev_attr_last_reset_duration_us.attr,
	&dev_attr_last_reset_memory_lost.attr,
	&dev_attr_last_reset_error.attr,
	&dev_attr_drained.attr,
	&dev_attr_auto_reset.attr,
	&dev_attr_hang_detection.attr,
	&m50_attr_timeout_min_ms.attr.attr,
	&m50_attr_timeout_max_ms.attr.attr,
	&m50_attr_job_limit_ms.attr.attr,
	&m50_attr_backoff_limit_ms.attr.attr,
	&m50_attr_drain_ms.attr.attr,
	&m50_attr_drain_limit_ms.attr.attr,
	&m50_attr_user_memory_mib.attr.attr,
	NULL
};

static const struct attribute_group m50_group = {
	.attrs = m50_attrs,
};

static struct attribute *m50_stats_attrs[] = {
	&m50_attr_jobs.attr.attr,
	&m50_attr_hangs.attr.attr,
	&m50_attr_reruns.attr.attr,
	&m50_attr_cancelled.attr.attr,
	&m50_attr_dma_faults.attr.attr,
	&m50_attr_ipu_errors.attr.attr,
	&m50_attr_backoffs.attr.attr,
	&m50_attr_failed_resets.attr.attr,
	&m50_attr_interrupts.attr.attr,
	&m50_attr_idle_interrupts.attr.attr,
	&m50_attr_polled_completions.attr.attr,
	&m50_attr_core0_busy_ns.attr.attr,
	&m50_attr_core1_busy_ns.attr.attr,
	&m50_attr_direct_bytes.attr.attr,
	&m50_attr_staged_bytes.attr.attr,
	NULL
};

static const struct attribute_group m50_stats_group = {
	.name = "stats",
	.attrs = m50_stats_attrs,
};

const struct attribute_group *m50_sysfs_groups[] = {
	&m50_group, &m50_stats_group, &m50_resets_group, &m50_links_group, &m50_core0_job_group,
	&m50_core1_job_group, &m50_last_hang_group, &m50_coredumps_group, NULL
};
