// SPDX-License-Identifier: GPL-2.0-only
/*
 * Synchronous copies between a device buffer and the caller's memory, in chunks
 * whose staging overlaps with the DMA of the others.
 *
 * A caller can be killed, or told of a failed chip, while a channel still runs.
 * So a chunk holds both of its ends, and DMA never writes to the caller's pages.
 */

#include <linux/completion.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "copy.h"
#include "m50_events.h"

#define M50_COPY_CHUNKS		4
#define M50_COPY_STAGE_SIZE	SZ_256K
#define M50_COPY_DIRECT_SIZE	SZ_2M
/* Shorter runs cost more in transfers than staging them does. */
#define M50_COPY_DIRECT_RUN	SZ_128K

/**
 * struct m50_chunk - One part of a copy at a time.
 * @ref: The caller has a reference, and so has a queued @request.
 * @bo: The device buffer.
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

/* What is left of a copy, and the generation of memory in which it began. */
struct m50_user_copy {
	struct m50_bo *bo;
	u64 offset;
	void __user *data;
	u64 size;
	bool to_chip;
	u64 generation;
};

static u64 m50_copy_generation(struct m50_bo *bo)
{
	struct m50_base *base = bo->memory->base;

	guard(m50_lock)(&base->lock);
	return base->generation;
}

static void m50_chunk_unpin(struct m50_chunk *chunk)
{
	m50_map_fini(&chunk->pinned_map);
	unpin_user_pages(chunk->pinned, chunk->nr_pinned);
	chunk->nr_pinned = 0;
}

static void m50_chunk_free(struct m50_lazy_ref *ref)
{
	struct m50_chunk *chunk = container_of(ref, struct m50_chunk, ref);

	m50_chunk_unpin(chunk);
	kfree(chunk->pinned);
	m50_map_fini(&chunk->stage_map);
	if (chunk->stage)
		put_page(chunk->stage);
	drm_gem_object_put(&chunk->bo->base);
	kfree(chunk);
}

static struct m50_chunk *m50_chunk_create(struct m50_bo *bo, bool leads)
{
	struct m50_chunk *chunk = kzalloc(sizeof(*chunk), GFP_KERNEL_ACCOUNT);

	if (!chunk)
		return NULL;
	m50_lazy_ref_init(&chunk->ref, m50_chunk_free);
	init_completion(&chunk->done);
	drm_gem_object_get(&bo->base);
	chunk->bo = bo;
	chunk->leads = leads;
	chunk->caller = m50_current_caller();
	return chunk;
}

static int m50_chunk_done(struct m50_dma_request *request, int status)
{
	struct m50_chunk *chunk = container_of(request, struct m50_chunk, request);

	chunk->status = status;
	m50_lazy_ref_put_locked(chunk->bo->memory->base, &chunk->ref);
	complete(&chunk->done);
	return 0;
}

static const struct m50_caller *m50_chunk_describe(struct m50_dma_request *request,
						   struct drm_m50_event *event)
{
	struct m50_chunk *chunk = container_of(request, struct m50_chunk, request);

	event->submit_ns = chunk->asked;
	event->first = chunk->leads;
	chunk->leads = false;
	return &chunk->caller;
}

static const struct m50_dma_request_ops m50_chunk_ops = {
	.done = m50_chunk_done,
	.describe = m50_chunk_describe,
};

static int m50_chunk_start(struct m50_chunk *chunk, struct m50_map *map, u64 offset, u64 size,
			   bool to_chip)
{
	struct m50_memory *memory = chunk->bo->memory;
	struct m50_base *base = memory->base;

	guard(m50_lock)(&base->lock);
	if (base->mode == M50_MODE_DEAD)
		return base->dead_error;

	chunk->request = (struct m50_dma_request){
		.ops = &m50_chunk_ops,
		.ref = &chunk->ref,
		.copy = { .map = map, .chip = chunk->bo->node.start + offset, .size = size },
		.to_chip = to_chip,
	};
	base->stats.direct_bytes += map == &chunk->pinned_map ? size : 0;
	base->stats.staged_bytes += map == &chunk->stage_map ? size : 0;
	chunk->asked = ktime_get();
	chunk->pending = true;
	refcount_inc(&chunk->ref.count);
	m50_dma_queue(memory->dma, &chunk->request);
	m50_dma_issue(memory->dma);
	return 0;
}

static int m50_chunk_wait(struct m50_chunk *chunk)
{
	if (wait_for_completion_state(&chunk->done, TASK_KILLABLE | TASK_FREEZABLE))
		return -EINTR;
	chunk->pending = false;
	chunk->leads = false;
	return chunk->status;
}

static void m50_chunk_put(struct m50_chunk *chunk)
{
	struct m50_base *base = chunk->bo->memory->base;

	if (!chunk->pending)
		return m50_lazy_ref_put(&chunk->ref);

	/* Under the lock, so that it is not freed while m50_chunk_done() is at it. */
	guard(m50_lock)(&base->lock);
	m50_dma_cut_short(&chunk->request);
	m50_lazy_ref_put_locked(base, &chunk->ref);
}

/* Takes as much of @size as it can get in one piece without effort. */
static int m50_chunk_alloc_stage(struct m50_chunk *chunk, u64 size)
{
	struct m50_maps *maps = &chunk->bo->memory->maps;
	gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_COMP | __GFP_ZERO | m50_maps_zone(maps);
	unsigned int order = get_order(min_t(u64, size, M50_COPY_STAGE_SIZE)) + 1, i;
	struct page *pages[DIV_ROUND_UP(M50_COPY_STAGE_SIZE, PAGE_SIZE)];

	while (!chunk->stage && --order)
		chunk->stage = alloc_pages(gfp | __GFP_NORETRY | __GFP_NOWARN, order);
	chunk->stage = chunk->stage ?: alloc_page(gfp);
	if (!chunk->stage)
		return -ENOMEM;

	for (i = 0; i < BIT(order); i++)
		pages[i] = pfn_to_page(page_to_pfn(chunk->stage) + i);
	return m50_map_pages(maps, &chunk->stage_map, pages, 0, PAGE_SIZE << order,
			     DMA_BIDIRECTIONAL);
}

/* Returns whether the next bytes of the source are now mapped, in runs worth sending directly. */
static bool m50_chunk_pin(struct m50_chunk *chunk, const struct m50_user_copy *copy)
{
	struct m50_maps *maps = &chunk->bo->memory->maps;
	unsigned long start = untagged_addr((unsigned long)copy->data);
	size_t size = min_t(u64, copy->size, M50_COPY_DIRECT_SIZE - start % M50_COPY_DIRECT_SIZE);
	int count = PFN_UP(offset_in_page(start) + size), pinned;

	if (size < M50_COPY_DIRECT_RUN)
		return false;
	if (!chunk->pinned)
		chunk->pinned = kcalloc(M50_COPY_DIRECT_SIZE / PAGE_SIZE, sizeof(*chunk->pinned),
					GFP_KERNEL_ACCOUNT);
	if (!chunk->pinned)
		return false;

	pinned = pin_user_pages_fast(start & PAGE_MASK, count, 0, chunk->pinned);
	chunk->nr_pinned = max(pinned, 0);
	if (pinned == count && m50_maps_reach(maps, chunk->pinned, count) &&
	    !m50_map_pages(maps, &chunk->pinned_map, chunk->pinned, offset_in_page(start), size,
			   DMA_TO_DEVICE) &&
	    size / chunk->pinned_map.count >= M50_COPY_DIRECT_RUN)
		return true;

	m50_chunk_unpin(chunk);
	return false;
}

/* Starts the next part of @copy. The source is pinned again only at @next_pin. */
static int m50_copy_start(struct m50_user_copy *copy, struct m50_chunk *chunk, u64 *next_pin)
{
	struct m50_map *map = &chunk->stage_map;
	u64 size;
	int ret;

	if (copy->to_chip && copy->offset >= *next_pin) {
		*next_pin = copy->offset + M50_COPY_DIRECT_SIZE -
			    (unsigned long)copy->data % M50_COPY_DIRECT_SIZE;
		if (m50_chunk_pin(chunk, copy))
			map = &chunk->pinned_map;
	}
	if (!map->size) {
		ret = m50_chunk_alloc_stage(chunk, copy->size);
		if (ret)
			return ret;
	}

	size = min(copy->size, map->size);
	if (copy->to_chip && !chunk->nr_pinned &&
	    copy_from_user(page_address(chunk->stage), copy->data, size))
		return -EFAULT;

	ret = m50_chunk_start(chunk, map, copy->offset, size, copy->to_chip);
	chunk->data = copy->data;
	copy->offset += size;
	copy->data += size;
	copy->size -= size;
	return ret;
}

static int m50_copy_finish(const struct m50_user_copy *copy, struct m50_chunk *chunk)
{
	int ret;

	if (!chunk || !chunk->pending)
		return 0;
	ret = m50_chunk_wait(chunk);
	if (ret)
		return ret;

	m50_chunk_unpin(chunk);
	if (m50_copy_generation(copy->bo) != copy->generation)
		return -ESTALE;
	if (!copy->to_chip &&
	    copy_to_user(chunk->data, page_address(chunk->stage), chunk->request.copy.size))
		return -EFAULT;
	return 0;
}

/* Gives -ESTALE if device memory is lost on the way. */
static int m50_copy_run(struct m50_user_copy copy)
{
	struct m50_chunk *chunks[M50_COPY_CHUNKS] = {};
	unsigned int turn, i;
	u64 next_pin = 0;
	int ret = 0;

	for (turn = 0; copy.size && !ret; turn = (turn + 1) % M50_COPY_CHUNKS) {
		chunks[turn] = chunks[turn] ?: m50_chunk_create(copy.bo, !turn);
		if (!chunks[turn])
			ret = -ENOMEM;
		else if (fatal_signal_pending(current))
			ret = -EINTR;
		else
			ret = m50_copy_finish(&copy, chunks[turn]) ?:
			      m50_copy_start(&copy, chunks[turn], &next_pin);
		cond_resched();
	}

	for (i = 0; i < M50_COPY_CHUNKS; i++) {
		struct m50_chunk *chunk = chunks[(turn + i) % M50_COPY_CHUNKS];

		if (!chunk)
			continue;
		/* A write that failed must not land on top of the caller's next one. */
		if (ret && chunk->pending)
			m50_chunk_wait(chunk);
		ret = ret ?: m50_copy_finish(&copy, chunk);
		m50_chunk_put(chunk);
	}
	return ret;
}

/* A write that a loss of memory overtakes starts again. */
int m50_copy_in(struct m50_bo *bo, u64 offset, void __user *data, u64 size)
{
	struct m50_user_copy copy = { bo, offset, data, size, true };
	int ret;

	do {
		copy.generation = m50_copy_generation(bo);
		ret = m50_copy_run(copy);
		if (!ret && size == bo->size)
			ret = m50_bo_validate(bo, copy.generation);
	} while (ret == -ESTALE);
	return ret;
}

int m50_copy_out(struct m50_bo *bo, u64 offset, void __user *data, u64 size)
{
	struct m50_user_copy copy = { bo, offset, data, size, false, m50_copy_generation(bo) };

	return m50_bo_lost(bo) ? -ESTALE : m50_copy_run(copy);
}

/* Clears all of a new buffer's memory, and makes it valid. */
int m50_copy_zeroes(struct m50_bo *bo)
{
	struct m50_chunk *chunk = m50_chunk_create(bo, true);
	int ret;

	if (!chunk)
		return -ENOMEM;

	do {
		u64 generation = m50_copy_generation(bo);

		ret = m50_chunk_start(chunk, &bo->memory->zeroes, 0, bo->node.size, true) ?:
		      m50_chunk_wait(chunk) ?: m50_bo_validate(bo, generation);
	} while (ret == -ESTALE);

	m50_chunk_put(chunk);
	return ret;
}
