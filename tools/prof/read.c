// SPDX-License-Identifier: MIT
/* Walks the outside of a trace file, so that json-c holds one event at a time. */
#include <ctype.h>
#include <zlib.h>

#include "report.h"

struct reader {
	const char *path;
	gzFile file;
	json_tokener *tokener;
	uint64_t offset; /* of @buffer in the text */
	int at;
	int size;
	char buffer[1 << 16];
};

static bool fill(struct reader *reader)
{
	int code;

	if (reader->at < reader->size)
		return true;
	reader->offset += reader->size;
	reader->at = 0;
	reader->size =
		gzread(reader->file, reader->buffer, sizeof(reader->buffer));
	if (reader->size < 0)
		die("%s", gzerror(reader->file, &code));
	return reader->size;
}

static _Noreturn void refuse(const struct reader *reader, const char *cause)
{
	die("%s: byte %" PRIu64 ": %s", reader->path,
	    reader->offset + reader->at, cause);
}

/* Returns the next character that is not space, and leaves it there. */
static int peek(struct reader *reader)
{
	for (; fill(reader); reader->at++) {
		unsigned char next = reader->buffer[reader->at];

		if (!isspace(next))
			return next;
	}
	return EOF;
}

static bool take(struct reader *reader, int wanted)
{
	if (peek(reader) != wanted)
		return false;
	reader->at++;
	return true;
}

/* This and the next two return false if the file ends too soon. */
static bool read_value(struct reader *reader, json_object **value)
{
	json_tokener *tokener = reader->tokener;

	json_tokener_reset(tokener);
	while (fill(reader)) {
		enum json_tokener_error error;

		*value = json_tokener_parse_ex(tokener,
					       reader->buffer + reader->at,
					       reader->size - reader->at);
		error = json_tokener_get_error(tokener);
		reader->at += json_tokener_get_parse_end(tokener);
		if (error == json_tokener_success)
			return true;
		if (error != json_tokener_continue)
			refuse(reader, format("not JSON: %s",
					      json_tokener_error_desc(error))
					       .text);
	}
	return false;
}

static bool read_events(struct reader *reader, struct trace *trace)
{
	if (!take(reader, '[') && peek(reader) != EOF)
		refuse(reader, "traceEvents is not an array");
	while (!take(reader, ']')) {
		json_object *event;

		if (peek(reader) != '{' && peek(reader) != EOF)
			refuse(reader, "an event must be an object");
		if (!read_value(reader, &event))
			return false;
		trace_add(trace, event);
		json_object_put(event);
		if (!take(reader, ',') && peek(reader) != ']' &&
		    peek(reader) != EOF)
			refuse(reader, "expected ',' or ']' after an event");
	}
	return true;
}

static bool read_wrapper(struct reader *reader, struct trace *trace)
{
	bool found = false, whole = true;

	while (whole && !take(reader, '}')) {
		json_object *key = NULL, *value = NULL;

		whole = read_value(reader, &key) && peek(reader) != EOF;
		if (whole && (!key || !take(reader, ':')))
			refuse(reader, "not JSON: expected a name and ':'");
		if (whole &&
		    !strcmp(json_object_get_string(key), "traceEvents")) {
			found = true;
			whole = read_events(reader, trace);
		} else if (whole) {
			whole = read_value(reader, &value);
		}
		json_object_put(key);
		json_object_put(value);
		take(reader, ',');
	}
	if (!found)
		refuse(reader,
		       whole ? "this object has no traceEvents" :
			       "the file is truncated before traceEvents");
	return whole;
}

static void check_encoding(struct reader *reader)
{
	if (!fill(reader) || reader->size < 3)
		return;
	if (!memcmp(reader->buffer, "\xef\xbb\xbf", 3))
		reader->at = 3;
	else if (!memcmp(reader->buffer, "\xff\xfe", 2) ||
		 !memcmp(reader->buffer, "\xfe\xff", 2) ||
		 memchr(reader->buffer, 0, 2))
		refuse(reader, "UTF-16 or binary data; save it as UTF-8 JSON");
}

void trace_read(struct trace *trace, const char *path)
{
	struct reader reader = { .path = path, .file = gzopen(path, "rb") };
	bool whole;

	if (!reader.file)
		die("%s: %m", path);
	reader.tokener = must(json_tokener_new());
	check_encoding(&reader);

	if (peek(&reader) == '[')
		whole = read_events(&reader, trace);
	else if (take(&reader, '{'))
		whole = read_wrapper(&reader, trace);
	else if (peek(&reader) == EOF)
		refuse(&reader, "the file is empty");
	else
		refuse(&reader,
		       "not a Chrome trace in JSON, which starts with '[' or '{'");

	if (peek(&reader) != EOF)
		refuse(&reader, "there is more text after the trace");
	if (!whole)
		trace_warn(trace,
			   format("The file is truncated at byte %" PRIu64
				  "; its whole events were read.",
				  reader.offset));
	json_tokener_free(reader.tokener);
	gzclose(reader.file);
	trace_finish(trace);
}
