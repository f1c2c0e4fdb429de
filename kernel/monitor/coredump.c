// SPDX-License-Identifier: GPL-2.0-only
/* The coredump: a text that says who did what when the chip stopped. It holds no user data. */

#include <linux/devcoredump.h>
#include <linux/string_helpers.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include <drm/drm_print.h>

#include "coredump.h"
#include "names.h"

static void m50_coredump_print_name(struct drm_printer *p, const char *key, const char *name)
{
	char text[M50_ESCAPED_SIZE];

	if (*name)
		drm_printf(p, "  %s: %s\n", key, m50_escape(name, text, sizeof(text)));
}

static void m50_coredump_print_names(struct drm_printer *p, const struct m50_job_names *names)
{
	m50_coredump_print_name(p, "model", names->model);
	m50_coredump_print_name(p, "operator", names->op);
	m50_coredump_print_name(p, "cgroup", names->cgroup);
}

static void m50_coredump_print_job(struct drm_printer *p, const struct m50_job_snapshot *job)
{
	static const char *const phases[] = {
		[M50_JOB_QUEUED] = "queued",
		[M50_JOB_COPY_IN] = "copying in",
		[M50_JOB_READY] = "waiting for a core",
		[M50_JOB_SPM] = "filling its scratchpad",
		[M50_JOB_RUNNING] = "in the rings",
		[M50_JOB_COPY_OUT] = "copying out",
		[M50_JOB_VERDICT] = "waiting for its linked jobs",
	};
	const struct m50_owner *owner = &job->owner;
	char name[M50_OWNER_NAME_SIZE];

	drm_printf(p, "\n%s job\n", job->guilty ? "hung" : job->dma_fault ? "stuck" : "other");
	drm_printf(p, "  process: %s\n", m50_owner_name(owner, name));
	drm_printf(p, "  pid: %d\n", owner->pid);
	drm_printf(p, "  uid: %u\n", from_kuid_munged(&init_user_ns, owner->uid));
	drm_printf(p, "  stream: %u\n", job->stream);
	drm_printf(p, "  job: %llu\n", job->seqno);
	drm_printf(p, "  tag: %#llx\n", job->tag);
	drm_printf(p, "  phase: %s\n", phases[job->phase]);
	drm_printf(p, "  reruns: %u\n", job->reruns);
	if (job->phase != M50_JOB_RUNNING)
		return;

	drm_printf(p, "  cores: %#x\n", job->cores);
	drm_printf(p, "  kernel: %u of %u, counting from 0\n", job->kernels_done, job->nr_kernels);
	drm_printf(p, "  code: %#llx, %u bytes\n", job->kernel.code, job->kernel.length);
	drm_printf(p, "  parameters: %#llx\n", job->kernel.param);
	drm_printf(p, "  instruction cache: %s\n", str_yes_no(job->kernel.icache));
	drm_printf(p, "  no progress for: %llu us\n", div_u64(job->still_ns, NSEC_PER_USEC));
	drm_printf(p, "  time-out: %llu us\n", div_u64(job->timeout_ns, NSEC_PER_USEC));
}

/*
 * Returns the text's length. With no @text it only counts, by skipping @size bytes: before
 * Linux 6.12, the printer would write to NULL.
 */
static size_t m50_coredump_print(struct device *dev, const struct m50_evidence *evidence,
				 char *text, size_t size)
{
	struct drm_print_iterator iter = { .data = text, .start = text ? 0 : size, .remain = size };
	struct drm_printer p = drm_coredump_printer(&iter);
	char causes[M50_CAUSES_SIZE];
	unsigned int i;

	drm_printf(&p, "m50 coredump\n");
	drm_printf(&p, "device: %s\n", dev_name(dev));
	drm_printf(&p, "linux: %s\n", init_utsname()->release);
	drm_printf(&p, "time: %ptT UTC\n", &evidence->time.tv_sec);
	drm_printf(&p, "time in us: %lld\n", ktime_to_us(timespec64_to_ktime(evidence->time)));
	drm_printf(&p, "cause: %s\n", m50_causes_name(evidence->causes, causes));
	drm_printf(&p, "earlier resets: %llu\n", evidence->reset_count);
	drm_printf(&p, "memory generation: %llu\n", evidence->generation);
	if (evidence->memory_lost)
		drm_printf(&p, "memory: lost with this fault\n");

	for (i = 0; i < min_t(u32, evidence->nr_jobs, M50_EVIDENCE_JOBS); i++) {
		m50_coredump_print_job(&p, &evidence->jobs[i]);
		if (i < M50_EVIDENCE_NAMES)
			m50_coredump_print_names(&p, &evidence->names[i]);
	}
	if (i < evidence->nr_jobs)
		drm_printf(&p, "\nother jobs left out: %u\n", evidence->nr_jobs - i);

	drm_printf(&p, "\nregisters\n");
	if (evidence->has_registers)
		m50_dump_print(&evidence->registers, &p);
	else
		drm_printf(&p, "none: the chip does not answer\n");
	return iter.offset;
}

/* Makes @text the newest dump, and lets the oldest go. */
static void m50_coredump_keep(struct m50_chip_monitor *monitor, char *text)
{
	unsigned int i;

	guard(mutex)(&monitor->dumps_lock);
	for (i = 0; i < M50_COREDUMPS; i++)
		swap(monitor->dumps[i], text);
	kvfree(text);
}

/*
 * Dumps m50_chip_monitor.evidence. devcoredump's copy can still be read after an unbind,
 * but that keeps only the first of several faults.
 */
void m50_coredump_publish(struct m50_chip_monitor *monitor)
{
	struct device *dev = m50_chip_monitor_dev(monitor);
	size_t size = m50_coredump_print(dev, &monitor->evidence, NULL, INT_MAX);
	char *text = kvzalloc(size + 1, GFP_KERNEL), *copy;

	if (!text)
		return;
	m50_coredump_print(dev, &monitor->evidence, text, size);
	copy = vmalloc(size);
	if (copy)
		dev_coredumpv(dev, memcpy(copy, text, size), size, GFP_KERNEL);
	m50_coredump_keep(monitor, text);
}

void m50_coredump_forget(struct m50_chip_monitor *monitor)
{
	unsigned int i;

	for (i = 0; i < M50_COREDUMPS; i++)
		m50_coredump_keep(monitor, NULL);
}

/* A file's name is its dump's age. */
static ssize_t m50_coredump_read(struct file *filp, struct kobject *kobj,
				 M50_BIN_CONST struct bin_attribute *attr, char *buf, loff_t offset,
				 size_t count)
{
	struct m50_device *mdev = dev_get_drvdata(kobj_to_dev(kobj));
	struct m50_chip_monitor *monitor = to_m50_chip_monitor(m50_monitor_of(mdev));
	const char *text;

	/* Whoever has seen a hang in last_hang/ finds its dump here. */
	flush_work(&monitor->work);

	guard(mutex)(&monitor->dumps_lock);
	text = monitor->dumps[attr->attr.name[0] - '0'];
	return text ? memory_read_from_buffer(buf, count, &offset, text, strlen(text)) : -ENODATA;
}

static BIN_ATTR(0, 0400, m50_coredump_read, NULL, 0);
static BIN_ATTR(1, 0400, m50_coredump_read, NULL, 0);
static BIN_ATTR(2, 0400, m50_coredump_read, NULL, 0);
static BIN_ATTR(3, 0400, m50_coredump_read, NULL, 0);

static M50_BIN_CONST struct bin_attribute *m50_coredump_attrs[M50_COREDUMPS + 1] = {
	&bin_attr_0, &bin_attr_1, &bin_attr_2, &bin_attr_3,
};

const struct attribute_group m50_coredumps_group = {
	.name = "coredumps",
	.bin_attrs = m50_coredump_attrs,
};
