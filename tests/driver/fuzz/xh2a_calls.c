// SPDX-License-Identifier: MIT
/* The calls of the vendor's interface. Its kernels are those of calls.c. */
#include <fcntl.h>
#include <sys/mman.h>

#include "fuzz.h"

#define POOLS 3
#define SMALL 256

#define REQUEST(node, NAME, name, ...) \
	xh2a_call(node, XH2A_##NAME, &(struct xh2a_##name){ __VA_ARGS__ })

atomic_ulong xh2a_text;
static atomic_ulong allocations[POOLS][SLOTS], slices[SLOTS];
static atomic_int groups[SLOTS];

static void load_text(void)
{
	struct xh2a_allocation arg = { .size = sizeof(kernels) };

	if (xh2a_call(NODE_DDR, XH2A_ALLOCATOR_ALLOC, &arg) ||
	    arg.start < DDR_POOL)
		return;
	REQUEST(NODE_TRANSFER, TRANSFER_COPY_BUFFER, copy,
		.from = (uintptr_t)kernels, .to = arg.start,
		.size = sizeof(kernels));
	xh2a_text = arg.start;
}

/* Other threads may be inside the file that this closes. */
static void reopen(enum node node)
{
	int fd = xh2a_open(file.chip, node);

	CHECK_SYS(dup2(fd, xh2a_fds[node]));
	CHECK_SYS(close(fd));
}

static void reopen_any(void)
{
	enum node node = below(NODE_SYSTEM + 1);

	reopen(node);
	if (node == NODE_DDR)
		load_text();
}

/* Lets go of lost memory, without which nothing would succeed again. */
static void recover_from(int ret)
{
	if (ret != -EBADF)
		return;
	for (int pool = 0; pool < POOLS; pool++)
		reopen(NODE_DDR + pool);
	load_text();
}

static void allocate_in(int pool, int slot)
{
	struct xh2a_allocation arg = { .size = pool ? some_size() / 2 :
						      some_size() };

	if (!xh2a_call(NODE_DDR + pool, XH2A_ALLOCATOR_ALLOC, &arg))
		REQUEST(NODE_DDR + pool, ALLOCATOR_FREE, allocation,
			.start = atomic_exchange(&allocations[pool][slot],
						 arg.start));
}

static void allocate(void)
{
	int pool = below(POOLS);

	allocate_in(pool, below(SLOTS));
	if (one_in(3))
		REQUEST(NODE_DDR + pool, ALLOCATOR_GET_MEM_INFO, pool_info, 0);
}

static uint64_t some_address(void)
{
	/* The bystander's buffers are the first in the pool. */
	static const uint64_t others[] = {
		DDR_POOL + 128 * KIB, DDR_POOL + 160 * KIB,
		SPM_BASE(0),	      SPM_BASE(1) + SPM_DUMP_SIZE,
		0x2007cff000,	      0x2007d00000,
		0x7037f000,	      0x700003e0
	};

	/* Free memory, which is all that can be named on a chip that is held. */
	if (one_in(10))
		return DDR_POOL + 128 * MIB + below(32 * KIB);
	if (one_in(5))
		return others[below(ARRAY_SIZE(others))] +
		       below(one_in(2) ? 16 : 32 * KIB);
	return ANY(allocations[one_in(2) ? 0 : below(POOLS)]) +
	       below(SMALL / 2);
}

static uint64_t some_length(void)
{
	return one_in(3) ? some_size() : below(SMALL / 2);
}

static uint64_t some_pointer(void)
{
	return (uintptr_t)file.arena + below(MAX_SIZE);
}

static void copy(void)
{
	int type = below(one_in(10) ? 6 : 3);

	recover_from(REQUEST(
		NODE_TRANSFER, TRANSFER_COPY_BUFFER, copy,
		.from = type == TO_CHIP ? some_pointer() : some_address(),
		.to = type == TO_HOST ? some_pointer() : some_address(),
		.size = some_length(), .type = type));
}

static void fill(void)
{
	REQUEST(NODE_TRANSFER, TRANSFER_MEMSET, memset,
		.address = some_address(), .size = some_length(),
		.value = below(512));
}

static void ask_about_peers(void)
{
	REQUEST(NODE_TRANSFER, TRANSFER_MEMBAR, membar,
		.address = some_address(), .type = below(6));
	REQUEST(NODE_TRANSFER, TRANSFER_P2P_STATUS, p2p_status,
		.from_chip = below(3), .to_chip = below(3));
}

static void add_kernel(int group, uint32_t cores, enum param_type type)
{
	size_t index = one_in(50) ? 2 : one_in(3);
	uint64_t code = IPU_VIEW(xh2a_text) + index * sizeof(kernels[0]);

	REQUEST(NODE_IPU, IPU_LAUNCH_KERNEL, launch, .group = group,
		.code = code, .code_size = 8,
		.param = type == IN_DDR ? code + 8 :
					  (uintptr_t)&kernels[index].zero,
		.param_size = sizeof(kernels[0]) - 8, .param_type = type,
		.cores = cores, .tiles = 4, .icache = below(2),
		.timeout_us = below(30000));
}

static void execute(int group)
{
	recover_from(
		REQUEST(NODE_IPU, IPU_EXECUTE_GROUP, launch, .group = group));
}

/* The group is in its slot early, for other threads to meddle with. */
static void run_group(void)
{
	enum param_type type = one_in(3) ? IN_DDR : IN_SPM;
	uint32_t cores = 1 + below(2);
	int32_t group = -1, old;

	if (xh2a_call(NODE_IPU, XH2A_IPU_CREATE_GROUP, &group))
		return;
	old = atomic_exchange(&ANY(groups), group);
	xh2a_call(NODE_IPU, XH2A_IPU_DESTROY_GROUP, &old);
	for (int left = below(4); left; left--)
		add_kernel(group, cores, type);
	if (one_in(3))
		REQUEST(NODE_IPU, IPU_SET_GROUP_ATTRIBUTE, group_mask,
			.group = group, .core_mask = below(4));
	if (!one_in(5))
		execute(group);
}

static void meddle(void)
{
	REQUEST(NODE_IPU, IPU_GET_GROUP_INFO, group_info, .group = ANY(groups));
	if (one_in(2))
		add_kernel(ANY(groups), 1, IN_SPM);
	else
		execute(ANY(groups));
	xh2a_call(NODE_IPU, XH2A_IPU_GET_LOADAVG, &(uint32_t){ below(2) });
}

static void reset_ipu(void)
{
	if (one_in(2))
		xh2a_call(NODE_IPU, XH2A_IPU_DEVICE_RESET, &(int32_t){ 0 });
	else
		REQUEST(NODE_IPU, IPU_DEVICE_RESET_REQ, reset,
			.mode = !one_in(4));
}

/* It costs everybody's memory, so it is rare once it has worked. */
static void reset_chip(void)
{
	if (!xh2a_has_succeeded(NODE_SYSTEM, XH2A_SYS_FULLCHIP_RESET) ||
	    one_in(8))
		xh2a_call(NODE_SYSTEM, XH2A_SYS_FULLCHIP_RESET,
			  &(uint64_t){ XH2A_SYS_RESET_KEY });
}

static void map(void)
{
	enum node node = one_in(4) ? below(NODE_SYSTEM + 1) : NODE_FAST;
	size_t size = 1 + below(XH2A_FAST_SIZE + XH2A_FAST_SIZE / 8);
	volatile uint8_t *data;

	data = mmap(NULL, size, PROT_READ | PROT_WRITE,
		    one_in(8) ? MAP_PRIVATE : MAP_SHARED, xh2a_fds[node],
		    below(2) * below(1024) * getpagesize());
	if (data == MAP_FAILED) {
		CHECK(errno == (node == NODE_FAST ? EINVAL : ENODEV));
		return;
	}
	CHECK(node == NODE_FAST && size <= XH2A_FAST_SIZE);
	data[below(size)]++;
	totals->xh2a_mappings++;
	/* Else it stays, to outlive its file. */
	if (one_in(2))
		CHECK_SYS(munmap((void *)data, size));
}

static void use_fast_memory(void)
{
	struct xh2a_fast arg = { .size = some_size() };

	if (!xh2a_call(NODE_FAST, XH2A_FAST_ALLOC_BUFFER, &arg))
		REQUEST(NODE_FAST, FAST_FREE_BUFFER, fast,
			.host = one_in(2) ? arg.host :
					    atomic_exchange(&ANY(slices),
							    arg.host));
	xh2a_call(NODE_FAST, XH2A_FAST_GET_VADDR, &arg);
	REQUEST(NODE_FAST, FAST_COPY_BUFFER, fast, .address = some_address(),
		.host = arg.host + below(XH2A_FAST_SIZE), .size = some_length(),
		.type = below(2));
}

static void use_system_node(void)
{
	REQUEST(NODE_SYSTEM, SYS_RW, sys_rw, .address = some_address(),
		.data = random_next(&random_state), .type = below(8));
	REQUEST(NODE_SYSTEM, SYS_DUMPLOAD, sys_dumpload,
		.address = some_address(), .host = some_pointer(),
		.size = some_length(), .type = below(2));
}

static void ask_about_links(void)
{
	xh2a_call(NODE_SYSTEM, one_in(2) ? XH2A_SYS_CTC_SET : XH2A_SYS_CTC_GET,
		  &(struct xh2a_chain){ .size = 1 });
	xh2a_call(NODE_CTL, XH2A_CTL_CTC_INIT, &(uint64_t){ 0 });
	REQUEST(NODE_CTL, CTL_CTC_GET, ctc_get, .chip = below(CHIPS));
}

static int lock_request(bool lock, uint64_t chips)
{
	uint32_t flags = lock ? below(2) : 0;
	struct {
		uint32_t bits, flags, timeout_ms, reserved;
		uint64_t chips;
	} arg = { CHIPS + below(XH2A_MAX_CHIPS - 1), flags, 0, 0, chips };

	if (one_in(2))
		return xh2a_call(NODE_CTL,
				 lock ? XH2A_CTL_LOCK_DEV : XH2A_CTL_UNLOCK_DEV,
				 &arg);
	return xh2a_call(NODE_CTL,
			 lock ? XH2A_CTL_LOCK_DEV_OLD : XH2A_CTL_UNLOCK_DEV_OLD,
			 &(struct xh2a_lock_old){ .chips = chips,
						  .flags = flags });
}

static void run_under_lock(void)
{
	uint64_t chips = 1 + below((1 << CHIPS) - 1);

	if (!lock_request(true, chips))
		run_group();
	lock_request(false, chips);
}

void xh2a_step(void)
{
	/* In parts of 100. */
	static const struct {
		int weight;
		void (*run)(void);
	} choices[] = {
		{ 22, run_group },
		{ 8, meddle },
		{ 13, allocate },
		{ 14, copy },
		{ 5, fill },
		{ 7, use_fast_memory },
		{ 4, map },
		{ 6, use_system_node },
		{ 8, run_under_lock },
		{ 3, ask_about_links },
		{ 2, ask_about_peers },
		{ 4, reset_ipu },
		{ 1, reset_chip },
		{ 2, reopen_any },
		{ 1, load_text },
	};
	int part = below(100), choice = 0;

	while (part >= choices[choice].weight)
		part -= choices[choice++].weight;
	choices[choice].run();
}

void xh2a_open_nodes(void)
{
	for (enum node node = NODE_CTL; node <= NODE_SYSTEM; node++)
		xh2a_fds[node] = xh2a_open(file.chip, node);
	xh2a_fds[NODE_RPMSG] = xh2a_open(file.chip, NODE_RPMSG);
	xh2a_text = DDR_POOL;
	load_text();
	for (int slot = 0; slot < SLOTS; slot++)
		for (int pool = 0; pool < POOLS; pool++)
			allocate_in(pool, slot);
}
