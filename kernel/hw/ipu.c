// SPDX-License-Identifier: GPL-2.0-only
/* Reset and set-up of the compute unit. */

#include <linux/iopoll.h>

#include "hw.h"
#include "regs.h"

#define M50_NIU_TRIES		1000
#define M50_ACK_POLL_US		200
/* The vendor's pause before a reset. */
#define M50_PAUSE_US		(100 * USEC_PER_MSEC)
/* When to first look for the effect of a reset that will not be acknowledged. */
#define M50_FIRST_LOOK_MS	10

bool m50_ipu_connected(struct m50_hw *hw)
{
	return !(m50_read(hw, M50_NIU_STATUS) & M50_NIU_DISCONNECTED);
}

static bool m50_ipu_connect(struct m50_hw *hw, bool connect)
{
	unsigned int try;

	for (try = 0; try < M50_NIU_TRIES; try++) {
		u32 status;

		m50_write(hw, M50_NIU_CTRL, connect ? M50_NIU_CONNECT : M50_NIU_DISCONNECT);
		status = m50_read(hw, M50_NIU_STATUS);
		if (PCI_POSSIBLE_ERROR(status))
			break;
		if (!(status & M50_NIU_DISCONNECTED) == connect)
			return true;
	}
	return false;
}

static void m50_ipu_write_tiles(struct m50_hw *hw, u32 reg, u32 value)
{
	unsigned int core, tile;

	m50_for_each_core(core, hw->core_mask) {
		for (tile = 0; tile < M50_TILES; tile++)
			m50_write(hw, M50_TILE(core, tile) + reg, value);
	}
}

static int m50_ipu_await_ack(struct m50_hw *hw, unsigned int timeout_ms)
{
	u32 ack;

	read_poll_timeout(m50_read, ack, (ack & M50_RESET_ACK_DONE) || READ_ONCE(hw->abort),
			  M50_ACK_POLL_US, (u64)timeout_ms * USEC_PER_MSEC, false, hw,
			  M50_RESET_ACK);
	if (PCI_POSSIBLE_ERROR(ack))
		return m50_bar_error(hw, -EIO);
	if (!(ack & M50_RESET_ACK_DONE))
		return -ETIMEDOUT;

	hw->ack = M50_ACK_SENT;
	return 0;
}

/* Without the firmware's word, only the loss of the mark shows that it has reset the IPU. */
static bool m50_ipu_was_reset(struct m50_hw *hw)
{
	if (!m50_ipu_connect(hw, true) || !m50_ring_unmarked(hw)) {
		m50_ipu_connect(hw, false);
		return false;
	}

	if (hw->ack == M50_ACK_UNKNOWN) {
		hw->ack = M50_ACK_NEVER;
		dev_info(&hw->pdev->dev, "the firmware resets the IPU without acknowledging it\n");
	}
	return true;
}

/* @marked: the rings were marked. @patient: leave the IPU alone for all of @timeout_ms. */
static int m50_ipu_ask_firmware(struct m50_hw *hw, unsigned int timeout_ms, bool marked,
				bool patient)
{
	unsigned int step = hw->ack == M50_ACK_NEVER && !patient ? M50_FIRST_LOOK_MS : timeout_ms;
	int ret;

	/* A hung IPU may block this. The reset is still worth trying, and is tested after. */
	m50_ipu_connect(hw, false);

	m50_write(hw, M50_RESET_ACK, 0);
	if (m50_read(hw, M50_RESET_ACK) & M50_RESET_ACK_DONE)
		return m50_bar_error(hw, -EIO);

	m50_firmware_send(hw, M50_MSG_IPU_RESET);
	for (; timeout_ms; timeout_ms -= step, step *= 2) {
		step = min(step, timeout_ms);
		ret = m50_ipu_await_ack(hw, step);
		if (ret != -ETIMEDOUT || READ_ONCE(hw->abort))
			return ret;
		if (marked && m50_ipu_was_reset(hw))
			return 0;
	}
	return -ETIMEDOUT;
}

/*
 * A firmware that is still booting drops what it is sent, so it is asked again
 * until its time is up, or until it has taken two messages in a row to no effect.
 * This touches no DDR, which is of no use before the firmware has trained it.
 */
static int m50_ipu_ask_until_booted(struct m50_hw *hw, unsigned int timeout_ms, bool patient)
{
	bool last, up, marked;
	int ret;

	do {
		last = ktime_get() >= hw->booting_until;
		up = last || m50_firmware_ping(hw, timeout_ms);
		marked = up && m50_ipu_connect(hw, true);
		if (marked)
			m50_ring_mark(hw);

		/* Not msleep(), which comes back early if jiffies lag, as they can in a VM. */
		if (patient)
			usleep_range(M50_PAUSE_US, M50_PAUSE_US + USEC_PER_MSEC);
		ret = m50_ipu_ask_firmware(hw, timeout_ms, marked, patient);
	} while (ret == -ETIMEDOUT && !last && !READ_ONCE(hw->abort) &&
		 !(up && m50_firmware_took(hw, M50_MSG_IPU_RESET)));

	hw->booting_until = 0;
	return ret;
}

int m50_ipu_reset(struct m50_hw *hw, unsigned int timeout_ms, bool patient, const char **why)
{
	bool renumber = hw->core_mask == BIT(1);
	int ret;

	if (renumber && m50_ipu_connected(hw)) {
		m50_write(hw, M50_CORE_ID, 0);
		renumber = false;
	}
	m50_write(hw, M50_LOAD, 0);

	*why = hw->ack == M50_ACK_NEVER ? "the firmware did not reset the IPU" :
					  "the firmware did not acknowledge the IPU reset";
	ret = m50_ipu_ask_until_booted(hw, timeout_ms, patient);
	if (ret)
		return ret;

	*why = "the IPU did not reconnect to the on-chip network";
	if (!m50_ipu_connect(hw, true))
		return m50_bar_error(hw, -EIO);
	if (renumber)
		m50_write(hw, M50_CORE_ID, 0);

	m50_irq_keep_routes(hw);
	m50_window_choose(hw);
	m50_ring_init(hw);
	m50_ipu_write_tiles(hw, M50_TILE_NL_MASK, 1);
	m50_ipu_write_tiles(hw, M50_TILE_CACHE_CFG, M50_TILE_CACHE_CFG_VALUE);
	m50_ipu_write_tiles(hw, M50_TILE_INTERLEAVE, 1);

	*why = "the queue registers do not hold what was written";
	return m50_ring_check(hw);
}

void m50_ipu_set_load(struct m50_hw *hw, const u16 load[M50_CORES])
{
	m50_write(hw, M50_LOAD, (u32)load[1] << 16 | load[0]);
}
