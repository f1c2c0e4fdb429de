/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The chip-to-chip links. Training takes long, and a chip's neighbours reach for
 * its mailbox, so access does not exclude a reset. A reset ends it instead: from
 * then on writes are dropped and reads give zero.
 */
#ifndef M50_HW_CTC_H
#define M50_HW_CTC_H

#include "hw.h"

#define M50_SIDES	2
#define M50_LANES	4

/* A spell of access to one chip's link registers. */
struct m50_ctc {
	struct m50_hw *hw;
	unsigned int epoch;
};

/* These work in any context. */
void m50_ctc_allow(struct m50_hw *hw, bool allow);
bool m50_ctc_begin(struct m50_ctc *ctc, struct m50_hw *hw);
bool m50_ctc_lasts(const struct m50_ctc *ctc);
u32 m50_ctc_width(struct m50_ctc *ctc, unsigned int side);
void m50_ctc_send(struct m50_ctc *ctc, unsigned int side, u16 word);
u16 m50_ctc_receive(struct m50_ctc *ctc, unsigned int side);
void m50_ctc_set_id(struct m50_ctc *ctc, u32 id);
void m50_ctc_power_down(struct m50_ctc *ctc);

/* These sleep. */
void m50_ctc_reset(struct m50_ctc *ctc);
int m50_ctc_start(struct m50_ctc *ctc, unsigned int side);
void m50_ctc_wait(struct m50_ctc *ctc, unsigned int side, unsigned int ms);

#endif
