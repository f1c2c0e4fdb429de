/* SPDX-License-Identifier: GPL-2.0-only */
/* The descriptor rings. */
#ifndef M50_HW_RING_H
#define M50_HW_RING_H

#include "types.h"

/**
 * struct m50_kernel - One kernel launch.
 * @code: Address of the code, as the IPU sees it.
 * @param: Address of the parameters, likewise.
 * @length: Bytes of code.
 * @icache: Run through the instruction cache.
 */
struct m50_kernel {
	u64 code;
	u64 param;
	u16 length;
	bool icache;
};

/**
 * struct m50_pending - Unfinished kernels in the rings of one or both cores.
 * @lead: On the tile that interrupts.
 * @most: On the tile that is furthest behind.
 * @total: On all tiles together.
 */
struct m50_pending {
	u32 lead;
	u32 most;
	u32 total;
};

/**
 * m50_ring_mark() - Make sure that the IPU holds a setting which its reset will clear.
 * @hw: The chip.
 *
 * The setting is the first ring's address, so a working IPU is not changed.
 */
void m50_ring_mark(struct m50_hw *hw);

/**
 * m50_ring_unmarked() - Look for the setting of m50_ring_mark().
 * @hw: The chip.
 *
 * Return: whether the IPU answers, and does not hold it.
 */
bool m50_ring_unmarked(struct m50_hw *hw);

/**
 * m50_ring_init() - Set up the rings of an IPU that has just been reset.
 * @hw: The chip.
 */
void m50_ring_init(struct m50_hw *hw);

/**
 * m50_ring_check() - Check that m50_ring_init() took effect, on empty rings.
 * @hw: The chip.
 *
 * Return: 0, -EIO or -ENODEV.
 */
int m50_ring_check(struct m50_hw *hw);

/**
 * m50_ring_write() - Stage kernels for m50_ring_doorbell().
 * @hw: The chip.
 * @cores: The cores that all run them. The caller keeps within M50_RING_ROOM.
 * @kernels: The kernels.
 * @count: How many, at least 1.
 * @irq: Interrupt when the last one finishes on tile 0 of the lowest core.
 */
void m50_ring_write(struct m50_hw *hw, u32 cores, const struct m50_kernel *kernels, u32 count,
		    bool irq);

/**
 * m50_ring_doorbell() - Start the staged kernels.
 * @hw: The chip.
 * @cores: Their cores.
 *
 * Return: 0; -EIO if they did not reach the rings, and were not started; -ENODEV.
 */
int m50_ring_doorbell(struct m50_hw *hw, u32 cores);

/**
 * m50_ring_poll() - Read every tile that had work, as an interrupt speaks for only one.
 * @hw: The chip.
 * @cores: The cores to look at.
 * @pending: Set to what they have yet to finish, unless this fails.
 *
 * Return: 0; -EIO if a pointer is impossible; -ETIMEDOUT if the IPU does not answer
 * although the chip does, which is a hang; -ENODEV.
 */
int m50_ring_poll(struct m50_hw *hw, u32 cores, struct m50_pending *pending);

#endif
