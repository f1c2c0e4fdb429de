/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MEM_TRANSFER_H
#define M50_CORE_MEM_TRANSFER_H

#include "map.h"

/**
 * struct m50_transfer - The host's end of one DMA transfer.
 * @map: The memory that it is a part of.
 * @offset: Where it starts there.
 * @size: Bytes.
 * @to_chip: Which way it goes.
 * @addr: The address that the channel is given.
 */
struct m50_transfer {
	const struct m50_map *map;
	u64 offset;
	u64 size;
	bool to_chip;
	dma_addr_t addr;
};

u32 m50_transfer_begin(struct m50_transfer *t, struct m50_maps *maps, unsigned int chan);
u32 m50_transfer_end(const struct m50_transfer *t, struct m50_maps *maps, unsigned int chan);

#endif
