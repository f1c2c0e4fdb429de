/* SPDX-License-Identifier: MIT */
/* What recording and reporting share. Times are nanoseconds. */
#ifndef PROF_H
#define PROF_H

#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../common/clock.h"
#include "../common/common.h"
#include "../common/json.h"
#include "../common/text.h"

#define EXIT_USAGE 2
#define REPORT_VERSION 1
#define LOST_EVENTS "Lost events"
/* A metadata event whose "text" says what a recording lacks. */
#define RECORDING_WARNING "recording_warning"

/* A slice's kind is its category in a trace of ours. */
enum kind {
	KIND_OTHER,
	KIND_CALL,
	KIND_RANGE,
	KIND_MARK, /* where an arrow starts */
	KIND_JOB,
	KIND_QUEUED,
	KIND_RUN, /* whose time other slices account for */
	KIND_COMPUTE, /* a run that was timed as a whole */
	KIND_KERNEL,
	KIND_COMMUNICATION,
	KIND_DMA,
	KIND_WASTED, /* a run that hung or was cut off */
	KIND_HANG, /* the kernel in which such a run stood still */
	KIND_RECOVERY,
	KIND_ANALYSIS,
	KINDS
};

/* util.c and output.c. Running out of memory ends the program. */

extern const char *const kind_names[KINDS];

struct lh_table;

/* Makes die() print its message as a JSON report too. */
extern bool die_in_json;

/* Ends the program with status 1. @fmt may have %m. */
PRINTF(1) _Noreturn void die(const char *fmt, ...);
/* Adds the version and @error, which may be NULL, and prints @report. */
void print_report(json_object *report, const char *error);
/* Returns @array with room for one element after its first @count. */
void *grow(void *array, size_t count, size_t size);
/* Returns the value of @key in a table that starts as NULL, or NULL. */
void *table_find(struct lh_table *table, const char *key);
void table_add(struct lh_table **table, const char *key, void *value);
double option_number(const char *option, const char *text, double most);
uint64_t option_integer(const char *option, const char *text, uint64_t most);
FILE *file_create(const char *path);
void file_finish(FILE *file, const char *path);
/* Returns a new file without a name in @folder, or ends the program. */
int file_create_scratch(const char *folder);
/* Frees what a file has beyond @size. A failure only leaves that room in use. */
void shorten(int fd, off_t size);

/* overlap.c: splits a chip's time by what it was doing. Starts as zeros. */

/* A chip is STOPPED by a hang or a recovery only while it does nothing else. */
enum activity { FREE, COMPUTING, COMMUNICATING, BOTH, STOPPED, ACTIVITIES };

struct overlap {
	bool started;
	int64_t now;
	int64_t until[ACTIVITIES];
	int64_t total[ACTIVITIES];
	/* If set, is told of each stretch of one activity. */
	void (*tell)(void *context, int activity, int64_t start, int64_t end);
	void *context;
};

void overlap_advance(struct overlap *overlap, int64_t time);
/* Tasks must come in the order of their starts. */
void overlap_add(struct overlap *overlap, enum activity activity, int64_t start,
		 int64_t end);
void overlap_finish(struct overlap *overlap);

/* The commands. */
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
_Noreturn void usage(int status);

#endif
