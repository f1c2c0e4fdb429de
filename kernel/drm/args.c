// SPDX-License-Identifier: GPL-2.0-only
/* The rules that hold for the arguments of every ioctl. */

#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>
#include <drm/drm_gem.h>

#include "args.h"

int m50_args_flags(struct drm_device *drm, u32 flags, u32 known, u32 pad)
{
	if (flags & ~known)
		return m50_refuse(drm, -EINVAL, "unknown flags %#x", flags & ~known);
	return pad ? m50_refuse(drm, -EINVAL, "padding that is not zero") : 0;
}

/* For elements of which the driver knows @size bytes. */
int m50_args_array(struct drm_device *drm, const struct drm_m50_array *array, size_t size)
{
	if (!array->count || (array->stride >= size && array->stride <= M50_MAX_STRIDE))
		return 0;
	return m50_refuse(drm, array->stride < size ? -EINVAL : -E2BIG,
			  "a stride of %u, for elements of %zu to %u bytes", array->stride, size,
			  M50_MAX_STRIDE);
}

/* Copies one element in, from an array that has passed m50_args_array(). */
int m50_args_element(struct drm_device *drm, const struct drm_m50_array *array, u32 index,
		     void *element, size_t size)
{
	void __user *from = u64_to_user_ptr(array->ptr) + (size_t)index * array->stride;
	int ret = copy_struct_from_user(element, size, from, array->stride);

	if (!ret)
		return 0;
	return m50_refuse(drm, ret, "element %u %s", index,
			  ret == -E2BIG ? "has fields that the driver lacks" : "cannot be read");
}

/* A deadline is on the caller's CLOCK_MONOTONIC, which its time namespace may shift. */
ktime_t m50_args_deadline(s64 deadline_ns)
{
	struct timespec64 shift = {};
	ktime_t deadline;

	if (deadline_ns <= 0 || deadline_ns == M50_NO_DEADLINE)
		return deadline_ns == M50_NO_DEADLINE ? KTIME_MAX : 0;

	timens_add_monotonic(&shift);
	if (check_sub_overflow(deadline_ns, timespec64_to_ns(&shift), &deadline))
		return KTIME_MAX;
	return deadline;
}

/* Returns a reference to a buffer of either kind, or ERR_PTR(-ENOENT). */
struct m50_bo *m50_args_buffer(struct drm_file *file, u32 handle)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file, handle);

	if (!obj)
		return ERR_PTR(m50_refuse(file->minor->dev, -ENOENT, "no buffer has handle %u",
					  handle));
	return m50_buffer_of(obj);
}
