// SPDX-License-Identifier: GPL-2.0-only
/* Training of the chip-to-chip links. A side has two blocks, and a block two lanes. */

#include <linux/delay.h>

#include "ctc.h"
#include "hw.h"
#include "regs.h"

#define M50_CTC_TIMEOUT_MS	100
#define M50_CTC_POLL_MIN_US	50
#define M50_CTC_POLL_MAX_US	5000
#define M50_CTC_NIU_TRIES	1000
#define M50_CTC_BLOCKS		4

/* An odd epoch allows access. */
void m50_ctc_allow(struct m50_hw *hw, bool allow)
{
	guard(spinlock_irqsave)(&hw->ctc_lock);
	WRITE_ONCE(hw->ctc_epoch, hw->ctc_epoch + ((hw->ctc_epoch & 1) != allow));
}

bool m50_ctc_begin(struct m50_ctc *ctc, struct m50_hw *hw)
{
	ctc->hw = hw;
	ctc->epoch = READ_ONCE(hw->ctc_epoch);
	return m50_ctc_lasts(ctc);
}

bool m50_ctc_lasts(const struct m50_ctc *ctc)
{
	return (ctc->epoch & 1) && READ_ONCE(ctc->hw->ctc_epoch) == ctc->epoch &&
	       !m50_bar_gone(ctc->hw);
}

/* No link register holds all ones. On a chip that answers, one such read proves nothing. */
static u32 m50_ctc_fetch(struct m50_ctc *ctc, u64 addr)
{
	u32 value;

	lockdep_assert_held(&ctc->hw->ctc_lock);

	if (!m50_ctc_lasts(ctc))
		return U32_MAX;
	value = m50_read(ctc->hw, addr);
	return PCI_POSSIBLE_ERROR(value) ? m50_read(ctc->hw, addr) : value;
}

/* A block that does not answer has no lane up. If the whole chip does not, the access ends. */
static u32 m50_ctc_read(struct m50_ctc *ctc, u64 addr)
{
	u32 value;

	guard(spinlock_irqsave)(&ctc->hw->ctc_lock);
	value = m50_ctc_fetch(ctc, addr);
	return PCI_POSSIBLE_ERROR(value) ? 0 : value;
}

static void m50_ctc_write(struct m50_ctc *ctc, u64 addr, u32 value)
{
	guard(spinlock_irqsave)(&ctc->hw->ctc_lock);
	if (m50_ctc_lasts(ctc))
		m50_write(ctc->hw, addr, value);
}

static void m50_ctc_change(struct m50_ctc *ctc, u64 addr, u32 clear, u32 set)
{
	u32 value;

	guard(spinlock_irqsave)(&ctc->hw->ctc_lock);
	value = m50_ctc_fetch(ctc, addr);
	if (!PCI_POSSIBLE_ERROR(value))
		m50_write(ctc->hw, addr, (value & ~clear) | set);
}

/*
 * Each look may move the window from under a job, so they come ever more rarely. Only
 * the pauses count towards @ms: a CPU that is held up must not look like a dead link.
 */
static bool m50_ctc_poll(struct m50_ctc *ctc, u64 addr, u32 mask, u32 value, unsigned int ms)
{
	unsigned int us = M50_CTC_POLL_MIN_US, waited = 0;

	while ((m50_ctc_read(ctc, addr) & mask) != value) {
		if (waited >= ms * USEC_PER_MSEC || !m50_ctc_lasts(ctc))
			return false;
		usleep_range(us, us + M50_CTC_POLL_MIN_US);
		waited += us;
		us = min_t(unsigned int, 2 * us, M50_CTC_POLL_MAX_US);
	}
	return true;
}

static void m50_ctc_reset_phys(struct m50_ctc *ctc)
{
	m50_ctc_change(ctc, M50_SOFT_RESET, M50_SOFT_RESET_CTC_PHYS, 0);
	m50_ctc_change(ctc, M50_SOFT_RESET, 0, M50_SOFT_RESET_CTC_PHYS);
	m50_ctc_change(ctc, M50_NOC_CLOCKS, 0, M50_NOC_CLOCKS_CTC);
}

void m50_ctc_reset(struct m50_ctc *ctc)
{
	unsigned int try;

	m50_ctc_reset_phys(ctc);
	for (try = 0; try < M50_CTC_NIU_TRIES; try++) {
		m50_ctc_change(ctc, M50_CTC_NIU_CTRL, 0, M50_CTC_NIU_CONNECT);
		if (!(m50_ctc_read(ctc, M50_CTC_NIU_STATUS) & M50_CTC_NIU_DISCONNECTED))
			break;
	}
}

static void m50_ctc_crg(struct m50_ctc *ctc, unsigned int block, u32 clear, u32 set)
{
	m50_ctc_change(ctc, M50_CTC(block) + M50_CTC_CRG, clear, set);
	udelay(1);
}

static int m50_ctc_start_phy(struct m50_ctc *ctc, unsigned int block)
{
	u64 top = M50_CTC(block);

	m50_ctc_change(ctc, top + M50_CTC_POWER, 0, M50_CTC_POWER_1V5);
	m50_ctc_change(ctc, top + M50_CTC_LOW_POWER, M50_CTC_SRAM_OFF, 0);
	m50_ctc_change(ctc, top + M50_CTC_LOW_POWER, M50_CTC_ISOLATE_DETECTOR, 0);
	m50_ctc_change(ctc, top + M50_CTC_LOW_POWER, M50_CTC_ISOLATE_PMA, 0);
	if (!m50_ctc_poll(ctc, top + M50_CTC_POWER, M50_CTC_POWER_ON, M50_CTC_POWER_ON,
			  M50_CTC_TIMEOUT_MS))
		return -ETIMEDOUT;

	m50_ctc_change(ctc, top + M50_CTC_SRAM, M50_CTC_SRAM_BYPASS, 0);
	m50_ctc_crg(ctc, block, M50_CTC_CRG_PHY_RESET, 0);
	m50_ctc_crg(ctc, block, 0, M50_CTC_CRG_PERST_N);
	if (!m50_ctc_poll(ctc, top + M50_CTC_SRAM, M50_CTC_SRAM_READY, M50_CTC_SRAM_READY,
			  M50_CTC_TIMEOUT_MS))
		return -ENXIO;

	m50_ctc_change(ctc, top + M50_CTC_SRAM, 0, M50_CTC_SRAM_LOADED);
	return 0;
}

static int m50_ctc_start_macs(struct m50_ctc *ctc, unsigned int block)
{
	u32 role = block < M50_CTC_BLOCKS / 2 ? 0 : M50_MAC_ENDPOINT;
	unsigned int lane;

	m50_ctc_crg(ctc, block, 0, M50_CTC_CRG_PIPE_N);
	m50_ctc_crg(ctc, block, 0, M50_CTC_CRG_MAC_REGS_N);
	for (lane = 0; lane < 2; lane++) {
		if (!m50_ctc_poll(ctc, M50_MAC(block, lane) + M50_MAC_STATUS, M50_MAC_PHY_BUSY, 0,
				  M50_CTC_TIMEOUT_MS))
			return -ETIMEDOUT;
	}

	m50_ctc_crg(ctc, block, 0, M50_CTC_CRG_MAC_N);
	m50_ctc_crg(ctc, block, 0, M50_CTC_CRG_CLOCKS);
	for (lane = 0; lane < 2; lane++)
		m50_ctc_change(ctc, M50_MAC(block, lane) + M50_MAC_CONTROL, M50_MAC_ENDPOINT, role);
	for (lane = 0; lane < 2; lane++)
		m50_ctc_change(ctc, M50_MAC(block, lane) + M50_MAC_CONTROL, 0, M50_MAC_TRAIN);
	return 0;
}

int m50_ctc_start(struct m50_ctc *ctc, unsigned int side)
{
	unsigned int block;
	int ret = 0;

	for (block = 2 * side; block < 2 * side + 2 && !ret; block++)
		ret = m50_ctc_start_phy(ctc, block) ?: m50_ctc_start_macs(ctc, block);
	return ret;
}

static u64 m50_ctc_lane(unsigned int side, unsigned int lane)
{
	return M50_MAC(2 * side + lane / 2, lane % 2);
}

void m50_ctc_wait(struct m50_ctc *ctc, unsigned int side, unsigned int ms)
{
	unsigned int lane;

	for (lane = 0; lane < M50_LANES; lane++) {
		u64 mac = m50_ctc_lane(side, lane);

		if (!m50_ctc_poll(ctc, mac + M50_MAC_STATUS, M50_MAC_LINK_UP, M50_MAC_LINK_UP, ms))
			return;
		m50_ctc_poll(ctc, mac + M50_MAC_STATE, M50_MAC_STATE_MASK, M50_MAC_STATE_L0, ms);
	}
}

u32 m50_ctc_width(struct m50_ctc *ctc, unsigned int side)
{
	unsigned int lane;
	u32 width = 0;

	for (lane = 0; lane < M50_LANES; lane++)
		width += (m50_ctc_read(ctc, m50_ctc_lane(side, lane) + M50_MAC_STATUS) &
			  M50_MAC_LINK_UP) == M50_MAC_LINK_UP;
	return width;
}

/* The read makes the word leave before the neighbour is asked for it. */
void m50_ctc_send(struct m50_ctc *ctc, unsigned int side, u16 word)
{
	m50_ctc_write(ctc, M50_CTC(2 * side) + M50_CTC_SEND, M50_CTC_SEND_VALID | word);
	m50_ctc_receive(ctc, side);
}

u16 m50_ctc_receive(struct m50_ctc *ctc, unsigned int side)
{
	return m50_ctc_read(ctc, M50_CTC(2 * side) + M50_CTC_RECEIVE) & U16_MAX;
}

void m50_ctc_set_id(struct m50_ctc *ctc, u32 id)
{
	m50_ctc_write(ctc, M50_CTC_CHIP_ID, id);
}

void m50_ctc_power_down(struct m50_ctc *ctc)
{
	unsigned int block;

	m50_ctc_reset_phys(ctc);
	for (block = 0; block < M50_CTC_BLOCKS; block++)
		m50_ctc_change(ctc, M50_CTC(block) + M50_CTC_LOW_POWER, 0, M50_CTC_SRAM_OFF);
}
