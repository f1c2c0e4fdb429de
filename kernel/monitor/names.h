/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_MONITOR_NAMES_H
#define M50_MONITOR_NAMES_H

#include "core/device.h"

/* Room for the names of all causes. */
#define M50_CAUSES_SIZE		80
/* Room for a process name of which every byte is escaped. */
#define M50_OWNER_NAME_SIZE	(4 * TASK_COMM_LEN)
/* And for any other name. Only a cgroup's can be cut. */
#define M50_ESCAPED_SIZE	(4 * M50_NAME_SIZE)

const char *m50_state_name(enum drm_m50_state state);
const char *m50_rung_name(enum drm_m50_rung rung);
const char *m50_causes_name(u32 causes, char buf[M50_CAUSES_SIZE]);
char *m50_escape(const char *text, char *buf, size_t size);
const char *m50_owner_name(const struct m50_owner *owner, char buf[M50_OWNER_NAME_SIZE]);

#endif
