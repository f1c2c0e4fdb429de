// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parts of copies that a caller waits for.
 *
 * A caller can be killed, or told of a failed chip, while a channel still runs.
 * So a chunk holds both of its ends, and DMA never writes to the caller's pages.
 */

#include <linux/mm.h>

#include "chunk.h"
#include "m50_events.h"

/*
 * A long copy repays the larger stages, which need fewer transfers and interrupts. Where
 * DMA is bounced, they would only use up the host's pool.
 */
#define M50_CHUNK_STAGE_SIZE	SZ_256K
#define M50_CHUNK_LARGE_STAGE	SZ_1M
#define M50_CHUNK_LONG_COPY	SZ_16M

u64 m50_chunk_generation(struct m50_bo *bo)
{
	struct m50_base *base = bo->memory->base;

	guard(m50_lock)(&base->lock);
	return base->generation;
}

void m50_chunk_unpin(struct m50_chunk *chunk)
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
	if (chunk->source)
		drm_gem_object_put(&chunk->source->base);
	kfree(chunk);
}

struct m50_chunk *m50_chunk_create(struct m50_bo *bo, struct m50_bo *source, bool leads)
{
	struct m50_chunk *chunk = kzalloc(sizeof(*chunk), GFP_KERNEL_ACCOUNT);

	if (!chunk)
		return NULL;
	m50_lazy_ref_init(&chunk->ref, m50_chunk_free);
	init_completion(&chunk->done);
	drm_gem_object_get(&bo->base);
	if (source)
		drm_gem_object_get(&source->base);
	chunk->bo = bo;
	chunk->source = source;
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

/* @request says what to copy, and which way. */
int m50_chunk_start(struct m50_chunk *chunk, const struct m50_dma_request *request)
{
	const struct m50_copy *copy = &request->copy;
	struct m50_memory *memory = chunk->bo->memory;
	struct m50_base *base = memory->base;

	guard(m50_lock)(&base->lock);
	if (base->mode == M50_MODE_DEAD)
		return base->dead_error;

	chunk->request = *request;
	chunk->request.ops = &m50_chunk_ops;
	chunk->request.ref = &chunk->ref;
	base->stats.direct_bytes += copy->map == &chunk->pinned_map ? copy->size : 0;
	base->stats.staged_bytes += copy->map == &chunk->stage_map ? copy->size : 0;
	chunk->asked = ktime_get();
	chunk->pending = true;
	refcount_inc(&chunk->ref.count);
	m50_dma_queue(memory->dma, &chunk->request);
	m50_dma_issue(memory->dma);
	return 0;
}

int m50_chunk_wait(struct m50_chunk *chunk)
{
	if (wait_for_completion_state(&chunk->done, TASK_KILLABLE | TASK_FREEZABLE))
		return -EINTR;
	chunk->pending = false;
	/* What system DMA hands back has had no event. */
	chunk->leads &= chunk->status == -EAGAIN;
	return chunk->status;
}

void m50_chunk_put(struct m50_chunk *chunk)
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
int m50_chunk_alloc_stage(struct m50_chunk *chunk, u64 size)
{
	struct m50_maps *maps = &chunk->bo->memory->maps;
	gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_COMP | __GFP_ZERO | m50_maps_zone(maps);
	bool large = size >= M50_CHUNK_LONG_COPY && m50_maps_fit(maps, M50_CHUNK_LARGE_STAGE);
	u64 most = large ? M50_CHUNK_LARGE_STAGE : M50_CHUNK_STAGE_SIZE;
	unsigned int order = get_order(min(size, most)) + 1, i;
	struct page **pages;
	int ret;

	while (!chunk->stage && --order)
		chunk->stage = alloc_pages(gfp | __GFP_NORETRY | __GFP_NOWARN, order);
	chunk->stage = chunk->stage ?: alloc_page(gfp);
	if (!chunk->stage)
		return -ENOMEM;

	pages = kmalloc_array(BIT(order), sizeof(*pages), GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	for (i = 0; i < BIT(order); i++)
		pages[i] = pfn_to_page(page_to_pfn(chunk->stage) + i);
	ret = m50_map_pages(maps, &chunk->stage_map, pages, 0, PAGE_SIZE << order,
			    DMA_BIDIRECTIONAL);
	kfree(pages);
	return ret;
}
