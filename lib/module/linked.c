// SPDX-License-Identifier: MIT
/* Queueing a run on several chips, and finding out how it ended. */
#include <errno.h>
#include <stdlib.h>

#include "linked.h"
#include "module.h"
#include "route.h"

_Static_assert(TCIM_MAX_CHIPS <= M50_MAX_LINKED, "all stages can be linked");

/* The driver's jobs for a run: one for each stage, and maybe one that closes it. */
struct linked {
	unsigned int queued;
	int err; /* from a stage that could not be queued after others were */
	struct {
		struct tcim_device *device;
		uint32_t stream;
		uint64_t seqno;
	} jobs[TCIM_MAX_CHIPS + 1];
};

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

/* Queues the next @count of @all together. Returns 0 or a positive errno. */
static int submit(struct run *run, struct drm_m50_linked_job *all,
		  unsigned int count)
{
	struct linked *linked = run->linked;
	unsigned int first = linked->queued;
	struct drm_m50_linked_job *jobs = &all[first];
	struct drm_m50_submit_linked args = { 0 };
	struct tcim_device *device = linked->jobs[first].device;
	int err;

	args.jobs = DRM_ARRAY(jobs, count);
	for (unsigned int i = 0; i < count; i++)
		jobs[i].submit.stream = linked->jobs[first + i].stream;
	run->culprit = device;
	err = count > 1 ?
		      device_ioctl(device, DRM_IOCTL_M50_SUBMIT_LINKED, &args) :
		      device_ioctl(device, DRM_IOCTL_M50_SUBMIT, &jobs->submit);
	for (unsigned int i = 0; !err && i < count; i++)
		linked->jobs[linked->queued++].seqno = jobs[i].submit.seqno;
	if (!err && device == run->device)
		run->seqno = jobs->submit.seqno;
	return err;
}

/* Linked jobs share their error, but only the chip that is out of order needs help. */
static void find_culprit(struct run *run, struct tcim_device *device)
{
	struct drm_m50_info info = { 0 };

	if (device_ioctl(device, DRM_IOCTL_M50_INFO, &info) ||
	    info.state == M50_STATE_FAILED || info.state == M50_STATE_LOST)
		run->culprit = device;
}

enum tcim_status linked_submit(struct run *run, struct tcim_stream *stream)
{
	const struct job *job = run->job;
	const struct module_shared *shared = job->owner;
	struct routes *routes = shared->routes;
	unsigned int stages = routes->num_hops + 1;
	struct drm_m50_linked_job jobs[TCIM_MAX_CHIPS + 1] = { 0 };
	struct drm_m50_sync syncs[TCIM_MAX_CHIPS] = { 0 };
	struct linked *linked = run->linked ?: malloc(sizeof(*linked));
	enum tcim_status status;
	uint32_t links;
	int err = 0;

	if (!linked)
		return fail_no_memory();
	*linked = (struct linked){ 0 };
	run->linked = linked;
	status = routes_choose(routes, &links);
	for (unsigned int i = 0; !status && i < stages; i++, job = job->next) {
		jobs[i].fd = job->device->fd;
		jobs[i].submit = job->submit;
		syncs[i].handle = routes->syncobjs[i];
		fit_routes(&jobs[i].submit, i, routes->num_hops, links,
			   &syncs[i]);
		linked->jobs[i].device = job->device;
		status = stream_id_on(stream, job->device,
				      &linked->jobs[i].stream);
	}
	if (status)
		return status;

	for (unsigned int i = 0; !err && i < stages; i++)
		if (!(links & 1U << i))
			err = submit(run, jobs, i + 1 - linked->queued);

	/* An empty job keeps the stream's later ones behind the last stage. */
	if (!err && links != (1U << routes->num_hops) - 1) {
		linked->jobs[stages] = linked->jobs[0];
		jobs[stages].submit.waits = DRM_ARRAY(syncs, 1);
		err = submit(run, jobs, 1);
	}

	for (unsigned int i = 0; (err == EIO || err == ENODEV) && i < stages;
	     i++)
		find_culprit(run, routes->devices[i]);
	if (err && !linked->queued)
		return device_fail(run->culprit, "cannot queue the job", err);
	run->err = linked->err = err;
	return TCIM_OK;
}

/* Of the jobs' errors, returns the one that the others follow from. */
int linked_wait(struct run *run, int64_t deadline_ns)
{
	const struct linked *linked = run->linked;
	int worst = linked->err;

	for (unsigned int i = 0; i < linked->queued; i++) {
		struct tcim_device *device = linked->jobs[i].device;
		int err = device_wait(device, linked->jobs[i].stream,
				      linked->jobs[i].seqno, deadline_ns,
				      &run->reach);

		if (err == ETIME)
			return err;
		if (err && (!worst || (worst == ECANCELED && err != worst))) {
			worst = err;
			run->culprit = device;
		}
		if (err == worst && (err == EIO || err == ENODEV))
			find_culprit(run, device);
	}
	return worst;
}
