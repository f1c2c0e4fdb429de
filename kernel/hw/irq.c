// SPDX-License-Identifier: GPL-2.0-only
/*
 * MSI. How the chip routes its sources to vectors is not known, so the routing
 * table is kept as it was found, and one handler serves every vector.
 */

#include "hw.h"
#include "regs.h"

void m50_irq_unmask(struct m50_hw *hw)
{
	struct pci_dev *pdev = hw->pdev;
	u16 flags;

	if (!hw->vectors || m50_bar_gone(hw))
		return;

	pci_read_config_word(pdev, pdev->msi_cap + PCI_MSI_FLAGS, &flags);
	if (flags & PCI_MSI_FLAGS_MASKBIT)
		pci_write_config_dword(pdev,
				       pdev->msi_cap + (flags & PCI_MSI_FLAGS_64BIT ?
							PCI_MSI_MASK_64 : PCI_MSI_MASK_32),
				       0);
}

/*
 * The vendor's driver gives every chip the same table. So the latest one found
 * also serves a chip that lost its own while unbound, as by a hot-plug event.
 */
static void m50_irq_share_routes(struct m50_hw *hw)
{
	static u32 latest[M50_ROUTE_WORDS];
	static DEFINE_SPINLOCK(lock);

	guard(spinlock)(&lock);
	if (memchr_inv(hw->routes, 0, sizeof(hw->routes)))
		memcpy(latest, hw->routes, sizeof(latest));
	else
		memcpy(hw->routes, latest, sizeof(latest));
}

void m50_irq_keep_routes(struct m50_hw *hw)
{
	u32 found[M50_ROUTE_WORDS];
	unsigned int i;

	for (i = 0; i < M50_ROUTE_WORDS; i++) {
		found[i] = m50_read(hw, M50_MSI_ROUTE(i));
		if (PCI_POSSIBLE_ERROR(found[i]))
			return;
		/* A firmware that is still booting may yet fill in an empty word. */
		hw->routes[i] = hw->routes[i] ?: found[i];
	}

	if (!hw->routes_seen)
		memcpy(hw->first_routes, found, sizeof(found));
	hw->routes_seen = true;

	m50_irq_share_routes(hw);
	for (i = 0; i < M50_ROUTE_WORDS; i++) {
		if (found[i] != hw->routes[i])
			m50_write(hw, M50_MSI_ROUTE(i), hw->routes[i]);
	}
}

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

void m50_irq_fini(struct m50_hw *hw)
{
	while (hw->vectors)
		free_irq(pci_irq_vector(hw->pdev, --hw->vectors), hw->irq_data);
}
