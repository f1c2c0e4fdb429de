// SPDX-License-Identifier: GPL-2.0-only
/* The transfer node. Its copies are not ordered against groups. */

#include "range.h"
#include "transfer.h"

static int xh2a_transfer_no_peers(struct xh2a_call *call)
{
	return xh2a_refuse(call, -EOPNOTSUPP, "copies between chips go through the host");
}

static int xh2a_transfer_on_chip(struct xh2a_call *call, const struct xh2a_copy *copy)
{
	int ret = xh2a_range_check(call, copy->from, copy->size) ?:
		  xh2a_range_check(call, copy->to, copy->size);

	if (!ret && copy->from < copy->to + copy->size && copy->to < copy->from + copy->size)
		return xh2a_refuse(call, -EINVAL, "the ranges overlap");
	return ret ?: xh2a_range_move(call, copy->to, copy->from, copy->size);
}

static int xh2a_transfer_copy(struct xh2a_call *call)
{
	const struct xh2a_copy *copy = &call->arg.copy;

	switch (copy->type) {
	case XH2A_COPY_TO_CHIP:
		return xh2a_range_check(call, copy->to, copy->size) ?:
		       xh2a_range_copy(call, copy->to, u64_to_user_ptr(copy->from), copy->size,
				       true);
	case XH2A_COPY_TO_HOST:
		return xh2a_range_check(call, copy->from, copy->size) ?:
		       xh2a_range_copy(call, copy->from, u64_to_user_ptr(copy->to), copy->size,
				       false);
	case XH2A_COPY_ON_CHIP:
		return xh2a_transfer_on_chip(call, copy);
	case XH2A_COPY_FROM_PEER:
		return xh2a_range_check(call, copy->to, copy->size) ?: xh2a_transfer_no_peers(call);
	case XH2A_COPY_TO_PEER:
		return xh2a_range_check(call, copy->from, copy->size) ?:
		       xh2a_transfer_no_peers(call);
	default:
		return xh2a_refuse(call, 0, "an unknown type of copy");
	}
}

static int xh2a_transfer_memset(struct xh2a_call *call)
{
	const struct xh2a_memset *fill = &call->arg.fill;

	return xh2a_range_check(call, fill->address, fill->size) ?:
	       xh2a_range_fill(call, fill->address, fill->size, fill->value);
}

static int xh2a_transfer_membar(struct xh2a_call *call)
{
	if (call->arg.membar.type >= XH2A_MEMBAR_TYPES)
		return xh2a_refuse(call, -EINVAL, "an unknown operation");
	return xh2a_transfer_no_peers(call);
}

static int xh2a_transfer_p2p_status(struct xh2a_call *call)
{
	call->arg.p2p.status = XH2A_P2P_NO_ROUTE;
	return xh2a_reply(call);
}

static const struct xh2a_request xh2a_transfer_requests[] = {
	{ XH2A_TRANSFER_COPY_BUFFER, xh2a_transfer_copy },
	{ XH2A_TRANSFER_MEMSET, xh2a_transfer_memset },
	{ XH2A_TRANSFER_MEMBAR, xh2a_transfer_membar },
	{ XH2A_TRANSFER_P2P_STATUS, xh2a_transfer_p2p_status },
	{}
};

const struct xh2a_kind xh2a_transfer_kind = {
	.class_name = "xh2a_memory_transfer_device",
	.file_size = sizeof(struct xh2a_file),
	.requests = xh2a_transfer_requests,
	.unknown = -EINVAL,
};
