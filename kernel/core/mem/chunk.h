/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_CHUNK_H
#define M50_CORE_MEM_CHUNK_H

#include <linux/completion.h>

#include "bo.h"

/**
 * struct m50_chunk - One part of a blocking copy at a time.
 * @ref: The caller has a reference, and so has a queued @request.
 * @bo: The device buffer.
 * @source: A second one, if the copy is from that to @bo.
 * @request: The part that is under way.
 * @done: Completed at its end.
 * @status: Its outcome.
 * @caller: Who asked for it, for events.
 * @asked: When.
 * @leads: It is the first of the call, and no event has said so yet.
 * @pending: It was started, and has not been waited for.
 * @data: The caller's end of it.
 * @stage: Staging memory, or NULL.
 * @stage_map: Its mapping.
 * @pinned: The caller's pages, if they are sent directly.
 * @nr_pinned: How many there are.
 * @pinned_map: Their mapping.
 */
struct m50_chunk {
	struct m50_lazy_ref ref;
	struct m50_bo *bo;
	struct m50_bo *source;
	struct m50_dma_request request;
	struct completion done;
	int status;
	struct m50_caller caller;
	ktime_t asked;
	bool leads;
	bool pending;
	void __user *data;
	struct page *stage;
	struct m50_map stage_map;
	struct page **pinned;
	unsigned int nr_pinned;
	struct m50_map pinned_map;
};

u64 m50_chunk_generation(struct m50_bo *bo);
struct m50_chunk *m50_chunk_create(struct m50_bo *bo, struct m50_bo *source, bool leads);
int m50_chunk_alloc_stage(struct m50_chunk *chunk, u64 size);
void m50_chunk_unpin(struct m50_chunk *chunk);
int m50_chunk_start(struct m50_chunk *chunk, const struct m50_dma_request *request);
int m50_chunk_wait(struct m50_chunk *chunk);
void m50_chunk_put(struct m50_chunk *chunk);

#endif
