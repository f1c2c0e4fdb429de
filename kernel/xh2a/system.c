// SPDX-License-Identifier: GPL-2.0-only
/* The system node, which reaches no register here, and the rpmsg node, which reaches nothing. */

#include <linux/capability.h>

#include "range.h"
#include "system.h"

#define XH2A_SYS_RW_TYPES	8
/* A write of these bits to this register resets the whole chip. */
#define XH2A_CHIP_RESET		0x7000106c
#define XH2A_CHIP_RESET_BITS	0x3

static int xh2a_system_reset_chip(struct xh2a_call *call)
{
	struct m50_outcome outcome;

	if (!capable(CAP_SYS_ADMIN))
		return xh2a_refuse(call, -EPERM, "a reset of the whole chip needs CAP_SYS_ADMIN");
	return m50_device_reset(call->file->chip->mdev, true, &outcome);
}

static int xh2a_system_rw(struct xh2a_call *call)
{
	struct xh2a_sys_rw __user *user = call->user;
	const struct xh2a_sys_rw *rw = &call->arg.rw;
	bool write = rw->type & XH2A_SYS_RW_WRITE;
	u64 width = BIT(rw->type % XH2A_SYS_RW_WRITE), addr = ALIGN_DOWN(rw->address, width);

	if (rw->type >= XH2A_SYS_RW_TYPES)
		return xh2a_refuse(call, -EINVAL, "an unknown type of access");
	if (write && width == 4 && addr == XH2A_CHIP_RESET && (rw->data & XH2A_CHIP_RESET_BITS))
		return xh2a_system_reset_chip(call);

	/* The host is little-endian, so the low bytes come first. */
	return xh2a_range_copy(call, addr, &user->data, width, write);
}

static int xh2a_system_dumpload(struct xh2a_call *call)
{
	const struct xh2a_sys_dumpload *arg = &call->arg.dumpload;

	if (arg->size > INT_MAX)
		return xh2a_refuse(call, -EINVAL, "2 GiB or more");
	if (arg->type != XH2A_SYS_DUMP && arg->type != XH2A_SYS_LOAD)
		return xh2a_refuse(call, 0, "an unknown type of copy");
	return xh2a_range_copy(call, arg->address, u64_to_user_ptr(arg->host), arg->size,
			       arg->type == XH2A_SYS_LOAD);
}

static int xh2a_system_reset(struct xh2a_call *call)
{
	if (call->arg.key != XH2A_SYS_RESET_KEY)
		return xh2a_refuse(call, -EINVAL, "not the key to a reset");
	return xh2a_system_reset_chip(call);
}

/* An older runtime numbers the linked chips itself, and keeps the result here. */
static int xh2a_system_set_chain(struct xh2a_call *call)
{
	struct xh2a_chip *chip = call->file->chip;

	guard(mutex)(&chip->lock);
	chip->chain = call->arg.chain;
	chip->has_chain = true;
	return 0;
}

static int xh2a_system_get_chain(struct xh2a_call *call)
{
	struct xh2a_chip *chip = call->file->chip;

	scoped_guard(mutex, &chip->lock) {
		if (!chip->has_chain)
			return xh2a_refuse(call, -EOPNOTSUPP, "the ctl node tells of the links");
		call->arg.chain = chip->chain;
	}
	return xh2a_reply(call);
}

static const struct xh2a_request xh2a_system_requests[] = {
	{ XH2A_SYS_RW, xh2a_system_rw },
	{ XH2A_SYS_DUMPLOAD, xh2a_system_dumpload },
	{ XH2A_SYS_FULLCHIP_RESET, xh2a_system_reset },
	{ XH2A_SYS_CTC_GET, xh2a_system_get_chain, XH2A_UNREAD },
	{ XH2A_SYS_CTC_SET, xh2a_system_set_chain },
	{}
};

const struct xh2a_kind xh2a_system_kind = {
	.class_name = "xh2a_sys_device",
	.file_size = sizeof(struct xh2a_file),
	.requests = xh2a_system_requests,
	.unknown = -EINVAL,
};

const struct xh2a_kind xh2a_rpmsg_kind = {
	.class_name = "xh2a_rpmsg_device",
	.file_size = sizeof(struct xh2a_file),
	.requests = (const struct xh2a_request[]){ {} },
	.unknown = -EOPNOTSUPP,
};
