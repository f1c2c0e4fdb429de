/* SPDX-License-Identifier: GPL-2.0-only */
/* MSI. */
#ifndef M50_HW_IRQ_H
#define M50_HW_IRQ_H

#include <linux/interrupt.h>

#include "types.h"

/**
 * m50_irq_init() - Request as many vectors as the host grants.
 * @hw: The chip.
 * @handler: Serves all of them.
 * @data: Its argument.
 *
 * Return: 0 or a negative errno. Having no vector is no error: the caller then polls.
 */
int m50_irq_init(struct m50_hw *hw, irq_handler_t handler, void *data);

/**
 * m50_irq_fini() - Free the handlers. The vectors go with the managed device.
 * @hw: The chip.
 */
void m50_irq_fini(struct m50_hw *hw);

/**
 * m50_irq_unmask() - Let the chip interrupt.
 * @hw: The chip.
 *
 * It sends nothing unless all 32 mask bits are clear, and Linux sets those of the vectors
 * not in use whenever it writes the register. Works in any context.
 */
void m50_irq_unmask(struct m50_hw *hw);

/**
 * m50_irq_keep_routes() - Save the routing table at first sight, and put it back later.
 * @hw: The chip.
 */
void m50_irq_keep_routes(struct m50_hw *hw);

#endif
