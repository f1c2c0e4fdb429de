/* SPDX-License-Identifier: GPL-2.0-only */
/* The PCI function as a whole: start-up, the resets that lose memory, and addresses. */
#ifndef M50_HW_CHIP_H
#define M50_HW_CHIP_H

#include <linux/sizes.h>

#include "types.h"

#define M50_PEEK_MAX	SZ_4K

/**
 * m50_chip_init() - Enable the function and map its BARs, for as long as the driver is bound.
 * @hw: The chip.
 * @pdev: Its PCI function.
 * @core_mask: Its usable cores.
 *
 * Return: 0 or a negative errno.
 */
int m50_chip_init(struct m50_hw *hw, struct pci_dev *pdev, u32 core_mask);

/**
 * m50_chip_start() - Take the chip over from whatever state it was left in.
 * @hw: The chip.
 * @timeout_ms: How long the firmware may take to wake, and to boot.
 *
 * Return: 0 or a negative errno.
 */
int m50_chip_start(struct m50_hw *hw, unsigned int timeout_ms);

/**
 * m50_chip_restore() - Set the function up again after a reset of all of it.
 * @hw: The chip.
 * @timeout_ms: How long the firmware may take to wake, and to boot.
 *
 * The next m50_ipu_reset() waits for the boot.
 *
 * Return: 0; -ENODEV if the chip is not on the bus; -ETIMEDOUT if it does not wake.
 */
int m50_chip_restore(struct m50_hw *hw, unsigned int timeout_ms);

/**
 * m50_chip_answers() - Read BAR4, unless the chip is known to be gone. Works in any context.
 * @hw: The chip.
 *
 * Return: whether the chip answers there.
 */
bool m50_chip_answers(struct m50_hw *hw);

/**
 * m50_chip_on_bus() - Read configuration space, which answers even after a reset.
 * @hw: The chip.
 *
 * Return: whether the chip is there, and the PCI core has not cut it off.
 */
bool m50_chip_on_bus(struct m50_hw *hw);

/**
 * m50_chip_has_flr() - Look for a function-level reset.
 * @hw: The chip.
 *
 * Return: whether the function offers one.
 */
bool m50_chip_has_flr(struct m50_hw *hw);

/**
 * m50_chip_flr() - Reset the function, and wait until it answers again.
 * @hw: The chip.
 *
 * Return: 0 or a negative errno.
 */
int m50_chip_flr(struct m50_hw *hw);

/**
 * m50_chip_reset() - Reset the whole chip, and wait until it is back on the bus.
 * @hw: The chip.
 * @down_ms: How long it may take to go down.
 * @up_ms: How long it may take to come back.
 *
 * m50_hw.abort does not cut this short. Nobody else would set the function up again, and
 * the PCI core gives up on a link that it finds down.
 *
 * Return: 0; -ETIMEDOUT if it never went down; -ENODEV if it never came back.
 */
int m50_chip_reset(struct m50_hw *hw, unsigned int down_ms, unsigned int up_ms);

/**
 * m50_chip_temperature() - Read the temperature from the telemetry block in DDR.
 * @hw: The chip.
 *
 * Return: millidegrees Celsius, or -ENODATA.
 */
long m50_chip_temperature(struct m50_hw *hw);

/**
 * m50_chip_may_peek() - Ask whether a range describes the chip, and is harmless to read.
 * @hw: The chip.
 * @addr: The range's chip address.
 * @size: Its bytes.
 *
 * Return: whether all of it lies in the eFuse copy, the firmware's version words, its
 * boot progress words, the telemetry block, or the dump area of a usable core's scratchpad.
 */
bool m50_chip_may_peek(const struct m50_hw *hw, u64 addr, u64 size);

/**
 * m50_chip_block() - Find one of the firmware's blocks.
 * @block: Which.
 * @addr: Set to its chip address, for m50_chip_peek().
 *
 * Return: its size in bytes.
 */
u32 m50_chip_block(enum m50_block block, u64 *addr);

/**
 * m50_chip_peek() - Read such a range, without DMA.
 * @hw: The chip. The caller sees to it that no reset is under way.
 * @addr: The range's chip address, with any alignment.
 * @to: Where to put it.
 * @size: Bytes, up to %M50_PEEK_MAX.
 *
 * This works in any context. It reads the bus once for each word, and holds m50_hw.lock
 * for one word at a time.
 *
 * Return: 0; -EINVAL for any other range; -ENODEV if the chip is gone.
 */
int m50_chip_peek(struct m50_hw *hw, u64 addr, void *to, size_t size);

/**
 * m50_chip_user_memory() - Find the DDR that the firmware leaves free.
 * @ddr_size: Bytes of DDR on the chip.
 * @size: Set to the bytes that are free.
 *
 * Return: its chip address.
 */
u64 m50_chip_user_memory(u64 ddr_size, u64 *size);

/**
 * m50_chip_ipu_addr() - Translate an address in DDR for kernels.
 * @chip_addr: The chip address.
 *
 * Return: where the IPU sees it.
 */
u64 m50_chip_ipu_addr(u64 chip_addr);

/**
 * m50_chip_spm_addr() - Find the part of a scratchpad that the host may fill.
 * @core: Its core.
 *
 * Return: its chip address.
 */
u64 m50_chip_spm_addr(unsigned int core);

#endif
