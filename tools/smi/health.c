// SPDX-License-Identifier: MIT
/* What can go wrong with a chip that stays ready: its links, its bus and its heat. */
#include <inttypes.h>
#include <stdlib.h>

#include "smi.h"

json_object *aer_total(const char *text, const char *key)
{
	const char *total = find_line(text, key);

	return total ? must(json_object_new_uint64(strtoull(total, NULL, 10))) :
		       NULL;
}

json_object *health_aer(const char *bdf)
{
	static const char *const kinds[][2] = {
		{ "correctable", "TOTAL_ERR_COR" },
		{ "nonfatal", "TOTAL_ERR_NONFATAL" },
		{ "fatal", "TOTAL_ERR_FATAL" },
	};
	json_object *aer = json_object_new_object();
	char text[4096];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct line path =
			format(DRIVER_DIR "/%s/aer_dev_%s", bdf, kinds[i][0]);

		add(aer, kinds[i][0],
		    file_read(path.text, text, sizeof(text)) ?
			    aer_total(text, kinds[i][1]) :
			    NULL);
	}
	return aer;
}

json_object *health_links(const char *bdf)
{
	static const char *const sides[] = { "left", "right" };
	json_object *links = json_object_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		json_object *link = append_object(links);

		add_text(link, "side", sides[i]);
		add(link, "state",
		    chip_text(bdf, format("ctc/%s_state", sides[i]).text));
		add(link, "lanes",
		    chip_number(bdf, format("ctc/%s_width", sides[i]).text));
		add(link, "drops",
		    chip_number(bdf, format("ctc/%s_drops", sides[i]).text));
	}
	return links;
}

static struct line describe_stall(json_object *core)
{
	json_object *job = get(core, "job");

	return format(
		"core %s: job %s of %s%s, uid %s, has stood still for %.1f s of %.3g s",
		get_text(core, "core"), get_text(job, "job"),
		job_process(job).text,
		get_number(job, "owner_gone") ? ", which is gone" : "",
		get_text(job, "uid"), get_number(job, "still_us") / 1e6,
		get_number(job, "timeout_us") / 1e6);
}

struct line health_stall_subject(json_object *core)
{
	return format("stall-%s", get_text(core, "core"));
}

json_object *health_warnings(json_object *chip)
{
	double celsius =
		json_object_get_double(get(chip, "temperature_celsius"));
	json_object *warnings = json_object_new_object(), *link, *core;

	for_each(link, get(chip, "chip_links")) {
		const char *side = get_text(link, "side");

		if (text_is(link, "state", "degraded") ||
		    text_is(link, "state", "down"))
			add_text(
				warnings, format("link-%s", side).text,
				format("its %s chip link is %s, with %s of 4 lanes",
				       side, get_text(link, "state"),
				       get_text(link, "lanes"))
					.text);
	}
	if (get_number(chip, "drained"))
		add_text(warnings, "drained",
			 format("it refuses new clients, until '%s undrain'",
				PROGRAM)
				 .text);
	if (celsius >= HOT_CELSIUS)
		add_text(warnings, "temperature",
			 format("it is at %.0f C", celsius).text);
	for_each(core, get(chip, "cores")) {
		json_object *job = get(core, "job");

		if (get_number(job, "still_us") >= STALL_US)
			add_text(warnings, health_stall_subject(core).text,
				 describe_stall(core).text);
	}
	return warnings;
}

static void add_change(json_object *changes, const char *event,
		       const char *subject, const char *text)
{
	json_object *change = append_object(changes);

	add_text(change, "event", event);
	add_text(change, "subject", subject);
	add_text(change, "text", text);
}

/* Adds the warnings that @one has and @other lacks. */
static void add_difference(json_object *changes, const char *event,
			   json_object *one, json_object *other)
{
	json_object_object_foreach(get(one, "warnings"), subject, text) {
		if (!get(get(other, "warnings"), subject))
			add_change(changes, event, subject,
				   json_object_get_string(text));
	}
}

static void add_counts(json_object *changes, json_object *before,
		       json_object *now)
{
	static const struct {
		const char *within, *key, *subject, *what;
	} counts[] = {
		{ "aer", "correctable", "pcie", "correctable PCIe errors" },
		{ "aer", "nonfatal", "pcie", "non-fatal PCIe errors" },
		{ "aer", "fatal", "pcie", "fatal PCIe errors" },
		{ "stats", "backoffs", "penalty", "hangs with a penalty" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		json_object *old =
			get(get(before, counts[i].within), counts[i].key);
		uint64_t new =
			get_number(get(now, counts[i].within), counts[i].key);

		if (old && new > json_object_get_uint64(old))
			add_change(changes, "warning", counts[i].subject,
				   format("%s: %" PRIu64 " in all",
					  counts[i].what, new)
					   .text);
	}
}

static bool has_fallen(json_object *before, json_object *now, const char *key)
{
	return get(now, key) &&
	       json_object_get_double(get(now, key)) <
		       json_object_get_double(get(before, key));
}

json_object *health_changes(json_object *before, json_object *now)
{
	json_object *changes = must(json_object_new_array());

	add_difference(changes, "warning", now, before);
	if (!before)
		return changes;
	add_difference(changes, "cleared", before, now);
	add_counts(changes, before, now);
	if (has_fallen(before, now, "link_lanes") ||
	    has_fallen(before, now, "link_gts"))
		add_change(changes, "warning", "pcie",
			   format("its PCIe link has fallen to %s GT/s x%s",
				  get_text(now, "link_gts"),
				  get_text(now, "link_lanes"))
				   .text);
	return changes;
}
