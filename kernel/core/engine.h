/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_ENGINE_H
#define M50_CORE_ENGINE_H

struct m50_device;

int m50_engine_init(struct m50_device *mdev);
int m50_engine_start(struct m50_device *mdev);
void m50_engine_stop(struct m50_device *mdev);
void m50_engine_flush(struct m50_device *mdev);

#endif
