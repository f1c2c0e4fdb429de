// SPDX-License-Identifier: MIT
/* The checklist as one page, which has no script and loads nothing. */
#include "check.h"

static const char head[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\">\n"
	"<head>\n"
	"<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
	"body { font: 14px/1.4 system-ui, sans-serif; color: #1c2128; background: #fff;\n"
	"  max-width: 84em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }\n"
	"h1 { font-size: 1.6em; margin: 0 }\n"
	"h2 { font-size: 1.2em; margin: 1.6em 0 .4em }\n"
	"section { overflow-x: auto }\n"
	"table { border-collapse: collapse; table-layout: fixed; width: 100%; min-width: 60em }\n"
	"th, td { text-align: left; vertical-align: top; padding: .3em .6em;\n"
	"  border-bottom: 1px solid #d8dee4 }\n"
	"th { background: #f0f3f6 }\n"
	"th:nth-child(1) { width: 4em }\n"
	"th:nth-child(2) { width: 10em }\n"
	"th:nth-child(3) { width: 17em }\n"
	"th:nth-child(4), th:nth-child(5) { width: 12% }\n"
	"tr { break-inside: avoid }\n"
	"td:first-child { font-weight: bold }\n"
	".verdict { padding: .7em 1em; font-size: 1.15em; border-left: .4em solid }\n"
	".PASS td:first-child, .verdict.PASS { color: #116329; background: #dafbe1 }\n"
	".WARN td:first-child, .verdict.WARN { color: #6b4600; background: #fff1b8 }\n"
	".FAIL td:first-child, .verdict.FAIL { color: #a40e26; background: #ffe0dd }\n"
	".SKIP, footer { color: #59636e }\n"
	"footer { margin-top: 2em }\n"
	"</style>\n";

static const struct {
	const char *key;
	const char *title;
} columns[] = {
	{ "result", "Result" },	    { "subject", "Subject" },
	{ "name", "Check" },	    { "seen", "Seen" },
	{ "expected", "Expected" }, { "remedy", "Remedy" },
};

/* All that is not a constant goes through here. */
static void print_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	html_escape(out, text);
	fprintf(out, "</%s>", tag);
}

static void print_rows(FILE *out, json_object *lines, const char *key,
		       const char *value)
{
	json_object *line;

	for_each(line, lines) {
		if (!text_is(line, key, value))
			continue;
		fprintf(out, "<tr class=\"%s\">", get_text(line, "result"));
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			print_element(
				out, "td",
				json_object_get_string(get(line, columns[i].key)) ?:
					"");
		fputs("</tr>\n", out);
	}
}

/* The lines that have @value under @key, if there are any. */
static void print_section(FILE *out, json_object *lines, const char *title,
			  const char *key, const char *value)
{
	if (!find(lines, key, value))
		return;
	fprintf(out, "<section>\n<h2>%s</h2>\n<table>\n<thead><tr>", title);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		print_element(out, "th", columns[i].title);
	fputs("</tr></thead>\n<tbody>\n", out);
	print_rows(out, lines, key, value);
	fputs("</tbody>\n</table>\n</section>\n", out);
}

static void print_verdict(FILE *out, json_object *report)
{
	static const char *const words[] = {
		[PASS] = "Passed", [WARN] = "Passed with warnings", [FAIL] = "Failed"
	};
	enum result result = PASS;

	if (!get_bool(report, "passed"))
		result = FAIL;
	else if (get_number(get(report, "totals"), result_names[WARN]))
		result = WARN;
	fprintf(out, "\n<p class=\"verdict %s\"><b>%s:</b> %s</p>\n",
		result_names[result], words[result],
		describe_totals(report).text);
}

void health_print_html(FILE *out, json_object *report)
{
	struct line title = format("M50 check of %s", get_text(report, "host"));
	json_object *lines = get(report, "checks");

	fputs(head, out);
	print_element(out, "title", title.text);
	fputs("\n</head>\n<body>\n", out);
	print_element(out, "h1", title.text);
	print_element(out, "p", describe_run(report).text);
	print_verdict(out, report);
	print_section(out, lines, "Failures", "result", result_names[FAIL]);
	print_section(out, lines, "Warnings", "result", result_names[WARN]);
	for (size_t i = 0; i < LAYERS; i++)
		print_section(out, lines, layer_names[i].title, "layer",
			      layer_names[i].key);
	fputs("<footer>hm_smi " M50_VERSION
	      ". It sees only this host's end of the fabric.</footer>\n"
	      "</body>\n</html>\n",
	      out);
}
