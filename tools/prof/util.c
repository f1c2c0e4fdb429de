// SPDX-License-Identifier: MIT
/* Memory, tables and options. */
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
	[KIND_HANG] = "hang",
};

void *grow(void *array, size_t count, size_t size)
{
	if (array && !powerof2(count))
		return array;
	return must(reallocarray(array, count ? 2 * count : 1, size));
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
