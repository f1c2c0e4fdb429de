/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: interrupt routing and delivery.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "hw/pci/msi.h"

#include "m50.h"
#include "trace-m50.h"

/*
 * A routing word covers four sources. The rest is the model's own: a byte for
 * each source, and the sources' numbers.
 */
#define ROUTE_ENABLE 0x08
#define ROUTE_VECTOR 0x07

static const struct {
    const char *name;
    uint8_t number;
} sources[M50_SOURCES] = {
    [M50_SOURCE_CORE0] = { "core0", 1 },
    [M50_SOURCE_CORE1] = { "core1", 14 },
    [M50_SOURCE_ERROR] = { "error", 31 },
    [M50_SOURCE_CPU] = { "cpu", 20 },
};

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
        trace_m50_irq_lost(m50_name(s), "masked");
        return false;
    }
    if (m50_fault_strikes(&s->faults.irq_drop)) {
        s->stats.interrupts_dropped++;
        trace_m50_irq_lost(m50_name(s), "dropped");
        return false;
    }
    s->stats.interrupts++;
    return true;
}

void m50_msi_raise(M50State *s, M50Source source)
{
    PCIDevice *dev = PCI_DEVICE(s);
    uint8_t route = s->route[sources[source].number];

    if (!(source == M50_SOURCE_CPU ? s->sysdma_irq : s->ipu_irq) ||
        !msi_enabled(dev)) {
        return;
    }
    if (!(route & ROUTE_ENABLE)) {
        s->stats.interrupts_unrouted++;
        trace_m50_irq_lost(m50_name(s), "unrouted");
    } else if (deliverable(s)) {
        unsigned vector = (route & ROUTE_VECTOR) % enabled_vectors(dev);

        trace_m50_irq_ipu(m50_name(s), sources[source].name, vector);
        msi_notify(dev, vector);
    }
}

static uint32_t cpu_pending(M50State *s)
{
    return m50_sysdma_pending(s) ? M50_CPU_SYSDMA : 0;
}

/* The sources behind the gate are levels, and only a rise interrupts. */
void m50_msi_update_gate(M50State *s)
{
    bool was = s->sys.cpu_level;

    s->sys.cpu_level = cpu_pending(s) & s->sys.cpu_gate;
    if (s->sys.cpu_level && !was) {
        m50_msi_raise(s, M50_SOURCE_CPU);
    }
}

/* A DMA channel's interrupt is a plain write of whatever the channel holds. */
void m50_msi_send(M50State *s, uint64_t address, uint32_t data)
{
    if (deliverable(s)) {
        trace_m50_irq_dma(m50_name(s), address, data);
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
            trace_m50_irq_spurious(m50_name(s), vector);
            msi_notify(dev, vector);
        }
    }
}

/* Power-on routes every source. Any other loss of the chip's state, none. */
void m50_msi_reset(M50State *s, bool power_on)
{
    if (power_on) {
        for (int i = 0; i < M50_MSI_SOURCES; i++) {
            s->route[i] = ROUTE_ENABLE | i / 4;
        }
        for (int i = 0; i < M50_SOURCES; i++) {
            s->route[sources[i].number] = ROUTE_ENABLE | s->vector[i];
        }
    } else if (!s->keeps_routes) {
        memset(s->route, 0, sizeof(s->route));
    }
}

/* rpmsg is not modelled, so the firmware never signals. */
bool m50_msi_read(M50State *s, uint64_t addr, uint32_t *value)
{
    switch (addr) {
    case M50_MSI_ROUTE ... M50_MSI_ROUTE + M50_MSI_SOURCES - 4:
        *value = ldl_le_p(s->route + (addr - M50_MSI_ROUTE));
        return true;
    case M50_CPU_GATE:
        *value = s->sys.cpu_gate;
        return true;
    case M50_U7_SIG_ENABLE:
        *value = s->sys.u7_enable;
        return true;
    case M50_CPU_PENDING:
        *value = cpu_pending(s);
        return true;
    case M50_U7_SIG_CLEAR:
    case M50_U7_SIG_PENDING:
        *value = 0;
        return true;
    default:
        return false;
    }
}

bool m50_msi_write(M50State *s, uint64_t addr, uint32_t value)
{
    switch (addr) {
    case M50_MSI_ROUTE ... M50_MSI_ROUTE + M50_MSI_SOURCES - 4:
        stl_le_p(s->route + (addr - M50_MSI_ROUTE), value);
        return true;
    case M50_CPU_GATE:
        s->sys.cpu_gate = value;
        m50_msi_update_gate(s);
        return true;
    case M50_U7_SIG_ENABLE:
        s->sys.u7_enable = value;
        return true;
    case M50_U7_SIG_CLEAR:
        return true;
    default:
        return false;
    }
}
