// SPDX-License-Identifier: MIT
/* Reading the inputs, matching them to the module, and shaping the outputs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static bool check_count(const struct options *options,
			const struct tcim_module *module, enum tcim_side side)
{
	const char *kind = side == TCIM_INPUT ? "input" : "output";
	unsigned int wanted = tcim_module_count(module, side);
	unsigned int given = side == TCIM_INPUT ? options->inputs.count :
						  options->outputs.count;
	char names[1024] = "";

	if (given == wanted || (side == TCIM_OUTPUT && !given))
		return true;
	for (unsigned int i = 0; i < wanted; i++)
		snprintf(names + strlen(names), sizeof(names) - strlen(names),
			 "%s'%s'%s", i ? ", " : " (",
			 tcim_module_tensor(module, side, i)->name,
			 i + 1 == wanted ? ")" : "");
	return complain("%s has %u %s%s%s, but --%s names %u file%s",
			options->model, wanted, kind, wanted == 1 ? "" : "s",
			names, kind, given, given == 1 ? "" : "s");
}

static bool read_array(const char *path, struct npy_array *array)
{
	FILE *file = fopen(path, "rbe");
	char error[NPY_ERROR_SIZE];
	bool ok;

	if (!file)
		return complain("%s: cannot open it: %s", path,
				strerror(errno));
	ok = npy_read(file, array, error);
	fclose(file);
	return ok || complain("%s: %s", path, error);
}

/* Whether the last @count sizes of the two are the same. */
static bool same_tail(const struct npy_array *array,
		      const struct tcim_layout *layout, unsigned int count)
{
	return !memcmp(array->shape + array->rank - count,
		       layout->shape + layout->rank - count,
		       count * sizeof(uint64_t));
}

/*
 * How many tensors @array holds, along a new first axis or along the tensor's
 * own; 0 if it has another shape.
 */
static uint64_t count_rows(const struct npy_array *array,
			   const struct tcim_layout *layout)
{
	unsigned int rank = layout->rank;

	if (array->rank == rank + 1 && same_tail(array, layout, rank))
		return array->shape[0];
	if (array->rank != rank)
		return 0;
	if (same_tail(array, layout, rank))
		return 1;
	if (same_tail(array, layout, rank - 1) && layout->shape[0] &&
	    array->shape[0] % layout->shape[0] == 0)
		return array->shape[0] / layout->shape[0];
	return 0;
}

static bool match_input(struct batch *batch, bool batched, const char *path,
			const struct npy_array *array,
			const struct tcim_tensor_info *tensor)
{
	char given[NPY_SHAPE_TEXT_SIZE], wanted[NPY_SHAPE_TEXT_SIZE];
	const struct tcim_layout *layout = &tensor->layout;
	uint64_t rows = count_rows(array, layout);

	if (array->dtype != layout->dtype)
		return complain(
			"%s: its type is %s, but the input '%s' is %s; convert it with astype",
			path, tcim_dtype_name(array->dtype), tensor->name,
			tcim_dtype_name(layout->dtype));
	if (rows == 1 && array->rank == layout->rank)
		return true;

	if (!rows || !batched)
		return complain(
			"%s: its shape is %s, but the input '%s' has the shape %s%s",
			path, npy_shape_text(array->shape, array->rank, given),
			tensor->name,
			npy_shape_text(layout->shape, layout->rank, wanted),
			rows ? "; add --batch to run each row in turn" :
			batched ?
			       "; --batch needs one or more whole rows of that" :
			       "");
	if (!tensor->size)
		return complain("%s: an empty input cannot have rows", path);
	if (batch->rows && batch->rows != rows)
		return complain(
			"%s: it has %zu rows, but an earlier input has %zu",
			path, (size_t)rows, batch->rows);
	batch->rows = rows;
	return true;
}

static bool shape_output(struct npy_array *array, size_t rows, bool new_axis,
			 const struct tcim_tensor_info *tensor)
{
	const struct tcim_layout *layout = &tensor->layout;
	bool overflow;

	new_axis |= rows > 1 && !layout->rank;
	array->dtype = layout->dtype;
	array->rank = layout->rank + new_axis;
	array->shape[0] = 1;
	memcpy(array->shape + new_axis, layout->shape,
	       layout->rank * sizeof(uint64_t));
	overflow =
		__builtin_mul_overflow(array->shape[0], rows, &array->shape[0]);

	if (overflow || !npy_measure(array))
		return complain(
			"the output '%s' would pass the limit of %llu GiB; use fewer rows",
			tensor->name, NPY_MAX_SIZE >> 30);
	array->data = malloc(array->size + 1);
	return array->data || complain("out of memory");
}

/* batch_free() cleans up after a failure too. */
bool batch_read(struct batch *batch, const struct options *options,
		const struct tcim_module *module)
{
	unsigned int inputs = tcim_module_count(module, TCIM_INPUT);
	unsigned int outputs = tcim_module_count(module, TCIM_OUTPUT);
	bool new_axis = false;

	if (!check_count(options, module, TCIM_INPUT) ||
	    !check_count(options, module, TCIM_OUTPUT))
		return false;
	batch->inputs = calloc(inputs + 1, sizeof(*batch->inputs));
	batch->outputs = calloc(outputs + 1, sizeof(*batch->outputs));
	if (!batch->inputs || !batch->outputs)
		return complain("out of memory");
	batch->num_inputs = inputs;
	batch->num_outputs = outputs;

	for (unsigned int i = 0; i < inputs; i++) {
		const struct tcim_tensor_info *tensor =
			tcim_module_tensor(module, TCIM_INPUT, i);
		struct npy_array *array = &batch->inputs[i];
		const char *path = options->inputs.at[i];

		if (!read_array(path, array) ||
		    !match_input(batch, options->batch, path, array, tensor))
			return false;
		new_axis |= array->rank > tensor->layout.rank;
	}
	if (!batch->rows)
		batch->rows = 1;

	for (unsigned int i = 0; i < outputs; i++)
		if (!shape_output(&batch->outputs[i], batch->rows, new_axis,
				  tcim_module_tensor(module, TCIM_OUTPUT, i)))
			return false;
	return true;
}

void batch_free(struct batch *batch)
{
	for (unsigned int i = 0; i < batch->num_inputs; i++)
		free(batch->inputs[i].data);
	for (unsigned int i = 0; i < batch->num_outputs; i++)
		free(batch->outputs[i].data);
	free(batch->inputs);
	free(batch->outputs);
}
