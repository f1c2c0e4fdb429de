/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_ALLOCATOR_H
#define M50_XH2A_ALLOCATOR_H

#include "types.h"

extern const struct xh2a_kind xh2a_allocator_kind;

#endif
