// SPDX-License-Identifier: MIT
/*
 * libFuzzer target for the module parser. Mutation alone would seldom get past
 * the lengths and the checksum, so each input is tried in three roles: as the
 * whole file, as the header, and as the description.
 */
#include <assert.h>
#include <endian.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "../../lib/module/image.h"

/* Around the description; the sections are those of tests/support/modules.py. */
#define DATA_SIZE 56
#define HEADER                                                                    \
	"{\"__metadata__\":{\"format\":\"m50\",\"version\":\"1\","                \
	"\"target\":\"standin\",\"module\":%s},"                                  \
	"\"code\":{\"dtype\":\"U8\",\"shape\":[16],\"data_offsets\":[0,16]},"     \
	"\"weights\":{\"dtype\":\"U8\",\"shape\":[40],\"data_offsets\":[16,56]}," \
	"\"crc32\":{\"dtype\":\"U8\",\"shape\":[4],\"data_offsets\":[56,60]}}"

static uint64_t reach(const struct image *image, const struct stage *stage,
		      const struct arg *arg)
{
	switch (arg->base) {
	case ARG_WEIGHTS:
		return stage->weights.size;
	case ARG_SCRATCH:
		return stage->scratch_size;
	case ARG_TENSOR:
		assert(arg->index < image->num_tensors[arg->side]);
		assert(stage ==
		       &image->stages[image_stage_of(image, arg->side)]);
		return image->tensors[arg->side][arg->index].size;
	default:
		return INT64_MAX;
	}
}

static void check_tensor(const struct tcim_tensor_info *tensor)
{
	long double size = tcim_dtype_size(tensor->layout.dtype);

	assert(size && *tensor->name && strlen(tensor->name) <= MAX_NAME);
	assert(tensor->layout.rank <= TCIM_MAX_RANK);
	for (unsigned int i = 0; i < tensor->layout.rank; i++)
		size *= tensor->layout.shape[i];
	assert(size == tensor->size && size <= MAX_REGION_SIZE);
}

static void check_stage(const struct image *image, const struct stage *stage)
{
	unsigned int hops = 0;

	assert(stage->weights.offset + stage->weights.size <
	       image->source.size);
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		const struct hop_range *hop = &stage->hops[side];

		assert(!hop->size ==
		       (stage == &image->stages[image_stage_of(image, side)]));
		assert(hop->offset + hop->size <= stage->scratch_size);
		hops += !!hop->size;
	}
	assert(stage->num_launches >= hops &&
	       stage->num_launches <= MAX_LAUNCHES);
	for (unsigned int i = 0; i < stage->num_launches; i++) {
		const struct launch *launch = &stage->launches[i];

		assert(launch->code_offset < image->code.size);
		assert(launch->code_offset + launch->code_size <=
		       image->code.size);
		for (unsigned int n = 0; n < launch->num_args; n++)
			assert(launch->args[n].value <=
			       reach(image, stage, &launch->args[n]));
	}
}

/* What the rest of the library takes on trust. */
static void check_image(const struct image *image)
{
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		assert(image->num_tensors[side] <= MAX_TENSORS);
		for (unsigned int i = 0; i < image->num_tensors[side]; i++)
			check_tensor(&image->tensors[side][i]);
	}
	assert(image->num_stages && image->num_stages <= TCIM_MAX_CHIPS);
	for (unsigned int i = 0; i < image->num_stages; i++)
		check_stage(image, &image->stages[i]);
}

static void try_file(const void *data, size_t size)
{
	enum tcim_status status;
	struct source source;
	struct image *image;

	set_message("%s", "");
	status = source_open_memory(&source, data, size);
	if (!status)
		status = image_open(&source, &image);
	if (status) {
		assert(status == TCIM_INVALID_ARGUMENT ||
		       status == TCIM_UNSUPPORTED);
		assert(*tcim_last_error() && !strchr(tcim_last_error(), '\n'));
		return;
	}
	check_image(image);
	image_put(image);
}

static void try_header(const void *header, size_t header_size)
{
	uint64_t length = htole64(header_size);
	size_t size = sizeof(length) + header_size + DATA_SIZE;
	uint8_t *file = calloc(1, size + sizeof(uint32_t));
	uint32_t crc;

	assert(file);
	memcpy(file, &length, sizeof(length));
	memcpy(file + sizeof(length), header, header_size);
	crc = htole32(crc32_z(0, file, size));
	memcpy(file + size, &crc, sizeof(crc));
	try_file(file, size + sizeof(crc));
	free(file);
}

static void try_description(const char *text, size_t size)
{
	struct json_object *string = json_object_new_string_len(text, size);
	char *header;
	int length =
		asprintf(&header, HEADER, json_object_to_json_string(string));

	assert(length > 0);
	try_header(header, length);
	free(header);
	json_object_put(string);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_file(data, size);
	try_header(data, size);
	try_description((const char *)data, size);
	return 0;
}
