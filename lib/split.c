// SPDX-License-Identifier: MIT
/* Queueing a run on several chips, and finding out how it ended. */
#include <errno.h>
#include <stdlib.h>

#include "split.h"

_Static_assert(TCIM_MAX_CHIPS <= M50_MAX_LINKED, "all stages can be linked");

/* The stages of a run, as they are to be submitted, and the job that closes it. */
struct plan {
	const struct branch *branches[TCIM_MAX_CHIPS + 1];
	struct drm_m50_linked_job jobs[TCIM_MAX_CHIPS + 1];
	struct drm_m50_sync syncs[TCIM_MAX_CHIPS];
};

static enum tcim_status need_branch(struct branches *branches,
				    struct tcim_device *device,
				    const struct branch **found)
{
	struct drm_m50_stream_create args = branches->settings;
	struct branch *branch;
	enum tcim_status status;

	for (*found = &branches->first; *found; *found = (*found)->next)
		if ((*found)->device == device)
			return TCIM_OK;

	branch = malloc(sizeof(*branch));
	if (!branch)
		return fail_no_memory();
	status = device_call(device, DRM_IOCTL_M50_STREAM_CREATE, &args,
			     "cannot create a stream");
	if (status) {
		free(branch);
		return status;
	}
	ref_get(&device->refs);
	*branch = (struct branch){ branches->first.next, device, args.stream };
	*found = branches->first.next = branch;
	return TCIM_OK;
}

/* This fails only if a chip is gone, which the next call reports. */
void branches_acknowledge(const struct branches *branches)
{
	for (const struct branch *at = &branches->first; at; at = at->next) {
		struct drm_m50_stream_control args = {
			.stream = at->id,
			.flags = M50_CONTROL_ACK,
		};

		device_ioctl(at->device, DRM_IOCTL_M50_STREAM_CONTROL, &args);
	}
}

void branches_destroy(struct branches *branches)
{
	for (struct branch *at = &branches->first, *next; at; at = next) {
		struct drm_m50_stream_destroy args = { .stream = at->id };

		next = at->next;
		device_ioctl(at->device, DRM_IOCTL_M50_STREAM_DESTROY, &args);
		tcim_device_release(at->device);
		if (at != &branches->first)
			free(at);
	}
}

/*
 * For each of its hops a stage's job has both a kernel, at that end of its
 * launches, and a copy, which is the last of its kind. The route keeps one.
 */
static void fit_routes(struct drm_m50_submit *submit, unsigned int stage,
		       unsigned int num_hops, uint32_t linked,
		       const struct drm_m50_sync *sync)
{
	if (stage && (linked & 1U << (stage - 1))) {
		submit->copies_in.count--;
	} else if (stage) {
		submit->launches.ptr += submit->launches.stride;
		submit->launches.count--;
		submit->waits = DRM_ARRAY(sync, 1);
	}

	if (linked & 1U << stage) {
		submit->copies_out.count--;
	} else {
		submit->launches.count -= stage < num_hops;
		submit->signals = DRM_ARRAY(sync, 1);
	}
}

/* Queues @count jobs of @plan together. Returns 0 or a positive errno. */
static int submit(struct trip *trip, struct plan *plan, unsigned int count)
{
	struct drm_m50_linked_job *jobs = &plan->jobs[trip->count];
	struct drm_m50_submit_linked args = { .jobs = DRM_ARRAY(jobs, count) };
	const struct branch *const *branches = &plan->branches[trip->count];
	int err;

	for (unsigned int i = 0; i < count; i++) {
		jobs[i].fd = branches[i]->device->fd;
		jobs[i].submit.stream = branches[i]->id;
	}
	trip->culprit = branches[0]->device;
	err = count > 1 ? device_ioctl(trip->culprit,
				       DRM_IOCTL_M50_SUBMIT_LINKED, &args) :
			  device_ioctl(trip->culprit, DRM_IOCTL_M50_SUBMIT,
				       &jobs->submit);
	for (unsigned int i = 0; !err && i < count; i++) {
		trip->jobs[trip->count].branch = branches[i];
		trip->jobs[trip->count++].seqno = jobs[i].submit.seqno;
	}
	if (!err && branches[0] == plan->branches[0])
		trip->seqno = jobs->submit.seqno;
	return err;
}

/* Linked jobs share their error, but only the chip that is out of order needs help. */
static void find_culprit(struct trip *trip, struct tcim_device *device)
{
	struct drm_m50_info info = { 0 };

	if (device_ioctl(device, DRM_IOCTL_M50_INFO, &info) ||
	    info.state == M50_STATE_FAILED || info.state == M50_STATE_LOST)
		trip->culprit = device;
}

/*
 * If this succeeds, jobs are queued and trip_wait() has the outcome. If
 * trip->err is then 0, the success of job trip->seqno is that of the whole run.
 */
enum tcim_status trip_start(struct trip *trip, struct branches *branches,
			    const struct job *job)
{
	struct routes *routes = job->routes;
	unsigned int stages = routes->num_hops + 1;
	struct plan plan = { 0 };
	enum tcim_status status;
	uint32_t linked;
	int err = 0;

	*trip = (struct trip){ 0 };
	status = routes_choose(routes, &linked);
	for (unsigned int i = 0; !status && i < stages; i++, job = job->next) {
		plan.jobs[i].submit = job->submit;
		plan.syncs[i].handle = routes->syncobjs[i];
		fit_routes(&plan.jobs[i].submit, i, routes->num_hops, linked,
			   &plan.syncs[i]);
		status = need_branch(branches, job->device, &plan.branches[i]);
	}
	if (status)
		return status;

	for (unsigned int i = 0; !err && i < stages; i++)
		if (!(linked & 1U << i))
			err = submit(trip, &plan, i + 1 - trip->count);

	/* An empty job keeps the stream's later ones behind the last stage. */
	if (!err && linked != (1U << routes->num_hops) - 1) {
		plan.branches[stages] = plan.branches[0];
		plan.jobs[stages].submit.waits = DRM_ARRAY(plan.syncs, 1);
		err = submit(trip, &plan, 1);
	}

	for (unsigned int i = 0; (err == EIO || err == ENODEV) && i < stages;
	     i++)
		find_culprit(trip, routes->devices[i]);
	if (err && !trip->count)
		return device_fail(trip->culprit, "cannot queue the job", err);
	trip->err = err;
	return TCIM_OK;
}

/* Waits for every job. Returns 0, ETIME or the errno that the others follow from. */
int trip_wait(struct trip *trip, int64_t deadline_ns)
{
	int worst = trip->err;

	for (unsigned int i = 0; i < trip->count; i++) {
		const struct branch *branch = trip->jobs[i].branch;
		int err = device_wait(branch->device, branch->id,
				      trip->jobs[i].seqno, deadline_ns);

		if (err == ETIME)
			return err;
		if (err && (!worst || (worst == ECANCELED && err != worst))) {
			worst = err;
			trip->culprit = branch->device;
		}
		if (err == worst && (err == EIO || err == ENODEV))
			find_culprit(trip, branch->device);
	}
	return worst;
}
