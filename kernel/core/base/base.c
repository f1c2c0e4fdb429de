// SPDX-License-Identifier: GPL-2.0-only
/* Setting a chip's shared state up, and the work that cannot be done under its lock. */

#include "base.h"

/* The chip starts halted, until it has passed its first self-test. */
void m50_base_init(struct m50_base *base, const struct m50_base_ops *ops)
{
	spin_lock_init(&base->lock.spin);
	base->ops = ops;
	base->mode = M50_MODE_HALT;
	base->generation = 1;
	INIT_LIST_HEAD(&base->to_reap);
	mutex_init(&base->reap_lock);
}

/* This hold of the lock has spent its budget, and leaves work undone. */
void m50_base_defer(struct m50_base *base)
{
	if (!base->deferred)
		base->ops->defer(base);
	base->deferred = true;
}

/*
 * When this returns, all that ended jobs held has been given back. Call it with no
 * lock held, because freeing a buffer takes locks that no fence may wait for.
 */
void m50_base_reap(struct m50_base *base)
{
	struct m50_lazy_ref *ref, *next;
	LIST_HEAD(refs);

	guard(mutex)(&base->reap_lock);
	scoped_guard(m50_lock, &base->lock)
		list_splice_init(&base->to_reap, &refs);

	list_for_each_entry_safe(ref, next, &refs, link) {
		ref->free(ref);
		cond_resched();
	}
}

void m50_lazy_ref_init(struct m50_lazy_ref *ref, void (*free)(struct m50_lazy_ref *ref))
{
	refcount_set(&ref->count, 1);
	ref->free = free;
}

/* Without the lock. May sleep. */
void m50_lazy_ref_put(struct m50_lazy_ref *ref)
{
	if (refcount_dec_and_test(&ref->count))
		ref->free(ref);
}

/* The caller may go on using the object until it drops the lock. */
void m50_lazy_ref_put_locked(struct m50_base *base, struct m50_lazy_ref *ref)
{
	m50_lock_assert_held(&base->lock);

	if (refcount_dec_and_test(&ref->count)) {
		if (list_empty(&base->to_reap))
			base->ops->reap(base);
		list_add_tail(&ref->link, &base->to_reap);
	}
}
