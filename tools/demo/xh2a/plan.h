/* SPDX-License-Identifier: MIT */
/*
 * A model as plan.py lays it out: the header, the kernels, and then the image of code
 * and weights. Every offset is into one allocation, which starts with that image.
 */
#ifndef PLAN_H
#define PLAN_H

#include <stdint.h>

#define PLAN_MAGIC "M50PLAN1"
#define PLAN_MAX_KERNELS 255
#define PLAN_MAX_ARGS 32

struct plan_header {
	char magic[8];
	uint64_t memory_size, image_size;
	uint64_t input_offset, input_size;
	uint64_t output_offset, output_size;
	uint64_t kernel_count;
};

/* A stand-in kernel's parameter block: see Documentation/standin.rst. */
struct plan_params {
	uint64_t zero, count, args[PLAN_MAX_ARGS];
};

struct plan_kernel {
	uint64_t code_offset, code_size;
	uint64_t addresses; /* a bit for each argument that is an offset */
	struct plan_params params;
};

struct plan {
	struct plan_header header;
	struct plan_kernel kernels[PLAN_MAX_KERNELS];
	void *image;
};

/* Ends the program if the file is no plan. */
void plan_read(struct plan *plan, const char *path);

#endif
