/* SPDX-License-Identifier: GPL-2.0-only */
/* Host DMA. */
#ifndef M50_HW_HDMA_H
#define M50_HW_HDMA_H

#include "types.h"

struct m50_hw_dump;

/**
 * m50_hdma_start() - Start a transfer.
 * @hw: The chip.
 * @chan: An idle channel, whose number gives the direction.
 * @host: The address in the host's memory.
 * @chip: The chip address.
 * @size: Bytes.
 * @irq: Interrupt at its end.
 */
void m50_hdma_start(struct m50_hw *hw, unsigned int chan, dma_addr_t host, u64 chip, u32 size,
		    bool irq);

/**
 * m50_hdma_poll() - Look at a transfer.
 * @hw: The chip.
 * @chan: Its channel.
 *
 * Return: 0 when it is done; -EINPROGRESS before; -EIO if it aborted or the channel does
 * not answer; -ENODEV.
 */
int m50_hdma_poll(struct m50_hw *hw, unsigned int chan);

/**
 * m50_hdma_halt() - Ask channels to stop, without waiting for them.
 * @hw: The chip.
 * @channels: A bit for each.
 */
void m50_hdma_halt(struct m50_hw *hw, unsigned long channels);

/**
 * m50_hdma_stop() - Stop every transfer. Sleeps.
 * @hw: The chip.
 *
 * Until this returns 0, a started transfer may still touch its host memory.
 *
 * Return: 0, -EBUSY or -ENODEV.
 */
int m50_hdma_stop(struct m50_hw *hw);

/**
 * m50_hdma_dump() - Read the status of the busy channels.
 * @hw: The chip.
 * @dump: Where to put it.
 */
void m50_hdma_dump(struct m50_hw *hw, struct m50_hw_dump *dump);

#endif
