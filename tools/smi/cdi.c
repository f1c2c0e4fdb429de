// SPDX-License-Identifier: MIT
/* A Container Device Interface file. */
#include <stdlib.h>

#include "smi.h"

/* The first in which a device's name may start with a digit. */
#define CDI_VERSION "0.5.0"
#define CDI_KIND "m50.local/accel"

static void add_node(json_object *nodes, const char *path)
{
	add_text(append_object(nodes), "path", path);
}

/* Returns the new device's list of nodes, which has the host's ctl node if there is one. */
static json_object *add_device(json_object *devices, const char *name,
			       json_object *xh2a)
{
	json_object *device = append_object(devices), *nodes;

	add_text(device, "name", name);
	nodes = add(add(device, "containerEdits", json_object_new_object()),
		    "deviceNodes", json_object_new_array());
	if (xh2a)
		add_node(nodes, get_text(xh2a, "node"));
	return nodes;
}

static void add_chip(json_object *nodes, json_object *chip)
{
	json_object *path;

	add_node(nodes, get_text(chip, "node"));
	for_each(path, get(get(chip, "xh2a"), "nodes"))
		add_node(nodes, json_object_get_string(path));
}

static json_object *make_spec(json_object *chips, json_object *xh2a,
			      bool numbers)
{
	json_object *spec = json_object_new_object(), *devices, *all, *chip;

	add_text(spec, "cdiVersion", CDI_VERSION);
	add_text(spec, "kind", CDI_KIND);
	devices = add(spec, "devices", json_object_new_array());
	for_each(chip, chips)
		if (numbers)
			add_chip(add_device(devices, get_text(chip, "device"),
					    xh2a),
				 chip);
	for_each(chip, chips)
		add_chip(add_device(devices, get_text(chip, "bdf"), xh2a),
			 chip);
	all = add_device(devices, "all", xh2a);
	for_each(chip, chips)
		add_chip(all, chip);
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
	spec = add(report, "cdi",
		   make_spec(get(report, "devices"), get(report, "xh2a"),
			     !(options->given & OPT_BY_ADDRESS)));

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
