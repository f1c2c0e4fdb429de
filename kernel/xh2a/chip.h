/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_CHIP_H
#define M50_XH2A_CHIP_H

#include <linux/cleanup.h>

#include "types.h"

struct xh2a_chip *xh2a_chip_create(struct m50_device *mdev);
void xh2a_chip_destroy(struct xh2a_chip *chip);
struct xh2a_chip *xh2a_chip_get(u32 number);
struct xh2a_chip *xh2a_chip_next(u32 number);
struct xh2a_chip *xh2a_chip_of(struct m50_device *mdev);
void xh2a_chip_put(struct xh2a_chip *chip);

DEFINE_FREE(xh2a_chip, struct xh2a_chip *, if (_T) xh2a_chip_put(_T))

#endif
