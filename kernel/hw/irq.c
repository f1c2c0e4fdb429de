// SPDX-License-Identifier: GPL-2.0-only
/*
 * MSI. How the chip routes its sources to vectors is not known, so the routing
 * table is left alone and one handler serves every vector.
 */

#include "hw.h"

/**
 * m50_irq_unmask() - Let the chip interrupt.
 * @hw: The chip.
 *
 * It sends nothing unless all 32 mask bits are clear, and Linux sets those of
 * the vectors not in use whenever it writes the register. Works in any context.
 */
void m50_irq_unmask(struct m50_hw *hw)
{
	struct pci_dev *pdev = hw->pdev;
	u16 flags;

	if (!hw->vectors)
		return;

	pci_read_config_word(pdev, pdev->msi_cap + PCI_MSI_FLAGS, &flags);
	if (flags & PCI_MSI_FLAGS_MASKBIT)
		pci_write_config_dword(pdev,
				       pdev->msi_cap + (flags & PCI_MSI_FLAGS_64BIT ?
							PCI_MSI_MASK_64 : PCI_MSI_MASK_32),
				       0);
}

/* Having no vector is no error: the caller then polls. */
int m50_irq_init(struct m50_hw *hw, irq_handler_t handler, void *data)
{
	int count = pci_alloc_irq_vectors(hw->pdev, 1, M50_MAX_VECTORS, PCI_IRQ_MSI);

	hw->irq_data = data;
	while ((int)hw->vectors < count) {
		/* An affinity change would rewrite the mask, and outdate DMA's message. */
		int ret = request_irq(pci_irq_vector(hw->pdev, hw->vectors), handler,
				      IRQF_NOBALANCING, KBUILD_MODNAME, data);

		if (ret) {
			m50_irq_fini(hw);
			return dev_err_probe(&hw->pdev->dev, ret, "cannot request an interrupt\n");
		}
		hw->vectors++;
	}

	m50_irq_unmask(hw);
	return 0;
}

/* The vectors themselves go with the managed device. */
void m50_irq_fini(struct m50_hw *hw)
{
	while (hw->vectors)
		free_irq(pci_irq_vector(hw->pdev, --hw->vectors), hw->irq_data);
}
