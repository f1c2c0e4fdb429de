// SPDX-License-Identifier: MIT
/* Judging the chips' own condition: what the listing warns of. */
#include "check.h"

/* @value is in @scale parts of @unit, and is to stay below @limit of those parts. */
static void judge_below(struct health *health, const char *name,
			json_object *value, double limit, double scale,
			const char *unit, const char *remedy)
{
	struct line expected = format("below %g %s", limit / scale, unit);
	double seen = json_object_get_double(value);

	if (value)
		note(health, name, seen < limit ? PASS : WARN,
		     format("%.1f %s", seen / scale, unit), expected, remedy);
	else
		note(health, name, SKIP, format(UNKNOWN), expected, NULL);
}

void judge_chips(struct health *health)
{
	const struct counter *counter;
	json_object *chip;

	for_each(chip, get(health->report, "devices")) {
		if (!chip_is_selected(health->options, chip))
			continue;
		health->subject = format("%s", get_text(chip, "bdf"));
		judge_below(health, "temperature",
			    get(chip, "temperature_celsius"), HOT_CELSIUS, 1,
			    "C", "See to the card's cooling.");
		judge_below(health, "stall", get(chip, "stall_us"), STALL_US,
			    1e6, "s",
			    "A job stands still. The listing names it.");
		for_each_counter(counter, LAYER_CHIPS)
			note_counter(health, counter, get(chip, counter->name),
				     get(chip_before(health, chip),
					 counter->name));
		if (get_number(chip, "drained"))
			note(health, "drained", WARN,
			     format("refuses new clients"),
			     format("takes them"),
			     format("After the maintenance, run '%s undrain %s'.",
				    PROGRAM, get_text(chip, "bdf"))
				     .text);
	}
}
