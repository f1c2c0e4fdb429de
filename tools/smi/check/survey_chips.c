// SPDX-License-Identifier: MIT
/* The chips on the bus, and the links between them. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../../../lib/shim/modalias.h"
#include "survey.h"

#define PCI_DEVICES "bus/pci/devices"
#define DRIVER "bus/pci/drivers/m50"
#define SNAPSHOT_TRIES 4

const char *const side_names[SIDES] = { "left", "right" };

struct line pci_folder(const char *bdf)
{
	return format(PCI_DEVICES "/%s", bdf);
}

json_object *find(json_object *array, const char *key, const char *text)
{
	json_object *item;

	for_each(item, array)
		if (get(item, key) && text_is(item, key, text))
			return item;
	return NULL;
}

static bool is_m50(const char *bdf)
{
	char text[MODALIAS_SIZE];

	return sysfs_read(pci_folder(bdf).text, "modalias", text,
			  sizeof(text)) &&
	       modalias_is_m50(text);
}

/* Only the domain varies in width. */
static int compare_addresses(const void *left, const void *right)
{
	const char *a = json_object_get_string(*(json_object *const *)left);
	const char *b = json_object_get_string(*(json_object *const *)right);

	return (int)strlen(a) - (int)strlen(b) ?: strcmp(a, b);
}

static json_object *read_side(const char *folder, const char *name)
{
	/* The state is first, because reading it makes the driver look. */
	static const struct {
		const char *key;
		json_object *(*read)(const char *folder, const char *name);
	} files[] = {
		{ "state", sysfs_text },      { "width", sysfs_number },
		{ "peer", sysfs_text },	      { "drops", sysfs_number },
		{ "retrains", sysfs_number },
	};
	json_object *side = json_object_new_object();

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		add(side, files[i].key,
		    files[i].read(folder,
				  format("%s_%s", name, files[i].key).text));
	return side;
}

static json_object *read_links(const char *bdf)
{
	static const char *const keys[] = { "group", "position", "size" };
	struct line folder = format("%s/ctc", pci_folder(bdf).text);
	json_object *links;

	if (!sysfs_exists(folder.text, ""))
		return NULL;
	links = json_object_new_object();
	for (size_t i = 0; i < SIDES; i++)
		add(links, side_names[i],
		    read_side(folder.text, side_names[i]));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		add(links, keys[i], sysfs_number(folder.text, keys[i]));
	return links;
}

/* Looking may start a retraining, and both ends must be seen at one stage. */
static void add_links(json_object *chips)
{
	bool changed = true;
	json_object *chip;

	for (int try = 0; changed && try < SNAPSHOT_TRIES; try++) {
		changed = false;
		for_each(chip, chips) {
			json_object *links = read_links(get_text(chip, "bdf"));

			changed |= !json_object_equal(links, get(chip, "ctc"));
			add(chip, "ctc", links);
		}
	}
}

/* The nodes in /dev say nothing of a tree from elsewhere. */
static void add_numbers(json_object *chips, bool foreign)
{
	struct tcim_location location;
	unsigned int index = 0;
	json_object *chip;

	for_each(chip, chips)
		if (foreign && get_bool(chip, "bound"))
			add_number(chip, "device", index++);
	for (; !foreign && !tcim_device_locate(index, &location); index++) {
		chip = find(chips, "bdf", location.bdf);
		if (chip)
			add_number(chip, "device", index);
	}
}

json_object *survey_chips(const struct options *options)
{
	json_object *chips = must(json_object_new_array()), *names, *name;
	json_object *root = get(options->settings, "sysfs");

	sysfs_set_root(json_object_get_string(root));
	names = sysfs_list(PCI_DEVICES);
	json_object_array_sort(names, compare_addresses);
	for_each(name, names) {
		const char *bdf = json_object_get_string(name);
		struct line folder = pci_folder(bdf);
		json_object *chip;

		if (!is_m50(bdf))
			continue;
		chip = append_object(chips);
		add(chip, "device", NULL);
		add_text(chip, "bdf", bdf);
		add_bool(chip, "bound", sysfs_exists(DRIVER, bdf));
		add(chip, "state", sysfs_text(folder.text, "state"));
		add(chip, "irq_mode", sysfs_text(folder.text, "irq_mode"));
		add(chip, "irq_vectors",
		    sysfs_number(folder.text, "irq_vectors"));
	}
	json_object_put(names);
	add_numbers(chips, root);
	add_links(chips);
	return chips;
}

void survey_condition(json_object *chip)
{
	struct line folder = pci_folder(get_text(chip, "bdf"));
	json_object *sensors = sysfs_list(format("%s/hwmon", folder.text).text);
	const char *sensor = json_object_get_string(element(sensors, 0)) ?: "";
	json_object *heat = sysfs_number(
		folder.text, format("hwmon/%s/temp1_input", sensor).text);
	uint64_t stall = 0;

	add(chip, "temperature_celsius",
	    heat ? decimal(json_object_get_double(heat) / 1000, 3) : NULL);
	json_object_put(heat);
	json_object_put(sensors);
	for (unsigned int core = 0; core < MAX_CORES; core++) {
		json_object *still = sysfs_number(
			folder.text, format("core%u_job/still_us", core).text);

		stall = MAX(stall, json_object_get_uint64(still));
		json_object_put(still);
	}
	add(chip, "stall_us",
	    sysfs_exists(folder.text, "core0_job") ?
		    json_object_new_uint64(stall) :
		    NULL);
	add(chip, "penalties", sysfs_number(folder.text, "stats/backoffs"));
	add(chip, "drained", sysfs_number(folder.text, "drained"));
}

bool chip_is_selected(const struct options *options, json_object *chip)
{
	const char *name = options->device;

	if (!name)
		return true;
	if (is_pci_address(name))
		return pci_address_matches(name, get_text(chip, "bdf"));
	return get(chip, "device") &&
	       get_number(chip, "device") == strtoull(name, NULL, 10);
}

json_object *chip_named(const struct options *options, json_object *chips)
{
	json_object *chip;

	for_each(chip, chips)
		if (options->device && chip_is_selected(options, chip))
			return chip;
	return NULL;
}

bool chips_have_selected(const struct options *options, json_object *chips,
			 json_object *report)
{
	return !options->device || chip_named(options, chips) ||
	       report_fail(report, "there is no device %s; %s lists them",
			   options->device, PROGRAM);
}
