/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_STEPS_H
#define M50_CORE_RECOVERY_STEPS_H

#include "types.h"

/* For the state machine in m50_reset.recovery. */
extern const struct m50_recover_ops m50_steps;

#endif
