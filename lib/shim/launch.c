// SPDX-License-Identifier: MIT
/* Raw launches. */
#include "call.h"
#include "stream.h"

/* The chip has no MMU, so an address from before a fork leads to the parent's memory. */
static enum tcim_status check_addresses(const struct tcim_job *spec)
{
	for (uint32_t i = 0; i < spec->num_uses; i++)
		if (spec->uses[i].buffer->address_stale)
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
		status = job_create(stream_device(stream), job_spec, &job);
	if (!status)
		status = check_addresses(job_spec);
	if (!status)
		status = stream_submit(stream, job, run, flags, &queued);
	job_put(job);
	run_put(run);
	return status;
}
