/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the wires between neighbouring chips, and the data on them.
 *
 * Each direction of a link is a stream of bytes. The receiver has a buffer, and
 * the free part of it is the sender's credit, so nothing is ever dropped for
 * lack of room.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"

#include "m50.h"

static QLIST_HEAD(, M50State) chips = QLIST_HEAD_INITIALIZER(chips);

/* The state of a link is kept by the chip on its left. */
static M50State *keeper(M50State *s, M50SideId side)
{
    return side == M50_RIGHT ? s : s->side[M50_LEFT].peer;
}

static void lose_data(M50State *s, M50SideId side)
{
    s->stats.ctc_drops++;
    s->stats.ctc_discarded_bytes += fifo8_num_used(&s->side[side].inbox);
    fifo8_reset(&s->side[side].inbox);
    m50_engine_strand(s, side);
}

static void set_lanes(M50State *left, uint8_t up)
{
    M50State *right = left->side[M50_RIGHT].peer;

    if (left->wires.up == CTC_ALL_LANES && up != CTC_ALL_LANES) {
        lose_data(left, M50_RIGHT);
        lose_data(right, M50_LEFT);
    }
    left->wires.up = up;
}

/* Brings the link on the right of a chip up to date. */
static void train(void *opaque)
{
    M50State *left = opaque, *right = left->side[M50_RIGHT].peer;
    M50Wires *w = &left->wires;
    uint8_t roles[2], both, paired, up = 0;
    int64_t now = m50_now();

    if (!right) {
        return;
    }
    both = m50_ctc_lanes(left, M50_RIGHT, &roles[0]) &
           m50_ctc_lanes(right, M50_LEFT, &roles[1]);
    /* A lane that was cut tries again only once an end has been stopped. */
    w->broken = (w->broken & both) | left->faults.cut[M50_RIGHT] |
                right->faults.cut[M50_LEFT];
    paired = both & (roles[0] ^ roles[1]) & ~w->broken;

    for (unsigned n = 0; n < CTC_SIDE_LANES; n++) {
        if (!(paired & BIT(n))) {
            continue;
        }
        if (!(w->paired & BIT(n))) {
            w->due[n] = now + (int64_t)SCALE_US *
                                  MAX(left->ctc_train_us, right->ctc_train_us);
        }
        if (w->due[n] <= now) {
            up |= BIT(n);
        } else {
            timer_mod_anticipate(&w->timer, w->due[n]);
        }
    }
    w->paired = paired;
    set_lanes(left, up);
    if (up == CTC_ALL_LANES) {
        m50_engine_wake(left);
        m50_engine_wake(right);
    }
}

/* Follows any change of a chip's CTC registers or of its cuts. */
void m50_link_update(M50State *s)
{
    train(s);
    if (s->side[M50_LEFT].peer) {
        train(s->side[M50_LEFT].peer);
    }
}

/* The lanes of a side that are up */
uint8_t m50_link_lanes(M50State *s, M50SideId side)
{
    M50State *left = keeper(s, side);

    if (!left) {
        return 0;
    }
    /* On a busy host the timer is late, and a polling guest need not be. */
    if (left->wires.up != left->wires.paired) {
        train(left);
    }
    return left->wires.up;
}

unsigned m50_link_ltssm(M50State *s, M50SideId side, unsigned lane)
{
    M50State *left = keeper(s, side);
    uint8_t roles;

    if (m50_link_lanes(s, side) & BIT(lane)) {
        return LTSSM_L0;
    }
    if (left && (left->wires.paired & BIT(lane))) {
        return LTSSM_POLLING;
    }
    return m50_ctc_lanes(s, side, &roles) & BIT(lane) ? LTSSM_DETECT_ACTIVE
                                                      : LTSSM_DETECT_QUIET;
}

static bool carries_data(M50State *s, M50SideId side)
{
    M50State *left = keeper(s, side);

    return m50_link_lanes(s, side) == CTC_ALL_LANES &&
           left->side[M50_RIGHT].peer->ctc.chip_id == left->ctc.chip_id + 1;
}

/* Both return how many of the @len bytes could be moved now. */
uint64_t m50_link_send(M50State *s, M50SideId side, const void *data,
                       uint64_t len)
{
    M50State *peer = s->side[side].peer;
    Fifo8 *inbox;

    if (!carries_data(s, side)) {
        return 0;
    }
    inbox = &peer->side[!side].inbox;
    len = MIN(len, fifo8_num_free(inbox));
    if (len) {
        fifo8_push_all(inbox, data, len);
        s->stats.ctc_sent_bytes += len;
        m50_engine_wake(peer);
    }
    return len;
}

uint64_t m50_link_receive(M50State *s, M50SideId side, void *data, uint64_t len)
{
    Fifo8 *inbox = &s->side[side].inbox;

    len = MIN(len, fifo8_num_used(inbox));
    if (len) {
        fifo8_pop_buf(inbox, data, len);
        s->stats.ctc_received_bytes += len;
        m50_engine_wake(s->side[side].peer);
    }
    return len;
}

static bool is_left_of(M50State *left, M50State *right)
{
    return right->ctc_left && !g_strcmp0(DEVICE(left)->id, right->ctc_left);
}

bool m50_link_check(M50State *s, Error **errp)
{
    M50State *other;

    if (!s->ctc_buffer || s->ctc_buffer > M50_CTC_BUFFER_MAX) {
        error_setg(errp, "ctc-buffer must be from 1 to 16M");
        return false;
    }
    if (is_left_of(s, s)) {
        error_setg(errp, "ctc-left must name another chip");
        return false;
    }
    QLIST_FOREACH(other, &chips, next)
    {
        if (s->ctc_left && !g_strcmp0(other->ctc_left, s->ctc_left)) {
            error_setg(errp, "ctc-left: %s already has a chip on its right",
                       s->ctc_left);
            return false;
        }
    }
    return true;
}

static void join(M50State *left, M50State *right)
{
    if (is_left_of(left, right)) {
        left->side[M50_RIGHT].peer = right;
        left->side[M50_RIGHT].wired = true;
        right->side[M50_LEFT].peer = left;
    }
}

/* Neighbours may be created in either order, and hot-plugged. */
void m50_link_init(M50State *s)
{
    M50State *other;

    timer_init_ns(&s->wires.timer, QEMU_CLOCK_VIRTUAL, train, s);
    for (M50SideId side = 0; side < CTC_SIDES; side++) {
        fifo8_create(&s->side[side].inbox, s->ctc_buffer);
    }
    s->side[M50_LEFT].wired = s->ctc_left;
    QLIST_FOREACH(other, &chips, next)
    {
        join(other, s);
        join(s, other);
    }
    QLIST_INSERT_HEAD(&chips, s, next);
}

void m50_link_exit(M50State *s)
{
    m50_ctc_reset(s);
    QLIST_REMOVE(s, next);
    timer_del(&s->wires.timer);
    for (M50SideId side = 0; side < CTC_SIDES; side++) {
        if (s->side[side].peer) {
            s->side[side].peer->side[!side].peer = NULL;
            s->side[side].peer = NULL;
        }
        fifo8_destroy(&s->side[side].inbox);
    }
}
