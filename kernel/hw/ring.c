// SPDX-License-Identifier: GPL-2.0-only
/* The descriptor rings, one for each tile. */

#include <linux/bitfield.h>

#include "hw.h"
#include "regs.h"

static u32 m50_ring_cfg(unsigned int core, unsigned int tile)
{
	u64 addr = m50_chip_ipu_addr(M50_RING(core, tile));

	return FIELD_PREP(M50_Q_CFG_DEPTH, M50_RING_DEPTH) |
	       FIELD_PREP(M50_Q_CFG_BASE_HI, upper_32_bits(addr));
}

static u32 m50_ring_base(unsigned int core, unsigned int tile)
{
	return lower_32_bits(m50_chip_ipu_addr(M50_RING(core, tile)));
}

static u64 m50_ring_slot(unsigned int core, unsigned int tile, u32 index)
{
	return M50_RING(core, tile) + M50_DESC_SIZE * (index % M50_RING_DEPTH);
}

void m50_ring_mark(struct m50_hw *hw)
{
	unsigned int core = __ffs(hw->core_mask);

	if (m50_ring_unmarked(hw))
		m50_write(hw, M50_QUEUE(core, 0) + M50_Q_BASE, m50_ring_base(core, 0));
}

bool m50_ring_unmarked(struct m50_hw *hw)
{
	unsigned int core = __ffs(hw->core_mask);
	u32 base = m50_read(hw, M50_QUEUE(core, 0) + M50_Q_BASE);

	return base != m50_ring_base(core, 0) && !PCI_POSSIBLE_ERROR(base);
}

void m50_ring_init(struct m50_hw *hw)
{
	unsigned int core, tile;

	memset(hw->rings, 0, sizeof(hw->rings));
	m50_for_each_core(core, hw->core_mask) {
		for (tile = 0; tile < M50_TILES; tile++) {
			u64 queue = M50_QUEUE(core, tile);
			u32 cfg = m50_ring_cfg(core, tile);

			m50_write(hw, queue + M50_Q_BASE, m50_ring_base(core, tile));
			m50_write(hw, queue + M50_Q_CFG, cfg);
			m50_write(hw, queue + M50_Q_CFG, cfg | M50_Q_CFG_SET);
		}
	}
}

int m50_ring_check(struct m50_hw *hw)
{
	unsigned int core, tile;

	m50_for_each_core(core, hw->core_mask) {
		for (tile = 0; tile < M50_TILES; tile++) {
			u64 queue = M50_QUEUE(core, tile);
			/* Whether SET reads back is not known. */
			u32 cfg = m50_read(hw, queue + M50_Q_CFG) & ~M50_Q_CFG_SET;

			if (cfg != m50_ring_cfg(core, tile) ||
			    m50_read(hw, queue + M50_Q_BASE) != m50_ring_base(core, tile) ||
			    m50_read(hw, queue + M50_Q_PTR) & (M50_Q_PTR_READ | M50_Q_PTR_WRITE))
				return m50_bar_error(hw, -EIO);
		}
	}
	return 0;
}

static u64 m50_ring_tile_bits(u32 cores)
{
	return FIELD_PREP(M50_DESC1_TILES,
			  (cores & BIT(0) ? 0x0f : 0) | (cores & BIT(1) ? 0xf0 : 0));
}

void m50_ring_write(struct m50_hw *hw, u32 cores, const struct m50_kernel *kernels, u32 count,
		    bool irq)
{
	unsigned int core, tile, i;

	guard(spinlock_irqsave)(&hw->lock);
	m50_for_each_core(core, cores) {
		struct m50_rings *rings = &hw->rings[core];
		u32 first = rings->rung + rings->staged;

		for (tile = 0; tile < M50_TILES; tile++) {
			for (i = 0; i < count; i++) {
				const struct m50_kernel *k = &kernels[i];
				u64 slot = m50_ring_slot(core, tile, first + i);
				u64 lo = FIELD_PREP(M50_DESC0_CODE, k->code) |
					 FIELD_PREP(M50_DESC0_LENGTH, k->length) |
					 FIELD_PREP(M50_DESC0_PARAM_LO, k->param & 0xff);
				u64 hi = FIELD_PREP(M50_DESC1_PARAM_HI, k->param >> 8) |
					 m50_ring_tile_bits(cores);

				if (k->icache)
					hi |= M50_DESC1_ICACHE;
				if (irq && i == count - 1)
					hi |= M50_DESC1_IRQ;
				m50_window_write_pair_locked(hw, hw->ring_window, slot, lo, hi);
				rings->last_word = lower_32_bits(hi);
			}
			irq = false;
		}
		rings->staged += count;
	}
}

/* Writes a queue's register, with m50_hw.lock held. */
static void m50_ring_set(struct m50_hw *hw, unsigned int core, unsigned int tile, u32 reg,
			 u32 value)
{
	m50_window_write_locked(hw, &hw->window, M50_QUEUE(core, tile) + reg, value);
}

/* A register write may pass a memory write, so read back each ring's latest store. */
static int m50_ring_read_back(struct m50_hw *hw, unsigned int core)
{
	struct m50_rings *rings = &hw->rings[core];
	unsigned int tile;

	for (tile = 0; tile < M50_TILES; tile++) {
		u64 slot = m50_ring_slot(core, tile, rings->rung + rings->staged - 1);
		u32 word = m50_window_read_locked(hw, hw->ring_window, slot + sizeof(u64));

		if (word != rings->last_word)
			return m50_bar_error(hw, -EIO);
	}
	return 0;
}

int m50_ring_doorbell(struct m50_hw *hw, u32 cores)
{
	unsigned int lead = __ffs(cores), core, tile;
	u32 left, count;

	guard(spinlock_irqsave)(&hw->lock);
	m50_for_each_core(core, cores) {
		int ret = m50_ring_read_back(hw, core);

		if (ret)
			return ret;
	}

	/* m50_ring_poll() leaves DONE set on an empty ring, which may hide the next one. */
	if (!hw->rings[lead].pending[0])
		m50_ring_set(hw, lead, 0, M50_Q_PTR, M50_Q_PTR_DONE);

	m50_for_each_core(core, cores) {
		struct m50_rings *rings = &hw->rings[core];

		for (tile = 0; tile < M50_TILES; tile++) {
			for (left = rings->staged; left; left -= count) {
				count = min_t(u32, left, M50_Q_PUSH_MAX);
				m50_ring_set(hw, core, tile, M50_Q_PUSH, count);
			}
			rings->pending[tile] += rings->staged;
		}
		rings->rung = (rings->rung + rings->staged) % M50_RING_DEPTH;
		rings->staged = 0;
	}
	return 0;
}

static int m50_ring_poll_tile(struct m50_hw *hw, unsigned int core, unsigned int tile)
{
	struct m50_rings *rings = &hw->rings[core];
	u32 *pending = &rings->pending[tile];
	bool cleared = false;

	while (*pending) {
		u32 ptr = m50_window_read_locked(hw, &hw->window,
						 M50_QUEUE(core, tile) + M50_Q_PTR);
		u32 left = (rings->rung - FIELD_GET(M50_Q_PTR_READ, ptr)) % M50_RING_DEPTH;

		if (PCI_POSSIBLE_ERROR(ptr))
			return m50_bar_error(hw, -ETIMEDOUT);
		if (left > *pending)
			return -EIO;
		*pending = left;
		if (!left || cleared || !(ptr & M50_Q_PTR_DONE))
			break;

		/* A kernel that finishes before this write sends no interrupt: look again. */
		m50_ring_set(hw, core, tile, M50_Q_PTR, M50_Q_PTR_DONE);
		cleared = true;
	}
	return 0;
}

int m50_ring_poll(struct m50_hw *hw, u32 cores, struct m50_pending *pending)
{
	struct m50_pending seen = {};
	unsigned int core, tile;

	guard(spinlock_irqsave)(&hw->lock);
	m50_for_each_core(core, cores) {
		for (tile = 0; tile < M50_TILES; tile++) {
			int ret = m50_ring_poll_tile(hw, core, tile);

			if (ret)
				return ret;
			seen.most = max(seen.most, hw->rings[core].pending[tile]);
			seen.total += hw->rings[core].pending[tile];
		}
	}
	seen.lead = hw->rings[__ffs(cores)].pending[0];
	*pending = seen;
	return 0;
}
