// SPDX-License-Identifier: MIT
#include "snapshot.h"
#include "port.h"

/* DMA and the CPU must not share a cache line. */
#define SNAPSHOT_ALIGN 128

static bool is_planned(const struct tcim_copy *copies, uint32_t count,
		       const struct tcim_buffer *buffer)
{
	while (count--)
		if (copies[count].device == buffer)
			return true;
	return false;
}

enum tcim_status snapshot_plan(const struct tcim_module *module,
			       struct tcim_copy *copies, uint32_t *count,
			       struct tcim_buffer **host)
{
	const struct image *image = module->image;
	uint32_t most = M50_LARGE_COPIES - image->num_tensors[TCIM_OUTPUT];
	enum tcim_status status;
	uint64_t size = 0;

	/* The first stage of a split module may be some runs ahead of the one that fails. */
	if (image->num_stages > 1 || !image->stages[0].num_launches)
		return TCIM_OK;

	for (unsigned int i = 0;
	     i < image->num_tensors[TCIM_INPUT] && *count < most; i++) {
		struct tcim_buffer *state = module->ports[TCIM_INPUT][i].device;

		if (!port_is_updated(module, i) || module->idempotent[i] ||
		    size + state->size > MAX_SNAPSHOTS_SIZE ||
		    is_planned(copies, *count, state))
			continue;
		copies[(*count)++] = (struct tcim_copy){ .device = state,
							 .host_offset = size,
							 .size = state->size };
		size += (state->size + SNAPSHOT_ALIGN - 1) & -SNAPSHOT_ALIGN;
	}
	if (!size)
		return TCIM_OK;

	status = buffer_create(module->device, size, M50_BO_HOST, host);
	for (uint32_t i = 0; i < *count; i++)
		copies[i].host = *host;
	return status;
}

#define for_each_snapshot(copy, job)                                        \
	for (const struct drm_m50_copy *(                                   \
		     copy) = (job)->copies + (job)->submit.copies_in.count, \
		   *end = (copy) + (job)->submit.copies_out.count;          \
	     (copy) < end &&                                                \
	     ((job)->buffers[(copy)->host].access & M50_ACCESS_SNAPSHOT);   \
	     (copy)++)

void snapshot_mark(struct job *job)
{
	for_each_snapshot(copy, job)
		for (uint32_t i = 0; i < job->submit.buffers.count; i++)
			job->buffers[i].has_snapshot |= buffer_is_within(
				job->buffers[i].buffer,
				job->buffers[copy->device].buffer, copy->size);
}

bool snapshot_undo(struct run *run)
{
	const struct job *job = run->job;

	/* No kernel has run, and the snapshots may be incomplete. */
	if (!run->reach.got_cores)
		return true;

	/* The caller may have heard of the failure, and have set new state. */
	for_each_snapshot(copy, job)
		if (job->buffers[copy->device].buffer->written_after >=
		    run->number)
			return false;

	for_each_snapshot(copy, job) {
		const char *data = job->buffers[copy->host].buffer->map;

		if (tcim_buffer_write(job->buffers[copy->device].buffer, 0,
				      data + copy->host_offset, copy->size))
			return false;
	}
	return true;
}
