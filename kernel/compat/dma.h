/* SPDX-License-Identifier: GPL-2.0-only */
/* The DMA API, dma-bufs and fences. */
#ifndef M50_COMPAT_DMA_H
#define M50_COMPAT_DMA_H

#include <linux/dma-buf.h>
#include <linux/dma-fence-chain.h>
#include <linux/dma-mapping.h>
#include <linux/iosys-map.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/swiotlb.h>

#ifndef M50_HAS_SG_SEGMENT
#define sg_alloc_table_from_pages_segment(table, pages, count, offset, size, longest, gfp)	\
	PTR_ERR_OR_ZERO(__sg_alloc_table_from_pages(table, pages, count, offset, size,		\
						    (longest) & PAGE_MASK, NULL, 0, gfp))
#endif

#ifndef M50_HAS_FORCE_BOUNCE
#include <linux/dma-direct.h>

/* Such a kernel tells modules nothing, so see what becomes of a page that is in reach. */
static inline bool is_swiotlb_force_bounce(struct device *dev)
{
	bool bounced = true;
	struct page *page;
	dma_addr_t addr;

	/* Only the swiotlb limits the size. */
	if (dma_max_mapping_size(dev) == SIZE_MAX)
		return false;

	page = alloc_page(GFP_KERNEL | __GFP_DMA32 | __GFP_ZERO);
	if (!page)
		return true;
	addr = dma_map_page_attrs(dev, page, 0, PAGE_SIZE, DMA_TO_DEVICE, DMA_ATTR_NO_WARN);
	if (!dma_mapping_error(dev, addr)) {
		bounced = dma_to_phys(dev, addr) != page_to_phys(page);
		dma_unmap_page(dev, addr, PAGE_SIZE, DMA_TO_DEVICE);
	}
	__free_page(page);
	return bounced;
}
#endif

/* A CPU mapping was a pointer in 5.10, and had another name until 5.17. */
#ifndef M50_HAS_IOSYS_MAP
#undef IOSYS_MAP_INIT_VADDR
#define IOSYS_MAP_INIT_VADDR(address)		{ .vaddr = (address) }
#define iosys_map_set_vaddr(map, address) \
	(*(map) = (struct iosys_map)IOSYS_MAP_INIT_VADDR(address))

#ifdef M50_HAS_DMA_BUF_MAP
#define iosys_map dma_buf_map
#else
#define iosys_map m50_compat_map
#define M50_VMAP_GIVES_POINTER

struct m50_compat_map {
	void *vaddr;
	bool is_iomem;
};

static inline int m50_compat_vmap(struct dma_buf *buf, struct iosys_map *map)
{
	iosys_map_set_vaddr(map, dma_buf_vmap(buf));
	return map->vaddr ? 0 : -ENOMEM;
}

#define dma_buf_vmap(buf, map)		m50_compat_vmap(buf, map)
#define dma_buf_vunmap(buf, map)	dma_buf_vunmap(buf, (map)->vaddr)
#endif
#endif

/* Before 6.2, the caller held no reservation lock for any of these. */
#ifndef M50_HAS_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked(buf, map)		dma_buf_vmap(buf, map)
#define dma_buf_vunmap_unlocked(buf, map)	dma_buf_vunmap(buf, map)
#endif

#ifndef M50_HAS_MAP_UNLOCKED
#define dma_buf_map_attachment_unlocked		dma_buf_map_attachment
#define dma_buf_unmap_attachment_unlocked	dma_buf_unmap_attachment
#endif

#ifdef M50_HAS_FENCE_INIT64
#define M50_FENCE_OPS_COMPAT
#else
#define M50_FENCE_OPS_COMPAT	.use_64bit_seqno = true,
#define dma_fence_init64	dma_fence_init
#endif

/* The fence then has the time at which it was signalled, which is a little later. */
#ifndef M50_HAS_FENCE_TIMESTAMP
#define dma_fence_signal_timestamp(fence, time)	dma_fence_signal(fence)
#endif

#ifndef M50_HAS_CHAIN_ALLOC
#define dma_fence_chain_alloc()		kmalloc(sizeof(struct dma_fence_chain), GFP_KERNEL)
#define dma_fence_chain_free(chain)	kfree(chain)
#endif

#ifndef M50_HAS_CHAIN_CONTAINED
static inline struct dma_fence *dma_fence_chain_contained(struct dma_fence *fence)
{
	return to_dma_fence_chain(fence) ? to_dma_fence_chain(fence)->fence : fence;
}
#endif

#endif
