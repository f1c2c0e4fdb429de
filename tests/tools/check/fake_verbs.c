// SPDX-License-Identifier: MIT
/*
 * Stands in for libibverbs beside a made-up sysfs tree. The adapters are the
 * folders in $FAKE_ADAPTERS, and a port's file "mtus" holds its two MTU codes.
 */
#include <errno.h>
#include <glob.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port

#define MAX_ADAPTERS 8

static struct ibv_device adapters[MAX_ADAPTERS];

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	struct ibv_device **list =
		calloc(MAX_ADAPTERS + 1, sizeof(struct ibv_device *));
	char pattern[4096];
	glob_t found;

	(void)num_devices;
	snprintf(pattern, sizeof(pattern), "%s/*", getenv("FAKE_ADAPTERS"));
	if (!list || glob(pattern, 0, NULL, &found))
		return list;
	for (size_t i = 0; i < found.gl_pathc && i < MAX_ADAPTERS; i++) {
		snprintf(adapters[i].name, sizeof(adapters[i].name), "%s",
			 strrchr(found.gl_pathv[i], '/') + 1);
		list[i] = &adapters[i];
	}
	globfree(&found);
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = calloc(1, sizeof(*context));

	if (context)
		context->device = device;
	return context;
}

int ibv_close_device(struct ibv_context *context)
{
	free(context);
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	struct ibv_port_attr *attr = (void *)port_attr;
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/ports/%u/mtus",
		 getenv("FAKE_ADAPTERS"), context->device->name, port_num);
	file = fopen(path, "re");
	if (!file)
		return EINVAL;
	attr->active_mtu = getc(file) - '0';
	attr->max_mtu = getc(file) - '0';
	fclose(file);
	return 0;
}
