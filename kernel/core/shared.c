// SPDX-License-Identifier: GPL-2.0-only
/* Shared buffers: device memory that has no handle, and is used by its chip address. */

#include <linux/uaccess.h>

#include "hw/chip.h"
#include "internal.h"
#include "recovery/reset.h"
#include "shared.h"
#include "users.h"

/* Bytes that the CPU reads from the chip in one hold of its lock. */
#define M50_PEEK_STEP	64

static bool m50_shared_fused_off(struct m50_device *mdev, enum m50_pool_id id)
{
	return id != M50_POOL_DDR && !(mdev->properties.fuses.core_mask & BIT(id - M50_POOL_SPM0));
}

/**
 * m50_shared_query() - Describe one of a chip's memories.
 * @mdev: The chip.
 * @id: The memory. Nothing is free in the scratchpad of a core that is fused off.
 * @status: Filled in.
 */
void m50_shared_query(struct m50_device *mdev, enum m50_pool_id id, struct m50_pool_status *status)
{
	m50_pool_query(&mdev->memory.pools[id], status);
	if (m50_shared_fused_off(mdev, id)) {
		status->free = 0;
		status->largest = 0;
	}
}
EXPORT_SYMBOL_GPL(m50_shared_query);

/**
 * m50_shared_create() - Make a shared buffer that reads as zero.
 * @client: Its maker.
 * @id: Its memory.
 * @size: Bytes, a multiple of m50_pool_status.unit. It is aligned to that, rounded up to a
 *        power of two, but to at most 1 MiB in DDR and 4 KiB in a scratchpad.
 *
 * If memory or the caller's quota is short while freed buffers are held back, this waits for them.
 *
 * Return: a reference for m50_shared_free(), or an ERR_PTR().
 */
struct m50_bo *m50_shared_create(struct m50_client *client, enum m50_pool_id id, u64 size)
{
	struct m50_device *mdev = client->mdev;
	struct m50_grace *grace = &mdev->memory.grace;
	struct m50_bo *bo;
	bool holding;
	u64 mark;
	int ret;

	if (m50_shared_fused_off(mdev, id))
		return ERR_PTR(m50_refuse(&mdev->drm, -ENOMEM, "that core is fused off"));
	if (id != M50_POOL_DDR && m50_spm_prepare(&mdev->reset.spm))
		return ERR_PTR(-ENOMEM);

	mark = m50_grace_mark(grace, &holding);
	bo = m50_buffer_create_in(client, id, size, M50_BUFFER_SHARED);
	if (!holding || (bo != ERR_PTR(-ENOMEM) && bo != ERR_PTR(-EDQUOT)))
		return bo;

	ret = m50_grace_wait(grace, &mdev->base, mark);
	return ret ? ERR_PTR(ret) : m50_buffer_create_in(client, id, size, M50_BUFFER_SHARED);
}
EXPORT_SYMBOL_GPL(m50_shared_create);

/**
 * m50_shared_free() - Free a shared buffer, without waiting.
 * @bo: The buffer. Its memory stays out of use until today's opaque jobs have ended.
 */
void m50_shared_free(struct m50_bo *bo)
{
	m50_grace_put(&bo->memory->grace, bo);
}
EXPORT_SYMBOL_GPL(m50_shared_free);

/**
 * m50_shared_spm_held_back() - Ask whether freed buffers may be in a scratchpad block's way.
 * @mdev: The chip.
 * @size: The block's bytes.
 *
 * Return: whether m50_shared_wait() may make room for it.
 */
bool m50_shared_spm_held_back(struct m50_device *mdev, u32 size)
{
	unsigned int core;
	bool holding;

	for (core = 0; core < M50_CORES; core++) {
		if (size + READ_ONCE(mdev->base.spm[core].taken) > M50_SPM_SIZE) {
			m50_base_reap(&mdev->base);
			m50_grace_mark(&mdev->memory.grace, &holding);
			return holding;
		}
	}
	return false;
}
EXPORT_SYMBOL_GPL(m50_shared_spm_held_back);

/**
 * m50_shared_wait() - Wait until the buffers that have been freed so far are out of use.
 * @mdev: The chip.
 *
 * Return: 0, -EINTR after a fatal signal, -EIO or -ENODEV.
 */
int m50_shared_wait(struct m50_device *mdev)
{
	struct m50_grace *grace = &mdev->memory.grace;
	bool holding;

	return m50_grace_wait(grace, &mdev->base, m50_grace_mark(grace, &holding));
}
EXPORT_SYMBOL_GPL(m50_shared_wait);

/* The memory in which buffers can have all of this range, or NULL. */
static struct m50_pool *m50_shared_pool(struct m50_device *mdev, u64 addr, u64 size)
{
	enum m50_pool_id id;

	for (id = 0; id < M50_POOLS; id++) {
		struct m50_pool *pool = &mdev->memory.pools[id];
		u64 end = pool->start + pool->size;

		if (addr >= end - pool->total && addr < end && size <= end - addr &&
		    !m50_shared_fused_off(mdev, id))
			return pool;
	}
	return NULL;
}

/* The lowest buffer that has a part of this range, or NULL. */
static struct m50_bo *m50_shared_first(struct m50_pool *pool, u64 addr, u64 size)
{
	struct drm_mm_node *node;

	lockdep_assert_held(&pool->lock);

	drm_mm_for_each_node_in_range(node, &pool->mm, addr, addr + size)
		return container_of(node, struct m50_bo, node);
	return NULL;
}

static int m50_shared_refuse(struct m50_device *mdev, u64 addr)
{
	return m50_refuse(&mdev->drm, -EPERM, "the memory from %#llx is not all shared or free",
			  addr);
}

/**
 * m50_shared_check() - Ask whether m50_shared_get() would now give all of a range.
 * @mdev: The chip.
 * @addr: Its chip address.
 * @size: Its bytes, at least 1.
 *
 * Return: 0, or -EPERM if a part is the driver's, another buffer's, or in no memory.
 */
int m50_shared_check(struct m50_device *mdev, u64 addr, u64 size)
{
	struct m50_pool *pool = m50_shared_pool(mdev, addr, size);
	struct drm_mm_node *node;

	if (!pool)
		return m50_shared_refuse(mdev, addr);

	guard(mutex)(&pool->lock);
	drm_mm_for_each_node_in_range(node, &pool->mm, addr, addr + size) {
		if (!container_of(node, struct m50_bo, node)->shared)
			return m50_shared_refuse(mdev, addr);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(m50_shared_check);

/* A buffer for free memory. While it is written, nobody else must get that. */
static struct m50_bo *m50_shared_borrow(struct m50_device *mdev, struct m50_pool *pool, u64 addr,
					u64 size, bool write)
{
	struct m50_bo *bo = m50_bo_alloc_device(&mdev->memory, pool, size);

	if (!bo)
		return ERR_PTR(-ENOMEM);
	bo->shared = true;
	bo->node.start = addr;
	scoped_guard(m50_lock, &mdev->base.lock)
		bo->contents.generation = mdev->base.generation;

	if (write && m50_pool_take_at(pool, &bo->node, addr, size)) {
		m50_buffer_put(bo);
		return ERR_PTR(m50_shared_refuse(mdev, addr));
	}
	return bo;
}

/**
 * m50_shared_get() - Get a buffer through which to copy the beginning of a range.
 * @mdev: The chip.
 * @addr: The range's chip address, which lies in the buffer.
 * @size: Its bytes, at least 1.
 * @write: It is to be written.
 *
 * Return: a reference for m50_buffer_put(), to a shared buffer or to one that stands for
 * free memory; or an ERR_PTR(), which is -EPERM as for m50_shared_check(), and -EBUSY for a
 * write while a client holds the chip.
 */
struct m50_bo *m50_shared_get(struct m50_device *mdev, u64 addr, u64 size, bool write)
{
	struct m50_pool *pool = m50_shared_pool(mdev, addr, size);
	struct m50_bo *bo;

	if (!pool)
		return ERR_PTR(m50_shared_refuse(mdev, addr));
	if (write && m50_users_held(mdev))
		return ERR_PTR(m50_refuse(&mdev->drm, -EBUSY, "a client holds the chip"));
	if (write && pool->spm && m50_spm_prepare(&mdev->reset.spm))
		return ERR_PTR(-ENOMEM);

	/* A buffer that has lost its last reference is about to leave the pool. */
	for (;; schedule_timeout_uninterruptible(1)) {
		guard(mutex)(&pool->lock);
		bo = m50_shared_first(pool, addr, size);
		if (!bo || bo->node.start > addr)
			return m50_shared_borrow(mdev, pool, addr,
						 bo ? bo->node.start - addr : size, write);
		if (!bo->shared)
			return ERR_PTR(m50_shared_refuse(mdev, addr));
		if (kref_get_unless_zero(&bo->base.refcount))
			return bo;
	}
}
EXPORT_SYMBOL_GPL(m50_shared_get);

/* @seen is a buffer that is known not to be lost, or NULL. */
static bool m50_shared_lost_at(struct m50_pool *pool, u64 ipu_addr, struct m50_bo **seen)
{
	u64 addr = ipu_addr - m50_chip_ipu_addr(0);
	struct m50_bo *bo = *seen;

	if (addr - pool->start >= pool->size || (bo && addr - bo->node.start < bo->node.size))
		return false;
	*seen = m50_shared_first(pool, addr, 1);
	return *seen && m50_bo_lost(*seen);
}

/**
 * m50_shared_lost() - Ask whether a reset has destroyed what some kernels begin with.
 * @mdev: The chip.
 * @kernels: The kernels.
 * @count: How many there are.
 *
 * Return: whether the code or parameters of one lie in a buffer of DDR that is lost.
 */
bool m50_shared_lost(struct m50_device *mdev, const struct m50_kernel *kernels, u32 count)
{
	struct m50_pool *pool = &mdev->memory.pools[M50_POOL_DDR];
	struct m50_bo *code = NULL, *param = NULL;

	guard(mutex)(&pool->lock);
	for (; count--; kernels++) {
		if (m50_shared_lost_at(pool, kernels->code, &code) ||
		    m50_shared_lost_at(pool, kernels->param, &param))
			return true;
	}
	return false;
}
EXPORT_SYMBOL_GPL(m50_shared_lost);

/**
 * m50_shared_serial() - Tell the buffer at an address from all that have been there before.
 * @mdev: The chip.
 * @addr: Any chip address.
 *
 * Return: a number of its own, or 0 if there is no buffer.
 */
u64 m50_shared_serial(struct m50_device *mdev, u64 addr)
{
	struct m50_pool *pool = m50_shared_pool(mdev, addr, 1);
	struct m50_bo *bo;

	if (!pool)
		return 0;

	guard(mutex)(&pool->lock);
	bo = m50_shared_first(pool, addr, 1);
	return bo ? bo->serial : 0;
}
EXPORT_SYMBOL_GPL(m50_shared_serial);

static int m50_shared_peek_step(struct m50_device *mdev, u64 addr, void *to, size_t size)
{
	int ret;

	while (!(ret = m50_reset_wait_ready(&mdev->reset))) {
		guard(m50_lock)(&mdev->base.lock);
		if (mdev->base.mode == M50_MODE_RUN)
			return m50_chip_peek(&mdev->hw, addr, to, size);
	}
	return ret;
}

/**
 * m50_shared_peek() - Read what the firmware and the IPU tell about themselves.
 * @mdev: The chip. This waits through a reset, and only a fatal signal ends that.
 * @addr: A chip address in the eFuse copy, the version words, the telemetry block or the
 *        dump area of a scratchpad.
 * @to: The caller's memory.
 * @size: Bytes.
 *
 * Return: 0; -EPERM for any other range; -EFAULT; or as m50_device_wait_ready().
 */
int m50_shared_peek(struct m50_device *mdev, u64 addr, void __user *to, u64 size)
{
	u8 bytes[M50_PEEK_STEP];
	u64 done, step;
	int ret = 0;

	if (!m50_chip_may_peek(&mdev->hw, addr, size))
		return m50_refuse(&mdev->drm, -EPERM, "%llu bytes at %#llx cannot be read", size,
				  addr);

	for (done = 0; done < size && !ret; done += step) {
		step = min_t(u64, size - done, sizeof(bytes));
		ret = m50_shared_peek_step(mdev, addr + done, bytes, step);
		if (!ret && copy_to_user(to + done, bytes, step))
			ret = -EFAULT;
	}
	if (ret == -ENODEV)
		m50_reset_check_bus(&mdev->reset);
	return ret;
}
EXPORT_SYMBOL_GPL(m50_shared_peek);
