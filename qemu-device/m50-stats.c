/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: guest errors, and the "stats" property.
 */
#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "qemu/host-utils.h"
#include "qemu/log.h"

#include "m50.h"

void m50_guest_error(M50State *s, const char *fmt, ...)
{
    va_list ap;

    va_start(ap, fmt);
    vsnprintf(s->stats.last_error, sizeof(s->stats.last_error), fmt, ap);
    va_end(ap);
    s->stats.guest_errors++;
    qemu_log_mask(LOG_GUEST_ERROR, "m50 %s: %s\n", m50_name(s),
                  s->stats.last_error);
}

static void get_stats(Object *obj, Visitor *v, const char *name, void *opaque,
                      Error **errp)
{
    M50State *s = M50(obj);
    char *last_error = s->stats.last_error;
    struct {
        const char *name;
        uint64_t value;
    } stat[] = {
#define M50_ENTRY(counter) { #counter, s->stats.counter },
        M50_COUNTERS(M50_ENTRY)
#undef M50_ENTRY
            { "resets_held", m50_reset_is_held(s) },
        { "resets_pending",
          s->sys.ipu_resetting || (s->down && !s->faults.gone) },
        { "busy_tiles", ctpop8(s->ipu.busy) },
        { "hung_tiles", ctpop8(s->ipu.hung) },
        { "dma_active", m50_hdma_active(s) },
        { "sysdma_active", ctpop32(m50_sysdma_running(s)) },
        { "load_core0", s->sys.load & 0xffff },
        { "load_core1", s->sys.load >> 16 },
        { "firmware_up", s->sys.booted },
        { "link_up", !s->link_lost },
        { "wedged", s->wedged },
        { "stalled_tiles", ctpop8(s->ipu.stalled) },
        { "ctc_chip_id", s->ctc.chip_id },
        { "ctc_left_lanes", ctpop8(m50_link_lanes(s, M50_LEFT)) },
        { "ctc_right_lanes", ctpop8(m50_link_lanes(s, M50_RIGHT)) },
        { "ctc_in_flight", fifo8_num_used(&s->side[M50_LEFT].inbox) +
                               fifo8_num_used(&s->side[M50_RIGHT].inbox) },
    };
    bool ok = true;

    if (!visit_start_struct(v, name, NULL, 0, errp)) {
        return;
    }
    for (int i = 0; ok && i < ARRAY_SIZE(stat); i++) {
        ok = visit_type_uint64(v, stat[i].name, &stat[i].value, errp);
    }
    if (ok && visit_type_str(v, "last_error", &last_error, errp)) {
        visit_check_struct(v, errp);
    }
    visit_end_struct(v, NULL);
}

void m50_stats_add_property(ObjectClass *klass)
{
    object_class_property_add(klass, "stats", "M50Stats", get_stats, NULL, NULL,
                              NULL);
}
