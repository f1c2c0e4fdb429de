// SPDX-License-Identifier: GPL-2.0-only
/* The DRM accel driver, and its open files. */

#include <linux/slab.h>

#include "core/buffer.h"
#include "drv.h"
#include "file.h"
#include "ioctl.h"
#include "monitor/events.h"
#include "monitor/fdinfo.h"

static int m50_open(struct drm_device *drm, struct drm_file *file)
{
	struct m50_file *priv = kzalloc(sizeof(*priv), GFP_KERNEL_ACCOUNT);

	if (!priv)
		return -ENOMEM;
	priv->client = m50_client_open(to_m50_device(drm));
	if (!priv->client) {
		kfree(priv);
		return -ENOMEM;
	}
	mutex_init(&priv->recorder_lock);
	file->driver_priv = priv;
	return 0;
}

static void m50_postclose(struct drm_device *drm, struct drm_file *file)
{
	struct m50_file *priv = file->driver_priv;

	if (priv->recorder)
		m50_recorder_stop(priv->recorder);
	m50_client_close(priv->client);
	kfree(priv);
}

static void m50_show_fdinfo(struct drm_printer *p, struct drm_file *file)
{
	m50_fdinfo_print(p, file, m50_file_client(file));
}

M50_DEFINE_FDINFO

static const struct file_operations m50_fops = {
	.owner = THIS_MODULE,
	M50_NODE_FOPS,
	.show_fdinfo = drm_show_fdinfo,
};

const struct drm_driver m50_drm_driver = {
	.driver_features = M50_NODE_FEATURE | DRIVER_GEM | DRIVER_SYNCOBJ |
			   DRIVER_SYNCOBJ_TIMELINE,
	.open = m50_open,
	.postclose = m50_postclose,
	.gem_prime_import = m50_buffer_import,
	.ioctls = m50_ioctls,
	.num_ioctls = ARRAY_SIZE(m50_ioctls),
	.fops = &m50_fops,
	.name = KBUILD_MODNAME,
	.desc = "Houmo M50 accelerator",
	.major = 1,
	M50_DRIVER_COMPAT
};
