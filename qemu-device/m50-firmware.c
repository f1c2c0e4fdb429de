/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the mailbox, the system control registers and the firmware that
 * answers them.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"

#include "m50.h"
#include "trace-m50.h"

#define MAILBOX_LATENCY_NS (10 * SCALE_US)
#define WAKE_NS            (2 * SCALE_MS)

/* Only "any bit of 0xf00" is known to mean disconnected. */
#define NIU_STATUS_OFF 0x400

static bool firmware_runs(M50State *s)
{
    return s->sys.booted && s->faults.firmware != M50_FIRMWARE_DEAD;
}

void m50_firmware_publish(M50State *s)
{
    uint8_t block[M50_TELEMETRY_SIZE] = { 0 };

    stl_le_p(block, M50_TELEMETRY_MAGIC);
    stl_le_p(block + M50_TELEMETRY_TEMP, s->temperature);
    m50_ram_write(&s->ddr, M50_TELEMETRY - M50_DDR, block, sizeof(block));
}

/* As the vendor's driver leaves an idle chip. Only DDR survives. */
void m50_firmware_sleep(M50State *s)
{
    s->sys.power = M50_POWER_ASLEEP;
    m50_reset_clear_ipu(s, true);
    m50_sysdma_reset(s);
    m50_msi_reset(s, false);
}

static void begin_waking(M50State *s)
{
    s->woken = true;
    s->sys.power = M50_POWER_WAKING;
    timer_mod(&s->wake_timer, m50_now() + WAKE_NS);
}

static void awake(void *opaque)
{
    M50State *s = opaque;

    s->sys.power = M50_POWER_READY;
}

static void booted(void *opaque)
{
    M50State *s = opaque;

    if (s->faults.firmware == M50_FIRMWARE_ALIVE) {
        trace_m50_reset_booted(m50_name(s));
        s->sys.booted = true;
        s->sys.ddr_trained = true;
        s->sys.msg = 0;
        s->sys.power = s->ready_power;
        m50_firmware_publish(s);
        if (s->asleep && !s->woken) {
            m50_firmware_sleep(s);
        }
    }
}

static void acknowledge(void *opaque)
{
    M50State *s = opaque;

    if (firmware_runs(s) && !(s->faults.reset_hold & BIT(M50_RESET_IPU))) {
        m50_reset_ipu(s);
        s->sys.ipu_resetting = false;
        s->sys.reset_ack |= s->acks && !s->faults.silent;
    }
}

static void take_messages(void *opaque)
{
    M50State *s = opaque;
    uint32_t msg = firmware_runs(s) ? s->sys.msg & ~s->sys.mask_e2 : 0;

    s->sys.msg &= ~msg;
    if ((msg & M50_MSG_WAKE) && s->sys.power == M50_POWER_ASLEEP) {
        if (s->holds_image) {
            s->sys.power = M50_POWER_WAITING;
        } else {
            begin_waking(s);
        }
    }
    if ((msg & M50_MSG_CHIP_RESET) || s->sys.chip_reset_wanted) {
        m50_reset_chip(s, M50_RESET_FULL);
    } else if ((msg & M50_MSG_IPU_RESET) &&
               !m50_fault_strikes(&s->faults.fail.count)) {
        s->sys.ipu_resetting = true;
        s->quiet_ns = m50_now() - s->ipu_touched;
        timer_mod(&s->ack_timer, m50_now() +
                                     (int64_t)s->ipu_reset_us * SCALE_US +
                                     (int64_t)s->faults.delay_ms * SCALE_MS);
    }
}

static void notify(M50State *s, bool reset)
{
    s->stats.reset_requests += reset;
    timer_mod_anticipate(&s->mailbox_timer, m50_now() + MAILBOX_LATENCY_NS);
}

static void check_ipu_reset_request(M50State *s)
{
    M50System *sys = &s->sys;

    if (!sys->niu_off) {
        m50_guest_error(s, "IPU reset requested without an NIU disconnect");
    } else if (sys->reset_ack && !sys->ack_written) {
        m50_guest_error(s, "IPU reset requested with RESET_ACK still set");
    } else if (sys->ack_unflushed) {
        m50_guest_error(s, "IPU reset requested before RESET_ACK was read "
                           "back");
    }
    sys->ack_written = false;
}

static void send_message(M50State *s, uint32_t value)
{
    const uint32_t resets = M50_MSG_CHIP_RESET | M50_MSG_IPU_RESET;
    /* Senders write back the bits that they found pending. */
    uint32_t added = value & ~s->sys.msg;

    trace_m50_mailbox_send(m50_name(s), value);
    if (value & ~(M50_MSG_WAKE | M50_MSG_RESUMED | resets)) {
        m50_guest_error(s, "mailbox message 0x%08x is not modelled", value);
        return;
    }
    if (value & s->sys.mask_e2) {
        m50_guest_error(s, "mailbox message 0x%08x is hidden by MSG_MASK_E2",
                        value);
        return;
    }
    if (added & M50_MSG_IPU_RESET) {
        check_ipu_reset_request(s);
    }
    s->sys.msg |= value;
    if (value) {
        notify(s, value & resets);
    }
}

/* Whether the host may touch a BAR now. Logs why not. */
bool m50_firmware_takes_access(M50State *s)
{
    if (s->sys.chip_reset_wanted ||
        (firmware_runs(s) && (s->sys.msg & M50_MSG_CHIP_RESET))) {
        m50_guest_error(s, "access after a full-chip reset was requested");
        return false;
    }
    return true;
}

/* The vendor's driver writes the routing table of a chip that is yet to wake.
 */
bool m50_firmware_takes_window(M50State *s, uint64_t addr)
{
    if (s->sys.power != M50_POWER_COLD && s->sys.power != M50_POWER_READY &&
        !m50_within(addr, 4, M50_MSI_ROUTE, M50_MSI_SOURCES)) {
        m50_guest_error(s, "window access while the chip sleeps");
        return false;
    }
    return m50_firmware_takes_access(s);
}

bool m50_mailbox_read(M50State *s, hwaddr offset, uint32_t *value)
{
    switch (offset) {
    case M50_POWER:
        *value = s->sys.power;
        return true;
    case M50_MSG_SET:
        *value = s->sys.msg;
        return true;
    case M50_MSG_CLEAR:
        *value = 0;
        return true;
    case M50_MSG_MASK_U7:
        *value = 0x0000ffff;
        return true;
    case M50_MSG_MASK_E2:
        *value = s->sys.mask_e2;
        return true;
    default:
        return false;
    }
}

bool m50_mailbox_write(M50State *s, hwaddr offset, uint32_t value)
{
    switch (offset) {
    case M50_POWER:
        if (s->sys.power == M50_POWER_WAITING &&
            (value == M50_POWER_COLD || value == M50_POWER_HOST_UP)) {
            begin_waking(s);
        } else {
            s->sys.power = value;
        }
        return true;
    case M50_MSG_SET:
        send_message(s, value);
        return true;
    case M50_MSG_MASK_E2:
        s->sys.mask_e2 = value;
        return true;
    default:
        return false;
    }
}

/* The port follows NIU_CTRL one poll late, so that a driver has to poll. */
static uint32_t poll_niu(M50State *s)
{
    bool was_off = s->sys.niu_off;

    s->sys.niu_off = s->sys.niu_want_off;
    if (was_off && !s->sys.niu_off) {
        m50_soon(&s->ipu_timer);
    }
    return was_off ? NIU_STATUS_OFF : 0;
}

bool m50_system_read(M50State *s, uint64_t addr, uint32_t *value)
{
    switch (addr) {
    case M50_CORE_ID:
        *value = s->sys.core_id;
        return true;
    case M50_LP_MODE:
        *value = s->sys.lp_mode;
        return true;
    case M50_LOAD:
        *value = s->sys.load;
        return true;
    case M50_RESET_ACK:
        s->sys.ack_unflushed = false;
        *value = s->sys.reset_ack;
        return true;
    case M50_NIU_CTRL:
        *value = s->sys.niu_want_off ? M50_NIU_DISCONNECT : M50_NIU_CONNECT;
        return true;
    case M50_NIU_STATUS:
        *value = poll_niu(s);
        return true;
    /* These exist, but what they hold is not known. */
    case M50_U7_ERROR:
    case M50_U7_STAGE:
    case M50_E2_STAGE:
    case M50_VERSION_OS:
    case M50_VERSION_BOOT:
    case M50_VERSION_LOADER:
    case M50_CHIP_RESET:
        *value = 0;
        return true;
    default:
        return false;
    }
}

bool m50_system_write(M50State *s, uint64_t addr, uint32_t value)
{
    switch (addr) {
    case M50_CORE_ID:
        s->sys.core_id = value;
        return true;
    case M50_LP_MODE:
        if (value > M50_LP_MODE_MAX) {
            m50_guest_error(s, "unknown LP_MODE value 0x%x", value);
        } else {
            s->sys.lp_mode = value;
        }
        return true;
    case M50_LOAD:
        if ((value & 0xffff) > M50_LOAD_MAX || value >> 16 > M50_LOAD_MAX) {
            m50_guest_error(s, "LOAD 0x%08x is above 100%%", value);
        }
        s->sys.load = value;
        return true;
    case M50_RESET_ACK:
        s->sys.reset_ack = value;
        s->sys.ack_written = !value;
        s->sys.ack_unflushed = true;
        return true;
    case M50_NIU_CTRL:
        if (value == M50_NIU_DISCONNECT || value == M50_NIU_CONNECT) {
            s->sys.niu_want_off = value == M50_NIU_DISCONNECT;
        } else {
            m50_guest_error(s, "unknown NIU_CTRL value 0x%x", value);
        }
        return true;
    case M50_CHIP_RESET:
        /* This way needs no firmware. */
        if (value & 3) {
            s->sys.chip_reset_wanted = true;
            notify(s, true);
        }
        return true;
    default:
        return false;
    }
}

void m50_firmware_init(M50State *s)
{
    timer_init_ns(&s->mailbox_timer, QEMU_CLOCK_VIRTUAL, take_messages, s);
    timer_init_ns(&s->ack_timer, QEMU_CLOCK_VIRTUAL, acknowledge, s);
    timer_init_ns(&s->boot_timer, QEMU_CLOCK_VIRTUAL, booted, s);
    timer_init_ns(&s->wake_timer, QEMU_CLOCK_VIRTUAL, awake, s);
}

void m50_firmware_stop(M50State *s)
{
    timer_del(&s->mailbox_timer);
    timer_del(&s->ack_timer);
    timer_del(&s->boot_timer);
    timer_del(&s->wake_timer);
    s->sys = (M50System){ .mask_e2 = UINT32_MAX, .core_id = 1 };
}

void m50_firmware_boot(M50State *s)
{
    timer_mod(&s->boot_timer, m50_now() + (int64_t)s->boot_ms * SCALE_MS);
}

/* Catches up with a change of the faults or the temperature. */
void m50_firmware_update(M50State *s)
{
    if (s->faults.firmware == M50_FIRMWARE_DEAD) {
        s->sys.booted = false;
        s->sys.ipu_resetting = false;
        timer_del(&s->ack_timer);
    } else if (!s->sys.booted && !s->down && !timer_pending(&s->boot_timer)) {
        booted(s);
    }
    if (firmware_runs(s)) {
        m50_firmware_publish(s);
    }
    if (s->sys.ipu_resetting && !timer_pending(&s->ack_timer)) {
        acknowledge(s);
    }
}
