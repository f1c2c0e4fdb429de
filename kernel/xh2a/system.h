/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_SYSTEM_H
#define M50_XH2A_SYSTEM_H

#include "types.h"

extern const struct xh2a_kind xh2a_system_kind;
extern const struct xh2a_kind xh2a_rpmsg_kind;

#endif
