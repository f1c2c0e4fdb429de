// SPDX-License-Identifier: GPL-2.0-only
/*
 * What ties a process's files together. The interface has no handles, so the process is
 * the only one who can be told that its memory is lost.
 */

#include <linux/slab.h>

#include "core/status.h"
#include "tenant.h"

/* The calling process's, or NULL. */
struct xh2a_tenant *xh2a_tenant_find(struct xh2a_chip *chip)
{
	struct xh2a_tenant *tenant;

	lockdep_assert_held(&chip->lock);

	list_for_each_entry(tenant, &chip->tenants, link) {
		if (tenant->process == task_tgid(current))
			return tenant;
	}
	return NULL;
}

/* For a file that the calling process opens. Returns NULL if there is no memory. */
struct xh2a_tenant *xh2a_tenant_get(struct xh2a_chip *chip)
{
	struct xh2a_tenant *tenant;

	guard(mutex)(&chip->lock);
	tenant = xh2a_tenant_find(chip);
	if (!tenant) {
		tenant = kzalloc(sizeof(*tenant), GFP_KERNEL_ACCOUNT);
		if (!tenant)
			return NULL;
		tenant->process = get_pid(task_tgid(current));
		INIT_LIST_HEAD(&tenant->blocks);
		mutex_init(&tenant->ipus_lock);
		INIT_LIST_HEAD(&tenant->ipus);
		xa_init_flags(&tenant->failed, XA_FLAGS_ACCOUNT);
		list_add(&tenant->link, &chip->tenants);
	}
	tenant->files++;
	return tenant;
}

void xh2a_tenant_put(struct xh2a_chip *chip, struct xh2a_tenant *tenant)
{
	guard(mutex)(&chip->lock);
	if (--tenant->files)
		return;
	list_del(&tenant->link);
	xa_destroy(&tenant->failed);
	put_pid(tenant->process);
	kfree(tenant);
}

static bool xh2a_tenant_stale(const struct xh2a_tenant *tenant, u64 generation)
{
	return tenant && !list_empty(&tenant->blocks) &&
	       list_first_entry(&tenant->blocks, struct xh2a_block, link)->generation < generation;
}

/* Refuses @call because device memory has been lost. */
int xh2a_tenant_lost(struct xh2a_call *call)
{
	return xh2a_refuse(call, -EBADF, "a reset has destroyed the caller's device memory");
}

/*
 * Returns the generation of device memory; the error of a chip that is out of order; or
 * -EBADF while the caller, or the process that opened the file, has a lost allocation.
 */
s64 xh2a_tenant_generation(struct xh2a_call *call)
{
	struct xh2a_tenant *opener = call->file->tenant;
	struct xh2a_chip *chip = call->file->chip;
	s64 generation = m50_status_generation(chip->mdev);

	if (generation < 0)
		return generation;

	guard(mutex)(&chip->lock);
	if (xh2a_tenant_stale(opener, generation) ||
	    (opener->process != task_tgid(current) &&
	     xh2a_tenant_stale(xh2a_tenant_find(chip), generation)))
		return xh2a_tenant_lost(call);
	return generation;
}
