/* SPDX-License-Identifier: MIT */
/* Element types and layouts. */
#ifndef TCIM_MODULE_TENSOR_H
#define TCIM_MODULE_TENSOR_H

#include <tcim/module.h>

#include "../shim/status.h"

const char *side_name(enum tcim_side side);
bool dtype_from_tag(const char *tag, enum tcim_dtype *dtype);
enum tcim_status tensor_check(const struct tcim_tensor_info *tensor,
			      const struct tcim_layout *layout,
			      const void *data, size_t size);

#endif
