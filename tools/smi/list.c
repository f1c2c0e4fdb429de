// SPDX-License-Identifier: MIT
/* The listing, once or again and again. */
#include <unistd.h>

#include "smi.h"

#define CLEAR_SCREEN "\033[H\033[J"

bool list_collect(const struct options *options, json_object *report)
{
	struct line version;
	bool loaded = file_read(MODULE_DIR "/version", version.text,
				sizeof(version.text));
	bool ok;

	add_number(report, "time_us", now_us());
	add_text(report, "driver_version", loaded ? version.text : NULL);
	ok = chips_collect(options, report);
	processes_collect(get(report, "devices"));
	if (options->field_count)
		details_add_fields(options, report);
	return ok;
}

static void list_print(const struct options *options, json_object *report)
{
	if (options->given & OPT_DETAILS)
		details_print(stdout, options, report);
	else
		table_print(stdout, report);
}

bool list_run(const struct options *options, json_object *report)
{
	if (!list_collect(options, report))
		return false;
	if (!options->json)
		list_print(options, report);
	return true;
}

static void watch_print(const struct options *options, json_object *report)
{
	if (options->json) {
		report_print(stdout, report);
	} else {
		printf("%s%s\n", isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "",
		       format_time(get_number(report, "time_us")).text);
		if (get(report, "error"))
			puts(get_text(report, "error"));
		else
			list_print(options, report);
	}
	flush_stdout();
}

/* Once it has seen a chip, it outlasts the chip's removal and the driver's. */
bool watch_run(const struct options *options, json_object *report)
{
	if (!list_collect(options, report))
		return false;
	watch_print(options, report);

	for (unsigned int done = 1; !options->count || done < options->count;
	     done++) {
		json_object *next = report_new();

		sleep_seconds(options->interval);
		list_collect(options, next);
		watch_print(options, next);
		json_object_put(next);
	}
	return true;
}
