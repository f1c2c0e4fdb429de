// SPDX-License-Identifier: MIT
/* A command's report, and the texts and lists of words in it. */
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

/* Rises when a key goes or changes its meaning, not when one is added. */
#define REPORT_VERSION 1

json_object *report_new(void)
{
	json_object *report = must(json_object_new_object());

	add_number(report, "version", REPORT_VERSION);
	add(report, "error", NULL);
	return report;
}

bool report_fail(json_object *report, const char *fmt, ...)
{
	char text[2048];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	add_text(report, "error", text);
	return false;
}

void report_print(FILE *out, json_object *report)
{
	print_json(out, report, ONE_ASCII_LINE);
}

void flush_stdout(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot print the report");
}

json_object *parse_words(const char *text)
{
	json_object *words = must(json_object_new_array());
	struct line copy = format("%s", text);
	char *rest = copy.text, *word;

	while ((word = strsep(&rest, " ")))
		if (*word && strcmp(word, "none") != 0)
			append(words, json_object_new_string(word));
	return words;
}

const char *get_text(json_object *object, const char *key)
{
	return json_object_get_string(get(object, key)) ?: UNKNOWN;
}

bool text_is(json_object *object, const char *key, const char *text)
{
	return !strcmp(get_text(object, key), text);
}

bool has_word(json_object *words, const char *word)
{
	json_object *item;

	for_each(item, words)
		if (!strcmp(json_object_get_string(item), word))
			return true;
	return false;
}

struct line join_words(json_object *words)
{
	struct line line = { "" };
	json_object *item;

	for_each(item, words)
		line = format("%s%s%s", line.text, *line.text ? " " : "",
			      json_object_get_string(item));
	return *line.text ? line : format(words ? "none" : UNKNOWN);
}
