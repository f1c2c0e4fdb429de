/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_IOCTL_H
#define M50_DRM_IOCTL_H

#include <drm/drm_ioctl.h>

#include "m50_events.h"

#define M50_NR_IOCTLS	(DRM_M50_STREAM_HANG + 1)

extern const struct drm_ioctl_desc m50_ioctls[M50_NR_IOCTLS];

#endif
