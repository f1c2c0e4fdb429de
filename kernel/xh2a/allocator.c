// SPDX-License-Identifier: GPL-2.0-only
/* The allocator nodes: one for DDR, and one for each scratchpad. */

#include <linux/device.h>
#include <linux/seq_buf.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "allocator.h"
#include "core/shared.h"
#include "core/status.h"
#include "params.h"
#include "tenant.h"
#include "text.h"

#define XH2A_DETAILS_BLOCKS	1024
#define XH2A_DETAILS_LINE	64

/**
 * struct xh2a_allocator - An open allocator node. Under xh2a_chip.lock.
 * @file: What all nodes have.
 * @blocks: Its allocations, by the unit of the pool at which they start.
 * @count: How many there are, with those that are being made.
 * @bytes: Their size.
 */
struct xh2a_allocator {
	struct xh2a_file file;
	struct xarray blocks;
	unsigned int count;
	u64 bytes;
};

static struct xh2a_allocator *to_xh2a_allocator(struct xh2a_file *file)
{
	return container_of(file, struct xh2a_allocator, file);
}

static enum m50_pool_id xh2a_allocator_pool(enum xh2a_slot slot)
{
	return M50_POOL_DDR + slot - XH2A_SLOT_DDR;
}

/* The index in xh2a_allocator.blocks; %ULONG_MAX if no allocation can start at @addr. */
static unsigned long xh2a_allocator_index(struct xh2a_file *file, u64 addr)
{
	const struct m50_pool_status *pool = &file->chip->pools[xh2a_allocator_pool(file->slot)];

	if (addr - pool->start >= pool->size || !IS_ALIGNED(addr, pool->unit))
		return ULONG_MAX;
	return div_u64(addr - pool->start, pool->unit);
}

static int xh2a_allocator_open(struct xh2a_file *file)
{
	xa_init_flags(&to_xh2a_allocator(file)->blocks, XA_FLAGS_ACCOUNT);
	return 0;
}

/* Returns whether the file had that allocation. */
static bool xh2a_allocator_remove(struct xh2a_allocator *allocator, unsigned long index)
{
	struct xh2a_block *block;

	scoped_guard(mutex, &allocator->file.chip->lock) {
		block = xa_erase(&allocator->blocks, index);
		if (!block)
			return false;
		list_del(&block->link);
		allocator->count--;
		allocator->bytes -= m50_buffer_info(block->bo).size;
	}
	m50_shared_free(block->bo);
	kfree(block);
	return true;
}

static void xh2a_allocator_release(struct xh2a_file *file)
{
	struct xh2a_allocator *allocator = to_xh2a_allocator(file);
	struct xh2a_block *block;
	unsigned long index;

	xa_for_each(&allocator->blocks, index, block) {
		xh2a_allocator_remove(allocator, index);
		cond_resched();
	}
	xa_destroy(&allocator->blocks);
}

/* The caller has counted the allocation. It keeps @bo if this fails. */
static int xh2a_allocator_insert(struct xh2a_allocator *allocator, struct m50_bo *bo)
{
	struct xh2a_block *block = kzalloc(sizeof(*block), GFP_KERNEL_ACCOUNT);
	struct m50_buffer_info info = m50_buffer_info(bo);
	struct xh2a_file *file = &allocator->file;
	s64 generation;

	guard(mutex)(&file->chip->lock);
	if (!block || xa_insert(&allocator->blocks, xh2a_allocator_index(file, info.chip_address),
				block, GFP_KERNEL)) {
		kfree(block);
		return -ENOMEM;
	}
	*block = (struct xh2a_block){
		.bo = bo,
		.tgid = task_tgid_nr(current),
		.pid = task_pid_nr(current),
	};
	allocator->bytes += info.size;

	/* One that a reset has already overtaken keeps the generation 0, and goes first. */
	generation = m50_status_generation(file->chip->mdev);
	if (generation > 0 && !m50_buffer_lost(bo))
		block->generation = generation;
	list_add(&block->link, block->generation ? file->tenant->blocks.prev :
						   &file->tenant->blocks);
	return 0;
}

/* Returns false, and counts nothing, if that would pass the limit. */
static bool xh2a_allocator_count(struct xh2a_allocator *allocator, int change)
{
	guard(mutex)(&allocator->file.chip->lock);
	if (change > 0 && allocator->count >= READ_ONCE(xh2a_max_allocations))
		return false;
	allocator->count += change;
	return true;
}

static int xh2a_allocator_alloc(struct xh2a_call *call)
{
	struct xh2a_allocator *allocator = to_xh2a_allocator(call->file);
	enum m50_pool_id id = xh2a_allocator_pool(call->file->slot);
	const struct m50_pool_status *pool = &call->file->chip->pools[id];
	struct xh2a_allocation *arg = &call->arg.allocation;
	struct m50_bo *bo;
	int ret;

	if (!arg->size || arg->size > pool->size)
		return xh2a_refuse(call, -EINVAL, "no bytes, or more than the pool has");
	if (!xh2a_allocator_count(allocator, 1))
		return xh2a_refuse(call, -ENOSPC, "the file has max_allocations allocations");

	bo = m50_shared_create(call->file->client, id, ALIGN(arg->size, pool->unit));
	if (!IS_ERR(bo))
		arg->start = m50_buffer_info(bo).chip_address;
	ret = IS_ERR(bo) ? PTR_ERR(bo) : xh2a_reply(call) ?: xh2a_allocator_insert(allocator, bo);
	if (!ret)
		return 0;

	if (!IS_ERR(bo))
		m50_buffer_put(bo);
	xh2a_allocator_count(allocator, -1);
	if (ret == -EDQUOT)
		return xh2a_refuse(call, -ENOMEM, "that passes user_memory_mib or dmem.max");
	return ret == -ENOMEM ? xh2a_refuse(call, ret, "the pool has no room") : ret;
}

static int xh2a_allocator_free(struct xh2a_call *call)
{
	if (!xh2a_allocator_remove(to_xh2a_allocator(call->file),
				   xh2a_allocator_index(call->file, call->arg.allocation.start)))
		return xh2a_refuse(call, -EINVAL, "no allocation of this file starts there");
	return 0;
}

static int xh2a_allocator_info(struct xh2a_call *call)
{
	struct m50_pool_status pool;

	m50_shared_query(call->file->chip->mdev, xh2a_allocator_pool(call->file->slot), &pool);
	call->arg.pool_info = (struct xh2a_pool_info){
		pool.start, pool.size, pool.free, pool.largest,
	};
	return xh2a_reply(call);
}

static const struct xh2a_request xh2a_allocator_requests[] = {
	{ XH2A_ALLOCATOR_ALLOC, xh2a_allocator_alloc },
	{ XH2A_ALLOCATOR_FREE, xh2a_allocator_free },
	{ XH2A_ALLOCATOR_GET_MEM_INFO, xh2a_allocator_info },
	{}
};

static void xh2a_allocator_fdinfo(struct xh2a_file *file, struct seq_file *m)
{
	const char *region = file->slot == XH2A_SLOT_DDR ? "ddr" : "spm";
	u64 kib;

	scoped_guard(mutex, &file->chip->lock)
		kib = DIV_ROUND_UP_ULL(to_xh2a_allocator(file)->bytes, SZ_1K);
	seq_printf(m, "drm-total-%s:\t%llu KiB\n", region, kib);
	seq_printf(m, "drm-resident-%s:\t%llu KiB\n", region, kib);
}

static enum m50_pool_id xh2a_allocator_pool_of(struct device *dev)
{
	return xh2a_allocator_pool(MINOR(dev->devt) % XH2A_SLOTS);
}

static ssize_t xh2a_memory_allocator_info_show(struct device *dev, struct device_attribute *attr,
					       char *buf)
{
	struct xh2a_chip *chip = dev_get_drvdata(dev);
	struct m50_pool_status pool;

	m50_shared_query(chip->mdev, xh2a_allocator_pool_of(dev), &pool);
	return sysfs_emit(buf,
			  "memory pool information:\n"
			  "start_addr = 0x%llx\ntotal_size = 0x%llx\nsegment_size = 0x%x\n"
			  "allocated_size = 0x%llx\nfree_size = 0x%llx\n"
			  "max_free_buffer_size = 0x%llx\n",
			  pool.start, pool.size, pool.unit, pool.size - pool.free, pool.free,
			  pool.largest);
}
static DEVICE_ATTR_RO(xh2a_memory_allocator_info);

static void xh2a_allocator_print_details(struct seq_buf *s, void *dev)
{
	struct xh2a_chip *chip = dev_get_drvdata(dev);
	const struct m50_pool_status *pool = &chip->pools[xh2a_allocator_pool_of(dev)];
	const struct xh2a_tenant *tenant;
	const struct xh2a_block *block;
	unsigned int count = 0;

	/* Readers skip four lines. */
	seq_buf_printf(s, "allocated buffer objects:\npool: %s\nat most %u are listed\n",
		       dev_name(dev), XH2A_DETAILS_BLOCKS);
	seq_buf_puts(s, "tgid pid address size\n");

	guard(mutex)(&chip->lock);
	list_for_each_entry(tenant, &chip->tenants, link) {
		list_for_each_entry(block, &tenant->blocks, link) {
			struct m50_buffer_info info = m50_buffer_info(block->bo);

			if (info.chip_address - pool->start >= pool->size)
				continue;
			if (count++ == XH2A_DETAILS_BLOCKS)
				return;
			seq_buf_printf(s, "%d %d 0x%llx 0x%llx\n", block->tgid, block->pid,
				       info.chip_address, info.size);
		}
	}
}

static ssize_t alloc_details_read(struct file *filp, struct kobject *kobj,
				  M50_BIN_CONST struct bin_attribute *attr, char *buf,
				  loff_t offset, size_t count)
{
	return xh2a_text_read(xh2a_allocator_print_details, kobj_to_dev(kobj),
			      (XH2A_DETAILS_BLOCKS + 4) * XH2A_DETAILS_LINE, buf, offset, count);
}
static BIN_ATTR(alloc_details, 0444, alloc_details_read, NULL, 0);

static struct attribute *xh2a_allocator_attrs[] = {
	&dev_attr_xh2a_memory_allocator_info.attr,
	NULL
};

static M50_BIN_CONST struct bin_attribute *xh2a_allocator_texts[] = {
	&bin_attr_alloc_details,
	NULL
};

static const struct attribute_group xh2a_allocator_group = {
	.attrs = xh2a_allocator_attrs,
	.bin_attrs = xh2a_allocator_texts,
};
__ATTRIBUTE_GROUPS(xh2a_allocator);

const struct xh2a_kind xh2a_allocator_kind = {
	.class_name = "xh2a_memory_allocator_device",
	.groups = xh2a_allocator_groups,
	.file_size = sizeof(struct xh2a_allocator),
	.is_client = true,
	.open = xh2a_allocator_open,
	.release = xh2a_allocator_release,
	.fdinfo = xh2a_allocator_fdinfo,
	.requests = xh2a_allocator_requests,
	.unknown = 0,
};
