/* SPDX-License-Identifier: GPL-2.0-only */
/* The firmware's mailbox and power state. */
#ifndef M50_HW_FIRMWARE_H
#define M50_HW_FIRMWARE_H

#include "types.h"

/**
 * m50_firmware_power() - Read the power state.
 * @hw: The chip.
 *
 * Return: an M50_POWER_* value, or all ones.
 */
u32 m50_firmware_power(struct m50_hw *hw);

/**
 * m50_firmware_awake() - Check that the chip does not sleep.
 * @hw: The chip.
 *
 * Return: whether the windows may be used.
 */
bool m50_firmware_awake(struct m50_hw *hw);

/**
 * m50_firmware_wake() - Wake a chip that another driver has put to sleep.
 * @hw: The chip.
 * @timeout_ms: How long that may take.
 *
 * Return: 0, -ETIMEDOUT or -ENODEV.
 */
int m50_firmware_wake(struct m50_hw *hw, unsigned int timeout_ms);

/**
 * m50_firmware_send() - Put a message into the mailbox.
 * @hw: The chip.
 * @message: An M50_MSG_* bit.
 */
void m50_firmware_send(struct m50_hw *hw, u32 message);

/**
 * m50_firmware_took() - Look for a message that was sent.
 * @hw: The chip.
 * @message: An M50_MSG_* bit.
 *
 * Return: whether it has left the mailbox.
 */
bool m50_firmware_took(struct m50_hw *hw, u32 message);

/**
 * m50_firmware_ping() - Wait for a sign that the firmware has booted.
 * @hw: The chip.
 * @timeout_ms: How long to wait.
 *
 * Return: whether it says that it is ready, or takes a message that does nothing.
 */
bool m50_firmware_ping(struct m50_hw *hw, unsigned int timeout_ms);

#endif
