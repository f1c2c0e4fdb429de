// SPDX-License-Identifier: GPL-2.0-only
/* Hands host memory to a DMA channel, and takes it back. Nothing here sleeps. */

#include <linux/dma-mapping.h>
#include <linux/math64.h>
#include <linux/sizes.h>

#include "piece.h"

/* Bounds how long one copy keeps a channel from the others. */
#define M50_PIECE_SIZE		SZ_1M
/* Bounds the CPU's work for one transfer, which it does with interrupts off. */
#define M50_PIECE_SYNC_SIZE	SZ_256K

/* Finds the @addr of @offset, and returns how many bytes follow it. Past its end a map repeats. */
static u64 m50_piece_find(const struct m50_map *map, u64 offset, dma_addr_t *addr)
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
static void m50_piece_sync(const struct m50_piece *piece, struct device *dev, bool for_device)
{
	enum dma_data_direction dir = piece->to_chip ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	dma_addr_t addr = piece->addr;
	u32 left, step;

	for (left = piece->size; left; left -= step, addr += step) {
		step = min_t(u32, left, PAGE_SIZE - offset_in_page(addr));
		if (for_device)
			dma_sync_single_for_device(dev, addr, step, dir);
		else
			dma_sync_single_for_cpu(dev, addr, step, dir);
	}
}

/**
 * m50_piece_begin() - Make host memory ready for a transfer.
 * @piece: What is left of a copy. This cuts its size down to what one transfer can take,
 *         and sets its address.
 * @maps: The chip's mappings.
 * @chan: The channel, which is idle.
 *
 * Return: the bytes that the CPU had to copy or to maintain its caches for.
 */
u32 m50_piece_begin(struct m50_piece *piece, struct m50_maps *maps, unsigned int chan)
{
	const struct m50_bounce *bounce = &maps->bounce[chan];
	const struct m50_map *map = piece->map;

	if (map->unreachable) {
		piece->addr = bounce->addr;
		piece->size = min_t(u64, piece->size, bounce->size);
		if (!piece->to_chip)
			return 0;
		memcpy(bounce->cpu, map->cpu + piece->offset, piece->size);
		return piece->size;
	}

	piece->size = min3(piece->size, m50_piece_find(map, piece->offset, &piece->addr),
			   (u64)(map->needs_sync ? M50_PIECE_SYNC_SIZE : M50_PIECE_SIZE));
	if (!map->needs_sync)
		return 0;
	m50_piece_sync(piece, maps->dev, true);
	return piece->size;
}

/**
 * m50_piece_end() - Let the CPU see what a finished transfer wrote.
 * @piece: As m50_piece_begin() left it.
 * @maps: The chip's mappings.
 * @chan: The channel.
 *
 * Return: as m50_piece_begin().
 */
u32 m50_piece_end(const struct m50_piece *piece, struct m50_maps *maps, unsigned int chan)
{
	const struct m50_map *map = piece->map;

	if (piece->to_chip || !(map->unreachable || map->needs_sync))
		return 0;

	if (map->unreachable)
		memcpy(map->cpu + piece->offset, maps->bounce[chan].cpu, piece->size);
	else
		m50_piece_sync(piece, maps->dev, false);
	return piece->size;
}
