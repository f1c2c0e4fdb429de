// SPDX-License-Identifier: MIT
/* The vendor's nodes, as far as m50_xh2a.ko serves them. Only sysfs is read. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

/* The vendor's driver has the same folder, but not this file. */
json_object *xh2a_describe(void)
{
	struct line refused;
	json_object *xh2a;

	if (!file_read(XH2A_CTL_DIR "/refused", refused.text,
		       sizeof(refused.text)))
		return NULL;
	xh2a = must(json_object_new_object());
	add_text(xh2a, "node", "/dev/" XH2A_CTL);
	add_number(xh2a, "refused", strtoull(refused.text, NULL, 10));
	return xh2a;
}

/* Each node is a class device below the PCI function, in a folder for its class. */
json_object *xh2a_describe_chip(const char *bdf)
{
	json_object *xh2a, *nodes, *id = NULL;
	glob_t found;

	if (glob(format(DRIVER_DIR "/%s/xh2a_*/xh2a_*", bdf).text, 0, NULL,
		 &found))
		return NULL;
	xh2a = must(json_object_new_object());
	nodes = must(json_object_new_array());
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = strrchr(found.gl_pathv[i], '/') + 1;

		append(nodes,
		       json_object_new_string(format("/dev/%s", name).text));
		if (!id)
			id = chip_number(
				bdf,
				format("xh2a_ipu/%s/device_id", name).text);
	}
	globfree(&found);
	add(xh2a, "device_id", id);
	add(xh2a, "nodes", nodes);
	return xh2a;
}

void xh2a_print(FILE *out, json_object *report)
{
	json_object *xh2a = get(report, "xh2a"), *chip;
	const char *separator = ":";

	if (!xh2a) {
		fputs("The vendor's nodes are not served: m50_xh2a is not loaded.\n",
		      out);
		return;
	}
	fputs("The vendor's nodes are served", out);
	for_each(chip, get(report, "devices")) {
		if (!get(get(chip, "xh2a"), "device_id"))
			continue;
		fprintf(out, "%s device %s as xh2a_ipu%s", separator,
			get_text(chip, "device"),
			get_text(get(chip, "xh2a"), "device_id"));
		separator = ",";
	}
	fputs(".\n", out);
	if (get_number(xh2a, "refused"))
		fprintf(out,
			"Requests refused there: %s. '%s bundle' packs them for a report.\n",
			get_text(xh2a, "refused"), PROGRAM);
}
