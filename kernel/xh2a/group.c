// SPDX-License-Identifier: GPL-2.0-only
/* Building groups. Nothing here reaches the chip. */

#include <linux/slab.h>

#include "core/status.h"
#include "group.h"
#include "params.h"

/* Makes a group, and sets the argument of @call to its id. */
int xh2a_group_create(struct xh2a_call *call)
{
	struct xh2a_ipu *ipu = to_xh2a_ipu(call->file);
	struct xh2a_group *group;
	u32 id;

	if (ipu->nr_groups >= READ_ONCE(xh2a_max_groups))
		return xh2a_refuse(call, -ENOSPC, "the file has max_groups groups");

	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group || xa_alloc_cyclic(&ipu->groups, &id, group, xa_limit_31b, &ipu->next_id,
				      GFP_KERNEL) < 0) {
		kfree(group);
		return -ENOMEM;
	}
	ipu->nr_groups++;
	call->arg.group = id;
	return 0;
}

/* The group whose id leads the argument of @call, or NULL. */
struct xh2a_group *xh2a_group_find(struct xh2a_call *call)
{
	struct xh2a_group *group = xa_load(&to_xh2a_ipu(call->file)->groups, (u32)call->arg.group);

	if (!group)
		call->why = "the file has no such group";
	return group;
}

/* Frees what a group needs only until it is submitted. */
void xh2a_group_empty(struct xh2a_ipu *ipu, struct xh2a_group *group)
{
	if (group->params)
		ipu->staged -= group->param_size;
	kvfree(group->params);
	kvfree(group->kernels);
	group->params = NULL;
	group->kernels = NULL;
}

void xh2a_group_free(struct xh2a_ipu *ipu, u32 id)
{
	struct xh2a_group *group = xa_erase(&ipu->groups, id);

	xh2a_group_empty(ipu, group);
	ipu->nr_groups--;
	kfree(group);
}

/* An array's room is its size rounded up to a power of two. Returns the new array, or NULL. */
static void *xh2a_group_grow(void *old, size_t size, size_t more)
{
	void *new;

	if (old && size && size + more <= roundup_pow_of_two(size))
		return old;

	new = kvmalloc(roundup_pow_of_two(size + more), GFP_KERNEL_ACCOUNT);
	if (new && old) {
		memcpy(new, old, size);
		kvfree(old);
	}
	return new;
}

/* The first launch fixes a group's shape even if it is refused, as in the vendor's driver. */
static int xh2a_group_check(struct xh2a_call *call, struct xh2a_group *group)
{
	u32 usable = m50_status_properties(call->file->chip->mdev)->fuses.core_mask;
	const struct xh2a_launch *launch = &call->arg.launch;

	if (launch->cores > hweight32(usable))
		return xh2a_refuse(call, -EINVAL, "more cores than the chip has");

	if (!group->shaped) {
		group->shaped = true;
		group->cores = launch->cores;
		group->tiles = launch->tiles;
		group->param_type = launch->param_type;
	}
	if (launch->cores != group->cores || launch->tiles != group->tiles ||
	    launch->param_type != group->param_type)
		return xh2a_refuse(call, -EINVAL, "not the group's cores, tiles or parameter type");
	if (!launch->cores || launch->tiles != XH2A_TILES)
		return xh2a_refuse(call, -EINVAL, "not all four tiles of one or two cores");
	if (launch->param_type != XH2A_PARAM_DDR && launch->param_type != XH2A_PARAM_SPM)
		return xh2a_refuse(call, -EINVAL, "an unknown type of parameters");
	if (group->nr_kernels == XH2A_MAX_KERNELS)
		return xh2a_refuse(call, -ENOMEM, "the group has 255 kernels");
	if (!xh2a_group_open(group))
		return xh2a_refuse(call, -EACCES, "the group has been executed");
	if (launch->param_size > XH2A_MAX_PARAM_BYTES - group->param_size)
		return xh2a_refuse(call, -EINVAL, "the group's parameters pass 1 MiB");
	return 0;
}

static int xh2a_group_stage(struct xh2a_call *call, struct xh2a_group *group)
{
	const struct xh2a_launch *launch = &call->arg.launch;
	struct xh2a_ipu *ipu = to_xh2a_ipu(call->file);
	void *params;

	if (!launch->param_size)
		return 0;
	if (ipu->staged + launch->param_size > (u64)READ_ONCE(xh2a_max_staged_mib) * SZ_1M)
		return xh2a_refuse(call, -ENOSPC, "the file's parameters pass max_staged_mib");

	params = xh2a_group_grow(group->params, group->param_size, launch->param_size);
	if (!params)
		return -ENOMEM;
	group->params = params;

	if (copy_from_user(params + group->param_size, u64_to_user_ptr(launch->param),
			   launch->param_size)) {
		/* That room would count towards no limit. */
		if (!group->param_size) {
			kvfree(params);
			group->params = NULL;
		}
		return xh2a_refuse(call, -ENOMEM, "the parameters cannot be read");
	}
	ipu->staged += launch->param_size;
	return 0;
}

/* Adds the kernel that @call describes, while device memory has this @generation. */
int xh2a_group_add_kernel(struct xh2a_call *call, struct xh2a_group *group, u64 generation)
{
	const struct xh2a_launch *launch = &call->arg.launch;
	bool staged = launch->param_type == XH2A_PARAM_SPM;
	int ret = xh2a_group_check(call, group);
	struct m50_kernel *kernels;

	if (ret)
		return ret;

	kernels = xh2a_group_grow(group->kernels, group->nr_kernels * sizeof(*kernels),
				  sizeof(*kernels));
	if (!kernels)
		return -ENOMEM;
	group->kernels = kernels;

	ret = staged ? xh2a_group_stage(call, group) : 0;
	if (ret)
		return ret;

	kernels[group->nr_kernels++] = (struct m50_kernel){
		.code = launch->code,
		.param = staged ? M50_SPM_ADDR + group->param_size : launch->param,
		/* In cache mode, the chip takes no length of 0. */
		.length = (u16)launch->code_size ?: (u8)launch->icache ? M50_MAX_CODE_SIZE : 0,
		.icache = (u8)launch->icache,
	};
	group->param_size += launch->param_size;
	group->deadline_us += launch->timeout_us;
	group->generation = group->generation ?: generation;
	group->state = XH2A_GROUP_PACKING;
	return 0;
}
