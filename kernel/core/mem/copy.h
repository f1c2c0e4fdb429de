/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_COPY_H
#define M50_CORE_MEM_COPY_H

#include "bo.h"

int m50_copy_zeroes(struct m50_bo *bo);
int m50_copy_in(struct m50_bo *bo, u64 offset, void __user *data, u64 size);
int m50_copy_out(struct m50_bo *bo, u64 offset, void __user *data, u64 size);

#endif
