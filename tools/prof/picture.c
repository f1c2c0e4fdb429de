// SPDX-License-Identifier: MIT
/* The lanes as SVG, whose size depends on its pixels and not on the trace. */
#include <math.h>

#include "report.h"

#define LABELS 200
#define WIDTH 1000
#define MARGIN 40
#define ROW 18
#define LETTER 6.5
#define MAX_LANES 200
#define MOST_TICKS 10
/* A hang or a reset is at least this wide, however short it is. */
#define NOTICEABLE 3

static const char *const colours[KINDS] = {
	[KIND_OTHER] = "#c9ced6",    [KIND_CALL] = "#a9c7ee",
	[KIND_RANGE] = "#d5c6ee",    [KIND_MARK] = "#4a74ad",
	[KIND_JOB] = "#8fd0cb",	     [KIND_QUEUED] = "#e6e6e6",
	[KIND_RUN] = "#c2e3b5",	     [KIND_COMPUTE] = "#86c97a",
	[KIND_KERNEL] = "#86c97a",   [KIND_COMMUNICATION] = "#d9a3dc",
	[KIND_DMA] = "#e3cf6b",	     [KIND_WASTED] = "#f2827a",
	[KIND_RECOVERY] = "#f7ac4f", [KIND_ANALYSIS] = "#b8c4d0",
	[KIND_HANG] = "#f2827a",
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
	double reset_until[MAX_CHIPS];
	double reset_text_until[MAX_CHIPS];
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

static double x_of(const struct picture *picture, int64_t time)
{
	double x = (time - picture->from) * picture->scale;

	return LABELS + MIN(MAX(x, 0), WIDTH);
}

/* They are 1, 2 or 5 times a power of ten apart. */
static void draw_ticks(const struct picture *picture)
{
	int64_t span = llround(WIDTH / picture->scale), step = 1;

	for (int i = 0; span / step > MOST_TICKS; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	for (int64_t n = howmany(picture->from, step);
	     n <= (picture->from + span) / step; n++) {
		double x = x_of(picture, n * step);

		fprintf(picture->out, "<path d='M%.1f %dV%d' stroke='#ddd'/>\n",
			x, ROW, picture->height - ROW);
		label(picture->out, x, 0, LABELS, "text-anchor='middle'",
		      exact_time(n * step, picture->from + span).text);
	}
}

static void draw_frame(const struct picture *picture)
{
	draw_ticks(picture);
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

static void draw_slice(const struct picture *picture, const struct slice *slice)
{
	struct row *row = &picture->rows[slice->lane->index];
	double x = x_of(picture, slice->start);
	double width = x_of(picture, slice->start + slice->duration) - x;

	if (!row->y || (width < 1 && x < row->thin_until))
		return;
	if (width < 1)
		row->thin_until = x + 1;
	if (slice->kind == KIND_RECOVERY || slice->kind == KIND_HANG)
		width = MAX(width, NOTICEABLE);

	fprintf(picture->out,
		"<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'><title>",
		x, row->y + 1, MAX(width - 0.5, 0.7), ROW - 2,
		colours[slice->kind]);
	html_escape(picture->out, slice->name);
	fprintf(picture->out, ": %s, slice %u</title></rect>\n",
		readable_time(slice->duration).text, slice->id);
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

/* A reset is too short to see beside its hang, so it gets a line through its chip's lanes. */
static void draw_reset(struct picture *picture, const struct slice *slice)
{
	int chip = slice->lane->chip, top = 0, bottom = 0;
	double x = x_of(picture, slice->start);
	struct line text = format("%s, %s", slice->name,
				  readable_time(slice->duration).text);
	double length = strlen(text.text) * LETTER;

	if (slice->kind != KIND_RECOVERY || chip == HOST ||
	    strncmp(slice->name, "Reset", 5) != 0 ||
	    x < picture->reset_until[chip])
		return;
	for (size_t i = 0; i < MIN(picture->count, MAX_LANES); i++) {
		if (picture->order[i]->chip != chip)
			continue;
		bottom = picture->rows[picture->order[i]->index].y + ROW;
		top = top ?: bottom - 2 * ROW;
	}
	if (!bottom)
		return;

	picture->reset_until[chip] = x + NOTICEABLE;
	fprintf(picture->out,
		"<path class='reset' d='M%.1f %dV%d' stroke='#c75b00' stroke-width='2'/>\n",
		x, top + 2, bottom);
	if (x + length > LABELS + WIDTH + MARGIN)
		x -= length + 8;
	if (x >= picture->reset_text_until[chip]) {
		label(picture->out, x + 4, top, WIDTH,
		      "fill='#a34a00' font-weight='bold'", text.text);
		picture->reset_text_until[chip] = x + length + 8;
	}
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
	for (size_t i = 0; i < trace->num_slices; i++) {
		if (!query_matches(query, &trace->slices[i]))
			continue;
		draw_name(&picture, &trace->slices[i]);
		draw_reset(&picture, &trace->slices[i]);
	}
	fputs("</svg>\n", out);
	free(picture.order);
	free(picture.rows);
}
