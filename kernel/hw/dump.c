// SPDX-License-Identifier: GPL-2.0-only
/* The registers that a reset would clear. Their fields are unknown, so none is decoded. */

#include <linux/bitfield.h>

#include <drm/drm_print.h>

#include "hw.h"
#include "regs.h"

struct m50_dump_reg {
	const char *name;
	u32 offset;
};

static const struct m50_dump_reg m50_core_regs[M50_CORE_ERROR_REGS] = {
	{ "LOAD0_ERR", 0x4c000 },	{ "LOAD1_ERR", 0x40000 },
	{ "STORE_ERR", 0x41000 },	{ "RESIZER_ERR", 0x42000 },
	{ "CORE_BUS_ERR", 0x43000 },	{ "ERR_INFO", 0x44080 },
	{ "NODE_ERR", 0x49000 },	{ "CORE_ERR", 0x50000 },
};

static const struct m50_dump_reg m50_queue_regs[M50_QUEUE_REGS] = {
	{ "Q_PTR", M50_Q_PTR },
	{ "Q_CFG", M50_Q_CFG },
	{ "DBG_STATE", M50_Q_DBG_STATE },
};

static const struct m50_dump_reg m50_tile_regs[M50_TILE_REGS] = {
	{ "TE_ERR", 0x40 },		{ "NL_ERR", 0x2000 },
	{ "TILE_BUS_ERR", 0x9000 },	{ "TILE_BOOT_ERR", 0xb018 },
	{ "TILE_ERR", 0xc000 },		{ "ICACHE_ERR", 0xd004 },
	{ "VP_ERR0_0", 0x3000 },	{ "VP_ERR0_1", 0x3800 },
	{ "VP_ERR0_2", 0x4000 },	{ "VP_ERR0_3", 0x4800 },
	{ "VP_ERR1_0", 0x300c },	{ "VP_ERR1_1", 0x380c },
	{ "VP_ERR1_2", 0x400c },	{ "VP_ERR1_3", 0x480c },
	{ "RV_PC_0", 0x5000 },	{ "RV_PC_1", 0x5400 },
	{ "RV_PC_2", 0x5800 },	{ "RV_PC_3", 0x5c00 },
	{ "RV_INFO_0", 0x5038 },	{ "RV_INFO_1", 0x5438 },
	{ "RV_INFO_2", 0x5838 },	{ "RV_INFO_3", 0x5c38 },
	{ "RV_ERR_0", 0x5144 },	{ "RV_ERR_1", 0x5544 },
	{ "RV_ERR_2", 0x5944 },	{ "RV_ERR_3", 0x5d44 },
};

static void m50_dump_read(struct m50_hw *hw, u64 base, const struct m50_dump_reg *regs,
			  u32 *values, unsigned int count)
{
	while (count--)
		values[count] = m50_read(hw, base + regs[count].offset);
}

/* The vendor's driver never reads the last, so it counts as one of the tile's own. */
static unsigned int m50_dump_queue_regs(const struct m50_hw_dump *dump)
{
	return M50_QUEUE_REGS - !dump->has_tiles;
}

/* Each read of a core that does not answer may cost the host a time-out. */
static u32 m50_dump_answering_cores(struct m50_hw *hw)
{
	unsigned int core;
	u32 cores = 0;

	m50_for_each_core(core, hw->core_mask) {
		if (!PCI_POSSIBLE_ERROR(m50_read(hw, M50_QUEUE(core, 0) + M50_Q_PTR)))
			cores |= BIT(core);
	}
	return cores;
}

void m50_dump_take(struct m50_hw *hw, struct m50_hw_dump *dump, bool tiles)
{
	unsigned int core, tile, i;

	m50_hdma_dump(hw, dump);
	m50_sysdma_dump(hw, dump);
	dump->temperature = m50_chip_temperature(hw);
	dump->cores = m50_ipu_connected(hw) ? m50_dump_answering_cores(hw) : 0;
	dump->has_tiles = tiles;

	m50_for_each_core(core, dump->cores) {
		m50_dump_read(hw, M50_CORE(core), m50_core_regs, dump->core[core].error,
			      M50_CORE_ERROR_REGS);

		for (tile = 0; tile < M50_TILES; tile++) {
			struct m50_tile_dump *t = &dump->core[core].tile[tile];
			u64 desc = M50_RING(core, tile);

			m50_dump_read(hw, M50_QUEUE(core, tile), m50_queue_regs, t->queue,
				      m50_dump_queue_regs(dump));
			desc += M50_DESC_SIZE * FIELD_GET(M50_Q_PTR_READ, t->queue[0]);
			for (i = 0; i < ARRAY_SIZE(t->desc); i++)
				t->desc[i] = m50_window_read(hw, hw->ring_window, desc + 4 * i);
			if (tiles)
				m50_dump_read(hw, M50_TILE(core, tile), m50_tile_regs, t->regs,
					      M50_TILE_REGS);
		}
	}
}

bool m50_dump_has_error(const struct m50_hw_dump *dump)
{
	unsigned int core;

	m50_for_each_core(core, dump->cores) {
		if (memchr_inv(dump->core[core].error, 0, sizeof(dump->core[core].error)))
			return true;
	}
	return false;
}

static void m50_dump_print_regs(struct drm_printer *p, unsigned int indent,
				const struct m50_dump_reg *regs, const u32 *values,
				unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		drm_printf(p, "%*s%s: 0x%08x\n", indent, "", regs[i].name, values[i]);
}

void m50_dump_print(const struct m50_hw_dump *dump, struct drm_printer *p)
{
	unsigned int core, tile, chan;

	if (dump->temperature >= 0)
		drm_printf(p, "temperature_millicelsius: %ld\n", dump->temperature);

	m50_for_each_core(core, dump->cores) {
		drm_printf(p, "core %u:\n", core);
		m50_dump_print_regs(p, 2, m50_core_regs, dump->core[core].error,
				    M50_CORE_ERROR_REGS);

		for (tile = 0; tile < M50_TILES; tile++) {
			const struct m50_tile_dump *t = &dump->core[core].tile[tile];

			drm_printf(p, "  tile %u:\n", tile);
			m50_dump_print_regs(p, 4, m50_queue_regs, t->queue,
					    m50_dump_queue_regs(dump));
			drm_printf(p, "    descriptor: %08x %08x %08x %08x\n", t->desc[0],
				   t->desc[1], t->desc[2], t->desc[3]);
			if (dump->has_tiles)
				m50_dump_print_regs(p, 4, m50_tile_regs, t->regs, M50_TILE_REGS);
		}
	}

	for_each_set_bit(chan, &dump->dma_started, M50_CHANNELS)
		drm_printf(p, "dma channel %u:\n  STATUS: 0x%08x\n  INT_STATUS: 0x%08x\n", chan,
			   dump->dma[chan][0], dump->dma[chan][1]);
	if (dump->sysdma_started)
		drm_printf(p, "system dma:\n  CH_ENABLE: 0x%08x\n  INT_STATUS: 0x%08x\n",
			   dump->sysdma[0], dump->sysdma[1]);
}
