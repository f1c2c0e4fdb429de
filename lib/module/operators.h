/* SPDX-License-Identifier: MIT */
/* Naming a module's kernels in the timeline. */
#ifndef TCIM_MODULE_OPERATORS_H
#define TCIM_MODULE_OPERATORS_H

#include "image.h"

/* @kernels are those of @stage's launches. Does nothing unless a recording runs. */
void operators_announce(const struct image *image, const struct stage *stage,
			const struct tcim_kernel *kernels);

#endif
