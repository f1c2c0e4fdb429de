// SPDX-License-Identifier: MIT
/* Making the job that runs a module with its present buffers: one for each stage. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>

#include "assemble.h"
#include "execute.h"
#include "linked.h"
#include "operators.h"
#include "port.h"
#include "route.h"
#include "snapshot.h"
#include "upload.h"

/* A parameter block is a zero word, the argument count and the arguments. */
#define PARAM_HEAD_WORDS 2
#define PARAM_ALIGN_WORDS 8

/*
 * Code, parameters, weights, scratch and snapshots, and two buffers for each tensor. A stage
 * has a hop in place of the tensors of each side that it lacks.
 */
_Static_assert(5 + 2 * 2 * MAX_TENSORS <= M50_LARGE_BUFFERS &&
		       MAX_TENSORS <= M50_LARGE_COPIES &&
		       MAX_LAUNCHES <= M50_MAX_LAUNCHES,
	       "every module fits in one job");

struct draft {
	const struct tcim_module *module;
	const struct stage *stage;
	const struct part *part;
	struct tcim_job job;
	struct tcim_buffer *params;
	struct tcim_kernel kernels[MAX_LAUNCHES];
	struct tcim_copy copies_in[MAX_TENSORS];
	struct tcim_copy copies_out[M50_LARGE_COPIES];
	struct tcim_use uses[3 + 2 * MAX_TENSORS];
	struct tcim_buffer *snapshots;
};

static uint64_t resolve(const struct draft *draft, const struct arg *arg)
{
	const struct tcim_buffer *buffer = NULL;

	if (arg->base == ARG_WEIGHTS)
		buffer = draft->part->weights;
	else if (arg->base == ARG_SCRATCH)
		buffer = draft->part->scratch;
	else if (arg->base == ARG_TENSOR)
		buffer = draft->module->ports[arg->side][arg->index].device;
	if (buffer)
		return buffer_address(buffer) + arg->value;
	/* Empty weights or scratch have no buffer, but 0 is not an address. */
	return arg->base == ARG_CONSTANT ? arg->value :
					   draft->part->code->address;
}

static size_t param_words(const struct launch *launch)
{
	size_t words = PARAM_HEAD_WORDS + launch->num_args;

	return (words + PARAM_ALIGN_WORDS - 1) / PARAM_ALIGN_WORDS *
	       PARAM_ALIGN_WORDS;
}

static enum tcim_status add_kernels(struct draft *draft)
{
	const struct stage *stage = draft->stage;
	enum tcim_status status;
	size_t words = 0;
	uint64_t *params;
	unsigned int i;

	for (i = 0; i < stage->num_launches; i++)
		words += param_words(&stage->launches[i]);
	if (!words)
		return TCIM_OK;
	params = calloc(words, sizeof(*params));
	if (!params)
		return fail_no_memory();

	for (i = 0, words = 0; i < stage->num_launches; i++) {
		const struct launch *launch = &stage->launches[i];
		uint64_t *args = params + words + PARAM_HEAD_WORDS;

		args[-1] = htole64(launch->num_args);
		for (unsigned int n = 0; n < launch->num_args; n++)
			args[n] = htole64(resolve(draft, &launch->args[n]));
		draft->kernels[i] = (struct tcim_kernel){
			.code = draft->part->code,
			.code_offset = launch->code_offset,
			.code_size = launch->code_size,
			.params_offset = words * sizeof(*params),
		};
		words += param_words(launch);
	}

	status = upload_copy(draft->part->device, params,
			     words * sizeof(*params), &draft->params);
	for (i = 0; i < stage->num_launches; i++)
		draft->kernels[i].params = draft->params;
	draft->job.num_kernels = stage->num_launches;
	if (!status)
		operators_announce(draft->module->image, stage, draft->kernels);
	return status;
}

static void add_use(struct draft *draft, struct tcim_buffer *buffer,
		    uint32_t access)
{
	if (buffer)
		draft->uses[draft->job.num_uses++] =
			(struct tcim_use){ .buffer = buffer, .access = access };
}

static void add_port(struct draft *draft, enum tcim_side side,
		     const struct tcim_tensor_info *tensor,
		     const struct port *port, bool idempotent)
{
	struct tcim_job *job = &draft->job;
	struct tcim_copy copy = {
		.host = port->host,
		.device = port->device,
		.size = tensor->size,
	};

	if (!tensor->size)
		return;
	if (side == TCIM_OUTPUT) {
		bool whole = tensor->size == port->device->size;

		add_use(draft, port->device,
			TCIM_ACCESS_WRITE | (whole ? TCIM_ACCESS_WHOLE : 0));
		if (port->host)
			draft->copies_out[job->num_copies_out++] = copy;
	} else if (port->host) {
		draft->copies_in[job->num_copies_in++] = copy;
	} else {
		add_use(draft, port->device,
			TCIM_ACCESS_READ |
				(tensor->state || idempotent ?
					 TCIM_ACCESS_WRITE :
					 0) |
				(idempotent ? TCIM_ACCESS_IDEMPOTENT : 0));
	}
}

/* The copy for a hop through the host. */
static void add_hop(struct draft *draft, enum tcim_side side,
		    unsigned int index)
{
	const struct hop *hops = draft->module->shared->routes->hops;
	struct tcim_job *job = &draft->job;
	struct tcim_copy copy = {
		.host = side == TCIM_INPUT ? hops[index - 1].to :
					     hops[index].from,
		.device = draft->part->scratch,
		.device_offset = draft->stage->hops[side].offset,
		.size = draft->stage->hops[side].size,
	};

	if (side == TCIM_INPUT)
		draft->copies_in[job->num_copies_in++] = copy;
	else
		draft->copies_out[job->num_copies_out++] = copy;
}

/* Names one of a stage's buffers, and may declare it to be an output. */
static void describe(struct job *job, const struct tcim_buffer *buffer,
		     const char *name, uint64_t output_size)
{
	for (uint32_t i = 0; i < job->submit.buffers.count; i++) {
		struct job_buffer *entry = &job->buffers[i];

		if (entry->buffer != buffer)
			continue;
		entry->name = entry->name ?: name;
		if (entry->output_size < output_size)
			entry->output_size = output_size;
	}
}

static void describe_ports(const struct tcim_module *module, unsigned int stage,
			   struct job *job)
{
	const struct image *image = module->image;

	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		if (stage != image_stage_of(image, side))
			continue;
		for (unsigned int i = 0; i < image->num_tensors[side]; i++) {
			const struct tcim_tensor_info *tensor =
				&image->tensors[side][i];
			const struct port *port = &module->ports[side][i];
			uint64_t output_size =
				side == TCIM_OUTPUT ? tensor->size : 0;

			describe(job, port->host, tensor->name, output_size);
			describe(job, port->device, tensor->name, output_size);
		}
	}
}

static enum tcim_status assemble_stage(const struct tcim_module *module,
				       unsigned int index, struct job **job)
{
	struct draft *draft = calloc(1, sizeof(*draft));
	const struct image *image = module->image;
	enum tcim_status status;

	if (!draft)
		return fail_no_memory();
	draft->module = module;
	draft->stage = &image->stages[index];
	draft->part = &module->parts[index];
	draft->job = (struct tcim_job){
		.copies_in = draft->copies_in,
		.kernels = draft->kernels,
		.copies_out = draft->copies_out,
		.uses = draft->uses,
		.tag = image->crc,
		.core_mask = module->core_mask,
	};

	add_use(draft, draft->part->weights, TCIM_ACCESS_READ);
	add_use(draft, draft->part->scratch,
		TCIM_ACCESS_WRITE | TCIM_ACCESS_WHOLE);
	status = snapshot_plan(module, draft->copies_out,
			       &draft->job.num_copies_out, &draft->snapshots);
	add_use(draft, draft->snapshots,
		TCIM_ACCESS_WRITE | M50_ACCESS_SNAPSHOT);
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		if (index != image_stage_of(image, side)) {
			add_hop(draft, side, index);
			continue;
		}
		for (unsigned int i = 0; i < image->num_tensors[side]; i++)
			add_port(draft, side, &image->tensors[side][i],
				 &module->ports[side][i],
				 side == TCIM_INPUT && module->idempotent[i] &&
					 port_is_updated(module, i));
	}

	if (!status)
		status = add_kernels(draft);
	if (!status)
		status = job_create(draft->part->device, &draft->job, job);
	if (!status) {
		describe_ports(module, index, *job);
		snapshot_mark(*job);
	}
	tcim_buffer_release(draft->snapshots);
	tcim_buffer_release(draft->params);
	free(draft);
	return status;
}

/* In a forked child, this is where a stage gets its own code, weights and scratch. */
static enum tcim_status claim_part(const struct tcim_module *module,
				   const struct part *part)
{
	struct tcim_buffer *const buffers[] = { part->code, part->weights,
						part->scratch };
	enum tcim_status status = TCIM_OK;

	for (size_t i = 0; !status && i < ARRAY_SIZE(buffers); i++) {
		struct tcim_buffer *buffer = buffers[i];

		if (buffer)
			status = buffer_claim(buffer);
		if (!status && buffer && buffer->origin && buffer->left_behind)
			status = upload_if_lost(buffer, module->image);
	}
	return status;
}

static enum tcim_status restore(struct run *run)
{
	const struct module_shared *shared = run->job->owner;

	if (run->err == ESTALE)
		return upload_lost(run->job, shared->image);
	routes_doubt(shared->routes);
	return TCIM_OK;
}

static const struct job_ops one_chip_ops = {
	.restore = restore,
	.undo = snapshot_undo,
	.failed = module_run_failed,
	.release = module_shared_put,
};

static const struct job_ops linked_ops = {
	.restore = restore,
	.undo = snapshot_undo,
	.failed = module_run_failed,
	.release = module_shared_put,
	.submit = linked_submit,
	.wait = linked_wait,
};

enum tcim_status module_assemble(struct tcim_module *module)
{
	struct module_shared *shared = module->shared;
	enum tcim_status status = ports_prepare(module);
	struct job *job = NULL, **next = &job;

	if (!status && shared->routes)
		status = routes_claim(shared->routes, module->image);
	for (unsigned int i = 0; !status && i < module->image->num_stages;
	     i++) {
		status = claim_part(module, &module->parts[i]);
		if (!status)
			status = assemble_stage(module, i, next);
		if (!status)
			next = &(*next)->next;
	}
	if (status || !job) {
		job_put(job);
		return status;
	}

	ref_get(&shared->refs);
	job->owner = shared;
	job->ops = shared->routes ? &linked_ops : &one_chip_ops;
	fork_block();
	module->job = job;
	fork_unblock();
	return TCIM_OK;
}
