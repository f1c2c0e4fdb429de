// SPDX-License-Identifier: MIT
/* Checked access to untrusted JSON. */
#include <inttypes.h>
#include <json-c/json.h>
#include <string.h>

#include "json.h"

enum tcim_status json_parse(const char *text, size_t size, const char *what,
			    struct json_object **object)
{
	struct json_tokener *tokener = json_tokener_new();
	enum json_tokener_error error;
	struct json_object *parsed;
	size_t end;

	if (!tokener)
		return fail_no_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT |
						JSON_TOKENER_VALIDATE_UTF8);
	parsed = json_tokener_parse_ex(tokener, text, (int)size);
	error = json_tokener_get_error(tokener);
	end = json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);

	if (json_object_is_type(parsed, json_type_object) && end == size) {
		*object = parsed;
		return TCIM_OK;
	}
	json_object_put(parsed);
	if (error == json_tokener_success || error == json_tokener_continue)
		return fail_malformed("%s is not one whole JSON object", what);
	return fail_malformed("%s is not JSON: %s at its byte %zu", what,
			      json_tokener_error_desc(error), end);
}

struct json_object *json_member(struct json_object *object, const char *key)
{
	struct json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

/* json-c turns larger numbers into INT64_MAX, so @max must be below that. */
enum tcim_status json_number(struct json_object *value, const char *what,
			     uint64_t max, uint64_t *number)
{
	int64_t got = json_object_is_type(value, json_type_int) ?
			      json_object_get_int64(value) :
			      -1;

	if (got < 0 || (uint64_t)got > max)
		return fail_malformed(
			"%s must be a whole number from 0 to %" PRIu64, what,
			max);
	*number = got;
	return TCIM_OK;
}

enum tcim_status json_list(struct json_object *value, const char *what,
			   unsigned int min, unsigned int max,
			   unsigned int *length)
{
	size_t got;

	if (!json_object_is_type(value, json_type_array))
		return fail_malformed("%s must be a list", what);
	got = json_object_array_length(value);
	if (got < min || got > max)
		return fail_malformed("%s has %zu elements, but %s %u", what,
				      got, got < min ? "needs" : "the limit is",
				      got < min ? min : max);
	*length = got;
	return TCIM_OK;
}

const char *json_text(struct json_object *value)
{
	const char *text;

	if (!json_object_is_type(value, json_type_string))
		return "";
	text = json_object_get_string(value);
	return strlen(text) == (size_t)json_object_get_string_len(value) ?
		       text :
		       "";
}
