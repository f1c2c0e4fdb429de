// SPDX-License-Identifier: MIT
/* Reads the model's counters, and waits for them. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "qmp.h"

/* The port is closed between polls, so that others get their turn. */
#define POLL_US 2000

struct json_object *m50_fault_stats(int dev)
{
	struct json_object *stats;

	if (m50_qmp_open())
		return NULL;
	stats = m50_qmp_get(dev, "stats");
	m50_qmp_close();
	return stats;
}

int64_t m50_fault_counter(int dev, const char *key)
{
	struct json_object *stats = m50_fault_stats(dev);
	struct json_object *counter = json_object_object_get(stats, key);
	int64_t value;

	if (!stats)
		return -EIO;
	if (json_object_is_type(counter, json_type_int))
		value = json_object_get_int64(counter);
	else
		value = m50_fault_fail(
			EINVAL, "there is no counter '%s'; 'stats' lists them",
			key);
	json_object_put(stats);
	return value;
}

int m50_fault_wait(int dev, const char *key, int64_t min, int64_t timeout_ms)
{
	int64_t start = m50_fault_now_ms();

	for (;;) {
		int64_t waited = m50_fault_now_ms() - start;
		int64_t value = m50_fault_counter(dev, key);

		if (value < 0)
			return (int)value;
		if (value >= min)
			return 0;
		if (waited >= timeout_ms)
			return m50_fault_fail(ETIMEDOUT,
					      "%s is %" PRId64 ", not %" PRId64
					      ", after %" PRId64 " ms",
					      key, value, min, timeout_ms);
		usleep(POLL_US);
	}
}
