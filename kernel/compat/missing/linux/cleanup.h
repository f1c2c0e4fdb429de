/* SPDX-License-Identifier: GPL-2.0-only */
/* For kernels before 6.5: locks and references that end with their scope. */
#ifndef M50_COMPAT_CLEANUP_H
#define M50_COMPAT_CLEANUP_H

#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#define m50_at_scope_end(function)	__attribute__((__cleanup__(function), __unused__))

#define DEFINE_FREE(name, type, release)			\
static inline void m50_compat_free_##name(void *variable)	\
{								\
	type _T = *(type *)variable;				\
								\
	release;						\
}

#define __free(name)		m50_at_scope_end(m50_compat_free_##name)
#define no_free_ptr(pointer)	({ typeof(pointer) kept__ = (pointer); (pointer) = NULL; kept__; })
#define return_ptr(pointer)	return no_free_ptr(pointer)

DEFINE_FREE(kfree, void *, kfree(_T))

struct m50_guard {
	void *lock;
	unsigned long flags;
	bool done; /* with the body of a scoped_guard() */
};

/* @take and @drop see the lock as _T, and the &struct m50_guard as held. */
#define DEFINE_GUARD(name, type, take, drop)					\
static inline struct m50_guard m50_guard_##name##_take(type _T)			\
{										\
	struct m50_guard guard = { .lock = _T }, *held = &guard;		\
										\
	take;									\
	return *held;								\
}										\
										\
static inline void m50_guard_##name##_drop(struct m50_guard *held)		\
{										\
	type _T = held->lock;							\
										\
	drop;									\
}

#define m50_guard_as(name, variable) \
	struct m50_guard variable m50_at_scope_end(m50_guard_##name##_drop) = \
		m50_guard_##name##_take
#define guard(name)		m50_guard_as(name, __UNIQUE_ID(guard))
#define scoped_guard(name, ...) \
	for (m50_guard_as(name, scope)(__VA_ARGS__); !scope.done; scope.done = true)

DEFINE_GUARD(mutex, struct mutex *, mutex_lock(_T), mutex_unlock(_T))
DEFINE_GUARD(spinlock, spinlock_t *, spin_lock(_T), spin_unlock(_T))
DEFINE_GUARD(spinlock_irq, spinlock_t *, spin_lock_irq(_T), spin_unlock_irq(_T))
DEFINE_GUARD(spinlock_irqsave, spinlock_t *, spin_lock_irqsave(_T, held->flags),
	     spin_unlock_irqrestore(_T, held->flags))

static inline struct m50_guard m50_guard_rcu_take(void)
{
	rcu_read_lock();
	return (struct m50_guard){};
}

static inline void m50_guard_rcu_drop(struct m50_guard *held)
{
	rcu_read_unlock();
}

#endif
