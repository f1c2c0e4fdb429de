/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffers, in device memory and in host memory. */
#ifndef M50_CORE_BO_H
#define M50_CORE_BO_H

#include <drm/drm_gem.h>

#include "device.h"

/**
 * struct m50_bo - A buffer.
 * @base: Its GEM object.
 * @mem: What the scheduler knows of it.
 * @size: Bytes, as asked for.
 * @client: Who made it, if it is a device buffer.
 * @node: A device buffer's chip addresses.
 * @map: A host buffer's mapping.
 * @pages: Its pages, if it is a host buffer of our own.
 * @nr_pages: How many of them there are so far.
 * @low_pages: What it counts towards the limit on pages below 4 GiB.
 * @importers_lock: Protects @importers.
 * @importers: Other devices' mappings of @pages.
 * @imported: The dma-buf that it stands for, or NULL.
 */
struct m50_bo {
	struct drm_gem_object base;
	struct m50_mem mem;
	u64 size;
	struct m50_client *client;
	struct drm_mm_node node;
	struct m50_map map;
	struct page **pages;
	unsigned long nr_pages;
	long low_pages;
	struct mutex importers_lock; /* see above */
	struct list_head importers;
	struct dma_buf *imported;
};

static inline struct m50_bo *to_m50_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct m50_bo, base);
}

static inline struct m50_bo *m50_mem_bo(struct m50_mem *mem)
{
	return container_of(mem, struct m50_bo, mem);
}

static inline struct m50_device *m50_bo_device(struct m50_bo *bo)
{
	return to_m50_device(bo->base.dev);
}

static inline void m50_bo_put(struct m50_bo *bo)
{
	if (!IS_ERR_OR_NULL(bo))
		drm_gem_object_put(&bo->base);
}

DEFINE_FREE(m50_bo, struct m50_bo *, m50_bo_put(_T))

static inline bool m50_bo_holds(const struct m50_bo *bo, u64 offset, u64 size)
{
	return offset <= bo->size && size <= bo->size - offset;
}

/* bo.c */
int m50_memory_init(struct m50_device *mdev, u64 start, u64 size);
u64 m50_memory_used(struct m50_device *mdev);
struct m50_bo *m50_bo_create(struct m50_client *client, u64 size);
struct m50_bo *m50_bo_lookup(struct drm_file *file, u32 handle);
bool m50_bo_lost(struct m50_bo *bo);
int m50_bo_validate(struct m50_bo *bo, u64 generation);

/* hostbo.c */
struct m50_bo *m50_hostbo_create(struct m50_device *mdev, u64 size);

/* prime.c */
struct dma_buf *m50_prime_export(struct drm_gem_object *obj, int flags);
struct drm_gem_object *m50_prime_import(struct drm_device *drm, struct dma_buf *buf);

/* copy.c */
int m50_copy_zeroes(struct m50_bo *bo);
int m50_copy_in(struct m50_bo *bo, u64 offset, void __user *data, u64 size);
int m50_copy_out(struct m50_bo *bo, u64 offset, void __user *data, u64 size);

#endif
