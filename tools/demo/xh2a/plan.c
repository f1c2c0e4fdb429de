// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"

static bool read_parts(struct plan *plan, FILE *file)
{
	struct plan_header *header = &plan->header;

	if (fread(header, sizeof(*header), 1, file) != 1 ||
	    memcmp(header->magic, PLAN_MAGIC, sizeof(header->magic)) != 0 ||
	    header->kernel_count > PLAN_MAX_KERNELS || !header->input_size ||
	    !header->output_size)
		return false;
	for (uint64_t i = 0; i < header->kernel_count; i++)
		if (fread(&plan->kernels[i], sizeof(*plan->kernels), 1, file) !=
			    1 ||
		    plan->kernels[i].params.count > PLAN_MAX_ARGS)
			return false;
	plan->image = malloc(header->image_size);
	return plan->image &&
	       fread(plan->image, header->image_size, 1, file) == 1;
}

void plan_read(struct plan *plan, const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	if (!read_parts(plan, file))
		errx(1,
		     "%s is not a whole plan of at most %d kernels; tools/demo/plan.py makes one",
		     path, PLAN_MAX_KERNELS);
	fclose(file);
}
