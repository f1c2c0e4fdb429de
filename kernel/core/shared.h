/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SHARED_H
#define M50_CORE_SHARED_H

#include "buffer.h"
#include "hw/ring.h"

void m50_shared_query(struct m50_device *mdev, enum m50_pool_id id, struct m50_pool_status *status);
struct m50_bo *m50_shared_create(struct m50_client *client, enum m50_pool_id id, u64 size);
void m50_shared_free(struct m50_bo *bo);

int m50_shared_check(struct m50_device *mdev, u64 addr, u64 size);
struct m50_bo *m50_shared_get(struct m50_device *mdev, u64 addr, u64 size, bool write);
bool m50_shared_spm_held_back(struct m50_device *mdev, u32 size);
int m50_shared_wait(struct m50_device *mdev);
bool m50_shared_lost(struct m50_device *mdev, const struct m50_kernel *kernels, u32 count);
u64 m50_shared_serial(struct m50_device *mdev, u64 addr);
int m50_shared_peek(struct m50_device *mdev, u64 addr, void __user *to, u64 size);

#endif
