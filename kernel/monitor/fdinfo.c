// SPDX-License-Identifier: GPL-2.0-only
/* What an open file uses, under the keys of Documentation/gpu/drm-usage-stats.rst. */

#include <drm/drm_file.h>
#include <drm/drm_print.h>

#include "core/buffer.h"
#include "core/status.h"
#include "fdinfo.h"

struct m50_fdinfo_region {
	u64 total;
	u64 shared;
};

/* Buffers never move and are never swapped, so all of them are resident. */
static void m50_fdinfo_print_region(struct drm_printer *p, const char *name,
				    const struct m50_fdinfo_region *region)
{
	drm_printf(p, "drm-total-%s:\t%llu KiB\n", name, region->total / SZ_1K);
	drm_printf(p, "drm-shared-%s:\t%llu KiB\n", name, region->shared / SZ_1K);
	drm_printf(p, "drm-resident-%s:\t%llu KiB\n", name, region->total / SZ_1K);
}

/* Not drm_show_memory_stats(): it has one region, and takes activity from implicit fences. */
static void m50_fdinfo_print_memory(struct drm_printer *p, struct drm_file *file)
{
	struct m50_fdinfo_region ddr = {}, host = {};
	struct drm_gem_object *obj;
	int handle;

	spin_lock(&file->table_lock);
	idr_for_each_entry(&file->object_idr, obj, handle) {
		struct m50_buffer_info info = m50_buffer_info(m50_buffer_of(obj));
		struct m50_fdinfo_region *region = info.device ? &ddr : &host;

		region->total += info.allocated;
		if (info.imported || drm_gem_object_is_shared_for_memory_stats(obj))
			region->shared += info.allocated;
	}
	spin_unlock(&file->table_lock);

	m50_fdinfo_print_region(p, "ddr", &ddr);
	m50_fdinfo_print_region(p, "memory", &host);
}

/* The keys that the clients of all front ends have. */
void m50_fdinfo_print_client(struct drm_printer *p, struct m50_device *mdev,
			     struct m50_client *client)
{
	static const char *const priorities[M50_PRIORITIES] = { "low", "normal", "high" };
	struct m50_client_status status;

	m50_client_status(client, &status);
	drm_printf(p, "drm-engine-ipu:\t%llu ns\n", status.busy_ns);
	drm_printf(p, "drm-engine-capacity-ipu:\t%u\n",
		   hweight32(m50_status_properties(mdev)->fuses.core_mask));
	if (!status.streams)
		return;

	drm_printf(p, "m50-last-second:\t%llu ns\n", status.recent_ns);
	drm_printf(p, "m50-priority:\t%s\n", priorities[status.priority]);
	drm_printf(p, "m50-timeout:\t%llu ns\n", status.timeout_ns);
	drm_printf(p, "m50-penalty:\t%llu ns\n", status.penalty_ns);
}
EXPORT_SYMBOL_GPL(m50_fdinfo_print_client);

void m50_fdinfo_print(struct drm_printer *p, struct drm_file *file, struct m50_client *client)
{
	m50_fdinfo_print_client(p, to_m50_device(file->minor->dev), client);
	m50_fdinfo_print_memory(p, file);
}
