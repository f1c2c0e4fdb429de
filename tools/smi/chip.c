// SPDX-License-Identifier: MIT
/* A chip's status, from sysfs. What cannot be read is null. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "smi.h"

#define SNAPSHOT_TRIES 3
/* The model has QEMU's default PCI subsystem ID. */
#define QEMU_SUBSYSTEM_VENDOR 0x1af4
#define QEMU_SUBSYSTEM_DEVICE 0x1100

static bool read_line(const char *bdf, const char *name, struct line *line)
{
	return file_read(format(DRIVER_DIR "/%s/%s", bdf, name).text,
			 line->text, sizeof(line->text));
}

static bool read_number(const char *bdf, const char *name, uint64_t *number)
{
	struct line line;
	char *end;

	if (!read_line(bdf, name, &line))
		return false;
	*number = strtoull(line.text, &end, 0);
	return *line.text && !*end;
}

json_object *chip_text(const char *bdf, const char *name)
{
	struct line line;

	if (!read_line(bdf, name, &line))
		return NULL;
	return must(json_object_new_string(line.text));
}

json_object *chip_number(const char *bdf, const char *name)
{
	uint64_t number;

	if (!read_number(bdf, name, &number))
		return NULL;
	return must(json_object_new_uint64(number));
}

static json_object *chip_words(const char *bdf, const char *name)
{
	struct line line;

	return read_line(bdf, name, &line) ? parse_words(line.text) : NULL;
}

/* Every file of a folder, so that a newer driver's counters show too. */
static json_object *chip_counters(const char *bdf, const char *folder)
{
	json_object *counters;
	glob_t files;

	if (glob(format(DRIVER_DIR "/%s/%s/*", bdf, folder).text, 0, NULL,
		 &files))
		return NULL;
	counters = json_object_new_object();
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *name = strrchr(files.gl_pathv[i], '/') + 1;

		add(counters, name,
		    chip_number(bdf, format("%s/%s", folder, name).text));
	}
	globfree(&files);
	return counters;
}

/* Each key is also the name in sysfs. */
static const struct {
	const char *key;
	json_object *(*read)(const char *bdf, const char *name);
} attributes[] = {
	{ "state", chip_text },
	{ "memory_total", chip_number },
	{ "memory_used", chip_number },
	{ "core_mask", chip_number },
	{ "assumed", chip_words },
	{ "features", chip_words },
	{ "ring_bar", chip_number },
	{ "irq_mode", chip_text },
	{ "irq_vectors", chip_number },
	{ "auto_reset", chip_text },
	{ "hang_detection", chip_text },
	{ "user_memory_mib", chip_number },
	{ "timeout_min_ms", chip_number },
	{ "timeout_max_ms", chip_number },
	{ "job_limit_ms", chip_number },
	{ "backoff_limit_ms", chip_number },
	{ "drain_ms", chip_number },
	{ "drain_limit_ms", chip_number },
	{ "generation", chip_number },
	{ "reset_count", chip_number },
	{ "resets", chip_counters },
	{ "last_reset_rung", chip_text },
	{ "last_reset_cause", chip_words },
	{ "last_reset_duration_us", chip_number },
	{ "last_reset_memory_lost", chip_number },
	{ "last_reset_error", chip_text },
	{ "last_hang", job_read },
	{ "stats", chip_counters },
	{ "clients", chip_number },
	{ "drained", chip_number },
};

static json_object *chip_temperature(const char *bdf)
{
	json_object *celsius = NULL;
	struct line line;
	glob_t files;

	if (glob(format(DRIVER_DIR "/%s/hwmon/*/temp1_input", bdf).text, 0,
		 NULL, &files))
		return NULL;
	if (file_read(files.gl_pathv[0], line.text, sizeof(line.text)))
		celsius = decimal(strtod(line.text, NULL) / 1000, 3);
	globfree(&files);
	return celsius;
}

/* The kernel reads these from the chip, so they mean nothing unless it is ready. */
static void add_link(json_object *chip, const char *bdf)
{
	uint64_t width = 0;
	struct line line;
	double speed = 0;

	if (text_is(chip, "state", "ready") &&
	    read_line(bdf, "current_link_speed", &line) &&
	    read_number(bdf, "current_link_width", &width))
		speed = strtod(line.text, NULL);
	add(chip, "link_gts", speed > 0 ? decimal(speed, 1) : NULL);
	add(chip, "link_lanes",
	    speed > 0 ? json_object_new_uint64(width) : NULL);
}

static void add_cores(json_object *chip, const char *bdf)
{
	json_object *cores = add(chip, "cores", json_object_new_array());
	unsigned int known = 0;
	uint64_t sum = 0, load;

	for (unsigned int i = 0; i < MAX_CORES; i++) {
		json_object *core, *percent = NULL;

		if (!(get_number(chip, "core_mask") & 1U << i))
			continue;
		if (read_number(bdf, format("core%u_load", i).text, &load)) {
			percent = decimal(load / 100.0, 2);
			sum += load;
			known++;
		}
		core = append_object(cores);
		add_number(core, "core", i);
		add(core, "load_percent", percent);
		add(core, "job", job_read(bdf, format("core%u_job", i).text));
		add(core, "busy_ns",
		    json_object_get(get(get(chip, "stats"),
					format("core%u_busy_ns", i).text)));
	}
	add(chip, "load_percent",
	    known ? decimal(sum / 100.0 / known, 2) : NULL);
}

static json_object *chip_emulated(const char *bdf)
{
	uint64_t vendor, device;

	if (!read_number(bdf, "subsystem_vendor", &vendor) ||
	    !read_number(bdf, "subsystem_device", &device))
		return NULL;
	return json_object_new_boolean(vendor == QEMU_SUBSYSTEM_VENDOR &&
				       device == QEMU_SUBSYSTEM_DEVICE);
}

bool chip_state_is(const char *bdf, const char *state)
{
	struct line line;

	return read_line(bdf, "state", &line) && !strcmp(line.text, state);
}

/* Changes with each step of a recovery. */
static struct line chip_stamp(const char *bdf)
{
	struct line state = { "" }, count = { "" }, hang = { "" };

	read_line(bdf, "state", &state);
	read_line(bdf, "reset_count", &count);
	read_line(bdf, "last_hang/time_us", &hang);
	return format("%s %s %s", state.text, count.text, hang.text);
}

static void add_health(json_object *chip, const char *bdf)
{
	add(chip, "temperature_celsius", chip_temperature(bdf));
	add_link(chip, bdf);
	add_cores(chip, bdf);
	add(chip, "chip_links", health_links(bdf));
	add(chip, "aer", health_aer(bdf));
	add(chip, "warnings", health_warnings(chip));
}

json_object *chip_describe_health(const char *bdf)
{
	json_object *chip = must(json_object_new_object());

	add(chip, "state", chip_text(bdf, "state"));
	add(chip, "core_mask", chip_number(bdf, "core_mask"));
	add(chip, "drained", chip_number(bdf, "drained"));
	add(add(chip, "stats", must(json_object_new_object())), "backoffs",
	    chip_number(bdf, "stats/backoffs"));
	add_health(chip, bdf);
	return chip;
}

/* The files are read one by one, so a recovery in between calls for another go. */
json_object *chip_describe(unsigned int index,
			   const struct tcim_location *location)
{
	json_object *chip = json_object_new_object();
	const char *bdf = location->bdf;

	add_number(chip, "device", index);
	add_text(chip, "node", location->node);
	add_text(chip, "bdf", bdf);
	add_bool(chip, "accessible", !eaccess(location->node, R_OK | W_OK));
	add(chip, "emulated", chip_emulated(bdf));
	add(chip, "xh2a", xh2a_describe_chip(bdf));

	for (int try = 0; try < SNAPSHOT_TRIES; try++) {
		struct line stamp = chip_stamp(bdf);

		for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
			add(chip, attributes[i].key,
			    attributes[i].read(bdf, attributes[i].key));
		add_health(chip, bdf);
		if (!strcmp(stamp.text, chip_stamp(bdf).text))
			break;
	}
	return chip;
}

bool chip_find(const struct options *options, unsigned int *index,
	       struct tcim_location *location, json_object *report)
{
	if (tcim_device_find(options->device ?: "0", index) ||
	    tcim_device_locate(*index, location))
		return report_fail(report, "%s", library_error());
	return true;
}

bool chips_collect(const struct options *options, json_object *report)
{
	json_object *chips = add(report, "devices", json_object_new_array());
	struct tcim_location location;
	unsigned int index;

	add(report, "xh2a", xh2a_describe());
	if (!chip_find(options, &index, &location, report))
		return false;
	do
		json_object_array_add(chips, chip_describe(index, &location));
	while (!options->device && !tcim_device_locate(++index, &location));
	return true;
}
