// SPDX-License-Identifier: MIT
/* The chains of linked chips. */
#include <inttypes.h>

#include "survey.h"

#define ROW "%-5s  %-3s  %-3s  %-12s  %-5s  %-8s  %5s  %-12s  %5s  %8s\n"

static uint64_t place(json_object *chip, const char *key)
{
	return get_number(get(chip, "ctc"), key);
}

static int compare_places(const void *left, const void *right)
{
	json_object *a = *(json_object *const *)left;
	json_object *b = *(json_object *const *)right;
	const char *key = place(a, "group") != place(b, "group") ? "group" :
								   "position";

	return (place(a, key) > place(b, key)) -
	       (place(a, key) < place(b, key));
}

/* -d selects the chip's whole chain. */
static json_object *select_chains(const struct options *options,
				  json_object *chips)
{
	json_object *named = chip_named(options, chips);
	json_object *chosen = must(json_object_new_array()), *chip;

	for_each(chip, chips)
		if (get(chip, "ctc") &&
		    (!named || place(chip, "group") == place(named, "group")))
			json_object_array_add(chosen, json_object_get(chip));
	json_object_array_sort(chosen, compare_places);
	return chosen;
}

static void print_chains(json_object *chips)
{
	json_object *chip, *last = NULL;

	for_each(chip, chips) {
		json_object *link = get(get(last, "ctc"), "right");

		if (!last || place(last, "group") != place(chip, "group"))
			printf("%sGroup %" PRIu64 ": ", last ? "\n" : "",
			       place(chip, "group"));
		else if (text_is(link, "state", "up"))
			fputs(" === ", stdout);
		else
			printf(" -(%s)- ", get_text(link, "state"));
		printf("[%s]", get_text(chip, "device"));
		last = chip;
	}
	puts("\n");
}

static void print_side(json_object *chip, const char *name)
{
	json_object *links = get(chip, "ctc"), *side = get(links, name);

	printf(ROW, get_text(links, "group"), get_text(links, "position"),
	       get_text(chip, "device"), get_text(chip, "bdf"), name,
	       get_text(side, "state"), get_text(side, "width"),
	       get(side, "peer") ? get_text(side, "peer") : "-",
	       get_text(side, "drops"), get_text(side, "retrains"));
}

static bool explain_absence(const struct options *options, json_object *report)
{
	struct tcim_location location;

	if (!get(options->settings, "sysfs") &&
	    tcim_device_locate(0, &location))
		return report_fail(report, "%s", library_error());
	return report_fail(report, "sysfs has no chip with a 'ctc' folder");
}

bool topo_run(const struct options *options, json_object *report)
{
	json_object *all = survey_chips(options), *chip;
	json_object *chips =
		add(report, "devices", select_chains(options, all));

	json_object_put(all);
	if (!length(chips))
		return explain_absence(options, report);
	if (!chips_have_selected(options, chips, report))
		return false;
	if (options->json)
		return true;

	print_chains(chips);
	printf(ROW, "GROUP", "POS", "DEV", "BDF", "SIDE", "STATE", "WIDTH",
	       "PEER", "DROPS", "RETRAINS");
	for_each(chip, chips)
		for (size_t i = 0; i < SIDES; i++)
			print_side(chip, side_names[i]);
	return true;
}
