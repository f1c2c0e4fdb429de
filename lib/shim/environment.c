// SPDX-License-Identifier: MIT
/* The environment variables. An empty one counts as unset. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "environment.h"

#define CHOICES 3

struct variable {
	const char *name;
	const char *allowed; /* for the message */
	const char *values[CHOICES];
	uint32_t flags[CHOICES];
};

/* Adds the variable's flag, unless @flags has one of those that it chooses from. */
static enum tcim_status choose(const struct variable *variable, uint32_t *flags)
{
	const char *text = secure_getenv(variable->name);
	uint32_t all = 0;

	for (int i = 0; i < CHOICES; i++)
		all |= variable->flags[i];
	for (int i = 0; text && i < CHOICES && variable->values[i]; i++) {
		if (!strcmp(text, variable->values[i])) {
			*flags |= *flags & all ? 0 : variable->flags[i];
			return TCIM_OK;
		}
	}
	if (!text || !*text)
		return TCIM_OK;
	return fail(TCIM_INVALID_ARGUMENT, "%s is '%.64s'; set it to %s",
		    variable->name, text, variable->allowed);
}

enum tcim_status environment_for_buffer(uint32_t *flags)
{
	static const struct variable preserve = { "TCIM_PRESERVE_STATE",
						  "0 or 1",
						  { "0", "1" },
						  { 0, M50_BO_PRESERVED } };

	return *flags & M50_BO_HOST ? TCIM_OK : choose(&preserve, flags);
}

enum tcim_status environment_for_stream(struct drm_m50_stream_create *args)
{
	static const struct variable variables[] = {
		{ "TCIM_XH2_AUTO_RESET",
		  "0 or 1",
		  { "0", "1" },
		  { M50_STREAM_NO_AUTO_RESET } },
		{ "TCIM_PRIORITY",
		  "low, normal or high",
		  { "low", "normal", "high" },
		  { M50_STREAM_LOW_PRIORITY, 0, M50_STREAM_HIGH_PRIORITY } },
		{ "TCIM_HANG_DETECTION",
		  "fixed or learned",
		  { "fixed", "learned" },
		  { M50_STREAM_FIXED_TIMEOUT, M50_STREAM_LEARNED_TIMEOUT } },
	};
	const char *text = secure_getenv("HDPL_API_TIMEOUT");
	enum tcim_status status = TCIM_OK;

	for (size_t i = 0; !status && i < ARRAY_SIZE(variables); i++)
		status = choose(&variables[i], &args->flags);
	if (status || args->timeout_us || !text || !*text)
		return status;
	errno = 0;
	args->timeout_us = strtoull(text, NULL, 10);
	if (errno || !args->timeout_us || text[strspn(text, "0123456789")])
		return fail(
			TCIM_INVALID_ARGUMENT,
			"HDPL_API_TIMEOUT is '%.64s'; set it to a whole number of microseconds above 0, such as 5000000",
			text);
	return TCIM_OK;
}
