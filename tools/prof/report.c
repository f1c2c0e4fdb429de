// SPDX-License-Identifier: MIT
/* tcim-prof report. */
#include <getopt.h>
#include <sys/stat.h>

#include "report.h"

#define DEFAULT_TOP 20
#define MAX_US 4e15

struct request {
	struct query query;
	const char *address; /* of the chip, which only the trace can look up */
	uint32_t slice;
	bool json;
	const char *html;
	const char *svg;
};

static const struct option options[] = {
	{ "from", required_argument, NULL, 'f' },
	{ "to", required_argument, NULL, 't' },
	{ "chip", required_argument, NULL, 'c' },
	{ "lane", required_argument, NULL, 'l' },
	{ "search", required_argument, NULL, 's' },
	{ "slice", required_argument, NULL, 'i' },
	{ "top", required_argument, NULL, 'n' },
	{ "json", no_argument, NULL, 'j' },
	{ "html", required_argument, NULL, 'H' },
	{ "svg", required_argument, NULL, 'S' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int64_t option_time(const char *option)
{
	return (int64_t)(option_number(option, optarg, MAX_US) * 1000.0L +
			 0.5L);
}

static void take_option(struct request *request, int option)
{
	struct query *query = &request->query;

	query->list_slices |= strchr("ftls", option) != NULL;
	switch (option) {
	case 'f':
		query->from = option_time("--from");
		break;
	case 't':
		query->to = option_time("--to");
		break;
	case 'c':
		request->address = is_pci_address(optarg) ? optarg : NULL;
		if (!request->address)
			query->chip =
				option_integer("--chip", optarg, MAX_CHIPS - 1);
		break;
	case 'l':
		query->lane = optarg;
		break;
	case 's':
		query->search = optarg;
		break;
	case 'i':
		request->slice =
			option_integer("--slice", optarg, NO_SLICE - 1);
		break;
	case 'n':
		query->top = option_integer("--top", optarg, UINT32_MAX) ?:
				     SIZE_MAX;
		break;
	case 'j':
		request->json = true;
		break;
	case 'H':
		request->html = optarg;
		break;
	case 'S':
		request->svg = optarg;
		break;
	default:
		usage(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
	}
}

static void read_file_or_folder(struct trace *trace, const char *path)
{
	struct stat st;
	bool folder = !stat(path, &st) && S_ISDIR(st.st_mode);
	char *file;

	if (asprintf(&file, "%s%s", path, folder ? "/trace_view.json" : "") < 0)
		must(NULL);
	trace_read(trace, file);
	free(file);
}

int report_main(int argc, char **argv)
{
	struct request request = {
		.query = { .to = INT64_MAX, .chip = -1, .top = DEFAULT_TOP },
		.slice = NO_SLICE,
	};
	static struct trace trace;
	json_object *report;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1)
		take_option(&request, option);
	if (optind != argc - 1)
		errx(EXIT_USAGE,
		     "report takes one trace, a file or its folder");
	if (request.query.from > request.query.to)
		errx(EXIT_USAGE, "--from is after --to");

	die_in_json = request.json;
	trace.detail_id = request.slice;
	trace.warnings = must(json_object_new_array());
	read_file_or_folder(&trace, argv[optind]);
	if (request.address)
		request.query.chip = trace_find_chip(request.address);
	report = report_make(&trace, &request.query);

	if (request.html) {
		FILE *out = file_create(request.html);

		html_write(out, report, &trace, &request.query);
		file_finish(out, request.html);
	}
	if (request.svg) {
		FILE *out = file_create(request.svg);

		picture_write(out, &trace, &request.query);
		file_finish(out, request.svg);
	}
	if (request.json)
		print_report(report, NULL);
	else
		text_print(report);
	json_object_put(report);
	die_in_json = false;
	file_finish(stdout, "the report");
	return EXIT_SUCCESS;
}
