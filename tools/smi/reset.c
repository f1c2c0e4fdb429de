// SPDX-License-Identifier: MIT
/* The manual reset. */
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "smi.h"

/* A chip whose files have gone counts too. */
static bool is_gone(const char *bdf)
{
	return chip_state_is(bdf, "lost") ||
	       access(format(DRIVER_DIR "/%s", bdf).text, F_OK);
}

static bool has_sys_admin(void)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, data) &&
	       (data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &
		CAP_TO_MASK(CAP_SYS_ADMIN));
}

/* The host's own namespace maps every user ID. */
static bool in_user_namespace(void)
{
	struct line map;

	return file_read("/proc/self/uid_map", map.text, sizeof(map.text)) &&
	       !strstr(map.text, " 4294967295");
}

bool reset_is_allowed(const char *command, const char *bdf, json_object *report)
{
	if (has_sys_admin() && !in_user_namespace())
		return true;
	return report_fail(
		report,
		"chip %s: a reset needs CAP_SYS_ADMIN, which this process %s; run '%s %s %s' as root on the host",
		bdf,
		has_sys_admin() ? "has only in its user namespace" : "lacks",
		PROGRAM, command, bdf);
}

bool reset_chip(unsigned int index, bool full, struct tcim_reset_result *result,
		json_object *report)
{
	struct tcim_location location;
	enum tcim_status status;

	if (tcim_device_locate(index, &location))
		return report_fail(report, "%s", library_error());

	status = tcim_device_reset(index, full ? TCIM_RESET_FULL : 0, result);
	if (status == TCIM_ERR_FATAL && is_gone(location.bdf))
		return report_fail(
			report,
			"%s: echo 1 > /sys/bus/pci/devices/%s/remove; echo 1 > /sys/bus/pci/rescan",
			library_error(), location.bdf);
	return !status || report_fail(report, "%s", library_error());
}

/* Takes the only sick one of several chips. A guess could wipe a working chip. */
static bool find_obvious(const char *command, unsigned int *index,
			 struct tcim_location *location, json_object *report)
{
	struct line choices = { "" };
	struct tcim_location chip;
	unsigned int sick = 0;

	for (unsigned int i = 0; !tcim_device_locate(i, &chip); i++) {
		choices =
			format("%s%s%s", choices.text, i ? ", " : "", chip.bdf);
		if (chip_state_is(chip.bdf, "failed") ||
		    chip_state_is(chip.bdf, "lost")) {
			*index = i;
			*location = chip;
			sick++;
		}
	}
	return sick == 1 ||
	       report_fail(
		       report,
		       "there are several chips; name one after '%s %s': %s",
		       PROGRAM, command, choices.text);
}

bool reset_run(const struct options *options, json_object *report)
{
	bool full = options->given & OPT_FULL;
	const char *command = full ? "-rd" : "-r";
	struct tcim_reset_result result = { 0 };
	struct tcim_location location;
	unsigned int index;
	json_object *reset;

	add(report, "reset", NULL);
	if (!chip_find(options, &index, &location, report))
		return false;
	if (!options->device && tcim_device_count() > 1 &&
	    !find_obvious(command, &index, &location, report))
		return false;
	if (!reset_is_allowed(command, location.bdf, report) ||
	    !reset_chip(index, full, &result, report))
		return false;

	reset = add(report, "reset", json_object_new_object());
	add_number(reset, "device", index);
	add_text(reset, "bdf", location.bdf);
	add_text(reset, "rung", result.rung);
	add_bool(reset, "memory_lost", result.memory_lost);
	add_number(reset, "duration_us", result.duration_ns / 1000);
	if (!options->json)
		printf("Device %u is ready: %s reset in %.1f ms, memory %s.\n",
		       index, result.rung, result.duration_ns / 1e6,
		       result.memory_lost ? "lost" : "kept");
	return true;
}
