// SPDX-License-Identifier: MIT
/* Short strings. */
#include <string.h>
#include <time.h>

#include "smi.h"

struct line format_time(uint64_t microseconds)
{
	time_t seconds = microseconds / 1000000;
	struct line line;

	strftime(line.text, sizeof(line.text), "%FT%T%z", localtime(&seconds));
	return line;
}

uint64_t now_us(void)
{
	return clock_ns(CLOCK_REALTIME) / NS_PER_US;
}

const char *find_line(const char *text, const char *key)
{
	while (strncmp(text, key, strlen(key)) != 0) {
		text = strchr(text, '\n');
		if (!text)
			return NULL;
		text++;
	}
	text += strlen(key);
	return text + strspn(text, " \t");
}

const char *library_error(void)
{
	static const char usual[] = "hm_smi";
	static char text[2048];
	const char *message = tcim_last_error(), *name = strstr(message, usual);

	if (!name)
		return message;
	snprintf(text, sizeof(text), "%.*s%s%s", (int)(name - message), message,
		 PROGRAM, name + strlen(usual));
	return text;
}
