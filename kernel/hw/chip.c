// SPDX-License-Identifier: GPL-2.0-only
/* The PCI function as a whole: start-up, and the resets that lose memory. */

#include <linux/iopoll.h>

#include "hw.h"
#include "regs.h"

#define M50_CHIP_POLL_US	5000
#define M50_CHIP_QUIET_US	(100 * USEC_PER_MSEC)

int m50_chip_init(struct m50_hw *hw, struct pci_dev *pdev, u32 core_mask)
{
	const struct resource *ctrl = &pdev->resource[M50_BAR_CTRL];
	int ret;

	hw->pdev = pdev;
	hw->core_mask = core_mask;
	spin_lock_init(&hw->ctc_lock);

	if (!(ctrl->flags & IORESOURCE_MEM) || !ctrl->parent ||
	    resource_size(ctrl) < M50_BAR_CTRL_SIZE)
		return dev_err_probe(&pdev->dev, -ENXIO,
				     "BAR4 is unassigned or smaller than 16 KiB\n");

	m50_config_take_over(hw);
	ret = pcim_enable_device(pdev);
	if (ret)
		return dev_err_probe(&pdev->dev, ret, "cannot enable the function\n");

	return m50_bar_init(hw) ?: m50_window_init(hw);
}

bool m50_chip_answers(struct m50_hw *hw)
{
	if (pci_channel_offline(hw->pdev))
		return false;
	m50_firmware_power(hw);
	return !m50_bar_gone(hw);
}

bool m50_chip_on_bus(struct m50_hw *hw)
{
	return !pci_channel_offline(hw->pdev) && m50_config_answers(hw);
}

/* Nothing is known to say that the firmware has booted, so the IPU reset has to find out. */
static int m50_chip_wake(struct m50_hw *hw, unsigned int timeout_ms)
{
	int ret = m50_firmware_wake(hw, timeout_ms);

	hw->booting_until = ktime_add_ms(ktime_get(), timeout_ms);
	if (!ret)
		m50_irq_keep_routes(hw);
	return ret;
}

int m50_chip_start(struct m50_hw *hw, unsigned int timeout_ms)
{
	struct device *dev = &hw->pdev->dev;
	int ret;

	ret = m50_chip_wake(hw, timeout_ms);
	if (ret)
		return dev_err_probe(dev, ret, "the chip does not wake: its power state is %#x\n",
				     m50_firmware_power(hw));

	hw->dma_started = GENMASK(M50_CHANNELS - 1, 0);
	ret = m50_hdma_stop(hw);
	if (ret)
		return dev_err_probe(dev, ret, "an earlier DMA transfer does not stop\n");

	pci_set_master(hw->pdev);
	return 0;
}

int m50_chip_restore(struct m50_hw *hw, unsigned int timeout_ms)
{
	if (!m50_chip_on_bus(hw))
		return -ENODEV;

	m50_config_restore(hw);
	m50_window_forget(hw);
	m50_bar_revive(hw);
	m50_irq_unmask(hw);

	/* A firmware that was updated starts now. */
	if (hw->ack == M50_ACK_SENT)
		hw->ack = M50_ACK_UNKNOWN;
	return m50_chip_wake(hw, timeout_ms);
}

bool m50_chip_has_flr(struct m50_hw *hw)
{
	return !pcie_reset_flr(hw->pdev, PCI_RESET_PROBE);
}

/* Not pci_reset_function(): it takes the device lock, and may reset the whole bus. */
int m50_chip_flr(struct m50_hw *hw)
{
	/* The kernel would wait a minute for a chip that is gone. */
	if (!m50_chip_on_bus(hw))
		return -ENODEV;

	m50_config_save(hw);
	pci_clear_master(hw->pdev);
	return pcie_reset_flr(hw->pdev, PCI_RESET_DO_RESET);
}

/* Either the link is down, or it has been and configuration space is blank. */
static bool m50_chip_was_reset(struct m50_hw *hw)
{
	u16 command;

	pci_read_config_word(hw->pdev, PCI_COMMAND, &command);
	return PCI_POSSIBLE_ERROR(command) || !(command & PCI_COMMAND_MEMORY);
}

/* A read that is under way when the link drops times out, which some hosts do not survive. */
static void m50_chip_keep_off(void)
{
	usleep_range(M50_CHIP_QUIET_US, M50_CHIP_QUIET_US + USEC_PER_MSEC);
}

static bool m50_chip_goes_down(struct m50_hw *hw, unsigned int timeout_ms)
{
	bool down;

	m50_chip_keep_off();
	return !read_poll_timeout(m50_chip_was_reset, down, down, M50_CHIP_POLL_US,
				  (u64)timeout_ms * USEC_PER_MSEC, false, hw);
}

/* Whether a port has removed the chip, or keeps its link down until the driver lets go. */
static bool m50_chip_cut_off(struct m50_hw *hw, bool guarded)
{
	pci_channel_state_t state = READ_ONCE(hw->pdev->error_state);

	return state == pci_channel_io_perm_failure || (guarded && state == pci_channel_io_frozen);
}

int m50_chip_reset(struct m50_hw *hw, unsigned int down_ms, unsigned int up_ms)
{
	bool guarded = m50_config_link_is_guarded(hw), back;

	m50_config_save(hw);
	m50_hdma_halt(hw, GENMASK(M50_CHANNELS - 1, 0));
	m50_firmware_send(hw, M50_MSG_CHIP_RESET);
	if (!m50_chip_goes_down(hw, down_ms)) {
		if (READ_ONCE(hw->abort))
			return -ETIMEDOUT;

		/* This way needs no firmware. */
		m50_write(hw, M50_CHIP_RESET, M50_CHIP_RESET_GO);
		if (!m50_chip_goes_down(hw, down_ms))
			return -ETIMEDOUT;
	}

	read_poll_timeout(m50_config_answers, back, back || m50_chip_cut_off(hw, guarded),
			  M50_CHIP_POLL_US, (u64)up_ms * USEC_PER_MSEC, false, hw);
	return back ? 0 : -ENODEV;
}

long m50_chip_temperature(struct m50_hw *hw)
{
	u32 value;

	/* Telemetry lies just below the rings: a window of 2 MiB or more shows both. */
	if (m50_window_peek(hw, hw->ring_window, M50_TELEMETRY) != M50_TELEMETRY_MAGIC)
		return -ENODATA;
	value = m50_window_peek(hw, hw->ring_window, M50_TELEMETRY + M50_TELEMETRY_TEMPERATURE);
	return value > S32_MAX ? -ENODATA : (long)value;
}

static bool m50_chip_within(u64 addr, u64 size, u64 start, u64 length)
{
	return addr >= start && size <= length && addr - start <= length - size;
}

bool m50_chip_may_peek(const struct m50_hw *hw, u64 addr, u64 size)
{
	unsigned int core;

	m50_for_each_core(core, hw->core_mask) {
		if (m50_chip_within(addr, size, M50_SPM(core), M50_SPM_POOL))
			return true;
	}
	return m50_chip_within(addr, size, M50_EFUSE, M50_EFUSE_SIZE) ||
	       m50_chip_within(addr, size, M50_VERSIONS, M50_VERSIONS_SIZE) ||
	       m50_chip_within(addr, size, M50_BOOT_PROGRESS, M50_BOOT_PROGRESS_SIZE) ||
	       m50_chip_within(addr, size, M50_TELEMETRY, M50_TELEMETRY_SIZE);
}

u32 m50_chip_block(enum m50_block block, u64 *addr)
{
	*addr = block == M50_BLOCK_EFUSE ? M50_EFUSE : M50_TELEMETRY;
	return block == M50_BLOCK_EFUSE ? M50_EFUSE_SIZE : M50_TELEMETRY_SIZE;
}

int m50_chip_peek(struct m50_hw *hw, u64 addr, void *to, size_t size)
{
	size_t step;

	if (size > M50_PEEK_MAX || !m50_chip_may_peek(hw, addr, size))
		return -EINVAL;

	for (; size; addr += step, to += step, size -= step) {
		size_t skip = addr % sizeof(u32);
		__le32 word = cpu_to_le32(m50_read(hw, addr - skip));

		step = min(size, sizeof(word) - skip);
		memcpy(to, (u8 *)&word + skip, step);
	}
	return m50_bar_error(hw, 0);
}

u64 m50_chip_user_memory(u64 ddr_size, u64 *size)
{
	*size = ddr_size - M50_DDR_SYSTEM_SIZE;
	return M50_DDR + M50_DDR_SYSTEM_SIZE;
}

u64 m50_chip_ipu_addr(u64 chip_addr)
{
	return chip_addr - M50_DDR_IPU_OFFSET;
}

u64 m50_chip_spm_addr(unsigned int core)
{
	return M50_SPM(core) + M50_SPM_POOL;
}
