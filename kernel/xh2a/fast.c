// SPDX-License-Identifier: GPL-2.0-only
/* The fast memory node: a host buffer for each open file, which DMA reaches with no staging. */

#include <linux/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include <drm/drm_mm.h>
#include <drm/drm_prime.h>

#include "fast.h"
#include "lane.h"
#include "range.h"

#define XH2A_FAST_UNIT		64
#define XH2A_FAST_MOST_ALIGNED	SZ_4K

/**
 * struct xh2a_fast_file - An open fast memory node.
 * @file: What all nodes have.
 * @bo: Its buffer.
 * @base: The address of its latest mapping, or 0.
 * @lock: Protects the rest.
 * @slices: The parts of the buffer that have been given out.
 * @lanes: The streams for its copies.
 */
struct xh2a_fast_file {
	struct xh2a_file file;
	struct m50_bo *bo;
	unsigned long base;
	struct mutex lock; /* see above */
	struct drm_mm slices;
	struct xh2a_lanes lanes;
};

static struct xh2a_fast_file *to_xh2a_fast(struct xh2a_file *file)
{
	return container_of(file, struct xh2a_fast_file, file);
}

static int xh2a_fast_open(struct xh2a_file *file)
{
	struct xh2a_fast_file *fast = to_xh2a_fast(file);

	fast->bo = m50_buffer_create(file->client, XH2A_FAST_SIZE, M50_BUFFER_HOST);
	if (IS_ERR(fast->bo))
		return PTR_ERR(fast->bo);
	mutex_init(&fast->lock);
	drm_mm_init(&fast->slices, 0, XH2A_FAST_SIZE);
	xh2a_lanes_init(&fast->lanes, file->client);
	return 0;
}

static void xh2a_fast_drop_slice(struct drm_mm_node *slice)
{
	drm_mm_remove_node(slice);
	kfree(slice);
}

static void xh2a_fast_release(struct xh2a_file *file)
{
	struct xh2a_fast_file *fast = to_xh2a_fast(file);
	struct drm_mm_node *slice, *next;

	drm_mm_for_each_node_safe(slice, next, &fast->slices)
		xh2a_fast_drop_slice(slice);
	drm_mm_takedown(&fast->slices);
	xh2a_lanes_fini(&fast->lanes);
	m50_buffer_put(fast->bo);
}

/* Any mapping shows the buffer from its start. */
static int xh2a_fast_mmap(struct xh2a_file *file, struct vm_area_struct *vma)
{
	struct xh2a_fast_file *fast = to_xh2a_fast(file);
	int ret;

	if (vma->vm_end - vma->vm_start > XH2A_FAST_SIZE)
		return -EINVAL;

	vma->vm_pgoff = 0;
	ret = drm_gem_prime_mmap(m50_buffer_gem(fast->bo), vma);
	if (!ret)
		WRITE_ONCE(fast->base, vma->vm_start);
	return ret;
}

static int xh2a_fast_get_base(struct xh2a_call *call)
{
	call->arg.fast.host = READ_ONCE(to_xh2a_fast(call->file)->base);
	call->arg.fast.size = XH2A_FAST_SIZE;
	return xh2a_reply(call);
}

static int xh2a_fast_alloc(struct xh2a_call *call)
{
	struct xh2a_fast_file *fast = to_xh2a_fast(call->file);
	u64 size = ALIGN(call->arg.fast.size, XH2A_FAST_UNIT), align;
	struct drm_mm_node *slice;
	int ret;

	if (call->arg.fast.size > XH2A_FAST_SIZE)
		return xh2a_refuse(call, -EINVAL, "more than the buffer has");
	if (!size)
		return xh2a_refuse(call, -ENOMEM, "a slice of no bytes");

	slice = kzalloc(sizeof(*slice), GFP_KERNEL_ACCOUNT);
	if (!slice)
		return -ENOMEM;
	align = roundup_pow_of_two(min_t(u64, size, XH2A_FAST_MOST_ALIGNED));

	guard(mutex)(&fast->lock);
	if (drm_mm_insert_node_generic(&fast->slices, slice, size, align, 0, DRM_MM_INSERT_LOW)) {
		kfree(slice);
		return xh2a_refuse(call, -ENOMEM, "the buffer has no room");
	}
	call->arg.fast.host = READ_ONCE(fast->base) + slice->start;
	ret = xh2a_reply(call);
	if (ret)
		xh2a_fast_drop_slice(slice);
	return ret;
}

/* Where the argument's host address is in the buffer, if it is there. */
static u64 xh2a_fast_offset(struct xh2a_call *call)
{
	return call->arg.fast.host - READ_ONCE(to_xh2a_fast(call->file)->base);
}

static int xh2a_fast_free(struct xh2a_call *call)
{
	struct xh2a_fast_file *fast = to_xh2a_fast(call->file);
	u64 offset = xh2a_fast_offset(call);
	struct drm_mm_node *slice;

	/* The loop would never end for a range that passes the end of the allocator. */
	if (offset >= XH2A_FAST_SIZE)
		return xh2a_refuse(call, -EINVAL, "the address is not within the buffer");

	guard(mutex)(&fast->lock);
	drm_mm_for_each_node_in_range(slice, &fast->slices, offset, offset + 1) {
		if (slice->start == offset) {
			xh2a_fast_drop_slice(slice);
			return 0;
		}
	}
	return xh2a_refuse(call, -EINVAL, "no slice of this file starts there");
}

static int xh2a_fast_submit(struct m50_job *job, struct m50_bo *host, u64 offset,
			    const struct xh2a_piece *piece, bool to_chip)
{
	return m50_job_add_buffer(job, host, to_chip ? M50_ACCESS_READ : M50_ACCESS_WRITE) ?:
	       m50_job_add_buffer(job, piece->bo, to_chip ? M50_ACCESS_WRITE : M50_ACCESS_READ) ?:
	       m50_job_add_copy(job, (struct m50_place){ 0, offset + piece->done },
				(struct m50_place){ 1, piece->offset }, piece->size, to_chip) ?:
	       m50_job_submit(job);
}

static int xh2a_fast_copy_piece(struct xh2a_call *call, const struct xh2a_piece *piece, void *data)
{
	struct xh2a_fast_file *fast = to_xh2a_fast(call->file);
	bool to_chip = call->arg.fast.type == XH2A_COPY_TO_CHIP, reusable = true;
	struct m50_job_spec spec = { .buffers = 2, .copies_in = to_chip, .copies_out = !to_chip };
	struct xh2a_lane *lane;
	struct m50_job *job;
	int ret;

	scoped_guard(mutex, &fast->lock)
		lane = xh2a_lane_take(&fast->lanes);
	if (IS_ERR(lane))
		return PTR_ERR(lane);

	job = m50_job_create(lane->stream, &spec);
	ret = PTR_ERR_OR_ZERO(job);
	if (!ret) {
		ret = xh2a_fast_submit(job, fast->bo, *(u64 *)data, piece, to_chip) ?:
		      xh2a_lane_wait(job, &reusable);
		m50_job_put(job);
	}

	guard(mutex)(&fast->lock);
	xh2a_lane_give(&fast->lanes, lane, reusable);
	return ret;
}

static int xh2a_fast_copy(struct xh2a_call *call)
{
	const struct xh2a_fast *arg = &call->arg.fast;
	u64 offset = xh2a_fast_offset(call);
	int ret = xh2a_range_check(call, arg->address, arg->size);

	if (ret)
		return ret;
	if (offset >= XH2A_FAST_SIZE || arg->size > XH2A_FAST_SIZE - offset)
		return xh2a_refuse(call, -EINVAL, "the host's range is not within the buffer");
	if (arg->type != XH2A_COPY_TO_CHIP && arg->type != XH2A_COPY_TO_HOST)
		return xh2a_refuse(call, 0, "an unknown type of copy");
	return xh2a_range_walk(call, arg->address, arg->size, arg->type == XH2A_COPY_TO_CHIP,
			       xh2a_fast_copy_piece, &offset);
}

static const struct xh2a_request xh2a_fast_requests[] = {
	{ XH2A_FAST_COPY_BUFFER, xh2a_fast_copy },
	{ XH2A_FAST_ALLOC_BUFFER, xh2a_fast_alloc },
	{ XH2A_FAST_FREE_BUFFER, xh2a_fast_free },
	{ XH2A_FAST_GET_VADDR, xh2a_fast_get_base },
	{}
};

static void xh2a_fast_fdinfo(struct xh2a_file *file, struct seq_file *m)
{
	seq_printf(m, "drm-total-memory:\t%u KiB\n", XH2A_FAST_SIZE / SZ_1K);
	seq_printf(m, "drm-resident-memory:\t%u KiB\n", XH2A_FAST_SIZE / SZ_1K);
}

const struct xh2a_kind xh2a_fast_kind = {
	.class_name = "xh2a_fast_memory_device",
	.file_size = sizeof(struct xh2a_fast_file),
	.is_client = true,
	.open = xh2a_fast_open,
	.release = xh2a_fast_release,
	.mmap = xh2a_fast_mmap,
	.fdinfo = xh2a_fast_fdinfo,
	.requests = xh2a_fast_requests,
	.unknown = -EINVAL,
};
