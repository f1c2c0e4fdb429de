// SPDX-License-Identifier: MIT
/* Telling tcim-prof which operator each of a module's kernels is. */
#include "operators.h"
#include "../shim/buffer.h"
#include "../prof/prof.h"
#include "source.h"

/* Of Documentation/standin.rst. */
#define OPCODE_OFFSET 6
#define OPCODE_SEND 13
#define OPCODE_RECV 14
#define TRANSFER_COUNT_ARG 2

static const char *const operators[] = {
	"Nop",	"Delay",   "Hang",	  "Copy",   "Relu",
	"Add",	"Mul",	   "Transpose",	  "MatMul", "Softmax",
	"Conv", "MaxPool", "AveragePool", "Send",   "Recv",
};

void operators_announce(const struct image *image, const struct stage *stage,
			const struct tcim_kernel *kernels)
{
	for (unsigned int i = 0; i < stage->num_launches && prof_recording();
	     i++) {
		const struct launch *launch = &stage->launches[i];
		const struct tcim_buffer *params = kernels[i].params;
		struct prof_event event = { .type = PROF_EVENT_KERNEL };
		uint8_t code[OPCODE_OFFSET + 2];
		unsigned int opcode;

		if (launch->code_size < sizeof(code) ||
		    source_read_again(&image->source,
				      image->code.offset + launch->code_offset,
				      code, sizeof(code)))
			continue;
		opcode = code[OPCODE_OFFSET] | code[OPCODE_OFFSET + 1] << 8;
		if (opcode >= ARRAY_SIZE(operators))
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
		prof_send(&event, operators[opcode]);
	}
}
