/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_FDINFO_H
#define M50_MONITOR_FDINFO_H

struct drm_file;
struct drm_printer;
struct m50_client;

void m50_fdinfo_print_client(struct drm_printer *p, struct m50_device *mdev,
			     struct m50_client *client);
void m50_fdinfo_print(struct drm_printer *p, struct drm_file *file, struct m50_client *client);

#endif
