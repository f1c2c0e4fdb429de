/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: registers of the chip-to-chip link (CTC).
 *
 * Kept apart from the driver's header, so that a typo cannot agree with itself.
 */
#ifndef M50_CTC_REGS_H
#define M50_CTC_REGS_H

/* Blocks 0 and 1 are the left side, blocks 2 and 3 the right. */
#define CTC_SIDES       2
#define CTC_BLOCKS      4
#define CTC_BLOCK_LANES 2
#define CTC_SIDE_BLOCKS (CTC_BLOCKS / CTC_SIDES)
#define CTC_SIDE_LANES  (CTC_SIDE_BLOCKS * CTC_BLOCK_LANES)
#define CTC_ALL_LANES   0xf

/* Chip addresses: the always-on domain */
#define CTC_CHIP_ID                0x70000104
#define CTC_SOFT_RESET             0x7000103c
#define CTC_RUN_PHY(block)         (1u << (18 + (block)))
#define CTC_RUN_PHYS               0x003c0000
#define CTC_RUN_CONTROLLERS(block) (3u << (10 + 2 * (block)))
#define CTC_RUN_ALL                0x003ffc00
#define CTC_CLOCKS                 0x70001044
#define CTC_CLOCK(block)           (1u << (19 + (block)))
#define CTC_CLOCK_ALL              0x00780000
#define CTC_NIU_CTRL               0x70030000
#define CTC_NIU_CONNECT            0x2aaaaa80
#define CTC_NIU_STATUS             0x70030004
#define CTC_NIU_OFF                0xffffffc0

/* Chip addresses: the blocks */
#define CTC_BASE   0x54000000
#define CTC_STRIDE 0x800000

/* Offsets in a block. The bits for lane 1 follow those for lane 0. */
#define CTC_CRG             0x4
#define CRG_PIPE_CLOCK      (1u << 0)
#define CRG_PHY_RESET       (1u << 2)
#define CRG_PERST_OFF       (1u << 3)
#define CRG_PIPE_RUN        (1u << 4)
#define CRG_MAC_RUN         (1u << 6)
#define CRG_MAC_REGS_RUN    (1u << 8)
#define CRG_ALL             0x3ff
#define CTC_LOW_POWER       0x14
#define LOW_POWER_ALL       7
#define CTC_POWER           0x114
#define POWER_VPH_1V5       (1u << 5)
#define POWER_PMA_ON        (1u << 14)
#define CTC_SRAM            0x11c
#define SRAM_BYPASS         (1u << 1)
#define SRAM_LOADED         (1u << 2)
#define SRAM_INIT_DONE      (1u << 4)
#define CTC_MAC(lane)       (0x40000 * (1 + (lane)))
#define CTC_MAILBOX_SEND    0x200000
#define MAILBOX_VALID       (1u << 16)
#define CTC_MAILBOX_RECEIVE 0x200004

/* Offsets in a MAC */
#define MAC_CONTROL0        0x0
#define MAC_ENDPOINT        (1u << 0)
#define MAC_LTSSM_ENABLE    (1u << 2)
#define MAC_STATUS0         0x10
#define MAC_LINK_UP         3
#define MAC_PHY_BUSY        (1u << 31)
#define MAC_STATUS1         0x14
#define LTSSM_DETECT_QUIET  0x00
#define LTSSM_DETECT_ACTIVE 0x01
#define LTSSM_POLLING       0x02
#define LTSSM_L0            0x11

#endif
