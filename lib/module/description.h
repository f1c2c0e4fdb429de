/* SPDX-License-Identifier: MIT */
/* A module's description: its tensors, stages and launches. */
#ifndef TCIM_MODULE_DESCRIPTION_H
#define TCIM_MODULE_DESCRIPTION_H

#include "image.h"

struct json_object;

enum tcim_status description_parse(struct image *image,
				   struct json_object *description);
void description_free(struct image *image);

#endif
