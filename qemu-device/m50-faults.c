/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the properties that can be set at run time, with qom-set.
 *
 * Each is a uint32. A setting is a field of the state, and can be given on the
 * command line too; an action happens when it is written.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "hw/pci/pcie_aer.h"

#include "m50.h"

typedef struct Control {
    const char *name;
    uint32_t max;
    size_t field;
    void (*act)(M50State *s, uint32_t value, Error **errp);
} Control;

static const M50Faults no_faults = {
    .next_hang.tiles = M50_TILES_OF(0),
    .fail.upto = M50_RESET_FULL,
    .useless.upto = M50_RESET_FULL,
    .next_lanes = CTC_ALL_LANES,
};

static void arm_hang(M50State *s, uint32_t cores, Error **errp)
{
    if (cores) {
        s->faults.hang[cores - 1] = s->faults.next_hang;
    }
    s->faults.next_hang = no_faults.next_hang;
}

static void release_dma(M50State *s, uint32_t value, Error **errp)
{
    m50_hdma_release(s);
    m50_sysdma_release(s);
}

static void send_spurious(M50State *s, uint32_t vectors, Error **errp)
{
    m50_msi_spurious(s, vectors);
}

static void inject_aer(M50State *s, uint32_t severity, Error **errp)
{
    /* The last two are non-fatal and fatal by their default severity. */
    static const uint32_t status[] = {
        PCI_ERR_COR_BAD_TLP,
        PCI_ERR_UNC_COMP_TIME,
        PCI_ERR_UNC_MALF_TLP,
    };
    PCIEAERErr err = {
        .status = status[severity],
        .source_id = pci_requester_id(PCI_DEVICE(s)),
        .flags = severity ? 0 : PCIE_AER_ERR_IS_CORRECTABLE,
    };

    if (!s->has_aer) {
        error_setg(errp, "this chip has no AER capability (aer=off)");
    } else if (s->link_lost) {
        error_setg(errp, "the link is down, so the chip can report nothing");
    } else if (pcie_aer_inject_error(PCI_DEVICE(s), &err) < 0) {
        error_setg(errp, "the AER error could not be injected");
    }
}

static void report_surprise_down(M50State *s, uint32_t value, Error **errp)
{
    if (!m50_port_surprise_down(s)) {
        error_setg(errp, "the port above this chip cannot report errors");
    }
}

static void fall_asleep(M50State *s, uint32_t value, Error **errp)
{
    if (s->sys.booted) {
        m50_firmware_sleep(s);
    } else {
        error_setg(errp, "the firmware is not up, so the chip cannot sleep");
    }
}

/* The lanes that the next cut or repair applies to, or 0 after an error */
static uint32_t take_lanes(M50State *s, uint32_t side, Error **errp)
{
    uint32_t lanes = s->faults.next_lanes;

    s->faults.next_lanes = no_faults.next_lanes;
    if (!s->side[side].wired) {
        error_setg(errp, "this chip has no link on its %s",
                   side == M50_LEFT ? "left" : "right");
        return 0;
    }
    return lanes;
}

static void cut_lanes(M50State *s, uint32_t side, Error **errp)
{
    s->faults.cut[side] |= take_lanes(s, side, errp);
}

static void restore_lanes(M50State *s, uint32_t side, Error **errp)
{
    uint32_t lanes = take_lanes(s, side, errp);

    s->faults.cut[side] &= ~lanes;
    if (s->side[side].peer) {
        s->side[side].peer->faults.cut[!side] &= ~lanes;
    }
}

static void flap_lanes(M50State *s, uint32_t side, Error **errp)
{
    uint32_t before = s->faults.cut[side];

    cut_lanes(s, side, errp);
    m50_link_update(s);
    s->faults.cut[side] = before;
}

static void clear_faults(M50State *s, uint32_t value, Error **errp)
{
    s->faults = no_faults;
    release_dma(s, value, errp);
}

#define SETTING(name, max, member)                                             \
    {                                                                          \
        name, max, offsetof(M50State, member)                                  \
    }
#define ACTION(name, max, function)                                            \
    {                                                                          \
        name, max, .act = (function)                                           \
    }

static const Control controls[] = {
    SETTING("skew-ns", NANOSECONDS_PER_SECOND, skew_ns),
    SETTING("temperature", UINT32_MAX, temperature),
    SETTING("hang-after", UINT32_MAX, faults.next_hang.after),
    SETTING("hang-tiles", M50_TILES_OF(0), faults.next_hang.tiles),
    SETTING("hang-last", 1, faults.next_hang.last),
    ACTION("hang", BIT(M50_CORES) - 1, arm_hang),
    SETTING("reset-fail", M50_ALWAYS, faults.fail.count),
    SETTING("reset-fail-upto", M50_RESET_FULL, faults.fail.upto),
    SETTING("reset-useless", M50_ALWAYS, faults.useless.count),
    SETTING("reset-useless-upto", M50_RESET_FULL, faults.useless.upto),
    SETTING("reset-needs-pause", UINT32_MAX, faults.pause_ms),
    SETTING("reset-delay", UINT32_MAX, faults.delay_ms),
    SETTING("reset-hold", BIT(M50_RESET_FULL + 1) - 1, faults.reset_hold),
    SETTING("reset-silent", 1, faults.silent),
    SETTING("firmware-dead", M50_FIRMWARE_DIES_AT_BOOT, faults.firmware),
    SETTING("ipu-hold", BIT(M50_TILES) - 1, faults.ipu_hold),
    SETTING("dma-stuck", M50_ALWAYS, faults.dma_stuck),
    SETTING("dma-stuck-mode", M50_STALL_UNTIL_RELEASE, faults.dma_stall),
    SETTING("dma-abort", M50_ALWAYS, faults.dma_abort),
    SETTING("sysdma-dead", M50_SYSDMA_HOLLOW, faults.sysdma),
    SETTING("sysdma-stuck", M50_ALWAYS, faults.sysdma_stuck),
    SETTING("sysdma-stuck-mode", M50_STALL_UNTIL_RELEASE, faults.sysdma_stall),
    SETTING("sysdma-abort", M50_ALWAYS, faults.sysdma_abort),
    ACTION("dma-release", 1, release_dma),
    SETTING("irq-drop", M50_ALWAYS, faults.irq_drop),
    ACTION("irq-spurious", BIT(M50_MSI_ROUTED) - 1, send_spurious),
    SETTING("ipu-ones", M50_ALWAYS, faults.ipu_ones),
    SETTING("link-ones", M50_ALWAYS, faults.link_ones),
    SETTING("dma-ones", M50_ALWAYS, faults.dma_ones),
    SETTING("gone", 1, faults.gone),
    SETTING("surprise-down", M50_ALWAYS, faults.surprise_down),
    ACTION("surprise-report", 1, report_surprise_down),
    ACTION("sleep", 1, fall_asleep),
    ACTION("aer-inject", 2, inject_aer),
    SETTING("ctc-cut-left", CTC_ALL_LANES, faults.cut[M50_LEFT]),
    SETTING("ctc-cut-right", CTC_ALL_LANES, faults.cut[M50_RIGHT]),
    SETTING("ctc-lanes", CTC_ALL_LANES, faults.next_lanes),
    ACTION("ctc-cut", M50_RIGHT, cut_lanes),
    ACTION("ctc-restore", M50_RIGHT, restore_lanes),
    ACTION("ctc-flap", M50_RIGHT, flap_lanes),
    ACTION("clear", 1, clear_faults),
};

static uint32_t *setting(Object *obj, const Control *control)
{
    return (void *)obj + control->field;
}

/* Lets every part act on the faults as they now stand. */
static void apply(M50State *s)
{
    if (s->faults.gone && !s->link_lost) {
        m50_reset_chip(s, M50_RESET_UNPLUG);
    }
    m50_reset_finish(s);
    m50_firmware_update(s);
    m50_link_update(s);
    m50_soon(&s->ipu_timer);
    m50_soon(&s->sysdma_timer);
}

static void get_control(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    visit_type_uint32(v, name, setting(obj, opaque), errp);
}

static void set_control(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    const Control *control = opaque;
    M50State *s = M50(obj);
    bool realized = DEVICE(s)->realized;
    uint32_t value;

    if (!visit_type_uint32(v, name, &value, errp)) {
        return;
    }
    if (value > control->max) {
        error_setg(errp, "%s is at most %u", name, control->max);
        return;
    }
    if (!realized &&
        (control->act || setting(obj, control) == &s->faults.gone)) {
        error_setg(errp, "%s can only be set at run time", name);
        return;
    }
    if (control->act) {
        control->act(s, value, errp);
    } else {
        *setting(obj, control) = value;
    }
    if (realized) {
        apply(s);
    }
}

void m50_faults_init(Object *obj)
{
    M50State *s = M50(obj);

    s->faults = no_faults;
    s->skew_ns = 3 * SCALE_US;
    s->temperature = 45000;
}

void m50_faults_add_properties(ObjectClass *klass)
{
    for (int i = 0; i < ARRAY_SIZE(controls); i++) {
        object_class_property_add(klass, controls[i].name, "uint32",
                                  controls[i].act ? NULL : get_control,
                                  set_control, NULL, (void *)&controls[i]);
    }
}
