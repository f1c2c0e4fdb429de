// SPDX-License-Identifier: MIT
/* The report as JSON, from which the text and the page are made. */
#include "report.h"

/* The slices of one name. */
struct group {
	const char *name;
	size_t count;
	long double total;
	int64_t p99;
};

bool is_task(const struct slice *slice)
{
	return slice->kind == KIND_COMPUTE || slice->kind == KIND_KERNEL ||
	       slice->kind == KIND_COMMUNICATION;
}

static bool is_call(const struct slice *slice)
{
	return slice->kind == KIND_CALL || slice->kind == KIND_RANGE;
}

bool query_covers(const struct query *query, const struct slice *slice)
{
	return (query->chip < 0 || slice->lane->chip == query->chip) &&
	       slice->start <= query->to &&
	       slice->start + slice->duration >= query->from;
}

bool query_matches(const struct query *query, const struct slice *slice)
{
	const struct lane *lane = slice->lane;

	return query_covers(query, slice) &&
	       (!query->lane || strcasestr(lane->name, query->lane) ||
		strcasestr(lane->process->name, query->lane)) &&
	       (!query->search || strcasestr(slice->name, query->search));
}

void add_us(json_object *object, const char *key, long double ns)
{
	add(object, key,
	    must(json_object_new_double_s((double)ns / 1000,
					  format("%.3Lf", ns / 1000).text)));
}

static int by_name_and_duration(const void *left, const void *right)
{
	const struct slice *a = *(const struct slice *const *)left;
	const struct slice *b = *(const struct slice *const *)right;

	if (a->name != b->name)
		return strcmp(a->name, b->name) ?: a->name < b->name ? -1 : 1;
	return (a->duration > b->duration) - (a->duration < b->duration);
}

static int by_total(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->name, b->name);
}

static struct group first_group(const struct slice **sorted, size_t count)
{
	struct group group = { .name = sorted[0]->name };

	while (group.count < count && sorted[group.count]->name == group.name)
		group.total += sorted[group.count++]->duration;
	group.p99 = sorted[howmany(group.count * 99, 100) - 1]->duration;
	return group;
}

static void add_summary(json_object *report, const char *key,
			const struct trace *trace, const struct query *query,
			bool (*wanted)(const struct slice *))
{
	const struct slice **chosen =
		must(calloc(trace->num_slices + 1, sizeof(struct slice *)));
	json_object *table = must(json_object_new_array());
	struct group *groups = grow(NULL, 0, sizeof(*groups));
	size_t count = 0, num_groups = 0;

	for (size_t i = 0; i < trace->num_slices; i++)
		if (wanted(&trace->slices[i]) &&
		    query_matches(query, &trace->slices[i]))
			chosen[count++] = &trace->slices[i];
	qsort(chosen, count, sizeof(struct slice *), by_name_and_duration);
	for (size_t i = 0; i < count; i += groups[num_groups++].count) {
		groups = grow(groups, num_groups, sizeof(*groups));
		groups[num_groups] = first_group(chosen + i, count - i);
	}
	qsort(groups, num_groups, sizeof(*groups), by_total);

	for (size_t i = 0; i < MIN(num_groups, query->top); i++) {
		json_object *row = append_object(table);

		add_number(row, "count", groups[i].count);
		add_us(row, "total_us", groups[i].total);
		add_us(row, "mean_us", groups[i].total / groups[i].count);
		add_us(row, "p99_us", groups[i].p99);
		add_text(row, "name", groups[i].name);
	}
	add(report, key, table);
	add_number(report, format("%s_omitted", key).text,
		   num_groups - MIN(num_groups, query->top));
	free(groups);
	free(chosen);
}

static json_object *describe(json_object *row, const struct slice *slice)
{
	add_number(row, "id", slice->id);
	add_us(row, "start_us", slice->start);
	add_us(row, "duration_us", slice->duration);
	add_text(row, "process", slice->lane->process->name);
	add_text(row, "lane", slice->lane->name);
	add_text(row, "name", slice->name);
	return row;
}

static void add_slices(json_object *report, const struct trace *trace,
		       const struct query *query)
{
	json_object *table = must(json_object_new_array());
	size_t count = 0;

	for (size_t i = 0; i < trace->num_slices; i++)
		if (query_matches(query, &trace->slices[i]) &&
		    count++ < query->top)
			describe(append_object(table), &trace->slices[i]);
	add(report, "slices", table);
	add_number(report, "slices_omitted", count - MIN(count, query->top));
}

/* json-c keeps any bytes, so they are made text before they are given out. */
static json_object *printable_args(json_object *args)
{
	json_object *clean;
	char *text;

	if (!json_object_is_type(args, json_type_object))
		return json_object_new_object();
	text = must(strdup(json_object_to_json_string(args)));
	clean = json_tokener_parse(make_printable(text));
	free(text);
	return clean;
}

static json_object *detail(const struct trace *trace)
{
	for (size_t i = 0; i < trace->num_slices; i++) {
		const struct slice *slice = &trace->slices[i];
		json_object *row;

		if (slice->id != trace->detail_id)
			continue;
		row = describe(must(json_object_new_object()), slice);
		add_text(row, "kind", kind_names[slice->kind]);
		add(row, "args", printable_args(trace->detail_args));
		return row;
	}
	die("the trace has no slice %u", trace->detail_id);
}

static void measure_chips(const struct trace *trace, const struct query *query,
			  struct chip_time *chips)
{
	for (size_t i = 0; i < trace->num_slices; i++) {
		const struct slice *slice = &trace->slices[i];
		int64_t start = MAX(slice->start, query->from);
		int64_t end = MIN(slice->start + slice->duration, query->to);
		bool reset = slice->kind == KIND_WASTED ||
			     slice->kind == KIND_RECOVERY;
		struct chip_time *chip;

		if (slice->lane->chip == HOST || !query_covers(query, slice))
			continue;
		chip = &chips[slice->lane->chip];
		chip->present = true;
		chip->tasks += is_task(slice);
		if (reset)
			overlap_add(&chip->work, STOPPED, start, end);
		else if (is_task(slice))
			overlap_add(&chip->work,
				    slice->kind == KIND_COMMUNICATION ?
					    COMMUNICATING :
					    COMPUTING,
				    start, end);
	}
	for (int i = 0; i < MAX_CHIPS; i++)
		overlap_finish(&chips[i].work);
}

static json_object *overlap_table(const struct chip_time *chips)
{
	json_object *table = must(json_object_new_array());

	for (int i = 0; i < MAX_CHIPS; i++) {
		const int64_t *total = chips[i].work.total;
		json_object *row;

		if (!chips[i].present)
			continue;
		row = append_object(table);
		add_number(row, "device", i);
		add_us(row, "computing_us", total[COMPUTING] + total[BOTH]);
		add_us(row, "communication_us",
		       total[COMMUNICATING] + total[BOTH]);
		add_us(row, "not_overlapped_us", total[COMMUNICATING]);
		add_us(row, "free_us", total[FREE]);
		add_us(row, "stopped_us", total[STOPPED]);
	}
	return table;
}

json_object *report_make(const struct trace *trace, const struct query *query)
{
	json_object *report = must(json_object_new_object());
	struct chip_time chips[MAX_CHIPS] = { 0 };

	measure_chips(trace, query, chips);
	add_us(report, "span_us", trace->end);
	add_number(report, "slice_count", trace->num_slices);
	add_number(report, "flow_count", trace->flows);
	add_number(report, "lost_events", trace->lost_events);
	add(report, "warnings", json_object_get(trace->warnings));
	hang_list_add(report, trace, query);
	add_summary(report, "operators", trace, query, is_task);
	add_summary(report, "calls", trace, query, is_call);
	if (query->list_slices)
		add_slices(report, trace, query);
	if (trace->detail_id != NO_SLICE)
		add(report, "detail", detail(trace));
	add(report, "overlap", overlap_table(chips));
	add(report, "advice", advise(trace, query, chips));
	return report;
}
