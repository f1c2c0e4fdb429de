/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The requests of the /dev/xh2a_* nodes, which m50_xh2a.ko serves for the vendor's runtime.
 * New programs use m50_accel.h. Documentation/xh2a.rst has each request's results.
 *
 * Addresses are chip addresses, unless they are said to be as the IPU sees them.
 */
#ifndef M50_XH2A_H
#define M50_XH2A_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* A node's minor is XH2A_SLOTS times its chip's number, plus its slot. */
#define XH2A_SLOTS 16
#define XH2A_MAX_CHIPS 256

/* The IPU sees DDR this much below its chip address. */
#define XH2A_IPU_OFFSET 0x1000000000ULL

/* xh2a_ipuN */

#define XH2A_TILES 4
#define XH2A_MAX_KERNELS 255 /* of one group */
#define XH2A_MAX_PARAM_BYTES (1 << 20) /* of all kernels of one group */

#define XH2A_PARAM_DDR 1
#define XH2A_PARAM_SPM 2

#define XH2A_GROUP_CREATED 0
#define XH2A_GROUP_PACKING 1
#define XH2A_GROUP_PENDING 2
#define XH2A_GROUP_RUNNING 3
#define XH2A_GROUP_DONE 4
#define XH2A_GROUP_TIMEOUT 6
#define XH2A_GROUP_CANCELED 7

#define XH2A_RESET_REPLAY 0
#define XH2A_RESET_DISCARD 1

/**
 * struct xh2a_launch - A kernel to add to a group, or a group to execute.
 * @group: The group. To execute it, no other field is needed.
 * @ignored: Not used.
 * @code: Address of the code, as the IPU sees it.
 * @code_size: Bytes of that, of which only the low 16 bits count.
 * @pad0: Not used.
 * @param: With %XH2A_PARAM_DDR an address as the IPU sees it, and otherwise a pointer.
 * @param_size: Bytes of parameters.
 * @param_type: One of XH2A_PARAM_*, the same for all kernels of a group.
 * @cores: 1 or 2, likewise.
 * @tiles: %XH2A_TILES.
 * @icache: If its low byte is not 0, the code runs through the instruction cache.
 * @timeout_us: This kernel's share of the group's deadline.
 * @result: Never written.
 * @pad1: Not used.
 */
struct xh2a_launch {
	__s32 group;
	__u32 ignored;
	__u64 code;
	__u32 code_size;
	__u32 pad0;
	__u64 param;
	__u32 param_size;
	__u32 param_type;
	__u32 cores;
	__u32 tiles;
	__u32 icache;
	__u32 timeout_us;
	__u32 result;
	__u32 pad1;
};

/**
 * struct xh2a_group_info - A group, as it is now.
 * @group: The group.
 * @pad0: Returned as given.
 * @state: Out: one of XH2A_GROUP_*.
 * @flags: Returned as given.
 * @kernels: Out: its kernels so far.
 * @cores: Out: how many cores they ask for.
 * @core_mask: Out: the cores that it got, if it is running or done.
 * @pad1: Returned as given.
 */
struct xh2a_group_info {
	__s32 group;
	__u32 pad0;
	__u64 state;
	__u64 flags;
	__u32 kernels;
	__u32 cores;
	__u32 core_mask;
	__u32 pad1;
};

/* The cores that a group may use; 0 for any. */
struct xh2a_group_mask {
	__s32 group;
	__u32 core_mask;
};

/* The mode is one of XH2A_RESET_*, and the rest must be 0. */
struct xh2a_reset {
	__u32 mode;
	__u32 flags;
	__u64 reserved;
};

#define XH2A_IPU_CREATE_GROUP _IOR('C', 0, __s32)
#define XH2A_IPU_DESTROY_GROUP _IOW('C', 1, __s32)
#define XH2A_IPU_LAUNCH_KERNEL _IOW('C', 2, struct xh2a_launch)
#define XH2A_IPU_EXECUTE_GROUP _IOWR('C', 3, struct xh2a_launch)
#define XH2A_IPU_DEVICE_RESET _IOW('C', 4, __s32)
#define XH2A_IPU_GET_LOADAVG _IOWR('C', 5, __u32)
#define XH2A_IPU_GET_GROUP_INFO _IOWR('C', 6, struct xh2a_group_info)
#define XH2A_IPU_SET_GROUP_ATTRIBUTE _IOW('C', 7, struct xh2a_group_mask)
#define XH2A_IPU_DEVICE_RESET_REQ _IOW('C', 8, struct xh2a_reset)

/* xh2a_memory_allocator_deviceN_ddr, _spm0 and _spm1 */

/* To allocate, the size goes in and the start comes out. To free, only the start counts. */
struct xh2a_allocation {
	__u64 start;
	__u64 size;
};

/* The largest allocation that would succeed now has max_free bytes. */
struct xh2a_pool_info {
	__u64 start;
	__u64 total;
	__u64 free;
	__u64 max_free;
};

#define XH2A_ALLOCATOR_ALLOC _IOWR('A', 0, struct xh2a_allocation)
#define XH2A_ALLOCATOR_FREE _IOW('A', 1, struct xh2a_allocation)
#define XH2A_ALLOCATOR_GET_MEM_INFO _IOR('A', 2, struct xh2a_pool_info)

/* xh2a_memory_transfer_deviceN */

#define XH2A_COPY_TO_CHIP 0
#define XH2A_COPY_TO_HOST 1
#define XH2A_COPY_ON_CHIP 2
#define XH2A_COPY_FROM_PEER 3
#define XH2A_COPY_TO_PEER 4

#define XH2A_MEMBAR_TYPES 5
#define XH2A_P2P_NO_ROUTE 2

/* The type is one of XH2A_COPY_*. An end on the host is a pointer. */
struct xh2a_copy {
	__u64 from;
	__u64 to;
	__u64 size;
	__s32 type;
	__u32 pad;
};

/* Only the low byte of the value counts. */
struct xh2a_memset {
	__u64 address;
	__u64 size;
	__s32 value;
	__u32 pad;
};

struct xh2a_membar {
	__u64 address;
	__u64 bar_address;
	__u64 bar_size;
	__u32 type;
	__u32 pad;
};

struct xh2a_p2p_status {
	__u32 from_chip;
	__u32 to_chip;
	__u32 status;
};

#define XH2A_TRANSFER_COPY_BUFFER _IOWR('B', 0, struct xh2a_copy)
#define XH2A_TRANSFER_MEMBAR _IOWR('B', 1, struct xh2a_membar)
#define XH2A_TRANSFER_MEMSET _IOWR('B', 2, struct xh2a_memset)
#define XH2A_TRANSFER_P2P_STATUS _IOWR('B', 3, struct xh2a_p2p_status)

/* xh2a_fast_memory_deviceN */

#define XH2A_FAST_SIZE (2 << 20)

/**
 * struct xh2a_fast - A part of a file's fast memory.
 * @address: To copy: the chip's end.
 * @host: The address of the file's latest mapping, or 0 before any, plus an offset.
 * @size: Bytes.
 * @type: To copy: %XH2A_COPY_TO_CHIP or %XH2A_COPY_TO_HOST.
 * @pad: Not used.
 */
struct xh2a_fast {
	__u64 address;
	__u64 host;
	__u64 size;
	__u32 type;
	__u32 pad;
};

#define XH2A_FAST_GET_VADDR _IOWR('Z', 0, struct xh2a_fast)
#define XH2A_FAST_ALLOC_BUFFER _IOWR('Z', 1, struct xh2a_fast)
#define XH2A_FAST_FREE_BUFFER _IOWR('Z', 2, struct xh2a_fast)
#define XH2A_FAST_COPY_BUFFER _IOWR('Z', 3, struct xh2a_fast)

/* xh2a_system_deviceN */

/* Types 0 to 3 read 1, 2, 4 and 8 bytes. With this bit they write them. */
#define XH2A_SYS_RW_WRITE 4

#define XH2A_SYS_DUMP 0
#define XH2A_SYS_LOAD 1

#define XH2A_SYS_RESET_KEY 0xdeadbeefdeadbeefULL

/* The address is rounded down to the width. A narrow read replaces only the low bytes. */
struct xh2a_sys_rw {
	__u64 address;
	__u64 data;
	__u32 type;
	__u32 pad;
};

/* The type is XH2A_SYS_DUMP, to the host, or XH2A_SYS_LOAD. */
struct xh2a_sys_dumpload {
	__u64 address;
	__u64 host;
	__u32 size;
	__u32 type;
};

/**
 * struct xh2a_chain - A chip's place among linked chips.
 * @position: Its place in its chain, from 0.
 * @chain: The number of that chain. A chip without links is a chain by itself.
 * @size: The chain's chips.
 * @chains: The host's chains.
 * @single: 1 if @size is.
 */
struct xh2a_chain {
	__s32 position;
	__s32 chain;
	__s32 size;
	__s32 chains;
	__s32 single;
};

#define XH2A_SYS_RW _IOWR('G', 0, struct xh2a_sys_rw)
#define XH2A_SYS_DUMPLOAD _IOWR('G', 1, struct xh2a_sys_dumpload)
#define XH2A_SYS_FULLCHIP_RESET _IOWR('G', 2, __u64)
#define XH2A_SYS_CTC_GET _IOWR('G', 3, struct xh2a_chain)
#define XH2A_SYS_CTC_SET _IOWR('G', 4, struct xh2a_chain)

/* xh2a_ctl0 */

#define XH2A_LOCK_NOWAIT 1

/**
 * struct xh2a_lock - Chips to lock or unlock.
 * @bits: Valid bits in @chips, 1 to %XH2A_MAX_CHIPS.
 * @flags: 0, or to lock %XH2A_LOCK_NOWAIT.
 * @timeout_ms: How long to wait for the lock; 0 for ever, and to unlock.
 * @reserved: Must be 0.
 * @chips: Bit N is chip N.
 */
struct xh2a_lock {
	__u32 bits;
	__u32 flags;
	__u32 timeout_ms;
	__u32 reserved;
	__u64 chips[];
};

/* The same, as older runtimes ask for it. */
struct xh2a_lock_old {
	__u64 chips;
	__u32 flags;
	__u32 timeout_ms;
	__u32 reserved;
	__u32 pad;
};

/* The chip's number goes in, and its place comes out. */
struct xh2a_ctc_get {
	__u32 chip;
	__u32 reserved;
	struct xh2a_chain info;
};

#define XH2A_CTL_LOCK_DEV _IOW('c', 0xa0, struct xh2a_lock)
#define XH2A_CTL_UNLOCK_DEV _IOW('c', 0xa1, struct xh2a_lock)
#define XH2A_CTL_LOCK_DEV_OLD _IOW('c', 0xa0, struct xh2a_lock_old)
#define XH2A_CTL_UNLOCK_DEV_OLD _IOW('c', 0xa1, struct xh2a_lock_old)
#define XH2A_CTL_CTC_INIT _IO('c', 0xb0)
#define XH2A_CTL_CTC_GET _IOWR('c', 0xb1, struct xh2a_ctc_get)

#endif
