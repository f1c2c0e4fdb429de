// SPDX-License-Identifier: MIT
/*
 * libFuzzer target for the .npy reader. A file is refused with a message, or
 * gives an array that comes back the same from the writer and the reader.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "../../tools/run/npy.h"

static bool parse(const void *data, size_t size, struct npy_array *array)
{
	FILE *file = fmemopen((void *)data, size, "r");
	char error[NPY_ERROR_SIZE] = "";
	bool ok;

	assert(file);
	ok = npy_read(file, array, error);
	fclose(file);
	assert(ok ? array->size < size : *error && !array->data);
	return ok;
}

static void check_round_trip(const struct npy_array *array)
{
	struct npy_array again;
	size_t size;
	char *data;
	FILE *file = open_memstream(&data, &size);
	bool ok = file && npy_write(file, array) && !fclose(file) &&
		  parse(data, size, &again);

	assert(ok && again.dtype == array->dtype && again.rank == array->rank &&
	       again.size == array->size);
	assert(!memcmp(again.shape, array->shape,
		       array->rank * sizeof(*array->shape)));
	assert(!memcmp(again.data, array->data, array->size));
	free(again.data);
	free(data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct npy_array array;

	if (size && parse(data, size, &array)) {
		check_round_trip(&array);
		free(array.data);
	}
	return 0;
}
