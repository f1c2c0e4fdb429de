// SPDX-License-Identifier: MIT
/* The short listing, for people. */
#include <inttypes.h>
#include <string.h>

#include "smi.h"

#define CHIP_ROW "%-3s  %-18s  %-12s  %-9s  %5s  %4s  %12s  %6s  %s\n"
#define PROCESS_ROW "%-3s  %7s  %6s  %10s  %8s  %9s  %-8s  %5s  %9s  %s\n"

/* Rounds up, so that any use shows. */
static struct line mebibytes(json_object *object, const char *key)
{
	if (!get(object, key))
		return format(UNKNOWN);
	return format("%llu", (get_number(object, key) + MIB - 1) / MIB);
}

static struct line rounded(json_object *chip, const char *key, const char *unit)
{
	if (!get(chip, key))
		return format(UNKNOWN);
	return format("%.0f%s", json_object_get_double(get(chip, key)), unit);
}

static struct line seconds(json_object *process, const char *key)
{
	if (!get(process, key))
		return format(UNKNOWN);
	return format("%.3g", get_number(process, key) / 1e9);
}

static bool memory_is_assumed(json_object *chip)
{
	return has_word(get(chip, "assumed"), "memory_total");
}

struct line describe_interrupts(json_object *chip)
{
	if (text_is(chip, "irq_mode", "msi"))
		return format("msi x%s", get_text(chip, "irq_vectors"));
	return format("%s", get_text(chip, "irq_mode"));
}

struct line describe_resets(json_object *chip)
{
	json_object *resets = get(chip, "resets");
	struct line line = { "" };

	if (!resets)
		return format(UNKNOWN);
	json_object_object_foreach(resets, cause, count) {
		if (json_object_get_uint64(count))
			line = format("%s%s%s %s", line.text,
				      *line.text ? ", " : "", cause,
				      json_object_get_string(count));
	}
	return *line.text ? line : format("none");
}

struct line describe_last_reset(json_object *chip)
{
	return format("%s, rung %s, %.1f ms, memory %s",
		      join_words(get(chip, "last_reset_cause")).text,
		      get_text(chip, "last_reset_rung"),
		      get_number(chip, "last_reset_duration_us") / 1e3,
		      get_number(chip, "last_reset_memory_lost") ? "lost" :
								   "kept");
}

struct line describe_hang(json_object *hang)
{
	if (!hang)
		return format("none");
	return format("%s, %s, uid %s, stream %s, job %s, kernel %" PRIu64
		      " of %s",
		      format_time(get_number(hang, "time_us")).text,
		      job_process(hang).text, get_text(hang, "uid"),
		      get_text(hang, "stream"), get_text(hang, "job"),
		      get_number(hang, "kernel") + 1,
		      get_text(hang, "kernels"));
}

static struct line describe_links(json_object *chip)
{
	struct line line = format("PCIe %s GT/s x%s",
				  get_text(chip, "link_gts"),
				  get_text(chip, "link_lanes"));
	json_object *link;

	for_each(link, get(chip, "chip_links"))
		if (get(link, "state") && !text_is(link, "state", "none"))
			line = format("%s, %s %s x%s", line.text,
				      get_text(link, "side"),
				      get_text(link, "state"),
				      get_text(link, "lanes"));
	return line;
}

static void print_chips(FILE *out, json_object *chips)
{
	bool assumed = false;
	json_object *chip;

	fprintf(out, CHIP_ROW, "DEV", "NODE", "BDF", "STATE", "TEMP", "LOAD",
		"MEMORY MiB", "RESETS", "IRQ");
	for_each(chip, chips) {
		struct line memory =
			format("%s/%s%s", mebibytes(chip, "memory_used").text,
			       mebibytes(chip, "memory_total").text,
			       memory_is_assumed(chip) ? "*" : "");

		fprintf(out, CHIP_ROW, get_text(chip, "device"),
			get_text(chip, "node"), get_text(chip, "bdf"),
			get_text(chip, "state"),
			rounded(chip, "temperature_celsius", " C").text,
			rounded(chip, "load_percent", "%").text, memory.text,
			get_text(chip, "reset_count"),
			describe_interrupts(chip).text);
		assumed |= memory_is_assumed(chip);
	}
	if (assumed)
		fputs("* Assumed. Set the m50 module's memory_mib parameter.\n",
		      out);
}

static void print_processes(FILE *out, json_object *chips)
{
	json_object *chip, *process;
	size_t count = 0;

	for_each(chip, chips) {
		for_each(process, get(chip, "processes")) {
			double busy = get_number(process, "busy_ns") / 1e9;

			if (!count++)
				fprintf(out, "\n" PROCESS_ROW, "DEV", "PID",
					"UID", "DEVICE MiB", "HOST MiB",
					"BUSY s", "PRIORITY", "SHARE",
					"TIMEOUT s", "NAME");
			fprintf(out, PROCESS_ROW, get_text(chip, "device"),
				get_text(process, "pid"),
				get_text(process, "uid"),
				mebibytes(process, "device_memory").text,
				mebibytes(process, "host_memory").text,
				format("%.3f", busy).text,
				get_text(process, "priority"),
				rounded(process, "share_percent", "%").text,
				seconds(process, "timeout_ns").text,
				name_escape(get_text(process, "name")).text);
		}
	}
}

/* A line about a chip. The first of all is set off from the tables. */
static void note(FILE *out, bool *first, json_object *chip, struct line line)
{
	fprintf(out, "%sDevice %s %s\n", *first ? "\n" : "",
		get_text(chip, "device"), line.text);
	*first = false;
}

/* The library works out why a node does not open. */
static struct line describe_refusal(json_object *chip)
{
	struct tcim_device *device = NULL;
	enum tcim_status status =
		tcim_device_open(get_number(chip, "device"), &device);

	tcim_device_release(device);
	if (status != TCIM_PERMISSION_DENIED)
		return format("is closed to you.");
	return format("is closed to you (%s).", library_error());
}

static void print_warnings(FILE *out, bool *first, json_object *chip)
{
	json_object *aer = get(chip, "aer"), *process, *core;

	json_object_object_foreach(get(chip, "warnings"), subject, text) {
		note(out, first, chip,
		     format("warning (%s): %s.", subject,
			    json_object_get_string(text)));
		for_each(core, get(chip, "cores"))
			if (!strcmp(subject, health_stall_subject(core).text))
				job_print_names(out, get(core, "job"), "    ",
						"\n");
	}
	if (get_number(aer, "correctable") || get_number(aer, "nonfatal") ||
	    get_number(aer, "fatal"))
		note(out, first, chip,
		     format("PCIe errors: %s fatal, %s non-fatal, %s correctable.",
			    get_text(aer, "fatal"), get_text(aer, "nonfatal"),
			    get_text(aer, "correctable")));
	for_each(process, get(chip, "processes"))
		if (get_number(process, "penalty_ns"))
			note(out, first, chip,
			     format("penalty: %s[%s] gives way to other work for %s s more, after its user's hangs.",
				    name_escape(get_text(process, "name")).text,
				    get_text(process, "pid"),
				    seconds(process, "penalty_ns").text));
}

static void print_notes(FILE *out, bool *first, json_object *chip)
{
	uint64_t hidden = get_number(chip, "hidden_clients");
	uint64_t losses = (get_number(chip, "generation") ?: 1) - 1;

	if (get(chip, "link_gts"))
		note(out, first, chip,
		     format("links: %s", describe_links(chip).text));
	if (get_number(chip, "reset_count"))
		note(out, first, chip,
		     format("resets: %s", describe_resets(chip).text));
	if (length(get(chip, "last_reset_cause")))
		note(out, first, chip,
		     format("last reset: %s", describe_last_reset(chip).text));
	if (losses)
		note(out, first, chip,
		     format("has lost its memory %" PRIu64 " time%s.", losses,
			    losses == 1 ? "" : "s"));
	if (get(chip, "last_hang"))
		note(out, first, chip,
		     format("last hang: %s",
			    describe_hang(get(chip, "last_hang")).text));
	job_print_names(out, get(chip, "last_hang"), "    ", "\n");
	print_warnings(out, first, chip);
	if (hidden)
		note(out, first, chip,
		     format("has %" PRIu64
			    " client%s of other users or containers.",
			    hidden, hidden == 1 ? "" : "s"));
	if (!get_bool(chip, "accessible"))
		note(out, first, chip, describe_refusal(chip));
	if (text_is(chip, "state", "failed") || text_is(chip, "state", "lost"))
		note(out, first, chip,
		     format("is %s. Run '%s -r %s' as root.",
			    get_text(chip, "state"), PROGRAM,
			    get_text(chip, "bdf")));
}

void table_print(FILE *out, json_object *report)
{
	json_object *chips = get(report, "devices"), *chip;
	bool first = true;

	print_chips(out, chips);
	print_processes(out, chips);
	for_each(chip, chips)
		print_notes(out, &first, chip);
	putc('\n', out);
	xh2a_print(out, report);
}
