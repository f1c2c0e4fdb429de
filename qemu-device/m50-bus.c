/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the BARs, their iATU windows and the chip's internal bus.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qemu/units.h"

#include "m50.h"
#include "trace-m50.h"

/* A bridge's non-prefetchable window, below 4 GiB, has no room for more. */
#define LARGEST_UNPREFETCHABLE (64 * MiB)

static bool is_register_access(M50State *s, uint64_t addr, unsigned size)
{
    if (size != 4 || addr % 4) {
        m50_guest_error(s,
                        "%u-byte access to 0x%" PRIx64
                        ", but registers take aligned 32-bit accesses",
                        size, addr);
        return false;
    }
    return true;
}

static uint64_t chip_read(M50State *s, uint64_t addr, unsigned size)
{
    uint64_t offset;
    M50Ram *ram = m50_memory_find(s, addr, size, &offset);
    uint32_t value = UINT32_MAX;

    if (ram) {
        uint8_t bytes[8] = { 0 };

        if (!m50_memory_allowed(s, addr, size, false)) {
            return UINT64_MAX;
        }
        m50_ram_read(ram, offset, bytes, size);
        m50_ring_read_back(s, addr);
        return ldq_le_p(bytes);
    }
    if (!is_register_access(s, addr, size)) {
        return UINT64_MAX;
    }
    if (m50_ctc_read(s, addr, &value)) {
        return m50_read_fails(s, &s->faults.link_ones) ? UINT32_MAX : value;
    }
    if (!m50_ipu_read(s, addr, &value) && !m50_system_read(s, addr, &value) &&
        !m50_msi_read(s, addr, &value) && !m50_sysdma_read(s, addr, &value)) {
        m50_guest_error(s, "read of unmapped chip address 0x%" PRIx64, addr);
    }
    return value;
}

static void chip_write(M50State *s, uint64_t addr, uint64_t value,
                       unsigned size)
{
    uint64_t offset;
    M50Ram *ram = m50_memory_find(s, addr, size, &offset);

    if (ram) {
        uint64_t bytes = cpu_to_le64(value);

        if (m50_memory_allowed(s, addr, size, true)) {
            m50_ram_write(ram, offset, &bytes, size);
            m50_ring_written(s, addr, size, true);
        }
    } else if (m50_sysdma_decodes(addr)) {
        if (!m50_sysdma_write(s, addr, value, size)) {
            m50_guest_error(s,
                            "system DMA takes no %u-byte write at 0x%" PRIx64,
                            size, addr);
        }
    } else if (is_register_access(s, addr, size) &&
               !m50_ipu_write(s, addr, value) &&
               !m50_system_write(s, addr, value) &&
               !m50_msi_write(s, addr, value) &&
               !m50_ctc_write(s, addr, value)) {
        m50_guest_error(
            s, "write to unmapped or read-only chip address 0x%" PRIx64, addr);
    }
}

/*
 * A CPU that had already looked up the BAR gets here even if a reset has
 * unmapped it since. Its access must end as any later one does: in a master
 * abort.
 */
static bool decodes(M50State *s)
{
    return pci_get_word(PCI_DEVICE(s)->config + PCI_COMMAND) &
           PCI_COMMAND_MEMORY;
}

static bool window_passes(M50BarWindow *w, hwaddr offset)
{
    M50State *s = w->chip;

    if (!decodes(s)) {
        return false;
    }
    if (!(w->ctrl2 & IATU_ENABLE)) {
        m50_guest_error(
            s, "access to BAR%u + 0x%" HWADDR_PRIx " through a closed window",
            w->bar, offset);
        return false;
    }
    if (!w->settled) {
        m50_guest_error(s, "BAR%u used before its CTRL2 was read back", w->bar);
        return false;
    }
    return m50_firmware_takes_window(s, w->target + offset) &&
           !(w->bar == 2 && s->bar2_dead);
}

static uint64_t window_read(void *opaque, hwaddr offset, unsigned size)
{
    M50BarWindow *w = opaque;
    uint64_t addr = w->target + offset, value = UINT64_MAX;

    w->chip->stats.mmio_reads++;
    w->chip->stats.mmio_bytes += size;
    w->chip->stats.dead_reads += !decodes(w->chip);
    if (window_passes(w, offset)) {
        value = chip_read(w->chip, addr, size);
    }
    trace_m50_window_read(m50_name(w->chip), w->bar, addr, size,
                          extract64(value, 0, 8 * size));
    return value;
}

static void window_write(void *opaque, hwaddr offset, uint64_t value,
                         unsigned size)
{
    M50BarWindow *w = opaque;

    w->chip->stats.mmio_writes++;
    w->chip->stats.mmio_bytes += size;
    trace_m50_window_write(m50_name(w->chip), w->bar, w->target + offset, size,
                           value);
    if (window_passes(w, offset)) {
        chip_write(w->chip, w->target + offset, value, size);
    }
}

static M50BarWindow *iatu_find(M50State *s, hwaddr offset)
{
    for (int i = 0; i < ARRAY_SIZE(s->window); i++) {
        if ((offset & ~0xffull) == M50_IATU_INBOUND(s->window[i].bar)) {
            return &s->window[i];
        }
    }
    return NULL;
}

static bool iatu_read(M50State *s, hwaddr offset, uint32_t *value)
{
    M50BarWindow *w = iatu_find(s, offset);

    if (!w) {
        return false;
    }
    switch (offset & 0xff) {
    case IATU_CTRL1:
        *value = 0;
        return true;
    case IATU_CTRL2:
        w->settled = true;
        *value = w->ctrl2;
        return true;
    case IATU_TARGET_LO:
        *value = w->target;
        return true;
    case IATU_TARGET_HI:
        *value = w->target >> 32;
        return true;
    default:
        return false;
    }
}

static void iatu_control(M50State *s, M50BarWindow *w, uint32_t value)
{
    if (value & IATU_ENABLE) {
        if (value !=
            (IATU_ENABLE | IATU_MATCH_BAR | w->bar << IATU_BAR_SHIFT)) {
            m50_guest_error(s, "CTRL2 0x%08x does not match BAR%u", value,
                            w->bar);
            return;
        }
        if (w->target % w->size) {
            m50_guest_error(s,
                            "BAR%u target 0x%" PRIx64
                            " is not a multiple of the BAR's size",
                            w->bar, w->target);
            return;
        }
        s->stats.window_moves++;
        trace_m50_window_open(m50_name(s), w->bar, w->target);
    } else {
        trace_m50_window_close(m50_name(s), w->bar);
    }
    w->ctrl2 = value;
    w->settled = false;
}

static bool iatu_write(M50State *s, hwaddr offset, uint32_t value)
{
    M50BarWindow *w = iatu_find(s, offset);
    unsigned reg = offset & 0xff;

    if (!w) {
        return false;
    }
    switch (reg) {
    case IATU_CTRL1:
        if (value) {
            m50_guest_error(s, "BAR%u CTRL1 is 0x%x, not 0", w->bar, value);
        }
        return true;
    case IATU_CTRL2:
        iatu_control(s, w, value);
        return true;
    case IATU_TARGET_LO:
    case IATU_TARGET_HI:
        if (w->ctrl2 & IATU_ENABLE) {
            m50_guest_error(s, "BAR%u target changed while the window is open",
                            w->bar);
        } else {
            w->target =
                deposit64(w->target, reg == IATU_TARGET_HI ? 32 : 0, 32, value);
        }
        return true;
    default:
        return false;
    }
}

static uint64_t bar4_read(void *opaque, hwaddr offset, unsigned size)
{
    M50State *s = opaque;
    uint32_t value = UINT32_MAX;

    s->stats.mmio_reads++;
    s->stats.mmio_bytes += size;
    s->stats.dead_reads += !decodes(s);
    if (!decodes(s) || !is_register_access(s, offset, size) ||
        !m50_firmware_takes_access(s)) {
        return UINT64_MAX;
    }
    if (m50_hdma_read(s, offset, &value)) {
        return m50_read_fails(s, &s->faults.dma_ones) ? UINT32_MAX : value;
    }
    if (!iatu_read(s, offset, &value) && !m50_mailbox_read(s, offset, &value)) {
        m50_guest_error(s, "read of unmapped BAR4 + 0x%" HWADDR_PRIx, offset);
    }
    return value;
}

static void bar4_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    M50State *s = opaque;

    s->stats.mmio_writes++;
    s->stats.mmio_bytes += size;
    if (decodes(s) && is_register_access(s, offset, size) &&
        m50_firmware_takes_access(s) && !iatu_write(s, offset, value) &&
        !m50_hdma_write(s, offset, value) &&
        !m50_mailbox_write(s, offset, value)) {
        m50_guest_error(
            s, "write to unmapped or read-only BAR4 + 0x%" HWADDR_PRIx, offset);
    }
}

static uint64_t abort_read(void *opaque, hwaddr offset, unsigned size)
{
    M50State *s = opaque;

    s->stats.dead_reads++;
    return UINT64_MAX;
}

static void abort_write(void *opaque, hwaddr offset, uint64_t value,
                        unsigned size)
{
}

/* Every access arrives whole, so that it is counted once and can be judged. */
#define M50_OPS(reader, writer)                                                \
    {                                                                          \
        .read = (reader), .write = (writer),                                   \
        .endianness = DEVICE_LITTLE_ENDIAN,                                    \
        .valid = { .min_access_size = 1,                                       \
                   .max_access_size = 8,                                       \
                   .unaligned = 1 },                                           \
        .impl = { .min_access_size = 1,                                        \
                  .max_access_size = 8,                                        \
                  .unaligned = 1 },                                            \
    }

static const MemoryRegionOps window_ops = M50_OPS(window_read, window_write);
static const MemoryRegionOps bar4_ops = M50_OPS(bar4_read, bar4_write);
static const MemoryRegionOps abort_ops = M50_OPS(abort_read, abort_write);

static void register_bar(M50State *s, unsigned bar, MemoryRegion *mr)
{
    uint8_t type = PCI_BASE_ADDRESS_SPACE_MEMORY | PCI_BASE_ADDRESS_MEM_TYPE_64;

    if (memory_region_size(mr) > LARGEST_UNPREFETCHABLE) {
        type |= PCI_BASE_ADDRESS_MEM_PREFETCH;
    }
    pci_register_bar(PCI_DEVICE(s), bar, type, mr);
}

void m50_bus_init(M50State *s)
{
    for (int i = 0; i < ARRAY_SIZE(s->window); i++) {
        M50BarWindow *w = &s->window[i];

        w->chip = s;
        w->bar = 2 * i;
        memory_region_init_io(&w->mr, OBJECT(s), &window_ops, w,
                              i ? "m50-bar2" : "m50-bar0", w->size);
        register_bar(s, w->bar, &w->mr);
    }
    memory_region_init_io(&s->bar4, OBJECT(s), &bar4_ops, s, "m50-bar4",
                          s->bar4_size);
    register_bar(s, 4, &s->bar4);

    /*
     * A reset unmaps the BARs. A read that nobody claims gives all ones on
     * PCI, which is how a driver notices, but zeros in QEMU.
     */
    memory_region_init_io(&s->master_abort, OBJECT(s), &abort_ops, s,
                          "m50-master-abort", UINT64_MAX);
    memory_region_add_subregion_overlap(pci_address_space(PCI_DEVICE(s)), 0,
                                        &s->master_abort, -1);
}

void m50_bus_exit(M50State *s)
{
    memory_region_del_subregion(pci_address_space(PCI_DEVICE(s)),
                                &s->master_abort);
}

void m50_bus_reset(M50State *s)
{
    for (int i = 0; i < ARRAY_SIZE(s->window); i++) {
        s->window[i].ctrl2 = 0;
        s->window[i].target = 0;
    }
}
