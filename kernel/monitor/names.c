// SPDX-License-Identifier: GPL-2.0-only
/* The words that sysfs, uevents, the log, tracepoints and coredumps all use. */

#include <linux/string_helpers.h>

#include "names.h"

const char *m50_state_name(enum drm_m50_state state)
{
	static const char *const names[] = { "ready", "resetting", "failed", "lost" };

	return names[state];
}

const char *m50_rung_name(enum drm_m50_rung rung)
{
	static const char *const names[] = { "none", "ipu", "ipu-paused", "flr", "full" };

	return names[rung];
}

/* Returns words with spaces between them, or "none". */
const char *m50_causes_name(u32 causes, char buf[M50_CAUSES_SIZE])
{
	static const char *const names[] = {
		"hang", "dma", "ring", "aer", "bus", "manual", "manual-full", "pci-reset",
		"resume", "probe", "removed",
	};
	unsigned int bit, len = 0;

	static_assert(ARRAY_SIZE(names) == M50_NR_CAUSES);
	for (bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (causes & BIT(bit))
			len += scnprintf(buf + len, M50_CAUSES_SIZE - len, "%s%s", len ? " " : "",
					 names[bit]);
	}
	return len ? buf : "none";
}

/* Clients choose their names. Unlike %pE, this gives plain ASCII, and can be undone. */
char *m50_escape(const char *text, char *buf, size_t size)
{
	size_t len = string_escape_str(text, buf, size, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND,
				       "\\\"'");

	buf[min(len, size - 1)] = '\0';
	return buf;
}

const char *m50_owner_name(const struct m50_owner *owner, char buf[M50_OWNER_NAME_SIZE])
{
	return m50_escape(owner->comm, buf, M50_OWNER_NAME_SIZE);
}
