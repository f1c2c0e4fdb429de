/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_QUOTA_H
#define M50_CORE_QUOTA_H

#include "internal.h"

int m50_quota_init(struct m50_device *mdev);
int m50_quota_check(struct m50_device *mdev, u64 size);
int m50_quota_charge(struct m50_device *mdev, struct m50_bo *bo);
void m50_quota_uncharge(struct m50_device *mdev, struct m50_bo *bo);

#endif
