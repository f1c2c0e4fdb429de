// SPDX-License-Identifier: GPL-2.0-only
/*
 * Access to chip addresses through the iATU windows. Moving a window costs a
 * bus read, so each stays where it was last used.
 */

#include <linux/bitfield.h>
#include <linux/io-64-nonatomic-lo-hi.h>

#include "hw.h"
#include "regs.h"

#define M50_WINDOW_MIN_SIZE	SZ_4K
#define M50_WINDOW_TRIES	100

static int m50_window_map(struct m50_hw *hw, struct m50_window *win, unsigned int bar)
{
	const struct resource *res = &hw->pdev->resource[bar];

	win->bar = bar;
	win->size = pci_resource_len(hw->pdev, bar);
	win->target = U64_MAX;
	if (!(res->flags & IORESOURCE_MEM) || !res->parent || win->size < M50_WINDOW_MIN_SIZE)
		return -ENXIO;

	win->base = devm_ioremap_resource(&hw->pdev->dev, res);
	if (IS_ERR(win->base)) {
		int ret = PTR_ERR(win->base);

		win->base = NULL;
		return ret;
	}
	return 0;
}

int m50_window_init(struct m50_hw *hw)
{
	int ret;

	hw->ring_window = &hw->window;

	ret = m50_window_map(hw, &hw->window, M50_BAR_WINDOW);
	if (ret == -ENXIO)
		return dev_err_probe(&hw->pdev->dev, ret,
				     "BAR0 is unassigned or smaller than 4 KiB\n");
	if (ret)
		return ret;

	/* BAR2 only saves window moves. */
	ret = m50_window_map(hw, &hw->peer, M50_BAR_PEER);
	return ret == -ENXIO ? 0 : ret;
}

void m50_window_forget(struct m50_hw *hw)
{
	guard(spinlock_irqsave)(&hw->lock);
	hw->window.target = U64_MAX;
	hw->peer.target = U64_MAX;
}

static bool m50_window_move(struct m50_hw *hw, struct m50_window *win, u64 target)
{
	void __iomem *region = hw->ctrl + M50_IATU(win->bar);
	u32 bar = FIELD_PREP(M50_IATU_BAR, win->bar);
	unsigned int try;

	win->target = U64_MAX;
	writel(bar, region + M50_IATU_CTRL2);
	lo_hi_writeq(target, region + M50_IATU_TARGET);
	writel(0, region + M50_IATU_CTRL1);
	writel(M50_IATU_ENABLE | M50_IATU_MATCH_BAR | bar, region + M50_IATU_CTRL2);

	for (try = 0; try < M50_WINDOW_TRIES; try++) {
		u32 ctrl = m50_bar_read(hw, region + M50_IATU_CTRL2);

		if (PCI_POSSIBLE_ERROR(ctrl))
			break;
		if (ctrl & M50_IATU_ENABLE) {
			win->target = target;
			return true;
		}
	}
	return false;
}

/* Returns where @addr is mapped, or NULL if the window would not open. */
static __always_inline void __iomem *m50_window_reach(struct m50_hw *hw, struct m50_window *win,
						      u64 addr)
{
	u64 target = round_down(addr, win->size);

	lockdep_assert_held(&hw->lock);

	if (hw->gone || (win->target != target && !m50_window_move(hw, win, target)))
		return NULL;
	return win->base + (addr - target);
}

u32 m50_window_read_locked(struct m50_hw *hw, struct m50_window *win, u64 addr)
{
	void __iomem *reg = m50_window_reach(hw, win, addr);

	return reg ? m50_bar_read(hw, reg) : U32_MAX;
}

u32 m50_window_read(struct m50_hw *hw, struct m50_window *win, u64 addr)
{
	guard(spinlock_irqsave)(&hw->lock);
	return m50_window_read_locked(hw, win, addr);
}

u32 m50_window_peek(struct m50_hw *hw, struct m50_window *win, u64 addr)
{
	u64 target;
	u32 value;

	guard(spinlock_irqsave)(&hw->lock);
	target = win->target;
	value = m50_window_read_locked(hw, win, addr);
	if (target != U64_MAX)
		m50_window_reach(hw, win, target);
	return value;
}

void m50_window_write_locked(struct m50_hw *hw, struct m50_window *win, u64 addr, u32 value)
{
	void __iomem *reg = m50_window_reach(hw, win, addr);

	if (reg)
		writel(value, reg);
}

void m50_window_write(struct m50_hw *hw, struct m50_window *win, u64 addr, u32 value)
{
	guard(spinlock_irqsave)(&hw->lock);
	m50_window_write_locked(hw, win, addr, value);
}

void m50_window_write64(struct m50_hw *hw, struct m50_window *win, u64 addr, u64 value)
{
	void __iomem *reg;

	guard(spinlock_irqsave)(&hw->lock);
	reg = m50_window_reach(hw, win, addr);
	if (reg)
		writeq(value, reg);
}

void m50_window_write_pair_locked(struct m50_hw *hw, struct m50_window *win, u64 addr,
				  u64 lo, u64 hi)
{
	void __iomem *mem = m50_window_reach(hw, win, addr);

	if (mem) {
		writeq_relaxed(lo, mem);
		writeq_relaxed(hi, mem + sizeof(lo));
	}
}

static bool m50_window_shows(struct m50_hw *hw, struct m50_window *from, struct m50_window *to,
			     u32 pattern)
{
	u64 addr = M50_RING(0, 0);

	m50_window_write(hw, from, addr, pattern);
	return m50_window_read(hw, from, addr) == pattern &&
	       m50_window_read(hw, to, addr) == pattern;
}

void m50_window_choose(struct m50_hw *hw)
{
	bool works = hw->peer.base && m50_window_shows(hw, &hw->window, &hw->peer, 0x5aa5c33c) &&
		     m50_window_shows(hw, &hw->peer, &hw->window, 0xa55a3cc3);

	hw->ring_window = works ? &hw->peer : &hw->window;
}
