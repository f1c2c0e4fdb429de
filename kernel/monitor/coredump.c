// SPDX-License-Identifier: GPL-2.0-only
/* The coredump: a text that says who did what when the chip stopped. It holds no user data. */

#include <linux/devcoredump.h>
#include <linux/string_helpers.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include <drm/drm_print.h>

#include "coredump.h"
#include "names.h"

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
	drm_printf(&p, "cause: %s\n", m50_causes_name(evidence->causes, causes));
	drm_printf(&p, "earlier resets: %llu\n", evidence->reset_count);
	drm_printf(&p, "memory generation: %llu\n", evidence->generation);

	for (i = 0; i < min_t(u32, evidence->nr_jobs, M50_EVIDENCE_JOBS); i++)
		m50_coredump_print_job(&p, &evidence->jobs[i]);
	if (i < evidence->nr_jobs)
		drm_printf(&p, "\nother jobs left out: %u\n", evidence->nr_jobs - i);

	drm_printf(&p, "\nregisters\n");
	if (evidence->has_registers)
		m50_dump_print(&evidence->registers, &p);
	else
		drm_printf(&p, "none: the chip does not answer\n");
	return iter.offset;
}

/* The dump needs nothing of the driver's, so it can still be read after an unbind. */
void m50_coredump_publish(struct device *dev, const struct m50_evidence *evidence)
{
	size_t size = m50_coredump_print(dev, evidence, NULL, INT_MAX);
	char *text = vmalloc(size);

	if (text)
		dev_coredumpv(dev, text, m50_coredump_print(dev, evidence, text, size), GFP_KERNEL);
}
