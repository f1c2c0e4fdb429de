// SPDX-License-Identifier: GPL-2.0-only
/*
 * Synchronous copies between a device buffer and the caller's memory, in chunks
 * whose staging overlaps with the DMA of the others.
 */

#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "chunk.h"
#include "copy.h"
#include "move.h"

#define M50_COPY_CHUNKS		4
#define M50_COPY_DIRECT_SIZE	SZ_2M
/* Shorter runs cost more in transfers than staging them does. */
#define M50_COPY_DIRECT_RUN	SZ_128K
/* Pinning pages in vain costs as much as staging them, so it is tried ever more rarely. */
#define M50_COPY_MAX_SKIP	SZ_64M

/*
 * What is left of a copy, and the generation of memory in which it began. Its source is
 * next pinned at the offset @next_pin, and if that is in vain, staged for @skip more bytes.
 */
struct m50_user_copy {
	struct m50_bo *bo;
	u64 offset;
	void __user *data;
	u64 size;
	bool to_chip;
	u64 generation;
	u64 next_pin;
	u64 skip;
};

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

/* Starts the next part of @copy. */
static int m50_copy_start(struct m50_user_copy *copy, struct m50_chunk *chunk)
{
	struct m50_map *map = &chunk->stage_map;
	u64 size;
	int ret;

	if (copy->to_chip && copy->offset >= copy->next_pin) {
		copy->next_pin = copy->offset + M50_COPY_DIRECT_SIZE -
				 (unsigned long)copy->data % M50_COPY_DIRECT_SIZE;
		if (m50_chunk_pin(chunk, copy)) {
			map = &chunk->pinned_map;
			copy->skip = 0;
		} else {
			copy->next_pin += copy->skip;
			copy->skip = min_t(u64, 2 * copy->skip + M50_COPY_DIRECT_SIZE,
					   M50_COPY_MAX_SKIP);
		}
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

	ret = m50_chunk_start(chunk, &(struct m50_dma_request){
		.copy = { .map = map, .chip = copy->bo->node.start + copy->offset, .size = size },
		.to_chip = copy->to_chip,
	});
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
	if (m50_chunk_generation(copy->bo) != copy->generation)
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
	int ret = 0;

	for (turn = 0; copy.size && !ret; turn = (turn + 1) % M50_COPY_CHUNKS) {
		chunks[turn] = chunks[turn] ?: m50_chunk_create(copy.bo, NULL, !turn);
		if (!chunks[turn])
			ret = -ENOMEM;
		else if (fatal_signal_pending(current))
			ret = -EINTR;
		else
			ret = m50_copy_finish(&copy, chunks[turn]) ?:
			      m50_copy_start(&copy, chunks[turn]);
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
		copy.generation = m50_chunk_generation(bo);
		ret = m50_copy_run(copy);
		if (!ret && size == bo->size)
			ret = m50_bo_validate(bo, copy.generation);
	} while (ret == -ESTALE);
	return ret;
}

int m50_copy_out(struct m50_bo *bo, u64 offset, void __user *data, u64 size)
{
	struct m50_user_copy copy = { bo, offset, data, size, false };
	int ret;

	do {
		copy.generation = m50_chunk_generation(bo);
		if (m50_bo_lost(bo))
			return -ESTALE;
		ret = m50_copy_run(copy);
	} while (ret == -ESTALE && bo->backing);
	return ret;
}

/* Clears all of a new buffer's memory, and makes it valid. */
int m50_copy_zeroes(struct m50_bo *bo)
{
	int ret;

	do {
		ret = m50_move_fill(bo, 0, bo->node.size, 0);
	} while (ret == -ESTALE);
	return ret;
}
