// SPDX-License-Identifier: MIT
/* The host's InfiniBand and RoCE ports. */
#include <stdlib.h>
#include <string.h>

#include "survey.h"

#define ADAPTERS "class/infiniband"
#define PREFIX_LENGTH ((int)sizeof("fe80:0000:0000:0000") - 1)

bool port_is_active(json_object *port)
{
	return text_is(port, "state", "ACTIVE");
}

bool port_is_infiniband(json_object *port)
{
	return text_is(port, "link_layer", "InfiniBand");
}

/* The ACTIVE of "4: ACTIVE". */
static json_object *read_state(const char *folder, const char *name)
{
	struct line line;
	const char *colon;

	if (!sysfs_read(folder, name, line.text, sizeof(line.text)))
		return NULL;
	colon = strstr(line.text, ": ");
	return colon ? must(json_object_new_string(colon + 2)) : NULL;
}

/* The 4 of "100 Gb/sec (4X EDR)". */
static json_object *read_lanes(const char *folder)
{
	struct line line;
	const char *bracket;

	if (!sysfs_read(folder, "rate", line.text, sizeof(line.text)))
		return NULL;
	bracket = strchr(line.text, '(');
	if (!bracket)
		return NULL;
	return must(json_object_new_uint64(strtoul(bracket + 1, NULL, 10)));
}

static json_object *read_prefix(const char *folder)
{
	struct line gid;

	if (!sysfs_read(folder, "gids/0", gid.text, sizeof(gid.text)) ||
	    strlen(gid.text) < PREFIX_LENGTH)
		return NULL;
	return must(json_object_new_string_len(gid.text, PREFIX_LENGTH));
}

static json_object *read_counters(const char *port_folder, const char *kind)
{
	struct line folder = format("%s/%s", port_folder, kind);
	json_object *counters = must(json_object_new_object());
	json_object *names = sysfs_list(folder.text), *item;

	for_each(item, names) {
		const char *name = json_object_get_string(item);

		add(counters, name, sysfs_number(folder.text, name));
	}
	json_object_put(names);
	return counters;
}

static void add_port(json_object *ports, const char *adapter,
		     const char *number)
{
	struct line line = format(ADAPTERS "/%s/ports/%s", adapter, number);
	json_object *port = append_object(ports);
	const char *folder = line.text;
	bool managed;

	add_text(port, "name", format("%s/%s", adapter, number).text);
	add(port, "link_layer", sysfs_text(folder, "link_layer"));
	add(port, "state", read_state(folder, "state"));
	add(port, "phys_state", read_state(folder, "phys_state"));
	add(port, "gbps", sysfs_measure(folder, "rate"));
	add(port, "lanes", read_lanes(folder));

	managed = port_is_infiniband(port);
	add(port, "lid", managed ? sysfs_number(folder, "lid") : NULL);
	add(port, "sm_lid", managed ? sysfs_number(folder, "sm_lid") : NULL);
	add(port, "subnet_prefix", managed ? read_prefix(folder) : NULL);

	survey_mtu(port, adapter, strtoul(number, NULL, 10));
	add(port, "counters", read_counters(folder, "counters"));
	add(port, "hw_counters", read_counters(folder, "hw_counters"));
}

json_object *survey_ports(void)
{
	json_object *ports = must(json_object_new_array());
	json_object *adapters = sysfs_list(ADAPTERS), *adapter, *number;

	for_each(adapter, adapters) {
		const char *name = json_object_get_string(adapter);
		json_object *numbers =
			sysfs_list(format(ADAPTERS "/%s/ports", name).text);

		for_each(number, numbers)
			add_port(ports, name, json_object_get_string(number));
		json_object_put(numbers);
	}
	json_object_put(adapters);
	return ports;
}
