// SPDX-License-Identifier: GPL-2.0-only
/*
 * Blocking copies and fills within one chip. System DMA does them where it can. What it
 * cannot reach, or hands back with -EAGAIN, goes through the host.
 */

#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "chunk.h"
#include "hw/sysdma.h"
#include "move.h"

/* One PCI Express lane carries this much in about the time of another transfer's interrupt. */
#define M50_MOVE_SMALL		SZ_64K

/* A copy or a fill under way, and the generation of memory in which it began. */
struct m50_move {
	struct m50_chunk *chunk;
	u64 generation;
};

static int m50_move_run(struct m50_move *move, struct m50_dma_request request)
{
	struct m50_chunk *chunk = move->chunk;
	int ret;

	if (fatal_signal_pending(current))
		return -EINTR;

	request.generation = move->generation;
	ret = m50_chunk_start(chunk, &request) ?: m50_chunk_wait(chunk);
	if (ret && ret != -EAGAIN)
		return ret;
	if (m50_chunk_generation(chunk->bo) != move->generation ||
	    (chunk->source && m50_bo_lost(chunk->source)))
		return -ESTALE;
	return ret;
}

static int m50_move_by_host(struct m50_move *move, struct m50_map *map, u64 addr, u64 size,
			    bool to_chip)
{
	return m50_move_run(move, (struct m50_dma_request){
		.copy = { .map = map, .chip = addr, .size = size },
		.to_chip = to_chip,
	});
}

static int m50_move_on_chip(struct m50_move *move, u64 to, u64 from, u64 size, bool repeats)
{
	return m50_move_run(move, (struct m50_dma_request){
		.copy = { .offset = from, .chip = to, .size = size },
		.on_chip = true,
		.repeats = repeats,
	});
}

static int m50_move_staged(struct m50_move *move, u64 to, u64 from, u64 size)
{
	struct m50_map *stage = &move->chunk->stage_map;
	int ret = size && !stage->size ? m50_chunk_alloc_stage(move->chunk, size) : 0;
	u64 done, step;

	for (done = 0; done < size && !ret; done += step) {
		step = min(size - done, stage->size);
		ret = m50_move_by_host(move, stage, from + done, step, false) ?:
		      m50_move_by_host(move, stage, to + done, step, true);
	}
	return ret;
}

static int m50_move_copy(struct m50_move *move, u64 to, u64 from, u64 size)
{
	u64 head = ALIGN(from, M50_SYSDMA_ALIGN) - from;
	int ret = -EAGAIN;

	/* A head has to be staged, and a small copy costs no more transfers than its head. */
	if (m50_sysdma_reaches(to) && m50_sysdma_reaches(from) && (!head || size > M50_MOVE_SMALL))
		ret = m50_move_on_chip(move, to + head, from + head, size - head, false);
	if (ret && ret != -EAGAIN)
		return ret;
	return m50_move_staged(move, to, from, ret ? size : head);
}

static int m50_move_fill_by_host(struct m50_move *move, u64 addr, u64 size, u8 value)
{
	struct m50_chunk *chunk = move->chunk;

	if (!value)
		return m50_move_by_host(move, &chunk->bo->memory->zeroes, addr, size, true);

	if (!chunk->stage_map.size) {
		int ret = m50_chunk_alloc_stage(chunk, size);

		if (ret)
			return ret;
		memset(page_address(chunk->stage), value, chunk->stage_map.size);
	}
	return m50_move_by_host(move, &chunk->stage_map, addr, size, true);
}

/*
 * The host sends a seed. The chip doubles that until it is as long as a transfer, and then
 * repeats it. A source that is kept for the purpose would save a few transfers, but one
 * kernel's stray write to it would spoil every later fill.
 */
static int m50_move_spread(struct m50_move *move, u64 addr, u64 size, u8 value)
{
	u64 seed = ALIGN(addr, M50_SYSDMA_ALIGN), at = seed + M50_MOVE_SMALL, end = addr + size;
	int ret;

	if (size <= 2 * M50_MOVE_SMALL || !m50_sysdma_reaches(addr))
		return m50_move_fill_by_host(move, addr, size, value);

	ret = m50_move_fill_by_host(move, addr, at - addr, value);
	while (!ret && at < end) {
		u64 step = at - seed < M50_SYSDMA_MAX_SIZE ? min(at - seed, end - at) : end - at;

		ret = m50_move_on_chip(move, at, seed, step, true);
		if (ret == -EAGAIN)
			return m50_move_fill_by_host(move, at, end - at, value);
		at += step;
	}
	return ret;
}

/* As with any write, a buffer that has been written in full is valid. */
static int m50_move_end(struct m50_move *move, u64 offset, u64 size, int ret)
{
	struct m50_bo *bo = move->chunk->bo;

	if (!ret && !offset && size >= bo->size)
		ret = m50_bo_validate(bo, move->generation);
	m50_chunk_put(move->chunk);
	return ret;
}

/* The ranges are not empty and do not overlap. Gives -ESTALE if memory is lost on the way. */
int m50_move(struct m50_bo *to, u64 to_offset, struct m50_bo *from, u64 from_offset, u64 size)
{
	struct m50_move move = { .generation = m50_chunk_generation(to) };

	if (m50_bo_lost(from))
		return -ESTALE;
	move.chunk = m50_chunk_create(to, from, true);
	if (!move.chunk)
		return -ENOMEM;

	return m50_move_end(&move, to_offset, size,
			    m50_move_copy(&move, to->node.start + to_offset,
					  from->node.start + from_offset, size));
}

/* The range is not empty. Gives -ESTALE if memory is lost on the way. */
int m50_move_fill(struct m50_bo *bo, u64 offset, u64 size, u8 value)
{
	struct m50_move move = { m50_chunk_create(bo, NULL, true), m50_chunk_generation(bo) };

	if (!move.chunk)
		return -ENOMEM;
	return m50_move_end(&move, offset, size,
			    m50_move_spread(&move, bo->node.start + offset, size, value));
}
