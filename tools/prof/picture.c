// SPDX-License-Identifier: MIT
/* The lanes as SVG, whose size depends on its pixels and not on the trace. */
#include "report.h"

#define LABELS 200
#define WIDTH 1000
#define MARGIN 40
#define ROW 18
#define LETTER 6.5
#define MAX_LANES 200
#define TICKS 5

static const char *const colours[KINDS] = {
	[KIND_OTHER] = "#c9ced6",    [KIND_CALL] = "#a9c7ee",
	[KIND_RANGE] = "#d5c6ee",    [KIND_MARK] = "#4a74ad",
	[KIND_JOB] = "#8fd0cb",	     [KIND_QUEUED] = "#e6e6e6",
	[KIND_RUN] = "#c2e3b5",	     [KIND_COMPUTE] = "#86c97a",
	[KIND_KERNEL] = "#86c97a",   [KIND_COMMUNICATION] = "#d9a3dc",
	[KIND_DMA] = "#e3cf6b",	     [KIND_WASTED] = "#f2827a",
	[KIND_RECOVERY] = "#f7ac4f", [KIND_ANALYSIS] = "#b8c4d0",
};

struct row {
	const struct lane *lane; /* if it has a slice to show */
	int y; /* 0 if there is no room for it */
	double thin_until;
	double text_until;
};

struct picture {
	FILE *out;
	int64_t from;
	double scale; /* pixels a nanosecond */
	struct row *rows; /* by lane index */
	const struct lane **order;
	size_t count;
	int height;
};

static int by_place(const void *left, const void *right)
{
	const struct lane *a = *(const struct lane *const *)left;
	const struct lane *b = *(const struct lane *const *)right;

	if (a->chip != b->chip)
		return a->chip - b->chip;
	if (a->process->sort_index != b->process->sort_index)
		return a->process->sort_index < b->process->sort_index ? -1 : 1;
	if (a->process != b->process)
		return a->process < b->process ? -1 : 1;
	if (a->sort_index != b->sort_index)
		return a->sort_index < b->sort_index ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static bool starts_process(const struct picture *picture, size_t i)
{
	return !i ||
	       picture->order[i]->process != picture->order[i - 1]->process;
}

static void lay_out(struct picture *picture, const struct trace *trace,
		    const struct query *query)
{
	for (size_t i = 0; i < trace->num_slices; i++) {
		const struct lane *lane = trace->slices[i].lane;

		if (!picture->rows[lane->index].lane &&
		    query_matches(query, &trace->slices[i])) {
			picture->rows[lane->index].lane = lane;
			picture->order[picture->count++] = lane;
		}
	}
	qsort(picture->order, picture->count, sizeof(struct lane *), by_place);

	picture->height = ROW;
	for (size_t i = 0; i < MIN(picture->count, MAX_LANES); i++) {
		picture->height += starts_process(picture, i) ? ROW : 0;
		picture->rows[picture->order[i]->index].y = picture->height;
		picture->height += ROW;
	}
	picture->height += ROW;
}

static void label(FILE *out, double x, int y, double room, const char *style,
		  const char *text)
{
	struct line cut = format("%.*s", (int)(room / LETTER), text);

	fprintf(out, "<text x='%.1f' y='%d' %s>", x, y + ROW - 6, style);
	html_escape(out, make_printable(cut.text));
	fputs("</text>\n", out);
}

static void draw_frame(const struct picture *picture)
{
	for (int x = 0; x <= WIDTH; x += WIDTH / TICKS) {
		double ms = (picture->from + x / picture->scale) / 1e6;

		fprintf(picture->out, "<path d='M%d %dV%d' stroke='#ddd'/>\n",
			LABELS + x, ROW, picture->height - ROW);
		label(picture->out, LABELS + x, 0, LABELS,
		      "text-anchor='middle'", format("%.3f ms", ms).text);
	}
	for (size_t i = 0; i < MIN(picture->count, MAX_LANES); i++) {
		const struct lane *lane = picture->order[i];
		int y = picture->rows[lane->index].y;

		if (starts_process(picture, i))
			label(picture->out, 4, y - ROW, WIDTH,
			      "font-weight='bold'", lane->process->name);
		label(picture->out, 14, y, LABELS - 14, "", lane->name);
	}
	if (picture->count > MAX_LANES)
		label(picture->out, 4, picture->height - ROW, WIDTH, "",
		      format("And %zu more lanes; choose with --lane.",
			     picture->count - MAX_LANES)
			      .text);
}

static double x_of(const struct picture *picture, int64_t time)
{
	double x = (time - picture->from) * picture->scale;

	return LABELS + MIN(MAX(x, 0), WIDTH);
}

static void draw_slice(const struct picture *picture, const struct slice *slice)
{
	struct row *row = &picture->rows[slice->lane->index];
	double x = x_of(picture, slice->start);
	double width = x_of(picture, slice->start + slice->duration) - x;

	if (!row->y || (width < 1 && x < row->thin_until))
		return;
	if (width < 1)
		row->thin_until = x + 1;

	fprintf(picture->out,
		"<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'><title>",
		x, row->y + 1, MAX(width - 0.5, 0.7), ROW - 2,
		colours[slice->kind]);
	html_escape(picture->out, slice->name);
	fprintf(picture->out, ": %.3f us, slice %u</title></rect>\n",
		slice->duration / 1e3, slice->id);
}

static void draw_name(const struct picture *picture, const struct slice *slice)
{
	struct row *row = &picture->rows[slice->lane->index];
	double x = x_of(picture, slice->start) + 2;
	double room = x_of(picture, slice->start + slice->duration) - x;
	double length = strlen(slice->name) * LETTER;

	if (!row->y || x < row->text_until || room < MIN(length, LABELS / 2.0))
		return;
	label(picture->out, x, row->y, room, "", slice->name);
	row->text_until = x + MAX(MIN(room, length), 1);
}

void picture_write(FILE *out, const struct trace *trace,
		   const struct query *query)
{
	int64_t span = MIN(query->to, trace->end) - query->from;
	struct picture picture = {
		.out = out,
		.from = query->from,
		.scale = (double)WIDTH / MAX(span, 1),
		.rows = must(calloc(trace->num_lanes + 1, sizeof(struct row))),
		.order = must(
			calloc(trace->num_lanes + 1, sizeof(struct lane *))),
	};

	lay_out(&picture, trace, query);
	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' "
		"font-family='sans-serif' font-size='11'>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n",
		LABELS + WIDTH + MARGIN, picture.height);
	draw_frame(&picture);
	for (size_t i = 0; i < trace->num_slices; i++)
		if (query_matches(query, &trace->slices[i]))
			draw_slice(&picture, &trace->slices[i]);
	for (size_t i = 0; i < trace->num_slices; i++)
		if (query_matches(query, &trace->slices[i]))
			draw_name(&picture, &trace->slices[i]);
	fputs("</svg>\n", out);
	free(picture.order);
	free(picture.rows);
}
