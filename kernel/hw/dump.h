/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers that a reset would clear. */
#ifndef M50_HW_DUMP_H
#define M50_HW_DUMP_H

#include "types.h"

struct drm_printer;

#define M50_CORE_ERROR_REGS	8
#define M50_QUEUE_REGS		3
#define M50_TILE_REGS		26

/**
 * struct m50_tile_dump - A tile's part of a dump.
 * @queue: Its queue registers.
 * @desc: The descriptor at its read pointer.
 * @regs: Its own registers.
 */
struct m50_tile_dump {
	u32 queue[M50_QUEUE_REGS];
	u32 desc[4];
	u32 regs[M50_TILE_REGS];
};

/**
 * struct m50_hw_dump - Registers worth keeping from before a reset.
 * @cores: The cores that were read.
 * @has_tiles: The tiles' own registers were read too.
 * @temperature: In millidegrees Celsius, or negative if unknown.
 * @core: For each core, its registers.
 * @core.error: Its error registers.
 * @core.tile: Its tiles.
 * @dma_started: The channels that were busy.
 * @dma: Their status and interrupt status.
 * @sysdma_started: System DMA was busy.
 * @sysdma: Its run bits and interrupt status.
 */
struct m50_hw_dump {
	u32 cores;
	bool has_tiles;
	long temperature;
	struct {
		u32 error[M50_CORE_ERROR_REGS];
		struct m50_tile_dump tile[M50_TILES];
	} core[M50_CORES];
	unsigned long dma_started;
	u32 dma[M50_CHANNELS][2];
	bool sysdma_started;
	u32 sysdma[2];
};

/**
 * m50_dump_take() - Read the registers of the cores that answer, and of busy channels.
 * @hw: The chip.
 * @dump: Where to put them.
 * @tiles: Add the tiles' own, which the vendor's driver reads only on request.
 */
void m50_dump_take(struct m50_hw *hw, struct m50_hw_dump *dump, bool tiles);

/**
 * m50_dump_has_error() - Look at the cores' error registers.
 * @dump: The registers.
 *
 * Return: whether any is not zero.
 */
bool m50_dump_has_error(const struct m50_hw_dump *dump);

/**
 * m50_dump_print() - Print registers, without decoding them.
 * @dump: The registers.
 * @p: Where to.
 */
void m50_dump_print(const struct m50_hw_dump *dump, struct drm_printer *p);

#endif
