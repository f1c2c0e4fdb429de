/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_REPORT_H
#define M50_CORE_REPORT_H

#include "recovery/types.h"

/* For m50_device.reset. */
extern const struct m50_reset_ops m50_report_ops;

#endif
