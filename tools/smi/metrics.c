// SPDX-License-Identifier: MIT
/* Prometheus's text format. A value that is not known has no sample. */
#include <stdlib.h>
#include <string.h>

#include "smi.h"

#define NS 1e-9
#define US 1e-6

/* A number of each chip, in its object @within if that is not NULL. */
static const struct metric {
	const char *name;
	const char *within;
	const char *key;
	double scale;
	const char *help;
} metrics[] = {
	{ "memory_size_bytes", NULL, "memory_total", 1,
	  "Device memory that buffers can have." },
	{ "memory_used_bytes", NULL, "memory_used", 1,
	  "Device memory that buffers have now." },
	{ "memory_generation", NULL, "generation", 1,
	  "Starts at 1, and rises whenever device memory is lost." },
	{ "temperature_celsius", NULL, "temperature_celsius", 1,
	  "The temperature that the firmware reports." },
	{ "pcie_lanes", NULL, "link_lanes", 1, "The width of the PCIe link." },
	{ "pcie_transfers_per_second", NULL, "link_gts", 1e9,
	  "The speed of each PCIe lane." },
	{ "clients", NULL, "clients", 1, "Open files of the chip's nodes." },
	{ "drained", NULL, "drained", 1, "1 while the chip refuses new clients." },
	{ "interrupt_vectors", NULL, "irq_vectors", 1, "MSI vectors in use." },
	{ "resets_total", NULL, "reset_count", 1,
	  "Recoveries that left the chip ready." },
	{ "last_hang_timestamp_seconds", "last_hang", "time_us", US,
	  "When a job last hung." },
	{ "jobs_total", "stats", "jobs", 1, "Jobs that ended, in any way." },
	{ "hangs_total", "stats", "hangs", 1, "Jobs that hung." },
	{ "reruns_total", "stats", "reruns", 1,
	  "Jobs run again because a reset cut them off." },
	{ "cancelled_jobs_total", "stats", "cancelled", 1,
	  "Jobs that ended as cancelled." },
	{ "dma_faults_total", "stats", "dma_faults", 1,
	  "DMA transfers that timed out or aborted." },
	{ "ipu_errors_total", "stats", "ipu_errors", 1,
	  "Faults at which an error register was set." },
	{ "backoffs_total", "stats", "backoffs", 1,
	  "Hangs that began or prolonged a penalty." },
	{ "failed_resets_total", "stats", "failed_resets", 1,
	  "Single resets that did not pass the self-test." },
	{ "interrupts_total", "stats", "interrupts", 1, "Interrupts." },
	{ "idle_interrupts_total", "stats", "idle_interrupts", 1,
	  "Interrupts that found no finished work." },
	{ "polled_completions_total", "stats", "polled_completions", 1,
	  "Times that the timer found finished work before any interrupt." },
}, process_metrics[] = {
	{ "process_device_memory_bytes", NULL, "device_memory", 1,
	  "Device memory in a process's buffers." },
	{ "process_host_memory_bytes", NULL, "host_memory", 1,
	  "Host memory in a process's buffers." },
	{ "process_busy_seconds_total", NULL, "busy_ns", NS,
	  "Time that a process has kept cores busy, summed over the cores." },
	{ "process_timeout_seconds", NULL, "timeout_ns", NS,
	  "The time-out in force for a process's latest job." },
	{ "process_penalty_seconds", NULL, "penalty_ns", NS,
	  "For how much longer a process gives way to other work, after its user's hangs." },
};

/* A struct line has room for a value this long, and for its name. */
#define LABEL_SIZE 480

/* A chip's number changes when one before it goes, and with it every series that has it. */
static bool by_address;

static void print_family(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP m50_%s %s\n# TYPE m50_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

/*
 * Escaping leaves backslashes as the only characters that need more. Of a long value,
 * the end is kept.
 */
static struct line label(const char *name, const char *value)
{
	for (;; value++) {
		struct line plain = name_escape(value), quoted = { "" };
		const char *c = plain.text;

		for (size_t used = 0; *c && used < LABEL_SIZE; c++) {
			if (*c == '\\')
				quoted.text[used++] = '\\';
			quoted.text[used++] = *c;
		}
		if (!*c)
			return format(",%s=\"%s\"", name, quoted.text);
	}
}

static void print_sample(FILE *out, const char *name, json_object *chip,
			 const char *labels, double value)
{
	fprintf(out, "m50_%s{%sbdf=\"%s\"%s} %.15g\n", name,
		by_address ?
			"" :
			format("device=\"%s\",", get_text(chip, "device")).text,
		get_text(chip, "bdf"), labels, value);
}

static void print_known(FILE *out, const char *name, json_object *chip,
			const char *labels, json_object *value, double scale)
{
	if (value)
		print_sample(out, name, chip, labels,
			     json_object_get_double(value) * scale);
}

static void print_info(FILE *out, json_object *report)
{
	json_object *chip;

	print_family(out, "info", "Always 1. The labels describe the chip.");
	for_each(chip, get(report, "devices")) {
		struct line labels = format(
			"%s%s", label("node", get_text(chip, "node")).text,
			label("driver_version",
			      get_text(report, "driver_version"))
				.text);

		print_sample(out, "info", chip, labels.text, 1);
	}
}

/* The labels that name @job begin with @prefix, and follow the @others. */
static void print_job(FILE *out, const char *name, json_object *chip,
		      const char *others, const char *prefix, json_object *job)
{
	static const char *const keys[] = { "name", "model", "operator",
					    "cgroup", "pod" };
	struct document labels;

	document_open(&labels);
	fputs(others, labels.out);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (get(job, keys[i]))
			fputs(label(format("%s_%s", prefix, keys[i]).text,
				    get_text(job, keys[i]))
				      .text,
			      labels.out);
	document_close(&labels);
	print_sample(out, name, chip, labels.data, 1);
	free(labels.data);
}

static void print_hangs(FILE *out, json_object *chips)
{
	json_object *chip, *core;

	print_family(out, "last_hang_info",
		     "Always 1. The labels name the latest job to hang.");
	for_each(chip, chips)
		if (get(chip, "last_hang"))
			print_job(out, "last_hang_info", chip, "", "hung",
				  get(chip, "last_hang"));

	print_family(out, "stall_info",
		     "Always 1. The labels name a job that stands still.");
	for_each(chip, chips)
		for_each(core, get(chip, "cores"))
			if (get_number(get(core, "job"), "still_us") >=
			    STALL_US)
				print_job(out, "stall_info", chip,
					  label("core", get_text(core, "core"))
						  .text,
					  "stalled", get(core, "job"));
}

/* One sample for each of @choices, so that no series comes and goes. */
static void print_choice(FILE *out, json_object *chips, const char *key,
			 const char *const *choices, const char *help)
{
	json_object *chip;

	print_family(out, key, help);
	for_each(chip, chips)
		for (size_t i = 0; choices[i] && get(chip, key); i++)
			print_sample(out, key, chip,
				     label(key, choices[i]).text,
				     text_is(chip, key, choices[i]));
}

static void print_causes(FILE *out, json_object *chips)
{
	static const char name[] = "reset_causes_total";
	json_object *chip;

	print_family(
		out, name,
		"Recoveries that left the chip ready, by cause. One may have several.");
	for_each(chip, chips) {
		if (!get(chip, "resets"))
			continue;
		json_object_object_foreach(get(chip, "resets"), cause, count)
			print_known(out, name, chip, label("cause", cause).text,
				    count, 1);
	}
}

static void print_cores(FILE *out, json_object *chips)
{
	static const char name[] = "core_busy_seconds_total";
	static const char stall[] = "core_stall_seconds";
	json_object *chip, *core;

	print_family(out, name, "Time that a core has had unfinished kernels.");
	for_each(chip, chips)
		for_each(core, get(chip, "cores"))
			print_known(out, name, chip,
				    label("core", get_text(core, "core")).text,
				    get(core, "busy_ns"), NS);

	print_family(
		out, stall,
		"For how long a core's job has not been seen to advance; 0 if it has none.");
	for_each(chip, chips)
		for_each(core, get(chip, "cores"))
			print_sample(out, stall, chip,
				     label("core", get_text(core, "core")).text,
				     get_number(get(core, "job"), "still_us") *
					     US);
}

static void print_errors(FILE *out, json_object *chips)
{
	static const char name[] = "pcie_errors_total";
	json_object *chip;

	print_family(out, name, "Errors that the chip has reported by AER.");
	for_each(chip, chips) {
		json_object_object_foreach(get(chip, "aer"), kind, count)
			print_known(out, name, chip, label("kind", kind).text,
				    count, 1);
	}
}

/* With no @key, whether the link is up. A side with no neighbour has no sample. */
static void print_links(FILE *out, json_object *chips, const char *name,
			const char *key, const char *help)
{
	json_object *chip, *link;

	print_family(out, name, help);
	for_each(chip, chips)
		for_each(link, get(chip, "chip_links"))
			if (get(link, "state") &&
			    !text_is(link, "state", "none"))
				print_sample(
					out, name, chip,
					label("side", get_text(link, "side"))
						.text,
					key ? get_number(link, key) :
					      text_is(link, "state", "up"));
}

static void print_chip_metric(FILE *out, json_object *chips,
			      const struct metric *metric)
{
	json_object *chip;

	print_family(out, metric->name, metric->help);
	for_each(chip, chips)
		print_known(out, metric->name, chip, "",
			    get(metric->within ? get(chip, metric->within) :
						 chip,
				metric->key),
			    metric->scale);
}

static void print_process_metric(FILE *out, json_object *chips,
				 const struct metric *metric)
{
	json_object *chip, *process;

	print_family(out, metric->name, metric->help);
	for_each(chip, chips) {
		for_each(process, get(chip, "processes")) {
			struct line labels = format(
				"%s%s",
				label("pid", get_text(process, "pid")).text,
				label("name", get_text(process, "name")).text);

			print_known(out, metric->name, chip, labels.text,
				    get(process, metric->key), metric->scale);
		}
	}
}

static void print_metrics(FILE *out, json_object *report)
{
	static const char *const states[] = { "ready", "resetting", "failed",
					      "lost", NULL };
	static const char *const modes[] = { "msi", "polling", NULL };
	json_object *chips = get(report, "devices");

	print_family(out, "collected_timestamp_seconds",
		     "When these metrics were read.");
	fprintf(out, "m50_collected_timestamp_seconds %.0f\n", now_us() * US);
	print_family(out, "devices", "Chips that are listed.");
	fprintf(out, "m50_devices %zu\n", length(chips));
	if (get(report, "xh2a")) {
		print_family(
			out, "xh2a_refused_total",
			"Requests that the vendor's nodes refused or did not know.");
		fprintf(out, "m50_xh2a_refused_total %s\n",
			get_text(get(report, "xh2a"), "refused"));
	}
	if (!length(chips))
		return;

	print_info(out, report);
	print_choice(out, chips, "state", states,
		     "1 for the state that the chip is in.");
	print_choice(out, chips, "irq_mode", modes,
		     "1 for the way in which finished work is found.");
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		print_chip_metric(out, chips, &metrics[i]);
	print_hangs(out, chips);
	print_causes(out, chips);
	print_cores(out, chips);
	print_errors(out, chips);
	print_links(out, chips, "chip_link_up", NULL,
		    "1 if the link to a neighbour can be used.");
	print_links(out, chips, "chip_link_lanes", "lanes",
		    "Its lanes that work, of 4.");
	print_links(out, chips, "chip_link_drops_total", "drops",
		    "Times that it was found down after being up.");
	for (size_t i = 0; i < ARRAY_SIZE(process_metrics); i++)
		print_process_metric(out, chips, &process_metrics[i]);
}

/* With no chip there are metrics all the same: a stale file would say that all is well. */
bool metrics_run(const struct options *options, json_object *report)
{
	bool ok = list_collect(options, report);
	struct document text;

	by_address = options->given & OPT_BY_ADDRESS;
	document_open(&text);
	print_metrics(text.out, report);
	document_close(&text);

	add_text(report, "metrics", text.data);
	add(report, "file", NULL);
	if (options->output)
		ok &= file_save(report, options->output, 0666, &text);
	else if (!options->json)
		fputs(text.data, stdout);
	free(text.data);
	return ok;
}
