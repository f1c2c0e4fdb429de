// SPDX-License-Identifier: MIT
/* The driver's clock: CLOCK_MONOTONIC as it reads outside any time namespace. */
#include "record.h"

static int64_t namespace_offset(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	char text[128], *at;
	int64_t offset = 0;

	if (!file)
		return 0;
	/* The first line is "monotonic SECONDS NANOSECONDS". */
	if (fgets(text, sizeof(text), file) && (at = strchr(text, ' '))) {
		offset = strtoll(at, &at, 10) * NS_PER_S;
		offset += strtoll(at, NULL, 10);
	}
	fclose(file);
	return offset;
}

int64_t driver_now(void)
{
	static int64_t offset;
	static bool known;

	if (!known)
		offset = namespace_offset();
	known = true;
	return clock_ns(CLOCK_MONOTONIC) - offset;
}
