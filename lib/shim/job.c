// SPDX-License-Identifier: MIT
/* Turning a struct tcim_job into the driver's arrays, and following its buffers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"

#define NAMES_SIZE 400
#define UPDATE (M50_ACCESS_READ | M50_ACCESS_WRITE)

SAME(TCIM_ACCESS_READ, M50_ACCESS_READ);
SAME(TCIM_ACCESS_WRITE, M50_ACCESS_WRITE);
SAME(TCIM_ACCESS_WHOLE, M50_ACCESS_WHOLE);
SAME(TCIM_ACCESS_IDEMPOTENT, M50_ACCESS_IDEMPOTENT);
SAME(TCIM_KERNEL_ICACHE, M50_LAUNCH_ICACHE);
SAME(TCIM_SPM_ADDRESS, M50_SPM_ADDR);

/* Lists @buffer, once however often it is named, and adds to its access. */
static enum tcim_status use(struct job *job, struct tcim_buffer *buffer,
			    uint32_t access, uint32_t *index)
{
	uint32_t i = 0, *count = &job->submit.buffers.count;
	enum tcim_status status;

	if (!buffer)
		return fail(TCIM_INVALID_ARGUMENT, "a job's buffer is NULL");
	status = device_check_same(job->device, buffer->device, "a buffer");
	if (!status)
		status = buffer_claim(buffer);
	if (status)
		return status;

	while (i < *count && job->buffers[i].buffer != buffer)
		i++;
	if (i == *count) {
		job->buffers[i].buffer = buffer_get(buffer);
		++*count;
	}
	job->buffers[i].access |= access;
	*index = i;
	return TCIM_OK;
}

/* Lists a buffer that is read now: what it held matters unless it was replaced. */
static enum tcim_status
use_contents(struct job *job, struct tcim_buffer *buffer, uint32_t *index)
{
	enum tcim_status status = use(job, buffer, 0, index);

	if (!status && !(job->buffers[*index].access & M50_ACCESS_WHOLE))
		job->buffers[*index].access |= M50_ACCESS_READ;
	return status;
}

/* The driver knows only whole buffers, and checks the ranges in those. */
static enum tcim_status place(const struct tcim_buffer *buffer, uint64_t offset,
			      uint64_t size, __u64 *in_whole)
{
	*in_whole = buffer->offset + offset;
	if (buffer != buffer->whole &&
	    (offset > buffer->size || size > buffer->size - offset))
		return fail(TCIM_INVALID_ARGUMENT,
			    "a job reaches past the end of a slice");
	return TCIM_OK;
}

static enum tcim_status add_copy(struct job *job, const struct tcim_copy *spec,
				 bool out, struct drm_m50_copy *copy)
{
	uint32_t access = M50_ACCESS_WRITE;
	enum tcim_status status;

	copy->host_offset = spec->host_offset;
	copy->size = spec->size;
	status = check_reserved(spec, "tcim_copy");
	if (!status)
		status = use(job, spec->host,
			     out ? M50_ACCESS_WRITE : M50_ACCESS_READ,
			     &copy->host);
	if (status)
		return status;
	if (!spec->device)
		return fail(TCIM_INVALID_ARGUMENT, "a job's buffer is NULL");
	if (spec->size == spec->device->size)
		access |= M50_ACCESS_WHOLE;
	status = out ? use_contents(job, spec->device, &copy->device) :
		       use(job, spec->device, access, &copy->device);
	return status ?:
			place(spec->device, spec->device_offset, spec->size,
			      &copy->device_offset);
}

static enum tcim_status add_kernel(struct job *job,
				   const struct tcim_kernel *spec,
				   struct drm_m50_launch *launch)
{
	enum tcim_status status = check_flags(spec->flags, TCIM_KERNEL_ICACHE);

	launch->code_size = spec->code_size;
	launch->param_offset = spec->params_offset;
	launch->flags = spec->flags | (spec->params ? 0 : M50_LAUNCH_PARAM_SPM);
	if (!status)
		status = check_reserved(spec, "tcim_kernel");
	if (!status)
		status = use_contents(job, spec->code, &launch->code) ?:
				 place(spec->code, spec->code_offset,
				       spec->code_size, &launch->code_offset);
	if (!status && spec->params)
		status = use_contents(job, spec->params, &launch->param) ?:
				 place(spec->params, spec->params_offset, 1,
				       &launch->param_offset);
	return status;
}

static enum tcim_status add_use(struct job *job, const struct tcim_use *spec)
{
	enum tcim_status status = check_reserved(spec, "tcim_use");
	uint32_t index;

	return status ? status : use(job, spec->buffer, spec->access, &index);
}

/*
 * A job that reads bytes through one handle, and writes them through another, updates them.
 * An idempotent reader does not make that update so: the write may reach other tensors' bytes.
 */
static void join_overlaps(struct job *job, struct job_buffer *entry)
{
	if (!entry->buffer->whole->next || !(entry->access & M50_ACCESS_WRITE))
		return;
	for (uint32_t i = 0; i < job->submit.buffers.count; i++)
		if (buffers_overlap(entry->buffer, job->buffers[i].buffer))
			entry->access |= job->buffers[i].access &
					 M50_ACCESS_READ;
}

/*
 * To the driver a slice is its whole. A write to one mends nothing; and unless it is an
 * update, it spoils nothing that the job reads from the others.
 */
static struct drm_m50_buffer_ref refer_to(const struct job_buffer *entry)
{
	const struct tcim_buffer *whole = entry->buffer->whole;
	uint32_t access = entry->access;

	if (entry->buffer != whole) {
		access &= ~M50_ACCESS_WHOLE;
		if ((access & UPDATE) == M50_ACCESS_WRITE)
			access |= M50_ACCESS_IDEMPOTENT;
	}
	return (struct drm_m50_buffer_ref){ whole->handle, access };
}

/* Goes in the order in which the job acts, which use_contents() relies on. */
static enum tcim_status fill(struct job *job, const struct tcim_job *spec)
{
	struct drm_m50_copy *copies_out = job->copies + spec->num_copies_in;
	enum tcim_status status = check_reserved(spec, "tcim_job");
	uint32_t i;

	job->submit = (struct drm_m50_submit){
		.tag = spec->tag,
		.buffers = DRM_ARRAY(job->buffer_refs, 0),
		.copies_in = DRM_ARRAY(job->copies, spec->num_copies_in),
		.launches = DRM_ARRAY(job->launches, spec->num_kernels),
		.copies_out = DRM_ARRAY(copies_out, spec->num_copies_out),
		.core_mask = spec->core_mask,
		.spm_offset = spec->spm_offset,
		.spm_size = spec->spm_size,
	};

	if (!status && (spec->spm || spec->spm_size))
		status = use(job, spec->spm, M50_ACCESS_READ,
			     &job->submit.spm_buffer);
	for (i = 0; !status && i < spec->num_copies_in; i++)
		status = add_copy(job, &spec->copies_in[i], false,
				  &job->copies[i]);
	for (i = 0; !status && i < spec->num_kernels; i++)
		status = add_kernel(job, &spec->kernels[i], &job->launches[i]);
	for (i = 0; !status && i < spec->num_uses; i++)
		status = add_use(job, &spec->uses[i]);
	for (i = 0; !status && i < spec->num_copies_out; i++)
		status = add_copy(job, &spec->copies_out[i], true,
				  &copies_out[i]);
	for (i = 0; i < job->submit.buffers.count; i++) {
		join_overlaps(job, &job->buffers[i]);
		job->buffer_refs[i] = refer_to(&job->buffers[i]);
	}
	if (job->submit.buffers.count > M50_MAX_BUFFERS ||
	    spec->num_copies_in > M50_MAX_COPIES ||
	    spec->num_copies_out > M50_MAX_COPIES)
		job->submit.flags = M50_SUBMIT_LARGE;
	return status;
}

enum tcim_status job_create(struct tcim_device *device,
			    const struct tcim_job *spec, struct job **jobp)
{
	size_t copies = (size_t)spec->num_copies_in + spec->num_copies_out;
	size_t buffers = 1 + spec->num_uses + 2 * (copies + spec->num_kernels);
	enum tcim_status status;
	struct job *job;

	job = calloc(1, sizeof(*job));
	if (!job)
		return fail_no_memory();
	job->refs = 1;
	job->device = device;
	job->buffers = calloc(buffers, sizeof(*job->buffers));
	job->buffer_refs = calloc(buffers, sizeof(*job->buffer_refs));
	job->copies = calloc(copies + 1, sizeof(*job->copies));
	job->launches = calloc(spec->num_kernels + 1, sizeof(*job->launches));

	if (job->buffers && job->buffer_refs && job->copies && job->launches)
		status = fill(job, spec);
	else
		status = fail_no_memory();
	if (status)
		job_put(job);
	else
		*jobp = job;
	return status;
}

void job_put(struct job *job)
{
	while (job && ref_put(&job->refs)) {
		struct job *next = job->next;

		for (uint32_t i = 0; i < job->submit.buffers.count; i++)
			tcim_buffer_release(job->buffers[i].buffer);
		if (job->ops)
			job->ops->release(job->owner);
		free(job->buffers);
		free(job->buffer_refs);
		free(job->copies);
		free(job->launches);
		free(job);
		job = next;
	}
}

/*
 * Lists for a message the buffers that have all of @access and that @test accepts.
 * Returns whether there are any. @list has NAMES_SIZE bytes.
 */
static bool list_buffers(const struct job *first, uint32_t access,
			 bool (*test)(const struct job_buffer *use,
				      const struct run *run),
			 const struct run *run, char *list)
{
	unsigned int left_out = 0;
	int length = 0;

	for_each_use(use, first) {
		const char *comma = length ? ", " : "";

		if ((use->access & access) != access || !test(use, run))
			continue;
		/* This leaves room for one more name, and for the count. */
		if (length > NAMES_SIZE - 128)
			left_out++;
		else if (use->name)
			length += sprintf(list + length, "%s'%.96s'", comma,
					  use->name);
		else
			length += sprintf(list + length,
					  "%sthe buffer at %#" PRIx64, comma,
					  buffer_address(use->buffer));
	}
	if (left_out)
		sprintf(list + length, " and %u more", left_out);
	return length;
}

static bool is_left_behind(const struct job_buffer *use, const struct run *run)
{
	(void)run;
	return use->buffer->whole->left_behind;
}

enum tcim_status job_check_inputs(const struct job *first)
{
	enum tcim_status status = TCIM_OK;
	char names[NAMES_SIZE];

	if (list_buffers(first, M50_ACCESS_READ, is_left_behind, NULL, names))
		return fail(
			TCIM_SESSION_EXPIRED,
			"the contents of %s stayed with the parent when this process was forked; write all of it again here",
			names);
	for_each_use(use, first) {
		if (!(use->access & M50_ACCESS_READ))
			continue;
		for_each_part(part, use->buffer)
			if (!status && buffers_overlap(part, use->buffer))
				status = guard_check(part, check_input,
						     use->name ?: "buffer");
	}
	return status;
}

static bool is_lost_for_good(const struct job_buffer *use,
			     const struct run *run)
{
	struct tcim_buffer *buffer = use->buffer->whole;
	struct drm_m50_bo_info args = { .handle = buffer->handle };

	(void)run;
	return !buffer->origin && !buffer->map &&
	       !device_ioctl(buffer->device, DRM_IOCTL_M50_BO_INFO, &args) &&
	       (args.flags & M50_BO_LOST);
}

enum tcim_status job_check_lost(const struct job *first)
{
	const struct tcim_device *device = first->device;
	char names[NAMES_SIZE];

	if (!list_buffers(first, M50_ACCESS_READ, is_lost_for_good, NULL,
			  names))
		return TCIM_OK;
	return fail(
		TCIM_SESSION_EXPIRED,
		"device %u (%s): a reset destroyed data that only the device held: %s; write all of it again",
		device->index, device->bdf, names);
}

bool job_changed_preserved(const struct job *first, const struct run *run)
{
	for_each_use(use, first)
		if (run->reach.got_cores &&
		    (use->buffer->flags & M50_BO_PRESERVED) &&
		    (use->access & (UPDATE | M50_ACCESS_IDEMPOTENT)) == UPDATE)
			return true;
	return false;
}

void job_begin(const struct job *first, struct run *run)
{
	for_each_use(use, first) {
		if (use->access & M50_ACCESS_WRITE)
			use->buffer->whole->written = true;
		guard_call(use->buffer, begin, use, run);
	}
}

/* Tells the other handles to the bytes that @use replaces. */
static void replace_parts(const struct job_buffer *use, struct run *run)
{
	const struct tcim_buffer *buffer = use->buffer;
	uint64_t size = use->access & M50_ACCESS_WHOLE ? buffer->size :
							 use->output_size;

	if (!size)
		return;
	for_each_part(part, buffer) {
		struct job_buffer write = { .buffer = part,
					    .access = M50_ACCESS_WRITE };

		if (part != buffer && buffer_is_within(part, buffer, size))
			guard_call(part, queued, &write, run, true);
	}
}

void job_queued(const struct job *first, struct run *run, bool queued)
{
	for_each_use(use, first) {
		if (queued && (use->access & M50_ACCESS_WHOLE))
			use->buffer->left_behind = false;
		guard_call(use->buffer, queued, use, run, queued);
		if (queued)
			replace_parts(use, run);
	}
}

/* Records that @run has used a buffer. Returns as job_settle(). */
static bool overwrites(const struct job_buffer *use, const struct run *run,
		       uint64_t synced)
{
	struct tcim_buffer *buffer = use->buffer;

	if ((use->access & M50_ACCESS_READ) && buffer->changed_by <= synced)
		buffer->needed_by = run->number;
	if (!(use->access & M50_ACCESS_WRITE))
		return false;
	buffer->changed_by = run->number;
	for_each_part(part, buffer)
		if (part->needed_by > synced && buffers_overlap(part, buffer))
			return true;
	return use->access & M50_ACCESS_READ;
}

bool job_settle(const struct job *first, struct run *run, uint64_t failure,
		uint64_t synced)
{
	bool updates = false;
	char names[NAMES_SIZE];

	for_each_use(use, first) {
		guard_call(use->buffer, settle, use, run, failure);
		/* A run that hung never got to its copies out. */
		if (!failure || job_harmed(use, run))
			updates |= overwrites(use, run, synced);
	}
	if (failure && list_buffers(first, UPDATE, job_harmed, run, names))
		run->damaged = strdup(names);
	return updates;
}
