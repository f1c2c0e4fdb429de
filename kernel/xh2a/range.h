/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_RANGE_H
#define M50_XH2A_RANGE_H

#include "core/buffer.h"
#include "types.h"

/**
 * struct xh2a_piece - The part of a range that lies in one buffer.
 * @bo: The buffer.
 * @offset: Where the part starts there.
 * @size: Its bytes.
 * @done: The bytes of the range before it.
 */
struct xh2a_piece {
	struct m50_bo *bo;
	u64 offset;
	u64 size;
	u64 done;
};

typedef int xh2a_piece_fn(struct xh2a_call *call, const struct xh2a_piece *piece, void *data);

int xh2a_range_check(struct xh2a_call *call, u64 addr, u64 size);
int xh2a_range_walk(struct xh2a_call *call, u64 addr, u64 size, bool write, xh2a_piece_fn *fn,
		    void *data);
int xh2a_range_copy(struct xh2a_call *call, u64 addr, void __user *data, u64 size, bool to_chip);
int xh2a_range_move(struct xh2a_call *call, u64 to, u64 from, u64 size);
int xh2a_range_fill(struct xh2a_call *call, u64 addr, u64 size, u8 value);

#endif
