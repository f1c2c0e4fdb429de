// SPDX-License-Identifier: GPL-2.0-only
/* Executing a group as an opaque job of the core, and ending that early. */

#include "core/lease.h"
#include "core/shared.h"
#include "core/status.h"
#include "run.h"
#include "tenant.h"

/* Sets @mask as for m50_job_spec.core_mask. Returns whether the group's cores can be had. */
static bool xh2a_run_cores(struct xh2a_chip *chip, const struct xh2a_group *group, u32 *mask)
{
	u32 usable = m50_status_properties(chip->mdev)->fuses.core_mask;
	u32 allowed = usable & (group->allowed ?: usable);

	*mask = hweight32(allowed) > group->cores ? 0 : allowed;
	return hweight32(allowed) >= group->cores;
}

static int xh2a_run_submit(struct xh2a_ipu *ipu, struct xh2a_run *run, struct m50_job_spec *spec)
{
	const struct xh2a_group *group = run->group;
	struct xh2a_lane *lane = run->lane;
	int ret = 0;

	if (group->params) {
		spec->buffers = 1;
		spec->spm_size = group->param_size;
		ret = xh2a_lane_stage(&ipu->lanes, lane, group->params, group->param_size);
	}
	run->job = ret ? ERR_PTR(ret) : m50_job_create(lane->stream, spec);
	if (IS_ERR(run->job))
		return PTR_ERR(run->job);

	if (group->params)
		ret = m50_job_add_buffer(run->job, lane->stage, M50_ACCESS_READ) ?:
		      m50_job_set_spm(run->job, (struct m50_place){});
	ret = ret ?: m50_job_add_opaque(run->job, group->kernels, group->nr_kernels) ?:
	      m50_job_submit(run->job);
	if (ret)
		m50_job_put(run->job);
	return ret;
}

static int xh2a_run_no_spm(struct xh2a_call *call)
{
	return xh2a_refuse(call, -ENOMEM, "SPM has no block for the group's parameters");
}

/*
 * Returns -EINPROGRESS if the group has been submitted; -EAGAIN if it @may_wait for freed
 * SPM, and needs to; and otherwise the request's result.
 */
static int xh2a_run_begin(struct xh2a_call *call, struct xh2a_run *run, s64 generation,
			  bool may_wait)
{
	struct m50_job_spec spec = { .tag = call->arg.group, .awaited = true };
	struct xh2a_ipu *ipu = to_xh2a_ipu(call->file);
	struct xh2a_chip *chip = call->file->chip;
	struct xh2a_group *group;
	int ret;

	guard(mutex)(&ipu->lock);
	group = xh2a_group_find(call);
	if (!group)
		return -EFAULT;
	if (!xh2a_group_open(group))
		return xh2a_refuse(call, -EACCES, "the group has been executed");
	if (generation < 0)
		return generation;
	if (!group->nr_kernels) {
		group->state = XH2A_GROUP_DONE;
		return 0;
	}
	if (!xh2a_run_cores(chip, group, &spec.core_mask))
		return xh2a_refuse(call, -EINVAL, "the group's core mask cannot be met");

	/* The code may be another process's, of which the caller's own memory tells nothing. */
	if (group->generation < generation ||
	    m50_shared_lost(chip->mdev, group->kernels, group->nr_kernels))
		return xh2a_tenant_lost(call);

	if (group->param_type == XH2A_PARAM_SPM &&
	    (!group->param_size || group->param_size > M50_SPM_SIZE)) {
		xh2a_group_empty(ipu, group);
		group->state = XH2A_GROUP_DONE;
		group->placed = spec.core_mask;
		return xh2a_run_no_spm(call);
	}

	if (may_wait && group->params && m50_shared_spm_held_back(chip->mdev, group->param_size))
		return -EAGAIN;

	run->group = group;
	run->lane = xh2a_lane_take(&ipu->lanes);
	if (IS_ERR(run->lane))
		return PTR_ERR(run->lane);

	spec.kernels = group->nr_kernels;
	spec.generation = group->generation;
	spec.code_serial = m50_shared_serial(chip->mdev, group->kernels->code + XH2A_IPU_OFFSET);
	spec.deadline_us = group->deadline_us ?: 1;
	ret = xh2a_run_submit(ipu, run, &spec);
	if (ret) {
		xh2a_lane_give(&ipu->lanes, run->lane, true);
		return ret;
	}

	xh2a_group_empty(ipu, group);
	group->state = XH2A_GROUP_PENDING;
	group->run = run;
	list_add(&run->link, &ipu->runs);
	return -EINPROGRESS;
}

static void xh2a_run_leave_group(struct xh2a_run *run, u32 state)
{
	run->group->state = state;
	run->group->placed = m50_job_cores(run->job);
	run->group->run = NULL;
	run->group = NULL;
	list_del(&run->link);
}

/* Its thread gets -ECANCELED at once. Kernels that are in the rings go on, and are watched. */
void xh2a_run_cancel(struct xh2a_ipu *ipu, struct xh2a_run *run)
{
	lockdep_assert_held(&ipu->lock);

	xh2a_run_leave_group(run, XH2A_GROUP_CANCELED);
	xh2a_lane_cancel(&ipu->lanes, run->lane);
}

static int xh2a_run_wait(struct xh2a_ipu *ipu, struct xh2a_run *run)
{
	bool ended;
	int ret = xh2a_lane_wait(run->job, &ended);

	guard(mutex)(&ipu->lock);
	if (!run->group)
		ret = -ECANCELED;
	else if (!ret || ret == -ENOMEM)
		xh2a_run_leave_group(run, XH2A_GROUP_DONE);
	else
		xh2a_run_leave_group(run, ret == -ETIMEDOUT ? XH2A_GROUP_TIMEOUT :
							      XH2A_GROUP_CANCELED);
	m50_job_put(run->job);
	xh2a_lane_give(&ipu->lanes, run->lane, ended);
	return ret;
}

/* Remembers, for xh2a_run_reset(), whether the thread's latest group was ended by a reset. */
static void xh2a_run_remember(struct xh2a_tenant *tenant, int result)
{
	if (result == -ETIMEDOUT || result == -ECANCELED)
		xa_store(&tenant->failed, task_pid_nr(current), xa_mk_value(-result), GFP_KERNEL);
	else if (!xa_empty(&tenant->failed))
		xa_erase(&tenant->failed, task_pid_nr(current));
}

int xh2a_run_execute(struct xh2a_call *call)
{
	s64 generation = xh2a_tenant_generation(call);
	struct xh2a_file *file = call->file;
	struct xh2a_run run;
	int ret;

	ret = xh2a_run_begin(call, &run, generation, true);
	if (ret == -EAGAIN)
		ret = m50_shared_wait(file->chip->mdev) ?:
		      xh2a_run_begin(call, &run, generation, false);
	if (ret && ret != -EINPROGRESS && ret != -EFAULT && ret != -EACCES)
		m50_lease_job_refused(file->chip->mdev);
	if (ret != -EINPROGRESS)
		return ret;

	ret = xh2a_run_wait(to_xh2a_ipu(file), &run);
	xh2a_run_remember(file->tenant, ret);

	if (ret == -ENOMEM)
		return xh2a_run_no_spm(call);
	/* Running it again would be in vain. */
	if (ret == -ESTALE ||
	    (ret == -ECANCELED && m50_status_generation(file->chip->mdev) > generation))
		return xh2a_tenant_lost(call);
	return ret;
}

static void xh2a_run_cancel_all(struct xh2a_tenant *tenant)
{
	struct xh2a_run *run, *next;
	struct xh2a_ipu *ipu;

	guard(mutex)(&tenant->ipus_lock);
	list_for_each_entry(ipu, &tenant->ipus, tenant_link) {
		guard(mutex)(&ipu->lock);
		list_for_each_entry_safe(run, next, &ipu->runs, link)
			xh2a_run_cancel(ipu, run);
		m50_client_give_up(ipu->file.client);
	}
}

/* Whether a request only answers the caller's own failed group, or another thread's hang. */
static bool xh2a_run_answered(struct xh2a_tenant *tenant)
{
	void *const hang = xa_mk_value(ETIMEDOUT), *entry;
	unsigned long thread;

	if (xa_erase(&tenant->failed, task_pid_nr(current)))
		return true;
	xa_for_each(&tenant->failed, thread, entry) {
		if (xa_cmpxchg(&tenant->failed, thread, hang, NULL, 0) == hang)
			return true;
	}
	return false;
}

/*
 * Ends the groups of the process that opened the file, and no others. A runtime is likely
 * to ask for this after each time-out. The chip has recovered by then, and the process's
 * other threads have done nothing wrong.
 */
int xh2a_run_reset(struct xh2a_call *call)
{
	if (!xh2a_run_answered(call->file->tenant))
		xh2a_run_cancel_all(call->file->tenant);
	return m50_device_wait_ready(call->file->chip->mdev);
}
