// SPDX-License-Identifier: GPL-2.0-only
/*
 * The accessors that every other one rests on. A read of a chip that is gone can
 * stall the CPU for a completion time-out of 50 ms, often with interrupts off.
 * So the first two such reads are remembered, and nothing reaches the bus after them.
 */

#include "hw.h"
#include "regs.h"

int m50_bar_init(struct m50_hw *hw)
{
	spin_lock_init(&hw->lock);
	hw->ctrl = devm_ioremap_resource(&hw->pdev->dev, &hw->pdev->resource[M50_BAR_CTRL]);
	return PTR_ERR_OR_ZERO(hw->ctrl);
}

void m50_bar_revive(struct m50_hw *hw)
{
	guard(spinlock_irqsave)(&hw->lock);
	WRITE_ONCE(hw->gone, false);
}

u32 m50_bar_read(struct m50_hw *hw, const void __iomem *reg)
{
	u32 value;

	lockdep_assert_held(&hw->lock);

	if (hw->gone)
		return U32_MAX;

	/* POWER needs no window and no clock of the IPU, so it speaks for the whole chip. */
	value = readl(reg);
	if (PCI_POSSIBLE_ERROR(value) && PCI_POSSIBLE_ERROR(readl(hw->ctrl + M50_POWER)))
		WRITE_ONCE(hw->gone, true);
	return value;
}

u32 m50_ctrl_read(struct m50_hw *hw, u32 offset)
{
	guard(spinlock_irqsave)(&hw->lock);
	return m50_bar_read(hw, hw->ctrl + offset);
}

void m50_ctrl_write(struct m50_hw *hw, u32 offset, u32 value)
{
	if (!m50_bar_gone(hw))
		writel(value, hw->ctrl + offset);
}
