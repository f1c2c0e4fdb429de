/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_EVENTS_H
#define M50_DRM_EVENTS_H

struct drm_device;
struct drm_file;

int m50_ioctl_events(struct drm_device *drm, void *data, struct drm_file *file);

#endif
