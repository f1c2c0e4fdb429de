// SPDX-License-Identifier: MIT
/* The lines of the checklist. */
#include <inttypes.h>

#include "check.h"

const char *const result_names[RESULTS] = { "PASS", "WARN", "FAIL", "SKIP" };

const struct layer_name layer_names[LAYERS] = {
	[LAYER_PCIE] = { "pcie", "PCIe" },
	[LAYER_CHIPS] = { "condition", "The chips' condition" },
	[LAYER_LINKS] = { "links", "Chip links" },
	[LAYER_RDMA] = { "rdma", "InfiniBand and RoCE" },
	[LAYER_PEER] = { "peer", "Against the other host" },
};

struct line quantity(json_object *value, const char *unit)
{
	if (!value)
		return format(UNKNOWN);
	return format("%g %s", json_object_get_double(value), unit);
}

void note(struct health *health, const char *name, enum result result,
	  struct line seen, struct line expected, const char *remedy)
{
	json_object *lines = get(health->report, "checks"), *line;

	/* Chips below one switch share the rest of their path. */
	for_each(line, lines)
		if (text_is(line, "name", name) &&
		    text_is(line, "subject", health->subject.text))
			return;
	if (is_skipped(health, name)) {
		result = SKIP;
		remedy = "Left out by --skip.";
	}

	line = append_object(lines);
	add_text(line, "layer", layer_names[health->layer].key);
	add_text(line, "subject", health->subject.text);
	add_text(line, "name", name);
	add_text(line, "result", result_names[result]);
	add_text(line, "seen", seen.text);
	add_text(line, "expected", expected.text);
	add_text(line, "remedy", result == PASS ? NULL : remedy);
}

void note_count(struct health *health, const char *name, uint64_t seen,
		uint64_t least, const char *remedy)
{
	json_object *wanted = expectation(health, name);
	struct line text = format("%" PRIu64, seen);

	if (wanted)
		note(health, name,
		     seen == json_object_get_uint64(wanted) ? PASS : FAIL, text,
		     format("%s", json_object_get_string(wanted)), remedy);
	else if (least)
		note(health, name, seen >= least ? PASS : FAIL, text,
		     format("at least %" PRIu64, least), remedy);
	else
		note(health, name, SKIP, text, format(UNKNOWN),
		     format("Give --expect %s=N.", name).text);
}

static void note_growth(struct health *health, const struct counter *counter,
			uint64_t now, uint64_t before, struct line expected)
{
	bool full = counter->bits && now == (1ULL << counter->bits) - 1;
	struct line seen =
		format("+%" PRIu64 " (total %" PRIu64 ")", now - before, now);
	const char *remedy = counter->remedy;
	enum result result = PASS;

	if (now < before) {
		result = WARN;
		seen = format("fell from %" PRIu64 " to %" PRIu64, before, now);
		remedy = "The counter was cleared meanwhile. Check again.";
	} else if (now - before > limit_of(health, counter)) {
		result = counter->beyond;
	} else if (full) {
		result = WARN;
		remedy =
			"The counter is full, and cannot grow. Clear it with 'perfquery -R'.";
	}
	note(health, counter->name, result, seen, expected, remedy);
}

void note_counter(struct health *health, const struct counter *counter,
		  json_object *now, json_object *before)
{
	uint64_t limit = limit_of(health, counter);
	uint64_t total = json_object_get_uint64(now);
	struct line expected =
		format("at most %s%" PRIu64, health->before ? "+" : "", limit);

	if (!now)
		note(health, counter->name, SKIP, format("not counted"),
		     expected, NULL);
	else if (!health->before)
		note(health, counter->name,
		     total > limit ? counter->beyond : PASS,
		     format("%" PRIu64, total), expected, counter->remedy);
	else if (!before)
		note(health, counter->name, WARN,
		     format("new (total %" PRIu64 ")", total), expected,
		     "The counter appeared meanwhile. Check again.");
	else
		note_growth(health, counter, total,
			    json_object_get_uint64(before), expected);
}

json_object *chip_before(const struct health *health, json_object *chip)
{
	return find(get(health->before, "devices"), "bdf",
		    get_text(chip, "bdf"));
}
