/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50 AI accelerator: the PCI Express function.
 *
 * Documentation/model.rst describes the model.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/module.h"
#include "qemu/units.h"
#include "hw/pci/msi.h"
#include "hw/pci/pcie.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"

#include "m50.h"

/* The chip's own capability offsets are not known. */
#define PM_CAP      0x40
#define MSI_CAP     0x50
#define EXPRESS_CAP 0x70

static uint32_t m50_config_read(PCIDevice *dev, uint32_t addr, int len)
{
    if (M50(dev)->down) {
        M50(dev)->stats.dead_config_reads++;
        return MAKE_64BIT_MASK(0, 8 * len);
    }
    return pci_default_read_config(dev, addr, len);
}

static void m50_config_write(PCIDevice *dev, uint32_t addr, uint32_t value,
                             int len)
{
    M50State *s = M50(dev);

    if (s->down) {
        return;
    }
    pci_default_write_config(dev, addr, value, len);
    if (s->has_aer) {
        pcie_aer_write_config(dev, addr, value, len);
    }
    /* As pcie_cap_flr_write_config(), but the reset has to know its cause. */
    if (pci_word_test_and_clear_mask(dev->config + EXPRESS_CAP + PCI_EXP_DEVCTL,
                                     PCI_EXP_DEVCTL_BCR_FLR)) {
        m50_reset_chip(s, M50_RESET_FLR);
    }
}

static bool check_bar_size(const char *name, uint64_t size, Error **errp)
{
    if (!is_power_of_2(size) || size < 4 * KiB || size > 1 * TiB) {
        error_setg(errp, "%s must be a power of two from 4K to 1T", name);
        return false;
    }
    return true;
}

static bool check_properties(M50State *s, Error **errp)
{
    if (!pci_bus_is_express(pci_get_bus(PCI_DEVICE(s)))) {
        error_setg(errp, "m50 needs a PCI Express bus");
        return false;
    }
    if (s->ddr_size <= M50_USER_DDR - M50_DDR || s->ddr_size > 96 * GiB ||
        s->ddr_size % MiB) {
        error_setg(errp, "ddr-size must be whole MiB, from 129M to 96G");
        return false;
    }
    if (!s->core_mask || s->core_mask >= BIT(M50_CORES)) {
        error_setg(errp, "core-mask must be 1, 2 or 3");
        return false;
    }
    if (s->ready_power != M50_POWER_COLD && s->ready_power != M50_POWER_READY) {
        error_setg(errp, "ready-power must be 0 or 6");
        return false;
    }
    for (int i = 0; i < M50_SOURCES; i++) {
        if (s->vector[i] >= M50_MSI_ROUTED) {
            error_setg(errp, "vector-core0, vector-core1, vector-error and "
                             "vector-cpu must be 0 to 7");
            return false;
        }
    }
    return check_bar_size("bar0-size", s->window[0].size, errp) &&
           check_bar_size("bar2-size", s->window[1].size, errp) &&
           check_bar_size("bar4-size", s->bar4_size, errp) &&
           m50_efuse_check(s, errp) && m50_link_check(s, errp);
}

static bool add_capabilities(M50State *s, Error **errp)
{
    PCIDevice *dev = PCI_DEVICE(s);
    uint16_t extended = PCI_CONFIG_SPACE_SIZE;

    if (pci_pm_init(dev, PM_CAP, errp) < 0 ||
        msi_init(dev, MSI_CAP, M50_MSI_ADVERTISED, true, true, errp) < 0) {
        return false;
    }
    pci_set_word(dev->config + PM_CAP + PCI_PM_PMC, PCI_PM_CAP_VER_1_2);
    /* What D3hot does to the chip is not known, so it is offered as no reset.
     */
    pci_set_word(dev->config + PM_CAP + PCI_PM_CTRL, PCI_PM_CTRL_NO_SOFT_RESET);
    pci_set_word(dev->wmask + PM_CAP + PCI_PM_CTRL, PCI_PM_CTRL_STATE_MASK);

    if (pcie_endpoint_cap_init(dev, EXPRESS_CAP) < 0) {
        error_setg(errp, "cannot add the PCI Express capability");
        return false;
    }
    pcie_cap_fill_link_ep_usp(dev, QEMU_PCI_EXP_LNK_X4, QEMU_PCI_EXP_LNK_16GT);
    pci_word_test_and_set_mask(dev->wmask + EXPRESS_CAP + PCI_EXP_LNKCTL,
                               PCI_EXP_LNKCTL_ASPMC);
    pcie_cap_deverr_init(dev);
    if (s->has_flr) {
        pcie_cap_flr_init(dev);
    }
    if (s->has_aer) {
        if (pcie_aer_init(dev, PCI_ERR_VER, extended, PCI_ERR_SIZEOF, errp) <
            0) {
            return false;
        }
        extended += PCI_ERR_SIZEOF;
    }
    if (s->has_serial) {
        /* Chips of one machine differ by their id. */
        pcie_dev_ser_num_init(dev, extended,
                              s->serial
                                  ?: deposit64(g_str_hash(DEVICE(s)->id ?: ""),
                                               32, 32, 0x4d353000));
    }
    return true;
}

static void m50_realize(PCIDevice *dev, Error **errp)
{
    M50State *s = M50(dev);

    if (!check_properties(s, errp) || !m50_port_init(s, errp) ||
        !m50_memory_init(s, errp)) {
        return;
    }
    if (!add_capabilities(s, errp)) {
        m50_memory_exit(s);
        return;
    }
    s->rand = g_rand_new_with_seed(s->seed);
    timer_init_ns(&s->ipu_timer, QEMU_CLOCK_VIRTUAL, m50_engine_run, s);
    timer_init_ns(&s->dma_timer, QEMU_CLOCK_VIRTUAL, m50_hdma_run, s);
    timer_init_ns(&s->sysdma_timer, QEMU_CLOCK_VIRTUAL, m50_sysdma_run, s);
    timer_init_ns(&s->link_timer, QEMU_CLOCK_VIRTUAL, m50_reset_finish, s);
    m50_firmware_init(s);
    m50_link_init(s);
    m50_bus_init(s);
}

static void m50_exit(PCIDevice *dev)
{
    M50State *s = M50(dev);

    m50_bus_exit(s);
    m50_link_exit(s);
    m50_firmware_stop(s);
    timer_del(&s->ipu_timer);
    timer_del(&s->dma_timer);
    timer_del(&s->sysdma_timer);
    timer_del(&s->link_timer);
    g_rand_free(s->rand);
    if (s->has_aer) {
        pcie_aer_exit(dev);
    }
    pcie_cap_exit(dev);
    msi_uninit(dev);
}

/* A vCPU can still be inside a BAR after m50_exit(), but not by now. */
static void m50_finalize(Object *obj)
{
    m50_memory_exit(M50(obj));
}

static const Property m50_properties[] = {
    DEFINE_PROP_SIZE("ddr-size", M50State, ddr_size, 12 * GiB),
    DEFINE_PROP_UINT32("core-mask", M50State, core_mask, 3),
    DEFINE_PROP_SIZE("bar0-size", M50State, window[0].size, 4 * MiB),
    DEFINE_PROP_SIZE("bar2-size", M50State, window[1].size, 4 * MiB),
    DEFINE_PROP_SIZE("bar4-size", M50State, bar4_size, 16 * KiB),
    DEFINE_PROP_BOOL("bar2-dead", M50State, bar2_dead, false),
    DEFINE_PROP_UINT8("vector-core0", M50State, vector[M50_SOURCE_CORE0], 0),
    DEFINE_PROP_UINT8("vector-core1", M50State, vector[M50_SOURCE_CORE1], 1),
    DEFINE_PROP_UINT8("vector-error", M50State, vector[M50_SOURCE_ERROR], 2),
    DEFINE_PROP_UINT8("vector-cpu", M50State, vector[M50_SOURCE_CPU], 4),
    DEFINE_PROP_BOOL("ipu-irq", M50State, ipu_irq, true),
    DEFINE_PROP_BOOL("sysdma-irq", M50State, sysdma_irq, true),
    DEFINE_PROP_BOOL("sysdma-spm", M50State, sysdma_spm, true),
    DEFINE_PROP_BOOL("keep-sysdma", M50State, keeps_sysdma, true),
    DEFINE_PROP_BOOL("dma64", M50State, dma64, true),
    DEFINE_PROP_BOOL("error-fields", M50State, error_fields, true),
    DEFINE_PROP_BOOL("flr", M50State, has_flr, true),
    DEFINE_PROP_BOOL("aer", M50State, has_aer, true),
    DEFINE_PROP_BOOL("serial", M50State, has_serial, true),
    DEFINE_PROP_UINT64("serial-number", M50State, serial, 0),
    DEFINE_PROP_UINT32("ready-power", M50State, ready_power, M50_POWER_COLD),
    DEFINE_PROP_BOOL("reset-ack", M50State, acks, true),
    DEFINE_PROP_BOOL("asleep", M50State, asleep, false),
    DEFINE_PROP_BOOL("holds-image", M50State, holds_image, false),
    DEFINE_PROP_BOOL("keep-telemetry", M50State, keeps_telemetry, false),
    DEFINE_PROP_BOOL("keep-spm", M50State, keeps_spm, false),
    DEFINE_PROP_BOOL("keep-routes", M50State, keeps_routes, false),
    DEFINE_PROP_UINT32("efuse-row", M50State, efuse_row, 0),
    DEFINE_PROP_UINT32("dpc-above", M50State, dpc_above, 0),
    DEFINE_PROP_UINT32("ipu-reset-us", M50State, ipu_reset_us, 2000),
    DEFINE_PROP_UINT32("link-down-ms", M50State, link_down_ms, 50),
    DEFINE_PROP_UINT32("boot-ms", M50State, boot_ms, 150),
    DEFINE_PROP_UINT32("seed", M50State, seed, 1),
    DEFINE_PROP_STRING("ctc-left", M50State, ctc_left),
    DEFINE_PROP_BOOL("ctc-idle-clock", M50State, ctc_idle_clock, false),
    DEFINE_PROP_UINT32("ctc-train-us", M50State, ctc_train_us, 500),
    DEFINE_PROP_SIZE("ctc-buffer", M50State, ctc_buffer, 16 * KiB),
};

static const VMStateDescription m50_vmstate = {
    .name = TYPE_M50,
    .unmigratable = 1,
};

static void m50_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(klass);

    pc->realize = m50_realize;
    pc->exit = m50_exit;
    pc->config_read = m50_config_read;
    pc->config_write = m50_config_write;
    pc->vendor_id = M50_VENDOR_ID;
    pc->device_id = M50_DEVICE_ID;
    pc->class_id = PCI_CLASS_MEMORY_OTHER;

    RESETTABLE_CLASS(klass)->phases.hold = m50_reset_hold;
    dc->desc = "Houmo M50 AI accelerator";
    dc->vmsd = &m50_vmstate;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    device_class_set_props(dc, m50_properties);
    m50_faults_add_properties(klass);
    m50_stats_add_property(klass);
}

static const TypeInfo m50_types[] = {
    {
        .name = TYPE_M50,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(M50State),
        .instance_init = m50_faults_init,
        .instance_finalize = m50_finalize,
        .class_init = m50_class_init,
        .interfaces = (InterfaceInfo[]){ { INTERFACE_PCIE_DEVICE }, {} },
    },
};

DEFINE_TYPES(m50_types)
