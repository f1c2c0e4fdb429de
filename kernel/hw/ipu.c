// SPDX-License-Identifier: GPL-2.0-only
/* Reset and set-up of the compute unit. */

#include <linux/iopoll.h>

#include "hw.h"
#include "regs.h"

#define M50_NIU_TRIES		1000
#define M50_ACK_POLL_US		200

/* The IPU's registers must not be touched unless this holds. */
bool m50_ipu_connected(struct m50_hw *hw)
{
	return !(m50_read(hw, M50_NIU_STATUS) & M50_NIU_DISCONNECTED);
}

static bool m50_ipu_connect(struct m50_hw *hw, bool connect)
{
	unsigned int try;

	for (try = 0; try < M50_NIU_TRIES; try++) {
		m50_write(hw, M50_NIU_CTRL, connect ? M50_NIU_CONNECT : M50_NIU_DISCONNECT);
		if (m50_ipu_connected(hw) == connect)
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

static int m50_ipu_ask_firmware(struct m50_hw *hw, unsigned int timeout_ms)
{
	u32 ack;

	m50_write(hw, M50_RESET_ACK, 0);
	if (m50_read(hw, M50_RESET_ACK) & M50_RESET_ACK_DONE)
		return -EIO;

	m50_chip_send(hw, M50_MSG_IPU_RESET);
	read_poll_timeout(m50_read, ack, (ack & M50_RESET_ACK_DONE) || READ_ONCE(hw->abort),
			  M50_ACK_POLL_US, (u64)timeout_ms * USEC_PER_MSEC, false, hw,
			  M50_RESET_ACK);
	if (PCI_POSSIBLE_ERROR(ack))
		return -ENODEV;
	return ack & M50_RESET_ACK_DONE ? 0 : -ETIMEDOUT;
}

/**
 * m50_ipu_reset() - Have the firmware reset both cores, and set them up again.
 * @hw: The chip.
 * @timeout_ms: How long the firmware may take.
 * @why: On failure, the step that failed.
 *
 * Return: 0 or a negative errno. The IPU may then be left disconnected.
 */
int m50_ipu_reset(struct m50_hw *hw, unsigned int timeout_ms, const char **why)
{
	bool renumber = hw->core_mask == BIT(1);
	int ret;

	if (renumber && m50_ipu_connected(hw)) {
		m50_write(hw, M50_CORE_ID, 0);
		renumber = false;
	}

	/* A hung IPU may block this. The reset is still worth trying, and is tested after. */
	m50_write(hw, M50_LOAD, 0);
	m50_ipu_connect(hw, false);

	*why = "the firmware did not acknowledge the IPU reset";
	do {
		ret = m50_ipu_ask_firmware(hw, timeout_ms);
	} while (ret == -ETIMEDOUT && ktime_get() < hw->booting_until && !READ_ONCE(hw->abort));
	if (ret)
		return ret;
	hw->booting_until = 0;

	*why = "the IPU did not reconnect to the on-chip network";
	if (!m50_ipu_connect(hw, true))
		return -EIO;
	if (renumber)
		m50_write(hw, M50_CORE_ID, 0);

	m50_window_choose(hw);
	m50_ring_init(hw);
	m50_ipu_write_tiles(hw, M50_TILE_NL_MASK, 1);
	m50_ipu_write_tiles(hw, M50_TILE_CACHE_CFG, M50_TILE_CACHE_CFG_VALUE);
	m50_ipu_write_tiles(hw, M50_TILE_INTERLEAVE, 1);

	*why = "the queue registers do not hold what was written";
	return m50_ring_check(hw);
}

/* The firmware's clock governor reads this: hundredths of a percent for each core. */
void m50_ipu_set_load(struct m50_hw *hw, const u16 load[M50_CORES])
{
	m50_write(hw, M50_LOAD, (u32)load[1] << 16 | load[0]);
}
