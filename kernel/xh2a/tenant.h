/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_TENANT_H
#define M50_XH2A_TENANT_H

#include <linux/xarray.h>

#include "types.h"

/**
 * struct xh2a_tenant - A process that has opened nodes of one chip. Under xh2a_chip.lock.
 * @link: In xh2a_chip.tenants.
 * @process: The process.
 * @files: How many such files are open.
 * @blocks: What has been allocated through them, in the order of xh2a_block.generation.
 * @ipus_lock: Protects @ipus instead. Its holder may have to wait for a page fault.
 * @ipus: Those of the files that are IPU nodes.
 * @failed: For each thread whose latest group hung or was cancelled, that errno, until a
 *          reset request answers it. This has a lock of its own.
 */
struct xh2a_tenant {
	struct list_head link;
	struct pid *process;
	unsigned int files;
	struct list_head blocks;
	struct mutex ipus_lock; /* see above */
	struct list_head ipus;
	struct xarray failed;
};

/**
 * struct xh2a_block - An allocation of device memory.
 * @link: In xh2a_tenant.blocks.
 * @bo: Its shared buffer.
 * @generation: That of device memory when it was made.
 * @tgid: The process that made it.
 * @pid: The thread that did.
 */
struct xh2a_block {
	struct list_head link;
	struct m50_bo *bo;
	u64 generation;
	pid_t tgid;
	pid_t pid;
};

struct xh2a_tenant *xh2a_tenant_find(struct xh2a_chip *chip);
struct xh2a_tenant *xh2a_tenant_get(struct xh2a_chip *chip);
void xh2a_tenant_put(struct xh2a_chip *chip, struct xh2a_tenant *tenant);
s64 xh2a_tenant_generation(struct xh2a_call *call);
int xh2a_tenant_lost(struct xh2a_call *call);

#endif
