/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_RECOVERY_SELFTEST_H
#define M50_CORE_RECOVERY_SELFTEST_H

#include <linux/sizes.h>

#include "hw/types.h"

/* The start of the free DDR belongs to the self-test. */
#define M50_SELFTEST_DDR	SZ_128K
#define M50_SELFTEST_FIRMWARE	"houmo/m50-selftest.bin"

/**
 * struct m50_selftest - What the self-test needs, so that it never allocates.
 * @hw: The chip.
 * @ddr: Chip address of its DDR.
 * @host: What it sends there, followed by what comes back.
 * @host_dma: DMA address of @host.
 * @code_size: Bytes of the known-good kernel; 0 if there is none.
 * @runs: Makes the data of each run differ.
 * @sysdma_error: Why system DMA failed the last run that tried it, or NULL.
 * @unabortable: Its copies take no notice of m50_hw.abort.
 * @dma_stuck: A channel would not stop when the driver left, so @host is never freed.
 */
struct m50_selftest {
	struct m50_hw *hw;
	u64 ddr;
	void *host;
	dma_addr_t host_dma;
	u32 code_size;
	u32 runs;
	const char *sysdma_error;
	bool unabortable;
	bool dma_stuck;
};

int m50_selftest_init(struct m50_selftest *test, struct m50_hw *hw, u64 ddr);
int m50_selftest_carry(struct m50_selftest *test, u64 chip, void *host, u32 size, bool to_chip);
bool m50_selftest_dma_works(struct m50_selftest *test);
int m50_selftest_run(struct m50_selftest *test, bool sysdma, u32 kernel_ms, const char **why);

#endif
