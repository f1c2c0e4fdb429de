// SPDX-License-Identifier: GPL-2.0-only
/* Leases, as front ends use them: a process's locks on chips. */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "internal.h"
#include "lease.h"
#include "link/lease.h"

/* The death of an owner whose child keeps its lease wakes nobody. */
#define M50_LEASE_LOOK_MS	100

/**
 * m50_lease_create() - Make a lease of no chips, for the calling process.
 *
 * The process's opaque jobs on the linked chips of its lease fail and recover together.
 * Others' jobs still run there, but their linked jobs end with -ENOLINK.
 *
 * Return: the lease, or NULL if there is no memory.
 */
struct m50_lease *m50_lease_create(void)
{
	struct m50_lease *lease = kzalloc(sizeof(*lease), GFP_KERNEL_ACCOUNT);

	if (lease)
		m50_lease_init(lease, task_tgid(current));
	return lease;
}
EXPORT_SYMBOL_GPL(m50_lease_create);

/**
 * m50_lease_destroy() - End a lease. If it still has chips, its jobs are failed.
 * @lease: The lease.
 */
void m50_lease_destroy(struct m50_lease *lease)
{
	m50_lease_end(lease);
}
EXPORT_SYMBOL_GPL(m50_lease_destroy);

static struct m50_links **m50_lease_links(struct m50_device *const *chips, unsigned int count)
{
	struct m50_links **links = kcalloc(count, sizeof(*links), GFP_KERNEL);

	while (links && count--)
		links[count] = &chips[count]->links;
	return links;
}

/**
 * m50_lease_lock() - Lock chips once more: all, or none.
 * @lease: The lease.
 * @chips: Different chips.
 * @count: How many there are.
 * @timeout: Jiffies to wait for other leases, and for the jobs that those have left behind.
 *
 * Return: 0; -EBUSY after @timeout; -ENODEV if a chip is removed; -ERESTARTSYS; -ENOMEM.
 */
int m50_lease_lock(struct m50_lease *lease, struct m50_device *const *chips, unsigned int count,
		   long timeout)
{
	struct m50_links **links __free(kfree) = m50_lease_links(chips, count);
	long step, left;
	int ret;

	if (!links)
		return -ENOMEM;

	do {
		step = min_t(long, timeout, msecs_to_jiffies(M50_LEASE_LOOK_MS));
		timeout -= step;
		left = wait_event_interruptible_timeout(m50_lease_released,
							(ret = m50_lease_try(lease, links,
									     count)) != -EBUSY,
							step);
		if (left < 0)
			return -ERESTARTSYS;
	} while (ret == -EBUSY && timeout);
	return ret;
}
EXPORT_SYMBOL_GPL(m50_lease_lock);

/**
 * m50_lease_unlock() - Undo one lock of each of some chips: of all, or of none.
 * @lease: The lease.
 * @chips: Different chips.
 * @count: How many there are.
 *
 * Return: 0, -EPERM if the lease lacks one of them, or -ENOMEM.
 */
int m50_lease_unlock(struct m50_lease *lease, struct m50_device *const *chips, unsigned int count)
{
	struct m50_links **links __free(kfree) = m50_lease_links(chips, count);

	return links ? m50_lease_give(lease, links, count) : -ENOMEM;
}
EXPORT_SYMBOL_GPL(m50_lease_unlock);

/**
 * m50_lease_job_refused() - Say that the caller's opaque job will never reach a chip.
 * @mdev: The chip. If the caller has locked it, the job's partners fail too.
 */
void m50_lease_job_refused(struct m50_device *mdev)
{
	m50_lease_refused(&mdev->links, task_tgid(current));
}
EXPORT_SYMBOL_GPL(m50_lease_job_refused);
