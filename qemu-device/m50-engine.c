/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: takes kernels from the rings and runs them on the tiles.
 *
 * A kernel starts on all of its tiles at once. Each tile then waits for its own
 * due time, computes its share of the output and advances its read pointer.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qemu/host-utils.h"
#include "qemu/units.h"

#include "m50.h"

/* Work for one turn of the main loop, in units of M50Kernel.cost */
#define SLICE     1000000
#define TILE_COST 250

/* Bytes of untouched memory that a core may populate in one turn */
#define FILL_SLICE (1 * MiB)

/* Host timers are late by more than this, so shorter waits are polled. */
#define SHORT_NS (20 * SCALE_US)

typedef struct Fetch {
    M50State *s;
    unsigned core;
    int64_t *fill;
    bool incomplete;
} Fetch;

static void *lookup(void *opaque, uint64_t addr, uint64_t len)
{
    Fetch *fetch = opaque;
    M50Ram *ram = &fetch->s->ddr;
    uint64_t base = M50_IPU_VIEW_DDR;

    if (addr < base) {
        ram = &fetch->s->spm[fetch->core];
        base = M50_IPU_VIEW_SPM;
    }
    if (!m50_within(addr, len, base, ram->size)) {
        return NULL;
    }
    if (!m50_ram_populate(ram, addr - base, len, fetch->fill)) {
        fetch->incomplete = true;
        return NULL;
    }
    return ram->host + (addr - base);
}

static M50Slot *head(M50State *s, unsigned n)
{
    return &s->ipu.tile[n].slot[s->ipu.tile[n].head];
}

static uint64_t desc_address(const uint8_t *desc, unsigned field)
{
    return extract64(ldq_le_p(desc + field), 0, DESC_ADDRESS_BITS);
}

static bool core_is_ready(M50State *s, unsigned core)
{
    for (unsigned i = 0; i < M50_CORE_TILES; i++) {
        if (!s->ipu.tile[core * M50_CORE_TILES + i].pending) {
            return false;
        }
    }
    return !s->ipu.core[core].barrier;
}

/* The tiles of the kernel that @core can start now, or 0 */
static uint8_t next_launch(M50State *s, unsigned core)
{
    unsigned other = !core;
    uint8_t tiles = head(s, core * M50_CORE_TILES)->desc[DESC_TILES];

    if (!core_is_ready(s, core)) {
        return 0;
    }
    if ((tiles & M50_TILES_OF(other)) &&
        (!core_is_ready(s, other) ||
         head(s, other * M50_CORE_TILES)->desc[DESC_TILES] != tiles)) {
        return 0;
    }
    return tiles;
}

/* The copies of a descriptor may differ in IRQ, and between cores in PARAM. */
static bool heads_agree(M50State *s, uint8_t tiles)
{
    const uint8_t *first = head(s, ctz32(tiles))->desc;

    for (unsigned n = 0; n < M50_TILES; n++) {
        const uint8_t *desc = head(s, n)->desc;
        const uint8_t *lead = head(s, n - n % M50_CORE_TILES)->desc;

        if ((tiles & BIT(n)) && (memcmp(desc, first, DESC_PARAM) != 0 ||
                                 desc[DESC_MODE] != first[DESC_MODE] ||
                                 desc[DESC_TILES] != first[DESC_TILES] ||
                                 desc_address(desc, DESC_PARAM) !=
                                     desc_address(lead, DESC_PARAM))) {
            m50_guest_error(s, "rings %d and %u hold different kernels",
                            ctz32(tiles), n);
            return false;
        }
    }
    return true;
}

static M50KernelFault decode(Fetch *fetch)
{
    M50State *s = fetch->s;
    unsigned lead = fetch->core * M50_CORE_TILES;
    const uint8_t *desc = head(s, lead)->desc;
    M50Kernel *kernel = &s->ipu.core[fetch->core].kernel;
    uint64_t code = desc_address(desc, DESC_CODE);
    unsigned length = lduw_le_p(desc + DESC_LENGTH);
    M50KernelFault fault;

    /* Nothing protects the rings from an earlier kernel. */
    for (unsigned n = lead; n < lead + M50_CORE_TILES; n++) {
        uint8_t now[M50_DESC_SIZE];

        m50_ram_read(&s->ddr,
                     M50_RING(n) - M50_DDR +
                         s->ipu.tile[n].head * M50_DESC_SIZE,
                     now, sizeof(now));
        if (memcmp(now, head(s, n)->desc, sizeof(now)) != 0) {
            return M50_KERNEL_BAD_DESCRIPTOR;
        }
    }
    fault = m50_kernel_decode(kernel, code, length,
                              desc_address(desc, DESC_PARAM), lookup, fetch);
    if (fault == M50_KERNEL_BAD_CODE && !fetch->incomplete) {
        fault = m50_riscv_run(kernel, code, length, lookup, fetch);
    }
    return fault;
}

/* The tiles of this launch that an armed hang stops */
static uint8_t injected_hang(M50State *s, uint8_t tiles)
{
    const M50Slot *slot = head(s, ctz32(tiles));
    uint8_t hung = 0;

    for (unsigned cores = 1; cores <= ARRAY_SIZE(s->faults.hang); cores++) {
        M50Hang *hang = &s->faults.hang[cores - 1];
        uint8_t here = tiles & ((cores & BIT(0) ? M50_TILES_OF(0) : 0) |
                                (cores & BIT(1) ? M50_TILES_OF(1) : 0));

        if (!hang->tiles || !here || !(hang->last ? slot->last : slot->first)) {
            continue;
        }
        if (hang->after) {
            hang->after--;
        } else {
            hung |= here & (hang->tiles | hang->tiles << M50_CORE_TILES);
            hang->tiles = 0;
        }
    }
    return hung;
}

static void report_fault(M50State *s, unsigned core, M50KernelFault fault)
{
    s->ipu.core[core].error = fault;
    for (unsigned i = 0; i < M50_CORE_TILES; i++) {
        s->ipu.tile[core * M50_CORE_TILES + i].error = fault;
    }
}

/* A short skew in mid-batch would cost host time, and no guest could see it. */
static uint32_t launch_skew(M50State *s, uint8_t tiles)
{
    const M50Slot *slot = head(s, ctz32(tiles));

    if (s->skew_ns <= SHORT_NS && !slot->last && !slot->desc[DESC_IRQ]) {
        return 0;
    }
    return s->skew_ns;
}

static void start_tiles(M50State *s, uint8_t tiles)
{
    unsigned shares = ctpop8(tiles), first = ctz32(tiles);
    uint32_t skew = launch_skew(s, tiles);
    int64_t now = m50_now();

    for (unsigned share = 0; share < shares; share++) {
        M50Tile *tile = &s->ipu.tile[first + share];
        M50Core *core = &s->ipu.core[(first + share) / M50_CORE_TILES];
        const M50Kernel *k = &core->kernel;

        tile->item = k->items * share / shares;
        tile->end = k->items * (share + 1) / shares;
        tile->due = now + g_rand_int_range(s->rand, 0, skew + 1);
        if (k->opcode == M50_OP_DELAY && !tile->error) {
            tile->due += k->args.delay_us * SCALE_US;
        }
        tile->launched += !!(tile->dbg_cfg & Q_DBG_KERNELS);
        core->barrier = tiles;
        core->moved = 0;
    }
    s->ipu.busy |= tiles;
    s->stats.kernels_started++;
    s->stats.batches += head(s, first)->first;
}

/* Returns false if @fill ran out before the kernel's memory was populated. */
static bool launch(M50State *s, uint8_t tiles, int64_t *fill)
{
    M50KernelFault fault[M50_CORES] = { M50_KERNEL_OK };
    uint8_t hung = 0;

    for (unsigned core = 0; core < M50_CORES; core++) {
        Fetch fetch = { s, core, fill };

        if (!(tiles & M50_TILES_OF(core))) {
            continue;
        }
        fault[core] = decode(&fetch);
        if (fetch.incomplete) {
            return false;
        }
        if (!fault[core] && tiles != M50_TILES_OF(core) &&
            m50_kernel_transfers(&s->ipu.core[core].kernel)) {
            fault[core] = M50_KERNEL_BAD_ARGUMENT;
        }
        if (fault[core] || s->ipu.core[core].kernel.opcode == M50_OP_HANG) {
            hung |= M50_TILES_OF(core);
        }
    }
    if (fault[0] || fault[1]) {
        for (unsigned core = 0; core < M50_CORES; core++) {
            if (fault[core]) {
                report_fault(s, core, fault[core]);
            }
        }
        s->stats.kernel_faults++;
        m50_msi_raise(s, M50_SOURCE_ERROR);
    }
    if (!heads_agree(s, tiles) || s->wedged) {
        hung = tiles;
    } else {
        hung |= injected_hang(s, tiles);
    }
    s->stats.hangs += hung && !s->wedged;
    s->ipu.hung |= hung;
    start_tiles(s, tiles);
    return true;
}

static void finish(M50State *s, unsigned n)
{
    M50Tile *tile = &s->ipu.tile[n];
    unsigned core = n / M50_CORE_TILES;
    bool rises = head(s, n)->desc[DESC_IRQ] && !tile->done;

    tile->head = (tile->head + 1) % M50_RING_DEPTH;
    tile->pending--;
    tile->finished += !!(tile->dbg_cfg & Q_DBG_KERNELS);
    tile->done |= rises;
    s->ipu.busy &= ~BIT(n);
    for (unsigned i = 0; i < M50_CORES; i++) {
        s->ipu.core[i].barrier &= ~BIT(n);
    }
    s->stats.kernels_finished += !s->ipu.core[core].barrier;
    if (rises && n % M50_CORE_TILES == 0) {
        m50_msi_raise(s, M50_SOURCE_CORE0 + core);
    }
}

/* A core's tiles share one transfer, and none finishes before it is whole. */
static void transfer(M50State *s, unsigned n, int64_t *budget)
{
    M50Core *core = &s->ipu.core[n / M50_CORE_TILES];
    const M50Kernel *k = &core->kernel;
    M50SideId side = k->args.transfer.side;
    uint64_t len = MIN(k->items - core->moved, *budget);

    if (len) {
        void *data = k->dst + core->moved;

        len = k->opcode == M50_OP_SEND ? m50_link_send(s, side, data, len)
                                       : m50_link_receive(s, side, data, len);
    }
    core->moved += len;
    *budget -= len + TILE_COST;
    if (core->moved == k->items) {
        s->ipu.stalled &= ~M50_TILES_OF(n / M50_CORE_TILES);
        finish(s, n);
    } else if (len) {
        s->ipu.tile[n].due = m50_now();
    } else {
        s->ipu.stalled |= BIT(n);
    }
}

static void compute(M50State *s, unsigned n, int64_t *budget)
{
    M50Tile *tile = &s->ipu.tile[n];
    const M50Kernel *k = &s->ipu.core[n / M50_CORE_TILES].kernel;
    uint64_t count = MIN(tile->end - tile->item, *budget / k->cost + 1);

    m50_kernel_run(k, tile->item, tile->item + count);
    tile->item += count;
    *budget -= count * k->cost + TILE_COST;
    if (tile->item == tile->end) {
        finish(s, n);
    } else {
        /* Go to the back, so that a long kernel cannot stall the other core. */
        tile->due = m50_now();
    }
}

/* The tile that is due first among those that can advance, or -1 */
static int next_tile(M50State *s)
{
    uint8_t runnable =
        s->ipu.busy & ~s->ipu.hung & ~s->ipu.stalled & ~s->faults.ipu_hold;
    int next = -1;

    for (int n = 0; n < M50_TILES; n++) {
        if ((runnable & BIT(n)) &&
            (next < 0 || s->ipu.tile[n].due < s->ipu.tile[next].due)) {
            next = n;
        }
    }
    return next;
}

void m50_engine_run(void *opaque)
{
    M50State *s = opaque;
    int64_t budget = SLICE, fill[M50_CORES] = { FILL_SLICE, FILL_SLICE };

    if (s->sys.niu_off || s->sys.ipu_resetting) {
        return;
    }
    while (budget > 0) {
        int64_t wait;
        int n;

        for (unsigned core = 0; core < M50_CORES; core++) {
            uint8_t tiles = next_launch(s, core);

            if (tiles && !launch(s, tiles, &fill[core])) {
                timer_mod(&s->ipu_timer, m50_now() + M50_YIELD_NS);
            }
        }
        n = next_tile(s);
        if (n < 0) {
            return;
        }
        wait = s->ipu.tile[n].due - m50_now();
        if (wait > SHORT_NS) {
            timer_mod_anticipate(&s->ipu_timer, s->ipu.tile[n].due);
            return;
        }
        if (wait > 0) {
            m50_soon(&s->ipu_timer);
            return;
        }
        if (m50_kernel_transfers(&s->ipu.core[n / M50_CORE_TILES].kernel)) {
            transfer(s, n, &budget);
        } else {
            compute(s, n, &budget);
        }
    }
    timer_mod(&s->ipu_timer, m50_now() + M50_YIELD_NS);
}

/* Follows a doorbell; wakes the main loop only when a kernel can start. */
void m50_engine_kick(M50State *s, unsigned core)
{
    if (next_launch(s, core)) {
        m50_soon(&s->ipu_timer);
    }
}

/* Lets stalled transfers look at their links again. */
void m50_engine_wake(M50State *s)
{
    if (s->ipu.stalled) {
        s->ipu.stalled = 0;
        m50_soon(&s->ipu_timer);
    }
}

/* A link has dropped, and the transfers under way on it will never finish. */
void m50_engine_strand(M50State *s, M50SideId side)
{
    for (unsigned i = 0; i < M50_CORES; i++) {
        const M50Core *core = &s->ipu.core[i];
        const M50Kernel *k = &core->kernel;
        uint8_t tiles = s->ipu.busy & ~s->ipu.hung & M50_TILES_OF(i);

        if (tiles && m50_kernel_transfers(k) && k->args.transfer.side == side &&
            core->moved < k->items) {
            s->ipu.hung |= tiles;
            s->ipu.stalled &= ~tiles;
            s->stats.ctc_stranded++;
        }
    }
}
