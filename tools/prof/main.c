// SPDX-License-Identifier: MIT
/* tcim-prof: host calls, device work and resets on one clock. */
#include "prof.h"

static const char help[] =
	"Usage: tcim-prof record -o DIR [OPTION]... -- COMMAND...\n"
	"       tcim-prof record -o DIR [OPTION]... --all [--duration S]\n"
	"       tcim-prof report TRACE [OPTION]...\n"
	"\n"
	"record writes DIR/trace_view.json, and exits as COMMAND did.\n"
	"  --kernels           time single kernels, at an interrupt each\n"
	"  --insight           also write one folder for each chip\n"
	"  --all               everybody's work, from tracepoints; needs root\n"
	"  --duration S        stop after S seconds, not at Ctrl+C\n"
	"\n"
	"report reads a Chrome trace in JSON, or the folder of a trace_view.json.\n"
	"  --from US, --to US  the slices in this time from the trace's start\n"
	"  --search TEXT       the slices whose name has TEXT\n"
	"  --lane TEXT         the slices whose lane or process has TEXT\n"
	"  --chip CHIP         this chip alone: its number or PCI address\n"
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

	reserve_standard_streams();
	if (!strcmp(command, "record"))
		return record_main(argc - 1, argv + 1);
	if (!strcmp(command, "report"))
		return report_main(argc - 1, argv + 1);
	if (!strcmp(command, "--version"))
		return puts("tcim-prof " M50_VERSION) == EOF;
	if (!strcmp(command, "--help") || !strcmp(command, "-h"))
		usage(EXIT_SUCCESS);
	usage(EXIT_USAGE);
}
