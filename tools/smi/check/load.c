// SPDX-License-Identifier: MIT
/* Reading another host's report, which may have been through an editor or Windows. */
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define MAX_SIZE (16 * MIB)
#define UTF8_MARK "\xef\xbb\xbf"
#define HINT "make it with '%s check --json'"

/* Each of these returns what is wrong, or an empty line. */

static struct line read_all(const char *path, struct document *document)
{
	FILE *in = fopen(path, "re");
	int error = in ? 0 : errno;
	size_t got, total = 0;
	char block[4096];

	document_open(document);
	while (in && total <= MAX_SIZE &&
	       (got = fread(block, 1, sizeof(block), in)))
		total += fwrite(block, 1, got, document->out);
	if (in) {
		error = ferror(in) ? errno : 0;
		fclose(in);
	}
	document_close(document);
	if (total > MAX_SIZE)
		return format("it is too large for a report");
	return format("%s", error ? strerror(error) : "");
}

/* PowerShell's '>' writes UTF-16. JSON starts with ASCII, so a zero byte tells. */
static const char *wide_encoding(const struct document *document)
{
	const char *data = document->data;

	if (document->size < 2)
		return NULL;
	if (!memcmp(data, "\xff\xfe", 2) || !data[1])
		return "UTF-16LE";
	return !memcmp(data, "\xfe\xff", 2) || !data[0] ? "UTF-16BE" : NULL;
}

static struct line make_utf8(struct document *document)
{
	const char *encoding = wide_encoding(document);
	size_t left = document->size, room = 2 * left;
	char *in = document->data, *text, *out;
	iconv_t converter;

	if (!encoding)
		return (struct line){};
	converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return format("it is in %s; save it as UTF-8", encoding);
	out = text = must(calloc(room + 1, 1));
	iconv(converter, &in, &left, &out, &room);
	iconv_close(converter);
	free(document->data);
	document->data = text;
	document->size = out - text;
	return left ? format("it is neither UTF-8 nor UTF-16") :
		      (struct line){};
}

static struct line parse(const struct document *document, json_object **peer)
{
	const char *text = document->data, *end = text + document->size, *stop;
	json_tokener *tokener = must(json_tokener_new());
	enum json_tokener_error error;
	unsigned int line = 1;

	if (!strncmp(text, UTF8_MARK, strlen(UTF8_MARK)))
		text += strlen(UTF8_MARK);
	*peer = json_tokener_parse_ex(tokener, text, end - text + 1);
	error = json_tokener_get_error(tokener);
	stop = text + json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);

	for (; text < stop && text < end; text++)
		line += *text == '\n';
	if (error)
		return format("line %u is not JSON (%s); " HINT, line,
			      json_tokener_error_desc(error), PROGRAM);
	if (text + strspn(text, " \t\r\n") < end)
		return format("line %u has more after the first JSON value",
			      line);
	return (struct line){};
}

static struct line validate_port(json_object *port, size_t index)
{
	static const struct {
		const char *key;
		bool number;
	} keys[] = {
		{ "name", false },
		{ "state", false },
		{ "link_layer", false },
		{ "gbps", true },
		{ "mtu", true },
		{ "sm_lid", true },
		{ "subnet_prefix", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_object *value;

		if (!json_object_object_get_ex(port, keys[i].key, &value))
			return format("ports[%zu] has no '%s'", index,
				      keys[i].key);
		if (value &&
		    !(keys[i].number ?
			      is_number(value) :
			      json_object_is_type(value, json_type_string)))
			return format("'%s' of ports[%zu] is not a %s",
				      keys[i].key, index,
				      keys[i].number ? "number" : "string");
	}
	return (struct line){};
}

static struct line validate(json_object *peer, uint64_t version)
{
	json_object *ports = get(peer, "ports");
	struct line why = { "" };

	if (!get(peer, "version"))
		return format("it is not a report; " HINT, PROGRAM);
	if (!is_number(get(peer, "version")))
		return format("its 'version' is not a number; " HINT, PROGRAM);
	if (get_number(peer, "version") != version)
		return format(
			"it has version %s; use the same %s on both hosts",
			get_text(peer, "version"), PROGRAM);
	if (!json_object_is_type(ports, json_type_array))
		return format("it has no list of ports; " HINT, PROGRAM);
	for (size_t i = 0; !*why.text && i < length(ports); i++)
		why = validate_port(element(ports, i), i);
	return why;
}

json_object *peer_load(const char *path, json_object *report)
{
	struct document document;
	json_object *peer = NULL;
	struct line why = read_all(path, &document);

	if (!*why.text)
		why = make_utf8(&document);
	if (!*why.text)
		why = parse(&document, &peer);
	if (!*why.text)
		why = validate(peer, get_number(report, "version"));
	free(document.data);
	if (!*why.text)
		return peer;
	json_object_put(peer);
	report_fail(report, "cannot compare with %s: %s", path, why.text);
	return NULL;
}
