/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_ARGS_H
#define M50_DRM_ARGS_H

#include "core/buffer.h"
#include "m50_events.h"

#define M50_MAX_STRIDE	4096

struct drm_file;

/*
 * Each element still has its first version's size. Whoever lets one grow must have
 * m50_args_array() go on taking this size, and copy out no more than the stride.
 */
static_assert(sizeof(struct drm_m50_buffer_ref) == 8 && sizeof(struct drm_m50_copy) == 32 &&
	      sizeof(struct drm_m50_launch) == 32 && sizeof(struct drm_m50_sync) == 16 &&
	      sizeof(struct drm_m50_linked_job) == 168 && sizeof(struct drm_m50_event) == 88);

int m50_args_flags(struct drm_device *drm, u32 flags, u32 known, u32 pad);
int m50_args_array(struct drm_device *drm, const struct drm_m50_array *array, size_t size);
int m50_args_element(struct drm_device *drm, const struct drm_m50_array *array, u32 index,
		     void *element, size_t size);
ktime_t m50_args_deadline(s64 deadline_ns);
struct m50_bo *m50_args_buffer(struct drm_file *file, u32 handle);

#endif
