// SPDX-License-Identifier: MIT
/* The report's list of hangs. */
#include "report.h"

/* Older recordings have no slice for the kernel, but one for each core of the run. */
static bool is_guilty_run(const struct slice *slice, const struct slice *latest)
{
	return slice->kind == KIND_WASTED && strstr(slice->name, "(guilty)") &&
	       !(latest && latest->start == slice->start &&
		 latest->lane->chip == slice->lane->chip);
}

/* The length of the first recovery after the start of @hang, or 0. Each begins with a drain. */
static int64_t recovery_of(const struct trace *trace, const struct slice *hang)
{
	int64_t start = -1, end = -1;

	for (const struct slice *slice = hang;
	     slice < trace->slices + trace->num_slices; slice++) {
		if (slice->kind != KIND_RECOVERY ||
		    slice->lane->chip != hang->lane->chip ||
		    strcmp(slice->lane->name, "Recovery") != 0)
			continue;
		if (start >= 0 && !strcmp(slice->name, "Drain"))
			break;
		if (start < 0)
			start = slice->start;
		end = slice->start + slice->duration;
	}
	return end - start;
}

static void add_name(json_object *row, const char *key, json_object *args)
{
	add_text(row, key,
		 make_printable(format("%s", member_text(args, key)).text));
}

static void describe(json_object *row, const struct trace *trace,
		     const struct slice *hang)
{
	json_object *args = hang->args;
	bool unfinished = get_bool(args, "unfinished");

	add_us(row, "start_us", hang->start);
	add_us(row, "duration_us", hang->duration);
	add_us(row, "recovery_us", unfinished ? 0 : recovery_of(trace, hang));
	add_number(row, "device", hang->lane->chip);
	add_number(row, "pid", get_number(args, "pid"));
	add_text(row, "outcome", unfinished ? "unfinished" : "hung");
	add_text(row, "kernel",
		 get(args, "of") ? format("%" PRIu64 " of %" PRIu64,
					  get_number(args, "kernel") + 1,
					  get_number(args, "of"))
					   .text :
				   "");
	add_name(row, "operator", args);
	add_name(row, "model", args);
}

void hang_list_add(json_object *report, const struct trace *trace,
		   const struct query *query)
{
	json_object *table =
		add(report, "hangs", must(json_object_new_array()));
	const struct slice *slice, *end = trace->slices + trace->num_slices,
				   *latest = NULL;
	bool has_kernels = false;
	size_t count = 0;

	for (slice = trace->slices; slice < end; slice++)
		has_kernels |= slice->kind == KIND_HANG &&
			       !get_bool(slice->args, "unfinished");
	for (slice = trace->slices; slice < end; slice++) {
		if (slice->lane->chip == HOST || !query_covers(query, slice) ||
		    (slice->kind != KIND_HANG &&
		     (has_kernels || !is_guilty_run(slice, latest))))
			continue;
		latest = slice;
		if (count++ < query->top)
			describe(append_object(table), trace, slice);
	}
	add_number(report, "hangs_omitted", count - MIN(count, query->top));
}
