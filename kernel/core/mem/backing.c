// SPDX-License-Identifier: GPL-2.0-only
/* Host memory for preserved buffers. It is taken with them, since a recovery cannot allocate. */

#include <linux/slab.h>

#include "backing.h"
#include "hostbo.h"

static void m50_backing_free(struct m50_lazy_ref *ref)
{
	struct m50_backing *backing = container_of(ref, struct m50_backing, ref);

	drm_gem_object_put(&backing->host->base);
	kfree(backing);
}

/* Makes a new device buffer a preserved one, at the caller's expense. */
int m50_backing_add(struct m50_bo *bo)
{
	struct m50_backing *backing __free(kfree) = kzalloc(sizeof(*backing), GFP_KERNEL_ACCOUNT);

	if (!backing)
		return -ENOMEM;
	backing->host = m50_hostbo_create(bo->memory, bo->size);
	if (IS_ERR(backing->host))
		return PTR_ERR(backing->host);

	m50_lazy_ref_init(&backing->ref, m50_backing_free);
	backing->contents = &bo->contents;
	backing->chip = bo->node.start;
	backing->size = bo->size;
	bo->backing = no_free_ptr(backing);

	guard(m50_lock)(&bo->memory->base->lock);
	bo->contents.preserved = true;
	list_add(&bo->backing->link, &bo->memory->backings);
	return 0;
}

/* The buffer is being freed. */
void m50_backing_remove(struct m50_bo *bo)
{
	scoped_guard(m50_lock, &bo->memory->base->lock) {
		list_del(&bo->backing->link);
		bo->backing->contents = NULL;
	}
	m50_lazy_ref_put(&bo->backing->ref);
}

/**
 * m50_backing_walk() - Go through all backings, with the lock dropped between two of them.
 * @memory: The chip's buffers. There is only ever one walk at a time, and it goes to the end.
 * @previous: What this has last returned, or NULL to begin.
 *
 * Return: the next one, which lasts until the next call; or NULL.
 */
struct m50_backing *m50_backing_walk(struct m50_memory *memory, struct m50_backing *previous)
{
	struct m50_backing *next;

	guard(m50_lock)(&memory->base->lock);
	if (previous)
		m50_lazy_ref_put_locked(memory->base, &previous->ref);
	else
		memory->walks++;

	next = list_first_entry_or_null(&memory->backings, struct m50_backing, link);
	if (!next || next->walk == memory->walks)
		return NULL;
	next->walk = memory->walks;
	list_move_tail(&next->link, &memory->backings);
	refcount_inc(&next->ref.count);
	return next;
}
