// SPDX-License-Identifier: MIT
/* All that tcim-run prints: errors, and the report at the end. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../common/json.h"
#include "../common/text.h"
#include "run.h"

#define MESSAGE_SIZE 8192
#define JSON_VERSION 1

static atomic_bool failed;
static char first_error[MESSAGE_SIZE];

bool complain(const char *fmt, ...)
{
	char text[MESSAGE_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	make_printable(text);

	if (!atomic_exchange(&failed, true))
		memcpy(first_error, text, strlen(text) + 1);
	fprintf(stderr, "tcim-run: %s\n", text);
	return false;
}

bool complain_status(enum tcim_status status)
{
	return complain("%s: %s", tcim_status_name(status), tcim_last_error());
}

bool complained(void)
{
	return failed;
}

static const char *status_name(int slot)
{
	return tcim_status_name(slot + TCIM_ERR_UNDEFINED);
}

static unsigned int listed_recoveries(const struct tally *tally)
{
	return tally->num_recoveries < MAX_RECOVERIES ? tally->num_recoveries :
							MAX_RECOVERIES;
}

static void add_recoveries(json_object *report, const struct tally *tally)
{
	json_object *list = add(report, "recoveries", json_object_new_array());

	for (unsigned int i = 0; i < listed_recoveries(tally); i++) {
		const struct recovery *recovery = &tally->recoveries[i];
		json_object *entry = append_object(list);

		add_text(entry, "status", tcim_status_name(recovery->status));
		add(entry, "failed_ms", decimal(recovery->failed_ms, 3));
		add(entry, "succeeded_ms", decimal(recovery->succeeded_ms, 3));
	}
}

static void add_routes(json_object *report, const struct tally *tally)
{
	json_object *list = add(report, "routes", json_object_new_array());

	for (unsigned int i = 0; i < tally->num_routes; i++) {
		const struct tcim_route_choice *choice = &tally->routes[i];
		json_object *entry = append_object(list);

		add_number(entry, "time_ns", choice->time_ns);
		add_number(entry, "hop", choice->hop);
		add_text(entry, "route", tcim_route_name(choice->route));
		add_text(entry, "reason", choice->reason);
	}
}

static void print_as_json(const struct tally *tally)
{
	json_object *report = json_object_new_object(), *statuses;

	add_number(report, "version", JSON_VERSION);
	add_number(report, "runs", tally->runs);
	add_number(report, "loads", tally->loads);
	add_number(report, "mismatches", tally->mismatches);
	statuses = add(report, "statuses", json_object_new_object());
	for (int i = 0; i < NUM_STATUSES; i++)
		if (tally->statuses[i])
			add_number(statuses, status_name(i),
				   tally->statuses[i]);
	add(report, "timeout_ms",
	    tally->timeout_us ? decimal((double)tally->timeout_us / 1000, 3) :
				NULL);
	add_recoveries(report, tally);
	add_routes(report, tally);
	add_text(report, "error", failed ? first_error : NULL);

	print_json(stdout, report, ONE_LINE);
	json_object_put(report);
}

static void print_text(const struct tally *tally)
{
	for (unsigned int i = 0; i < tally->num_routes; i++) {
		const struct tcim_route_choice *choice = &tally->routes[i];

		printf("[%.6f] hop %u by %s: %s\n",
		       (double)choice->time_ns / 1e9, choice->hop,
		       tcim_route_name(choice->route), choice->reason);
	}
	for (unsigned int i = 0; i < listed_recoveries(tally); i++) {
		const struct recovery *recovery = &tally->recoveries[i];

		printf("%s after %.1f ms; the run succeeded %.1f ms later\n",
		       tcim_status_name(recovery->status), recovery->failed_ms,
		       recovery->succeeded_ms - recovery->failed_ms);
	}
	printf("runs %" PRIu64 ", loads %" PRIu64 ", mismatches %" PRIu64,
	       tally->runs, tally->loads, tally->mismatches);
	for (int i = 0; i < NUM_STATUSES; i++)
		if (tally->statuses[i])
			printf(", %s %" PRIu64, status_name(i),
			       tally->statuses[i]);
	putchar('\n');
}

void report_print(const struct tally *tally, bool json)
{
	if (json)
		print_as_json(tally);
	else if (tally->runs)
		print_text(tally);
}
