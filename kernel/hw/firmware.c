// SPDX-License-Identifier: GPL-2.0-only
/* The firmware's mailbox and power state. */

#include <linux/iopoll.h>

#include "hw.h"
#include "regs.h"

#define M50_FIRMWARE_POLL_US	1000

u32 m50_firmware_power(struct m50_hw *hw)
{
	return m50_ctrl_read(hw, M50_POWER);
}

void m50_firmware_send(struct m50_hw *hw, u32 message)
{
	u32 pending = m50_ctrl_read(hw, M50_MSG_SET);

	/* Writing 0 to a bit may clear it. A reset that was not taken is not asked for again. */
	if (PCI_POSSIBLE_ERROR(pending))
		pending = 0;
	pending &= ~(M50_MSG_CHIP_RESET | M50_MSG_IPU_RESET);

	/* A chip that answers no read may still take the message that would cure it. */
	if (m50_bar_gone(hw) && message != M50_MSG_CHIP_RESET)
		return;
	writel(M50_MSG_U7_BITS, hw->ctrl + M50_MSG_MASK_E2);
	writel(pending | message, hw->ctrl + M50_MSG_SET);
}

bool m50_firmware_took(struct m50_hw *hw, u32 message)
{
	return !(m50_ctrl_read(hw, M50_MSG_SET) & message);
}

bool m50_firmware_awake(struct m50_hw *hw)
{
	u32 power = m50_firmware_power(hw);

	return power == M50_POWER_COLD || power == M50_POWER_READY;
}

static bool m50_firmware_no_hope(struct m50_hw *hw)
{
	return READ_ONCE(hw->abort) || m50_bar_gone(hw);
}

/* Another driver put it to sleep, or holds an image that it waits for. */
static u32 m50_firmware_nudge(struct m50_hw *hw, u32 *before)
{
	u32 power = m50_firmware_power(hw);

	if (power == M50_POWER_ASLEEP && *before != power)
		m50_firmware_send(hw, M50_MSG_WAKE);
	else if (power == M50_POWER_WAITING)
		m50_ctrl_write(hw, M50_POWER, M50_POWER_COLD);
	*before = power;
	return power;
}

int m50_firmware_wake(struct m50_hw *hw, unsigned int timeout_ms)
{
	u32 power, before = M50_POWER_COLD;

	if (m50_firmware_awake(hw))
		return 0;

	read_poll_timeout(m50_firmware_nudge, power,
			  power == M50_POWER_READY || m50_firmware_no_hope(hw),
			  M50_FIRMWARE_POLL_US, (u64)timeout_ms * USEC_PER_MSEC, false, hw,
			  &before);
	return power == M50_POWER_READY ? 0 : m50_bar_error(hw, -ETIMEDOUT);
}

bool m50_firmware_ping(struct m50_hw *hw, unsigned int timeout_ms)
{
	bool taken;

	if (m50_firmware_power(hw) == M50_POWER_READY)
		return true;

	/* The vendor's driver too sends this at a resume, whatever the power state. */
	m50_firmware_send(hw, M50_MSG_WAKE);
	read_poll_timeout(m50_firmware_took, taken, taken || m50_firmware_no_hope(hw),
			  M50_FIRMWARE_POLL_US, (u64)timeout_ms * USEC_PER_MSEC, false, hw,
			  M50_MSG_WAKE);
	return taken;
}
