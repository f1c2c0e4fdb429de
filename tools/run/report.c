// SPDX-License-Identifier: MIT
/* All that tcim-run prints: errors, and the report at the end. */
#include <inttypes.h>
#include <json-c/json.h>
#include <locale.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "run.h"

#define MESSAGE_SIZE 8192
#define JSON_VERSION 1

static atomic_bool failed;
static char first_error[MESSAGE_SIZE];

/* Names come from files and arguments. Leaves only printable UTF-8. */
static void make_printable(char *text)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t before = uselocale(utf8);

	for (size_t left = strlen(text); left;) {
		mbstate_t state = { 0 };
		wchar_t c = 0;
		size_t size = mbrtowc(&c, text, left, &state);

		if (size > left || !iswprint(c)) {
			*text = '?';
			size = 1;
		}
		text += size;
		left -= size;
	}
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}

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

static void add_count(struct json_object *object, const char *key,
		      uint64_t count)
{
	json_object_object_add(object, key, json_object_new_uint64(count));
}

static void add_ms(struct json_object *object, const char *key, double ms)
{
	char text[32];

	snprintf(text, sizeof(text), "%.3f", ms);
	json_object_object_add(object, key, json_object_new_double_s(ms, text));
}

static struct json_object *recoveries_json(const struct tally *tally)
{
	struct json_object *list = json_object_new_array();

	for (unsigned int i = 0; i < listed_recoveries(tally); i++) {
		const struct recovery *recovery = &tally->recoveries[i];
		struct json_object *entry = json_object_new_object();

		json_object_object_add(entry, "status",
				       json_object_new_string(tcim_status_name(
					       recovery->status)));
		add_ms(entry, "failed_ms", recovery->failed_ms);
		add_ms(entry, "succeeded_ms", recovery->succeeded_ms);
		json_object_array_add(list, entry);
	}
	return list;
}

static struct json_object *routes_json(const struct tally *tally)
{
	struct json_object *list = json_object_new_array();

	for (unsigned int i = 0; i < tally->num_routes; i++) {
		const struct tcim_route_choice *choice = &tally->routes[i];
		struct json_object *entry = json_object_new_object();

		add_count(entry, "time_ns", choice->time_ns);
		add_count(entry, "hop", choice->hop);
		json_object_object_add(
			entry, "route",
			json_object_new_string(tcim_route_name(choice->route)));
		json_object_object_add(entry, "reason",
				       json_object_new_string(choice->reason));
		json_object_array_add(list, entry);
	}
	return list;
}

static void print_json(const struct tally *tally)
{
	struct json_object *statuses = json_object_new_object();
	struct json_object *report = json_object_new_object();

	for (int i = 0; i < NUM_STATUSES; i++)
		if (tally->statuses[i])
			add_count(statuses, status_name(i), tally->statuses[i]);

	add_count(report, "version", JSON_VERSION);
	add_count(report, "runs", tally->runs);
	add_count(report, "loads", tally->loads);
	add_count(report, "mismatches", tally->mismatches);
	json_object_object_add(report, "statuses", statuses);
	if (tally->timeout_us)
		add_ms(report, "timeout_ms", (double)tally->timeout_us / 1000);
	else
		json_object_object_add(report, "timeout_ms", NULL);
	json_object_object_add(report, "recoveries", recoveries_json(tally));
	json_object_object_add(report, "routes", routes_json(tally));
	json_object_object_add(report, "error",
			       failed ? json_object_new_string(first_error) :
					NULL);

	puts(json_object_to_json_string_ext(
		report,
		JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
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
		print_json(tally);
	else if (tally->runs)
		print_text(tally);
}
