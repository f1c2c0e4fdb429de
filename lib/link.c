// SPDX-License-Identifier: MIT
/* Making the one job that runs a module with its present buffers. */
#include <endian.h>
#include <stdlib.h>

#include "internal.h"

/* A parameter block is a zero word, the argument count and the arguments. */
#define PARAM_HEAD_WORDS 2
#define PARAM_ALIGN_WORDS 8

/* Code, parameters, weights and scratch, and two buffers for each tensor. */
_Static_assert(4 + 2 * 2 * MAX_TENSORS <= M50_MAX_BUFFERS &&
		       MAX_TENSORS <= M50_MAX_COPIES &&
		       MAX_LAUNCHES <= M50_MAX_LAUNCHES,
	       "every module fits in one job");

struct linker {
	struct tcim_job job;
	struct tcim_buffer *params;
	struct tcim_kernel kernels[MAX_LAUNCHES];
	struct tcim_copy copies_in[MAX_TENSORS];
	struct tcim_copy copies_out[MAX_TENSORS];
	struct tcim_use uses[2 + 2 * MAX_TENSORS];
};

static uint64_t resolve(const struct tcim_module *module, const struct arg *arg)
{
	const struct tcim_buffer *buffer = NULL;

	if (arg->base == ARG_WEIGHTS)
		buffer = module->weights;
	else if (arg->base == ARG_SCRATCH)
		buffer = module->scratch;
	else if (arg->base == ARG_TENSOR)
		buffer = module->ports[arg->side][arg->index].device;
	if (buffer)
		return buffer->address + arg->value;
	/* Empty weights or scratch have no buffer, but 0 is not an address. */
	return arg->base == ARG_CONSTANT ? arg->value : module->code->address;
}

static size_t param_words(const struct launch *launch)
{
	size_t words = PARAM_HEAD_WORDS + launch->num_args;

	return (words + PARAM_ALIGN_WORDS - 1) / PARAM_ALIGN_WORDS *
	       PARAM_ALIGN_WORDS;
}

static enum tcim_status add_kernels(struct linker *linker,
				    const struct tcim_module *module)
{
	const struct image *image = module->image;
	enum tcim_status status;
	size_t words = 0;
	uint64_t *params;
	unsigned int i;

	for (i = 0; i < image->num_launches; i++)
		words += param_words(&image->launches[i]);
	if (!words)
		return TCIM_OK;
	params = calloc(words, sizeof(*params));
	if (!params)
		return fail_no_memory();

	for (i = 0, words = 0; i < image->num_launches; i++) {
		const struct launch *launch = &image->launches[i];
		uint64_t *args = params + words + PARAM_HEAD_WORDS;

		args[-1] = htole64(launch->num_args);
		for (unsigned int n = 0; n < launch->num_args; n++)
			args[n] = htole64(resolve(module, &launch->args[n]));
		linker->kernels[i] = (struct tcim_kernel){
			.code = module->code,
			.code_offset = launch->code_offset,
			.code_size = launch->code_size,
			.params_offset = words * sizeof(*params),
		};
		words += param_words(launch);
	}

	status = upload_copy(module->device, params, words * sizeof(*params),
			     &linker->params);
	for (i = 0; i < image->num_launches; i++)
		linker->kernels[i].params = linker->params;
	linker->job.num_kernels = image->num_launches;
	return status;
}

static void add_use(struct linker *linker, struct tcim_buffer *buffer,
		    uint32_t access)
{
	if (buffer)
		linker->uses[linker->job.num_uses++] =
			(struct tcim_use){ buffer, access };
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

/* Needs the module's lock. Sets its job. */
enum tcim_status module_link(struct tcim_module *module)
{
	const struct image *image = module->image;
	enum tcim_status status = ports_prepare(module);
	struct linker *linker;

	if (status)
		return status;
	linker = calloc(1, sizeof(*linker));
	if (!linker)
		return fail_no_memory();
	linker->job = (struct tcim_job){
		.copies_in = linker->copies_in,
		.kernels = linker->kernels,
		.copies_out = linker->copies_out,
		.uses = linker->uses,
		.tag = image->crc,
		.core_mask = module->core_mask,
	};

	add_use(linker, module->weights, TCIM_ACCESS_READ);
	add_use(linker, module->scratch, TCIM_ACCESS_WRITE | TCIM_ACCESS_WHOLE);
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++)
		for (unsigned int i = 0; i < image->num_tensors[side]; i++)
			add_port(linker, side, &image->tensors[side][i],
				 &module->ports[side][i]);

	status = add_kernels(linker, module);
	if (!status)
		status = job_create(module->device, &linker->job, &module->job);
	tcim_buffer_release(linker->params);
	free(linker);
	return status;
}
