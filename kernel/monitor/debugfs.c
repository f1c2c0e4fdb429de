// SPDX-License-Identifier: GPL-2.0-only
/* Internals, in m50/ADDRESS/ of debugfs. Unlike the files in sysfs, these may change. */

#include <linux/seq_file.h>

#include "core/device.h"
#include "core/status.h"
#include "debugfs.h"

static struct dentry *m50_debugfs_root;

static int m50_debugfs_work_show(struct seq_file *m, void *unused)
{
	struct m50_status status;

	m50_status_get(m->private, &status);
	seq_printf(m, "admitted jobs: %u\n", status.admitted_jobs);
	seq_printf(m, "busy channels: %#06lx\n", status.busy_channels);
	seq_printf(m, "stuck channels: %#06lx\n", status.stuck_channels);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(m50_debugfs_work);

static int m50_debugfs_routes_show(struct seq_file *m, void *unused)
{
	u32 first[M50_ROUTE_WORDS], kept[M50_ROUTE_WORDS], i;

	m50_status_routes(m->private, first, kept);
	for (i = 0; i < M50_ROUTE_WORDS; i++)
		seq_printf(m, "%u: found %#010x, kept %#010x\n", i, first[i], kept[i]);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(m50_debugfs_routes);

static int m50_debugfs_block(struct seq_file *m, enum m50_block block)
{
	u8 bytes[M50_BLOCK_STEP];
	int offset, ret;

	for (offset = 0; (ret = m50_status_block(m->private, block, offset, bytes)) > 0;
	     offset += ret)
		seq_write(m, bytes, ret);
	return ret;
}

static int m50_debugfs_telemetry_show(struct seq_file *m, void *unused)
{
	return m50_debugfs_block(m, M50_BLOCK_TELEMETRY);
}
DEFINE_SHOW_ATTRIBUTE(m50_debugfs_telemetry);

static int m50_debugfs_efuse_show(struct seq_file *m, void *unused)
{
	return m50_debugfs_block(m, M50_BLOCK_EFUSE);
}
DEFINE_SHOW_ATTRIBUTE(m50_debugfs_efuse);

static int m50_debugfs_hold_get(void *mdev, u64 *value)
{
	struct m50_status status;

	m50_status_get(mdev, &status);
	*value = status.longest_hold_ns;
	return 0;
}

static int m50_debugfs_hold_set(void *mdev, u64 value)
{
	m50_device_time_lock(mdev, value);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(m50_debugfs_hold_fops, m50_debugfs_hold_get, m50_debugfs_hold_set,
			 "%llu\n");

/* Returns the chip's folder, for debugfs_remove(). */
struct dentry *m50_debugfs_add(struct m50_device *mdev)
{
	struct dentry *dir = debugfs_create_dir(dev_name(m50_device_drm(mdev)->dev),
						m50_debugfs_root);

	debugfs_create_file("work", 0400, dir, mdev, &m50_debugfs_work_fops);
	debugfs_create_file("msi_routes", 0400, dir, mdev, &m50_debugfs_routes_fops);
	debugfs_create_file("telemetry", 0400, dir, mdev, &m50_debugfs_telemetry_fops);
	debugfs_create_file("efuse", 0400, dir, mdev, &m50_debugfs_efuse_fops);
	debugfs_create_file_unsafe("longest_hold_ns", 0600, dir, mdev, &m50_debugfs_hold_fops);
	return dir;
}

void m50_debugfs_init(void)
{
	m50_debugfs_root = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void m50_debugfs_exit(void)
{
	debugfs_remove(m50_debugfs_root);
}
