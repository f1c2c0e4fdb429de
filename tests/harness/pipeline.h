/* SPDX-License-Identifier: MIT */
/* Linked jobs that pass a block from the host along a chain of chips, and back. */
#ifndef M50_PIPELINE_H
#define M50_PIPELINE_H

#include "harness.h"

struct pipeline {
	int size;
	struct stream streams[MAX_CHIPS];
	struct job *jobs[MAX_CHIPS];
	struct drm_m50_linked_job members[MAX_CHIPS];
	struct bo in, out;
	uint64_t runs;
};

/* @chips go from left to right. The jobs run on core 0, and load themselves. */
struct pipeline *pipeline_new(const int *chips, int size, uint64_t bytes,
			      uint32_t timeout_ms);
/* Submits a new block, with these M50_SUBMIT_* flags for each member. */
int pipeline_try(struct pipeline *pipeline, uint32_t flags);
/* Waits and acknowledges. Checks that all members agree, and the block if they succeed. */
int pipeline_finish(struct pipeline *pipeline);
int pipeline_run(struct pipeline *pipeline);
struct drm_m50_wait pipeline_result(struct pipeline *pipeline, int member);

/* Once training is over. */
struct drm_m50_links chip_links(int chip);

#endif
