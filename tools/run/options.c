// SPDX-License-Identifier: MIT
/* The command line of tcim-run. */
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

#define MAX_THREADS 256
#define HINT "; see 'tcim-run --help'"

static const char help[] =
	"Usage: tcim-run MODEL.m50 --input X.npy... --output Y.npy... [OPTION]...\n"
	"Run a module on an M50, and try again after a hang.\n"
	"\n"
	"  -i, --input X.npy...   one file for each input, in the module's order\n"
	"  -o, --output Y.npy...  one file for each output, or none to keep nothing\n"
	"  -d, --device D[,D...]  the chip's number or PCI address (default 0). A split\n"
	"                         module takes a list, or those from D on\n"
	"      --links-only       fail rather than copy from chip to chip via the host\n"
	"      --batch            inputs have extra leading rows: run each in turn,\n"
	"                         and stack the outputs\n"
	"      --repeat N         do it all N times and compare the results (default 1)\n"
	"      --threads N        do it all in each of N threads (default 1)\n"
	"      --retries N        times to try a run again after a hang (default 3)\n"
	"      --json             print the report as JSON\n"
	"  -h, --help             print this help\n"
	"  -V, --version          print the version\n"
	"\n"
	"HDPL_API_TIMEOUT sets the hang time-out, in microseconds (default 5000000).\n"
	"TCIM_XH2_AUTO_RESET=0 asks that a hang leave the chip failed.\n"
	"TCIM_PRIORITY is low, normal or high, and TCIM_HANG_DETECTION fixed or learned.\n"
	"\n"
	"Exit status: 0 success, 1 failure or results that differ, 2 wrong usage.\n";

enum {
	OPT_BATCH = 256,
	OPT_JSON,
	OPT_LINKS_ONLY,
	OPT_REPEAT,
	OPT_RETRIES,
	OPT_THREADS
};

static const struct option long_options[] = {
	{ "batch", no_argument, NULL, OPT_BATCH },
	{ "device", required_argument, NULL, 'd' },
	{ "help", no_argument, NULL, 'h' },
	{ "input", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "links-only", no_argument, NULL, OPT_LINKS_ONLY },
	{ "output", required_argument, NULL, 'o' },
	{ "repeat", required_argument, NULL, OPT_REPEAT },
	{ "retries", required_argument, NULL, OPT_RETRIES },
	{ "threads", required_argument, NULL, OPT_THREADS },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static unsigned int number(const char *option, const char *text,
			   unsigned int min, unsigned int max)
{
	if (!is_whole_number(text, min, max))
		errx(EXIT_USAGE,
		     "%s takes a whole number from %u to %u, not '%s'", option,
		     min, max, text);
	return strtoul(text, NULL, 10);
}

static void parse_devices(struct options *options)
{
	char *rest = optarg, *word;

	options->num_devices = 0;
	while ((word = strsep(&rest, ","))) {
		if (options->num_devices == TCIM_MAX_CHIPS)
			errx(EXIT_USAGE, "--device takes at most %u chips",
			     TCIM_MAX_CHIPS);
		if (!is_pci_address(word) && !is_whole_number(word, 0, INT_MAX))
			errx(EXIT_USAGE,
			     "--device takes a whole number or a PCI address, not '%s'",
			     word);
		options->devices[options->num_devices++] = word;
	}
}

/* A bare word continues the list of files before it, or else is the module. */
static void add_word(struct options *options, struct paths *list,
		     const char *word)
{
	if (list)
		list->at[list->count++] = word;
	else if (!options->model)
		options->model = word;
	else
		errx(EXIT_USAGE, "unexpected argument '%s'" HINT, word);
}

void options_parse(int argc, char **argv, struct options *options)
{
	struct paths *list = NULL;
	int option;

	*options = (struct options){
		.inputs.at = calloc(argc, sizeof(char *)),
		.outputs.at = calloc(argc, sizeof(char *)),
		.repeat = 1,
		.threads = 1,
		.retries = 3,
	};
	if (!options->inputs.at || !options->outputs.at)
		errx(EXIT_FAILURE, "out of memory");

	while ((option = getopt_long(argc, argv, "-d:hi:o:V", long_options,
				     NULL)) != -1) {
		if (option != 1)
			list = NULL;
		switch (option) {
		case 'i':
		case 'o':
			list = option == 'i' ? &options->inputs :
					       &options->outputs;
			/* fall through */
		case 1:
			add_word(options, list, optarg);
			break;
		case 'd':
			parse_devices(options);
			break;
		case OPT_LINKS_ONLY:
			options->links_only = true;
			break;
		case OPT_REPEAT:
			options->repeat =
				number("--repeat", optarg, 1, INT_MAX);
			break;
		case OPT_RETRIES:
			options->retries =
				number("--retries", optarg, 0, INT_MAX);
			break;
		case OPT_THREADS:
			options->threads =
				number("--threads", optarg, 1, MAX_THREADS);
			break;
		case OPT_BATCH:
			options->batch = true;
			break;
		case OPT_JSON:
			options->json = true;
			break;
		case 'h':
			fputs(help, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			puts("tcim-run " M50_VERSION);
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_USAGE, "wrong usage" HINT);
		}
	}
	while (optind < argc)
		add_word(options, NULL, argv[optind++]);
	if (!options->model)
		errx(EXIT_USAGE,
		     "name a .m50 module, before --input and --output" HINT);
}
