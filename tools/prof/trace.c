// SPDX-License-Identifier: MIT
/* Makes slices and lanes of Chrome trace events, ours or Ascend's. */
#include <json-c/linkhash.h>

#include "report.h"

/* Two times of this size can be added in nanoseconds. */
#define MAX_US 4e15L
#define UNFINISHED (-1)

static struct lh_table *names, *processes, *lanes;

const char *member_text(json_object *object, const char *key)
{
	return json_object_get_string(get(object, key)) ?: "";
}

void trace_warn(struct trace *trace, struct line warning)
{
	append(trace->warnings,
	       json_object_new_string(make_printable(warning.text)));
}

static const char *intern(const char *text)
{
	char *name = table_find(names, text);

	if (!name) {
		name = make_printable(must(strdup(text)));
		table_add(&names, text, name);
	}
	return name;
}

/* Goes by the text: a double cannot hold nanoseconds since 1970. */
static bool get_time(json_object *event, const char *key, int64_t *ns)
{
	const char *text = member_text(event, key);
	char *end;
	long double us = strtold(text, &end);

	if (end == text || *end || !(us >= 0 && us <= MAX_US))
		return false;
	*ns = (int64_t)(us * 1000 + 0.5L);
	return true;
}

static struct process *process_of(json_object *event)
{
	const char *pid = member_text(event, "pid");
	struct process *process = table_find(processes, pid);

	if (!process) {
		process = must(calloc(1, sizeof(*process)));
		process->name = intern(format("Process %s", pid).text);
		process->labels = "";
		table_add(&processes, pid, process);
	}
	return process;
}

static struct lane *lane_of(struct trace *trace, json_object *event)
{
	const char *tid = member_text(event, "tid");
	struct line key = format("%s\n%s", member_text(event, "pid"), tid);
	struct lane *lane = table_find(lanes, key.text);

	if (lane)
		return lane;
	lane = must(calloc(1, sizeof(*lane)));
	lane->process = process_of(event);
	lane->name = intern(format("Thread %s", tid).text);
	lane->index = trace->num_lanes;
	table_add(&lanes, key.text, lane);
	trace->lanes =
		grow(trace->lanes, trace->num_lanes, sizeof(struct lane *));
	trace->lanes[trace->num_lanes++] = lane;
	return lane;
}

static void add_metadata(struct trace *trace, json_object *event)
{
	const char *what = member_text(event, "name");
	json_object *args = get(event, "args");
	int sort_index = json_object_get_int(get(args, "sort_index"));

	if (!strcmp(what, "process_name"))
		process_of(event)->name = intern(member_text(args, "name"));
	else if (!strcmp(what, "process_labels"))
		process_of(event)->labels = intern(member_text(args, "labels"));
	else if (!strcmp(what, "process_sort_index"))
		process_of(event)->sort_index = sort_index;
	else if (!strcmp(what, "thread_name"))
		lane_of(trace, event)->name = intern(member_text(args, "name"));
	else if (!strcmp(what, "thread_sort_index"))
		lane_of(trace, event)->sort_index = sort_index;
	else if (!strcmp(what, RECORDING_WARNING))
		trace_warn(trace, format("In recording: %s.",
					 member_text(args, "text")));
}

static enum kind kind_of(json_object *event)
{
	static const char *const ascend_compute[] = {
		"AI_CORE", "AI_VECTOR_CORE", "AI_CPU",
		"MIX_AIC", "MIX_AIV",	     "DSA_SQE",
	};
	const char *type = member_text(get(event, "args"), "Task Type");
	const char *category = member_text(event, "cat");

	for (size_t i = 0; *type && i < ARRAY_SIZE(ascend_compute); i++)
		if (!strcmp(type, ascend_compute[i]))
			return KIND_KERNEL;
	for (int kind = 0; kind < KINDS; kind++)
		if (!strcmp(category, kind_names[kind]))
			return kind;
	return KIND_OTHER;
}

static bool add_slice(struct trace *trace, json_object *event, bool complete)
{
	json_object *args = get(event, "args");
	json_object *bytes = get(args, "bytes");
	int kernels = json_object_get_int(get(args, "kernels"));
	struct slice slice = {
		.duration = UNFINISHED,
		.name = intern(member_text(event, "name")),
		.lane = lane_of(trace, event),
		.bytes = bytes ? json_object_get_int64(bytes) : -1,
		.id = trace->num_slices,
		.kind = kind_of(event),
	};
	struct lane *lane = slice.lane;

	if (!get_time(event, "ts", &slice.start) ||
	    (complete && !get_time(event, "dur", &slice.duration)))
		return false;
	if (!complete) {
		lane->open = grow(lane->open, lane->num_open, sizeof(size_t));
		lane->open[lane->num_open++] = slice.id;
	}
	if (is_task(&slice) && kernels > 1)
		trace->merged_kernels += kernels - 1;
	if (slice.kind == KIND_HANG || slice.kind == KIND_WASTED)
		slice.args = json_object_get(args);
	if (slice.id == trace->detail_id)
		trace->detail_args = json_object_get(args);
	trace->slices = grow(trace->slices, trace->num_slices, sizeof(slice));
	trace->slices[trace->num_slices++] = slice;
	return true;
}

static bool end_slice(struct trace *trace, json_object *event)
{
	struct lane *lane = lane_of(trace, event);
	struct slice *slice;
	int64_t end;

	if (!lane->num_open || !get_time(event, "ts", &end))
		return false;
	slice = &trace->slices[lane->open[--lane->num_open]];
	slice->duration = end - slice->start;
	return true;
}

static void add_counter(struct trace *trace, json_object *event)
{
	uint64_t count =
		json_object_get_uint64(get(get(event, "args"), "count"));

	if (!strcmp(member_text(event, "name"), LOST_EVENTS))
		trace->lost_events = MAX(trace->lost_events, count);
}

void trace_add(struct trace *trace, json_object *event)
{
	char phase = *member_text(event, "ph");

	switch (phase) {
	case 'X':
	case 'B':
		trace->bad_events += !add_slice(trace, event, phase == 'X');
		break;
	case 'E':
		trace->bad_events += !end_slice(trace, event);
		break;
	case 'M':
		add_metadata(trace, event);
		break;
	case 'C':
		add_counter(trace, event);
		break;
	case 'f':
		trace->flows++;
		break;
	case '\0':
		trace->bad_events++;
		break;
	}
}

/* Ours are named "Chip 1". Ascend's are labelled "NPU 1", or "NPU" if alone. */
static int chip_of(const struct process *process)
{
	unsigned long chip;

	if (strncmp(process->labels, "NPU", 3) != 0)
		return HOST;
	if (!strncmp(process->name, "Chip ", 5))
		chip = strtoul(process->name + 5, NULL, 10);
	else
		chip = strtoul(process->labels + 3, NULL, 10);
	return chip < MAX_CHIPS ? (int)chip : HOST;
}

/* Ours are named "Chip 1 (0000:02:00.0)". */
int trace_find_chip(const char *address)
{
	struct lh_entry *entry = processes ? processes->head : NULL;
	int found = HOST;

	for (; entry; entry = entry->next) {
		const struct process *process = lh_entry_v(entry);
		char bdf[32];

		if (chip_of(process) == HOST ||
		    sscanf(process->name, "Chip %*s (%31[^)]", bdf) != 1 ||
		    !pci_address_matches(address, bdf))
			continue;
		if (found != HOST)
			die("several chips are at %s; give the domain too",
			    address);
		found = chip_of(process);
	}
	if (found == HOST)
		die("the trace has no chip at %s", address);
	return found;
}

/* For a slice with no category of ours. Metadata may come after it. */
static enum kind kind_by_lane(const struct lane *lane)
{
	const char *process = lane->process->name;

	if (lane->chip == HOST)
		return KIND_CALL;
	if ((!strcmp(process, "HCCL") || !strcmp(process, "Communication")) &&
	    !strncmp(lane->name, "Group ", 6))
		return KIND_COMMUNICATION;
	return KIND_OTHER;
}

static int by_start(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->duration != b->duration)
		return a->duration > b->duration ? -1 : 1;
	return a->id < b->id ? -1 : 1;
}

void trace_finish(struct trace *trace)
{
	int64_t origin = INT64_MAX;
	size_t kept = 0;

	for (size_t i = 0; i < trace->num_lanes; i++)
		trace->lanes[i]->chip = chip_of(trace->lanes[i]->process);
	for (size_t i = 0; i < trace->num_slices; i++) {
		if (trace->slices[i].duration < 0)
			continue;
		origin = MIN(origin, trace->slices[i].start);
		trace->slices[kept++] = trace->slices[i];
	}
	trace->bad_events += trace->num_slices - kept;
	trace->num_slices = kept;

	for (size_t i = 0; i < kept; i++) {
		struct slice *slice = &trace->slices[i];

		slice->start -= origin;
		trace->end = MAX(trace->end, slice->start + slice->duration);
		if (slice->kind == KIND_OTHER)
			slice->kind = kind_by_lane(slice->lane);
	}
	if (kept)
		qsort(trace->slices, kept, sizeof(struct slice), by_start);

	if (trace->bad_events)
		trace_warn(
			trace,
			format("Events left out for want of a phase, a valid "
			       "ts or dur, or their other end: %" PRIu64 ".",
			       trace->bad_events));
	if (trace->merged_kernels)
		trace_warn(
			trace,
			format("Kernels too short to time, whose time is in the "
			       "slice of one before them: %" PRIu64 ".",
			       trace->merged_kernels));
	if (trace->lost_events)
		trace_warn(trace, format("Events lost in recording: %" PRIu64
					 ". The figures lack them.",
					 trace->lost_events));
}
