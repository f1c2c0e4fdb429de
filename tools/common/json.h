/* SPDX-License-Identifier: MIT */
/*
 * Making, reading and printing JSON, on top of json-c. Running out of memory ends the
 * program. NULL stands for null, and reading from it gives what a missing key does.
 */
#ifndef M50_TOOLS_JSON_H
#define M50_TOOLS_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

enum print_style {
	ONE_LINE,
	ONE_ASCII_LINE, /* with U+FFFD for each byte that is not UTF-8 */
	INDENTED,
};

/* Ends with a newline. */
void print_json(FILE *out, json_object *value, enum print_style style);
/* Returns @text as a JSON string, with its quotes. It lasts until the next call. */
const char *quoted(const char *text);

/* These keep json-c from printing 0.1 with 17 digits. */
json_object *decimal(double value, int places);
json_object *short_decimal(double value);

/* add() and append() take @value over, and return it. */
json_object *add(json_object *object, const char *key, json_object *value);
void add_text(json_object *object, const char *key, const char *text);
void add_number(json_object *object, const char *key, uint64_t number);
void add_bool(json_object *object, const char *key, bool value);
json_object *append(json_object *array, json_object *value);
json_object *append_object(json_object *array);

json_object *get(json_object *object, const char *key);
uint64_t get_number(json_object *object, const char *key);
bool get_bool(json_object *object, const char *key);
bool is_number(json_object *value);
size_t length(json_object *array);
json_object *element(json_object *array, size_t index);

#define for_each(item, array)                                          \
	for (size_t item##_i = 0; ((item) = element(array, item##_i)); \
	     item##_i++)

#endif
