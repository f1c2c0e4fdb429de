/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_TENANT_H
#define M50_XH2A_TENANT_H

#include "types.h"

/**
 * struct xh2a_tenant - A process that has opened nodes of one chip. Under xh2a_chip.lock.
 * @link: In xh2a_chip.tenants.
 * @process: The process.
 * @files: How many such files are open.
 * @blocks: What has been allocated through them, in the order of xh2a_block.generation.
 * @ipus: Those of them that are IPU nodes.
 * @hangs: Time-outs that the process has got, and has not answered with a reset request.
 * @hung_thread: The thread that got the latest.
 */
struct xh2a_tenant {
	struct list_head link;
	struct pid *process;
	unsigned int files;
	struct list_head blocks;
	struct list_head ipus;
	unsigned int hangs;
	pid_t hung_thread;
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
