// SPDX-License-Identifier: GPL-2.0-only
/* Hands host memory to a DMA channel, and takes it back. Nothing here sleeps. */

#include <linux/dma-mapping.h>
#include <linux/math64.h>
#include <linux/sizes.h>

#include "transfer.h"

/* Bounds how long one copy keeps a channel from the others. */
#define M50_TRANSFER_SIZE	SZ_1M
/* Bounds the CPU's work for one transfer, which it does with interrupts off. */
#define M50_TRANSFER_SYNC_SIZE	SZ_256K

/* Finds the @addr of @offset, and returns how many bytes follow it. Past its end a map repeats. */
static u64 m50_transfer_find(const struct m50_map *map, u64 offset, dma_addr_t *addr)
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
static void m50_transfer_sync(const struct m50_transfer *t, struct device *dev, bool for_device)
{
	enum dma_data_direction dir = t->to_chip ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	dma_addr_t addr = t->addr;
	u32 left, step;

	for (left = t->size; left; left -= step, addr += step) {
		step = min_t(u32, left, PAGE_SIZE - offset_in_page(addr));
		if (for_device)
			dma_sync_single_for_device(dev, addr, step, dir);
		else
			dma_sync_single_for_cpu(dev, addr, step, dir);
	}
}

/**
 * m50_transfer_begin() - Make host memory ready for a transfer.
 * @t: What is left of a copy. This cuts its size down to what one transfer can take,
 *     and sets its address.
 * @maps: The chip's mappings.
 * @chan: The channel, which is idle.
 *
 * Return: the bytes that the CPU had to copy or to maintain its caches for.
 */
u32 m50_transfer_begin(struct m50_transfer *t, struct m50_maps *maps, unsigned int chan)
{
	const struct m50_bounce *bounce = &maps->bounce[chan];
	const struct m50_map *map = t->map;

	if (map->unreachable) {
		t->addr = bounce->addr;
		t->size = min_t(u64, t->size, bounce->size);
		if (!t->to_chip)
			return 0;
		memcpy(bounce->cpu, map->cpu + t->offset, t->size);
		return t->size;
	}

	t->size = min3(t->size, m50_transfer_find(map, t->offset, &t->addr),
		       (u64)(map->needs_sync ? M50_TRANSFER_SYNC_SIZE : M50_TRANSFER_SIZE));
	if (!map->needs_sync)
		return 0;
	m50_transfer_sync(t, maps->dev, true);
	return t->size;
}

/**
 * m50_transfer_end() - Let the CPU see what a finished transfer wrote.
 * @t: As m50_transfer_begin() left it.
 * @maps: The chip's mappings.
 * @chan: The channel.
 *
 * Return: as m50_transfer_begin().
 */
u32 m50_transfer_end(const struct m50_transfer *t, struct m50_maps *maps, unsigned int chan)
{
	const struct m50_map *map = t->map;

	if (t->to_chip || !(map->unreachable || map->needs_sync))
		return 0;

	if (map->unreachable)
		memcpy(map->cpu + t->offset, maps->bounce[chan].cpu, t->size);
	else
		m50_transfer_sync(t, maps->dev, false);
	return t->size;
}
