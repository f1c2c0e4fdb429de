// SPDX-License-Identifier: GPL-2.0-only
/* DMA mappings of host memory. A buffer can outlive the driver's binding; its mapping cannot. */

#include <linux/cleanup.h>
#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "map.h"

MODULE_IMPORT_NS("DMA_BUF");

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

/* Whether @pages are all in that zone. */
bool m50_maps_reach(struct m50_maps *maps, struct page **pages, unsigned int count)
{
	if (!m50_maps_zone(maps))
		return true;

	while (count--) {
		if (page_to_phys(pages[count]) > dma_get_mask(maps->dev))
			return false;
	}
	return true;
}

static void m50_map_unmap(struct m50_map *map)
{
	if (map->attachment) {
		dma_buf_unmap_attachment_unlocked(map->attachment, map->imported, map->dir);
		dma_buf_detach(map->attachment->dmabuf, map->attachment);
	} else {
		/* Each transfer was synced. A bounce buffer has nothing newer. */
		dma_unmap_sgtable(map->maps->dev, &map->table, map->dir, DMA_ATTR_SKIP_CPU_SYNC);
		sg_free_table(&map->table);
	}
	list_del_init(&map->link);
}

/* DMA must have ended for good. */
void m50_maps_close(struct m50_maps *maps)
{
	struct m50_map *map, *next;

	guard(mutex)(&maps->lock);
	maps->closed = true;
	list_for_each_entry_safe(map, next, &maps->list, link)
		m50_map_unmap(map);
}

/* Takes over a new mapping, and undoes it on failure. */
static int m50_map_add(struct m50_maps *maps, struct m50_map *map, struct sg_table *table)
{
	struct scatterlist *sg;
	unsigned int i;

	map->maps = maps;
	list_add(&map->link, &maps->list);
	map->segments = kvmalloc_array(table->nents, sizeof(*map->segments), GFP_KERNEL_ACCOUNT);
	if (!map->segments) {
		m50_map_unmap(map);
		return -ENOMEM;
	}

	for_each_sgtable_dma_sg(table, sg, i) {
		if (!sg_dma_len(sg))
			continue;
		map->segments[map->count++] = (struct m50_segment){ map->size, sg_dma_address(sg) };
		map->size += sg_dma_len(sg);
		map->needs_sync |= dma_need_sync(maps->dev, sg_dma_address(sg));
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
	return m50_map_add(maps, map, &map->table);

free:
	sg_free_table(&map->table);
	return -ENOMEM;
}

/* As m50_map_pages(). The caller keeps a reference to @buf. */
int m50_map_dma_buf(struct m50_maps *maps, struct m50_map *map, struct dma_buf *buf)
{
	struct dma_buf_attachment *attachment;

	guard(mutex)(&maps->lock);
	if (maps->closed)
		return -ENODEV;

	attachment = dma_buf_attach(buf, maps->dev);
	if (IS_ERR(attachment))
		return PTR_ERR(attachment);

	map->dir = DMA_BIDIRECTIONAL;
	map->imported = dma_buf_map_attachment_unlocked(attachment, map->dir);
	if (IS_ERR(map->imported)) {
		dma_buf_detach(buf, attachment);
		return PTR_ERR(map->imported);
	}
	map->attachment = attachment;
	return m50_map_add(maps, map, map->imported);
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

/* Finds the @addr of @offset, and returns how many bytes follow it. Past its end a map repeats. */
u64 m50_map_find(const struct m50_map *map, u64 offset, dma_addr_t *addr)
{
	unsigned int low = 0, high = map->count;

	div64_u64_rem(offset, map->size, &offset);
	while (high - low > 1) {
		unsigned int middle = low + (high - low) / 2;

		if (map->segments[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}

	*addr = map->segments[low].addr + (offset - map->segments[low].offset);
	return (high < map->count ? map->segments[high].offset : map->size) - offset;
}

/* Page by page, because an IOMMU joins pages that lie apart. */
void m50_map_sync(struct device *dev, dma_addr_t addr, u32 size, enum dma_data_direction dir,
		  bool for_device)
{
	while (size) {
		u32 step = min_t(u32, size, PAGE_SIZE - offset_in_page(addr));

		if (for_device)
			dma_sync_single_for_device(dev, addr, step, dir);
		else
			dma_sync_single_for_cpu(dev, addr, step, dir);
		addr += step;
		size -= step;
	}
}
