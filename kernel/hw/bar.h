/* SPDX-License-Identifier: GPL-2.0-only */
/* Access to the BARs, which stops once the chip is gone. */
#ifndef M50_HW_BAR_H
#define M50_HW_BAR_H

#include "types.h"

/**
 * m50_bar_init() - Map BAR4.
 * @hw: The chip.
 *
 * Return: 0 or a negative errno.
 */
int m50_bar_init(struct m50_hw *hw);

/**
 * m50_bar_gone() - Recall whether the chip is gone, without asking it.
 * @hw: The chip.
 *
 * Return: whether BAR4 has stopped answering.
 */
static inline bool m50_bar_gone(const struct m50_hw *hw)
{
	return READ_ONCE(hw->gone);
}

/**
 * m50_bar_error() - Choose the errno for a read that gave a bad value.
 * @hw: The chip.
 * @error: What that means on a chip that answers.
 *
 * Return: -ENODEV if the chip is gone, and @error if not.
 */
static inline int m50_bar_error(const struct m50_hw *hw, int error)
{
	return m50_bar_gone(hw) ? -ENODEV : error;
}

/**
 * m50_bar_revive() - Let accesses through to a chip that is back on the bus.
 * @hw: The chip.
 */
void m50_bar_revive(struct m50_hw *hw);

/**
 * m50_bar_read() - Read from any BAR, with m50_hw.lock held.
 * @hw: The chip.
 * @reg: A mapped register or word of memory.
 *
 * Return: its value, or all ones.
 */
u32 m50_bar_read(struct m50_hw *hw, const void __iomem *reg);

/**
 * m50_ctrl_read() - Read a register of BAR4.
 * @hw: The chip.
 * @offset: Its offset there.
 *
 * Return: its value, or all ones.
 */
u32 m50_ctrl_read(struct m50_hw *hw, u32 offset);

/**
 * m50_ctrl_write() - Write a register of BAR4.
 * @hw: The chip.
 * @offset: Its offset there.
 * @value: What to write.
 */
void m50_ctrl_write(struct m50_hw *hw, u32 offset, u32 value);

#endif
