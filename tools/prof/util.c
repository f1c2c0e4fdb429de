// SPDX-License-Identifier: MIT
/* Memory, text, tables and options. */
#include <json-c/linkhash.h>

#include "prof.h"

const char *const kind_names[KINDS] = {
	[KIND_OTHER] = "other",	      [KIND_CALL] = "call",
	[KIND_RANGE] = "range",	      [KIND_MARK] = "mark",
	[KIND_JOB] = "job",	      [KIND_QUEUED] = "queued",
	[KIND_RUN] = "run",	      [KIND_COMPUTE] = "compute",
	[KIND_KERNEL] = "kernel",     [KIND_COMMUNICATION] = "communication",
	[KIND_DMA] = "dma",	      [KIND_WASTED] = "wasted",
	[KIND_RECOVERY] = "recovery", [KIND_ANALYSIS] = "analysis",
};

void *grow(void *array, size_t count, size_t size)
{
	if (array && !powerof2(count))
		return array;
	return must(reallocarray(array, count ? 2 * count : 1, size));
}

/* Returns the bytes of the printable character at @text, or 0. */
static size_t printable_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0xa0, 0x800, 0x10000 };
	size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0x7f >> length);

	if (*text < 0xc0 || *text > 0xf4)
		return *text >= ' ' && *text <= '~';
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff ||
	    (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

char *make_printable(char *text)
{
	for (char *at = text; *at;) {
		size_t length = printable_length((unsigned char *)at);

		if (!length)
			*at++ = '?';
		at += length;
	}
	return text;
}

void *table_find(struct lh_table *table, const char *key)
{
	void *value = NULL;

	if (table)
		lh_table_lookup_ex(table, key, &value);
	return value;
}

void table_add(struct lh_table **table, const char *key, void *value)
{
	if (!*table)
		*table = must(lh_kchar_table_new(64, NULL));
	if (lh_table_insert(*table, must(strdup(key)), value))
		must(NULL);
}

double option_number(const char *option, const char *text, double most)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= 0 && value <= most))
		errx(EXIT_USAGE, "%s takes a number from 0 to %.0f, not '%s'",
		     option, most, text);
	return value;
}

uint64_t option_integer(const char *option, const char *text, uint64_t most)
{
	double value = option_number(option, text, most);

	if (value != (uint64_t)value)
		errx(EXIT_USAGE, "%s takes a whole number, not '%s'", option,
		     text);
	return value;
}
