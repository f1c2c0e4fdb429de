// SPDX-License-Identifier: MIT
/* The report for a terminal. */
#include "report.h"

#define MAX_COLUMNS 9

const struct section sections[] = {
	{ "hangs", "Hangs" },
	{ "operators", "Operators" },
	{ "calls", "Host calls and ranges" },
	{ "slices", "Slices" },
	{ "overlap", "Overlap" },
	{ 0 },
};

/* Divides @ns by the unit that suits @scale, and returns that. */
static const char *in_unit(double *ns, double scale)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && scale >= 999.5; unit++) {
		scale /= 1000;
		*ns /= 1000;
	}
	return units[unit];
}

struct line readable_time(double ns)
{
	const char *unit = in_unit(&ns, ns);

	return ns ? format(ns < 999.5 ? "%.3g %s" : "%.0f %s", ns, unit) :
		    format("0");
}

struct line exact_time(double ns, double scale)
{
	const char *unit = in_unit(&ns, scale);

	return format("%.14g %s", ns, unit);
}

struct line report_headline(json_object *report)
{
	return format(
		"%s slices and %s flows in %s; %s events lost",
		member_text(report, "slice_count"),
		member_text(report, "flow_count"),
		readable_time(json_object_get_double(get(report, "span_us")) *
			      1000)
			.text,
		member_text(report, "lost_events"));
}

static void widen(json_object *row, int *widths)
{
	struct json_object_iter cell;

	json_object_object_foreachC(row, cell) {
		int width = MAX(strlen(cell.key),
				strlen(json_object_get_string(cell.val)));

		*widths = MAX(*widths, width);
		widths++;
	}
}

static void print_row(json_object *row, const int *widths, bool heading)
{
	int left = json_object_object_length(row);
	struct json_object_iter cell;

	json_object_object_foreachC(row, cell) {
		int width = *widths++;

		left--;
		if (!is_number(cell.val))
			width = left ? -width : 0;
		printf("  %*s", width,
		       heading ? cell.key : json_object_get_string(cell.val));
	}
	putchar('\n');
}

static void print_table(json_object *report, const struct section *section)
{
	json_object *table = get(report, section->key);
	int64_t omitted = json_object_get_int64(
		get(report, format("%s_omitted", section->key).text));
	int widths[MAX_COLUMNS] = { 0 };
	size_t rows;

	if (!table)
		return;
	rows = length(table);
	printf("\n%s\n", section->title);
	for (size_t i = 0; i < rows; i++)
		widen(element(table, i), widths);
	if (rows)
		print_row(element(table, 0), widths, true);
	else
		puts("  None.");
	for (size_t i = 0; i < rows; i++)
		print_row(element(table, i), widths, false);
	if (omitted)
		printf("  and %" PRId64 " more; --top 0 shows all\n", omitted);
}

static void print_detail(json_object *detail)
{
	struct json_object_iter field;

	puts("\nSlice");
	json_object_object_foreachC(detail, field)
		printf("  %-12s %s\n", field.key,
		       json_object_get_string(field.val));
}

void text_print(json_object *report)
{
	json_object *warnings = get(report, "warnings");
	json_object *advice = get(report, "advice");

	puts(report_headline(report).text);
	for (size_t i = 0; i < length(warnings); i++)
		printf("Warning: %s\n",
		       json_object_get_string(element(warnings, i)));
	if (get(report, "detail")) {
		print_detail(get(report, "detail"));
		return;
	}
	for (const struct section *section = sections; section->key; section++)
		print_table(report, section);

	puts("\nAdvice");
	for (size_t i = 0; i < length(advice); i++)
		printf("  - %s\n", member_text(element(advice, i), "text"));
	if (!length(advice))
		puts("  None.");
}
