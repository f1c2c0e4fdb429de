/* SPDX-License-Identifier: GPL-2.0-only */
/* Host memory as DMA sees it. */
#ifndef M50_CORE_MEM_MAP_H
#define M50_CORE_MEM_MAP_H

#include <linux/dma-direction.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/scatterlist.h>

#include "hw/types.h"

struct dma_buf;
struct dma_buf_attachment;

/* Memory of a DMA channel's own, through which it reaches what DMA cannot. */
struct m50_bounce {
	void *cpu;
	dma_addr_t addr;
	size_t size;
};

/**
 * struct m50_maps - A chip's mappings, which must all be gone when its driver is.
 * @dev: The PCI function.
 * @lock: Protects @list and @closed, and the making of @bounce.
 * @list: The mappings.
 * @closed: There can be no more.
 * @bounce: For each channel. They are made for the first mapping that needs them.
 */
struct m50_maps {
	struct device *dev;
	struct mutex lock; /* see above */
	struct list_head list;
	bool closed;
	struct m50_bounce bounce[M50_CHANNELS];
};

/* A run that is contiguous for DMA. It ends where the next one starts. */
struct m50_segment {
	u64 offset;
	dma_addr_t addr;
};

/**
 * struct m50_map - Host memory that DMA can reach.
 * @maps: Where it is listed; NULL if it never was mapped.
 * @link: In m50_maps.list; empty once it is unmapped.
 * @segments: Its runs, in order.
 * @count: How many there are.
 * @size: Bytes.
 * @dir: What DMA may do with it.
 * @needs_sync: It is cached without coherence, or bounced.
 * @table: Its pages, unless it is a dma-buf.
 * @attachment: Its attachment, if it is a dma-buf.
 * @imported: The mapping of that.
 * @unreachable: It is a dma-buf out of DMA's reach, and has neither that nor segments.
 * @cpu: The CPU's mapping of such a one, for copies to and from m50_maps.bounce.
 */
struct m50_map {
	struct m50_maps *maps;
	struct list_head link;
	struct m50_segment *segments;
	unsigned int count;
	u64 size;
	enum dma_data_direction dir;
	bool needs_sync;
	struct sg_table table;
	struct dma_buf_attachment *attachment;
	struct sg_table *imported;
	bool unreachable;
	void *cpu;
};

void m50_maps_init(struct m50_maps *maps, struct device *dev);
void m50_maps_close(struct m50_maps *maps, bool dma_stuck);
gfp_t m50_maps_zone(struct m50_maps *maps);
bool m50_maps_fit(struct m50_maps *maps, size_t size);
bool m50_maps_reach(struct m50_maps *maps, struct page **pages, unsigned int count);

int m50_map_pages(struct m50_maps *maps, struct m50_map *map, struct page **pages,
		  unsigned int offset, size_t size, enum dma_data_direction dir);
int m50_map_dma_buf(struct m50_maps *maps, struct m50_map *map, struct dma_buf *buf);
int m50_map_zeroes(struct m50_maps *maps, struct m50_map *map, size_t size);
void m50_map_fini(struct m50_map *map);

#endif
