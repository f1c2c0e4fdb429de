/* SPDX-License-Identifier: GPL-2.0-only */
/* Access to chip addresses, through windows that move as they are needed. */
#ifndef M50_HW_WINDOW_H
#define M50_HW_WINDOW_H

#include "types.h"

/**
 * m50_window_init() - Map BAR0, and BAR2 if there is one.
 * @hw: The chip.
 *
 * Return: 0 or a negative errno.
 */
int m50_window_init(struct m50_hw *hw);

/**
 * m50_window_forget() - Take both windows as closed, as a deep reset leaves them.
 * @hw: The chip.
 */
void m50_window_forget(struct m50_hw *hw);

/**
 * m50_window_choose() - Choose the window that carries the rings.
 * @hw: The chip.
 *
 * What BAR2 reaches is not known, so it is chosen only if it and BAR0 see each other's
 * writes. That test overwrites a descriptor, so the IPU must be idle.
 */
void m50_window_choose(struct m50_hw *hw);

/**
 * m50_window_read() - Read a word.
 * @hw: The chip.
 * @win: The window to use.
 * @addr: The chip address.
 *
 * Return: the word, or all ones if the chip is gone or the window will not open.
 */
u32 m50_window_read(struct m50_hw *hw, struct m50_window *win, u64 addr);
/* The same, for a caller that holds m50_hw.lock over several accesses. */
u32 m50_window_read_locked(struct m50_hw *hw, struct m50_window *win, u64 addr);

/**
 * m50_window_peek() - Read a word, and put the window back for its regular user.
 * @hw: The chip.
 * @win: The window to use.
 * @addr: The chip address.
 *
 * Return: as m50_window_read().
 */
u32 m50_window_peek(struct m50_hw *hw, struct m50_window *win, u64 addr);

/**
 * m50_window_write() - Write a word.
 * @hw: The chip.
 * @win: The window to use.
 * @addr: The chip address.
 * @value: What to write.
 */
void m50_window_write(struct m50_hw *hw, struct m50_window *win, u64 addr, u32 value);
/* The same, with m50_hw.lock held. */
void m50_window_write_locked(struct m50_hw *hw, struct m50_window *win, u64 addr, u32 value);

/**
 * m50_window_write64() - Write a register of 64 bits.
 * @hw: The chip.
 * @win: The window to use.
 * @addr: The chip address, a multiple of 8.
 * @value: What to write.
 */
void m50_window_write64(struct m50_hw *hw, struct m50_window *win, u64 addr, u64 value);

/**
 * m50_window_write_pair_locked() - Write 16 bytes of memory, with m50_hw.lock held.
 * @hw: The chip.
 * @win: The window to use.
 * @addr: The chip address, a multiple of 16 so that one window shows all of them.
 * @lo: The first 8 bytes.
 * @hi: The others.
 */
void m50_window_write_pair_locked(struct m50_hw *hw, struct m50_window *win, u64 addr,
				  u64 lo, u64 hi);

/**
 * m50_read() - Read a register through BAR0.
 * @hw: The chip.
 * @addr: Its chip address.
 *
 * Return: as m50_window_read().
 */
static inline u32 m50_read(struct m50_hw *hw, u64 addr)
{
	return m50_window_read(hw, &hw->window, addr);
}

/**
 * m50_write() - Write a register through BAR0.
 * @hw: The chip.
 * @addr: Its chip address.
 * @value: What to write.
 */
static inline void m50_write(struct m50_hw *hw, u64 addr, u32 value)
{
	m50_window_write(hw, &hw->window, addr, value);
}

#endif
