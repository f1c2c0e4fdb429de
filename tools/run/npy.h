/* SPDX-License-Identifier: MIT */
/* NumPy's .npy files. */
#ifndef NPY_H
#define NPY_H

#include <stdio.h>
#include <tcim/tcim.h>

/* One more than a tensor has, for the rows of a batch. */
#define NPY_MAX_RANK (TCIM_MAX_RANK + 1)
#define NPY_MAX_HEADER 65535
#define NPY_MAX_SIZE (16ULL << 30)

#define NPY_ERROR_SIZE 200
#define NPY_SHAPE_TEXT_SIZE (4 + 22 * NPY_MAX_RANK)

/* Dense, row-major and little-endian. */
struct npy_array {
	enum tcim_dtype dtype;
	unsigned int rank;
	uint64_t shape[NPY_MAX_RANK];
	size_t size;
	char *data;
};

/* The file is untrusted. The caller frees the data. A failure fills in @error. */
bool npy_read(FILE *file, struct npy_array *array, char error[NPY_ERROR_SIZE]);

/* A failure leaves errno set. */
bool npy_write(FILE *file, const struct npy_array *array);

/* Sets the size from the type and shape. Fails past NPY_MAX_SIZE. */
bool npy_measure(struct npy_array *array);

/* Writes a shape as Python does, and returns @text. */
const char *npy_shape_text(const uint64_t *shape, unsigned int rank,
			   char text[NPY_SHAPE_TEXT_SIZE]);

#endif
