/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the host DMA engine (Synopsys HDMA), without list mode.
 */
#include "qemu/osdep.h"
#include "qemu/units.h"

#include "m50.h"
#include "trace-m50.h"

#define REG(ch, offset) ((ch)->reg[(offset) / 4])

/* Channels take turns by the burst, until a slice is used up. */
#define BURST (64 * KiB)
#define SLICE (4 * MiB)

static uint64_t get_pair(M50Channel *ch, unsigned offset)
{
    return deposit64(REG(ch, offset), 32, 32, REG(ch, offset + 4));
}

static void advance_pair(M50Channel *ch, unsigned offset, uint32_t by)
{
    uint64_t value = get_pair(ch, offset) + by;

    REG(ch, offset) = value;
    REG(ch, offset + 4) = value >> 32;
}

static bool running(M50Channel *ch)
{
    return REG(ch, HDMA_STATUS) == HDMA_RUNNING;
}

static bool to_chip(M50State *s, M50Channel *ch)
{
    return (ch - s->channel) % 2;
}

static const char *way(M50State *s, M50Channel *ch)
{
    return to_chip(s, ch) ? "read" : "write";
}

static unsigned number(M50State *s, M50Channel *ch)
{
    return (ch - s->channel) / 2;
}

static uint64_t chip_address(M50State *s, M50Channel *ch)
{
    return get_pair(ch, to_chip(s, ch) ? HDMA_DST : HDMA_SRC);
}

static uint64_t host_address(M50State *s, M50Channel *ch)
{
    return get_pair(ch, to_chip(s, ch) ? HDMA_SRC : HDMA_DST);
}

static bool bus_master(M50State *s)
{
    return pci_get_word(PCI_DEVICE(s)->config + PCI_COMMAND) &
           PCI_COMMAND_MASTER;
}

static void misuse(M50State *s, M50Channel *ch, const char *what)
{
    m50_guest_error(s,
                    "DMA %s channel %u: %s (chip 0x%" PRIx64 ", host 0x%" PRIx64
                    ", %u bytes)",
                    way(s, ch), number(s, ch), what, chip_address(s, ch),
                    host_address(s, ch), REG(ch, HDMA_SIZE));
}

static void finish(M50State *s, M50Channel *ch, uint32_t status)
{
    bool ok = status == HDMA_STOPPED;
    uint32_t cause = ok ? HDMA_INT_STOP : HDMA_INT_ABORT;
    uint32_t enable = ok ? HDMA_SETUP_STOP_MSI : HDMA_SETUP_ABORT_MSI;
    uint64_t address = get_pair(ch, ok ? HDMA_STOP_MSI : HDMA_ABORT_MSI);
    /* INT_SETUP's masks have the positions of the causes. */
    bool silent = (REG(ch, HDMA_INT_STATUS) | REG(ch, HDMA_INT_SETUP)) & cause;

    trace_m50_dma_end(m50_name(s), way(s, ch), number(s, ch),
                      ok ? "stopped" : "aborted", REG(ch, HDMA_SIZE));
    REG(ch, HDMA_STATUS) = status;
    REG(ch, HDMA_INT_STATUS) |= cause;
    if (silent || !(REG(ch, HDMA_INT_SETUP) & enable)) {
        return;
    }
    if (address) {
        m50_msi_send(s, address, REG(ch, HDMA_MSI_DATA));
    } else {
        misuse(s, ch, "MSI enabled with no address");
    }
}

/* Moves one burst and returns its size, or 0 after a bus error. */
static uint32_t move(M50State *s, M50Channel *ch)
{
    /* Host RAM only: a transfer must not reach back into a device. */
    const MemTxAttrs attrs = { .memory = true };
    static uint8_t buf[BURST];
    uint64_t chip = chip_address(s, ch), offset;
    /* End on a page of the chip, so that zeros stay sparse. */
    uint32_t len = MIN(REG(ch, HDMA_SIZE), BURST - chip % BURST);
    M50Ram *ram = m50_memory_find(s, chip, len, &offset);
    bool inbound = to_chip(s, ch);

    if (!bus_master(s)) {
        return 0;
    }
    if (!inbound) {
        m50_ram_read(ram, offset, buf, len);
    }
    if (pci_dma_rw(PCI_DEVICE(s), host_address(s, ch), buf, len,
                   inbound ? DMA_DIRECTION_TO_DEVICE
                           : DMA_DIRECTION_FROM_DEVICE,
                   attrs) != MEMTX_OK) {
        misuse(s, ch, "the host address is not mapped memory");
        return 0;
    }
    if (inbound) {
        m50_ram_write(ram, offset, buf, len);
        m50_ring_written(s, chip, len, false);
    }
    advance_pair(ch, HDMA_SRC, len);
    advance_pair(ch, HDMA_DST, len);
    REG(ch, HDMA_SIZE) -= len;
    s->stats.dma_bytes += len;
    return len;
}

/* Returns the bytes moved. */
static uint32_t step(M50State *s, M50Channel *ch)
{
    uint32_t moved;

    if (!running(ch) || ch->stall == M50_STALL_UNTIL_RESET ||
        ch->stall == M50_STALL_UNTIL_RELEASE) {
        return 0;
    }
    if (ch->stopping) {
        /* Only SIZE tells this from success. */
        s->stats.dma_stops++;
        finish(s, ch, HDMA_STOPPED);
        return 0;
    }
    if (ch->stall == M50_STALL_UNTIL_STOP || ch->unreachable) {
        return 0;
    }
    moved = ch->doomed ? 0 : move(s, ch);
    if (!moved) {
        s->stats.dma_aborts++;
        finish(s, ch, HDMA_ABORTED);
    } else if (!REG(ch, HDMA_SIZE)) {
        s->stats.dma_transfers++;
        finish(s, ch, HDMA_STOPPED);
    }
    return moved;
}

void m50_hdma_run(void *opaque)
{
    M50State *s = opaque;
    uint32_t total = 0, before;

    do {
        before = total;
        for (int i = 0; i < M50_HDMA_CHANNELS; i++) {
            total += step(s, &s->channel[i]);
        }
    } while (total > before && total < SLICE);

    if (total >= SLICE) {
        timer_mod(&s->dma_timer, m50_now() + M50_YIELD_NS);
    }
}

static bool transfer_is_valid(M50State *s, M50Channel *ch)
{
    uint64_t chip = chip_address(s, ch), offset;
    uint32_t size = REG(ch, HDMA_SIZE);

    if (!(REG(ch, HDMA_ENABLE) & 1)) {
        misuse(s, ch, "started while disabled");
    } else if (REG(ch, HDMA_CONTROL) & HDMA_CONTROL_LIST) {
        misuse(s, ch, "list mode is unproven on this chip");
    } else if (!bus_master(s)) {
        misuse(s, ch, "started without bus mastering");
    } else if (!size || size > M50_HDMA_MAX_SIZE) {
        misuse(s, ch, "size out of range");
    } else if (!m50_memory_find(s, chip, size, &offset)) {
        misuse(s, ch, "outside chip memory");
    } else {
        return m50_memory_allowed(s, chip, size, to_chip(s, ch));
    }
    return false;
}

static void start(M50State *s, M50Channel *ch)
{
    trace_m50_dma_start(m50_name(s), way(s, ch), number(s, ch),
                        chip_address(s, ch), host_address(s, ch),
                        REG(ch, HDMA_SIZE));
    ch->stall = M50_STALL_NONE;
    ch->stopping = false;
    ch->unreachable = false;
    ch->doomed =
        !transfer_is_valid(s, ch) || m50_fault_strikes(&s->faults.dma_abort);
    if (!ch->doomed) {
        ch->unreachable =
            !s->dma64 &&
            !m50_within(host_address(s, ch), REG(ch, HDMA_SIZE), 0, 4 * GiB);
        if (m50_fault_strikes(&s->faults.dma_stuck)) {
            ch->stall = s->faults.dma_stall;
        }
    }
    REG(ch, HDMA_STATUS) = HDMA_RUNNING;
    s->stats.dma_started++;
}

static void doorbell(M50State *s, M50Channel *ch, uint32_t value)
{
    if (value == HDMA_DOORBELL_STOP) {
        ch->stopping = true;
    } else if (value != HDMA_DOORBELL_START) {
        misuse(s, ch, "the doorbell is neither start nor stop");
    } else if (running(ch)) {
        misuse(s, ch, "started while running");
    } else {
        start(s, ch);
    }
    m50_soon(&s->dma_timer);
}

static M50Channel *find_channel(M50State *s, hwaddr offset)
{
    hwaddr index = (offset - M50_HDMA_BASE) / M50_HDMA_STRIDE;
    unsigned reg = offset % M50_HDMA_STRIDE;

    if (index >= M50_HDMA_CHANNELS || reg > HDMA_MSI_DATA ||
        (reg > HDMA_QOS && reg < HDMA_STATUS)) {
        return NULL;
    }
    return &s->channel[index];
}

bool m50_hdma_read(M50State *s, hwaddr offset, uint32_t *value)
{
    M50Channel *ch = find_channel(s, offset);

    if (ch) {
        *value = REG(ch, offset % M50_HDMA_STRIDE);
    }
    return ch;
}

bool m50_hdma_write(M50State *s, hwaddr offset, uint32_t value)
{
    M50Channel *ch = find_channel(s, offset);
    unsigned reg = offset % M50_HDMA_STRIDE;

    if (!ch || reg == HDMA_STATUS || reg == HDMA_INT_STATUS) {
        return false;
    }
    if (reg == HDMA_DOORBELL) {
        doorbell(s, ch, value);
    } else if (reg == HDMA_INT_CLEAR) {
        REG(ch, HDMA_INT_STATUS) &= ~value;
    } else if (!running(ch) || reg == HDMA_INT_SETUP ||
               (reg == HDMA_ENABLE && (ch->stopping || (value & 1)))) {
        REG(ch, reg) = value;
    } else {
        misuse(s, ch, "reprogrammed while running");
    }
    return true;
}

void m50_hdma_release(M50State *s)
{
    for (int i = 0; i < M50_HDMA_CHANNELS; i++) {
        m50_stall_release(&s->channel[i].stall, &s->channel[i].stopping);
    }
    m50_soon(&s->dma_timer);
}

unsigned m50_hdma_active(M50State *s)
{
    unsigned count = 0;

    for (int i = 0; i < M50_HDMA_CHANNELS; i++) {
        count += running(&s->channel[i]);
    }
    return count;
}
