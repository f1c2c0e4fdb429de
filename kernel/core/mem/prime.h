/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_PRIME_H
#define M50_CORE_MEM_PRIME_H

#include "bo.h"

struct dma_buf *m50_prime_export(struct drm_gem_object *obj, int flags);
struct drm_gem_object *m50_prime_import(struct m50_memory *memory, struct dma_buf *buf);

#endif
