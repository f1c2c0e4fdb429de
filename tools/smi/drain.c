// SPDX-License-Identifier: MIT
/* Having chips refuse new clients, and take them again. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "smi.h"

#define LOOK_SECONDS 0.1

static bool set_drained(const char *bdf, bool on, json_object *report)
{
	int fd = open(format(DRIVER_DIR "/%s/drained", bdf).text,
		      O_WRONLY | O_CLOEXEC);
	int error = fd < 0 ? errno : write_all(fd, on ? "1" : "0", 1);

	if (fd >= 0)
		close(fd);
	if (error == EACCES || error == EPERM || error == EROFS)
		return report_fail(
			report,
			"chip %s: %s; run '%s %sdrain %s' as root on the host",
			bdf, strerror(error), PROGRAM, on ? "" : "un", bdf);
	if (error == ENOENT)
		return report_fail(
			report,
			"chip %s: the driver that is loaded cannot drain; stop the clients that '%s' lists",
			bdf, PROGRAM);
	return !error ||
	       report_fail(report,
			   "chip %s: cannot write its file 'drained': %s", bdf,
			   strerror(error));
}

/* A chip that has gone has none. */
static uint64_t count_clients(json_object *chip)
{
	const char *bdf = get_text(chip, "bdf");

	add(chip, "drained", chip_number(bdf, "drained"));
	return json_object_get_uint64(
		add(chip, "clients", chip_number(bdf, "clients")));
}

static bool wait_for_clients(json_object *chip, json_object *report)
{
	while (count_clients(chip)) {
		if (!get_number(chip, "drained"))
			return report_fail(
				report,
				"chip %s was undrained before its clients had finished",
				get_text(chip, "bdf"));
		sleep_seconds(LOOK_SECONDS);
	}
	return true;
}

static void print_outcome(json_object *chip)
{
	uint64_t clients = get_number(chip, "clients");

	printf("Device %s (%s) ", get_text(chip, "device"),
	       get_text(chip, "bdf"));
	if (!get_number(chip, "drained"))
		puts("takes new clients.");
	else if (clients)
		printf("refuses new clients, and still has %" PRIu64
		       ". '%s' lists them.\n",
		       clients, PROGRAM);
	else
		puts("refuses new clients, and has none.");
}

static bool change(const struct options *given, bool on, json_object *report)
{
	struct options options = *given;
	json_object *chip;

	if (!strcmp(options.device, "all"))
		options.device = NULL;
	if (!chips_collect(&options, report))
		return false;
	for_each(chip, get(report, "devices"))
		if (!set_drained(get_text(chip, "bdf"), on, report))
			return false;

	for_each(chip, get(report, "devices")) {
		count_clients(chip);
		if ((options.given & OPT_WAIT) &&
		    !wait_for_clients(chip, report))
			return false;
		add(chip, "warnings", health_warnings(chip));
		if (!options.json)
			print_outcome(chip);
	}
	return true;
}

bool drain_run(const struct options *options, json_object *report)
{
	return change(options, true, report);
}

bool undrain_run(const struct options *options, json_object *report)
{
	return change(options, false, report);
}
