// SPDX-License-Identifier: GPL-2.0-only
/* Ranges of chip addresses. One may span several allocations, and memory that is free. */

#include <linux/sched/signal.h>

#include "core/shared.h"
#include "core/status.h"
#include "range.h"
#include "tenant.h"

#define XH2A_SPM_BYTES		SZ_1M
/* The firmware's SRAM, which has the eFuse copy. */
#define XH2A_TIM1		0x70300000
#define XH2A_TIM1_BYTES		SZ_512K

static bool xh2a_range_within(u64 addr, u64 size, u64 start, u64 length)
{
	return addr - start < length && size <= length - (addr - start);
}

/* The memory that has all of the range, if need be in its dump area; or NULL. */
static const struct m50_pool_status *xh2a_range_pool(struct xh2a_chip *chip, u64 addr, u64 size)
{
	enum m50_pool_id id;

	for (id = 0; id < M50_POOLS; id++) {
		const struct m50_pool_status *pool = &chip->pools[id];
		u64 length = id == M50_POOL_DDR ? pool->size : XH2A_SPM_BYTES;

		if (xh2a_range_within(addr, size, pool->start + pool->size - length, length))
			return pool;
	}
	return NULL;
}

/* Refuses what is no range for the transfer node at all. */
int xh2a_range_check(struct xh2a_call *call, u64 addr, u64 size)
{
	if (xh2a_range_pool(call->file->chip, addr, size) ||
	    xh2a_range_within(addr, size, XH2A_TIM1, XH2A_TIM1_BYTES))
		return 0;

	call->address = addr;
	return xh2a_refuse(call, -EINVAL, "the range is not within one memory");
}

/* Puts an error of the core in the interface's terms. */
static int xh2a_range_outcome(struct xh2a_call *call, u64 addr, int ret)
{
	if (ret == -ESTALE)
		return xh2a_tenant_lost(call);
	if (ret != -EPERM || call->why)
		return ret;

	call->address = addr;
	return xh2a_refuse(call, ret, "that belongs to the driver, the chip or a native client");
}

static int xh2a_range_step(struct xh2a_call *call, u64 addr, u64 size, bool write,
			   xh2a_piece_fn *fn, void *data, u64 *done)
{
	struct m50_bo *bo __free(m50_buffer) =
		m50_shared_get(call->file->chip->mdev, addr + *done, size - *done, write);
	struct xh2a_piece piece = { .bo = bo, .done = *done };
	struct m50_buffer_info info;

	if (IS_ERR(bo))
		return PTR_ERR(bo);
	if (m50_buffer_lost(bo))
		return -ESTALE;

	info = m50_buffer_info(bo);
	piece.offset = addr + *done - info.chip_address;
	piece.size = min(size - *done, info.size - piece.offset);
	*done += piece.size;
	return fn(call, &piece, data);
}

/**
 * xh2a_range_walk() - Do something with each piece of a range, from the lowest on.
 * @call: The request. It is refused if memory has been lost, before or on the way.
 * @addr: The range's chip address.
 * @size: Its bytes.
 * @write: It is to be written.
 * @fn: What to do. It is not called at all if a part of the range is not the caller's to use.
 * @data: For @fn.
 *
 * Return: 0 or the request's error.
 */
int xh2a_range_walk(struct xh2a_call *call, u64 addr, u64 size, bool write, xh2a_piece_fn *fn,
		    void *data)
{
	struct m50_device *mdev = call->file->chip->mdev;
	s64 generation = xh2a_tenant_generation(call);
	u64 done = 0;
	int ret;

	if (generation < 0)
		return generation;

	ret = size ? m50_shared_check(mdev, addr, size) : 0;
	while (!ret && done < size) {
		ret = fatal_signal_pending(current) ?
		      -EINTR : xh2a_range_step(call, addr, size, write, fn, data, &done);
	}
	if (!ret && m50_status_generation(mdev) > generation)
		ret = -ESTALE;
	return xh2a_range_outcome(call, addr, ret);
}

struct xh2a_user_copy {
	void __user *data;
	bool to_chip;
};

static int xh2a_range_copy_piece(struct xh2a_call *call, const struct xh2a_piece *piece, void *data)
{
	const struct xh2a_user_copy *copy = data;

	return m50_buffer_copy(piece->bo, piece->offset, copy->data + piece->done, piece->size,
			       copy->to_chip);
}

/* Copies between any range and the caller's memory. Outside the pools, little can be read. */
int xh2a_range_copy(struct xh2a_call *call, u64 addr, void __user *data, u64 size, bool to_chip)
{
	const struct m50_pool_status *pool = xh2a_range_pool(call->file->chip, addr, size);
	u64 outside = pool ? min(size, pool->start - min(addr, pool->start)) : size;
	int ret;

	if (outside) {
		ret = to_chip ? -EPERM :
				m50_shared_peek(call->file->chip->mdev, addr, data, outside);
		if (ret || outside == size)
			return xh2a_range_outcome(call, addr, ret);
	}
	return xh2a_range_walk(call, addr + outside, size - outside, to_chip, xh2a_range_copy_piece,
			       &(struct xh2a_user_copy){ data + outside, to_chip });
}

static int xh2a_range_move_from(struct xh2a_call *call, const struct xh2a_piece *from, void *data)
{
	const struct xh2a_piece *to = data;

	return m50_buffer_move(to->bo, to->offset + from->done, from->bo, from->offset, from->size);
}

static int xh2a_range_move_to(struct xh2a_call *call, const struct xh2a_piece *to, void *data)
{
	struct xh2a_piece target = *to;

	return xh2a_range_walk(call, *(u64 *)data + to->done, to->size, false, xh2a_range_move_from,
			       &target);
}

/* The ranges must not overlap. */
int xh2a_range_move(struct xh2a_call *call, u64 to, u64 from, u64 size)
{
	int ret = size ? m50_shared_check(call->file->chip->mdev, from, size) : 0;

	return xh2a_range_outcome(call, from, ret) ?:
	       xh2a_range_walk(call, to, size, true, xh2a_range_move_to, &from);
}

static int xh2a_range_fill_piece(struct xh2a_call *call, const struct xh2a_piece *piece, void *data)
{
	return m50_buffer_fill(piece->bo, piece->offset, piece->size, *(u8 *)data);
}

int xh2a_range_fill(struct xh2a_call *call, u64 addr, u64 size, u8 value)
{
	return xh2a_range_walk(call, addr, size, true, xh2a_range_fill_piece, &value);
}
