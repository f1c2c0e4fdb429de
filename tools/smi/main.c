// SPDX-License-Identifier: MIT
/* hm_smi, which is also m50-smi: watches, tests and resets M50 chips. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "smi.h"

#define EXIT_NO_DRIVER 9 /* as the vendor's tool */

const struct command commands[] = {
	{ "list", list_run, OPT_DEVICE | OPT_DETAILS, false,
	  "show the chips and their processes (the default)" },
	{ "watch", watch_run,
	  OPT_DEVICE | OPT_DETAILS | OPT_INTERVAL | OPT_COUNT, true,
	  "repeat the listing" },
	{ "events", events_run, OPT_DEVICE | OPT_COUNT, true,
	  "print each chip's state, and then every change" },
	{ "metrics", metrics_run, OPT_DEVICE | OPT_OUTPUT | OPT_BY_ADDRESS,
	  false, "print metrics for Prometheus" },
	{ "cdi", cdi_run, OPT_DEVICE | OPT_OUTPUT | OPT_BY_ADDRESS, false,
	  "print a CDI file, which gives chips to containers" },
	{ "bundle", bundle_run, OPT_DEVICE | OPT_OUTPUT | OPT_EFUSE, false,
	  "pack the status, kernel log and coredumps for a bug report" },
	{ "topo", topo_run, OPT_DEVICE | OPT_SYSFS, false,
	  "show the chains of linked chips" },
	{ "check", check_run,
	  OPT_DEVICE | OPT_INTERVAL | OPT_CHECK | OPT_STRICT | OPT_SYSFS, false,
	  "check PCIe, the chip links and the InfiniBand and RoCE ports" },
	{ "drain", drain_run, OPT_DEVICE | OPT_OPERAND | OPT_WAIT, false,
	  "have DEV, or 'all', refuse new clients (needs root)" },
	{ "undrain", undrain_run, OPT_DEVICE | OPT_OPERAND, false,
	  "have it take them again (needs root)" },
	{ "reset", reset_run, OPT_DEVICE | OPT_FULL, false,
	  "reset a chip, as gently as works (needs root)" },
	{ "selftest", selftest_run, OPT_DEVICE | OPT_FULL, false,
	  "try the driver's assumptions on unused chips (needs root)" },
	{ 0 },
};

static int run(struct options options)
{
	json_object *report = report_new();
	bool ok = options.command->run(&options, report);
	int status = get_number(report, "exit_status");

	if (options.json && !(ok && options.command->streams))
		report_print(stdout, report);
	flush_stdout();
	if (!ok)
		warnx("%s", get_text(report, "error"));
	json_object_put(report);
	json_object_put(options.settings);
	free(options.fields);

	if (ok)
		return EXIT_SUCCESS;
	if (status)
		return status;
	if (sysfs_is_mounted() && access(DRIVER_DIR, F_OK))
		return EXIT_NO_DRIVER;
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	return run(options_parse(argc, argv));
}
