/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_LINKED_H
#define M50_DRM_LINKED_H

struct drm_device;
struct drm_file;

int m50_ioctl_submit_linked(struct drm_device *drm, void *data, struct drm_file *file);

#endif
