/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_TRANSFER_H
#define M50_XH2A_TRANSFER_H

#include "types.h"

extern const struct xh2a_kind xh2a_transfer_kind;

#endif
