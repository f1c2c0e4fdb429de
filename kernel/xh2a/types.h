/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects that the files of the front end share. */
#ifndef M50_XH2A_TYPES_H
#define M50_XH2A_TYPES_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include "core/client.h"
#include "m50_xh2a.h"

struct attribute_group;
struct seq_file;
struct vm_area_struct;
struct xh2a_call;

/* A node's place among the minors of its chip. */
enum xh2a_slot {
	XH2A_SLOT_CTL = 0,
	XH2A_SLOT_DDR = 1,
	XH2A_SLOT_SPM0 = 2,
	XH2A_SLOT_SPM1 = 3,
	XH2A_SLOT_TRANSFER = 4,
	XH2A_SLOT_FAST = 5,
	XH2A_SLOT_IPU = 6,
	XH2A_SLOT_SYSTEM = 7,
	XH2A_SLOT_RPMSG = 10,
};

/**
 * struct xh2a_chip - A chip that is served. It outlives its nodes while files are open.
 * @kref: Its nodes have a reference together, and each open file has one.
 * @mdev: The core's chip.
 * @number: Its number in names and requests.
 * @pools: Where its memories lie. Their other fields are not kept up to date.
 * @nodes: Its class devices, by slot.
 * @gone: It has no nodes any more.
 * @lock: Protects the rest, its tenants and its files' allocations.
 * @tenants: The processes that have opened its nodes.
 * @has_chain: An older runtime has stored its place among linked chips.
 * @chain: That place.
 */
struct xh2a_chip {
	struct kref kref;
	struct m50_device *mdev;
	u32 number;
	struct m50_pool_status pools[M50_POOLS];
	struct device *nodes[XH2A_SLOTS];
	bool gone;
	struct mutex lock; /* see above */
	struct list_head tenants;
	bool has_chain;
	struct xh2a_chain chain;
};

/**
 * struct xh2a_file - An open node. Each kind of node embeds this first in its own state.
 * @kind: Its kind.
 * @slot: Its slot.
 * @chip: Its chip; NULL for ctl.
 * @tenant: The process that opened it; NULL for ctl.
 * @client: Its client of the core, if its kind has one.
 * @client_id: A number for that, which no other client has had.
 */
struct xh2a_file {
	const struct xh2a_kind *kind;
	enum xh2a_slot slot;
	struct xh2a_chip *chip;
	struct xh2a_tenant *tenant;
	struct m50_client *client;
	u64 client_id;
};

/* The request's argument is not copied in first. */
#define XH2A_UNREAD	BIT(0)
/* A null argument gives -EINVAL, and not -EFAULT. */
#define XH2A_NOT_NULL	BIT(1)

/**
 * struct xh2a_request - One request of a node.
 * @cmd: Its value, all of which must match.
 * @run: Does it, and returns 0 or a negative errno.
 * @flags: The bits above.
 */
struct xh2a_request {
	unsigned int cmd;
	int (*run)(struct xh2a_call *call);
	u32 flags;
};

/**
 * struct xh2a_kind - A kind of node.
 * @class_name: Its class.
 * @groups: The attributes of its class devices, or NULL.
 * @file_size: Bytes of an open file's state.
 * @is_client: Its files are clients of the core.
 * @open: Sets the rest of that state up, or is NULL.
 * @release: Undoes that, or is NULL.
 * @mmap: Maps the node, or is NULL.
 * @fdinfo: Prints the memory that a client has, or is NULL.
 * @requests: Its requests, and then one with no function.
 * @unknown: What any other request returns.
 */
struct xh2a_kind {
	const char *class_name;
	const struct attribute_group **groups;
	size_t file_size;
	bool is_client;
	int (*open)(struct xh2a_file *file);
	void (*release)(struct xh2a_file *file);
	int (*mmap)(struct xh2a_file *file, struct vm_area_struct *vma);
	void (*fdinfo)(struct xh2a_file *file, struct seq_file *m);
	const struct xh2a_request *requests;
	int unknown;
};

/**
 * struct xh2a_call - A request under way.
 * @file: Its node.
 * @cmd: Its value.
 * @user: Its argument.
 * @why: Why it is refused, or NULL.
 * @address: The chip address that it is refused for, or 0.
 * @arg: A copy of the argument.
 */
struct xh2a_call {
	struct xh2a_file *file;
	unsigned int cmd;
	void __user *user;
	const char *why;
	u64 address;
	union {
		s32 group;
		u32 load;
		u64 key;
		struct xh2a_launch launch;
		struct xh2a_group_info group_info;
		struct xh2a_group_mask group_mask;
		struct xh2a_reset reset;
		struct xh2a_allocation allocation;
		struct xh2a_pool_info pool_info;
		struct xh2a_copy copy;
		struct xh2a_memset fill;
		struct xh2a_membar membar;
		struct xh2a_p2p_status p2p;
		struct xh2a_fast fast;
		struct xh2a_sys_rw rw;
		struct xh2a_sys_dumpload dumpload;
		struct xh2a_chain chain;
		struct xh2a_lock lock;
		struct xh2a_lock_old lock_old;
		struct xh2a_ctc_get ctc_get;
	} arg;
};

/* Returns @error, which may be 0, and has the request counted as refused for a constant @why. */
static inline int xh2a_refuse(struct xh2a_call *call, int error, const char *why)
{
	call->why = why;
	return error;
}

/* Copies xh2a_call.arg back. */
static inline int xh2a_reply(struct xh2a_call *call)
{
	return copy_to_user(call->user, &call->arg, min_t(size_t, _IOC_SIZE(call->cmd),
							  sizeof(call->arg))) ? -EFAULT : 0;
}

#endif
