// SPDX-License-Identifier: GPL-2.0-only
/* DMA mappings of host memory. A buffer can outlive the driver's binding; its mapping cannot. */

#include <linux/cleanup.h>
#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/iosys-map.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/swiotlb.h>

#include <drm/drm_gem.h>
#include <drm/drm_prime.h>

#include "map.h"

MODULE_IMPORT_NS("DMA_BUF");

#define M50_BOUNCE_SIZE		SZ_128K

void m50_maps_init(struct m50_maps *maps, struct device *dev)
{
	maps->dev = dev;
	mutex_init(&maps->lock);
	INIT_LIST_HEAD(&maps->list);
}

/* The zone whose pages need no bounce buffer. */
gfp_t m50_maps_zone(struct m50_maps *maps)
{
	guard(mutex)(&maps->lock);
	return !maps->closed && dma_addressing_limited(maps->dev) ? __GFP_DMA32 : 0;
}

/* Whether @size bytes can be mapped in one piece. Bounce buffers set a limit. */
bool m50_maps_fit(struct m50_maps *maps, size_t size)
{
	guard(mutex)(&maps->lock);
	return !maps->closed && size <= dma_max_mapping_size(maps->dev);
}

static u64 m50_maps_limit(struct m50_maps *maps)
{
	return min_not_zero(dma_get_mask(maps->dev), maps->dev->bus_dma_limit);
}

/* Whether @pages are all in that zone. */
bool m50_maps_reach(struct m50_maps *maps, struct page **pages, unsigned int count)
{
	if (!m50_maps_zone(maps))
		return true;

	while (count--) {
		if (page_to_phys(pages[count]) > m50_maps_limit(maps))
			return false;
	}
	return true;
}

static void m50_map_unmap(struct m50_map *map)
{
	if (map->attachment) {
		if (map->unreachable)
			dma_buf_vunmap_unlocked(map->attachment->dmabuf,
						&(struct iosys_map)IOSYS_MAP_INIT_VADDR(map->cpu));
		if (map->imported)
			dma_buf_unmap_attachment_unlocked(map->attachment, map->imported, map->dir);
		dma_buf_detach(map->attachment->dmabuf, map->attachment);
	} else {
		/* Each transfer was synced. A bounce buffer has nothing newer. */
		dma_unmap_sgtable(map->maps->dev, &map->table, map->dir, DMA_ATTR_SKIP_CPU_SYNC);
		sg_free_table(&map->table);
	}
	list_del_init(&map->link);
}

/* No transfer starts after this. With @dma_stuck, one may still end in a bounce buffer. */
void m50_maps_close(struct m50_maps *maps, bool dma_stuck)
{
	struct m50_map *map, *next;
	struct m50_bounce *bounce;

	guard(mutex)(&maps->lock);
	maps->closed = true;
	list_for_each_entry_safe(map, next, &maps->list, link)
		m50_map_unmap(map);

	for (bounce = maps->bounce; bounce < maps->bounce + M50_CHANNELS; bounce++) {
		if (bounce->cpu && !dma_stuck)
			dma_free_coherent(maps->dev, bounce->size, bounce->cpu, bounce->addr);
	}
}

/* From now on, m50_map_fini() or m50_maps_close() undoes what @map has. */
static void m50_map_list(struct m50_maps *maps, struct m50_map *map)
{
	map->maps = maps;
	list_add(&map->link, &maps->list);
}

static int m50_map_segments(struct m50_map *map, struct sg_table *table)
{
	struct device *dev = map->maps->dev;
	struct scatterlist *sg;
	dma_addr_t end = 0;
	unsigned int i;

	map->segments = kvmalloc_array(table->nents, sizeof(*map->segments), GFP_KERNEL_ACCOUNT);
	if (!map->segments)
		return -ENOMEM;

	for_each_sgtable_dma_sg(table, sg, i) {
		if (!sg_dma_len(sg))
			continue;
		map->needs_sync |= dma_need_sync(dev, sg_dma_address(sg));
		/* Some IOMMU drivers make entries adjacent, and leave them apart. */
		if (!map->count || sg_dma_address(sg) != end || map->needs_sync)
			map->segments[map->count++] =
				(struct m50_segment){ map->size, sg_dma_address(sg) };
		map->size += sg_dma_len(sg);
		end = sg_dma_address(sg) + sg_dma_len(sg);
	}
	return 0;
}

/**
 * m50_map_pages() - Map pinned pages.
 * @maps: The chip's mappings.
 * @map: Zeroed. Whatever this returns, m50_map_fini() cleans it up.
 * @pages: The pages. The array itself is not kept.
 * @offset: First byte within the first page.
 * @size: Bytes.
 * @dir: What DMA will do with them.
 *
 * Return: 0, -ENOMEM or -ENODEV.
 */
int m50_map_pages(struct m50_maps *maps, struct m50_map *map, struct page **pages,
		  unsigned int offset, size_t size, enum dma_data_direction dir)
{
	size_t longest;

	guard(mutex)(&maps->lock);
	if (maps->closed)
		return -ENODEV;

	map->dir = dir;
	longest = min_t(size_t, dma_max_mapping_size(maps->dev), UINT_MAX);
	if (sg_alloc_table_from_pages_segment(&map->table, pages, PFN_UP(offset + size), offset,
					      size, longest, GFP_KERNEL))
		goto free;
	if (dma_map_sgtable(maps->dev, &map->table, dir, DMA_ATTR_NO_WARN))
		goto free;
	m50_map_list(maps, map);
	return m50_map_segments(map, &map->table);

free:
	sg_free_table(&map->table);
	return -ENOMEM;
}

/* Smaller buffers only make for more transfers, so a fragmented host gets those. */
static int m50_maps_make_bounce(struct m50_maps *maps)
{
	size_t size = M50_BOUNCE_SIZE;
	struct m50_bounce *bounce;

	for (bounce = maps->bounce; bounce < maps->bounce + M50_CHANNELS; bounce++) {
		while (!bounce->cpu) {
			if (size < PAGE_SIZE)
				return -ENOMEM;
			bounce->size = size;
			bounce->cpu = dma_alloc_coherent(maps->dev, size, &bounce->addr,
							 GFP_KERNEL | __GFP_NOWARN);
			size /= bounce->cpu ? 1 : 2;
		}
	}
	return 0;
}

/* Whether DMA reaches all the memory that the kernel has mapped at @cpu. */
static bool m50_maps_reach_mapped(struct m50_maps *maps, void *cpu, size_t size)
{
	void *end = cpu + size;

	if (is_swiotlb_force_bounce(maps->dev))
		return false;

	for (; cpu < end; cpu += PAGE_SIZE) {
		u64 phys = is_vmalloc_addr(cpu) ? PFN_PHYS(vmalloc_to_pfn(cpu)) : virt_to_phys(cpu);

		if (phys > m50_maps_limit(maps))
			return false;
	}
	return true;
}

/* Whether the CPU can map @buf, and an attachment is enough to keep its pages in place. */
static bool m50_map_cpu_can_copy(struct dma_buf *buf)
{
	struct drm_gem_object *obj = buf->priv;

	if (buf->ops->pin || !buf->ops->vmap)
		return false;
	return buf->ops->vmap != drm_gem_dmabuf_vmap || m50_gem_can_vmap(obj);
}

/* Whether the DMA API has bounced an import. In doubt, it has. */
static bool m50_map_bounced(struct m50_maps *maps, const struct m50_map *map)
{
	struct scatterlist *sg;
	unsigned int i;

	/* That option hides the pages. */
	if (!map->needs_sync || is_swiotlb_force_bounce(maps->dev) ||
	    IS_ENABLED(CONFIG_DMABUF_DEBUG))
		return map->needs_sync;

	for_each_sgtable_sg(map->imported, sg, i) {
		if (sg_page(sg) && sg_phys(sg) + sg->length - 1 > m50_maps_limit(maps))
			return true;
	}
	return false;
}

/* Sets m50_map.unreachable if DMA cannot reach @buf, and then makes ready for that. */
static int m50_map_if_unreachable(struct m50_maps *maps, struct m50_map *map, struct dma_buf *buf)
{
	struct iosys_map cpu;
	int ret = dma_buf_vmap_unlocked(buf, &cpu);

	if (ret)
		return ret;
	if (cpu.is_iomem || m50_maps_reach_mapped(maps, cpu.vaddr, buf->size)) {
		dma_buf_vunmap_unlocked(buf, &cpu);
		return 0;
	}

	map->unreachable = true;
	map->cpu = cpu.vaddr;
	map->size = buf->size;
	return m50_maps_make_bounce(maps);
}

/**
 * m50_map_dma_buf() - Map another device's dma-buf.
 * @maps: The chip's mappings.
 * @map: As for m50_map_pages().
 * @buf: The buffer. The caller keeps a reference to it.
 *
 * The DMA API must not bounce it. That would hold a copy of the whole buffer in the
 * host's small swiotlb for as long as it is imported, and DMA_BUF_IOCTL_SYNC would write
 * that copy over what others have put there since. So a buffer that is out of reach is
 * attached, which pins it, but not mapped for DMA. Each of its transfers goes through a
 * bounce buffer of the channel.
 *
 * Return: 0, -EOPNOTSUPP if the buffer is out of reach and the CPU cannot copy it, or the
 * error of the exporter.
 */
int m50_map_dma_buf(struct m50_maps *maps, struct m50_map *map, struct dma_buf *buf)
{
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	bool may_bounce;
	int ret;

	guard(mutex)(&maps->lock);
	if (maps->closed)
		return -ENODEV;

	attachment = dma_buf_attach(buf, maps->dev);
	if (IS_ERR(attachment))
		return PTR_ERR(attachment);
	map->attachment = attachment;
	map->dir = DMA_BIDIRECTIONAL;
	m50_map_list(maps, map);

	may_bounce = dma_addressing_limited(maps->dev) || is_swiotlb_force_bounce(maps->dev);
	if (may_bounce && m50_map_cpu_can_copy(buf)) {
		ret = m50_map_if_unreachable(maps, map, buf);
		if (ret || map->unreachable)
			return ret;
	}

	table = dma_buf_map_attachment_unlocked(attachment, map->dir);
	if (IS_ERR(table))
		return PTR_ERR(table);
	map->imported = table;
	ret = m50_map_segments(map, table);
	return !ret && may_bounce && m50_map_bounced(maps, map) ? -EOPNOTSUPP : ret;
}

/* Makes @size bytes of zeroes, which last until the driver is unbound. */
int m50_map_zeroes(struct m50_maps *maps, struct m50_map *map, size_t size)
{
	map->segments = devm_kzalloc(maps->dev, sizeof(*map->segments), GFP_KERNEL);
	if (!map->segments ||
	    !dmam_alloc_coherent(maps->dev, size, &map->segments->addr, GFP_KERNEL))
		return -ENOMEM;
	map->count = 1;
	map->size = size;
	return 0;
}

/* Leaves @map zeroed. */
void m50_map_fini(struct m50_map *map)
{
	if (map->maps) {
		guard(mutex)(&map->maps->lock);
		if (!list_empty(&map->link))
			m50_map_unmap(map);
	}
	kvfree(map->segments);
	memset(map, 0, sizeof(*map));
}
