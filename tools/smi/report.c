// SPDX-License-Identifier: MIT
/* Making, reading and printing JSON. */
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

/* Rises when a key goes or changes its meaning, not when one is added. */
#define REPORT_VERSION 1
#define REPLACEMENT_CHARACTER 0xfffd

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

/* Takes a character beyond ASCII off @text, or one byte that is no UTF-8. */
static uint32_t take_character(const unsigned char **text)
{
	static const uint32_t lowest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (*text)++;
	unsigned int more = *bytes >= 0xf0 ? 3 : *bytes >= 0xe0 ? 2 : 1;
	uint32_t code = *bytes & (0x3f >> more);

	if (*bytes < 0xc0 || *bytes > 0xf4)
		return REPLACEMENT_CHARACTER;
	for (unsigned int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return REPLACEMENT_CHARACTER;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[more] || code > 0x10ffff || (code >> 11) == 0x1b)
		return REPLACEMENT_CHARACTER;
	*text += more;
	return code;
}

/* json-c passes on any byte from DEL up, and a process name may hold them all. */
void report_print(FILE *out, json_object *report)
{
	const unsigned char *text = must((void *)json_object_to_json_string_ext(
		report,
		JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));

	while (*text) {
		uint32_t code = *text < 0x80 ? *text++ : take_character(&text);

		if (code <= '~')
			putc(code, out);
		else if (code <= 0xffff)
			fprintf(out, "\\u%04x", code);
		else
			fprintf(out, "\\u%04x\\u%04x",
				0xd800 + ((code - 0x10000) >> 10),
				0xdc00 + (code & 0x3ff));
	}
	putc('\n', out);
}

void flush_stdout(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot print the report");
}

json_object *add(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add(must(object), key, value))
		must(NULL);
	return value;
}

void add_text(json_object *object, const char *key, const char *text)
{
	add(object, key, text ? must(json_object_new_string(text)) : NULL);
}

void add_number(json_object *object, const char *key, uint64_t number)
{
	add(object, key, must(json_object_new_uint64(number)));
}

void add_bool(json_object *object, const char *key, bool value)
{
	add(object, key, must(json_object_new_boolean(value)));
}

static json_object *append(json_object *array, json_object *value)
{
	if (json_object_array_add(must(array), must(value)))
		must(NULL);
	return value;
}

json_object *append_object(json_object *array)
{
	return append(array, json_object_new_object());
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

json_object *get(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

uint64_t get_number(json_object *object, const char *key)
{
	return json_object_get_uint64(get(object, key));
}

bool get_bool(json_object *object, const char *key)
{
	return json_object_get_boolean(get(object, key));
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

size_t length(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

json_object *element(json_object *array, size_t index)
{
	return array ? json_object_array_get_idx(array, index) : NULL;
}
