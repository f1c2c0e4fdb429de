/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_REFUSALS_H
#define M50_XH2A_REFUSALS_H

#include "types.h"

extern const struct attribute_group *xh2a_refusals_groups[];

void xh2a_refusals_add(const struct xh2a_call *call, int error);

#endif
