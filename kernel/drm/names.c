// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls by which a client names its kernels, and learns which of them hung. */

#include <linux/slab.h>

#include "args.h"
#include "core/stream.h"
#include "file.h"
#include "names.h"

static int m50_names_copy(struct drm_device *drm, char *to, const char *from)
{
	if (strscpy(to, from, M50_NAME_SIZE) < 0)
		return m50_refuse(drm, -EINVAL, "a name has no NUL in its %u bytes", M50_NAME_SIZE);
	return 0;
}

static int m50_names_read(struct drm_device *drm, const struct drm_m50_bo_names *args,
			  struct m50_names *names)
{
	int ret = m50_names_copy(drm, names->model, args->model);
	struct drm_m50_operator op = {};
	u32 i;

	names->count = args->operators.count;
	for (i = 0; i < names->count && !ret; i++) {
		ret = m50_args_element(drm, &args->operators, i, &op, sizeof(op)) ?:
		      m50_names_copy(drm, names->operators[i].name, op.name);
		names->operators[i].offset = op.offset;
	}
	return ret;
}

int m50_ioctl_bo_names(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_bo_names *args = data;
	struct m50_bo *bo __free(m50_buffer) = m50_args_buffer(file, args->handle);
	struct m50_names *names;
	int ret;

	ret = PTR_ERR_OR_ZERO(bo) ?: m50_args_flags(drm, 0, 0, args->pad) ?:
	      m50_args_array(drm, &args->operators, sizeof(struct drm_m50_operator));
	if (ret)
		return ret;
	if (args->operators.count > M50_MAX_LAUNCHES)
		return m50_refuse(drm, -E2BIG, "%u operators, where a buffer can have %u",
				  args->operators.count, M50_MAX_LAUNCHES);

	names = kvmalloc(struct_size(names, operators, args->operators.count), GFP_KERNEL_ACCOUNT);
	if (!names)
		return -ENOMEM;
	ret = m50_names_read(drm, args, names) ?: m50_buffer_name(bo, names);
	if (ret)
		kvfree(names);
	return ret;
}

int m50_ioctl_stream_hang(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_m50_stream_hang *args = data;
	struct m50_stream *stream __free(m50_stream) =
		m50_stream_lookup(m50_file_client(file), args->stream);
	int ret = PTR_ERR_OR_ZERO(stream) ?: m50_args_flags(drm, 0, 0, args->pad);
	struct m50_job_names names;

	if (ret)
		return ret;

	args->seqno = m50_stream_last_hang(stream, &names);
	args->kernel = names.kernel;
	args->kernels = names.kernels;
	strscpy_pad(args->model, names.model, sizeof(args->model));
	strscpy_pad(args->op, names.op, sizeof(args->op));
	return 0;
}
