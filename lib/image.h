/* SPDX-License-Identifier: MIT */
/* A checked module file. Nothing here needs a device. */
#ifndef TCIM_IMAGE_H
#define TCIM_IMAGE_H

#include "util.h"

/* The limits of Documentation/module-format.rst. */
#define MAX_HEADER (1U << 20)
#define MAX_TENSORS 255
#define MAX_NAME 255
#define MAX_TENSOR_SIZE (1ULL << 30)
#define MAX_REGION_SIZE (1ULL << 40)
#define MAX_CODE_SECTION (256U << 20)
#define MAX_KERNEL_SIZE 0xffff
#define MAX_LAUNCHES 1023
#define MAX_ARGS 256

/* Sections are read, checked and uploaded in pieces of this size. */
#define PIECE_SIZE (4U << 20)

struct json_object;

/* Where a module's bytes are: in a file if @fd is one, else at @memory. */
struct source {
	char *name;
	int fd;
	const char *memory;
	uint64_t offset;
	uint64_t size;
};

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

struct launch {
	uint64_t code_offset;
	uint32_t code_size;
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

#define fail_malformed(...) fail(TCIM_INVALID_ARGUMENT, __VA_ARGS__)

/* source.c */
enum tcim_status source_open_file(struct source *source, const char *path);
enum tcim_status source_open_memory(struct source *source, const void *data,
				    size_t size);
enum tcim_status source_narrow(struct source *source, uint64_t offset,
			       uint64_t size);
void source_close(struct source *source);
enum tcim_status source_read(const struct source *source, uint64_t offset,
			     void *data, size_t size);
enum tcim_status source_read_again(const struct source *source, uint64_t offset,
				   void *data, size_t size);

/* image.c. image_open() takes over @source, even if it fails. */
enum tcim_status image_open(struct source *source, struct image **image);
void image_put(struct image *image);
size_t section_piece_size(const struct section *section, uint64_t offset);
bool section_equal(const struct section *a, const struct section *b);

/* description.c */
enum tcim_status description_parse(struct image *image,
				   struct json_object *description);
void description_free(struct image *image);

/* json.c. A getter fails, with a message about @what, for any other value. */
enum tcim_status json_parse(const char *text, size_t size, const char *what,
			    struct json_object **object);
struct json_object *json_member(struct json_object *object, const char *key);
enum tcim_status json_number(struct json_object *value, const char *what,
			     uint64_t max, uint64_t *number);
enum tcim_status json_list(struct json_object *value, const char *what,
			   unsigned int min, unsigned int max,
			   unsigned int *length);
/* Returns "" for anything but a string without NUL. */
const char *json_text(struct json_object *value);

/* tensor.c */
const char *side_name(enum tcim_side side);
bool dtype_from_tag(const char *tag, enum tcim_dtype *dtype);
enum tcim_status tensor_check(const struct tcim_tensor_info *tensor,
			      const struct tcim_layout *layout,
			      const void *data, size_t size);

#endif
