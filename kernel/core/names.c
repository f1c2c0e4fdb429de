// SPDX-License-Identifier: GPL-2.0-only
/* What people know a job by: its cgroup, its model and the operator that it is at. */

#include <linux/cgroup.h>
#include <linux/slab.h>

#include "buffer.h"
#include "hw/chip.h"
#include "names.h"

#ifdef CONFIG_CGROUPS
/* Under RCU. With cgroup v1, containers stay in the root of the default hierarchy. */
static struct cgroup *m50_names_current_cgroup(void)
{
	struct cgroup *cgroup = task_dfl_cgroup(current);

#ifdef CONFIG_MEMCG
	if (!cgroup_parent(cgroup))
		return task_cgroup(current, memory_cgrp_id);
#endif
	return cgroup;
}
#endif

/* The caller's. Of a long path this keeps the end, which names the container. */
int m50_names_cgroup(char path[M50_CGROUP_SIZE])
{
	char *whole __free(kfree) = kzalloc(PATH_MAX, GFP_KERNEL);

	if (!whole)
		return -ENOMEM;
#ifdef CONFIG_CGROUPS
	scoped_guard(rcu)
		cgroup_path(m50_names_current_cgroup(), whole, PATH_MAX);
#endif
	strscpy(path, whole + max_t(int, strlen(whole) - (M50_CGROUP_SIZE - 1), 0),
		M50_CGROUP_SIZE);
	return 0;
}

static const struct m50_bo *m50_names_bo(const struct m50_use *use)
{
	return container_of(use->contents, struct m50_bo, contents);
}

/* Returns whether a name has been given to what kernels find at @addr. */
static bool m50_names_at(const struct m50_job *job, u64 addr, struct m50_job_names *names)
{
	const struct m50_names *given = NULL;
	u64 offset = 0;
	u32 i;

	for (i = 0; i < job->nr_uses && !given; i++) {
		const struct m50_bo *bo = m50_names_bo(&job->uses[i]);

		offset = addr - m50_chip_ipu_addr(bo->node.start);
		given = offset < bo->size ? bo->names : NULL;
	}
	for (i = 0; given && i < given->count; i++) {
		if (given->operators[i].offset != offset)
			continue;
		strscpy(names->model, given->model, sizeof(names->model));
		strscpy(names->op, given->operators[i].name, sizeof(names->op));
		return true;
	}
	return false;
}

/* Under the chip's lock. */
void m50_names_of(const struct m50_job *job, struct m50_job_names *names)
{
	u32 i;

	memset(names, 0, sizeof(*names));
	strscpy(names->cgroup, job->stream->cgroup, sizeof(names->cgroup));
	if (job->phase == M50_JOB_RUNNING) {
		names->kernel = m50_job_kernel_at(job);
		names->kernels = job->nr_kernels;
		if (m50_names_at(job, job->kernels[names->kernel].param, names) ||
		    m50_names_at(job, job->kernels[names->kernel].code, names))
			return;
	}
	for (i = 0; i < job->nr_uses && !names->model[0]; i++) {
		const struct m50_names *given = m50_names_bo(&job->uses[i])->names;

		if (given)
			strscpy(names->model, given->model, sizeof(names->model));
	}
}

/* Likewise, for the oldest job in a stream's rings. */
void m50_names_status(const struct m50_job *job, struct m50_job_status *status)
{
	const struct m50_stream *stream = job->stream;

	*status = (struct m50_job_status){
		.time = ktime_get_real(),
		.owner = stream->owner,
		.pid = pid_vnr(stream->process),
		.closed = stream->account->closed,
		.stream = stream->id,
		.seqno = job->seqno,
		.still_ns = m50_sched_now(stream->sched) - stream->moved,
		.timeout_ns = m50_stream_timeout_ns(stream),
	};
	m50_names_of(job, &status->names);
}
