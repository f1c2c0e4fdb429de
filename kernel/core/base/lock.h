/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_BASE_LOCK_H
#define M50_CORE_BASE_LOCK_H

#include <linux/cleanup.h>
#include <linux/ktime.h>
#include <linux/minmax.h>
#include <linux/spinlock.h>

/**
 * struct m50_lock - A spinlock that keeps interrupts off, and can time its holds.
 * @spin: The lock, which also protects the other fields.
 * @flags: Its holder's interrupt flags.
 * @since: When it was taken, if its holds are being timed; else 0.
 * @longest_ns: The longest hold since timing began.
 */
struct m50_lock {
	spinlock_t spin; /* see above */
	unsigned long flags;
	ktime_t since;
	s64 longest_ns;
};

static inline void m50_lock_take(struct m50_lock *lock)
	__acquires(&lock->spin)
{
	unsigned long flags;

	spin_lock_irqsave(&lock->spin, flags);
	lock->flags = flags;
	if (unlikely(lock->since))
		lock->since = ktime_get();
}

static inline void m50_lock_drop(struct m50_lock *lock)
	__releases(&lock->spin)
{
	if (unlikely(lock->since))
		lock->longest_ns = max(lock->longest_ns, ktime_get() - lock->since);
	spin_unlock_irqrestore(&lock->spin, lock->flags);
}

DEFINE_GUARD(m50_lock, struct m50_lock *, m50_lock_take(_T), m50_lock_drop(_T))

#define m50_lock_assert_held(lock)	lockdep_assert_held(&(lock)->spin)

#endif
