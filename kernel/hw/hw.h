/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_HW_H
#define M50_HW_H

/**
 * DOC: The hardware layer
 *
 * This layer knows the chip's registers and the sequences that use them. It has
 * no policy, knows nothing of jobs or clients, and calls nothing above it.
 *
 * bar.c and window.c reach the registers. firmware.c, config.c and irq.c look after
 * the mailbox, configuration space and MSI. ring.c, hdma.c, sysdma.c and ctc.c
 * drive the cores, host DMA, system DMA and the chip links. ipu.c and chip.c hold the
 * resets, and dump.c saves what a reset would clear.
 *
 * **Life cycle.** m50_chip_init() maps the BARs and m50_chip_start() takes the chip
 * over. The rings and DDR may be used once m50_ipu_reset() has succeeded. After
 * any deeper reset, by whomever, m50_chip_restore() and m50_ipu_reset() lead back there.
 *
 * **All ones.** A read that gives all ones is followed by one of BAR4. If that fails
 * too, the chip is gone: until m50_chip_restore(), reads give all ones and writes are
 * dropped without reaching the bus, and functions return -ENODEV. If BAR4 answers,
 * only the block that was read is at fault, and the error is another.
 *
 * **Locks.** Single accesses work in any context. They take m50_hw.lock, and
 * those to the link registers m50_hw.ctc_lock before it. The caller serializes
 * everything else, and calls functions that take a time-out where it may sleep.
 */

#include "bar.h"
#include "chip.h"
#include "config.h"
#include "dump.h"
#include "firmware.h"
#include "hdma.h"
#include "ipu.h"
#include "irq.h"
#include "ring.h"
#include "sysdma.h"
#include "types.h"
#include "window.h"

#endif
