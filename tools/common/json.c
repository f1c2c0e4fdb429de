// SPDX-License-Identifier: MIT
#include <unistr.h>

#include "common.h"
#include "json.h"
#include "text.h"

#define REPLACEMENT_CHARACTER 0xfffd

static const char *to_text(json_object *value, int flags)
{
	return must((void *)json_object_to_json_string_ext(
		value, flags | JSON_C_TO_STRING_SPACED |
			       JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* json-c passes on any byte from DEL up, and a process name may hold them all. */
static void print_ascii(FILE *out, const char *text)
{
	while (*text) {
		uint32_t code = take_character(&text);
		uint16_t units[2];
		int count;

		if (code <= '~') {
			putc(code, out);
			continue;
		}
		count = u16_uctomb(
			units, code == NOT_UTF8 ? REPLACEMENT_CHARACTER : code,
			ARRAY_SIZE(units));
		for (int i = 0; i < count; i++)
			fprintf(out, "\\u%04x", units[i]);
	}
}

void print_json(FILE *out, json_object *value, enum print_style style)
{
	const char *text =
		to_text(value, style == INDENTED ? JSON_C_TO_STRING_PRETTY : 0);

	if (style == ONE_ASCII_LINE)
		print_ascii(out, text);
	else
		fputs(text, out);
	putc('\n', out);
}

const char *quoted(const char *text)
{
	static json_object *string;

	json_object_put(string);
	string = must(json_object_new_string(text));
	return to_text(string, 0);
}

json_object *decimal(double value, int places)
{
	return must(json_object_new_double_s(
		value, format("%.*f", places, value).text));
}

json_object *short_decimal(double value)
{
	return must(json_object_new_double_s(value, format("%g", value).text));
}

bool is_number(json_object *value)
{
	return json_object_is_type(value, json_type_int) ||
	       json_object_is_type(value, json_type_double);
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

json_object *append(json_object *array, json_object *value)
{
	if (json_object_array_add(must(array), must(value)))
		must(NULL);
	return value;
}

json_object *append_object(json_object *array)
{
	return append(array, json_object_new_object());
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

size_t length(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

json_object *element(json_object *array, size_t index)
{
	return array ? json_object_array_get_idx(array, index) : NULL;
}
