/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The chip-to-chip links. Training takes long, and a chip's neighbours reach for
 * its mailbox, so access does not exclude a reset. A reset ends it instead, and so
 * does the chip's leaving the bus: from then on writes are dropped and reads give zero.
 *
 * Functions work in any context, unless they say that they sleep.
 */
#ifndef M50_HW_CTC_H
#define M50_HW_CTC_H

#include "types.h"

#define M50_SIDES	2
#define M50_LANES	4

/**
 * struct m50_ctc - A spell of access to one chip's link registers.
 * @hw: The chip.
 * @epoch: m50_hw.ctc_epoch, as it was at the start.
 */
struct m50_ctc {
	struct m50_hw *hw;
	unsigned int epoch;
};

/**
 * m50_ctc_allow() - Allow accesses, or end those under way and refuse new ones.
 * @hw: The chip.
 * @allow: Which of the two.
 */
void m50_ctc_allow(struct m50_hw *hw, bool allow);

/**
 * m50_ctc_begin() - Begin an access.
 * @hw: The chip.
 * @ctc: The access.
 *
 * Return: whether it is allowed.
 */
bool m50_ctc_begin(struct m50_ctc *ctc, struct m50_hw *hw);

/**
 * m50_ctc_lasts() - Check an access, before trusting what it has read.
 * @ctc: The access.
 *
 * Return: whether all of it has reached the chip.
 */
bool m50_ctc_lasts(const struct m50_ctc *ctc);

/**
 * m50_ctc_reset() - Drop both sides, to train them again. Sleeps.
 * @ctc: The access.
 *
 * If the on-chip network does not connect, the start of each side fails.
 */
void m50_ctc_reset(struct m50_ctc *ctc);

/**
 * m50_ctc_start() - Have a side train, after m50_ctc_reset(). Sleeps.
 * @ctc: The access.
 * @side: An M50_SIDE_* value.
 *
 * Return: 0; -ENXIO if it has no clock, as is normal if it is unused; -ETIMEDOUT.
 */
int m50_ctc_start(struct m50_ctc *ctc, unsigned int side);

/**
 * m50_ctc_wait() - Wait for the lanes of a started side, which train together. Sleeps.
 * @ctc: The access.
 * @side: An M50_SIDE_* value.
 * @ms: How long to give them.
 */
void m50_ctc_wait(struct m50_ctc *ctc, unsigned int side, unsigned int ms);

/**
 * m50_ctc_width() - Look at the lanes of a started side.
 * @ctc: The access.
 * @side: An M50_SIDE_* value.
 *
 * Return: how many are up. One that has left L0 counts, as a healthy lane may do that.
 */
u32 m50_ctc_width(struct m50_ctc *ctc, unsigned int side);

/**
 * m50_ctc_send() - Send a word to a neighbour's mailbox.
 * @ctc: The access.
 * @side: An M50_SIDE_* value.
 * @word: The word.
 */
void m50_ctc_send(struct m50_ctc *ctc, unsigned int side, u16 word);

/**
 * m50_ctc_receive() - Read the mailbox of a side.
 * @ctc: The access.
 * @side: An M50_SIDE_* value.
 *
 * Return: the latest word from that neighbour, however old.
 */
u16 m50_ctc_receive(struct m50_ctc *ctc, unsigned int side);

/**
 * m50_ctc_set_id() - Tell the chip its place in its chain.
 * @ctc: The access.
 * @id: The place, from 0 at the left.
 */
void m50_ctc_set_id(struct m50_ctc *ctc, u32 id);

/**
 * m50_ctc_power_down() - Switch off the link blocks of a chip that has no neighbour.
 * @ctc: The access.
 */
void m50_ctc_power_down(struct m50_ctc *ctc);

#endif
