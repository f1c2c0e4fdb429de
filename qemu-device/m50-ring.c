/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the host's side of the descriptor rings, and the rules it must
 * keep. Only the ring layout that the vendor uses is known to work.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"

#include "m50.h"
#include "trace-m50.h"

#define ALL_FRESH MAKE_64BIT_MASK(0, M50_DESC_SIZE)

void m50_ring_configure(M50State *s, unsigned n, unsigned reg, uint32_t value)
{
    M50Tile *tile = &s->ipu.tile[n];
    uint64_t ring = M50_RING(n) - M50_DDR + M50_IPU_VIEW_DDR;
    uint32_t loaded = M50_RING_DEPTH << Q_CFG_DEPTH_SHIFT | ring >> 32;

    if (tile->pending) {
        m50_guest_error(s, "ring %u configured while it holds work", n);
    } else if (reg == Q_BASE) {
        tile->q_base = value;
        tile->q_cfg &= ~Q_CFG_SET;
    } else if (!(value & Q_CFG_SET)) {
        tile->q_cfg = value;
    } else if (value != (tile->q_cfg | Q_CFG_SET)) {
        m50_guest_error(s,
                        "ring %u: SET raised in the write that loads "
                        "address and depth",
                        n);
    } else if (tile->q_base != (uint32_t)ring ||
               value != (loaded | Q_CFG_SET)) {
        m50_guest_error(s,
                        "ring %u: Q_BASE 0x%08x, Q_CFG 0x%08x is not the "
                        "known address and depth",
                        n, tile->q_base, value);
    } else {
        tile->q_cfg |= Q_CFG_SET;
    }
}

/* Notes a write to chip memory; a @posted one can be passed by a doorbell. */
void m50_ring_written(M50State *s, uint64_t addr, uint64_t len, bool posted)
{
    uint64_t end = MIN(addr + len, M50_RING(M50_TILES));

    addr = MAX(addr, M50_RING_AREA);
    for (uint64_t part; addr < end; addr += part) {
        unsigned n = (addr - M50_RING_AREA) / M50_RING_SIZE;
        unsigned index = addr % M50_RING_SIZE / M50_DESC_SIZE;
        unsigned byte = addr % M50_DESC_SIZE;
        M50Tile *tile = &s->ipu.tile[n];

        part = MIN(end - addr, M50_DESC_SIZE - byte);
        if ((index - tile->head) % M50_RING_DEPTH < tile->pending) {
            m50_guest_error(s, "ring %u: unfinished descriptor %u overwritten",
                            n, index);
            return;
        }
        tile->slot[index].fresh |= MAKE_64BIT_MASK(byte, part);
        tile->unflushed |= posted;
    }
}

void m50_ring_read_back(M50State *s, uint64_t addr)
{
    if (addr >= M50_RING_AREA && addr < M50_RING(M50_TILES)) {
        s->ipu.tile[(addr - M50_RING_AREA) / M50_RING_SIZE].unflushed = false;
    }
}

static const char *slot_flaw(M50State *s, unsigned n, const M50Slot *slot)
{
    const uint8_t *desc = slot->desc;
    bool both_cores = desc[DESC_TILES] == 0xff && s->core_mask == 3;

    if (slot->fresh != ALL_FRESH) {
        return "was not freshly written";
    }
    if (desc[DESC_IRQ] > 1 || desc[DESC_MODE] > 1 || desc[DESC_RESERVED]) {
        return "is malformed: bad IRQ, MODE or reserved byte";
    }
    if (desc[DESC_MODE] && !lduw_le_p(desc + DESC_LENGTH)) {
        return "is malformed: no LENGTH in cache mode";
    }
    if (desc[DESC_TILES] != M50_TILES_OF(n / M50_CORE_TILES) && !both_cores) {
        return "is malformed: TILES is not this core, or both usable cores";
    }
    return NULL;
}

static const char *doorbell_flaw(M50State *s, M50Tile *tile, uint32_t count)
{
    if (!(tile->q_cfg & Q_CFG_SET)) {
        return "on an unconfigured ring";
    }
    if (tile->nl_mask != TILE_NL_MASK_VALUE ||
        tile->cache_cfg != TILE_CACHE_CFG_VALUE ||
        tile->interleave != TILE_INTERLEAVE_VALUE) {
        return "before NL_MASK, CACHE_CFG and INTERLEAVE were set up";
    }
    if (s->core_mask == BIT(1) && s->sys.core_id) {
        return "before CORE_ID was cleared";
    }
    if (count > Q_PUSH_MAX) {
        return "is wider than 8 bits";
    }
    if (tile->pending + count > M50_RING_DEPTH) {
        return "overfills the ring";
    }
    if (tile->unflushed) {
        return "before the descriptors were read back";
    }
    return NULL;
}

/* A doorbell that breaks a rule is ignored whole. */
void m50_ring_push(M50State *s, unsigned n, uint32_t count)
{
    M50Tile *tile = &s->ipu.tile[n];
    const char *flaw = doorbell_flaw(s, tile, count);

    s->stats.doorbells++;
    trace_m50_doorbell(m50_name(s), n, count, tile->pending);
    if (flaw) {
        m50_guest_error(s, "ring %u: doorbell of %u %s", n, count, flaw);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        unsigned index = (tile->head + tile->pending + i) % M50_RING_DEPTH;
        M50Slot *slot = &tile->slot[index];

        m50_ram_read(&s->ddr, M50_RING(n) - M50_DDR + index * M50_DESC_SIZE,
                     slot->desc, M50_DESC_SIZE);
        flaw = slot_flaw(s, n, slot);
        if (flaw) {
            m50_guest_error(s, "ring %u: descriptor %u %s", n, index, flaw);
            return;
        }
        slot->fresh = 0;
        slot->first = i == 0;
        slot->last = i == count - 1;
    }
    tile->pending += count;
    m50_engine_kick(s, n / M50_CORE_TILES);
}
