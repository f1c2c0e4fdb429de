// SPDX-License-Identifier: MIT
/* The report as one page, with no script and nothing to fetch. */
#include <ctype.h>

#include "report.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
	"<meta name=viewport content='width=device-width'>\n"
	"<title>Timeline report</title>\n<style>\n"
	"body{font:15px/1.4 sans-serif;color:#222;max-width:1280px;"
	"margin:2em auto;padding:0 1em}\n"
	"svg{width:100%;height:auto}table{border-collapse:collapse}\n"
	"td,th{padding:2px 12px;border-bottom:1px solid #ddd;text-align:left}\n"
	"td{overflow-wrap:anywhere}.n{text-align:right;white-space:nowrap}\n"
	".warning{background:#fff3cd;padding:.5em}\n"
	"</style>\n<h1>Timeline report</h1>\n";

static void write_element(FILE *out, const char *tag, const char *class,
			  const char *text)
{
	fprintf(out, "<%s", tag);
	if (class)
		fprintf(out, " class=%s", class);
	fputc('>', out);
	html_escape(out, text);
	fprintf(out, "</%s>\n", tag);
}

static bool is_time(const char *key)
{
	return strlen(key) > 3 && !strcmp(key + strlen(key) - 3, "_us");
}

/* As "not_overlapped_us" becomes "Not overlapped". */
static struct line title_of(const char *key)
{
	struct line title =
		format("%.*s", (int)strlen(key) - (is_time(key) ? 3 : 0), key);

	for (char *c = title.text; (c = strchr(c, '_'));)
		*c = ' ';
	*title.text = toupper((unsigned char)*title.text);
	return title;
}

static void write_row(FILE *out, json_object *row, bool heading)
{
	struct json_object_iter cell;

	fputs("<tr>", out);
	json_object_object_foreachC(row, cell) {
		const char *class = is_number(cell.val) ? "n" : NULL;

		if (heading)
			write_element(out, "th", class,
				      title_of(cell.key).text);
		else if (is_time(cell.key))
			write_element(
				out, "td", class,
				readable_time(json_object_get_double(cell.val) *
					      1000)
					.text);
		else
			write_element(out, "td", class,
				      json_object_get_string(cell.val));
	}
}

static void write_table(FILE *out, json_object *report,
			const struct section *section)
{
	json_object *table = get(report, section->key);
	int64_t omitted = json_object_get_int64(
		get(report, format("%s_omitted", section->key).text));

	if (!table || !length(table))
		return;
	write_element(out, "h2", NULL, section->title);
	fputs("<table>\n", out);
	write_row(out, element(table, 0), true);
	for (size_t i = 0; i < length(table); i++)
		write_row(out, element(table, i), false);
	fputs("</table>\n", out);
	if (omitted)
		fprintf(out, "<p>And %" PRId64 " more.</p>\n", omitted);
}

void html_write(FILE *out, json_object *report, const struct trace *trace,
		const struct query *query)
{
	json_object *warnings = get(report, "warnings");
	json_object *advice = get(report, "advice");

	fputs(head, out);
	write_element(out, "p", NULL, report_headline(report).text);
	for (size_t i = 0; i < length(warnings); i++)
		write_element(out, "p", "warning",
			      json_object_get_string(element(warnings, i)));
	picture_write(out, trace, query);
	for (const struct section *section = sections; section->key; section++)
		write_table(out, report, section);

	write_element(out, "h2", NULL, "Advice");
	for (size_t i = 0; i < length(advice); i++)
		write_element(out, "p", NULL,
			      member_text(element(advice, i), "text"));
	if (!length(advice))
		write_element(out, "p", NULL, "None.");
	fputs("</html>\n", out);
}
