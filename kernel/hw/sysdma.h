/* SPDX-License-Identifier: GPL-2.0-only */
/* System DMA, which copies from one chip address to another. */
#ifndef M50_HW_SYSDMA_H
#define M50_HW_SYSDMA_H

#include <linux/sizes.h>

#include "types.h"

/* A source must be a multiple of this. */
#define M50_SYSDMA_ALIGN	8
#define M50_SYSDMA_MAX_SIZE	SZ_4M

struct m50_hw_dump;

/**
 * m50_sysdma_reaches() - Ask whether the engine may be given an address.
 * @addr: A chip address in DDR or in a scratchpad.
 *
 * Return: whether it is in DDR. The self-test leaves the scratchpads alone, so nothing
 * shows that the engine reaches them.
 */
bool m50_sysdma_reaches(u64 addr);

/**
 * m50_sysdma_init() - Stop what another driver left running, and set the engine up. Sleeps.
 * @hw: The chip.
 *
 * Return: 0, or an error as m50_sysdma_try_stop() has them.
 */
int m50_sysdma_init(struct m50_hw *hw);

/**
 * m50_sysdma_start() - Start as much of a copy as one transfer can take.
 * @hw: The chip, which has no such transfer under way.
 * @to: The destination's chip address.
 * @from: The source's, a multiple of %M50_SYSDMA_ALIGN. The two must not overlap.
 * @size: Bytes, at least 1.
 * @irq: Interrupt at the transfer's end.
 *
 * Return: the transfer's bytes.
 */
u32 m50_sysdma_start(struct m50_hw *hw, u64 to, u64 from, u64 size, bool irq);

/**
 * m50_sysdma_poll() - Look at the transfer.
 * @hw: The chip.
 *
 * Return: 0 when it is done; -EINPROGRESS before; -ENODEV; or -EIO if it failed or the
 * engine does not answer, and then it has yet to be stopped.
 */
int m50_sysdma_poll(struct m50_hw *hw);

/**
 * m50_sysdma_try_stop() - Ask the transfer to stop, and look once whether it has.
 * @hw: The chip.
 *
 * Until this returns 0, the transfer may still write to its destination.
 *
 * Return: 0; -EBUSY if it still runs; -EIO if the engine does not answer; -ENODEV.
 */
int m50_sysdma_try_stop(struct m50_hw *hw);

/**
 * m50_sysdma_stop() - Stop the transfer, if there is one. Sleeps.
 * @hw: The chip.
 *
 * Return: as m50_sysdma_try_stop().
 */
int m50_sysdma_stop(struct m50_hw *hw);

/**
 * m50_sysdma_abandon() - Forget a transfer that does not stop, but can do no harm.
 * @hw: The chip. Only m50_sysdma_init() makes its engine usable again.
 */
static inline void m50_sysdma_abandon(struct m50_hw *hw)
{
	hw->sysdma_started = false;
}

/**
 * m50_sysdma_dump() - Read the status of the transfer, if there is one.
 * @hw: The chip.
 * @dump: Where to put it.
 */
void m50_sysdma_dump(struct m50_hw *hw, struct m50_hw_dump *dump);

#endif
