// SPDX-License-Identifier: MIT
/*
 * A port's MTU, which is not in sysfs. libibverbs is loaded on demand, so that
 * hm_smi starts on a host without it.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <string.h>

#include "survey.h"

#define LIBRARY "libibverbs.so.1"
#define MTU_BYTES(code) (128U << (code))

static struct {
	typeof(ibv_get_device_list) *get_device_list;
	typeof(ibv_free_device_list) *free_device_list;
	typeof(ibv_get_device_name) *get_device_name;
	typeof(ibv_open_device) *open_device;
	typeof(ibv_close_device) *close_device;
	typeof(ibv_query_port) *query_port;
} verbs;

#define LOAD(library, name) (verbs.name = dlsym(library, "ibv_" #name))

static bool load(void)
{
	static void *library;

	library = library ?: dlopen(LIBRARY, RTLD_NOW);
	return library && LOAD(library, get_device_list) &&
	       LOAD(library, free_device_list) &&
	       LOAD(library, get_device_name) && LOAD(library, open_device) &&
	       LOAD(library, close_device) && LOAD(library, query_port);
}

/* These two return what went wrong, or NULL. */

static const char *query_device(struct ibv_device *device, unsigned int number,
				struct ibv_port_attr *attr)
{
	struct ibv_context *context = verbs.open_device(device);
	int error;

	if (!context)
		return "cannot open the adapter";
	error = verbs.query_port(context, number, (void *)attr);
	verbs.close_device(context);
	if (error || attr->active_mtu < IBV_MTU_256 ||
	    attr->active_mtu > IBV_MTU_4096 || attr->max_mtu < IBV_MTU_256 ||
	    attr->max_mtu > IBV_MTU_4096)
		return "the adapter does not tell";
	return NULL;
}

static const char *query(const char *adapter, unsigned int number,
			 struct ibv_port_attr *attr)
{
	const char *error = "libibverbs lacks the adapter";
	struct ibv_device **devices;

	if (!load())
		return "no " LIBRARY;
	devices = verbs.get_device_list(NULL);
	if (!devices)
		return error;
	for (struct ibv_device **device = devices; *device; device++)
		if (!strcmp(verbs.get_device_name(*device), adapter))
			error = query_device(*device, number, attr);
	verbs.free_device_list(devices);
	return error;
}

void survey_mtu(json_object *port, const char *adapter, unsigned int number)
{
	struct ibv_port_attr attr = { 0 };
	const char *error = query(adapter, number, &attr);

	add(port, "mtu",
	    error ? NULL : json_object_new_uint64(MTU_BYTES(attr.active_mtu)));
	add(port, "max_mtu",
	    error ? NULL : json_object_new_uint64(MTU_BYTES(attr.max_mtu)));
	add_text(port, "mtu_error", error);
}
