/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: interrupt delivery.
 */
#include "qemu/osdep.h"
#include "hw/pci/msi.h"

#include "m50.h"

static unsigned enabled_vectors(PCIDevice *dev)
{
    uint16_t flags = pci_get_word(dev->config + dev->msi_cap + PCI_MSI_FLAGS);

    return MIN(1u << ((flags & PCI_MSI_FLAGS_QSIZE) >> 4), M50_MSI_ROUTED);
}

/*
 * The chip needs the mask bits of the vectors that are not enabled to be
 * clear too, and Linux leaves them set. An interrupt lost so is lost for good.
 */
static bool deliverable(M50State *s)
{
    PCIDevice *dev = PCI_DEVICE(s);
    uint32_t mask = pci_get_long(dev->config + dev->msi_cap + PCI_MSI_MASK_64);

    if (mask >> enabled_vectors(dev)) {
        s->stats.interrupts_masked++;
        return false;
    }
    if (m50_fault_strikes(&s->faults.irq_drop)) {
        s->stats.interrupts_dropped++;
        return false;
    }
    s->stats.interrupts++;
    return true;
}

void m50_msi_raise(M50State *s, M50Source source)
{
    PCIDevice *dev = PCI_DEVICE(s);

    if (s->ipu_irq && msi_enabled(dev) && deliverable(s)) {
        msi_notify(dev, s->vector[source] % enabled_vectors(dev));
    }
}

/* A DMA channel's interrupt is a plain write of whatever the channel holds. */
void m50_msi_send(M50State *s, uint64_t address, uint32_t data)
{
    if (deliverable(s)) {
        msi_send_message(PCI_DEVICE(s), (MSIMessage){ address, data });
    }
}

void m50_msi_spurious(M50State *s, uint32_t vectors)
{
    PCIDevice *dev = PCI_DEVICE(s);

    if (!msi_enabled(dev)) {
        return;
    }
    for (unsigned vector = 0; vector < enabled_vectors(dev); vector++) {
        if (vectors & BIT(vector)) {
            s->stats.interrupts++;
            msi_notify(dev, vector);
        }
    }
}
