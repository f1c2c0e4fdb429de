/* SPDX-License-Identifier: MIT */
/* Element types and shapes. Include <tcim/tcim.h>. */
#ifndef TCIM_TENSOR_H
#define TCIM_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * enum tcim_dtype - Element types, with the vendor's values.
 * @TCIM_INT8: int8_t.
 * @TCIM_UINT8: uint8_t.
 * @TCIM_INT16: int16_t.
 * @TCIM_UINT16: uint16_t.
 * @TCIM_INT32: int32_t.
 * @TCIM_UINT32: uint32_t.
 * @TCIM_FLOAT16: IEEE 754 half precision.
 * @TCIM_FLOAT32: float.
 */
enum tcim_dtype {
	TCIM_INT8,
	TCIM_UINT8,
	TCIM_INT16,
	TCIM_UINT16,
	TCIM_INT32,
	TCIM_UINT32,
	TCIM_FLOAT16,
	TCIM_FLOAT32,
};

/**
 * tcim_dtype_name() - A type as NumPy spells it, such as "float32".
 * @dtype: The type. An unknown one is named "unknown".
 */
const char *tcim_dtype_name(enum tcim_dtype dtype);

/**
 * tcim_dtype_size() - Bytes of one element.
 * @dtype: The type. An unknown one has the size 0.
 */
size_t tcim_dtype_size(enum tcim_dtype dtype);

#define TCIM_MAX_RANK 8

/**
 * struct tcim_layout - Type and shape of a dense, row-major, little-endian tensor.
 * @dtype: The element type.
 * @rank: How many sizes @shape has.
 * @shape: The sizes, outermost first.
 */
struct tcim_layout {
	enum tcim_dtype dtype;
	unsigned int rank;
	uint64_t shape[TCIM_MAX_RANK];
};

/**
 * struct tcim_tensor_info - An input or output of a module.
 * @name: Its name, in UTF-8.
 * @layout: Its type and shape.
 * @size: Its bytes.
 * @state: An input that runs update in place, on the device. It starts as zeros.
 *
 * Only the library allocates one, and it may grow at its end.
 */
struct tcim_tensor_info {
	const char *name;
	struct tcim_layout layout;
	size_t size;
	bool state;
};

#ifdef __cplusplus
}
#endif

#endif /* TCIM_TENSOR_H */
