/* SPDX-License-Identifier: MIT */
/* Naming a module's kernels, for a hang and for the timeline. */
#ifndef TCIM_MODULE_OPERATORS_H
#define TCIM_MODULE_OPERATORS_H

#include <tcim/launch.h>

#include "image.h"

/* @kernels are those of @stage's launches, of which there are some. */
void operators_announce(const struct image *image, const struct stage *stage,
			const struct tcim_kernel *kernels);

#endif
