// SPDX-License-Identifier: MIT
/* A chip's status, from sysfs. What cannot be read is null. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

#define LINE_SIZE 256

enum kind { TEXT, NUMBER, WORDS };

/* Each key is also the name of the sysfs file. */
static const struct {
	const char *key;
	enum kind kind;
} attributes[] = {
	{ "state", TEXT },	     { "memory_total", NUMBER },
	{ "memory_used", NUMBER },   { "core_mask", NUMBER },
	{ "assumed", WORDS },	     { "irq_mode", TEXT },
	{ "irq_vectors", NUMBER },   { "auto_reset", TEXT },
	{ "generation", NUMBER },    { "reset_count", NUMBER },
	{ "last_reset_rung", TEXT }, { "last_reset_cause", WORDS },
	{ "last_reset_us", NUMBER },
};

static bool read_line(const struct tcim_location *location, const char *name,
		      char line[LINE_SIZE])
{
	char path[LINE_SIZE];
	FILE *file;
	bool ok;

	snprintf(path, sizeof(path), DRIVER_DIR "/%s/%s", location->bdf, name);
	file = fopen(path, "re");
	if (!file)
		return false;
	*line = '\0';
	ok = fgets(line, LINE_SIZE, file) || !ferror(file);
	fclose(file);
	if (ok)
		line[strcspn(line, "\n")] = '\0';
	return ok;
}

static struct json_object *parse(char *line, enum kind kind)
{
	struct json_object *words;
	char *word, *end;

	if (kind == TEXT)
		return json_object_new_string(line);
	if (kind == NUMBER) {
		uint64_t number = strtoull(line, &end, 0);

		return *line && !*end ? json_object_new_uint64(number) : NULL;
	}

	words = json_object_new_array();
	while ((word = strsep(&line, " ")))
		if (*word && strcmp(word, "none") != 0)
			json_object_array_add(words,
					      json_object_new_string(word));
	return words;
}

struct json_object *chip_describe(unsigned int index,
				  const struct tcim_location *location)
{
	struct json_object *chip = json_object_new_object();

	add_number(chip, "device", index);
	add_text(chip, "node", location->node);
	add_text(chip, "bdf", location->bdf);
	for (size_t i = 0; i < sizeof(attributes) / sizeof(*attributes); i++) {
		struct json_object *value = NULL;
		char line[LINE_SIZE];

		if (read_line(location, attributes[i].key, line))
			value = parse(line, attributes[i].kind);
		json_object_object_add(chip, attributes[i].key, value);
	}
	return chip;
}

/* A chip whose files have gone counts too. */
bool chip_is_lost(const struct tcim_location *location)
{
	char line[LINE_SIZE];

	return !read_line(location, "state", line) || !strcmp(line, "lost");
}
