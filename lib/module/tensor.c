// SPDX-License-Identifier: MIT
/* Element types and layouts. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tensor.h"

#define LAYOUT_TEXT_SIZE (16 + 22 * TCIM_MAX_RANK)

static const struct {
	const char *tag; /* in a module file */
	const char *name;
	size_t size;
} dtypes[] = {
	[TCIM_INT8] = { "I8", "int8", 1 },
	[TCIM_UINT8] = { "U8", "uint8", 1 },
	[TCIM_INT16] = { "I16", "int16", 2 },
	[TCIM_UINT16] = { "U16", "uint16", 2 },
	[TCIM_INT32] = { "I32", "int32", 4 },
	[TCIM_UINT32] = { "U32", "uint32", 4 },
	[TCIM_FLOAT16] = { "F16", "float16", 2 },
	[TCIM_FLOAT32] = { "F32", "float32", 4 },
};

const char *tcim_dtype_name(enum tcim_dtype dtype)
{
	return dtype < ARRAY_SIZE(dtypes) ? dtypes[dtype].name : "unknown";
}

size_t tcim_dtype_size(enum tcim_dtype dtype)
{
	return dtype < ARRAY_SIZE(dtypes) ? dtypes[dtype].size : 0;
}

bool dtype_from_tag(const char *tag, enum tcim_dtype *dtype)
{
	for (size_t i = 0; i < ARRAY_SIZE(dtypes); i++) {
		if (!strcmp(tag, dtypes[i].tag)) {
			*dtype = i;
			return true;
		}
	}
	return false;
}

const char *side_name(enum tcim_side side)
{
	return side == TCIM_INPUT ? "input" : "output";
}

static const char *layout_text(const struct tcim_layout *layout, char *text)
{
	char *end = text + sprintf(text, "%s[", tcim_dtype_name(layout->dtype));

	for (unsigned int i = 0; i < layout->rank; i++)
		end += sprintf(end, "%s%" PRIu64, i ? ", " : "",
			       layout->shape[i]);
	sprintf(end, "]");
	return text;
}

static bool layout_equal(const struct tcim_layout *a,
			 const struct tcim_layout *b)
{
	return a->dtype == b->dtype && a->rank == b->rank &&
	       !memcmp(a->shape, b->shape, a->rank * sizeof(a->shape[0]));
}

/* Checks the caller's memory, and its @layout if given, against @tensor. */
enum tcim_status tensor_check(const struct tcim_tensor_info *tensor,
			      const struct tcim_layout *layout,
			      const void *data, size_t size)
{
	char wanted[LAYOUT_TEXT_SIZE], given[LAYOUT_TEXT_SIZE];

	if (layout && layout->rank > TCIM_MAX_RANK)
		return fail(TCIM_INVALID_ARGUMENT,
			    "the rank is %u, but the limit is %u", layout->rank,
			    TCIM_MAX_RANK);
	if (layout && !layout_equal(layout, &tensor->layout))
		return fail(TCIM_INVALID_ARGUMENT, "'%s' is %s, not %s",
			    tensor->name, layout_text(&tensor->layout, wanted),
			    layout_text(layout, given));
	if (size != tensor->size)
		return fail(TCIM_INVALID_ARGUMENT,
			    "'%s' is %s, which has %zu bytes, not %zu",
			    tensor->name, layout_text(&tensor->layout, wanted),
			    tensor->size, size);
	if (size && !data)
		return fail(TCIM_INVALID_ARGUMENT, "the data for '%s' is NULL",
			    tensor->name);
	return TCIM_OK;
}
