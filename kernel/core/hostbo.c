// SPDX-License-Identifier: GPL-2.0-only
/*
 * Buffers in host memory, pinned and mapped for their whole life: our own, and
 * other devices' dma-bufs. DRM's helpers would keep those mapped past an unbind,
 * so the mappings are made here.
 */

#include <linux/dma-buf.h>
#include <linux/pagemap.h>

#include <drm/drm_prime.h>

#include "bo.h"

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

		for (; zone <= last; zone++) {
			/* If memory starts above 4 GiB, DRM's helper would BUG() on these pages. */
			if (managed_zone(zone) && zone_end_pfn(zone) > PHYS_PFN(SZ_4G))
				return -ENOMEM;
			pages += zone_managed_pages(zone);
		}
	}

	bo->low_pages = bo->shmem.base.size >> PAGE_SHIFT;
	if (atomic_long_add_return(bo->low_pages, &m50_hostbo_low_pages) > pages - pages / 4)
		return -ENOMEM;
	return 0;
}

static const struct dma_buf_ops m50_hostbo_dma_buf_ops = {
	.attach = drm_gem_map_attach,
	.detach = drm_gem_map_detach,
	.map_dma_buf = drm_gem_map_dma_buf,
	.unmap_dma_buf = drm_gem_unmap_dma_buf,
	.release = drm_gem_dmabuf_release,
	.mmap = drm_gem_dmabuf_mmap,
	.vmap = drm_gem_dmabuf_vmap,
	.vunmap = drm_gem_dmabuf_vunmap,
};

static struct dma_buf *m50_hostbo_export(struct drm_gem_object *obj, int flags)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);

	info.ops = &m50_hostbo_dma_buf_ops;
	info.size = obj->size;
	info.flags = flags;
	info.priv = obj;
	info.resv = obj->resv;
	return drm_gem_dmabuf_export(obj->dev, &info);
}

static void m50_hostbo_free(struct drm_gem_object *obj)
{
	struct m50_bo *bo = to_m50_bo(obj);

	m50_map_fini(&bo->map);
	if (bo->shmem.pages)
		drm_gem_shmem_unpin(&bo->shmem);
	atomic_long_sub(bo->low_pages, &m50_hostbo_low_pages);
	drm_gem_shmem_free(&bo->shmem);
}

static const struct drm_gem_object_funcs m50_hostbo_funcs = {
	.free = m50_hostbo_free,
	.export = m50_hostbo_export,
	.print_info = drm_gem_shmem_object_print_info,
	.pin = drm_gem_shmem_object_pin,
	.unpin = drm_gem_shmem_object_unpin,
	.get_sg_table = drm_gem_shmem_object_get_sg_table,
	.vmap = drm_gem_shmem_object_vmap,
	.vunmap = drm_gem_shmem_object_vunmap,
	.mmap = drm_gem_shmem_object_mmap,
	.vm_ops = &drm_gem_shmem_vm_ops,
};

/* For drm_driver.gem_create_object. */
struct drm_gem_object *m50_hostbo_alloc(struct drm_device *drm, size_t size)
{
	struct m50_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);
	bo->shmem.base.funcs = &m50_hostbo_funcs;
	return &bo->shmem.base;
}

/* To shmem, which is a file system, a shortage of memory can be one of space. */
static struct m50_bo *m50_hostbo_error(int error)
{
	return ERR_PTR(error == -ENOSPC ? -ENOMEM : error);
}

struct m50_bo *m50_hostbo_create(struct m50_device *mdev, u64 size)
{
	gfp_t zone = m50_maps_zone(&mdev->maps);
	struct drm_gem_shmem_object *shmem;
	struct m50_bo *bo;
	int ret;

	if (size > M50_MAX_HOST_SIZE)
		return ERR_PTR(-E2BIG);

	shmem = drm_gem_shmem_create(&mdev->drm, size);
	if (IS_ERR(shmem))
		return m50_hostbo_error(PTR_ERR(shmem));
	bo = to_m50_bo(&shmem->base);
	bo->size = size;

	/* A shortage is the caller's ENOMEM, and no reason to kill somebody. */
	mapping_set_gfp_mask(shmem->base.filp->f_mapping,
			     GFP_USER | __GFP_RETRY_MAYFAIL | __GFP_NOWARN | zone);
	ret = (zone ? m50_hostbo_take_low(bo) : 0) ?: drm_gem_shmem_pin(shmem) ?:
	      m50_map_pages(&mdev->maps, &bo->map, shmem->pages, 0, shmem->base.size,
			    DMA_BIDIRECTIONAL);
	if (ret) {
		m50_bo_put(bo);
		return m50_hostbo_error(ret);
	}
	return bo;
}

static void m50_hostbo_free_import(struct drm_gem_object *obj)
{
	struct m50_bo *bo = to_m50_bo(obj);

	m50_map_fini(&bo->map);
	dma_buf_put(bo->imported);
	drm_gem_object_release(obj);
	kfree(bo);
}

static struct dma_buf *m50_hostbo_export_import(struct drm_gem_object *obj, int flags)
{
	get_dma_buf(to_m50_bo(obj)->imported);
	return to_m50_bo(obj)->imported;
}

static const struct drm_gem_object_funcs m50_hostbo_import_funcs = {
	.free = m50_hostbo_free_import,
	.export = m50_hostbo_export_import,
};

/* For drm_driver.gem_prime_import. */
struct drm_gem_object *m50_hostbo_import(struct drm_device *drm, struct dma_buf *buf)
{
	struct drm_gem_object *obj = buf->priv;
	struct m50_bo *bo;
	int ret;

	if (buf->ops == &m50_hostbo_dma_buf_ops && obj->dev == drm) {
		drm_gem_object_get(obj);
		return obj;
	}
	if (buf->size > M50_MAX_HOST_SIZE)
		return ERR_PTR(-E2BIG);

	bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);
	if (!bo)
		return ERR_PTR(-ENOMEM);
	obj = &bo->shmem.base;
	obj->funcs = &m50_hostbo_import_funcs;
	drm_gem_private_object_init(drm, obj, PAGE_ALIGN(buf->size));
	get_dma_buf(buf);
	bo->imported = buf;

	ret = m50_map_dma_buf(&to_m50_device(drm)->maps, &bo->map, buf);
	if (ret) {
		m50_bo_put(bo);
		return ERR_PTR(ret);
	}
	bo->size = min_t(u64, buf->size, bo->map.size);
	return obj;
}
