// SPDX-License-Identifier: GPL-2.0-only
/* Buffers, as front ends use them. */

#include <linux/uaccess.h>

#include "buffer.h"
#include "hw/chip.h"
#include "mem/backing.h"
#include "mem/copy.h"
#include "mem/hostbo.h"
#include "mem/move.h"
#include "mem/prime.h"
#include "quota.h"
#include "users.h"

/* Says why the work on a device buffer has failed, if it has. */
static int m50_buffer_outcome(struct m50_bo *bo, int ret)
{
	struct drm_device *drm = bo->base.dev;

	switch (ret) {
	case -ESTALE:
		return m50_refuse(drm, ret, "a reset has destroyed the buffer's contents");
	case -EFAULT:
		return m50_refuse(drm, ret, "the caller's memory cannot be reached");
	case -ETIMEDOUT:
		return m50_refuse(drm, ret, "the copy keeps causing resets");
	case -EIO:
	case -ENODEV:
		return m50_refuse(drm, ret, "the chip is %s", ret == -EIO ? "failed" : "lost");
	default:
		return ret;
	}
}

/**
 * m50_buffer_create_in() - Make a device buffer, for m50_buffer_create() and shared.c.
 * @client: Its maker.
 * @id: Its memory.
 * @size: Bytes.
 * @kind: Any but %M50_BUFFER_HOST.
 *
 * Return: a reference to it, or an ERR_PTR().
 */
struct m50_bo *m50_buffer_create_in(struct m50_client *client, enum m50_pool_id id, u64 size,
				    enum m50_buffer_kind kind)
{
	bool shared = kind == M50_BUFFER_SHARED;
	int ret = m50_users_begin(client, false);
	struct m50_bo *bo;

	if (!ret && id == M50_POOL_DDR)
		ret = m50_quota_check(client->mdev, size);
	bo = ret ? ERR_PTR(ret) : m50_bo_create(&client->mdev->memory, id, size, shared);
	if (IS_ERR(bo))
		return bo;

	ret = m50_users_own(client, bo) ?:
	      (kind == M50_BUFFER_PRESERVED ? m50_backing_add(bo) : 0) ?:
	      m50_buffer_outcome(bo, m50_copy_zeroes(bo));
	if (ret) {
		m50_buffer_put(bo);
		return ERR_PTR(ret);
	}
	return bo;
}

/**
 * m50_buffer_create() - Make a buffer that reads as zero.
 * @client: Its maker.
 * @size: Bytes.
 * @kind: Any but %M50_BUFFER_SHARED.
 *
 * Clearing device memory waits through a reset, and only a fatal signal ends that wait.
 *
 * Return: a reference to it, or an ERR_PTR().
 */
struct m50_bo *m50_buffer_create(struct m50_client *client, u64 size, enum m50_buffer_kind kind)
{
	if (!size)
		return ERR_PTR(m50_refuse(&client->mdev->drm, -EINVAL, "a buffer of no bytes"));
	if (kind != M50_BUFFER_HOST)
		return m50_buffer_create_in(client, M50_POOL_DDR, size, kind);
	if (size > M50_MAX_HOST_SIZE)
		return ERR_PTR(m50_refuse(&client->mdev->drm, -E2BIG,
					  "%llu bytes are too many for a host buffer", size));
	return m50_hostbo_create(&client->mdev->memory, size);
}
EXPORT_SYMBOL_GPL(m50_buffer_create);

/**
 * m50_buffer_store() - Write the beginning of a host buffer that no job is using.
 * @bo: A buffer from m50_buffer_create().
 * @data: The kernel's memory.
 * @size: Bytes, no more than the buffer has.
 */
void m50_buffer_store(struct m50_bo *bo, const void *data, size_t size)
{
	size_t done;

	for (done = 0; done < size; done += PAGE_SIZE)
		memcpy(page_address(bo->pages[done >> PAGE_SHIFT]), data + done,
		       min_t(size_t, size - done, PAGE_SIZE));
}
EXPORT_SYMBOL_GPL(m50_buffer_store);

/**
 * m50_buffer_import() - Make a host buffer of a dma-buf, for drm_driver.gem_prime_import.
 * @drm: The chip.
 * @buf: The dma-buf.
 *
 * Return: a reference to the buffer's GEM object, or an ERR_PTR().
 */
struct drm_gem_object *m50_buffer_import(struct drm_device *drm, struct dma_buf *buf)
{
	return m50_prime_import(&to_m50_device(drm)->memory, buf);
}

/**
 * m50_buffer_put() - Drop a reference, which is one to the buffer's GEM object.
 * @bo: The buffer.
 */
void m50_buffer_put(struct m50_bo *bo)
{
	drm_gem_object_put(&bo->base);
}
EXPORT_SYMBOL_GPL(m50_buffer_put);

/**
 * m50_buffer_gem() - A buffer's GEM object, for handles and mappings.
 * @bo: The buffer.
 *
 * Return: the object.
 */
struct drm_gem_object *m50_buffer_gem(struct m50_bo *bo)
{
	return &bo->base;
}
EXPORT_SYMBOL_GPL(m50_buffer_gem);

/**
 * m50_buffer_of() - The reverse of m50_buffer_gem().
 * @obj: Any GEM object of a chip.
 *
 * Return: the buffer.
 */
struct m50_bo *m50_buffer_of(struct drm_gem_object *obj)
{
	return to_m50_bo(obj);
}

/**
 * m50_buffer_info() - Describe a buffer. This works in any context.
 * @bo: The buffer.
 *
 * Return: the description.
 */
struct m50_buffer_info m50_buffer_info(struct m50_bo *bo)
{
	bool device = bo->contents.device;

	return (struct m50_buffer_info){
		.device = device,
		.imported = bo->imported,
		.preserved = bo->backing,
		.size = bo->size,
		.allocated = device ? bo->node.size : bo->base.size,
		.address = device ? m50_chip_ipu_addr(bo->node.start) : 0,
		.chip_address = bo->node.start,
	};
}
EXPORT_SYMBOL_GPL(m50_buffer_info);

/**
 * m50_buffer_lost() - Ask whether a reset has destroyed a buffer's contents.
 * @bo: The buffer.
 *
 * Return: true until all of it has been written again, or it has been validated.
 */
bool m50_buffer_lost(struct m50_bo *bo)
{
	return m50_bo_lost(bo);
}
EXPORT_SYMBOL_GPL(m50_buffer_lost);

/**
 * m50_buffer_validate() - Declare that a lost device buffer has been filled again.
 * @bo: The buffer.
 * @generation: m50_status.generation, read before the contents were put back.
 *
 * Return: 0; -ESTALE if memory has been lost again since; -EINVAL for a host buffer.
 */
int m50_buffer_validate(struct m50_bo *bo, u64 generation)
{
	if (!bo->contents.device)
		return m50_refuse(bo->base.dev, -EINVAL, "a host buffer cannot be validated");
	return m50_buffer_outcome(bo, m50_bo_validate(bo, generation));
}

static int m50_buffer_check_range(struct m50_bo *bo, u64 offset, u64 size)
{
	if (!bo->contents.device)
		return m50_refuse(bo->base.dev, -EINVAL, "a host buffer is mapped, not copied");
	if (!m50_bo_holds(bo, offset, size))
		return m50_refuse(bo->base.dev, -EINVAL,
				  "%llu bytes at %llu pass the end of a buffer of %llu", size,
				  offset, bo->size);
	return 0;
}

/**
 * m50_buffer_name() - Name the kernels whose parameters or code are in a buffer.
 * @bo: A device buffer.
 * @names: From kvmalloc(), with a NUL in each name. On success the buffer takes it over.
 *
 * Return: 0, -EINVAL, or -EEXIST if it has names already.
 */
int m50_buffer_name(struct m50_bo *bo, struct m50_names *names)
{
	struct drm_device *drm = bo->memory->drm;
	u32 i;

	if (!bo->contents.device)
		return m50_refuse(drm, -EINVAL, "a host buffer holds no kernels");
	for (i = 0; i < names->count; i++) {
		if (names->operators[i].offset >= bo->size)
			return m50_refuse(drm, -EINVAL, "operator %u is not within the buffer", i);
	}

	guard(m50_lock)(&bo->memory->base->lock);
	if (bo->names)
		return m50_refuse(drm, -EEXIST, "the buffer has names already");
	bo->names = names;
	return 0;
}

/**
 * m50_buffer_copy() - Copy between a device buffer and the calling process.
 * @bo: The buffer.
 * @offset: First byte within it.
 * @data: The caller's memory.
 * @size: Bytes.
 * @to_chip: Write the buffer. Writing all of it makes it valid.
 *
 * The copy is not ordered against jobs. It waits through a reset, and only a fatal
 * signal interrupts it.
 *
 * Return: 0, or an error as DRM_IOCTL_M50_BO_COPY has them.
 */
int m50_buffer_copy(struct m50_bo *bo, u64 offset, void __user *data, u64 size, bool to_chip)
{
	int ret = m50_buffer_check_range(bo, offset, size);

	if (ret)
		return ret;
	if (!access_ok(data, size))
		return m50_buffer_outcome(bo, -EFAULT);

	return m50_buffer_outcome(bo, to_chip ? m50_copy_in(bo, offset, data, size) :
						m50_copy_out(bo, offset, data, size));
}
EXPORT_SYMBOL_GPL(m50_buffer_copy);

/**
 * m50_buffer_move() - Copy from one device buffer to another of its chip, or within one.
 * @to: The destination. Writing all of it makes it valid.
 * @to_offset: First byte within it.
 * @from: The source.
 * @from_offset: First byte within it.
 * @size: Bytes. Neither this nor the offsets need any alignment.
 *
 * The copy is not ordered against jobs. It waits through a reset, and only a fatal
 * signal interrupts it.
 *
 * Return: 0; -EINVAL if the ranges overlap; -ESTALE if @from is lost, or memory is lost
 * on the way; or another error as m50_buffer_copy() has them.
 */
int m50_buffer_move(struct m50_bo *to, u64 to_offset, struct m50_bo *from, u64 from_offset,
		    u64 size)
{
	u64 target = to->node.start + to_offset, source = from->node.start + from_offset;
	int ret = m50_buffer_check_range(to, to_offset, size) ?:
		  m50_buffer_check_range(from, from_offset, size);

	if (ret || !size)
		return ret;
	if (to->memory != from->memory)
		return m50_refuse(to->base.dev, -EINVAL, "the buffers are on different chips");
	if (target < source + size && source < target + size)
		return m50_refuse(to->base.dev, -EINVAL, "source and destination overlap");

	return m50_buffer_outcome(to, m50_move(to, to_offset, from, from_offset, size));
}
EXPORT_SYMBOL_GPL(m50_buffer_move);

/**
 * m50_buffer_fill() - Set a range of a device buffer to one value.
 * @bo: The buffer. Filling all of it makes it valid.
 * @offset: First byte within it.
 * @size: Bytes. Neither this nor @offset needs any alignment.
 * @value: What each of them becomes.
 *
 * It waits as m50_buffer_move() does. The start of the range is the source for the rest,
 * so whatever else writes there meanwhile may be spread over all of it.
 *
 * Return: 0; -ESTALE if memory is lost on the way; or another error as m50_buffer_copy()
 * has them.
 */
int m50_buffer_fill(struct m50_bo *bo, u64 offset, u64 size, u8 value)
{
	int ret = m50_buffer_check_range(bo, offset, size);

	if (ret || !size)
		return ret;
	return m50_buffer_outcome(bo, m50_move_fill(bo, offset, size, value));
}
EXPORT_SYMBOL_GPL(m50_buffer_fill);
