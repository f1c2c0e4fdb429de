// SPDX-License-Identifier: MIT
/* Short strings. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "smi.h"

#define ESCAPE_SIZE 4

struct line name_escape(const char *name)
{
	struct line line = { "" };
	size_t used = 0;

	for (; *name && used + ESCAPE_SIZE < sizeof(line.text); name++) {
		unsigned char c = *name;

		if (c < ' ' || c > '~' || strchr("\\\"'", c))
			used += sprintf(line.text + used, "\\x%02x", c);
		else
			line.text[used++] = c;
	}
	return line;
}

struct line name_unescape(const char *text)
{
	struct line line = { "" };

	for (size_t used = 0; *text && used + 1 < sizeof(line.text); used++) {
		if (text[0] == '\\' && text[1] == 'x' &&
		    isxdigit((unsigned char)text[2]) &&
		    isxdigit((unsigned char)text[3])) {
			char digits[] = { text[2], text[3], '\0' };

			line.text[used] = strtoul(digits, NULL, 16);
			text += ESCAPE_SIZE;
		} else {
			line.text[used] = *text++;
		}
	}
	return line;
}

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
