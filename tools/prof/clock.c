// SPDX-License-Identifier: MIT
/* The driver's clock: CLOCK_MONOTONIC as it reads outside any time namespace. */
#include "record.h"

int64_t driver_now(void)
{
	static int64_t offset;
	static bool known;

	if (!known)
		offset = prof_clock_offset();
	known = true;
	return clock_ns(CLOCK_MONOTONIC) - offset;
}
