// SPDX-License-Identifier: GPL-2.0-only
/*
 * System DMA, on its first channel alone. All channels share one interrupt that is sent
 * when a level rises, so the end of one transfer could hide that of another.
 */

#include <linux/bitfield.h>
#include <linux/iopoll.h>

#include "hw.h"
#include "regs.h"

#define M50_SYSDMA_STOP_POLL_US		100
#define M50_SYSDMA_STOP_TIMEOUT_US	(100 * USEC_PER_MSEC)
#define M50_SYSDMA_OURS			BIT(0)

static void m50_sysdma_write(struct m50_hw *hw, unsigned int chan, u32 reg, u64 value)
{
	m50_window_write64(hw, &hw->window, M50_SYSDMA_CHANNEL(chan) + reg, value);
}

static void m50_sysdma_run(struct m50_hw *hw, u32 channels, bool run)
{
	m50_window_write64(hw, &hw->window, M50_SYSDMA_ENABLE,
			   FIELD_PREP(M50_SYSDMA_ENABLE_CHANGE, channels) | (run ? channels : 0));
}

static int m50_sysdma_idle(struct m50_hw *hw, u32 channels)
{
	u32 running = m50_read(hw, M50_SYSDMA_ENABLE);

	if (PCI_POSSIBLE_ERROR(running))
		return m50_bar_error(hw, -EIO);
	return running & channels ? -EBUSY : 0;
}

/* This lowers the interrupt's level, so that the next transfer can raise it. */
static void m50_sysdma_ended(struct m50_hw *hw)
{
	m50_sysdma_write(hw, 0, M50_SYSDMA_INT_CLEAR, U64_MAX);
	hw->sysdma_started = false;
}

bool m50_sysdma_reaches(u64 addr)
{
	return addr >= M50_DDR;
}

/* The firmware's signal shares the interrupt. Nobody answers it, so it would hide ours. */
static int m50_sysdma_open_gate(struct m50_hw *hw)
{
	u32 gate = m50_read(hw, M50_CPU_GATE);

	if (PCI_POSSIBLE_ERROR(gate))
		return m50_bar_error(hw, -EIO);
	m50_write(hw, M50_CPU_GATE, (gate & ~M50_CPU_GATE_U7) | M50_CPU_GATE_SYSDMA);
	return 0;
}

int m50_sysdma_init(struct m50_hw *hw)
{
	const u32 all = GENMASK(M50_SYSDMA_CHANNELS - 1, 0);
	unsigned int chan;
	u32 common;
	int ret;

	if (PCI_POSSIBLE_ERROR(m50_read(hw, M50_SYSDMA_ID)))
		return m50_bar_error(hw, -EIO);

	m50_write(hw, M50_SYSDMA_CONFIG, m50_read(hw, M50_SYSDMA_CONFIG) | M50_SYSDMA_CONFIG_ON);
	m50_sysdma_run(hw, all, false);
	read_poll_timeout(m50_sysdma_idle, ret, ret != -EBUSY, M50_SYSDMA_STOP_POLL_US,
			  M50_SYSDMA_STOP_TIMEOUT_US, false, hw, all);
	if (ret)
		return ret;

	for (chan = 0; chan < M50_SYSDMA_CHANNELS; chan++) {
		m50_sysdma_write(hw, chan, M50_SYSDMA_INT_SIGNAL, 0);
		m50_sysdma_write(hw, chan, M50_SYSDMA_INT_CLEAR, U64_MAX);
	}
	common = m50_read(hw, M50_SYSDMA_COMMON_STATUS);
	if (common)
		m50_write(hw, M50_SYSDMA_COMMON_CLEAR, common);
	return m50_sysdma_open_gate(hw);
}

u32 m50_sysdma_start(struct m50_hw *hw, u64 to, u64 from, u64 size, bool irq)
{
	bool words = size >= M50_SYSDMA_ALIGN;
	u32 width = words ? M50_SYSDMA_ALIGN : 1;
	u32 items = (u32)min_t(u64, size, M50_SYSDMA_MAX_SIZE) / width;

	m50_sysdma_write(hw, 0, M50_SYSDMA_SRC, from);
	m50_sysdma_write(hw, 0, M50_SYSDMA_DST, to);
	m50_sysdma_write(hw, 0, M50_SYSDMA_COUNT, items - 1);
	m50_sysdma_write(hw, 0, M50_SYSDMA_CTL,
			 words ? M50_SYSDMA_CTL_WORDS : M50_SYSDMA_CTL_BYTES);
	m50_sysdma_write(hw, 0, M50_SYSDMA_CFG, M50_SYSDMA_CFG_VALUE);
	m50_sysdma_write(hw, 0, M50_SYSDMA_INT_ENABLE, U64_MAX);
	m50_sysdma_write(hw, 0, M50_SYSDMA_INT_SIGNAL, irq && hw->vectors ? U64_MAX : 0);

	hw->sysdma_started = true;
	m50_sysdma_run(hw, M50_SYSDMA_OURS, true);
	return items * width;
}

int m50_sysdma_poll(struct m50_hw *hw)
{
	u32 status = m50_read(hw, M50_SYSDMA_CHANNEL(0) + M50_SYSDMA_INT_STATUS);
	int ret;

	if (!status)
		return -EINPROGRESS;
	if ((status & M50_SYSDMA_INT_BUS_ERRORS) || !(status & M50_SYSDMA_INT_DONE))
		return m50_bar_error(hw, -EIO);

	ret = m50_sysdma_idle(hw, M50_SYSDMA_OURS);
	if (!ret)
		m50_sysdma_ended(hw);
	return ret == -EBUSY ? -EINPROGRESS : ret;
}

int m50_sysdma_try_stop(struct m50_hw *hw)
{
	int ret;

	m50_sysdma_run(hw, M50_SYSDMA_OURS, false);
	ret = m50_sysdma_idle(hw, M50_SYSDMA_OURS);
	if (!ret)
		m50_sysdma_ended(hw);
	return ret;
}

int m50_sysdma_stop(struct m50_hw *hw)
{
	int ret = 0;

	if (hw->sysdma_started)
		read_poll_timeout(m50_sysdma_try_stop, ret, ret != -EBUSY, M50_SYSDMA_STOP_POLL_US,
				  M50_SYSDMA_STOP_TIMEOUT_US, false, hw);
	return ret;
}

void m50_sysdma_dump(struct m50_hw *hw, struct m50_hw_dump *dump)
{
	dump->sysdma_started = hw->sysdma_started;
	if (hw->sysdma_started) {
		dump->sysdma[0] = m50_read(hw, M50_SYSDMA_ENABLE);
		dump->sysdma[1] = m50_read(hw, M50_SYSDMA_CHANNEL(0) + M50_SYSDMA_INT_STATUS);
	}
}
