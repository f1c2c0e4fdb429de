/* SPDX-License-Identifier: MIT */
/* A trace in memory, and the report on it. Both last until the program ends. */
#ifndef PROF_REPORT_H
#define PROF_REPORT_H

#include "prof.h"

#define MAX_CHIPS 256
#define HOST (-1)
#define NO_SLICE UINT32_MAX

struct process {
	const char *name;
	const char *labels;
	int sort_index;
};

struct lane {
	struct process *process;
	const char *name;
	int sort_index;
	size_t index; /* in trace.lanes */
	int chip; /* or HOST */
	size_t *open; /* slices that wait for their "E" event */
	size_t num_open;
};

struct slice {
	int64_t start; /* from the start of the first slice */
	int64_t duration;
	const char *name; /* equal names are one pointer */
	struct lane *lane;
	int64_t bytes; /* of a copy, or -1 */
	json_object *args; /* of a hang or a wasted run */
	uint32_t id; /* its place among the file's slices */
	enum kind kind;
};

struct trace {
	struct slice *slices; /* by start, the longer first */
	size_t num_slices;
	struct lane **lanes;
	size_t num_lanes;
	int64_t end;
	uint64_t flows;
	uint64_t lost_events;
	uint64_t bad_events;
	uint64_t merged_kernels; /* in the slice of one before them */
	uint32_t detail_id; /* the slice whose arguments are kept */
	json_object *detail_args;
	json_object *warnings;
};

struct query {
	int64_t from;
	int64_t to;
	int chip; /* negative for all, and the host */
	const char *lane;
	const char *search;
	bool list_slices;
	size_t top;
};

/* read.c: gives each event of a file to trace_add(), or ends the program. */
void trace_read(struct trace *trace, const char *path);

/* trace.c */
void trace_add(struct trace *trace, json_object *event);
void trace_finish(struct trace *trace);
/* Returns the number that the chip had in the recording, or ends the program. */
int trace_find_chip(const char *address);
void trace_warn(struct trace *trace, struct line warning);
/* Returns "" if there is no such member. */
const char *member_text(json_object *object, const char *key);

/* views.c */
struct chip_time {
	bool present;
	size_t tasks;
	struct overlap work;
};

bool is_task(const struct slice *slice);
/* By chip and time alone. */
bool query_covers(const struct query *query, const struct slice *slice);
bool query_matches(const struct query *query, const struct slice *slice);
json_object *report_make(const struct trace *trace, const struct query *query);
void add_us(json_object *object, const char *key, long double ns);

/* hang_list.c: adds the report's "hangs". */
void hang_list_add(json_object *report, const struct trace *trace,
		   const struct query *query);

/* advice.c */
json_object *advise(const struct trace *trace, const struct query *query,
		    const struct chip_time *chips);

/* text.c */
struct section {
	const char *key;
	const char *title;
};

/* The report's tables, up to one with no key. */
extern const struct section sections[];

/* With three digits and a unit that suits them, as in 17.5 s. */
struct line readable_time(double ns);
/* In the unit that readable_time() would give to @scale. */
struct line exact_time(double ns, double scale);
struct line report_headline(json_object *report);
void text_print(json_object *report);

/* html.c */
void html_write(FILE *out, json_object *report, const struct trace *trace,
		const struct query *query);

/* picture.c */
void picture_write(FILE *out, const struct trace *trace,
		   const struct query *query);

#endif
