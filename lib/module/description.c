// SPDX-License-Identifier: MIT
/* The description in a module's header: tensors and launches. It is untrusted. */
#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "description.h"
#include "json.h"
#include "tensor.h"

static enum tcim_status parse_shape(struct json_object *shape,
				    struct tcim_tensor_info *tensor)
{
	uint64_t limit = tensor->state ? MAX_REGION_SIZE : MAX_TENSOR_SIZE;
	struct tcim_layout *layout = &tensor->layout;
	uint64_t size = tcim_dtype_size(layout->dtype);
	enum tcim_status status;

	status = json_list(shape, "shape", 0, TCIM_MAX_RANK, &layout->rank);
	if (status)
		return status;

	for (unsigned int i = 0; i < layout->rank; i++) {
		status = json_number(json_object_array_get_idx(shape, i),
				     "a size", limit, &layout->shape[i]);
		if (status)
			return status;
		/* Saturate, since a later size may still be 0. */
		if (__builtin_mul_overflow(size, layout->shape[i], &size))
			size = UINT64_MAX;
	}
	if (size > limit || size != (size_t)size)
		return fail_malformed("it is larger than the limit of %" PRIu64
				      " bytes",
				      limit);
	tensor->size = size;
	return TCIM_OK;
}

static enum tcim_status parse_tensor(struct image *image, enum tcim_side side,
				     unsigned int index,
				     struct json_object *json)
{
	struct tcim_tensor_info *tensor = &image->tensors[side][index];
	const char *dtype = json_text(json_member(json, "dtype"));
	const char *name = json_text(json_member(json, "name"));
	struct json_object *state = json_member(json, "state");

	if (!*name || strlen(name) > MAX_NAME)
		return fail_malformed("name must be 1 to %u bytes of text",
				      MAX_NAME);
	for (unsigned int i = 0; i < index; i++)
		if (!strcmp(name, image->tensors[side][i].name))
			return fail_malformed("the name '%s' is used twice",
					      name);
	tensor->name = strdup(name);
	if (!tensor->name)
		return fail_no_memory();

	if (!dtype_from_tag(dtype, &tensor->layout.dtype))
		return fail_malformed("unknown dtype '%.32s'", dtype);
	if (state && !json_object_is_type(state, json_type_boolean))
		return fail_malformed("state must be true or false");
	tensor->state = json_object_get_boolean(state);
	if (tensor->state && side == TCIM_OUTPUT)
		return fail_malformed("only an input can be state");
	if (tensor->state && image->num_stages > 1)
		return fail_malformed("a module with stages cannot have state");
	return parse_shape(json_member(json, "shape"), tensor);
}

static enum tcim_status parse_tensors(struct image *image, enum tcim_side side,
				      struct json_object *description)
{
	const char *key = side == TCIM_INPUT ? "inputs" : "outputs";
	struct json_object *list = json_member(description, key);
	enum tcim_status status;
	unsigned int count;

	status = json_list(list, key, 0, MAX_TENSORS, &count);
	if (status || !count)
		return status;
	image->tensors[side] = calloc(count, sizeof(*image->tensors[side]));
	if (!image->tensors[side])
		return fail_no_memory();
	image->num_tensors[side] = count;

	for (unsigned int i = 0; i < count; i++) {
		status = parse_tensor(image, side, i,
				      json_object_array_get_idx(list, i));
		if (status)
			return fail(status, "%s %u: %s", side_name(side), i,
				    tcim_last_error());
	}
	return TCIM_OK;
}

static enum tcim_status parse_relocation(const struct image *image,
					 const struct stage *stage,
					 struct json_object *json,
					 struct arg *arg)
{
	const char *base = json_text(json_object_array_get_idx(json, 0));
	size_t length = json_object_array_length(json);
	enum tcim_status status;
	uint64_t size, index;

	if (length == 2 && !strcmp(base, "weights")) {
		arg->base = ARG_WEIGHTS;
		size = stage->weights.size;
	} else if (length == 2 && !strcmp(base, "scratch")) {
		arg->base = ARG_SCRATCH;
		size = stage->scratch_size;
	} else if (length == 3 &&
		   (!strcmp(base, "input") || !strcmp(base, "output"))) {
		arg->base = ARG_TENSOR;
		arg->side = *base == 'i' ? TCIM_INPUT : TCIM_OUTPUT;
		status = json_number(json_object_array_get_idx(json, 1),
				     "the index", MAX_TENSORS, &index);
		if (status)
			return status;
		if (index >= image->num_tensors[arg->side])
			return fail_malformed("there is no %s %" PRIu64, base,
					      index);
		if (stage != &image->stages[image_stage_of(image, arg->side)])
			return fail_malformed("an %s belongs to another stage",
					      base);
		arg->index = index;
		size = image->tensors[arg->side][index].size;
	} else {
		return fail_malformed("unknown kind of relocation");
	}
	return json_number(json_object_array_get_idx(json, length - 1),
			   "the offset", size, &arg->value);
}

static enum tcim_status parse_code_range(const struct image *image,
					 struct json_object *range,
					 struct launch *launch)
{
	enum tcim_status status;
	unsigned int length;
	uint64_t size;

	status = json_list(range, "code", 2, 2, &length);
	if (status)
		return status;
	status = json_number(json_object_array_get_idx(range, 0),
			     "the code's offset", image->code.size,
			     &launch->code_offset);
	if (status)
		return status;
	status = json_number(json_object_array_get_idx(range, 1),
			     "the code's size", MAX_KERNEL_SIZE, &size);
	if (status)
		return status;
	if (!size || size > image->code.size - launch->code_offset)
		return fail_malformed(
			"the code is empty or reaches past its section");
	launch->code_size = size;
	return TCIM_OK;
}

static enum tcim_status read_opcode(const struct image *image,
				    struct launch *launch)
{
	uint8_t head[8] = { 0 };
	enum tcim_status status;

	launch->opcode = NO_OPCODE;
	if (launch->code_size < sizeof(head))
		return TCIM_OK;
	status = source_read(&image->source,
			     image->code.offset + launch->code_offset, head,
			     sizeof(head));
	launch->opcode = head[6] | head[7] << 8;
	return status;
}

static enum tcim_status parse_launch(const struct image *image,
				     const struct stage *stage,
				     struct json_object *json,
				     struct launch *launch)
{
	const char *name = json_text(json_member(json, "name"));
	struct json_object *args = json_member(json, "args");
	enum tcim_status status;

	launch->name = *name ? strdup(name) : NULL;
	if (*name && !launch->name)
		return fail_no_memory();
	status = parse_code_range(image, json_member(json, "code"), launch) ?:
			 read_opcode(image, launch);
	if (status)
		return status;
	status = json_list(args, "args", 0, MAX_ARGS, &launch->num_args);
	if (status || !launch->num_args)
		return status;
	launch->args = calloc(launch->num_args, sizeof(*launch->args));
	if (!launch->args)
		return fail_no_memory();

	for (unsigned int i = 0; i < launch->num_args; i++) {
		struct json_object *arg = json_object_array_get_idx(args, i);

		if (json_object_is_type(arg, json_type_array))
			status = parse_relocation(image, stage, arg,
						  &launch->args[i]);
		else
			status = json_number(arg, "a constant", INT64_MAX - 1,
					     &launch->args[i].value);
		if (status)
			return fail(status, "argument %u: %s", i,
				    tcim_last_error());
	}
	return TCIM_OK;
}

static enum tcim_status parse_launches(const struct image *image,
				       struct stage *stage,
				       struct json_object *list)
{
	enum tcim_status status;
	unsigned int count;

	status = json_list(list, "launches", 0, MAX_LAUNCHES, &count);
	if (status || !count)
		return status;
	stage->launches = calloc(count, sizeof(*stage->launches));
	if (!stage->launches)
		return fail_no_memory();
	stage->num_launches = count;

	for (unsigned int i = 0; i < count; i++) {
		status = parse_launch(image, stage,
				      json_object_array_get_idx(list, i),
				      &stage->launches[i]);
		if (status)
			return fail(status, "launch %u: %s", i,
				    tcim_last_error());
	}
	return TCIM_OK;
}

static enum tcim_status parse_hop(struct json_object *json, const char *key,
				  const struct stage *stage,
				  struct hop_range *hop)
{
	struct json_object *range = json_member(json, key);
	enum tcim_status status;
	unsigned int length;

	status = json_list(range, key, 2, 2, &length);
	if (!status)
		status = json_number(json_object_array_get_idx(range, 0),
				     "a hop's offset", stage->scratch_size,
				     &hop->offset);
	if (!status)
		status = json_number(json_object_array_get_idx(range, 1),
				     "a hop's size", MAX_TENSOR_SIZE,
				     &hop->size);
	if (!status &&
	    (!hop->size || hop->size > stage->scratch_size - hop->offset))
		return fail_malformed(
			"%s is empty or reaches past scratch memory", key);
	return status;
}

static enum tcim_status parse_stage(struct image *image, unsigned int index,
				    struct json_object *json)
{
	bool receives = index, sends = index + 1 < image->num_stages;
	struct stage *stage = &image->stages[index];
	enum tcim_status status;

	status = json_number(json_member(json, "scratch_size"), "scratch_size",
			     MAX_REGION_SIZE, &stage->scratch_size);
	if (!status)
		status = parse_launches(image, stage,
					json_member(json, "launches"));
	if (!status && receives)
		status = parse_hop(json, "receive", stage,
				   &stage->hops[TCIM_INPUT]);
	if (!status && sends)
		status = parse_hop(json, "send", stage,
				   &stage->hops[TCIM_OUTPUT]);
	if (status)
		return status;

	if (stage->num_launches < (unsigned int)receives + sends)
		return fail_malformed("it needs a launch for each of its hops");
	if (receives &&
	    stage->hops[TCIM_INPUT].size != stage[-1].hops[TCIM_OUTPUT].size)
		return fail_malformed(
			"it does not receive as much as the stage before sends");
	return TCIM_OK;
}

/* Needs the sections' sizes. description_free() cleans up after a failure too. */
enum tcim_status description_parse(struct image *image,
				   struct json_object *description)
{
	struct json_object *stages = json_member(description, "stages");
	enum tcim_status status;
	unsigned int count;

	status = parse_tensors(image, TCIM_INPUT, description);
	if (!status)
		status = parse_tensors(image, TCIM_OUTPUT, description);
	if (status)
		return status;
	if (image->num_stages == 1)
		return parse_stage(image, 0, description);

	status = json_list(stages, "stages", image->num_stages,
			   image->num_stages, &count);
	for (unsigned int i = 0; !status && i < count; i++) {
		status = parse_stage(image, i,
				     json_object_array_get_idx(stages, i));
		if (status)
			set_message("stage %u: %s", i, tcim_last_error());
	}
	return status;
}

void description_free(struct image *image)
{
	for (int side = TCIM_INPUT; side <= TCIM_OUTPUT; side++) {
		for (unsigned int i = 0; i < image->num_tensors[side]; i++)
			free((char *)image->tensors[side][i].name);
		free(image->tensors[side]);
	}
	for (unsigned int n = 0; n < image->num_stages; n++) {
		struct stage *stage = &image->stages[n];

		for (unsigned int i = 0; i < stage->num_launches; i++) {
			free(stage->launches[i].name);
			free(stage->launches[i].args);
		}
		free(stage->launches);
	}
}
