/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of one chip, which all files of the hardware layer share. */
#ifndef M50_HW_TYPES_H
#define M50_HW_TYPES_H

#include <linux/ktime.h>
#include <linux/pci.h>
#include <linux/spinlock.h>
#include <linux/types.h>

#define M50_CORES		2
#define M50_TILES		4
/* One entry stays free, because equal pointers mean an empty ring. */
#define M50_RING_ROOM		1023
/* Channels 0 to 7 copy to the chip, and 8 to 15 from it. */
#define M50_CHANNELS_EACH_WAY	8
#define M50_CHANNELS		(2 * M50_CHANNELS_EACH_WAY)
#define M50_MAX_VECTORS		8
#define M50_ROUTE_WORDS		8

/* What the firmware keeps, in layouts that are not public. */
enum m50_block {
	M50_BLOCK_TELEMETRY,
	M50_BLOCK_EFUSE,
};

#define m50_for_each_core(core, mask) \
	for_each_set_bit(core, &(unsigned long){ mask }, M50_CORES)

/**
 * struct m50_window - A BAR that shows a movable part of the chip's bus.
 * @base: The mapping; NULL if the BAR is absent.
 * @size: Its size, a power of two.
 * @target: Chip address of its first byte; U64_MAX while it is closed.
 * @bar: The BAR's number.
 */
struct m50_window {
	void __iomem *base;
	u64 size;
	u64 target;
	unsigned int bar;
};

/**
 * struct m50_rings - The four rings of a core, which always get the same kernels.
 * @rung: Index after the last descriptor whose doorbell was rung.
 * @staged: Descriptors written behind @rung.
 * @last_word: The third word of the last of them.
 * @pending: For each tile, kernels not yet seen to finish.
 */
struct m50_rings {
	u32 rung;
	u32 staged;
	u32 last_word;
	u32 pending[M50_TILES];
};

/**
 * enum m50_ack - Whether the firmware acknowledges an IPU reset.
 * @M50_ACK_UNKNOWN: It has not reset the IPU since it booted.
 * @M50_ACK_SENT: It has done so.
 * @M50_ACK_NEVER: It has reset the IPU in silence, so nobody need wait for its word.
 */
enum m50_ack {
	M50_ACK_UNKNOWN,
	M50_ACK_SENT,
	M50_ACK_NEVER,
};

/**
 * struct m50_hw - One chip.
 * @pdev: Its PCI function.
 * @ctrl: BAR4.
 * @lock: Held for every read of a BAR. Protects @gone and the windows' targets.
 * @gone: BAR4 has read as all ones. No access reaches the bus until a restore.
 * @window: BAR0, which rests on the queue registers.
 * @peer: BAR2, which rests on the rings if it proves to work.
 * @ring_window: Whichever of the two reaches the rings.
 * @config: Configuration space as it was at probe, in case no later copy is sound.
 * @core_mask: The usable cores.
 * @rings: Their rings.
 * @dma_started: Channels of host DMA not yet seen to stop.
 * @sysdma_started: Likewise, system DMA's transfer.
 * @ctc_lock: Makes each access of ctc.h one step with its check of @ctc_epoch.
 * @ctc_epoch: Rises when those accesses are allowed, and when they are ended.
 * @booting_until: Until then, a firmware that does not answer may just not be up yet.
 * @ack: What is known of the firmware's answer to an IPU reset.
 * @routes: The MSI routing table that every reset puts back.
 * @first_routes: That table as it was first read, once @routes_seen.
 * @routes_seen: The table has been read.
 * @vectors: MSI vectors in use.
 * @irq_data: The handler's argument.
 * @abort: Set to cut long waits short; they then fail.
 */
struct m50_hw {
	struct pci_dev *pdev;
	void __iomem *ctrl;
	spinlock_t lock; /* see above */
	bool gone;
	struct m50_window window;
	struct m50_window peer;
	struct m50_window *ring_window;
	struct pci_saved_state *config;
	u32 core_mask;
	struct m50_rings rings[M50_CORES];
	unsigned long dma_started;
	bool sysdma_started;
	spinlock_t ctc_lock; /* see above */
	unsigned int ctc_epoch;
	ktime_t booting_until;
	enum m50_ack ack;
	u32 routes[M50_ROUTE_WORDS];
	u32 first_routes[M50_ROUTE_WORDS];
	bool routes_seen;
	unsigned int vectors;
	void *irq_data;
	bool abort;
};

#endif
