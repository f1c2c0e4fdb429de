/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: what the ports above the chip do that QEMU's own leave out.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/pci/msi.h"
#include "hw/pci/msix.h"
#include "hw/pci/pci_bridge.h"
#include "hw/pci/pcie.h"
#include "hw/pci/pcie_aer.h"

#include "m50.h"
#include "trace-m50.h"

/* Beyond the extended capabilities that QEMU's ports have */
#define DPC_CAP  0x400
#define DPC_SIZE 0x10

static PCIDevice *port_above(PCIDevice *dev)
{
    return pci_bridge_get_device(pci_get_bus(dev));
}

static bool is_downstream(PCIDevice *port)
{
    return port && pci_is_express(port) && pci_is_express_downstream_port(port);
}

/* Has a bridge advertise Downstream Port Containment. It never triggers. */
bool m50_port_init(M50State *s, Error **errp)
{
    PCIDevice *port = PCI_DEVICE(s);

    if (!s->dpc_above) {
        return true;
    }
    for (uint32_t i = 0; port && i < s->dpc_above; i++) {
        port = port_above(port);
    }
    if (!is_downstream(port)) {
        error_setg(errp, "dpc-above must count the bridges up to a root port "
                         "or a downstream port");
        return false;
    }
    if (!pcie_find_capability(port, PCI_EXT_CAP_ID_DPC)) {
        pcie_add_capability(port, PCI_EXT_CAP_ID_DPC, 1, DPC_CAP, DPC_SIZE);
    }
    return true;
}

/* Returns false if the port cannot report errors. */
bool m50_port_surprise_down(M50State *s)
{
    PCIDevice *port = port_above(PCI_DEVICE(s));
    PCIEAERErr err = { .status = PCI_ERR_UNC_SDN };

    if (!is_downstream(port) || !port->exp.aer_cap) {
        return false;
    }
    err.source_id = pci_requester_id(port);
    s->stats.surprise_downs++;
    return pcie_aer_inject_error(port, &err) >= 0;
}

/* Shows the link's state in the port above, as an event if it does hot-plug. */
void m50_port_set_link(M50State *s, bool up)
{
    PCIDevice *port = port_above(PCI_DEVICE(s));
    const uint16_t armed = PCI_EXP_SLTCTL_HPIE | PCI_EXP_SLTCTL_DLLSCE;
    uint8_t *cap;

    if (s->link_lost != up) {
        return;
    }
    s->link_lost = !up;
    trace_m50_reset_link(m50_name(s), up ? "up" : "down");
    if (!is_downstream(port)) {
        return;
    }
    cap = port->config + port->exp.exp_cap;
    pci_set_word_by_mask(cap + PCI_EXP_LNKSTA, PCI_EXP_LNKSTA_DLLLA, up);
    if (!up && m50_fault_strikes(&s->faults.surprise_down)) {
        m50_port_surprise_down(s);
    }
    if (!(pci_get_long(cap + PCI_EXP_SLTCAP) & PCI_EXP_SLTCAP_HPC)) {
        return;
    }
    pci_word_test_and_set_mask(cap + PCI_EXP_SLTSTA, PCI_EXP_SLTSTA_DLLSC);
    pci_word_test_and_set_mask(port->w1cmask + port->exp.exp_cap +
                                   PCI_EXP_SLTSTA,
                               PCI_EXP_SLTSTA_DLLSC);
    /* QEMU's ports do not let the guest set DLLSCE, so HPIE has to do. */
    if (!(pci_get_word(cap + PCI_EXP_SLTCTL) & armed)) {
        return;
    }
    if (msix_enabled(port)) {
        msix_notify(port, pcie_cap_flags_get_vector(port));
    } else if (msi_enabled(port)) {
        msi_notify(port, pcie_cap_flags_get_vector(port));
    }
}
