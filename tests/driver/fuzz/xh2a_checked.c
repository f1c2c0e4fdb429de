// SPDX-License-Identifier: MIT
/* One call of the vendor's interface: damaged, tamed, and its errno held to the manual. */
#include "fuzz.h"

#define ARGS_ROOM 64
#define MAX_WAIT_MS 20

/* Documentation/xh2a.rst. Those of any_call[] and of the faulty chip are left out. */
static const struct request {
	unsigned long value;
	enum node node;
	int errors[8];
} requests[] = {
	{ XH2A_IPU_CREATE_GROUP, NODE_IPU, { ENOSPC } },
	{ XH2A_IPU_DESTROY_GROUP, NODE_IPU, { 0 } },
	{ XH2A_IPU_LAUNCH_KERNEL, NODE_IPU, { EACCES, ENOSPC, EBADF } },
	{ XH2A_IPU_EXECUTE_GROUP,
	  NODE_IPU,
	  { EACCES, ETIMEDOUT, ECANCELED, EBADF } },
	{ XH2A_IPU_DEVICE_RESET, NODE_IPU, { 0 } },
	{ XH2A_IPU_GET_LOADAVG, NODE_IPU, { 0 } },
	{ XH2A_IPU_GET_GROUP_INFO, NODE_IPU, { 0 } },
	{ XH2A_IPU_SET_GROUP_ATTRIBUTE, NODE_IPU, { 0 } },
	{ XH2A_IPU_DEVICE_RESET_REQ, NODE_IPU, { EOPNOTSUPP } },
	{ XH2A_ALLOCATOR_ALLOC, NODE_DDR, { ENOSPC } },
	{ XH2A_ALLOCATOR_FREE, NODE_DDR, { 0 } },
	{ XH2A_ALLOCATOR_GET_MEM_INFO, NODE_DDR, { 0 } },
	{ XH2A_TRANSFER_COPY_BUFFER,
	  NODE_TRANSFER,
	  { EPERM, EBADF, EOPNOTSUPP } },
	{ XH2A_TRANSFER_MEMBAR, NODE_TRANSFER, { EOPNOTSUPP } },
	{ XH2A_TRANSFER_MEMSET, NODE_TRANSFER, { EPERM, EBADF } },
	{ XH2A_TRANSFER_P2P_STATUS, NODE_TRANSFER, { 0 } },
	{ XH2A_FAST_GET_VADDR, NODE_FAST, { 0 } },
	{ XH2A_FAST_ALLOC_BUFFER, NODE_FAST, { 0 } },
	{ XH2A_FAST_FREE_BUFFER, NODE_FAST, { 0 } },
	{ XH2A_FAST_COPY_BUFFER, NODE_FAST, { EPERM, EBADF } },
	{ XH2A_SYS_RW, NODE_SYSTEM, { EPERM, EBADF } },
	{ XH2A_SYS_DUMPLOAD, NODE_SYSTEM, { EPERM, EBADF } },
	{ XH2A_SYS_FULLCHIP_RESET, NODE_SYSTEM, { 0 } },
	{ XH2A_SYS_CTC_GET, NODE_SYSTEM, { EOPNOTSUPP } },
	{ XH2A_SYS_CTC_SET, NODE_SYSTEM, { 0 } },
	{ XH2A_CTL_LOCK_DEV,
	  NODE_CTL,
	  { EPERM, EBUSY, EAGAIN, ETIMEDOUT, EINTR, ENODEV } },
	{ XH2A_CTL_UNLOCK_DEV, NODE_CTL, { EPERM, ENODEV } },
	{ XH2A_CTL_LOCK_DEV_OLD,
	  NODE_CTL,
	  { EPERM, EBUSY, EAGAIN, ETIMEDOUT, EINTR, ENODEV } },
	{ XH2A_CTL_UNLOCK_DEV_OLD, NODE_CTL, { EPERM, ENODEV } },
	{ XH2A_CTL_CTC_INIT, NODE_CTL, { 0 } },
	{ XH2A_CTL_CTC_GET, NODE_CTL, { EINTR, ENODEV } },
};
_Static_assert(ARRAY_SIZE(requests) == XH2A_REQUESTS, "one count for each");

static const int any_call[] = { EINVAL, EFAULT, ENOMEM, 0 };
static const int on_faulty_chip[] = { EIO, ENODEV, 0 };

static const int unknown_request[XH2A_SLOTS] = {
	[NODE_CTL] = -ENOTTY,	 [NODE_TRANSFER] = -EINVAL,
	[NODE_FAST] = -EINVAL,	 [NODE_IPU] = -ENOTTY,
	[NODE_SYSTEM] = -EINVAL, [NODE_RPMSG] = -EOPNOTSUPP,
};

int xh2a_fds[XH2A_SLOTS];

union args {
	uint8_t bytes[ARGS_ROOM];
	struct xh2a_launch launch;
	struct xh2a_allocation allocation;
	struct xh2a_copy copy;
	struct xh2a_memset memset;
	struct xh2a_sys_dumpload dumpload;
	struct xh2a_lock_old lock_old;
	/* As struct xh2a_lock, which cannot be a member. */
	struct {
		uint32_t bits, flags, timeout_ms;
	} lock;
};

static void keep_small(__u64 *size)
{
	if (*size <= 1ULL << 37)
		*size %= MAX_SIZE + 2;
}

/*
 * Keeps a valid call from taking long, or from writing over the fuzzer itself.
 * Code stays among the fuzzer's kernels, or is not in memory at all. A copy may
 * aim anywhere: keeping it from the bystander is the driver's job.
 */
static void tame(unsigned long request, union args *args)
{
	uint64_t text = IPU_VIEW(xh2a_text);

	if (request == XH2A_IPU_LAUNCH_KERNEL &&
	    args->launch.code - text >= sizeof(kernels) &&
	    args->launch.code < 1ULL << 40)
		args->launch.code = text + args->launch.code % sizeof(kernels);
	if (request == XH2A_ALLOCATOR_ALLOC)
		keep_small(&args->allocation.size);
	if (request == XH2A_TRANSFER_MEMSET)
		keep_small(&args->memset.size);
	if (request == XH2A_TRANSFER_COPY_BUFFER) {
		keep_small(&args->copy.size);
		if (args->copy.type == TO_HOST)
			confine(&args->copy.to);
	}
	if (request == XH2A_SYS_DUMPLOAD) {
		if (args->dumpload.size <= INT32_MAX)
			args->dumpload.size %= MAX_SIZE;
		confine(&args->dumpload.host);
	}
	if (request == XH2A_CTL_LOCK_DEV)
		args->lock.timeout_ms = 1 + args->lock.timeout_ms % MAX_WAIT_MS;
	if (request == XH2A_CTL_LOCK_DEV_OLD)
		args->lock_old.timeout_ms =
			1 + args->lock_old.timeout_ms % MAX_WAIT_MS;
}

static bool among(int ret, const int *errors)
{
	while (*errors && ret != -*errors)
		errors++;
	return *errors;
}

/* Whether @ret is what the request gives if the chip is held, or its DMA keeps failing. */
static bool held_or_stuck(unsigned long request, int ret)
{
	switch (request) {
	case XH2A_IPU_EXECUTE_GROUP:
	case XH2A_ALLOCATOR_ALLOC:
	case XH2A_TRANSFER_COPY_BUFFER:
	case XH2A_TRANSFER_MEMSET:
	case XH2A_FAST_COPY_BUFFER:
	case XH2A_SYS_RW:
	case XH2A_SYS_DUMPLOAD:
		return ret == -EBUSY || ret == -ETIMEDOUT;
	default:
		return false;
	}
}

/* The index in requests[], or XH2A_REQUESTS if the node has no such request. */
static size_t find(enum node node, unsigned long request)
{
	enum node kind = node == NODE_SPM0 || node == NODE_SPM1 ? NODE_DDR :
								  node;
	size_t i = 0;

	while (i < XH2A_REQUESTS &&
	       (requests[i].value != request || requests[i].node != kind))
		i++;
	return i;
}

static void check(enum node node, unsigned long request, int ret)
{
	bool faulty = file.chip == FAULTY_CHIP, allowed;
	size_t i = find(node, request);

	if (i == XH2A_REQUESTS) {
		allowed = ret == unknown_request[node];
	} else {
		totals->xh2a_calls[i]++;
		totals->xh2a_successes[i] += !ret;
		allowed = !ret || among(ret, any_call) ||
			  among(ret, requests[i].errors) ||
			  (faulty && held_or_stuck(request, ret));
	}
	if (!allowed && !(faulty && among(ret, on_faulty_chip)))
		FAIL("request %#lx on slot %d gave %d, %s", request, node, ret,
		     strerror(-ret));
}

/* The letter stays, since others are those of requests that any file takes. */
static unsigned long damaged_request(unsigned long request)
{
	switch (below(3)) {
	case 0:
		return request ^ below(4) << _IOC_DIRSHIFT;
	case 1:
		return request ^ below(16) << _IOC_NRSHIFT;
	default:
		return request ^ below(ARGS_ROOM) << _IOC_SIZESHIFT;
	}
}

int xh2a_call(enum node node, unsigned long request, void *args)
{
	/* The bitmap of a lock lies beyond the size in the request. */
	bool has_bitmap = request == XH2A_CTL_LOCK_DEV ||
			  request == XH2A_CTL_UNLOCK_DEV;
	size_t size = _IOC_SIZE(request) + (has_bitmap ? sizeof(uint64_t) : 0);
	union args block = { { 0 } };
	void *pointer = &block;
	int ret;

	memcpy(&block, args, size);
	if (one_in(size == sizeof(block) ? 10 : 5))
		mutate(&block, size < 8 ? 8 : size);
	if (one_in(40))
		request = damaged_request(request);
	if (one_in(40))
		node = one_in(8) ? NODE_RPMSG : below(NODE_SYSTEM + 1);
	if (one_in(60))
		pointer = one_in(2) ? NULL : file.arena + MAX_SIZE;
	tame(request, &block);
	ret = unlucky_ioctl(xh2a_fds[node], request, pointer);
	check(node, request, ret);
	memcpy(args, &block, size);
	return ret;
}

bool xh2a_has_succeeded(enum node node, unsigned long request)
{
	size_t i = find(node, request);

	return i < XH2A_REQUESTS && totals->xh2a_successes[i];
}

bool xh2a_reached_everything(void)
{
	for (size_t i = 0; i < XH2A_REQUESTS; i++) {
		bool always_refused = requests[i].value == XH2A_TRANSFER_MEMBAR;

		if (!(always_refused ? totals->xh2a_calls :
				       totals->xh2a_successes)[i])
			return false;
	}
	return totals->xh2a_mappings;
}

void xh2a_report(void)
{
	for (size_t i = 0; i < XH2A_REQUESTS; i++)
		note("request %#010lx: %ld calls, %ld succeeded",
		     requests[i].value, totals->xh2a_calls[i],
		     totals->xh2a_successes[i]);
	note("%ld mappings of fast memory", totals->xh2a_mappings);
}
