/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_MOVE_H
#define M50_CORE_MEM_MOVE_H

#include "bo.h"

int m50_move(struct m50_bo *to, u64 to_offset, struct m50_bo *from, u64 from_offset, u64 size);
int m50_move_fill(struct m50_bo *bo, u64 offset, u64 size, u8 value);

#endif
