// SPDX-License-Identifier: GPL-2.0-only
/*
 * Host DMA, one contiguous transfer at a time on each channel. List mode is
 * unproven, and its lists would lie where any kernel could aim them at host memory.
 */

#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>
#include <linux/msi.h>

#include "hw.h"
#include "regs.h"

#define M50_HDMA_STOP_POLL_US		100
#define M50_HDMA_STOP_TIMEOUT_US	(100 * USEC_PER_MSEC)

static bool m50_hdma_to_chip(unsigned int chan)
{
	return chan < M50_CHANNELS_EACH_WAY;
}

/* The offset of a channel's registers in BAR4. */
static u32 m50_hdma_regs(unsigned int chan)
{
	unsigned int n = chan % M50_CHANNELS_EACH_WAY;

	return m50_hdma_to_chip(chan) ? M50_HDMA_READ(n) : M50_HDMA_WRITE(n);
}

/* The message changes when a CPU goes offline, so each transfer takes the current one. */
static void m50_hdma_set_msi(struct m50_hw *hw, void __iomem *regs)
{
	struct msi_msg msg;
	u64 addr;

	get_cached_msi_msg(hw->pdev->irq, &msg);
	addr = (u64)msg.address_hi << 32 | msg.address_lo;
	lo_hi_writeq_relaxed(addr, regs + M50_HDMA_STOP_MSI);
	lo_hi_writeq_relaxed(addr, regs + M50_HDMA_ABORT_MSI);
	writel_relaxed(msg.data, regs + M50_HDMA_MSI_DATA);
}

void m50_hdma_start(struct m50_hw *hw, unsigned int chan, dma_addr_t host, u64 chip, u32 size,
		    bool irq)
{
	void __iomem *regs = hw->ctrl + m50_hdma_regs(chan);
	bool to_chip = m50_hdma_to_chip(chan);
	u32 setup = M50_HDMA_SETUP_LOCAL;

	if (m50_bar_gone(hw))
		return;

	writel_relaxed(M50_HDMA_INT_ALL, regs + M50_HDMA_INT_CLEAR);
	writel_relaxed(1, regs + M50_HDMA_ENABLE);
	writel_relaxed(0, regs + M50_HDMA_CONTROL);
	lo_hi_writeq_relaxed(to_chip ? host : chip, regs + M50_HDMA_SRC);
	lo_hi_writeq_relaxed(to_chip ? chip : host, regs + M50_HDMA_DST);
	writel_relaxed(size, regs + M50_HDMA_SIZE);
	if (irq && hw->vectors) {
		m50_hdma_set_msi(hw, regs);
		setup |= M50_HDMA_SETUP_MSI;
	}
	writel_relaxed(setup, regs + M50_HDMA_INT_SETUP);

	__set_bit(chan, &hw->dma_started);
	writel(M50_HDMA_START, regs + M50_HDMA_DOORBELL);
}

int m50_hdma_poll(struct m50_hw *hw, unsigned int chan)
{
	u32 regs = m50_hdma_regs(chan);
	u32 status = m50_ctrl_read(hw, regs + M50_HDMA_INT_STATUS);

	if (PCI_POSSIBLE_ERROR(status))
		return m50_bar_error(hw, -EIO);
	if (status & M50_HDMA_INT_ABORT)
		return -EIO;
	if (!(status & M50_HDMA_INT_STOP))
		return -EINPROGRESS;

	m50_ctrl_write(hw, regs + M50_HDMA_INT_CLEAR, M50_HDMA_INT_ALL);
	__clear_bit(chan, &hw->dma_started);
	return 0;
}

void m50_hdma_halt(struct m50_hw *hw, unsigned long channels)
{
	unsigned int chan;

	for_each_set_bit(chan, &channels, M50_CHANNELS) {
		m50_ctrl_write(hw, m50_hdma_regs(chan) + M50_HDMA_DOORBELL, M50_HDMA_STOP);
		m50_ctrl_write(hw, m50_hdma_regs(chan) + M50_HDMA_ENABLE, 0);
	}
}

static int m50_hdma_poll_stopped(struct m50_hw *hw)
{
	unsigned int chan;

	for_each_set_bit(chan, &hw->dma_started, M50_CHANNELS) {
		u32 regs = m50_hdma_regs(chan);
		u32 status = m50_ctrl_read(hw, regs + M50_HDMA_STATUS);

		if (m50_bar_gone(hw))
			return -ENODEV;
		if (PCI_POSSIBLE_ERROR(status) || (status & M50_HDMA_STATE) == M50_HDMA_RUNNING)
			continue;
		m50_ctrl_write(hw, regs + M50_HDMA_INT_CLEAR, M50_HDMA_INT_ALL);
		__clear_bit(chan, &hw->dma_started);
	}
	return hw->dma_started ? -EBUSY : 0;
}

int m50_hdma_stop(struct m50_hw *hw)
{
	int ret;

	m50_hdma_halt(hw, hw->dma_started);
	read_poll_timeout(m50_hdma_poll_stopped, ret, ret != -EBUSY, M50_HDMA_STOP_POLL_US,
			  M50_HDMA_STOP_TIMEOUT_US, false, hw);
	return ret;
}

void m50_hdma_dump(struct m50_hw *hw, struct m50_hw_dump *dump)
{
	unsigned int chan;

	dump->dma_started = hw->dma_started;
	for_each_set_bit(chan, &hw->dma_started, M50_CHANNELS) {
		dump->dma[chan][0] = m50_ctrl_read(hw, m50_hdma_regs(chan) + M50_HDMA_STATUS);
		dump->dma[chan][1] = m50_ctrl_read(hw, m50_hdma_regs(chan) + M50_HDMA_INT_STATUS);
	}
}
