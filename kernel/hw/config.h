/* SPDX-License-Identifier: GPL-2.0-only */
/* Configuration space, and the bridges above the chip. */
#ifndef M50_HW_CONFIG_H
#define M50_HW_CONFIG_H

#include "types.h"

/**
 * m50_config_take_over() - Set up a function that has lost its BARs since it was last bound.
 * @hw: The chip.
 */
void m50_config_take_over(struct m50_hw *hw);

/**
 * m50_config_init() - Keep a copy of configuration space, once probe has set it up.
 * @hw: The chip.
 *
 * Return: 0 or a negative errno.
 */
int m50_config_init(struct m50_hw *hw);

/**
 * m50_config_save() - Save configuration space, unless it is blank or does not answer.
 * @hw: The chip.
 *
 * This needs no memory. It comes before each deep reset, so that the reset keeps what the
 * kernel or the administrator has changed since probe.
 */
void m50_config_save(struct m50_hw *hw);

/**
 * m50_config_restore() - Give a blank function its latest sound state, and bus mastering.
 * @hw: The chip.
 */
void m50_config_restore(struct m50_hw *hw);

/**
 * m50_config_answers() - Read the vendor ID, even if the PCI core has frozen the function.
 * @hw: The chip.
 *
 * Return: whether it is right.
 */
bool m50_config_answers(struct m50_hw *hw);

/**
 * m50_config_link_is_guarded() - Look for hot-plug and DPC at every bridge up to the root.
 * @hw: The chip.
 *
 * Return: whether one may take the link drop of a full-chip reset for a removal.
 */
bool m50_config_link_is_guarded(struct m50_hw *hw);

#endif
