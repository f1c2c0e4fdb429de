/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the system DMA engine (Synopsys AXI DMAC), which copies between
 * chip addresses. It takes single blocks, set up as the vendor's driver does.
 */
#include "qemu/osdep.h"
#include "qemu/range.h"
#include "qemu/units.h"

#include "m50.h"
#include "trace-m50.h"

#define REG(ch, offset) ((ch)->reg[(offset) / 8])

/* Channels take turns by the burst, until a slice is used up. */
#define BURST (64 * KiB)
#define SLICE (4 * MiB)

/* The real value is not known. */
#define VERSION 0x3130312a

static unsigned number(M50State *s, M50SysChannel *ch)
{
    return ch - s->sysdma.channel;
}

static void misuse(M50State *s, M50SysChannel *ch, const char *what)
{
    m50_guest_error(s,
                    "system DMA channel %u: %s (from 0x%" PRIx64
                    " to 0x%" PRIx64 ", COUNT 0x%" PRIx64 ")",
                    number(s, ch), what, REG(ch, SYSDMA_SRC),
                    REG(ch, SYSDMA_DST), REG(ch, SYSDMA_COUNT));
}

bool m50_sysdma_pending(M50State *s)
{
    for (int i = 0; i < M50_SYSDMA_CHANNELS; i++) {
        M50SysChannel *ch = &s->sysdma.channel[i];

        if (REG(ch, SYSDMA_INT_STATUS) & REG(ch, SYSDMA_INT_SIGNAL)) {
            return s->sysdma.config & SYSDMA_CONFIG_IRQ;
        }
    }
    return false;
}

static void finish(M50State *s, M50SysChannel *ch, uint32_t causes,
                   const char *how)
{
    trace_m50_sysdma_end(m50_name(s), number(s, ch), how, ch->left);
    ch->running = false;
    REG(ch, SYSDMA_INT_STATUS) |= causes & REG(ch, SYSDMA_INT_ENABLE);
    m50_msi_update_gate(s);
}

static bool reaches(M50State *s, M50Ram *ram)
{
    return ram == &s->ddr || ram == &s->tim1 ||
           (s->sysdma_spm && !s->sys.niu_off);
}

/* Moves one burst and returns its size, or 0 after a bus error. */
static uint32_t move(M50State *s, M50SysChannel *ch)
{
    static uint8_t buf[BURST];
    uint64_t src = REG(ch, SYSDMA_SRC), dst = REG(ch, SYSDMA_DST), from, to;
    /* End on a page of the destination, so that zeros stay sparse. */
    uint32_t len = MIN(ch->left, BURST - dst % BURST);
    M50Ram *source = m50_memory_find(s, src, len, &from);
    M50Ram *target = m50_memory_find(s, dst, len, &to);

    if (!reaches(s, source) || !reaches(s, target)) {
        return 0;
    }
    if (s->faults.sysdma != M50_SYSDMA_HOLLOW) {
        m50_ram_read(source, from, buf, len);
        m50_ram_write(target, to, buf, len);
        m50_ring_written(s, dst, len, false);
        s->stats.sysdma_bytes += len;
    }
    REG(ch, SYSDMA_SRC) += len;
    REG(ch, SYSDMA_DST) += len;
    ch->left -= len;
    return len;
}

/* Returns the bytes moved. */
static uint32_t step(M50State *s, M50SysChannel *ch)
{
    uint32_t moved;

    if (!ch->running || s->faults.sysdma == M50_SYSDMA_FROZEN ||
        ch->stall == M50_STALL_UNTIL_RESET ||
        ch->stall == M50_STALL_UNTIL_RELEASE) {
        return 0;
    }
    if (ch->stopping) {
        s->stats.sysdma_stops++;
        finish(s, ch, SYSDMA_INT_DISABLED, "stopped");
        return 0;
    }
    if (ch->stall == M50_STALL_UNTIL_STOP) {
        return 0;
    }
    moved = ch->doomed ? 0 : move(s, ch);
    if (!moved) {
        s->stats.sysdma_aborts++;
        finish(s, ch, SYSDMA_INT_BUS_ERROR, "aborted");
    } else if (!ch->left) {
        s->stats.sysdma_transfers++;
        finish(s, ch, SYSDMA_INT_DONE, "done");
    }
    return moved;
}

void m50_sysdma_run(void *opaque)
{
    M50State *s = opaque;
    uint32_t total = 0, before;

    do {
        before = total;
        for (int i = 0; i < M50_SYSDMA_CHANNELS; i++) {
            total += step(s, &s->sysdma.channel[i]);
        }
    } while (total > before && total < SLICE);

    if (total >= SLICE) {
        timer_mod(&s->sysdma_timer, m50_now() + M50_YIELD_NS);
    }
}

static bool transfer_is_valid(M50State *s, M50SysChannel *ch)
{
    uint64_t src = REG(ch, SYSDMA_SRC), dst = REG(ch, SYSDMA_DST), offset;

    if (!(s->sysdma.config & SYSDMA_CONFIG_ENABLE)) {
        misuse(s, ch, "started while the engine is disabled");
    } else if ((REG(ch, SYSDMA_CTL) != SYSDMA_CTL_WORDS &&
                REG(ch, SYSDMA_CTL) != SYSDMA_CTL_BYTES) ||
               REG(ch, SYSDMA_CFG) != SYSDMA_CFG_VALUE) {
        misuse(s, ch, "CTL or CFG is unproven on this chip");
    } else if (REG(ch, SYSDMA_COUNT) >= SYSDMA_MAX_ITEMS) {
        misuse(s, ch, "COUNT is too large");
    } else if (src % 8) {
        misuse(s, ch, "the source is not aligned to 8 bytes");
    } else if (!m50_memory_find(s, src, ch->left, &offset) ||
               !m50_memory_find(s, dst, ch->left, &offset)) {
        misuse(s, ch, "outside chip memory");
    } else if (ranges_overlap(src, ch->left, dst, ch->left)) {
        misuse(s, ch, "source and destination overlap");
    } else {
        return m50_memory_allowed(s, src, ch->left, false) &&
               m50_memory_allowed(s, dst, ch->left, true);
    }
    return false;
}

static void start(M50State *s, M50SysChannel *ch)
{
    unsigned width = REG(ch, SYSDMA_CTL) == SYSDMA_CTL_WORDS ? 8 : 1;

    ch->left = (REG(ch, SYSDMA_COUNT) + 1) * width;
    trace_m50_sysdma_start(m50_name(s), number(s, ch), REG(ch, SYSDMA_SRC),
                           REG(ch, SYSDMA_DST), ch->left);
    ch->running = true;
    ch->stopping = false;
    ch->doomed =
        !transfer_is_valid(s, ch) || m50_fault_strikes(&s->faults.sysdma_abort);
    ch->stall = !ch->doomed && m50_fault_strikes(&s->faults.sysdma_stuck)
                    ? s->faults.sysdma_stall
                    : M50_STALL_NONE;
    s->stats.sysdma_started++;
}

static void write_run_bits(M50State *s, uint64_t value)
{
    const uint64_t all = MAKE_64BIT_MASK(0, M50_SYSDMA_CHANNELS);

    if (value & ~(all | all << SYSDMA_CHANGE_SHIFT)) {
        m50_guest_error(s, "CH_ENABLE 0x%" PRIx64 " names an unknown channel",
                        value);
        return;
    }
    for (int i = 0; i < M50_SYSDMA_CHANNELS; i++) {
        M50SysChannel *ch = &s->sysdma.channel[i];

        if (!(value & BIT(SYSDMA_CHANGE_SHIFT + i))) {
            continue;
        }
        if (!(value & BIT(i))) {
            ch->stopping = true;
        } else if (ch->running) {
            misuse(s, ch, "started while running");
        } else {
            start(s, ch);
        }
    }
    m50_soon(&s->sysdma_timer);
}

uint32_t m50_sysdma_running(M50State *s)
{
    uint32_t bits = 0;

    for (int i = 0; i < M50_SYSDMA_CHANNELS; i++) {
        bits |= s->sysdma.channel[i].running << i;
    }
    return bits;
}

static M50SysChannel *find_channel(M50State *s, unsigned offset)
{
    unsigned reg = offset % M50_SYSDMA_STRIDE & ~4;

    if (offset < M50_SYSDMA_STRIDE || reg > SYSDMA_INT_CLEAR ||
        (reg > SYSDMA_CFG && reg < SYSDMA_INT_ENABLE)) {
        return NULL;
    }
    return &s->sysdma.channel[offset / M50_SYSDMA_STRIDE - 1];
}

bool m50_sysdma_decodes(uint64_t addr)
{
    return m50_within(addr, 1, M50_SYSDMA,
                      (1 + M50_SYSDMA_CHANNELS) * M50_SYSDMA_STRIDE);
}

static bool read_register(M50State *s, unsigned offset, uint64_t *value)
{
    M50SysChannel *ch = find_channel(s, offset);

    switch (offset & ~4) {
    case SYSDMA_ID:
        *value = VERSION;
        return true;
    case SYSDMA_CONFIG:
        *value = s->sysdma.config;
        return true;
    case SYSDMA_CH_ENABLE:
        *value = m50_sysdma_running(s);
        return true;
    case SYSDMA_COMMON_STATUS:
        *value = 0;
        return true;
    default:
        *value = ch ? REG(ch, offset % M50_SYSDMA_STRIDE) : 0;
        return ch;
    }
}

bool m50_sysdma_read(M50State *s, uint64_t addr, uint32_t *value)
{
    uint64_t whole;

    if (!m50_sysdma_decodes(addr) ||
        !read_register(s, addr - M50_SYSDMA, &whole)) {
        return false;
    }
    *value = s->faults.sysdma == M50_SYSDMA_ABSENT
                 ? UINT32_MAX
                 : extract64(whole, addr % 8 * 8, 32);
    return true;
}

static void write_channel(M50State *s, M50SysChannel *ch, unsigned reg,
                          uint64_t value)
{
    if (reg == SYSDMA_INT_CLEAR) {
        REG(ch, SYSDMA_INT_STATUS) &= ~value;
    } else if (ch->running && reg <= SYSDMA_CFG) {
        misuse(s, ch, "reprogrammed while running");
    } else {
        REG(ch, reg) = value;
    }
}

/* Returns false if no register there takes a write of that size. */
bool m50_sysdma_write(M50State *s, uint64_t addr, uint64_t value, unsigned size)
{
    unsigned offset = addr - M50_SYSDMA, reg = offset % M50_SYSDMA_STRIDE;
    M50SysChannel *ch = find_channel(s, offset);
    bool wide = ch ? reg != SYSDMA_INT_STATUS : offset == SYSDMA_CH_ENABLE;
    bool narrow = offset == SYSDMA_CONFIG || offset == SYSDMA_COMMON_CLEAR;

    if (offset % 8 || !(wide ? size == 8 : narrow && size >= 4)) {
        return false;
    }
    if (s->faults.sysdma == M50_SYSDMA_ABSENT) {
        return true;
    }
    if (ch) {
        write_channel(s, ch, reg, value);
    } else if (offset == SYSDMA_CH_ENABLE) {
        write_run_bits(s, value);
    } else if (offset == SYSDMA_CONFIG) {
        s->sysdma.config = value;
    }
    m50_msi_update_gate(s);
    return true;
}

void m50_sysdma_release(M50State *s)
{
    for (int i = 0; i < M50_SYSDMA_CHANNELS; i++) {
        m50_stall_release(&s->sysdma.channel[i].stall,
                          &s->sysdma.channel[i].stopping);
    }
    m50_soon(&s->sysdma_timer);
}

void m50_sysdma_reset(M50State *s)
{
    timer_del(&s->sysdma_timer);
    memset(&s->sysdma, 0, sizeof(s->sysdma));
    m50_msi_update_gate(s);
}
