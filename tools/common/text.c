// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "text.h"

#define LAST_CONTROL 0x9f

uint32_t take_character(const char **text)
{
	ucs4_t code;
	int size = u8_strmbtouc(&code, (const uint8_t *)*text);

	*text += size > 0 ? size : 1;
	return size > 0 ? code : NOT_UTF8;
}

char *make_printable(char *text)
{
	for (const char *next = text; *next;) {
		size_t start = next - text;
		uint32_t code = take_character(&next);

		if (code < ' ' || (code > '~' && code <= LAST_CONTROL) ||
		    code == NOT_UTF8)
			memset(text + start, '?', next - text - start);
	}
	return text;
}

void html_escape(FILE *out, const char *text)
{
	for (; *text; text++) {
		unsigned char c = *text;

		if (strchr("&<>\"'", c))
			fprintf(out, "&#%d;", c);
		else if (c < ' ' || c == 0x7f)
			fprintf(out, "\\x%02x", c);
		else
			putc(c, out);
	}
}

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
