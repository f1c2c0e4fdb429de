/* SPDX-License-Identifier: MIT */
/* Checked reading of JSON. */
#ifndef TCIM_MODULE_JSON_H
#define TCIM_MODULE_JSON_H

#include "source.h"

struct json_object;

/* A getter fails, with a message about @what, for any other value. */
enum tcim_status json_parse(const char *text, size_t size, const char *what,
			    struct json_object **object);
struct json_object *json_member(struct json_object *object, const char *key);
enum tcim_status json_number(struct json_object *value, const char *what,
			     uint64_t max, uint64_t *number);
enum tcim_status json_list(struct json_object *value, const char *what,
			   unsigned int min, unsigned int max,
			   unsigned int *length);
/* Returns "" for anything but a string without NUL. */
const char *json_text(struct json_object *value);

#endif
