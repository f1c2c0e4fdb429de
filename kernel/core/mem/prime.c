// SPDX-License-Identifier: GPL-2.0-only
/*
 * Host buffers as dma-bufs: ours for other devices, and theirs for us. DRM's import
 * helper would keep a buffer mapped past an unbind, so the mapping is made here.
 */

#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>

#include <drm/drm_prime.h>

#include "core/base/refuse.h"
#include "prime.h"

/* Another device's mapping of one of our buffers. */
struct m50_importer {
	struct list_head link;
	struct device *dev;
	struct sg_table *table;
	enum dma_data_direction dir;
};

static struct sg_table *m50_prime_map(struct dma_buf_attachment *attachment,
				      enum dma_data_direction dir)
{
	struct m50_importer *importer = kmalloc(sizeof(*importer), GFP_KERNEL);
	struct m50_bo *bo = to_m50_bo(attachment->dmabuf->priv);
	struct sg_table *table = importer ? drm_gem_map_dma_buf(attachment, dir) : ERR_PTR(-ENOMEM);

	if (IS_ERR(table)) {
		kfree(importer);
		return table;
	}

	*importer = (struct m50_importer){ .dev = attachment->dev, .table = table, .dir = dir };
	guard(mutex)(&bo->importers_lock);
	list_add(&importer->link, &bo->importers);
	return table;
}

static void m50_prime_unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
			    enum dma_data_direction dir)
{
	struct m50_bo *bo = to_m50_bo(attachment->dmabuf->priv);
	struct m50_importer *importer, *next;

	scoped_guard(mutex, &bo->importers_lock) {
		list_for_each_entry_safe(importer, next, &bo->importers, link) {
			if (importer->table == table) {
				list_del(&importer->link);
				kfree(importer);
			}
		}
	}
	drm_gem_unmap_dma_buf(attachment, table, dir);
}

/* Our own chip needs nothing here, because each of its transfers is synced. */
static int m50_prime_begin_cpu_access(struct dma_buf *buf, enum dma_data_direction dir)
{
	struct m50_bo *bo = to_m50_bo(buf->priv);
	struct m50_importer *importer;

	guard(mutex)(&bo->importers_lock);
	list_for_each_entry(importer, &bo->importers, link)
		dma_sync_sgtable_for_cpu(importer->dev, importer->table, importer->dir);
	return 0;
}

static int m50_prime_end_cpu_access(struct dma_buf *buf, enum dma_data_direction dir)
{
	struct m50_bo *bo = to_m50_bo(buf->priv);
	struct m50_importer *importer;

	guard(mutex)(&bo->importers_lock);
	list_for_each_entry(importer, &bo->importers, link)
		dma_sync_sgtable_for_device(importer->dev, importer->table, importer->dir);
	return 0;
}

static const struct dma_buf_ops m50_prime_ops = {
	.attach = drm_gem_map_attach,
	.detach = drm_gem_map_detach,
	.map_dma_buf = m50_prime_map,
	.unmap_dma_buf = m50_prime_unmap,
	.release = drm_gem_dmabuf_release,
	.begin_cpu_access = m50_prime_begin_cpu_access,
	.end_cpu_access = m50_prime_end_cpu_access,
	.mmap = drm_gem_dmabuf_mmap,
	.vmap = drm_gem_dmabuf_vmap,
	.vunmap = drm_gem_dmabuf_vunmap,
};

/* For drm_gem_object_funcs.export of our own host buffers. */
struct dma_buf *m50_prime_export(struct drm_gem_object *obj, int flags)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);

	info.ops = &m50_prime_ops;
	info.size = obj->size;
	info.flags = flags;
	info.priv = obj;
	info.resv = obj->resv;
	return drm_gem_dmabuf_export(obj->dev, &info);
}

static void m50_prime_free_import(struct drm_gem_object *obj)
{
	struct m50_bo *bo = to_m50_bo(obj);

	m50_map_fini(&bo->map);
	dma_buf_put(bo->imported);
	drm_gem_object_release(obj);
	kfree(bo);
}

static struct dma_buf *m50_prime_export_import(struct drm_gem_object *obj, int flags)
{
	get_dma_buf(to_m50_bo(obj)->imported);
	return to_m50_bo(obj)->imported;
}

static const struct drm_gem_object_funcs m50_prime_import_funcs = {
	.free = m50_prime_free_import,
	.export = m50_prime_export_import,
};

/* Returns a reference to the buffer that stands for @buf on this chip. */
struct drm_gem_object *m50_prime_import(struct m50_memory *memory, struct dma_buf *buf)
{
	struct drm_gem_object *obj = buf->priv;
	struct m50_bo *bo;
	int ret;

	if (buf->ops == &m50_prime_ops && obj->dev == memory->drm) {
		drm_gem_object_get(obj);
		return obj;
	}
	if (buf->size > M50_MAX_HOST_SIZE)
		return ERR_PTR(m50_refuse(memory->drm, -E2BIG,
					  "%zu bytes are too many for an import", buf->size));

	bo = m50_bo_alloc(memory, buf->size, &m50_prime_import_funcs);
	if (!bo)
		return ERR_PTR(-ENOMEM);
	get_dma_buf(buf);
	bo->imported = buf;

	ret = m50_map_dma_buf(&memory->maps, &bo->map, buf);
	if (ret) {
		drm_gem_object_put(&bo->base);
		return ERR_PTR(m50_refuse(memory->drm, ret, "DMA cannot map this dma-buf of %s: %d",
					  buf->exp_name, ret));
	}
	bo->size = min_t(u64, buf->size, bo->map.size);
	return &bo->base;
}
