// SPDX-License-Identifier: MIT
/* The vendor's environment variables. An empty one counts as unset. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "environment.h"

enum tcim_status environment_apply(struct drm_m50_stream_create *args)
{
	const char *text = secure_getenv("TCIM_XH2_AUTO_RESET");

	if (text && !strcmp(text, "0"))
		args->flags |= M50_STREAM_NO_AUTO_RESET;
	else if (text && *text && strcmp(text, "1") != 0)
		return fail(TCIM_INVALID_ARGUMENT,
			    "TCIM_XH2_AUTO_RESET is '%.64s'; set it to 0 or 1",
			    text);

	text = secure_getenv("HDPL_API_TIMEOUT");
	if (args->timeout_us || !text || !*text)
		return TCIM_OK;
	errno = 0;
	args->timeout_us = strtoull(text, NULL, 10);
	if (errno || !args->timeout_us || text[strspn(text, "0123456789")])
		return fail(
			TCIM_INVALID_ARGUMENT,
			"HDPL_API_TIMEOUT is '%.64s'; set it to a whole number of microseconds above 0, such as 5000000",
			text);
	return TCIM_OK;
}
