/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_BASE_PARAMS_H
#define M50_CORE_BASE_PARAMS_H

#include "types.h"

struct device;

/* The module parameters that hold for every chip. The time-outs can change at any time. */
struct m50_params {
	bool dma64;
	bool system_dma;
	bool dump_tiles;
	unsigned int firmware_timeout_ms;
	unsigned int selftest_timeout_ms;
	unsigned int reset_timeout_ms;
	unsigned int dma_timeout_ms;
	unsigned int wait_spin_us;
};

extern struct m50_params m50_params;

int m50_params_lookup(const char *list, const char *name, u32 *value);
int m50_params_fuses(struct device *dev, struct m50_fuses *fuses);

#endif
