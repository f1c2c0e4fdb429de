// SPDX-License-Identifier: MIT
/* Telling the driver and tcim-prof which operator each of a module's kernels is. */
#include <stdlib.h>

#include "operators.h"
#include "../shim/buffer.h"
#include "../prof/prof.h"

/* Of Documentation/standin.rst. */
#define OPCODE_SEND 13
#define OPCODE_RECV 14
#define TRANSFER_COUNT_ARG 2

static const char *const operators[] = {
	"Nop",	"Delay",   "Hang",	  "Copy",   "Relu",
	"Add",	"Mul",	   "Transpose",	  "MatMul", "Softmax",
	"Conv", "MaxPool", "AveragePool", "Send",   "Recv",
};

static const char *type_of(const struct launch *launch)
{
	return launch->opcode < ARRAY_SIZE(operators) ?
		       operators[launch->opcode] :
		       NULL;
}

/* The module runs without names too, as it must on a driver that takes none. */
static void tell_driver(const struct image *image, const struct stage *stage,
			const struct tcim_kernel *kernels)
{
	struct tcim_operator *names =
		calloc(stage->num_launches, sizeof(*names));

	if (!names)
		return;
	for (unsigned int i = 0; i < stage->num_launches; i++) {
		names[i].offset = kernels[i].params_offset;
		names[i].name = stage->launches[i].name ?:
					type_of(&stage->launches[i]);
	}
	tcim_buffer_name(kernels->params,
			 image->source.path ?: image->source.name, names,
			 stage->num_launches);
	free(names);
}

static void tell_profiler(const struct stage *stage,
			  const struct tcim_kernel *kernels)
{
	for (unsigned int i = 0; i < stage->num_launches && prof_recording();
	     i++) {
		const struct launch *launch = &stage->launches[i];
		const struct tcim_buffer *params = kernels[i].params;
		struct prof_event event = { .type = PROF_EVENT_KERNEL };
		unsigned int opcode = launch->opcode;

		if (!type_of(launch))
			continue;

		event.device = params->device->index;
		event.address = params->address + kernels[i].params_offset;
		if (i + 1 < stage->num_launches)
			event.next_address =
				params->address + kernels[i + 1].params_offset;
		if ((opcode == OPCODE_SEND || opcode == OPCODE_RECV) &&
		    launch->num_args > TRANSFER_COUNT_ARG) {
			event.link = opcode == OPCODE_SEND ? PROF_SENDS :
							     PROF_RECEIVES;
			event.link_bytes =
				launch->args[TRANSFER_COUNT_ARG].value;
		}
		prof_send(&event, type_of(launch));
	}
}

void operators_announce(const struct image *image, const struct stage *stage,
			const struct tcim_kernel *kernels)
{
	tell_driver(image, stage, kernels);
	tell_profiler(stage, kernels);
}
