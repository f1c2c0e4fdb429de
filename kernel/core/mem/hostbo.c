// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our own buffers in host memory, pinned and mapped for their whole life. DRM's
 * shmem helper would scatter their pages, and without an IOMMU each run of pages
 * costs a transfer and an interrupt.
 */

#include <linux/iosys-map.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include <drm/drm_prime.h>

#include "core/base/refuse.h"
#include "hostbo.h"
#include "prime.h"

#define M50_HOSTBO_MAX_ORDER	get_order(SZ_1M)

/* Pages that all chips' buffers have pinned. */
static atomic_long_t m50_hostbo_pages;
/* Pages that all chips' buffers have pinned below 4 GiB, where that is all that DMA reaches. */
static atomic_long_t m50_hostbo_low_pages;

/* No memory cgroup guards that zone, and staging and other devices need some of it. */
static int m50_hostbo_take_low(struct m50_bo *bo)
{
	long pages = 0;
	int node;

	/* On arm64, ZONE_DMA may have all of it. */
	for_each_online_node(node) {
		struct zone *zone = NODE_DATA(node)->node_zones;
		struct zone *last = zone + gfp_zone(__GFP_DMA32);

		for (; zone <= last; zone++)
			pages += zone_managed_pages(zone);
	}

	bo->low_pages = bo->base.size >> PAGE_SHIFT;
	if (atomic_long_add_return(bo->low_pages, &m50_hostbo_low_pages) > pages - pages / 4)
		return m50_refuse(bo->base.dev, -ENOMEM,
				  "host buffers have their share of the memory below 4 GiB");
	return 0;
}

/*
 * Pinned pages cannot be reclaimed, and the OOM killer would not see them. So they count in
 * their maker's resident size, and once there are many, they leave the host a reserve.
 */
static int m50_hostbo_charge(struct m50_bo *bo)
{
	long pages = bo->base.size >> PAGE_SHIFT, ram = totalram_pages();

	if (atomic_long_add_return(pages, &m50_hostbo_pages) > ram / 4 &&
	    si_mem_available() - pages < ram / 8)
		return m50_refuse(bo->base.dev, -ENOMEM, "the host keeps an eighth of its memory");

	bo->mm = current->mm;
	if (bo->mm) {
		mmgrab(bo->mm);
		m50_add_rss(bo->mm, pages);
	}
	return 0;
}

static void m50_hostbo_uncharge(struct m50_bo *bo)
{
	long pages = bo->base.size >> PAGE_SHIFT;

	atomic_long_sub(pages, &m50_hostbo_pages);
	atomic_long_sub(bo->low_pages, &m50_hostbo_low_pages);
	if (bo->mm) {
		m50_add_rss(bo->mm, -pages);
		mmdrop(bo->mm);
	}
}

static void m50_hostbo_free(struct drm_gem_object *obj)
{
	struct m50_bo *bo = to_m50_bo(obj);

	m50_map_fini(&bo->map);
	while (bo->nr_pages)
		__free_page(bo->pages[--bo->nr_pages]);
	kvfree(bo->pages);
	m50_hostbo_uncharge(bo);
	drm_gem_object_release(obj);
	kfree(bo);
}

static struct sg_table *m50_hostbo_get_sg_table(struct drm_gem_object *obj)
{
	return drm_prime_pages_to_sg(obj->dev, to_m50_bo(obj)->pages, to_m50_bo(obj)->nr_pages);
}

static int m50_hostbo_vmap(struct drm_gem_object *obj, struct iosys_map *map)
{
	void *vaddr = vmap(to_m50_bo(obj)->pages, to_m50_bo(obj)->nr_pages, VM_MAP, PAGE_KERNEL);

	if (!vaddr)
		return -ENOMEM;
	iosys_map_set_vaddr(map, vaddr);
	return 0;
}

static void m50_hostbo_vunmap(struct drm_gem_object *obj, struct iosys_map *map)
{
	vunmap(map->vaddr);
}

M50_DEFINE_GEM_VMAP(m50_hostbo_vmap, m50_hostbo_vunmap)

static vm_fault_t m50_hostbo_fault(struct vm_fault *vmf)
{
	struct m50_bo *bo = to_m50_bo(vmf->vma->vm_private_data);
	pgoff_t index = vmf->pgoff - drm_vma_node_start(&bo->base.vma_node);

	if (index >= bo->nr_pages)
		return VM_FAULT_SIGBUS;
	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(bo->pages[index]));
}

static const struct vm_operations_struct m50_hostbo_vm_ops = {
	.fault = m50_hostbo_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

static int m50_hostbo_mmap(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	if (vma_is_cow_mapping(vma))
		return m50_refuse(obj->dev, -EINVAL, "a host buffer cannot be mapped privately");

	/* Before Linux 5.18, DRM leaves this to the driver. */
	vma->vm_ops = &m50_hostbo_vm_ops;
	vm_flags_set(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	return 0;
}

static const struct drm_gem_object_funcs m50_hostbo_funcs = {
	.free = m50_hostbo_free,
	.export = m50_prime_export,
	.get_sg_table = m50_hostbo_get_sg_table,
	.vmap = M50_GEM_VMAP(m50_hostbo_vmap),
	.vunmap = M50_GEM_VMAP(m50_hostbo_vunmap),
	.mmap = m50_hostbo_mmap,
	.vm_ops = &m50_hostbo_vm_ops,
};

/* Takes the longest runs that are at hand. Only single pages are worth reclaiming for. */
static int m50_hostbo_fill(struct m50_bo *bo, gfp_t zone)
{
	gfp_t gfp = GFP_USER | __GFP_ZERO | __GFP_ACCOUNT | __GFP_NOWARN | zone;
	unsigned long count = bo->base.size >> PAGE_SHIFT;
	unsigned int order = M50_HOSTBO_MAX_ORDER, i;

	bo->pages = kvmalloc_array(count, sizeof(*bo->pages), GFP_KERNEL_ACCOUNT);
	if (!bo->pages)
		return -ENOMEM;

	while (bo->nr_pages < count) {
		struct page *page;

		if (fatal_signal_pending(current))
			return -EINTR;

		/* A shortage is the caller's ENOMEM, and no reason to kill somebody. */
		order = min_t(unsigned int, order, order_base_2(count - bo->nr_pages));
		page = alloc_pages(order ? gfp & ~__GFP_RECLAIM : gfp | __GFP_RETRY_MAYFAIL, order);
		if (!page && !order--)
			return -ENOMEM;
		if (!page)
			continue;

		split_page(page, order);
		for (i = 0; i < BIT(order); i++) {
			if (bo->nr_pages < count)
				bo->pages[bo->nr_pages++] = page + i;
			else
				__free_page(page + i);
		}
		cond_resched();
	}
	return 0;
}

struct m50_bo *m50_hostbo_create(struct m50_memory *memory, u64 size)
{
	gfp_t zone = m50_maps_zone(&memory->maps);
	struct m50_bo *bo;
	int ret;

	bo = m50_bo_alloc(memory, size, &m50_hostbo_funcs);
	if (!bo)
		return ERR_PTR(-ENOMEM);

	ret = m50_hostbo_charge(bo) ?: (zone ? m50_hostbo_take_low(bo) : 0) ?:
	      m50_hostbo_fill(bo, zone) ?:
	      m50_map_pages(&memory->maps, &bo->map, bo->pages, 0, bo->base.size,
			    DMA_BIDIRECTIONAL) ?:
	      drm_gem_create_mmap_offset(&bo->base);
	if (ret) {
		drm_gem_object_put(&bo->base);
		return ERR_PTR(m50_refuse(memory->drm, ret, "no host buffer of %llu bytes: %pe",
					  size, ERR_PTR(ret)));
	}
	return bo;
}
