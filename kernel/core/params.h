/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_PARAMS_H
#define M50_CORE_PARAMS_H

#include <linux/types.h>

struct device;

/* The module parameters that hold for every chip. The time-outs can change at any time. */
struct m50_params {
	bool dma64;
	bool dump_tiles;
	unsigned int firmware_timeout_ms;
	unsigned int reset_timeout_ms;
	unsigned int dma_timeout_ms;
	unsigned int wait_spin_us;
};

extern struct m50_params m50_params;

/* What the eFuses would say, if their layout were known. */
struct m50_fuses {
	u64 ddr_size;
	u32 core_mask;
	bool ddr_size_assumed;
	bool core_mask_assumed;
};

int m50_params_lookup(const char *list, const char *name, u32 *value);
int m50_params_fuses(struct device *dev, struct m50_fuses *fuses);

#endif
