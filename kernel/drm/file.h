/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_DRM_FILE_H
#define M50_DRM_FILE_H

#include <drm/drm_file.h>

#include "core/client.h"

/**
 * struct m50_file - The driver's part of a &struct drm_file.
 * @client: What the core knows of it.
 * @recorder_lock: Protects @recorder, and the reading of it.
 * @recorder: Its recording of events, or NULL.
 */
struct m50_file {
	struct m50_client *client;
	struct mutex recorder_lock; /* see above */
	struct m50_recorder *recorder;
};

static inline struct m50_client *m50_file_client(struct drm_file *file)
{
	return ((struct m50_file *)file->driver_priv)->client;
}

#endif
