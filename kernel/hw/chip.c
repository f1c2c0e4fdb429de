// SPDX-License-Identifier: GPL-2.0-only
/* The PCI function as a whole: start-up, the mailbox, and the resets that lose memory. */

#include <linux/iopoll.h>

#include "hw.h"
#include "regs.h"

#define M50_CHIP_POLL_US	1000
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

	ret = pcim_enable_device(pdev);
	if (ret)
		return dev_err_probe(&pdev->dev, ret, "cannot enable the function\n");

	hw->ctrl = devm_ioremap_resource(&pdev->dev, ctrl);
	if (IS_ERR(hw->ctrl))
		return PTR_ERR(hw->ctrl);

	return m50_window_init(hw);
}

static u32 m50_chip_power(struct m50_hw *hw)
{
	return readl(hw->ctrl + M50_POWER);
}

/* Works in any context. */
bool m50_chip_answers(struct m50_hw *hw)
{
	return !pci_channel_offline(hw->pdev) && !PCI_POSSIBLE_ERROR(m50_chip_power(hw));
}

void m50_chip_send(struct m50_hw *hw, u32 message)
{
	/* Writing 0 to a bit may clear it. A reset that was not taken is not asked for again. */
	u32 pending = readl(hw->ctrl + M50_MSG_SET) & ~(M50_MSG_CHIP_RESET | M50_MSG_IPU_RESET);

	writel(M50_MSG_U7_BITS, hw->ctrl + M50_MSG_MASK_E2);
	writel(pending | message, hw->ctrl + M50_MSG_SET);
}

static bool m50_chip_is_up(u32 power)
{
	return power == M50_POWER_COLD || power == M50_POWER_READY;
}

/* The windows must not be used unless this holds. */
bool m50_chip_awake(struct m50_hw *hw)
{
	return !pci_channel_offline(hw->pdev) && m50_chip_is_up(m50_chip_power(hw));
}

/* Another driver put it to sleep, or holds an image that it waits for. */
static u32 m50_chip_nudge(struct m50_hw *hw, u32 *before)
{
	u32 power = m50_chip_power(hw);

	if (power == M50_POWER_ASLEEP && *before != power)
		m50_chip_send(hw, M50_MSG_WAKE);
	else if (power == M50_POWER_WAITING)
		writel(M50_POWER_COLD, hw->ctrl + M50_POWER);
	*before = power;
	return power;
}

static int m50_chip_wake(struct m50_hw *hw, unsigned int timeout_ms)
{
	u32 power = m50_chip_power(hw), before = M50_POWER_COLD;

	if (PCI_POSSIBLE_ERROR(power))
		return -ENODEV;
	if (m50_chip_is_up(power))
		return 0;

	read_poll_timeout(m50_chip_nudge, power, power == M50_POWER_READY || READ_ONCE(hw->abort),
			  M50_CHIP_POLL_US, (u64)timeout_ms * USEC_PER_MSEC, false, hw, &before);
	return power == M50_POWER_READY ? 0 : -ETIMEDOUT;
}

/* Takes the chip over from whatever state it was left in. */
int m50_chip_start(struct m50_hw *hw, unsigned int timeout_ms)
{
	struct device *dev = &hw->pdev->dev;
	int ret;

	ret = m50_chip_wake(hw, timeout_ms);
	if (ret)
		return dev_err_probe(dev, ret, "the chip does not wake: its power state is %#x\n",
				     m50_chip_power(hw));

	hw->dma_started = GENMASK(M50_CHANNELS - 1, 0);
	ret = m50_hdma_stop(hw);
	if (ret)
		return dev_err_probe(dev, ret, "an earlier DMA transfer does not stop\n");

	pci_set_master(hw->pdev);
	return 0;
}

static void m50_chip_free_config(void *config)
{
	kfree(config);
}

int m50_chip_save(struct m50_hw *hw)
{
	int ret = pci_save_state(hw->pdev);

	if (ret)
		return ret;
	hw->config = pci_store_saved_state(hw->pdev);
	/* Otherwise the PCI core would take the next suspend as handled by the driver. */
	pci_load_saved_state(hw->pdev, NULL);
	if (!hw->config)
		return -ENOMEM;
	return devm_add_action_or_reset(&hw->pdev->dev, m50_chip_free_config, hw->config);
}

/* The vendor ID also tells a function that is not ready yet, which the command does not. */
bool m50_chip_on_bus(struct m50_hw *hw)
{
	u16 vendor;

	pci_read_config_word(hw->pdev, PCI_VENDOR_ID, &vendor);
	return vendor == hw->pdev->vendor && !pci_channel_offline(hw->pdev);
}

static bool m50_chip_booted(struct m50_hw *hw)
{
	return m50_read(hw, M50_TELEMETRY) == M50_TELEMETRY_MAGIC;
}

/**
 * m50_chip_restore() - Set the function up again after a reset of all of it.
 * @hw: The chip.
 * @timeout_ms: How long the firmware may take to boot.
 *
 * Return: 0, or -ENODEV if the chip is not on the bus.
 */
int m50_chip_restore(struct m50_hw *hw, unsigned int timeout_ms)
{
	bool booted;
	int ret;

	if (!m50_chip_on_bus(hw))
		return -ENODEV;

	pci_load_saved_state(hw->pdev, hw->config);
	pci_restore_state(hw->pdev);
	m50_window_forget(hw);
	m50_irq_unmask(hw);

	ret = m50_chip_wake(hw, timeout_ms);
	if (ret)
		return ret;

	/*
	 * The mailbox may drop what it gets before the firmware is up, and nothing
	 * is known to say when that is. Telemetry is a hint, so its absence is no error.
	 * If it is there at once, it may be left over from before the reset.
	 */
	hw->booting_until = m50_chip_booted(hw) ? ktime_add_ms(ktime_get(), timeout_ms) : 0;
	read_poll_timeout(m50_chip_booted, booted, booted || READ_ONCE(hw->abort), M50_CHIP_POLL_US,
			  (u64)timeout_ms * USEC_PER_MSEC, false, hw);
	return 0;
}

bool m50_chip_has_flr(struct m50_hw *hw)
{
	return !pcie_reset_flr(hw->pdev, PCI_RESET_PROBE);
}

/* Such a port takes the link drop of a full-chip reset for a removal. */
bool m50_chip_below_hotplug(struct m50_hw *hw)
{
	struct pci_dev *port = pci_upstream_bridge(hw->pdev);

	return port &&
	       (port->is_hotplug_bridge || pci_find_ext_capability(port, PCI_EXT_CAP_ID_DPC));
}

/* Not pci_reset_function(): it takes the device lock, and may reset the whole bus. */
int m50_chip_flr(struct m50_hw *hw)
{
	/* The kernel would wait a minute for a chip that is gone. */
	if (!m50_chip_on_bus(hw))
		return -ENODEV;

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
	usleep_range(M50_CHIP_QUIET_US, M50_CHIP_QUIET_US + M50_CHIP_POLL_US);
}

/**
 * m50_chip_reset() - Reset the whole chip, and wait until it is back on the bus.
 * @hw: The chip.
 * @down_ms: How long it may take to go down.
 * @up_ms: How long it may take to come back.
 *
 * Return: 0; -ETIMEDOUT if it never went down; -ENODEV if it never came back.
 */
int m50_chip_reset(struct m50_hw *hw, unsigned int down_ms, unsigned int up_ms)
{
	u64 down_us = (u64)down_ms * USEC_PER_MSEC;
	bool done;

	m50_hdma_halt(hw, GENMASK(M50_CHANNELS - 1, 0));
	m50_chip_send(hw, M50_MSG_CHIP_RESET);
	m50_chip_keep_off();
	read_poll_timeout(m50_chip_was_reset, done, done || READ_ONCE(hw->abort), M50_CHIP_POLL_US,
			  down_us, false, hw);

	if (!done && !READ_ONCE(hw->abort)) {
		/* This way needs no firmware. */
		m50_write(hw, M50_CHIP_RESET, M50_CHIP_RESET_GO);
		m50_chip_keep_off();
		read_poll_timeout(m50_chip_was_reset, done, done, M50_CHIP_POLL_US, down_us, false,
				  hw);
	}
	if (!done)
		return -ETIMEDOUT;

	read_poll_timeout(m50_chip_on_bus, done, done || READ_ONCE(hw->abort), M50_CHIP_POLL_US,
			  (u64)up_ms * USEC_PER_MSEC, false, hw);
	return done ? 0 : -ENODEV;
}

/* In millidegrees Celsius, or -ENODATA. */
long m50_chip_temperature(struct m50_hw *hw)
{
	u32 value;

	/* Telemetry lies just below the rings: a window of 2 MiB or more shows both. */
	if (m50_window_peek(hw, hw->ring_window, M50_TELEMETRY) != M50_TELEMETRY_MAGIC)
		return -ENODATA;
	value = m50_window_peek(hw, hw->ring_window, M50_TELEMETRY + M50_TELEMETRY_TEMPERATURE);
	return value > S32_MAX ? -ENODATA : (long)value;
}

/* Returns the chip address of the DDR that the firmware leaves free, and its @size. */
u64 m50_chip_user_memory(u64 ddr_size, u64 *size)
{
	*size = ddr_size - M50_DDR_SYSTEM_SIZE;
	return M50_DDR + M50_DDR_SYSTEM_SIZE;
}

/* Where kernels find a chip address in DDR. */
u64 m50_chip_ipu_addr(u64 chip_addr)
{
	return chip_addr - M50_DDR_IPU_OFFSET;
}

/* The chip address of the part of a core's scratchpad that the host may fill. */
u64 m50_chip_spm_addr(unsigned int core)
{
	return M50_SPM(core) + M50_SPM_POOL;
}
