/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_BO_H
#define M50_CORE_MEM_BO_H

#include <drm/drm_gem.h>

#include "contents.h"
#include "dma.h"
#include "grace.h"
#include "map.h"
#include "pool.h"

struct dmem_cgroup_pool_state;
struct m50_backing;
struct m50_bo;
struct m50_names;
struct m50_user;

/**
 * DOC: Memory
 *
 * This folder has buffers, and the DMA that moves data between them. It depends only
 * on the base, and calls jobs back through &struct m50_dma_request_ops.
 *
 * bo.c, hostbo.c and prime.c make the three kinds of buffer: device memory, our own
 * host memory, and other devices' dma-bufs. map.c maps host memory for DMA. dma.c shares
 * the channels among copies, and transfer.c makes host memory ready for one transfer.
 * pool.c allocates device memory, and grace.c holds it back while it may be in use.
 * backing.c gives preserved buffers their host memory.
 * copy.c copies between a device buffer and a caller's own memory, and move.c copies and
 * fills within the chip. Both wait for their copies in the parts that chunk.c makes.
 *
 * **Life cycle.** A buffer is a GEM object, and never moves. Jobs and channels hold
 * references to it until the hardware has been seen to let go. It can outlive the
 * driver's binding, but its DMA mapping ends with m50_maps_close().
 *
 * **Locks.** The chip's lock protects &struct m50_dma and &struct m50_contents.
 * The other locks here are mutexes, for which no fence may wait.
 */

/**
 * struct m50_memory - A chip's buffers, and what they need.
 * @drm: Its DRM device.
 * @base: Its shared state.
 * @dma: Its channels.
 * @maps: Host memory that is mapped for it.
 * @pools: Its memories.
 * @grace: Freed buffers that are held back.
 * @zeroes: A source of zeroes for new buffers.
 * @last_serial: The latest m50_bo.serial.
 * @backings: Those of preserved buffers, under the chip's lock.
 * @walks: How often a recovery has gone through them.
 */
struct m50_memory {
	struct drm_device *drm;
	struct m50_base *base;
	struct m50_dma *dma;
	struct m50_maps maps;
	struct m50_pool pools[M50_POOLS];
	struct m50_grace grace;
	struct m50_map zeroes;
	atomic64_t last_serial;
	struct list_head backings;
	u64 walks;
};

/**
 * struct m50_bo_owner - Who made a device buffer.
 * @freed: Called, with no lock held, when one of its buffers has gone.
 */
struct m50_bo_owner {
	void (*freed)(struct m50_bo_owner *owner, struct m50_bo *bo);
};

/**
 * struct m50_bo - A buffer.
 * @base: Its GEM object.
 * @memory: Its chip.
 * @contents: What the scheduler knows of it.
 * @size: Bytes, as asked for.
 * @serial: A number that no other device buffer of its chip has had.
 * @owner: Who made it, if it is a device buffer.
 * @user: That one's user.
 * @charged: The bytes that count towards the user's limit, and towards @dmem's.
 * @dmem: Its cgroup's part of the DDR, or NULL.
 * @backing: Its host memory, if it is preserved.
 * @names: Those of the kernels in it, from kvmalloc(); or NULL. They are set once.
 * @pool: A device buffer's memory.
 * @node: Its chip addresses there.
 * @shared: Whoever knows those may use it.
 * @grace_link: In &struct m50_grace_job, after it was freed.
 * @map: A host buffer's mapping.
 * @pages: Its pages, if it is a host buffer of our own.
 * @nr_pages: How many of them there are so far.
 * @mm: The process in whose resident size they count, or NULL.
 * @low_pages: What it counts towards the limit on pages below 4 GiB.
 * @importers_lock: Protects @importers.
 * @importers: Other devices' mappings of @pages.
 * @imported: The dma-buf that it stands for, or NULL.
 */
struct m50_bo {
	struct drm_gem_object base;
	struct m50_memory *memory;
	struct m50_contents contents;
	u64 size;
	u64 serial;
	struct m50_bo_owner *owner;
	struct m50_user *user;
	u64 charged;
	struct dmem_cgroup_pool_state *dmem;
	struct m50_backing *backing;
	struct m50_names *names;
	struct m50_pool *pool;
	struct drm_mm_node node;
	bool shared;
	struct list_head grace_link;
	struct m50_map map;
	struct page **pages;
	unsigned long nr_pages;
	struct mm_struct *mm;
	long low_pages;
	struct mutex importers_lock; /* see above */
	struct list_head importers;
	struct dma_buf *imported;
};

static inline struct m50_bo *to_m50_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct m50_bo, base);
}

static inline bool m50_bo_holds(const struct m50_bo *bo, u64 offset, u64 size)
{
	return offset <= bo->size && size <= bo->size - offset;
}

void m50_memory_init(struct m50_memory *memory, struct drm_device *drm, struct m50_base *base,
		     struct m50_dma *dma);
int m50_memory_add_pools(struct m50_memory *memory, u64 start, u64 size, u64 reserved);
struct m50_bo *m50_bo_alloc(struct m50_memory *memory, u64 size,
			    const struct drm_gem_object_funcs *funcs);
struct m50_bo *m50_bo_alloc_device(struct m50_memory *memory, struct m50_pool *pool, u64 size);
struct m50_bo *m50_bo_create(struct m50_memory *memory, enum m50_pool_id id, u64 size, bool shared);
bool m50_bo_lost(struct m50_bo *bo);
int m50_bo_validate(struct m50_bo *bo, u64 generation);

#endif
