/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_HOSTBO_H
#define M50_CORE_MEM_HOSTBO_H

#include "bo.h"

struct m50_bo *m50_hostbo_create(struct m50_memory *memory, u64 size);

#endif
