// SPDX-License-Identifier: MIT
/* The manual reset. */
#include <unistd.h>

#include "smi.h"

/* A chip whose files have gone counts too. */
static bool is_gone(const char *bdf)
{
	return chip_state_is(bdf, "lost") ||
	       access(format(DRIVER_DIR "/%s", bdf).text, F_OK);
}

bool reset_chip(unsigned int index, bool full, struct tcim_reset_result *result,
		json_object *report)
{
	struct tcim_location location;
	enum tcim_status status;

	if (tcim_device_locate(index, &location))
		return report_fail(report, "%s", tcim_last_error());

	status = tcim_device_reset(index, full ? TCIM_RESET_FULL : 0, result);
	if (status == TCIM_ERR_FATAL && is_gone(location.bdf))
		return report_fail(
			report,
			"%s: echo 1 > /sys/bus/pci/devices/%s/remove; echo 1 > /sys/bus/pci/rescan",
			tcim_last_error(), location.bdf);
	if (status == TCIM_PERMISSION_DENIED)
		return report_fail(
			report, "no permission to reset %s; run hm_smi as root",
			location.node);
	return !status || report_fail(report, "%s", tcim_last_error());
}

/* The only chip, or the only sick one; else -1. A guess could wipe a working chip. */
static int obvious_chip(void)
{
	struct tcim_location location;
	int chosen = -1, sick = 0;

	if (tcim_device_count() <= 1)
		return 0;
	for (int i = 0; !tcim_device_locate(i, &location); i++) {
		if (chip_state_is(location.bdf, "failed") ||
		    chip_state_is(location.bdf, "lost")) {
			chosen = i;
			sick++;
		}
	}
	return sick == 1 ? chosen : -1;
}

bool reset_run(const struct options *options, json_object *report)
{
	int index = options->device < 0 ? obvious_chip() : options->device;
	struct tcim_reset_result result = { 0 };
	json_object *reset;

	add(report, "reset", NULL);
	if (index < 0)
		return report_fail(
			report,
			"there are several chips; name one, as in 'hm_smi %s 0'",
			options->given & OPT_FULL ? "-rd" : "-r");
	if (!reset_chip(index, options->given & OPT_FULL, &result, report))
		return false;

	reset = add(report, "reset", json_object_new_object());
	add_number(reset, "device", index);
	add_text(reset, "rung", result.rung);
	add_bool(reset, "memory_lost", result.memory_lost);
	add_number(reset, "duration_us", result.duration_ns / 1000);
	if (!options->json)
		printf("Device %d is ready: %s reset in %.1f ms, memory %s.\n",
		       index, result.rung, result.duration_ns / 1e6,
		       result.memory_lost ? "lost" : "kept");
	return true;
}
