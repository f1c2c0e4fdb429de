/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: one chip's CTC registers, and the order of a block's start-up.
 *
 * m50-link.c has what lies between two chips.
 */
#include "qemu/osdep.h"

#include "m50.h"

/* Stands for the bits whose meaning is unknown, which a write must preserve. */
#define UNKNOWN_BITS    0x40000000
#define NIU_OTHER_PORTS 0x15

/* Follows no chip's id, and is followed by none */
#define NO_CHIP_ID 0xaaaa

#define BOTH(lane0_bit) ((lane0_bit)*3)

static bool all(uint32_t value, uint32_t bits)
{
    return (value & bits) == bits;
}

static bool poll_bit(M50Status *status, bool due)
{
    status->up = due && status->polled;
    status->polled = due;
    return status->up;
}

static void keep_if(M50Status *status, bool due)
{
    status->up &= due;
    status->polled &= due;
}

static void reset_mac(M50CtcBlock *b, unsigned block, unsigned lane)
{
    b->control[lane] = block < CTC_SIDE_BLOCKS ? MAC_ENDPOINT : 0;
}

static void reset_block(M50State *s, unsigned block)
{
    M50CtcBlock *b = &s->ctc.block[block];

    *b = (M50CtcBlock){
        .crg = CRG_PHY_RESET,
        .low_power = LOW_POWER_ALL,
        .sram = SRAM_BYPASS,
    };
    for (unsigned lane = 0; lane < CTC_BLOCK_LANES; lane++) {
        reset_mac(b, block, lane);
    }
}

void m50_ctc_reset(M50State *s)
{
    s->ctc = (M50Ctc){ .chip_id = NO_CHIP_ID, .run = CTC_RUN_ALL };
    for (unsigned block = 0; block < CTC_BLOCKS; block++) {
        reset_block(s, block);
    }
    m50_link_update(s);
}

static bool has_power(const M50CtcBlock *b)
{
    return b->power && !b->low_power;
}

static bool sram_starts(M50State *s, unsigned block)
{
    const M50CtcBlock *b = &s->ctc.block[block];

    return b->pma_on.up && !(b->sram & SRAM_BYPASS) &&
           (b->crg & (CRG_PHY_RESET | CRG_PERST_OFF)) == CRG_PERST_OFF &&
           (s->side[block / CTC_SIDE_BLOCKS].wired || s->ctc_idle_clock);
}

static bool phy_starts(const M50CtcBlock *b, unsigned lane)
{
    return b->sram_done.up && (b->sram & SRAM_LOADED) &&
           (b->crg & CRG_PIPE_RUN << lane);
}

static bool mac_runs(const M50CtcBlock *b, unsigned lane)
{
    return b->phy_ready[lane].up &&
           all(b->crg, (CRG_MAC_RUN | CRG_PIPE_CLOCK) << lane);
}

/* Takes back each stage of the start-up that has lost what it rests on. */
static void settle(M50State *s, unsigned block)
{
    M50CtcBlock *b = &s->ctc.block[block];

    keep_if(&b->pma_on, has_power(b));
    keep_if(&b->sram_done, sram_starts(s, block));
    for (unsigned lane = 0; lane < CTC_BLOCK_LANES; lane++) {
        keep_if(&b->phy_ready[lane], phy_starts(b, lane));
        if (!(b->crg & CRG_MAC_REGS_RUN << lane)) {
            reset_mac(b, block, lane);
        }
    }
}

/* The lanes of a side that look for a partner, and which are endpoints */
uint8_t m50_ctc_lanes(M50State *s, M50SideId side, uint8_t *endpoints)
{
    uint8_t lanes = 0;

    *endpoints = 0;
    for (unsigned n = 0; n < CTC_SIDE_LANES; n++) {
        unsigned block = side * CTC_SIDE_BLOCKS + n / CTC_BLOCK_LANES;
        unsigned lane = n % CTC_BLOCK_LANES;
        const M50CtcBlock *b = &s->ctc.block[block];

        if (mac_runs(b, lane) && (b->control[lane] & MAC_LTSSM_ENABLE) &&
            all(s->ctc.run, CTC_RUN_CONTROLLERS(block)) &&
            (s->ctc.clocks & CTC_CLOCK(block)) && s->ctc.connected.up) {
            lanes |= BIT(n);
        }
        *endpoints |= (b->control[lane] & MAC_ENDPOINT) << n;
    }
    return lanes;
}

static bool in_order(M50State *s, bool ok, const char *mistake)
{
    if (!ok) {
        m50_guest_error(s, "CTC: %s", mistake);
    }
    return ok;
}

/* Whether a write changes only the @known bits. Logs why not. */
static bool preserves(M50State *s, uint64_t addr, uint32_t value,
                      uint32_t known)
{
    if ((value & ~known) != UNKNOWN_BITS) {
        m50_guest_error(s,
                        "CTC: write of 0x%08x to 0x%" PRIx64
                        " changes bits of unknown meaning",
                        value, addr);
        return false;
    }
    return true;
}

static void write_crg(M50State *s, M50CtcBlock *b, uint32_t value)
{
    uint32_t set = value & ~b->crg, cleared = b->crg & ~value;
    bool phy_ready = true;

    for (unsigned lane = 0; lane < CTC_BLOCK_LANES; lane++) {
        phy_ready &= !(set & CRG_MAC_RUN << lane) || b->phy_ready[lane].up;
    }
    if (in_order(s,
                 !(cleared & CRG_PHY_RESET) ||
                     (b->pma_on.up && !(b->sram & SRAM_BYPASS)),
                 "PHY released before PMA power, or with its SRAM bypassed") &&
        in_order(s, !(set & CRG_PERST_OFF) || !(b->crg & CRG_PHY_RESET),
                 "PERST released before the PHY") &&
        in_order(s, !(set & BOTH(CRG_PIPE_RUN)) || (b->sram & SRAM_LOADED),
                 "lane released before the SRAM was loaded") &&
        in_order(s, phy_ready, "MAC released before PhyStatus fell")) {
        b->crg = value;
    }
}

static void write_low_power(M50State *s, M50CtcBlock *b, uint32_t value)
{
    /* The only way up is 7, 3, 1, 0. */
    if (!(b->low_power & ~value) ||
        (in_order(s, b->power, "PHY powered before VPH was selected") &&
         in_order(s, value == b->low_power >> 1,
                  "LOW_POWER_CTRL not cleared in the order 2, 1, 0"))) {
        b->low_power = value;
    }
}

static void write_sram(M50State *s, M50CtcBlock *b, uint32_t value)
{
    if (in_order(s, !(value & ~b->sram & SRAM_LOADED) || b->sram_done.up,
                 "SRAM declared loaded before it was initialised")) {
        b->sram = value;
    }
}

static void write_control(M50State *s, M50CtcBlock *b, unsigned lane,
                          uint32_t value)
{
    uint32_t changed = value ^ b->control[lane];

    if (in_order(s, b->crg & CRG_MAC_REGS_RUN << lane,
                 "write to a MAC whose registers are in reset") &&
        in_order(s,
                 !(changed & MAC_ENDPOINT) ||
                     !((value | b->control[lane]) & MAC_LTSSM_ENABLE),
                 "port role changed with the LTSSM enabled") &&
        in_order(s, !(changed & value & MAC_LTSSM_ENABLE) || mac_runs(b, lane),
                 "LTSSM enabled before the MAC and its clock")) {
        b->control[lane] = value;
    }
}

static void send_word(M50State *s, M50SideId side, uint32_t value)
{
    M50State *peer = s->side[side].peer;

    if (value >> 16 != MAILBOX_VALID >> 16) {
        m50_guest_error(s, "CTC: mailbox word 0x%08x is not 0x1xxxx", value);
    } else if (m50_link_lanes(s, side) & BIT(0)) {
        peer->ctc.mailbox[!side] = value;
    }
}

/* Whether the host can reach a block's registers. Logs why not. */
static bool reachable(M50State *s, unsigned block, unsigned reg)
{
    uint32_t run = reg < CTC_MAILBOX_SEND ? CTC_RUN_PHY(block)
                                          : CTC_RUN_CONTROLLERS(block);

    return in_order(s, s->ctc.clocks & CTC_CLOCK(block),
                    "access to a block whose clock is off") &&
           in_order(s, s->ctc.connected.up,
                    "access to a block before the NIU is connected") &&
           in_order(s, all(s->ctc.run, run), "access to a block in reset");
}

static bool is_mailbox(unsigned block, unsigned reg, unsigned which)
{
    return block % CTC_SIDE_BLOCKS == 0 && reg == which;
}

static bool mac_read(M50State *s, unsigned block, unsigned lane, unsigned reg,
                     uint32_t *value)
{
    M50CtcBlock *b = &s->ctc.block[block];
    unsigned state =
        m50_link_ltssm(s, block / CTC_SIDE_BLOCKS,
                       lane + block % CTC_SIDE_BLOCKS * CTC_BLOCK_LANES);

    switch (reg) {
    case MAC_CONTROL0:
        *value = UNKNOWN_BITS | b->control[lane];
        return true;
    case MAC_STATUS0:
        *value = UNKNOWN_BITS | (state == LTSSM_L0 ? MAC_LINK_UP : 0);
        if (!poll_bit(&b->phy_ready[lane], phy_starts(b, lane))) {
            *value |= MAC_PHY_BUSY;
        }
        return true;
    case MAC_STATUS1:
        *value = UNKNOWN_BITS | state;
        return true;
    default:
        return false;
    }
}

static bool block_read(M50State *s, unsigned block, unsigned reg,
                       uint32_t *value)
{
    M50CtcBlock *b = &s->ctc.block[block];

    switch (reg) {
    case CTC_CRG:
        *value = UNKNOWN_BITS | b->crg;
        return true;
    case CTC_LOW_POWER:
        *value = UNKNOWN_BITS | b->low_power;
        return true;
    case CTC_POWER:
        *value = UNKNOWN_BITS | b->power |
                 (poll_bit(&b->pma_on, has_power(b)) ? POWER_PMA_ON : 0);
        return true;
    case CTC_SRAM:
        *value = UNKNOWN_BITS | b->sram;
        if (poll_bit(&b->sram_done, sram_starts(s, block))) {
            *value |= SRAM_INIT_DONE;
        }
        return true;
    case CTC_MAC(0)... CTC_MAC(CTC_BLOCK_LANES) - 1:
        return mac_read(s, block, reg >= CTC_MAC(1), reg % CTC_MAC(0), value);
    }
    if (is_mailbox(block, reg, CTC_MAILBOX_RECEIVE)) {
        *value = s->ctc.mailbox[block / CTC_SIDE_BLOCKS];
        return true;
    }
    return false;
}

static bool block_write(M50State *s, uint64_t addr, unsigned block,
                        unsigned reg, uint32_t value)
{
    const uint32_t sram_bits = SRAM_BYPASS | SRAM_LOADED;
    const uint32_t mac_bits = MAC_ENDPOINT | MAC_LTSSM_ENABLE;
    M50CtcBlock *b = &s->ctc.block[block];

    switch (reg) {
    case CTC_CRG:
        if (preserves(s, addr, value, CRG_ALL)) {
            write_crg(s, b, value & CRG_ALL);
        }
        return true;
    case CTC_LOW_POWER:
        if (preserves(s, addr, value, LOW_POWER_ALL)) {
            write_low_power(s, b, value & LOW_POWER_ALL);
        }
        return true;
    case CTC_POWER:
        if (preserves(s, addr, value, POWER_VPH_1V5 | POWER_PMA_ON)) {
            b->power = value & POWER_VPH_1V5;
        }
        return true;
    case CTC_SRAM:
        if (preserves(s, addr, value, sram_bits | SRAM_INIT_DONE)) {
            write_sram(s, b, value & sram_bits);
        }
        return true;
    case CTC_MAC(0) + MAC_CONTROL0:
    case CTC_MAC(1) + MAC_CONTROL0:
        if (preserves(s, addr, value, mac_bits)) {
            write_control(s, b, reg >= CTC_MAC(1), value & mac_bits);
        }
        return true;
    }
    if (is_mailbox(block, reg, CTC_MAILBOX_SEND)) {
        send_word(s, block / CTC_SIDE_BLOCKS, value);
        return true;
    }
    return false;
}

static void write_soft_reset(M50State *s, uint32_t run)
{
    s->stats.ctc_phy_resets += !!(s->ctc.run & ~run & CTC_RUN_PHYS);
    s->ctc.run = run;
    for (unsigned block = 0; block < CTC_BLOCKS; block++) {
        if (!(run & CTC_RUN_PHY(block))) {
            reset_block(s, block);
        }
        if (block % CTC_SIDE_BLOCKS == 0 &&
            !all(run, CTC_RUN_CONTROLLERS(block))) {
            s->ctc.mailbox[block / CTC_SIDE_BLOCKS] = 0;
        }
    }
}

static bool always_on_write(M50State *s, uint64_t addr, uint32_t value)
{
    switch (addr) {
    case CTC_CHIP_ID:
        s->ctc.chip_id = value;
        return true;
    case CTC_SOFT_RESET:
        if (preserves(s, addr, value, CTC_RUN_ALL)) {
            write_soft_reset(s, value & CTC_RUN_ALL);
        }
        return true;
    case CTC_CLOCKS:
        if (preserves(s, addr, value, CTC_CLOCK_ALL)) {
            s->ctc.clocks = value & CTC_CLOCK_ALL;
        }
        return true;
    case CTC_NIU_CTRL:
        if (preserves(s, addr, value, CTC_NIU_CONNECT)) {
            s->ctc.niu = value & CTC_NIU_CONNECT;
            keep_if(&s->ctc.connected, s->ctc.niu == CTC_NIU_CONNECT);
        }
        return true;
    default:
        return false;
    }
}

static bool locate(uint64_t addr, unsigned *block, unsigned *reg)
{
    *block = (addr - CTC_BASE) / CTC_STRIDE;
    *reg = addr % CTC_STRIDE;
    return m50_within(addr, 4, CTC_BASE, CTC_BLOCKS * CTC_STRIDE);
}

bool m50_ctc_read(M50State *s, uint64_t addr, uint32_t *value)
{
    unsigned block, reg;

    switch (addr) {
    case CTC_SOFT_RESET:
        *value = UNKNOWN_BITS | s->ctc.run;
        return true;
    case CTC_CLOCKS:
        *value = UNKNOWN_BITS | s->ctc.clocks;
        return true;
    case CTC_NIU_CTRL:
        *value = UNKNOWN_BITS | s->ctc.niu;
        return true;
    case CTC_NIU_STATUS:
        *value = NIU_OTHER_PORTS;
        if (!poll_bit(&s->ctc.connected, s->ctc.niu == CTC_NIU_CONNECT)) {
            *value |= CTC_NIU_OFF & CTC_NIU_CONNECT;
        }
        return true;
    }
    return locate(addr, &block, &reg) &&
           (!reachable(s, block, reg) || block_read(s, block, reg, value));
}

bool m50_ctc_write(M50State *s, uint64_t addr, uint32_t value)
{
    unsigned block, reg;

    if (locate(addr, &block, &reg)) {
        if (reachable(s, block, reg) &&
            !block_write(s, addr, block, reg, value)) {
            return false;
        }
        settle(s, block);
    } else if (!always_on_write(s, addr, value)) {
        return false;
    }
    m50_link_update(s);
    return true;
}
