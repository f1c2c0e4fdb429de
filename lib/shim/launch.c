// SPDX-License-Identifier: MIT
/* Raw launches. */
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "stream.h"

static enum tcim_status check_counts(const struct tcim_job *spec)
{
	if (spec->num_kernels > M50_MAX_LAUNCHES ||
	    spec->num_copies_in > M50_MAX_COPIES ||
	    spec->num_copies_out > M50_MAX_COPIES ||
	    spec->num_uses > M50_MAX_BUFFERS)
		return fail(
			TCIM_OUT_OF_RANGE,
			"a job has at most %u kernels, %u copies each way and %u buffers",
			M50_MAX_LAUNCHES, M50_MAX_COPIES, M50_MAX_BUFFERS);
	return TCIM_OK;
}

/* The chip has no MMU, so an address from before a fork leads to the parent's memory. */
static enum tcim_status check_addresses(const struct tcim_job *spec)
{
	for (uint32_t i = 0; i < spec->num_uses; i++)
		if (spec->uses[i].buffer->whole->address_stale)
			return fail(
				TCIM_SESSION_EXPIRED,
				"the buffer of uses[%u] moved when this process was forked; call tcim_buffer_address() again, and put the new address in the kernels' parameters",
				i);
	return TCIM_OK;
}

enum tcim_status tcim_stream_launch(struct tcim_stream *stream,
				    const struct tcim_job *job_spec,
				    unsigned int flags)
{
	PROF_CALL();
	struct run *run = run_create(stream_device(stream));
	enum tcim_status status;
	struct job *job = NULL;
	bool queued;

	status = run ? check_flags(flags, TCIM_RUN_WAIT) : fail_no_memory();
	if (!status)
		status = check_counts(job_spec) ?:
				 job_create(stream_device(stream), job_spec,
					    &job);
	if (!status && job->submit.buffers.count > M50_MAX_BUFFERS)
		status = fail(TCIM_OUT_OF_RANGE,
			      "a job names at most %u buffers",
			      M50_MAX_BUFFERS);
	if (!status)
		status = check_addresses(job_spec);
	if (!status)
		status = stream_submit(stream, job, run, flags, &queued);
	job_put(job);
	run_put(run);
	return status;
}

/* The end of a path, or of a name in a graph, tells the most. No character is cut in two. */
static void keep_end(char to[M50_NAME_SIZE], const char *name)
{
	size_t length = strlen(name);

	if (length >= M50_NAME_SIZE)
		for (name += length - (M50_NAME_SIZE - 1);
		     (*name & 0xc0) == 0x80;)
			name++;
	memcpy(to, name, strlen(name) + 1);
}

enum tcim_status tcim_buffer_name(struct tcim_buffer *buffer, const char *model,
				  const struct tcim_operator *operators,
				  uint32_t count)
{
	struct drm_m50_bo_names args = { 0 };
	struct drm_m50_operator *list;
	enum tcim_status status = buffer_claim(buffer);

	if (status)
		return status;
	if (count > M50_MAX_LAUNCHES)
		return fail(TCIM_OUT_OF_RANGE, "a buffer has at most %u names",
			    M50_MAX_LAUNCHES);
	list = calloc(count + 1, sizeof(*list));
	if (!list)
		return fail_no_memory();
	for (uint32_t i = 0; i < count; i++) {
		list[i].offset = buffer->offset + operators[i].offset;
		keep_end(list[i].name, operators[i].name ?: "");
	}
	args.handle = buffer->whole->handle;
	args.operators = DRM_ARRAY(list, count);
	keep_end(args.model, model ?: "");
	status = device_call(buffer->device, DRM_IOCTL_M50_BO_NAMES, &args,
			     "cannot name kernels");
	free(list);
	return status;
}
