// SPDX-License-Identifier: MIT
/* A Container Device Interface file. */
#include <stdlib.h>

#include "smi.h"

/* The first in which a device's name may start with a digit. */
#define CDI_VERSION "0.5.0"
#define CDI_KIND "m50.local/accel"

/* Returns the new device's list of nodes. */
static json_object *add_device(json_object *devices, const char *name)
{
	json_object *device = append_object(devices);

	add_text(device, "name", name);
	return add(add(device, "containerEdits", json_object_new_object()),
		   "deviceNodes", json_object_new_array());
}

static void add_node(json_object *nodes, json_object *chip)
{
	add_text(append_object(nodes), "path", get_text(chip, "node"));
}

static json_object *make_spec(json_object *chips)
{
	json_object *spec = json_object_new_object(), *devices, *all, *chip;

	add_text(spec, "cdiVersion", CDI_VERSION);
	add_text(spec, "kind", CDI_KIND);
	devices = add(spec, "devices", json_object_new_array());
	for_each(chip, chips)
		add_node(add_device(devices, get_text(chip, "device")), chip);
	all = add_device(devices, "all");
	for_each(chip, chips)
		add_node(all, chip);
	return spec;
}

bool cdi_run(const struct options *options, json_object *report)
{
	struct document text;
	json_object *spec;
	bool ok = true;

	add(report, "cdi", NULL);
	add(report, "file", NULL);
	if (!chips_collect(options, report))
		return false;
	spec = add(report, "cdi", make_spec(get(report, "devices")));

	document_open(&text);
	print_json(text.out, spec, INDENTED);
	document_close(&text);
	if (options->output)
		ok = file_save(report, options->output, 0666, &text);
	else if (!options->json)
		fputs(text.data, stdout);
	free(text.data);
	return ok;
}
