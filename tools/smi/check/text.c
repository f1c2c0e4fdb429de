// SPDX-License-Identifier: MIT
/* The checklist for a terminal. Names come from outside, so all are escaped. */
#include <string.h>

#include "check.h"

#define GAP 2

static const char *const columns[] = { "result", "subject", "name", "seen" };

struct line describe_run(json_object *report)
{
	json_object *interval = get(report, "interval_s");
	struct line line =
		format("%s, counters %s%s",
		       format_time(get_number(report, "time_us")).text,
		       interval ? "over " : "as totals",
		       interval ? quantity(interval, "s").text : "");

	if (!get(report, "peer"))
		return line;
	return format("%s, compared with %s", line.text,
		      get_text(get(report, "peer"), "host"));
}

struct line describe_totals(json_object *report)
{
	json_object *totals = get(report, "totals");
	struct line line = { "" };

	for (size_t i = 0; i < RESULTS; i++)
		line = format("%s%s%s %s", line.text, i ? ", " : "",
			      get_text(totals, result_names[i]),
			      result_names[i]);
	return line;
}

static struct line cell(json_object *line, const char *key)
{
	return name_escape(get_text(line, key));
}

static void measure(json_object *lines, const char *layer, int *widths)
{
	json_object *line;

	for_each(line, lines) {
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
			int width = strlen(cell(line, columns[i]).text);

			if (text_is(line, "layer", layer) && width > widths[i])
				widths[i] = width;
		}
	}
}

static void print_layer(FILE *out, json_object *lines,
			const struct layer_name *layer)
{
	int widths[ARRAY_SIZE(columns)] = { 0 };
	json_object *line;

	if (!find(lines, "layer", layer->key))
		return;
	measure(lines, layer->key, widths);
	fprintf(out, "\n%s\n", layer->title);
	for_each(line, lines) {
		if (!text_is(line, "layer", layer->key))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			fprintf(out, "%-*s", widths[i] + GAP,
				cell(line, columns[i]).text);
		fprintf(out, "expected %s\n", cell(line, "expected").text);
		if (get(line, "remedy"))
			fprintf(out, "%*s%s\n", widths[0] + GAP, "",
				get_text(line, "remedy"));
	}
}

void health_print(FILE *out, json_object *report)
{
	fprintf(out, "%s, %s\n", cell(report, "host").text,
		name_escape(describe_run(report).text).text);
	for (size_t i = 0; i < LAYERS; i++)
		print_layer(out, get(report, "checks"), &layer_names[i]);
	fprintf(out, "\n%s\n", describe_totals(report).text);
}
