/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: state shared by the parts of the model.
 *
 * Everything runs under the BQL. A register write only records a request and
 * arms a timer on the virtual clock; the work happens in the timer.
 */
#ifndef M50_H
#define M50_H

#include "hw/pci/pci_device.h"
#include "qemu/fifo8.h"
#include "qemu/queue.h"
#include "qemu/timer.h"
#include "qom/object.h"

#include "m50-ctc-regs.h"
#include "m50-regs.h"
#include "m50-standin.h"

#define TYPE_M50 "m50"
OBJECT_DECLARE_SIMPLE_TYPE(M50State, M50)

/* A fault count that never runs out */
#define M50_ALWAYS UINT32_MAX

/* Rest between slices of long work; without it a vCPU cannot get the BQL. */
#define M50_YIELD_NS (50 * SCALE_US)

#define M50_CTC_BUFFER_MAX (1 << 24)

typedef enum M50Reset {
    M50_RESET_IPU,
    M50_RESET_FLR,
    M50_RESET_FULL,
    M50_RESET_BUS,    /* from outside: a bus reset or a system reset */
    M50_RESET_UNPLUG, /* the chip falls off the bus */
} M50Reset;

/* Sparse memory. A page reads as poison until it is first used. */
typedef struct M50Ram {
    uint8_t *host;
    uint64_t size;
    unsigned long *used;
} M50Ram;

typedef struct M50BarWindow {
    M50State *chip;
    MemoryRegion mr;
    unsigned bar;
    uint64_t size;
    uint64_t target;
    uint32_t ctrl2;
    bool settled; /* CTRL2 was read after the window was opened */
} M50BarWindow;

typedef enum M50Stall {
    M50_STALL_UNTIL_STOP,
    M50_STALL_UNTIL_RESET,
    M50_STALL_UNTIL_RELEASE,
    M50_STALL_NONE,
} M50Stall;

typedef struct M50Channel {
    uint32_t reg[HDMA_MSI_DATA / 4 + 1];
    M50Stall stall;   /* this and the rest describe a running transfer */
    bool unreachable; /* above 4 GiB on a host that cannot go there */
    bool doomed;
    bool stopping;
} M50Channel;

typedef struct M50SysChannel {
    uint64_t reg[SYSDMA_INT_CLEAR / 8 + 1];
    bool running;
    M50Stall stall; /* this and the rest describe a running transfer */
    uint64_t left;
    bool doomed;
    bool stopping;
} M50SysChannel;

typedef struct M50Sysdma {
    uint32_t config;
    M50SysChannel channel[M50_SYSDMA_CHANNELS];
} M50Sysdma;

typedef struct M50Slot {
    uint8_t desc[M50_DESC_SIZE]; /* as it was at the doorbell */
    uint16_t fresh;   /* a bit for each byte written since the last use */
    bool first, last; /* of its doorbell's batch */
} M50Slot;

typedef struct M50Tile {
    uint32_t q_base, q_cfg, nl_mask, interleave, cache_cfg;
    uint32_t dbg_cfg, error;
    uint16_t launched, finished;
    int64_t cycles_since;

    M50Slot slot[M50_RING_DEPTH];
    uint32_t head, pending;
    bool unflushed; /* the ring was written and not read since */
    bool done;

    int64_t due;        /* when the tile's share of the kernel appears */
    uint64_t item, end; /* what is left of that share */
} M50Tile;

typedef struct M50Core {
    M50Kernel kernel;
    uint8_t barrier; /* tiles that have yet to finish that kernel */
    uint64_t moved;  /* bytes, if it is a SEND or a RECV */
    uint32_t error, error_mask;
} M50Core;

/* All that an IPU reset clears */
typedef struct M50Ipu {
    M50Tile tile[M50_TILES];
    M50Core core[M50_CORES];
    uint8_t busy, hung;
    uint8_t stalled; /* until a link has credit or data */
} M50Ipu;

/* Mailbox, system control and firmware, which an IPU reset keeps */
typedef struct M50System {
    uint32_t power, lp_mode, msg, mask_e2, reset_ack, load, core_id;
    uint32_t cpu_gate, u7_enable;
    bool cpu_level; /* something is pending behind an open gate */
    bool ack_written, ack_unflushed;
    bool niu_off, niu_want_off;
    bool booted;
    bool ddr_trained; /* stays so if the firmware dies */
    bool ipu_resetting;
    bool chip_reset_wanted;
} M50System;

/* A status bit rises one poll late, so that a driver has to poll. */
typedef struct M50Status {
    bool polled, up;
} M50Status;

typedef struct M50CtcBlock {
    uint32_t crg, low_power, power, sram;
    uint32_t control[CTC_BLOCK_LANES];
    M50Status pma_on, sram_done, phy_ready[CTC_BLOCK_LANES];
} M50CtcBlock;

/* The chip link's registers, which an IPU reset keeps */
typedef struct M50Ctc {
    uint32_t chip_id, run, clocks, niu;
    M50Status connected;
    uint32_t mailbox[CTC_SIDES]; /* the last word received */
    M50CtcBlock block[CTC_BLOCKS];
} M50Ctc;

typedef struct M50Side {
    M50State *peer;
    bool wired;  /* the board has a place for a neighbour, and a clock */
    Fifo8 inbox; /* sent by the peer, and not yet received */
} M50Side;

/* The lanes to the right neighbour, a bit for each */
typedef struct M50Wires {
    uint8_t paired; /* training or up */
    uint8_t up;
    uint8_t broken; /* cut, or not retrained since */
    int64_t due[CTC_SIDE_LANES];
    QEMUTimer timer;
} M50Wires;

typedef struct M50Hang {
    uint32_t tiles; /* within a core; 0 when not armed */
    uint32_t after, last;
} M50Hang;

typedef struct M50ResetFault {
    uint32_t count;
    uint32_t upto; /* the deepest M50Reset that does not end the fault */
} M50ResetFault;

typedef enum M50FirmwareFault {
    M50_FIRMWARE_ALIVE,
    M50_FIRMWARE_DEAD,
    M50_FIRMWARE_DIES_AT_BOOT,
} M50FirmwareFault;

typedef enum M50SysdmaFault {
    M50_SYSDMA_ALIVE,
    M50_SYSDMA_ABSENT,
    M50_SYSDMA_FROZEN,
    M50_SYSDMA_HOLLOW,
} M50SysdmaFault;

/* Resets leave these armed. Documentation/model.rst describes each. */
typedef struct M50Faults {
    M50Hang next_hang;
    M50Hang hang[(1 << M50_CORES) - 1]; /* indexed by core mask - 1 */
    M50ResetFault fail, useless;
    uint32_t pause_ms, delay_ms, reset_hold, silent, firmware;
    uint32_t ipu_hold;
    uint32_t dma_stuck, dma_stall, dma_abort;
    uint32_t sysdma, sysdma_stuck, sysdma_stall, sysdma_abort;
    uint32_t irq_drop;
    uint32_t ipu_ones, link_ones, dma_ones;
    uint32_t gone, surprise_down;
    uint32_t next_lanes, cut[CTC_SIDES];
} M50Faults;

#define M50_COUNTERS(X)                                                        \
    X(mmio_reads)                                                              \
    X(mmio_writes)                                                             \
    X(mmio_bytes)                                                              \
    X(dead_reads)                                                              \
    X(dead_config_reads)                                                       \
    X(all_ones_reads)                                                          \
    X(window_moves)                                                            \
    X(interrupts)                                                              \
    X(interrupts_dropped)                                                      \
    X(interrupts_masked)                                                       \
    X(interrupts_unrouted)                                                     \
    X(reset_requests)                                                          \
    X(ipu_resets)                                                              \
    X(flrs)                                                                    \
    X(chip_resets)                                                             \
    X(bus_resets)                                                              \
    X(surprise_downs)                                                          \
    X(doorbells)                                                               \
    X(batches)                                                                 \
    X(kernels_started)                                                         \
    X(kernels_finished)                                                        \
    X(hangs)                                                                   \
    X(kernel_faults)                                                           \
    X(dma_started)                                                             \
    X(dma_transfers)                                                           \
    X(dma_aborts)                                                              \
    X(dma_stops)                                                               \
    X(dma_bytes)                                                               \
    X(sysdma_started)                                                          \
    X(sysdma_transfers)                                                        \
    X(sysdma_aborts)                                                           \
    X(sysdma_stops)                                                            \
    X(sysdma_bytes)                                                            \
    X(ctc_phy_resets)                                                          \
    X(ctc_drops)                                                               \
    X(ctc_stranded)                                                            \
    X(ctc_sent_bytes)                                                          \
    X(ctc_received_bytes)                                                      \
    X(ctc_discarded_bytes)                                                     \
    X(guest_errors)

typedef struct M50Stats {
#define M50_FIELD(name) uint64_t name;
    M50_COUNTERS(M50_FIELD)
#undef M50_FIELD
    char last_error[160];
} M50Stats;

typedef enum M50Source {
    M50_SOURCE_CORE0,
    M50_SOURCE_CORE1,
    M50_SOURCE_ERROR,
    M50_SOURCE_CPU,
    M50_SOURCES,
} M50Source;

struct M50State {
    PCIDevice parent_obj;

    /* Properties */
    uint64_t ddr_size, bar4_size, serial;
    uint32_t core_mask, seed, ready_power;
    uint32_t ipu_reset_us, link_down_ms, boot_ms;
    uint32_t skew_ns, temperature;
    uint32_t efuse_row, dpc_above;
    uint8_t vector[M50_SOURCES];
    bool ipu_irq, bar2_dead, dma64, error_fields;
    bool has_flr, has_aer, has_serial, asleep, woken, keeps_telemetry;
    bool acks, holds_image, keeps_spm, keeps_routes;
    bool sysdma_irq, sysdma_spm, keeps_sysdma;
    char *ctc_left;
    uint64_t ctc_buffer;
    uint32_t ctc_train_us;
    bool ctc_idle_clock;

    MemoryRegion bar4, master_abort;
    M50BarWindow window[2];
    M50Ram ddr, tim1, spm[M50_CORES];
    uint8_t route[M50_MSI_SOURCES];
    M50Channel channel[M50_HDMA_CHANNELS];
    M50Sysdma sysdma;
    M50Ipu ipu;
    M50System sys;
    M50Ctc ctc;
    M50Side side[CTC_SIDES];
    M50Wires wires;
    QLIST_ENTRY(M50State) next;

    M50Reset down_cause;
    bool resetting_itself;
    bool powered;        /* the power-on reset is past */
    bool down;           /* answers nothing, not even in config space */
    bool link_lost;      /* and the port above can tell */
    bool wedged;         /* a useless reset left an IPU that finishes nothing */
    int64_t ipu_touched; /* when the host last reached into the IPU */
    int64_t quiet_ns;    /* from then to the last IPU reset request */
    GRand *rand;

    QEMUTimer ipu_timer, dma_timer, sysdma_timer;
    QEMUTimer mailbox_timer, ack_timer, boot_timer, wake_timer, link_timer;

    M50Faults faults;
    M50Stats stats;
};

/* For the log and for trace events */
static inline const char *m50_name(M50State *s)
{
    return s->parent_obj.qdev.id ?: "(no id)";
}

static inline int64_t m50_now(void)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/* Has @timer fire at the main loop's next turn, with no sleep on the host. */
static inline void m50_soon(QEMUTimer *timer)
{
    timer_mod_anticipate(timer, m50_now() + 1);
}

/* Whether [addr, addr + len) lies within [base, base + size) */
static inline bool m50_within(uint64_t addr, uint64_t len, uint64_t base,
                              uint64_t size)
{
    return addr >= base && len <= size && addr - base <= size - len;
}

/* Uses up one of a fault's occurrences, if any is left. */
static inline bool m50_fault_strikes(uint32_t *count)
{
    if (!*count) {
        return false;
    }
    *count -= *count != M50_ALWAYS;
    return true;
}

/* Lets a stuck transfer go on. One that ignored a stop now completes, late. */
static inline void m50_stall_release(M50Stall *stall, bool *stopping)
{
    if (*stall == M50_STALL_UNTIL_RELEASE) {
        *stopping = false;
    }
    if (*stall != M50_STALL_UNTIL_RESET) {
        *stall = M50_STALL_NONE;
    }
}

/* Whether a read that would succeed is to give all ones instead */
static inline bool m50_read_fails(M50State *s, uint32_t *count)
{
    bool fails = m50_fault_strikes(count);

    s->stats.all_ones_reads += fails;
    return fails;
}

/* m50-bus.c */
void m50_bus_init(M50State *s);
void m50_bus_exit(M50State *s);
void m50_bus_reset(M50State *s);

/* m50-ctc.c */
void m50_ctc_reset(M50State *s);
uint8_t m50_ctc_lanes(M50State *s, M50SideId side, uint8_t *endpoints);
bool m50_ctc_read(M50State *s, uint64_t addr, uint32_t *value);
bool m50_ctc_write(M50State *s, uint64_t addr, uint32_t value);

/* m50-efuse.c */
bool m50_efuse_check(M50State *s, Error **errp);
void m50_efuse_publish(M50State *s);

/* m50-engine.c */
void m50_engine_run(void *opaque);
void m50_engine_kick(M50State *s, unsigned core);
void m50_engine_wake(M50State *s);
void m50_engine_strand(M50State *s, M50SideId side);

/* m50-faults.c */
void m50_faults_init(Object *obj);
void m50_faults_add_properties(ObjectClass *klass);

/* m50-firmware.c. Register accessors return false where there is none. */
void m50_firmware_init(M50State *s);
void m50_firmware_stop(M50State *s);
void m50_firmware_boot(M50State *s);
void m50_firmware_update(M50State *s);
void m50_firmware_publish(M50State *s);
void m50_firmware_sleep(M50State *s);
bool m50_firmware_takes_access(M50State *s);
bool m50_firmware_takes_window(M50State *s, uint64_t addr);
bool m50_mailbox_read(M50State *s, hwaddr offset, uint32_t *value);
bool m50_mailbox_write(M50State *s, hwaddr offset, uint32_t value);
bool m50_system_read(M50State *s, uint64_t addr, uint32_t *value);
bool m50_system_write(M50State *s, uint64_t addr, uint32_t value);

/* m50-hdma.c */
void m50_hdma_run(void *opaque);
void m50_hdma_release(M50State *s);
unsigned m50_hdma_active(M50State *s);
bool m50_hdma_read(M50State *s, hwaddr offset, uint32_t *value);
bool m50_hdma_write(M50State *s, hwaddr offset, uint32_t value);

/* m50-ipu.c */
bool m50_ipu_reachable(M50State *s, unsigned core, uint64_t addr);
bool m50_ipu_read(M50State *s, uint64_t addr, uint32_t *value);
bool m50_ipu_write(M50State *s, uint64_t addr, uint32_t value);

/* m50-link.c */
bool m50_link_check(M50State *s, Error **errp);
void m50_link_init(M50State *s);
void m50_link_exit(M50State *s);
void m50_link_update(M50State *s);
uint8_t m50_link_lanes(M50State *s, M50SideId side);
unsigned m50_link_ltssm(M50State *s, M50SideId side, unsigned lane);
uint64_t m50_link_send(M50State *s, M50SideId side, const void *data,
                       uint64_t len);
uint64_t m50_link_receive(M50State *s, M50SideId side, void *data,
                          uint64_t len);

/* m50-memory.c */
bool m50_memory_init(M50State *s, Error **errp);
void m50_memory_exit(M50State *s);
M50Ram *m50_memory_find(M50State *s, uint64_t addr, uint64_t len,
                        uint64_t *offset);
bool m50_memory_allowed(M50State *s, uint64_t addr, uint64_t len, bool write);
void m50_ram_wipe(M50Ram *ram);
void m50_ram_read(M50Ram *ram, uint64_t offset, void *buf, uint64_t len);
void m50_ram_write(M50Ram *ram, uint64_t offset, const void *buf, uint64_t len);
bool m50_ram_populate(M50Ram *ram, uint64_t offset, uint64_t len,
                      int64_t *budget);

/* m50-msi.c */
void m50_msi_raise(M50State *s, M50Source source);
void m50_msi_update_gate(M50State *s);
void m50_msi_send(M50State *s, uint64_t address, uint32_t data);
void m50_msi_spurious(M50State *s, uint32_t vectors);
void m50_msi_reset(M50State *s, bool power_on);
bool m50_msi_read(M50State *s, uint64_t addr, uint32_t *value);
bool m50_msi_write(M50State *s, uint64_t addr, uint32_t value);

/* m50-port.c */
bool m50_port_init(M50State *s, Error **errp);
void m50_port_set_link(M50State *s, bool up);
bool m50_port_surprise_down(M50State *s);

/* m50-reset.c */
void m50_reset_clear_ipu(M50State *s, bool with_spm);
void m50_reset_ipu(M50State *s);
void m50_reset_chip(M50State *s, M50Reset cause);
void m50_reset_hold(Object *obj, ResetType type);
void m50_reset_finish(void *opaque);
bool m50_reset_is_held(M50State *s);

/* m50-ring.c */
void m50_ring_configure(M50State *s, unsigned n, unsigned reg, uint32_t value);
void m50_ring_push(M50State *s, unsigned n, uint32_t count);
void m50_ring_written(M50State *s, uint64_t addr, uint64_t len, bool posted);
void m50_ring_read_back(M50State *s, uint64_t addr);

/* m50-stats.c */
void m50_guest_error(M50State *s, const char *fmt, ...) G_GNUC_PRINTF(2, 3);
void m50_stats_add_property(ObjectClass *klass);

/* m50-sysdma.c */
void m50_sysdma_run(void *opaque);
void m50_sysdma_release(M50State *s);
void m50_sysdma_reset(M50State *s);
bool m50_sysdma_pending(M50State *s);
uint32_t m50_sysdma_running(M50State *s);
bool m50_sysdma_decodes(uint64_t addr);
bool m50_sysdma_read(M50State *s, uint64_t addr, uint32_t *value);
bool m50_sysdma_write(M50State *s, uint64_t addr, uint64_t value,
                      unsigned size);

#endif
