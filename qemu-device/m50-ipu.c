/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the IPU's registers.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"

#include "m50.h"

#define CLOCK_MHZ 1400

/* The fields of the error and debug registers are the model's own. */
static uint32_t diagnostic(M50State *s, uint32_t value)
{
    return s->error_fields ? value : 0;
}

static uint32_t queue_pointers(const M50Tile *tile)
{
    return (tile->head + tile->pending) % M50_RING_DEPTH |
           tile->head << Q_PTR_READ_SHIFT |
           (tile->pending == M50_RING_DEPTH ? Q_PTR_FULL : 0) |
           (tile->pending ? 0 : Q_PTR_EMPTY) | (tile->done ? Q_PTR_DONE : 0);
}

static uint32_t queue_read(M50State *s, unsigned n, unsigned reg)
{
    M50Tile *tile = &s->ipu.tile[n];
    uint32_t working = extract32(s->ipu.busy, n, 1);
    bool cycling = tile->dbg_cfg & Q_DBG_CYCLES;

    switch (reg) {
    case Q_BASE:
        return tile->q_base;
    case Q_CFG:
        return tile->q_cfg;
    case Q_PTR:
        return queue_pointers(tile);
    case Q_DBG_CFG:
        return diagnostic(s, tile->dbg_cfg | (cycling ? Q_DBG_CYCLING : 0));
    case Q_DBG_STATE:
        return diagnostic(s, MIN(tile->pending - working, 0xff) | working << 8);
    case Q_DBG_COUNT:
        return diagnostic(s, deposit32(tile->launched, 16, 16, tile->finished));
    case Q_DBG_GLOBAL:
        return diagnostic(s, !cycling ? 0
                                      : muldiv64(m50_now() - tile->cycles_since,
                                                 CLOCK_MHZ, SCALE_US));
    default:
        return 0;
    }
}

static bool queue_write(M50State *s, unsigned n, unsigned reg, uint32_t value)
{
    M50Tile *tile = &s->ipu.tile[n];

    switch (reg) {
    case Q_BASE:
    case Q_CFG:
        m50_ring_configure(s, n, reg, value);
        return true;
    case Q_PUSH:
        m50_ring_push(s, n, value);
        return true;
    case Q_PTR:
        if (value & Q_PTR_DONE) {
            tile->done = false;
        }
        return true;
    case Q_DBG_CFG:
        if (value & Q_DBG_CLEAR) {
            tile->launched = tile->finished = 0;
        }
        if ((value & Q_DBG_CLEAR) || !(tile->dbg_cfg & Q_DBG_CYCLES)) {
            tile->cycles_since = m50_now();
        }
        tile->dbg_cfg = value & (Q_DBG_KERNELS | Q_DBG_CYCLES);
        return true;
    default:
        return false;
    }
}

static uint32_t *tile_setting(M50Tile *tile, unsigned reg)
{
    switch (reg) {
    case TILE_NL_MASK:
        return &tile->nl_mask;
    case TILE_INTERLEAVE:
        return &tile->interleave;
    case TILE_CACHE_CFG:
        return &tile->cache_cfg;
    default:
        return NULL;
    }
}

static bool tile_read(M50State *s, unsigned n, unsigned reg, uint32_t *value)
{
    M50Tile *tile = &s->ipu.tile[n];
    uint32_t *setting = tile_setting(tile, reg);

    if (setting) {
        *value = *setting;
        return true;
    }
    switch (reg) {
    case TILE_ERR:
        *value = diagnostic(s, tile->error);
        return true;
    case TILE_TE_ERR:
    case TILE_NL_ERR:
    case TILE_BUS_ERR:
    case TILE_BOOT_ERR:
    case TILE_ICACHE_ERR:
        *value = 0;
        return true;
    }
    for (int i = 0; i < TILE_UNITS; i++) {
        if (reg == TILE_RV_PC(i)) {
            uint32_t code = ldl_le_p(tile->slot[tile->head].desc + DESC_CODE);

            *value = diagnostic(s, s->ipu.busy & BIT(n) ? code : 0);
            return true;
        }
        if (reg == TILE_VP_ERR0(i) || reg == TILE_VP_ERR1(i) ||
            reg == TILE_RV_INFO(i) || reg == TILE_RV_ERR(i)) {
            *value = 0;
            return true;
        }
    }
    return false;
}

static bool core_read(M50State *s, M50Core *core, unsigned reg, uint32_t *value)
{
    switch (reg) {
    case CORE_ERR_INFO:
    case CORE_ERR:
        *value = diagnostic(s, core->error);
        return true;
    case CORE_ERR_MASK:
        *value = core->error_mask;
        return true;
    case CORE_ERR_CLEAR:
    case CORE_LOAD0_ERR:
    case CORE_LOAD1_ERR:
    case CORE_STORE_ERR:
    case CORE_RESIZER_ERR:
    case CORE_BUS_ERR:
    case CORE_NODE_ERR:
        *value = 0;
        return true;
    default:
        return false;
    }
}

static bool core_write(M50Core *core, unsigned reg, uint32_t value)
{
    switch (reg) {
    case CORE_ERR_MASK:
        core->error_mask = value;
        return true;
    case CORE_ERR_CLEAR:
        core->error &= ~value;
        return true;
    default:
        return false;
    }
}

/* Whether the host can reach a core's registers and SPM. Logs why not. */
bool m50_ipu_reachable(M50State *s, unsigned core, uint64_t addr)
{
    if (!(s->core_mask & BIT(core))) {
        m50_guest_error(s, "access to 0x%" PRIx64 " in fused-off core %u", addr,
                        core);
        return false;
    }
    if (s->sys.niu_off || s->sys.niu_want_off) {
        m50_guest_error(s, "access to 0x%" PRIx64 " in the disconnected IPU",
                        addr);
        return false;
    }
    s->ipu_touched = m50_now();
    return true;
}

typedef struct Place {
    enum { IN_CORE, IN_TILE, IN_QUEUE } kind;
    unsigned core, tile, reg;
} Place;

static bool locate(uint64_t addr, Place *p)
{
    unsigned reg = addr % M50_CORE_STRIDE;

    if (!m50_within(addr, 4, M50_CORE_BASE, M50_CORES * M50_CORE_STRIDE)) {
        return false;
    }
    p->core = (addr - M50_CORE_BASE) / M50_CORE_STRIDE;
    p->tile = p->core * M50_CORE_TILES;
    if (reg < M50_CORE_TILES * CORE_TILE_STRIDE) {
        p->kind = IN_TILE;
        p->tile += reg / CORE_TILE_STRIDE;
        p->reg = reg % CORE_TILE_STRIDE;
    } else if (reg - CORE_QUEUES < M50_CORE_TILES * CORE_QUEUE_STRIDE) {
        p->kind = IN_QUEUE;
        p->tile += (reg - CORE_QUEUES) / CORE_QUEUE_STRIDE;
        p->reg = reg % CORE_QUEUE_STRIDE;
    } else {
        p->kind = IN_CORE;
        p->reg = reg;
    }
    return true;
}

bool m50_ipu_read(M50State *s, uint64_t addr, uint32_t *value)
{
    Place p;

    if (!locate(addr, &p)) {
        return false;
    }
    if (!m50_ipu_reachable(s, p.core, addr) ||
        m50_read_fails(s, &s->faults.ipu_ones)) {
        return true;
    }
    switch (p.kind) {
    case IN_QUEUE:
        *value = queue_read(s, p.tile, p.reg);
        return true;
    case IN_TILE:
        return tile_read(s, p.tile, p.reg, value);
    default:
        return core_read(s, &s->ipu.core[p.core], p.reg, value);
    }
}

bool m50_ipu_write(M50State *s, uint64_t addr, uint32_t value)
{
    uint32_t *setting;
    Place p;

    if (!locate(addr, &p)) {
        return false;
    }
    if (!m50_ipu_reachable(s, p.core, addr)) {
        return true;
    }
    if (s->sys.ipu_resetting) {
        m50_guest_error(
            s, "write to 0x%" PRIx64 " before the IPU reset had ended", addr);
        return true;
    }
    switch (p.kind) {
    case IN_QUEUE:
        return queue_write(s, p.tile, p.reg, value);
    case IN_TILE:
        setting = tile_setting(&s->ipu.tile[p.tile], p.reg);
        if (setting) {
            *setting = value;
        }
        return setting;
    default:
        return core_write(&s->ipu.core[p.core], p.reg, value);
    }
}
