/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_PRESERVE_H
#define M50_CORE_RECOVERY_PRESERVE_H

#include "types.h"

void m50_preserve_save(struct m50_reset *reset, bool readable);
int m50_preserve_restore(struct m50_reset *reset);

#endif
