/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: what each kind of reset clears and cures, and the link going down.
 */
#include "qemu/osdep.h"
#include "hw/pci/pcie.h"

#include "m50.h"
#include "trace-m50.h"

static const char *const reset_names[] = {
    [M50_RESET_FLR] = "flr",
    [M50_RESET_FULL] = "full",
    [M50_RESET_BUS] = "bus",
    [M50_RESET_UNPLUG] = "gone",
};

void m50_reset_clear_ipu(M50State *s, bool with_spm)
{
    timer_del(&s->ipu_timer);
    memset(&s->ipu, 0, sizeof(s->ipu));
    s->faults.ipu_ones = 0;
    for (int core = 0; with_spm && core < M50_CORES; core++) {
        m50_ram_wipe(&s->spm[core]);
    }
}

/*
 * The first reset of a busy IPU always lacks its pause. Going by the clock
 * alone, a slow host would now and then supply one by accident.
 */
static bool lacks_pause(M50State *s)
{
    int64_t pause = (int64_t)s->faults.pause_ms * SCALE_MS;

    if (!pause) {
        return false;
    }
    return s->wedged ? s->quiet_ns < pause : s->ipu.busy;
}

void m50_reset_ipu(M50State *s)
{
    s->wedged = m50_fault_strikes(&s->faults.useless.count) || lacks_pause(s);
    s->stats.ipu_resets++;
    trace_m50_reset_ipu(m50_name(s), s->wedged);
    m50_reset_clear_ipu(s, !s->keeps_spm);
    if (!s->keeps_sysdma) {
        m50_sysdma_reset(s);
    }
}

static bool chip_is_held(M50State *s)
{
    return s->down && (s->faults.reset_hold & BIT(s->down_cause));
}

bool m50_reset_is_held(M50State *s)
{
    return chip_is_held(s) || (s->sys.ipu_resetting &&
                               (s->faults.reset_hold & BIT(M50_RESET_IPU)));
}

/* Brings the chip back on the bus, unless something still keeps it down. */
void m50_reset_finish(void *opaque)
{
    M50State *s = opaque;

    if (s->down && !s->faults.gone && !chip_is_held(s) &&
        !timer_pending(&s->link_timer)) {
        s->down = false;
        m50_port_set_link(s, true);
        m50_firmware_boot(s);
    }
}

/* A reset that the chip starts. The PCI core then calls m50_reset_hold(). */
void m50_reset_chip(M50State *s, M50Reset cause)
{
    s->down = true;
    s->down_cause = cause;
    s->resetting_itself = true;
    pci_device_reset(PCI_DEVICE(s));
    s->resetting_itself = false;

    if (cause == M50_RESET_FLR) {
        s->stats.flrs++;
        m50_reset_finish(s);
        return;
    }
    m50_port_set_link(s, false);
    if (cause == M50_RESET_FULL) {
        s->stats.chip_resets++;
        timer_mod(&s->link_timer,
                  m50_now() + ((int64_t)s->link_down_ms + s->faults.delay_ms) *
                                  SCALE_MS);
    }
}

static void cure(M50ResetFault *fault, M50Reset cause)
{
    if (MIN(cause, M50_RESET_FULL) > fault->upto) {
        fault->count = 0;
    }
}

void m50_reset_hold(Object *obj, ResetType type)
{
    M50State *s = M50(obj);
    PCIDevice *dev = PCI_DEVICE(s);
    M50Reset cause = s->resetting_itself ? s->down_cause : M50_RESET_BUS;

    trace_m50_reset_chip(m50_name(s),
                         s->powered ? reset_names[cause] : "power-on");
    pcie_cap_deverr_reset(dev);
    pci_word_test_and_clear_mask(
        dev->config + dev->exp.exp_cap + PCI_EXP_LNKCTL, PCI_EXP_LNKCTL_ASPMC);
    m50_bus_reset(s);
    m50_msi_reset(s, !s->powered || cause == M50_RESET_UNPLUG);
    m50_firmware_stop(s);
    timer_del(&s->dma_timer);
    memset(s->channel, 0, sizeof(s->channel));
    m50_sysdma_reset(s);
    m50_reset_clear_ipu(s, true);
    m50_ctc_reset(s);
    m50_ram_wipe(&s->ddr);
    if (s->keeps_telemetry) {
        m50_firmware_publish(s);
    }

    if (s->powered) {
        s->stats.bus_resets += cause == M50_RESET_BUS;
        cure(&s->faults.fail, cause);
        cure(&s->faults.useless, cause);
        s->wedged = s->faults.useless.count;
    }
    s->powered = true;
    if (!s->down) {
        m50_firmware_boot(s);
    }
}
