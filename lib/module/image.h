/* SPDX-License-Identifier: MIT */
/* A checked module file. Nothing here needs a device. */
#ifndef TCIM_MODULE_IMAGE_H
#define TCIM_MODULE_IMAGE_H

#include <tcim/split.h>

#include "source.h"

/* The limits of Documentation/module-format.rst. */
#define MAX_HEADER (1U << 20)
#define MAX_TENSORS 1000
#define MAX_NAME 255
#define MAX_TENSOR_SIZE (1ULL << 30)
#define MAX_REGION_SIZE (1ULL << 40)
#define MAX_CODE_SECTION (256U << 20)
#define MAX_KERNEL_SIZE 0xffff
#define MAX_LAUNCHES 1023
#define MAX_ARGS 256

/* Sections are read, checked and uploaded in pieces of this size. */
#define PIECE_SIZE (4U << 20)

struct section {
	uint64_t offset;
	uint64_t size;
	uint32_t *piece_crcs;
};

enum arg_base { ARG_CONSTANT, ARG_WEIGHTS, ARG_SCRATCH, ARG_TENSOR };

struct arg {
	enum arg_base base;
	enum tcim_side side;
	unsigned int index;
	uint64_t value;
};

#define NO_OPCODE UINT16_MAX

struct launch {
	uint64_t code_offset;
	uint32_t code_size;
	uint16_t opcode; /* of Documentation/standin.rst, or NO_OPCODE */
	char *name; /* or NULL */
	unsigned int num_args;
	struct arg *args;
};

/* Scratch memory that comes from the stage before, or goes to the next. */
struct hop_range {
	uint64_t offset;
	uint64_t size;
};

/* What runs on one chip. Its first launch receives a hop, and its last sends one. */
struct stage {
	struct section weights;
	uint64_t scratch_size;
	struct hop_range hops[2]; /* by enum tcim_side; empty at the two ends */
	unsigned int num_launches;
	struct launch *launches;
};

/* Never changes once it is open. */
struct image {
	atomic_uint refs;
	struct source source;
	uint32_t crc;
	char *model_version;
	char *custom_msg;
	struct section code;
	struct section unknown; /* all between the weights and the checksum */
	unsigned int num_tensors[2]; /* by enum tcim_side */
	struct tcim_tensor_info *tensors[2];
	unsigned int num_stages;
	struct stage stages[TCIM_MAX_CHIPS];
};

/* The stage that has the inputs, or the outputs. */
static inline unsigned int image_stage_of(const struct image *image,
					  enum tcim_side side)
{
	return side == TCIM_INPUT ? 0 : image->num_stages - 1;
}

/* Takes over @source, even if it fails. */
enum tcim_status image_open(struct source *source, struct image **image);
struct image *image_get(struct image *image);
void image_put(struct image *image);
size_t section_piece_size(const struct section *section, uint64_t offset);
bool section_equal(const struct section *a, const struct section *b);

#endif
