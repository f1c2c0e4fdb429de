// SPDX-License-Identifier: MIT
/* tcim-prof: host calls, device work and resets on one clock. */
#include "prof.h"

static const char help[] =
	"Usage: tcim-prof report TRACE [OPTION]...\n"
	"\n"
	"report reads a Chrome trace in JSON, or the folder of a trace_view.json.\n"
	"  --from US, --to US  the slices in this time from the trace's start\n"
	"  --search TEXT       the slices whose name has TEXT\n"
	"  --lane TEXT         the slices whose lane or process has TEXT\n"
	"  --chip N            this chip alone\n"
	"  --slice ID          one slice's detail\n"
	"  --top N             rows in a table (20; 0 for all)\n"
	"  --json              print JSON\n"
	"  --html FILE         also write a page with lanes, tables and advice\n"
	"  --svg FILE          also write the picture of the lanes\n";

void usage(int status)
{
	fputs(help, status ? stderr : stdout);
	exit(status);
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "report"))
		return report_main(argc - 1, argv + 1);
	if (!strcmp(command, "--version"))
		return puts("tcim-prof " M50_VERSION) == EOF;
	if (!strcmp(command, "--help") || !strcmp(command, "-h"))
		usage(EXIT_SUCCESS);
	usage(EXIT_USAGE);
}
