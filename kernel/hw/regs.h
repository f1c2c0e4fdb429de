/* SPDX-License-Identifier: GPL-2.0-only */
/* The M50's registers. Documentation/hardware.rst says how sure each fact is. */
#ifndef M50_HW_REGS_H
#define M50_HW_REGS_H

#include <linux/bits.h>
#include <linux/sizes.h>

#define M50_BAR_WINDOW			0
#define M50_BAR_PEER			2
#define M50_BAR_CTRL			4
#define M50_BAR_CTRL_SIZE		SZ_16K

/* Offsets in BAR4: mailbox and power state. */
#define M50_POWER			0x0fcc
#define   M50_POWER_COLD		0
#define   M50_POWER_ASLEEP		2
#define   M50_POWER_WAITING		3
#define   M50_POWER_READY		6
#define M50_MSG_SET			0x0fd0
#define   M50_MSG_WAKE			BIT(2)
#define   M50_MSG_CHIP_RESET		BIT(7)
#define   M50_MSG_IPU_RESET		BIT(8)
#define M50_MSG_MASK_E2			0x0fdc
#define   M50_MSG_U7_BITS		0xffff0000

/* Offsets in BAR4: host DMA. A "read" channel reads host memory. */
#define M50_HDMA_WRITE(n)		(0x2000 + 0x200 * (n))
#define M50_HDMA_READ(n)		(0x2100 + 0x200 * (n))
#define M50_HDMA_ENABLE			0x00
#define M50_HDMA_DOORBELL		0x04
#define   M50_HDMA_START		BIT(0)
#define   M50_HDMA_STOP			BIT(1)
#define M50_HDMA_SIZE			0x1c
#define M50_HDMA_SRC			0x20
#define M50_HDMA_DST			0x28
#define M50_HDMA_CONTROL		0x34
#define M50_HDMA_STATUS			0x80
#define   M50_HDMA_STATE		GENMASK(1, 0)
#define   M50_HDMA_RUNNING		1
#define M50_HDMA_INT_STATUS		0x84
#define   M50_HDMA_INT_STOP		BIT(0)
#define   M50_HDMA_INT_ABORT		BIT(2)
#define   M50_HDMA_INT_ALL		GENMASK(2, 0)
#define M50_HDMA_INT_SETUP		0x88
#define   M50_HDMA_SETUP_MSI		(BIT(3) | BIT(5))
#define   M50_HDMA_SETUP_LOCAL		(BIT(4) | BIT(6))
#define M50_HDMA_INT_CLEAR		0x8c
#define M50_HDMA_STOP_MSI		0x90
#define M50_HDMA_ABORT_MSI		0xa0
#define M50_HDMA_MSI_DATA		0xa8

/* Offsets in BAR4: inbound address translation. Region n serves BAR n. */
#define M50_IATU(n)			(0x3100 + 0x200 * (n))
#define M50_IATU_CTRL1			0x00
#define M50_IATU_CTRL2			0x04
#define   M50_IATU_ENABLE		BIT(31)
#define   M50_IATU_MATCH_BAR		BIT(30)
#define   M50_IATU_BAR			GENMASK(10, 8)
#define M50_IATU_TARGET			0x14

/* Chip addresses, reached through a window: interrupt routing and the always-on block. */
#define M50_CPU_GATE			0x48000080
#define   M50_CPU_GATE_SYSDMA		BIT(0)
#define   M50_CPU_GATE_U7		BIT(8)
#define M50_MSI_ROUTE(n)		(0x60500008 + 4 * (n))
#define M50_LOAD			0x700003c0
#define M50_BOOT_PROGRESS		0x700003cc
#define   M50_BOOT_PROGRESS_SIZE	12
#define M50_RESET_ACK			0x700003e0
#define   M50_RESET_ACK_DONE		BIT(0)
#define M50_VERSIONS			0x700003e4
#define   M50_VERSIONS_SIZE		12
#define M50_CHIP_RESET			0x7000106c
#define   M50_CHIP_RESET_GO		BIT(0)
#define M50_NIU_CTRL			0x70030080
#define   M50_NIU_DISCONNECT		0x500
#define   M50_NIU_CONNECT		0xa00
#define M50_NIU_STATUS			0x70030084
#define   M50_NIU_DISCONNECTED		GENMASK(11, 8)

/* Chip addresses: system DMA. ENABLE and a channel's registers are written as 64 bits. */
#define M50_SYSDMA_ID			0x48c10008
#define M50_SYSDMA_CONFIG		0x48c10010
#define   M50_SYSDMA_CONFIG_ON		GENMASK(1, 0)
#define M50_SYSDMA_ENABLE		0x48c10018
#define   M50_SYSDMA_ENABLE_CHANGE	GENMASK(31, 16)
#define M50_SYSDMA_COMMON_CLEAR		0x48c10038
#define M50_SYSDMA_COMMON_STATUS	0x48c10050
#define M50_SYSDMA_CHANNELS		4
#define M50_SYSDMA_CHANNEL(n)		(0x48c10100 + 0x100 * (n))
#define M50_SYSDMA_SRC			0x00
#define M50_SYSDMA_DST			0x08
#define M50_SYSDMA_COUNT		0x10
#define M50_SYSDMA_CTL			0x18
#define   M50_SYSDMA_CTL_WORDS		0x0020904000045b00ULL
#define   M50_SYSDMA_CTL_BYTES		0x0020904000044000ULL
#define M50_SYSDMA_CFG			0x20
#define   M50_SYSDMA_CFG_VALUE		0x7f80000000000000ULL
#define M50_SYSDMA_INT_ENABLE		0x80
#define M50_SYSDMA_INT_STATUS		0x88
#define   M50_SYSDMA_INT_DONE		GENMASK(1, 0)
#define   M50_SYSDMA_INT_BUS_ERRORS	GENMASK(8, 5)
#define M50_SYSDMA_INT_SIGNAL		0x90
#define M50_SYSDMA_INT_CLEAR		0x98

/* Chip addresses: the chip links. Blocks 0 and 1 are the left side, 2 and 3 the right. */
#define M50_CTC_CHIP_ID			0x70000104
#define M50_SOFT_RESET			0x7000103c
#define   M50_SOFT_RESET_CTC_PHYS	GENMASK(21, 18)
#define M50_NOC_CLOCKS			0x70001044
#define   M50_NOC_CLOCKS_CTC		GENMASK(22, 19)
#define M50_CTC_NIU_CTRL		0x70030000
#define   M50_CTC_NIU_CONNECT		0x2aaaaa80
#define M50_CTC_NIU_STATUS		0x70030004
#define   M50_CTC_NIU_DISCONNECTED	GENMASK(31, 6)

#define M50_CTC(b)			(0x54000000 + 0x800000 * (b))
#define M50_CTC_CRG			0x004
#define   M50_CTC_CRG_CLOCKS		GENMASK(1, 0)
#define   M50_CTC_CRG_PHY_RESET		BIT(2)
#define   M50_CTC_CRG_PERST_N		BIT(3)
#define   M50_CTC_CRG_PIPE_N		GENMASK(5, 4)
#define   M50_CTC_CRG_MAC_N		GENMASK(7, 6)
#define   M50_CTC_CRG_MAC_REGS_N	GENMASK(9, 8)
#define M50_CTC_LOW_POWER		0x014
#define   M50_CTC_ISOLATE_PMA		BIT(0)
#define   M50_CTC_ISOLATE_DETECTOR	BIT(1)
#define   M50_CTC_SRAM_OFF		BIT(2)
#define M50_CTC_POWER			0x114
#define   M50_CTC_POWER_1V5		BIT(5)
#define   M50_CTC_POWER_ON		BIT(14)
#define M50_CTC_SRAM			0x11c
#define   M50_CTC_SRAM_BYPASS		BIT(1)
#define   M50_CTC_SRAM_LOADED		BIT(2)
#define   M50_CTC_SRAM_READY		BIT(4)
#define M50_CTC_SEND			0x200000
#define   M50_CTC_SEND_VALID		BIT(16)
#define M50_CTC_RECEIVE			0x200004

#define M50_MAC(b, lane)		(M50_CTC(b) + 0x40000 + 0x40000 * (lane))
#define M50_MAC_CONTROL			0x00
#define   M50_MAC_ENDPOINT		BIT(0)
#define   M50_MAC_TRAIN			BIT(2)
#define M50_MAC_STATUS			0x10
#define   M50_MAC_LINK_UP		GENMASK(1, 0)
#define   M50_MAC_PHY_BUSY		BIT(31)
#define M50_MAC_STATE			0x14
#define   M50_MAC_STATE_MASK		GENMASK(5, 0)
#define   M50_MAC_STATE_L0		0x11

/* Chip addresses: the IPU. */
#define M50_CORE_ID			0x41000020
#define M50_CORE(c)			(0x41100000 + 0x100000 * (c))
#define M50_TILE(c, t)			(M50_CORE(c) + 0x10000 * (t))
#define M50_TILE_NL_MASK		0x2004
#define M50_TILE_INTERLEAVE		0x7000
#define M50_TILE_CACHE_CFG		0xd000
#define   M50_TILE_CACHE_CFG_VALUE	0x12900

#define M50_QUEUE(c, t)			(M50_CORE(c) + 0x44000 + 0x20 * (t))
#define M50_Q_BASE			0x00
#define M50_Q_CFG			0x04
#define   M50_Q_CFG_BASE_HI		GENMASK(7, 0)
#define   M50_Q_CFG_SET			BIT(8)
#define   M50_Q_CFG_DEPTH		GENMASK(26, 16)
#define M50_Q_PUSH			0x08
#define   M50_Q_PUSH_MAX		255
#define M50_Q_PTR			0x0c
#define   M50_Q_PTR_WRITE		GENMASK(9, 0)
#define   M50_Q_PTR_READ		GENMASK(25, 16)
#define   M50_Q_PTR_DONE		BIT(31)
#define M50_Q_DBG_STATE			0x14

/* Chip addresses: memory. */
#define M50_EFUSE			0x7037f000
#define   M50_EFUSE_SIZE		SZ_1K
#define M50_SPM(c)			(0x80000000ULL + 0x400000 * (c))
#define M50_SPM_POOL			0x2000
#define M50_DDR				0x2000000000ULL
#define M50_DDR_SYSTEM_SIZE		SZ_128M
/* The IPU sees DDR this much lower. */
#define M50_DDR_IPU_OFFSET		0x1000000000ULL
#define M50_TELEMETRY			0x2007cff000ULL
#define   M50_TELEMETRY_SIZE		SZ_4K
#define   M50_TELEMETRY_MAGIC		0x58483241
#define   M50_TELEMETRY_TEMPERATURE	0x1c
#define M50_RING(c, t)			(0x2007d00000ULL + 0x4000 * (4 * (c) + (t)))
#define M50_RING_DEPTH			1024

/* A descriptor, as two 64-bit words. The parameter address straddles them. */
#define M50_DESC_SIZE			16
#define M50_DESC0_CODE			GENMASK_ULL(39, 0)
#define M50_DESC0_LENGTH		GENMASK_ULL(55, 40)
#define M50_DESC0_PARAM_LO		GENMASK_ULL(63, 56)
#define M50_DESC1_PARAM_HI		GENMASK_ULL(31, 0)
#define M50_DESC1_IRQ			BIT_ULL(32)
#define M50_DESC1_ICACHE		BIT_ULL(40)
#define M50_DESC1_TILES			GENMASK_ULL(55, 48)

#endif
