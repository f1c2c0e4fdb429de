// SPDX-License-Identifier: MIT
/* What a module says about itself. */
#include <json-c/json.h>
#include <string.h>

#include "module.h"

/* No launch of a module needs a second core. */
#define CORES_NEEDED 1
#define JSON_VERSION 1

void tcim_module_query(const struct tcim_module *module,
		       struct tcim_module_info *info)
{
	const struct image *image = module->image;

	*info = (struct tcim_module_info){
		.model_version = image->model_version,
		.custom_msg = image->custom_msg,
		.num_cores = CORES_NEEDED,
	};
	for (unsigned int i = 0; i < image->num_stages; i++) {
		info->weights_size += image->stages[i].weights.size;
		info->scratch_size += image->stages[i].scratch_size;
	}
}

unsigned int tcim_module_chips(const struct tcim_module *module)
{
	return module->image->num_stages;
}

/* Each of these takes over @value, and clears @ok if the host has no memory. */
static void put(struct json_object *object, const char *key,
		struct json_object *value, bool *ok)
{
	if (!object || !value || json_object_object_add(object, key, value)) {
		json_object_put(value);
		*ok = false;
	}
}

static void append(struct json_object *list, struct json_object *value,
		   bool *ok)
{
	if (!list || !value || json_object_array_add(list, value)) {
		json_object_put(value);
		*ok = false;
	}
}

static struct json_object *describe_tensor(const struct tcim_tensor_info *info,
					   bool *ok)
{
	struct json_object *tensor = json_object_new_object();
	struct json_object *shape = json_object_new_array();
	const struct tcim_layout *layout = &info->layout;

	for (unsigned int i = 0; i < layout->rank; i++)
		append(shape, json_object_new_uint64(layout->shape[i]), ok);
	put(tensor, "name", json_object_new_string(info->name), ok);
	put(tensor, "dtype",
	    json_object_new_string(tcim_dtype_name(layout->dtype)), ok);
	put(tensor, "shape", shape, ok);
	put(tensor, "state", json_object_new_boolean(info->state), ok);
	return tensor;
}

static struct json_object *describe_side(const struct image *image,
					 enum tcim_side side, bool *ok)
{
	struct json_object *list = json_object_new_array();

	for (unsigned int i = 0; i < image->num_tensors[side]; i++)
		append(list, describe_tensor(&image->tensors[side][i], ok), ok);
	return list;
}

enum tcim_status tcim_module_describe(const struct tcim_module *module,
				      char **json)
{
	struct json_object *root = json_object_new_object();
	struct tcim_module_info info;
	const char *text = NULL;
	bool ok = true;
	char *copy;

	tcim_module_query(module, &info);
	put(root, "version", json_object_new_int(JSON_VERSION), &ok);
	put(root, "model_version", json_object_new_string(info.model_version),
	    &ok);
	put(root, "custom_msg", json_object_new_string(info.custom_msg), &ok);
	put(root, "core_num", json_object_new_uint64(info.num_cores), &ok);
	put(root, "chip_num", json_object_new_uint64(tcim_module_chips(module)),
	    &ok);
	put(root, "weights_size", json_object_new_uint64(info.weights_size),
	    &ok);
	put(root, "scratch_size", json_object_new_uint64(info.scratch_size),
	    &ok);
	put(root, "inputs", describe_side(module->image, TCIM_INPUT, &ok), &ok);
	put(root, "outputs", describe_side(module->image, TCIM_OUTPUT, &ok),
	    &ok);

	if (ok)
		text = json_object_to_json_string(root);
	copy = text ? strdup(text) : NULL;
	json_object_put(root);
	if (!copy)
		return fail_no_memory();
	*json = copy;
	return TCIM_OK;
}
