// SPDX-License-Identifier: GPL-2.0-only
/* The DRM accel driver. */

#include <drm/drm_file.h>

#include "core/bo.h"
#include "core/client.h"
#include "drv.h"

static int m50_open(struct drm_device *drm, struct drm_file *file)
{
	file->driver_priv = m50_client_open(to_m50_device(drm));
	return file->driver_priv ? 0 : -ENOMEM;
}

static void m50_postclose(struct drm_device *drm, struct drm_file *file)
{
	m50_events_close(file->driver_priv);
	m50_client_close(file->driver_priv);
}

const struct file_operations m50_fops = {
	.owner = THIS_MODULE,
	M50_NODE_FOPS,
	.show_fdinfo = drm_show_fdinfo,
};

const struct drm_driver m50_drm_driver = {
	.driver_features = M50_NODE_FEATURE | DRIVER_GEM | DRIVER_SYNCOBJ |
			   DRIVER_SYNCOBJ_TIMELINE,
	.open = m50_open,
	.postclose = m50_postclose,
	.gem_prime_import = m50_prime_import,
	.ioctls = m50_ioctls,
	.num_ioctls = ARRAY_SIZE(m50_ioctls),
	.fops = &m50_fops,
	.name = KBUILD_MODNAME,
	.desc = "Houmo M50 accelerator",
	.major = 1,
	M50_DRIVER_COMPAT
};
