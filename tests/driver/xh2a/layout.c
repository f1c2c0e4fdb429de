// SPDX-License-Identifier: MIT
/* Our header, against the numbers that the vendor's runtime is compiled with. */
#include "common.h"

#define REQUEST(name, value) CHECK_EQ(XH2A_##name, value)

TEST(request_values)
{
	REQUEST(IPU_CREATE_GROUP, 0x80044300);
	REQUEST(IPU_DESTROY_GROUP, 0x40044301);
	REQUEST(IPU_LAUNCH_KERNEL, 0x40404302);
	REQUEST(IPU_EXECUTE_GROUP, 0xc0404303);
	REQUEST(IPU_DEVICE_RESET, 0x40044304);
	REQUEST(IPU_GET_LOADAVG, 0xc0044305);
	REQUEST(IPU_GET_GROUP_INFO, 0xc0284306);
	REQUEST(IPU_SET_GROUP_ATTRIBUTE, 0x40084307);
	REQUEST(IPU_DEVICE_RESET_REQ, 0x40104308);
	REQUEST(ALLOCATOR_ALLOC, 0xc0104100);
	REQUEST(ALLOCATOR_FREE, 0x40104101);
	REQUEST(ALLOCATOR_GET_MEM_INFO, 0x80204102);
	REQUEST(TRANSFER_COPY_BUFFER, 0xc0204200);
	REQUEST(TRANSFER_MEMBAR, 0xc0204201);
	REQUEST(TRANSFER_MEMSET, 0xc0184202);
	REQUEST(TRANSFER_P2P_STATUS, 0xc00c4203);
	REQUEST(FAST_GET_VADDR, 0xc0205a00);
	REQUEST(FAST_ALLOC_BUFFER, 0xc0205a01);
	REQUEST(FAST_FREE_BUFFER, 0xc0205a02);
	REQUEST(FAST_COPY_BUFFER, 0xc0205a03);
	REQUEST(SYS_RW, 0xc0184700);
	REQUEST(SYS_DUMPLOAD, 0xc0184701);
	REQUEST(SYS_FULLCHIP_RESET, 0xc0084702);
	REQUEST(SYS_CTC_GET, 0xc0144703);
	REQUEST(SYS_CTC_SET, 0xc0144704);
	REQUEST(CTL_LOCK_DEV, 0x401063a0);
	REQUEST(CTL_UNLOCK_DEV, 0x401063a1);
	REQUEST(CTL_CTC_INIT, 0x000063b0);
	REQUEST(CTL_CTC_GET, 0xc01c63b1);
}

#define FIELD(name, field, offset, width)                        \
	(CHECK(offsetof(struct xh2a_##name, field) == (offset)), \
	 CHECK(sizeof(((struct xh2a_##name *)0)->field) == (width)))

/* The other cases fill in these structures, and so would share a mistake in one. */
TEST(field_offsets)
{
	FIELD(launch, group, 0, 4);
	FIELD(launch, code, 8, 8);
	FIELD(launch, code_size, 16, 4);
	FIELD(launch, param, 24, 8);
	FIELD(launch, param_size, 32, 4);
	FIELD(launch, param_type, 36, 4);
	FIELD(launch, cores, 40, 4);
	FIELD(launch, tiles, 44, 4);
	FIELD(launch, icache, 48, 4);
	FIELD(launch, timeout_us, 52, 4);
	FIELD(group_info, group, 0, 4);
	FIELD(group_info, state, 8, 8);
	FIELD(group_info, flags, 16, 8);
	FIELD(group_info, kernels, 24, 4);
	FIELD(group_info, cores, 28, 4);
	FIELD(group_info, core_mask, 32, 4);
	FIELD(group_mask, group, 0, 4);
	FIELD(group_mask, core_mask, 4, 4);
	FIELD(reset, mode, 0, 4);
	FIELD(reset, flags, 4, 4);
	FIELD(allocation, start, 0, 8);
	FIELD(allocation, size, 8, 8);
	FIELD(pool_info, start, 0, 8);
	FIELD(pool_info, total, 8, 8);
	FIELD(pool_info, free, 16, 8);
	FIELD(pool_info, max_free, 24, 8);
	FIELD(copy, from, 0, 8);
	FIELD(copy, to, 8, 8);
	FIELD(copy, size, 16, 8);
	FIELD(copy, type, 24, 4);
	FIELD(memset, address, 0, 8);
	FIELD(memset, size, 8, 8);
	FIELD(memset, value, 16, 4);
	FIELD(p2p_status, from_chip, 0, 4);
	FIELD(p2p_status, to_chip, 4, 4);
	FIELD(p2p_status, status, 8, 4);
	FIELD(fast, address, 0, 8);
	FIELD(fast, host, 8, 8);
	FIELD(fast, size, 16, 8);
	FIELD(fast, type, 24, 4);
	FIELD(sys_rw, address, 0, 8);
	FIELD(sys_rw, data, 8, 8);
	FIELD(sys_rw, type, 16, 4);
	FIELD(sys_dumpload, address, 0, 8);
	FIELD(sys_dumpload, host, 8, 8);
	FIELD(sys_dumpload, size, 16, 4);
	FIELD(sys_dumpload, type, 20, 4);
}
