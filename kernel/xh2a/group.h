/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_GROUP_H
#define M50_XH2A_GROUP_H

#include <linux/xarray.h>

#include "lane.h"

/**
 * struct xh2a_ipu - An open IPU node.
 * @file: What all nodes have.
 * @tenant_link: In xh2a_tenant.ipus.
 * @lock: Protects the rest, and its groups. It nests inside xh2a_tenant.ipus_lock.
 * @groups: Its groups, by id.
 * @next_id: The id of the next one.
 * @nr_groups: How many there are.
 * @staged: Bytes of their parameters that wait in host memory.
 * @runs: Those that are being executed.
 * @lanes: The streams for that.
 */
struct xh2a_ipu {
	struct xh2a_file file;
	struct list_head tenant_link;
	struct mutex lock; /* see above */
	struct xarray groups;
	u32 next_id;
	unsigned int nr_groups;
	u64 staged;
	struct list_head runs;
	struct xh2a_lanes lanes;
};

/**
 * struct xh2a_group - Kernels that are to run together, once.
 * @state: One of XH2A_GROUP_*. It stays %XH2A_GROUP_PENDING while they run.
 * @shaped: A launch has fixed the next three.
 * @cores: How many cores they ask for.
 * @tiles: How many tiles of each.
 * @param_type: One of XH2A_PARAM_*.
 * @allowed: The cores that they may use; 0 for any.
 * @placed: The cores that they got.
 * @generation: That of device memory at the first launch.
 * @deadline_us: The sum of their time-outs.
 * @nr_kernels: How many there are.
 * @kernels: The kernels, until they have been submitted.
 * @param_size: Bytes of their parameters.
 * @params: Those, likewise, if they are staged.
 * @run: Its execution, while that is under way.
 */
struct xh2a_group {
	u32 state;
	bool shaped;
	u32 cores;
	u32 tiles;
	u32 param_type;
	u32 allowed;
	u32 placed;
	u64 generation;
	u64 deadline_us;
	u32 nr_kernels;
	struct m50_kernel *kernels;
	u32 param_size;
	void *params;
	struct xh2a_run *run;
};

static inline struct xh2a_ipu *to_xh2a_ipu(struct xh2a_file *file)
{
	return container_of(file, struct xh2a_ipu, file);
}

static inline bool xh2a_group_open(const struct xh2a_group *group)
{
	return group->state == XH2A_GROUP_CREATED || group->state == XH2A_GROUP_PACKING;
}

/* All need xh2a_ipu.lock, unless the file is being released. */
int xh2a_group_create(struct xh2a_call *call);
struct xh2a_group *xh2a_group_find(struct xh2a_call *call);
int xh2a_group_add_kernel(struct xh2a_call *call, struct xh2a_group *group, u64 generation);
void xh2a_group_empty(struct xh2a_ipu *ipu, struct xh2a_group *group);
void xh2a_group_free(struct xh2a_ipu *ipu, u32 id);

#endif
