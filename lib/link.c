// SPDX-License-Identifier: MIT
/* Making the job that runs a module with its present buffers: one for each stage. */
#include <endian.h>
#include <stdlib.h>

#include "split.h"

/* A parameter block is a zero word, the argument count and the arguments. */
#define PARAM_HEAD_WORDS 2
#define PARAM_ALIGN_WORDS 8

/*
 * Code, parameters, weights and scratch, and two buffers for each tensor. A stage
 * has a hop in place of the tensors of each side that it lacks.
 */
_Static_assert(4 + 2 * 2 * MAX_TENSORS <= M50_MAX_BUFFERS &&
		       MAX_TENSORS <= M50_MAX_COPIES &&
		       MAX_LAUNCHES <= M50_MAX_LAUNCHES,
	       "every module fits in one job");

struct linker {
	const struct tcim_module *module;
	const struct stage *stage;
	const struct part *part;
	struct tcim_job job;
	struct tcim_buffer *params;
	struct tcim_kernel kernels[MAX_LAUNCHES];
	struct tcim_copy copies_in[MAX_TENSORS];
	struct tcim_copy copies_out[MAX_TENSORS];
	struct tcim_use uses[2 + 2 * MAX_TENSORS];
};

static uint64_t resolve(const struct linker *linker, const struct arg *arg)
{
	const struct tcim_buffer *buffer = NULL;

	if (arg->base == ARG_WEIGHTS)
		buffer = linker->part->weights;
	else if (arg->base == ARG_SCRATCH)
		buffer = linker->part->scratch;
	else if (arg->base == ARG_TENSOR)
		buffer = linker->module->ports[arg->side][arg->index].device;
	if (buffer)
		return buffer->address + arg->value;
	/* Empty weights or scratch have no buffer, but 0 is not an address. */
	return arg->base == ARG_CONSTANT ? arg->value :
					   linker->part->code->address;
}

static size_t param_words(const struct launch *launch)
{
	size_t words = PARAM_HEAD_WORDS + launch->num_args;

	return (words + PARAM_ALIGN_WORDS - 1) / PARAM_ALIGN_WORDS *
	       PARAM_ALIGN_WORDS;
}

static enum tcim_status add_kernels(struct linker *linker)
{
	const struct stage *stage = linker->stage;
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
			args[n] = htole64(resolve(linker, &launch->args[n]));
		linker->kernels[i] = (struct tcim_kernel){
			.code = linker->part->code,
			.code_offset = launch->code_offset,
			.code_size = launch->code_size,
			.params_offset = words * sizeof(*params),
		};
		words += param_words(launch);
	}

	status = upload_copy(linker->part->device, params,
			     words * sizeof(*params), &linker->params);
	for (i = 0; i < stage->num_launches; i++)
		linker->kernels[i].params = linker->params;
	linker->job.num_kernels = stage->num_launches;
	if (!status)
		prof_name_kernels(linker->module->image, stage,
				  linker->kernels);
	return status;
}

static void add_use(struct linker *linker, struct tcim_buffer *buffer,
		    uint32_t access)
{
	if (buffer)
		linker->uses[linker->job.num_uses++] =
			(struct tcim_use){ .buffer = buffer, .access = access };
}

static void add_port(struct linker *linker, enum tcim_side side,
		     const struct tcim_tensor_info *tensor,
		     const struct port *port)
{
	struct tcim_job *job = &linker->job;
	struct tcim_copy copy = {
		.host = port->host,
		.device = port->device,
		.size = tensor->size,
	};

	if (!tensor->size)
		return;
	if (side == TCIM_OUTPUT) {
		bool whole = tensor->size == port->device->size;

		add_use(linker, port->device,
			TCIM_ACCESS_WRITE | (whole ? TCIM_ACCESS_WHOLE : 0));
		if (port->host)
			linker->copies_out[job->num_copies_out++] = copy;
	} else if (port->host) {
		linker->copies_in[job->num_copies_in++] = copy;
	} else {
		add_use(linker, port->device,
			TCIM_ACCESS_READ |
				(tensor->state ? TCIM_ACCESS_WRITE : 0));
	}
}

/* The copy for a hop through the host. */
static void add_hop(struct linker *linker, enum tcim_side side,
		    unsigned int index)
{
	const struct hop *hops = linker->module->routes->hops;
	struct tcim_job *job = &linker->job;
	struct tcim_copy copy = {
		.host = side == TCIM_INPUT ? hops[index - 1].to :
					     hops[index].from,
		.device = linker->part->scratch,
		.device_offset = linker->stage->hops[side].offset,
		.size = linker->stage->hops[side].size,
	};

	if (side == TCIM_INPUT)
		linker->copies_in[job->num_copies_in++] = copy;
	else
		linker->copies_out[job->num_copies_out++] = copy;
}

static enum tcim_status link_stage(const struct tcim_module *module,
				   unsigned int index, struct job **job)
{
	struct linker *linker = calloc(1, sizeof(*linker));
	const struct image *image = module->image;
	enum tcim_status status;

	if (!linker)
		return fail_no_memory();
	linker->module = module;
	linker->stage = &image->stages[index];
	linker->part = &module->parts[index];
	linker->job = (struct tcim_job){
		.copies_in = linker->copies_in,
		.kernels = linker->kernels,
		.copies_out = linker->copies_out,
		.uses = linker->uses,
		.tag = image->crc,
		.core_mask = module->core_mask,
	};

	add_use(linker, linker->part->weights, TCIM_ACCESS_READ);
	add_use(linker, linker->part->scratch,
		TCIM_ACCESS_WRITE | TCIM_ACCESS_WHOLE);
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		if (index != image_stage_of(image, side)) {
			add_hop(linker, side, index);
			continue;
		}
		for (unsigned int i = 0; i < image->num_tensors[side]; i++)
			add_port(linker, side, &image->tensors[side][i],
				 &module->ports[side][i]);
	}

	status = add_kernels(linker);
	if (!status)
		status = job_create(linker->part->device, &linker->job, job);
	if (!status) {
		ref_get(&module->image->refs);
		(*job)->image = module->image;
	}
	tcim_buffer_release(linker->params);
	free(linker);
	return status;
}

/* Needs the module's lock. Sets its job. */
enum tcim_status module_link(struct tcim_module *module)
{
	enum tcim_status status = ports_prepare(module);
	struct job **next = &module->job;

	for (unsigned int i = 0; !status && i < module->image->num_stages;
	     i++) {
		status = link_stage(module, i, next);
		if (!status)
			next = &(*next)->next;
	}
	if (status) {
		module_drop_job(module);
	} else if (module->routes) {
		ref_get(&module->routes->refs);
		module->job->routes = module->routes;
	}
	return status;
}
