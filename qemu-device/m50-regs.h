/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: address map and registers.
 *
 * Kept apart from the driver's header, so that a typo cannot agree with itself.
 */
#ifndef M50_REGS_H
#define M50_REGS_H

#define M50_VENDOR_ID      0x1f6b
#define M50_DEVICE_ID      0x0c00
#define M50_MSI_ADVERTISED 32
#define M50_MSI_ROUTED     8

/* BAR4: mailbox */
#define M50_POWER          0x0fcc
#define M50_POWER_COLD     0
#define M50_POWER_ASLEEP   2
#define M50_POWER_WAITING  3
#define M50_POWER_HOST_UP  4
#define M50_POWER_WAKING   5
#define M50_POWER_READY    6
#define M50_MSG_SET        0x0fd0
#define M50_MSG_WAKE       (1u << 2)
#define M50_MSG_RESUMED    (1u << 3)
#define M50_MSG_CHIP_RESET (1u << 7)
#define M50_MSG_IPU_RESET  (1u << 8)
#define M50_MSG_CLEAR      0x0fd4
#define M50_MSG_MASK_U7    0x0fd8
#define M50_MSG_MASK_E2    0x0fdc

/* BAR4: host DMA. Write (to the host) and read channels alternate. */
#define M50_HDMA_BASE        0x2000
#define M50_HDMA_STRIDE      0x100
#define M50_HDMA_CHANNELS    16
#define M50_HDMA_MAX_SIZE    0x80000000u
#define HDMA_ENABLE          0x00
#define HDMA_DOORBELL        0x04
#define HDMA_DOORBELL_START  1
#define HDMA_DOORBELL_STOP   2
#define HDMA_SIZE            0x1c
#define HDMA_SRC             0x20
#define HDMA_DST             0x28
#define HDMA_CONTROL         0x34
#define HDMA_CONTROL_LIST    (1u << 0)
#define HDMA_QOS             0x3c
#define HDMA_STATUS          0x80
#define HDMA_RUNNING         1
#define HDMA_ABORTED         2
#define HDMA_STOPPED         3
#define HDMA_INT_STATUS      0x84
#define HDMA_INT_STOP        (1u << 0)
#define HDMA_INT_ABORT       (1u << 2)
#define HDMA_INT_SETUP       0x88
#define HDMA_SETUP_STOP_MSI  (1u << 3)
#define HDMA_SETUP_ABORT_MSI (1u << 5)
#define HDMA_INT_CLEAR       0x8c
#define HDMA_STOP_MSI        0x90
#define HDMA_ABORT_MSI       0xa0
#define HDMA_MSI_DATA        0xa8

/* BAR4: address translation. Inbound region n serves BAR n. */
#define M50_IATU_BASE       0x3000
#define M50_IATU_SIZE       0x1000
#define M50_IATU_INBOUND(n) (M50_IATU_BASE + 0x200 * (n) + 0x100)
#define IATU_CTRL1          0x00
#define IATU_CTRL2          0x04
#define IATU_ENABLE         (1u << 31)
#define IATU_MATCH_BAR      (1u << 30)
#define IATU_BAR_SHIFT      8
#define IATU_TARGET_LO      0x14
#define IATU_TARGET_HI      0x18

/* Chip addresses: interrupts */
#define M50_CPU_GATE       0x48000080
#define M50_CPU_SYSDMA     (1u << 0)
#define M50_CPU_PENDING    0x48000084
#define M50_U7_SIG_CLEAR   0x48000094
#define M50_U7_SIG_ENABLE  0x48000098
#define M50_U7_SIG_PENDING 0x4800009c
#define M50_MSI_ROUTE      0x60500008
#define M50_MSI_SOURCES    32

/* Chip addresses: system DMA. Channel n is n + 1 strides in. */
#define M50_SYSDMA           0x48c10000
#define M50_SYSDMA_STRIDE    0x100
#define M50_SYSDMA_CHANNELS  4
#define SYSDMA_ID            0x08
#define SYSDMA_CONFIG        0x10
#define SYSDMA_CONFIG_ENABLE (1u << 0)
#define SYSDMA_CONFIG_IRQ    (1u << 1)
#define SYSDMA_CH_ENABLE     0x18
#define SYSDMA_CHANGE_SHIFT  16
#define SYSDMA_COMMON_CLEAR  0x38
#define SYSDMA_COMMON_STATUS 0x50

/* Offsets in a channel of system DMA */
#define SYSDMA_SRC           0x00
#define SYSDMA_DST           0x08
#define SYSDMA_COUNT         0x10
#define SYSDMA_MAX_ITEMS     0x80000
#define SYSDMA_CTL           0x18
#define SYSDMA_CTL_WORDS     0x0020904000045b00ull
#define SYSDMA_CTL_BYTES     0x0020904000044000ull
#define SYSDMA_CFG           0x20
#define SYSDMA_CFG_VALUE     0x7f80000000000000ull
#define SYSDMA_INT_ENABLE    0x80
#define SYSDMA_INT_STATUS    0x88
#define SYSDMA_INT_DONE      (3u << 0)
#define SYSDMA_INT_BUS_ERROR (1u << 6)
#define SYSDMA_INT_DISABLED  (1u << 30)
#define SYSDMA_INT_SIGNAL    0x90
#define SYSDMA_INT_CLEAR     0x98

/* Chip addresses: system control */
#define M50_LP_MODE        0x7000029c
#define M50_LP_MODE_MAX    3
#define M50_LOAD           0x700003c0
#define M50_LOAD_MAX       10000
#define M50_U7_ERROR       0x700003cc
#define M50_U7_STAGE       0x700003d0
#define M50_E2_STAGE       0x700003d4
#define M50_RESET_ACK      0x700003e0
#define M50_VERSION_OS     0x700003e4
#define M50_VERSION_BOOT   0x700003e8
#define M50_VERSION_LOADER 0x700003ec
#define M50_CHIP_RESET     0x7000106c
#define M50_NIU_CTRL       0x70030080
#define M50_NIU_DISCONNECT 0x500
#define M50_NIU_CONNECT    0xa00
#define M50_NIU_STATUS     0x70030084

/* Chip addresses: memory */
#define M50_SPM(core)       (0x80000000ull + 0x400000ull * (core))
#define M50_SPM_SIZE        0x100000
#define M50_TIM1            0x70300000
#define M50_TIM1_SIZE       0x80000
#define M50_EFUSE           0x7037f000
#define M50_EFUSE_ROWS      256
#define M50_EFUSE_PAIRED    200
#define M50_DDR             0x2000000000ull
#define M50_TELEMETRY       0x2007cff000ull
#define M50_TELEMETRY_SIZE  0x1000
#define M50_TELEMETRY_MAGIC 0x58483241
#define M50_TELEMETRY_TEMP  0x1c
#define M50_RING_AREA       0x2007d00000ull
#define M50_RING_AREA_END   0x2007e00000ull
#define M50_USER_DDR        0x2008000000ull

/* The same memory as the IPU addresses it */
#define M50_IPU_VIEW_SPM 0x2000000
#define M50_IPU_VIEW_DDR 0x1000000000ull

/* Chip addresses: IPU */
#define M50_CORES          2
#define M50_CORE_TILES     4
#define M50_TILES          (M50_CORES * M50_CORE_TILES)
#define M50_TILES_OF(core) (0xfu << (M50_CORE_TILES * (core)))
#define M50_CORE_ID        0x41000020
#define M50_CORE_BASE      0x41100000
#define M50_CORE_STRIDE    0x100000

/* Offsets in a core */
#define CORE_TILE_STRIDE  0x10000
#define CORE_LOAD1_ERR    0x40000
#define CORE_STORE_ERR    0x41000
#define CORE_RESIZER_ERR  0x42000
#define CORE_BUS_ERR      0x43000
#define CORE_QUEUES       0x44000
#define CORE_QUEUE_STRIDE 0x20
#define CORE_ERR_INFO     0x44080
#define CORE_ERR_MASK     0x44084
#define CORE_ERR_CLEAR    0x44088
#define CORE_NODE_ERR     0x49000
#define CORE_LOAD0_ERR    0x4c000
#define CORE_ERR          0x50000

/* Offsets in a tile. VP and RV registers repeat for four units. */
#define TILE_TE_ERR           0x0040
#define TILE_NL_ERR           0x2000
#define TILE_NL_MASK          0x2004
#define TILE_NL_MASK_VALUE    1
#define TILE_UNITS            4
#define TILE_VP_ERR0(i)       (0x3000 + 0x800 * (i))
#define TILE_VP_ERR1(i)       (0x300c + 0x800 * (i))
#define TILE_RV_PC(i)         (0x5000 + 0x400 * (i))
#define TILE_RV_INFO(i)       (0x5038 + 0x400 * (i))
#define TILE_RV_ERR(i)        (0x5144 + 0x400 * (i))
#define TILE_INTERLEAVE       0x7000
#define TILE_INTERLEAVE_VALUE 1
#define TILE_BUS_ERR          0x9000
#define TILE_BOOT_ERR         0xb018
#define TILE_ERR              0xc000
#define TILE_CACHE_CFG        0xd000
#define TILE_CACHE_CFG_VALUE  0x12900
#define TILE_ICACHE_ERR       0xd004

/* Offsets in a queue */
#define Q_BASE            0x00
#define Q_CFG             0x04
#define Q_CFG_SET         (1u << 8)
#define Q_CFG_DEPTH_SHIFT 16
#define Q_PUSH            0x08
#define Q_PUSH_MAX        0xff
#define Q_PTR             0x0c
#define Q_PTR_READ_SHIFT  16
#define Q_PTR_FULL        (1u << 29)
#define Q_PTR_EMPTY       (1u << 30)
#define Q_PTR_DONE        (1u << 31)
#define Q_DBG_CFG         0x10
#define Q_DBG_KERNELS     (1u << 0)
#define Q_DBG_CYCLES      (1u << 1)
#define Q_DBG_CLEAR       (1u << 2)
#define Q_DBG_CYCLING     (1u << 8)
#define Q_DBG_STATE       0x14
#define Q_DBG_COUNT       0x18
#define Q_DBG_GLOBAL      0x1c

/* Rings, and byte offsets in a descriptor */
#define M50_RING_DEPTH    1024
#define M50_DESC_SIZE     16
#define M50_RING_SIZE     (M50_RING_DEPTH * M50_DESC_SIZE)
#define M50_RING(tile)    (M50_RING_AREA + M50_RING_SIZE * (tile))
#define DESC_CODE         0
#define DESC_LENGTH       5
#define DESC_PARAM        7
#define DESC_IRQ          12
#define DESC_MODE         13
#define DESC_TILES        14
#define DESC_RESERVED     15
#define DESC_ADDRESS_BITS 40

#endif
