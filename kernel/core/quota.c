// SPDX-License-Identifier: GPL-2.0-only
/* Limits on the DDR that buffers take: the administrator's for each uid, and the dmem cgroup's. */

#include "base/refuse.h"
#include "quota.h"

int m50_quota_init(struct m50_device *mdev)
{
	const struct dmem_cgroup_init init = { .size = mdev->memory.pools[M50_POOL_DDR].total };

	mdev->dmem = drmm_cgroup_register_region(&mdev->drm, "ddr", &init);
	return PTR_ERR_OR_ZERO(mdev->dmem);
}

/* Under m50_device.users_lock. */
static u64 m50_quota_used(struct m50_device *mdev, kuid_t uid)
{
	struct m50_user *user;
	u64 used = 0;

	list_for_each_entry(user, &mdev->sched.users, link)
		used += uid_eq(user->uid, uid) ? user->memory : 0;
	return used;
}

/* Under m50_device.users_lock. */
static int m50_quota_allows(struct m50_device *mdev, kuid_t uid, u64 size)
{
	u32 limit_mib = READ_ONCE(mdev->sched.limits.user_memory_mib);

	if (limit_mib && m50_quota_used(mdev, uid) + size > (u64)limit_mib * SZ_1M)
		return m50_refuse(&mdev->drm, -EDQUOT, "%llu bytes more pass user_memory_mib",
				  size);
	return 0;
}

/* Before DDR is taken, so that what will be refused is not kept from others meanwhile. */
int m50_quota_check(struct m50_device *mdev, u64 size)
{
	guard(mutex)(&mdev->users_lock);
	return m50_quota_allows(mdev, current_uid(), size);
}

static int m50_quota_charge_uid(struct m50_device *mdev, struct m50_user *user, u64 size)
{
	int ret;

	guard(mutex)(&mdev->users_lock);
	ret = m50_quota_allows(mdev, user->uid, size);
	if (!ret)
		user->memory += size;
	return ret;
}

static void m50_quota_uncharge_uid(struct m50_device *mdev, struct m50_user *user, u64 size)
{
	guard(mutex)(&mdev->users_lock);
	user->memory -= size;
}

/* For a new buffer that has its m50_bo.user. Returns 0, -EDQUOT or -ENOMEM. */
int m50_quota_charge(struct m50_device *mdev, struct m50_bo *bo)
{
	u64 size = bo->node.size;
	int ret;

	if (bo->pool->spm)
		return 0;
	ret = m50_quota_charge_uid(mdev, bo->user, size);
	if (ret)
		return ret;

	ret = mdev->dmem ? dmem_cgroup_try_charge(mdev->dmem, size, &bo->dmem, NULL) : 0;
	if (ret) {
		m50_quota_uncharge_uid(mdev, bo->user, size);
		return m50_refuse(&mdev->drm, ret == -EAGAIN ? -EDQUOT : ret,
				  "%llu bytes more pass the cgroup's dmem.max", size);
	}
	bo->charged = size;
	return 0;
}

void m50_quota_uncharge(struct m50_device *mdev, struct m50_bo *bo)
{
	m50_quota_uncharge_uid(mdev, bo->user, bo->charged);
	dmem_cgroup_uncharge(bo->dmem, bo->charged);
}
