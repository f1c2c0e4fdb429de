// SPDX-License-Identifier: MIT
/* hm_smi: lists M50 chips and resets them. */
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "smi.h"

#define EXIT_USAGE 2
#define EXIT_NO_DRIVER 9 /* as the vendor's tool */
#define REPORT_VERSION 1
#define HINT "; see 'hm_smi --help'"

static const char help[] =
	"Usage: hm_smi [-d DEV] [--json]\n"
	"       hm_smi -r DEV [--full] [--json]\n"
	"List the M50 chips, or reset one.\n"
	"\n"
	"  -d, --device DEV  list only this chip\n"
	"  -r, --reset DEV   reset this chip, as gently as works (needs root)\n"
	"      --full        go straight to the full-chip reset, which wipes its memory\n"
	"      --json        print JSON\n"
	"  -h, --help        print this help\n"
	"  -V, --version     print the version\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 wrong usage, 9 the driver is not loaded.\n";

struct options {
	int device; /* or -1 for all */
	bool reset;
	bool full;
	bool json;
};

static int parse_device(const char *text)
{
	unsigned long long value = strtoull(text, NULL, 10);

	if (!*text || text[strspn(text, "0123456789")] || value > INT_MAX)
		errx(EXIT_USAGE, "'%s' is not a device number" HINT, text);
	return (int)value;
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "device", required_argument, NULL, 'd' },
		{ "reset", required_argument, NULL, 'r' },
		{ "full", no_argument, NULL, 'F' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	struct options options = { .device = -1 };
	int option;

	while ((option = getopt_long(argc, argv, "d:r:hV", known, NULL)) !=
	       -1) {
		switch (option) {
		case 'd':
		case 'r':
			if (options.device >= 0)
				errx(EXIT_USAGE, "name one device only" HINT);
			options.device = parse_device(optarg);
			options.reset = option == 'r';
			break;
		case 'F':
			options.full = true;
			break;
		case 'J':
			options.json = true;
			break;
		case 'h':
			fputs(help, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			puts("hm_smi " M50_VERSION);
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_USAGE, "wrong usage" HINT);
		}
	}
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'" HINT, argv[optind]);
	if (options.full && !options.reset)
		errx(EXIT_USAGE, "--full needs -r DEV" HINT);
	return options;
}

static bool list(const struct options *options, struct json_object *report)
{
	unsigned int first = options->device < 0 ? 0 : options->device;
	struct json_object *chips = json_object_new_array();
	struct tcim_location location;

	json_object_object_add(report, "devices", chips);
	for (unsigned int i = first; !tcim_device_locate(i, &location); i++) {
		json_object_array_add(chips, chip_describe(i, &location));
		if (options->device >= 0)
			break;
	}
	if (!json_object_array_length(chips)) {
		add_text(report, "error", tcim_last_error());
		return false;
	}
	if (!options->json)
		table_print(chips);
	return true;
}

static void explain_reset(struct json_object *report, enum tcim_status status,
			  const struct tcim_location *location)
{
	char text[2048];

	if (status == TCIM_ERR_FATAL && chip_is_lost(location))
		snprintf(
			text, sizeof(text),
			"%s: echo 1 > /sys/bus/pci/devices/%s/remove; echo 1 > /sys/bus/pci/rescan",
			tcim_last_error(), location->bdf);
	else if (status == TCIM_PERMISSION_DENIED)
		snprintf(text, sizeof(text),
			 "no permission to reset %s; run hm_smi as root",
			 location->node);
	else
		snprintf(text, sizeof(text), "%s", tcim_last_error());
	add_text(report, "error", text);
}

static bool reset(const struct options *options, struct json_object *report)
{
	struct tcim_location location = { 0 };
	struct tcim_reset_result result;
	struct json_object *json;
	enum tcim_status status;

	json_object_object_add(report, "reset", NULL);
	status = tcim_device_locate(options->device, &location);
	if (!status)
		status = tcim_device_reset(options->device,
					   options->full ? TCIM_RESET_FULL : 0,
					   &result);
	if (status) {
		explain_reset(report, status, &location);
		return false;
	}

	json = json_object_new_object();
	add_number(json, "device", options->device);
	add_text(json, "rung", result.rung);
	json_object_object_add(json, "memory_lost",
			       json_object_new_boolean(result.memory_lost));
	add_number(json, "duration_us", result.duration_ns / 1000);
	json_object_object_add(report, "reset", json);
	if (!options->json)
		printf("Device %d is ready: %s reset in %.1f ms, memory %s.\n",
		       options->device, result.rung,
		       (double)result.duration_ns / 1e6,
		       result.memory_lost ? "lost" : "kept");
	return true;
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct json_object *report = json_object_new_object();
	int status = EXIT_SUCCESS;

	add_number(report, "version", REPORT_VERSION);
	add_text(report, "error", NULL);
	if (!(options.reset ? reset : list)(&options, report)) {
		warnx("%s", json_object_get_string(
				    json_object_object_get(report, "error")));
		status = access(DRIVER_DIR, F_OK) ? EXIT_NO_DRIVER :
						    EXIT_FAILURE;
	}
	if (options.json)
		puts(json_object_to_json_string_ext(
			report, JSON_C_TO_STRING_SPACED |
					JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(report);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot print the report");
	return status;
}
