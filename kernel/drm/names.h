/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_NAMES_H
#define M50_DRM_NAMES_H

struct drm_device;
struct drm_file;

int m50_ioctl_bo_names(struct drm_device *drm, void *data, struct drm_file *file);
int m50_ioctl_stream_hang(struct drm_device *drm, void *data, struct drm_file *file);

#endif
