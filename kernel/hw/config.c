// SPDX-License-Identifier: GPL-2.0-only
/*
 * Configuration space, which a deep reset blanks, and the bridges above the chip.
 *
 * The state to restore is the one in the PCI core's own buffers. Filling them
 * needs no memory, and the core keeps its ASPM setting there up to date.
 */

#include "hw.h"
#include "regs.h"

bool m50_config_answers(struct m50_hw *hw)
{
	u16 vendor;

	/* The vendor ID also tells a function that is not ready yet, which the command does not. */
	pci_read_config_word(hw->pdev, PCI_VENDOR_ID, &vendor);
	return vendor == hw->pdev->vendor;
}

/* BAR4 tells a function that is set up from one that is blank or gone. */
static bool m50_config_is_our_bar(struct pci_dev *pdev, u32 low, u32 high)
{
	return ((u64)high << 32 | (low & PCI_BASE_ADDRESS_MEM_MASK)) ==
	       pci_bus_address(pdev, M50_BAR_CTRL);
}

static bool m50_config_is_set_up(struct pci_dev *pdev)
{
	u32 low, high;

	pci_read_config_dword(pdev, PCI_BASE_ADDRESS_4, &low);
	if (PCI_POSSIBLE_ERROR(low))
		return false;
	pci_read_config_dword(pdev, PCI_BASE_ADDRESS_5, &high);
	return m50_config_is_our_bar(pdev, low, high);
}

/* The PCI core also saves a chip that is blank or gone, before a reset or a suspend. */
static bool m50_config_saved_is_set_up(struct pci_dev *pdev)
{
	const u32 *saved = pdev->saved_config_space;

	return m50_config_is_our_bar(pdev, saved[PCI_BASE_ADDRESS_4 / sizeof(*saved)],
				     saved[PCI_BASE_ADDRESS_5 / sizeof(*saved)]);
}

static void m50_config_write_saved(struct pci_dev *pdev)
{
	pdev->state_saved = true;
	pci_restore_state(pdev);
}

void m50_config_take_over(struct m50_hw *hw)
{
	if (m50_config_saved_is_set_up(hw->pdev) && !m50_config_is_set_up(hw->pdev))
		m50_config_write_saved(hw->pdev);
}

static void m50_config_free(void *config)
{
	kfree(config);
}

int m50_config_init(struct m50_hw *hw)
{
	int ret = pci_save_state(hw->pdev);

	if (ret)
		return ret;
	hw->config = pci_store_saved_state(hw->pdev);
	/* Otherwise the PCI core would take the next suspend as handled by the driver. */
	hw->pdev->state_saved = false;
	if (!hw->config)
		return -ENOMEM;
	return devm_add_action_or_reset(&hw->pdev->dev, m50_config_free, hw->config);
}

void m50_config_save(struct m50_hw *hw)
{
	if (!m50_config_is_set_up(hw->pdev))
		return;

	/* If the chip has left meanwhile, a part of what was saved is all ones. */
	if (pci_save_state(hw->pdev) || !m50_config_is_set_up(hw->pdev))
		pci_load_saved_state(hw->pdev, hw->config);
	hw->pdev->state_saved = false;
}

void m50_config_restore(struct m50_hw *hw)
{
	m50_config_save(hw);
	if (!m50_config_saved_is_set_up(hw->pdev))
		pci_load_saved_state(hw->pdev, hw->config);
	m50_config_write_saved(hw->pdev);
	pci_set_master(hw->pdev);
}

bool m50_config_link_is_guarded(struct m50_hw *hw)
{
	struct pci_dev *bridge = hw->pdev;

	/* A switch passes its port's error up, and any port on the way may contain it. */
	while ((bridge = pci_upstream_bridge(bridge))) {
		if (bridge->is_hotplug_bridge ||
		    pci_find_ext_capability(bridge, PCI_EXT_CAP_ID_DPC))
			return true;
	}
	return false;
}
