/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_DRV_H
#define M50_DRM_DRV_H

#include <drm/drm_drv.h>

/**
 * DOC: The DRM front end
 *
 * This folder serves /dev/accel/accelN. Each ioctl copies its arguments in, checks their
 * flags and padding, turns handles into objects, and calls the core. It has no state of
 * a chip, and no lock but that of a file's recorder.
 *
 * drv.c has the driver and its files, and ioctl.c the table and the simple ioctls.
 * submit.c builds a job from &struct drm_m50_submit, and linked.c several for one linked
 * job. events.c reads a recording out. args.c has the checks that they share.
 */

extern const struct drm_driver m50_drm_driver;

#endif
