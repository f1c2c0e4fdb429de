/* SPDX-License-Identifier: GPL-2.0-only */
/* Reset and set-up of the compute unit. */
#ifndef M50_HW_IPU_H
#define M50_HW_IPU_H

#include "types.h"

/**
 * m50_ipu_connected() - Look at the IPU's port on the on-chip network.
 * @hw: The chip.
 *
 * Return: whether the IPU's registers may be touched.
 */
bool m50_ipu_connected(struct m50_hw *hw);

/**
 * m50_ipu_reset() - Have the firmware reset both cores, and set them up again.
 * @hw: The chip.
 * @timeout_ms: How long the firmware may take, once it has booted.
 * @patient: Keep the vendor's pace. Pause first, and give a firmware that does not
 *           acknowledge all of @timeout_ms before looking at the IPU.
 * @why: On failure, the step that failed.
 *
 * The reset counts as done if the firmware acknowledges it, or if the IPU has lost its
 * set-up. Only a self-test can tell whether it helped.
 *
 * Return: 0 or a negative errno. The IPU may then be left disconnected.
 */
int m50_ipu_reset(struct m50_hw *hw, unsigned int timeout_ms, bool patient, const char **why);

/**
 * m50_ipu_set_load() - Tell the firmware's clock governor how busy the cores are.
 * @hw: The chip.
 * @load: Hundredths of a percent, for each core.
 */
void m50_ipu_set_load(struct m50_hw *hw, const u16 load[M50_CORES]);

#endif
