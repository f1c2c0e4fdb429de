/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hardware layer: registers and sequences, and no policy.
 *
 * Window accesses lock themselves and work in any context. The caller
 * serializes everything else. Functions that return int give -ENODEV when the
 * chip reads as all ones.
 */
#ifndef M50_HW_H
#define M50_HW_H

#include <linux/interrupt.h>
#include <linux/pci.h>
#include <linux/spinlock.h>
#include <linux/types.h>

struct drm_printer;

#define M50_CORES		2
#define M50_TILES		4
/* One entry stays free, because equal pointers mean an empty ring. */
#define M50_RING_ROOM		1023
/* Channels 0 to 7 copy to the chip, and 8 to 15 from it. */
#define M50_CHANNELS_EACH_WAY	8
#define M50_CHANNELS		(2 * M50_CHANNELS_EACH_WAY)
#define M50_MAX_VECTORS		8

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
 * struct m50_hw - One chip.
 * @pdev: Its PCI function.
 * @ctrl: BAR4.
 * @window_lock: Protects the targets of @window and @peer.
 * @window: BAR0, which rests on the queue registers.
 * @peer: BAR2, which rests on the rings if it proves to work.
 * @ring_window: Whichever of the two reaches the rings.
 * @config: Configuration space as it was at probe. A dead chip's cannot be saved.
 * @core_mask: The usable cores.
 * @rings: Their rings.
 * @dma_started: Channels not yet seen to stop.
 * @ctc_lock: Makes each access of ctc.h one step with its check of @ctc_epoch.
 * @ctc_epoch: Rises when those accesses are allowed, and when they are ended.
 * @booting_until: Until then, a firmware that does not answer may just not be up yet.
 * @vectors: MSI vectors in use.
 * @irq_data: The handler's argument.
 * @abort: Set to cut long waits short; they then fail.
 */
struct m50_hw {
	struct pci_dev *pdev;
	void __iomem *ctrl;
	spinlock_t window_lock; /* see above */
	struct m50_window window;
	struct m50_window peer;
	struct m50_window *ring_window;
	struct pci_saved_state *config;
	u32 core_mask;
	struct m50_rings rings[M50_CORES];
	unsigned long dma_started;
	spinlock_t ctc_lock; /* see above */
	unsigned int ctc_epoch;
	ktime_t booting_until;
	unsigned int vectors;
	void *irq_data;
	bool abort;
};

/**
 * struct m50_kernel - One kernel launch.
 * @code: Address of the code, as the IPU sees it.
 * @param: Address of the parameters, likewise.
 * @length: Bytes of code.
 * @icache: Run through the instruction cache.
 */
struct m50_kernel {
	u64 code;
	u64 param;
	u16 length;
	bool icache;
};

/**
 * struct m50_pending - Unfinished kernels in the rings of one or both cores.
 * @lead: On the tile that interrupts.
 * @most: On the tile that is furthest behind.
 * @total: On all tiles together.
 */
struct m50_pending {
	u32 lead;
	u32 most;
	u32 total;
};

#define M50_CORE_ERROR_REGS	8
#define M50_QUEUE_REGS		3
#define M50_TILE_REGS		26

/**
 * struct m50_tile_dump - A tile's part of a dump.
 * @queue: Its queue registers.
 * @desc: The descriptor at its read pointer.
 * @regs: Its own registers.
 */
struct m50_tile_dump {
	u32 queue[M50_QUEUE_REGS];
	u32 desc[4];
	u32 regs[M50_TILE_REGS];
};

/**
 * struct m50_hw_dump - Registers worth keeping from before a reset.
 * @cores: The cores that were read.
 * @has_tiles: The tiles' own registers were read too.
 * @temperature: In millidegrees Celsius, or negative if unknown.
 * @core: For each core, its registers.
 * @core.error: Its error registers.
 * @core.tile: Its tiles.
 * @dma_started: The channels that were busy.
 * @dma: Their status and interrupt status.
 */
struct m50_hw_dump {
	u32 cores;
	bool has_tiles;
	long temperature;
	struct {
		u32 error[M50_CORE_ERROR_REGS];
		struct m50_tile_dump tile[M50_TILES];
	} core[M50_CORES];
	unsigned long dma_started;
	u32 dma[M50_CHANNELS][2];
};

/* chip.c */
int m50_chip_init(struct m50_hw *hw, struct pci_dev *pdev, u32 core_mask);
int m50_chip_start(struct m50_hw *hw, unsigned int timeout_ms);
int m50_chip_save(struct m50_hw *hw);
bool m50_chip_awake(struct m50_hw *hw);
int m50_chip_restore(struct m50_hw *hw, unsigned int timeout_ms);
bool m50_chip_answers(struct m50_hw *hw);
bool m50_chip_on_bus(struct m50_hw *hw);
void m50_chip_send(struct m50_hw *hw, u32 message);
bool m50_chip_has_flr(struct m50_hw *hw);
bool m50_chip_below_hotplug(struct m50_hw *hw);
int m50_chip_flr(struct m50_hw *hw);
int m50_chip_reset(struct m50_hw *hw, unsigned int down_ms, unsigned int up_ms);
long m50_chip_temperature(struct m50_hw *hw);
u64 m50_chip_user_memory(u64 ddr_size, u64 *size);
u64 m50_chip_ipu_addr(u64 chip_addr);
u64 m50_chip_spm_addr(unsigned int core);

/* window.c */
int m50_window_init(struct m50_hw *hw);
void m50_window_forget(struct m50_hw *hw);
void m50_window_choose(struct m50_hw *hw);
u32 m50_window_read(struct m50_hw *hw, struct m50_window *win, u64 addr);
u32 m50_window_peek(struct m50_hw *hw, struct m50_window *win, u64 addr);
void m50_window_write(struct m50_hw *hw, struct m50_window *win, u64 addr, u32 value);
void m50_window_write_pair(struct m50_hw *hw, struct m50_window *win, u64 addr, u64 lo, u64 hi);

static inline u32 m50_read(struct m50_hw *hw, u64 addr)
{
	return m50_window_read(hw, &hw->window, addr);
}

static inline void m50_write(struct m50_hw *hw, u64 addr, u32 value)
{
	m50_window_write(hw, &hw->window, addr, value);
}

/* irq.c */
int m50_irq_init(struct m50_hw *hw, irq_handler_t handler, void *data);
void m50_irq_fini(struct m50_hw *hw);
void m50_irq_unmask(struct m50_hw *hw);

/* hdma.c */
void m50_hdma_start(struct m50_hw *hw, unsigned int chan, dma_addr_t host, u64 chip, u32 size,
		    bool irq);
int m50_hdma_poll(struct m50_hw *hw, unsigned int chan);
void m50_hdma_halt(struct m50_hw *hw, unsigned long channels);
int m50_hdma_stop(struct m50_hw *hw);
void m50_hdma_dump(struct m50_hw *hw, struct m50_hw_dump *dump);

/* ring.c */
void m50_ring_init(struct m50_hw *hw);
int m50_ring_check(struct m50_hw *hw);
void m50_ring_write(struct m50_hw *hw, u32 cores, const struct m50_kernel *kernels, u32 count,
		    bool irq);
int m50_ring_doorbell(struct m50_hw *hw, u32 cores);
int m50_ring_poll(struct m50_hw *hw, u32 cores, struct m50_pending *pending);

/* ipu.c */
bool m50_ipu_connected(struct m50_hw *hw);
int m50_ipu_reset(struct m50_hw *hw, unsigned int timeout_ms, const char **why);
void m50_ipu_set_load(struct m50_hw *hw, const u16 load[M50_CORES]);

/* dump.c */
void m50_dump_take(struct m50_hw *hw, struct m50_hw_dump *dump, bool tiles);
bool m50_dump_has_error(const struct m50_hw_dump *dump);
void m50_dump_print(const struct m50_hw_dump *dump, struct drm_printer *p);

#endif
