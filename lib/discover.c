// SPDX-License-Identifier: MIT
/* Finding chips, and saying why there is none. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "modalias.h"
#include "util.h"

#define DRIVER_DIR "/sys/bus/pci/drivers/m50"
/* A kernel without the accel class gives each chip a render node. */
#define NODES "/dev/{accel/accel,dri/renderD}*"
#define CARDS "/sys/bus/pci/devices/*/modalias"

/* Goes by the node's device number, since a container may rename the node. */
static bool identify(const char *node, struct tcim_location *location)
{
	char path[PATH_MAX], device[PATH_MAX];
	struct stat st;

	if (stat(node, &st) || !S_ISCHR(st.st_mode))
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device",
		 major(st.st_rdev), minor(st.st_rdev));
	if (!realpath(path, device))
		return false;

	snprintf(location->node, sizeof(location->node), "%s", node);
	snprintf(location->bdf, sizeof(location->bdf), "%s",
		 strrchr(device, '/') + 1);
	snprintf(path, sizeof(path), DRIVER_DIR "/%s", location->bdf);
	return !access(path, F_OK);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct tcim_location *a = left, *b = right;

	/* Only the domain varies in width. */
	if (strlen(a->bdf) != strlen(b->bdf))
		return strlen(a->bdf) < strlen(b->bdf) ? -1 : 1;
	return strcmp(a->bdf, b->bdf);
}

/* Counts the chips, and fills in @location if @index is one of them. */
static unsigned int scan(unsigned int index, struct tcim_location *location)
{
	struct tcim_location *chips;
	unsigned int count = 0;
	glob_t nodes;

	if (glob(NODES, GLOB_BRACE, NULL, &nodes))
		return 0;
	chips = calloc(nodes.gl_pathc, sizeof(*chips));
	for (size_t i = 0; chips && i < nodes.gl_pathc; i++)
		count += identify(nodes.gl_pathv[i], &chips[count]);
	globfree(&nodes);

	if (index < count) {
		qsort(chips, count, sizeof(*chips), compare_addresses);
		*location = chips[index];
	}
	free(chips);
	return count;
}

static bool any_path(const char *pattern, bool (*test)(const char *path))
{
	bool found = false;
	glob_t paths;

	if (glob(pattern, GLOB_BRACE, NULL, &paths))
		return false;
	for (size_t i = 0; !found && i < paths.gl_pathc; i++)
		found = !test || test(paths.gl_pathv[i]);
	globfree(&paths);
	return found;
}

static bool is_m50_modalias(const char *path)
{
	FILE *file = fopen(path, "re");
	char text[MODALIAS_SIZE];
	bool match;

	if (!file)
		return false;
	match = fgets(text, sizeof(text), file) && modalias_is_m50(text);
	fclose(file);
	return match;
}

static bool has_another_driver(const char *modalias)
{
	char path[PATH_MAX], driver[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s/driver",
		 (int)(strrchr(modalias, '/') - modalias), modalias);
	return is_m50_modalias(modalias) && realpath(path, driver) &&
	       strcmp(driver, DRIVER_DIR) != 0;
}

static enum tcim_status explain_absence(void)
{
	/* To glob(), a folder that it cannot open is an empty one. */
	int spare = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (spare >= 0)
		close(spare);
	else if (errno == EMFILE || errno == ENFILE)
		return fail(TCIM_RESOURCE_EXHAUSTED,
			    "cannot look for chips: %m");

	if (!any_path(CARDS, is_m50_modalias))
		return fail(
			TCIM_OUT_OF_RANGE,
			"no M50 card is on the PCI bus; check with 'lspci -d 1f6b:0c00', or use the model in tools/m50-vm");
	if (!any_path(DRIVER_DIR "/*/{accel,drm}", NULL) &&
	    any_path(CARDS, has_another_driver))
		return fail(
			TCIM_UNINITIALIZED,
			"another driver has the M50 card, as 'lspci -k' shows; the manual's page 'Installing' says how to switch");
	if (access(DRIVER_DIR, F_OK))
		return fail(
			TCIM_UNINITIALIZED,
			"an M50 card is present, but the m50 driver is not loaded; run 'modprobe m50' as root");
	if (!any_path(DRIVER_DIR "/*/{accel,drm}", NULL))
		return fail(
			TCIM_UNINITIALIZED,
			"the m50 driver is loaded, but has not taken the card; see 'dmesg | grep m50'");
	return fail(
		TCIM_UNINITIALIZED,
		"the M50 has no node in /dev; give a container one, as with '--device /dev/accel/accel0'");
}

unsigned int tcim_device_count(void)
{
	return scan(UINT_MAX, NULL);
}

enum tcim_status tcim_device_locate(unsigned int index,
				    struct tcim_location *location)
{
	unsigned int count = scan(index, location);

	if (!count)
		return explain_absence();
	if (index >= count)
		return fail(
			TCIM_OUT_OF_RANGE,
			"there is no device %u, the last is %u; hm_smi lists them",
			index, count - 1);
	return TCIM_OK;
}
