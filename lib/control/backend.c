// SPDX-License-Identifier: MIT
/* The vendor's names for its backends. An empty variable counts as unset. */
#include <stdlib.h>
#include <string.h>
#include <tcim/device.h>

#include "../shim/status.h"

enum tcim_status tcim_backend_check(const char *name)
{
	const char *forced = secure_getenv("TCIM_FORCE_BACKEND");

	if (forced && *forced)
		name = forced;
	else if (!name || !*name)
		name = secure_getenv("TCIM_BACKEND");
	if (!name || !*name || !strcmp(name, "Xh2HalBackend") ||
	    !strcmp(name, "Xh2aHalBackend") || !strcmp(name, "xh2"))
		return TCIM_OK;
	return fail(
		TCIM_UNSUPPORTED,
		"there is no backend '%.64s'; name Xh2HalBackend, and check TCIM_BACKEND and TCIM_FORCE_BACKEND",
		name);
}
