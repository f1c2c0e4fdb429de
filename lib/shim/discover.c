// SPDX-License-Identifier: MIT
/*
 * Finding and numbering chips. Each that has a node has a number, even if this
 * process may not open it, since sysfs still describes it.
 */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "address.h"
#include "refusal.h"
#include "status.h"

struct node {
	struct tcim_location location;
	bool withheld;
	bool closed;
	bool symlink;
};

/* One node for each chip. */
struct chips {
	struct node *nodes;
	unsigned int count;
};

/* Goes by the node's device number, since a container may rename the node. */
static bool identify(const char *name, struct node *node)
{
	struct tcim_location *location = &node->location;
	char path[PATH_MAX], device[PATH_MAX];
	struct stat st;

	if (stat(name, &st) || !S_ISCHR(st.st_mode))
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device",
		 major(st.st_rdev), minor(st.st_rdev));
	if (!realpath(path, device))
		return false;

	*node = (struct node){ 0 };
	snprintf(location->node, sizeof(location->node), "%s", name);
	snprintf(location->bdf, sizeof(location->bdf), "%s",
		 strrchr(device, '/') + 1);
	/* The file's mode refuses with EACCES, and the device cgroup with EPERM. */
	node->closed = access(name, R_OK | W_OK);
	node->withheld = node->closed && errno == EPERM;
	node->symlink = !lstat(name, &st) && S_ISLNK(st.st_mode);

	snprintf(path, sizeof(path), DRIVER_DIR "/%s", location->bdf);
	return !access(path, F_OK);
}

static int compare_shorter_first(const char *a, const char *b)
{
	return (int)strlen(a) - (int)strlen(b) ?: strcmp(a, b);
}

/* Chips in the order of their numbers, and the best name of each chip first. */
static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = left, *b = right;
	int order = compare_shorter_first(a->location.bdf, b->location.bdf);

	if (!order)
		order = a->closed - b->closed ?: a->symlink - b->symlink;
	return order ?:
		       compare_shorter_first(a->location.node,
					     b->location.node);
}

static void add_unless_known(struct chips *chips, const struct node *node)
{
	for (unsigned int i = 0; i < chips->count; i++)
		if (!strcmp(chips->nodes[i].location.bdf, node->location.bdf))
			return;
	chips->nodes[chips->count++] = *node;
}

/* The caller frees the nodes. */
static struct chips scan(void)
{
	struct chips chips = { 0 };
	size_t found = 0;
	glob_t names = { 0 };

	/* A kernel without the accel class gives each chip a render node. */
	glob("/dev/accel/accel*", 0, NULL, &names);
	glob("/dev/dri/renderD*", GLOB_APPEND, NULL, &names);
	chips.nodes = calloc(names.gl_pathc + 1, sizeof(*chips.nodes));
	for (size_t i = 0; chips.nodes && i < names.gl_pathc; i++)
		found += identify(names.gl_pathv[i], &chips.nodes[found]);
	globfree(&names);

	if (found)
		qsort(chips.nodes, found, sizeof(*chips.nodes), compare_nodes);
	for (size_t i = 0; i < found; i++)
		add_unless_known(&chips, &chips.nodes[i]);
	return chips;
}

static enum tcim_status check_number(const struct chips *chips,
				     unsigned long long number)
{
	if (!chips->count)
		return refuse_no_chip();
	if (number < chips->count)
		return TCIM_OK;
	return fail(
		TCIM_OUT_OF_RANGE,
		"there is no device %llu, the last is %u; hm_smi lists them",
		number, chips->count - 1);
}

static enum tcim_status find_address(const struct chips *chips,
				     const char *name, unsigned int *index)
{
	const struct node *found = NULL;

	if (!is_pci_address(name))
		return fail(
			TCIM_INVALID_ARGUMENT,
			"'%.64s' is neither a device number nor a PCI address such as 0000:01:00.0",
			name);
	if (!chips->count)
		return refuse_no_chip();

	for (unsigned int i = 0; i < chips->count; i++) {
		if (!pci_address_matches(name, chips->nodes[i].location.bdf))
			continue;
		if (found)
			return fail(TCIM_INVALID_ARGUMENT,
				    "%s could be %s or %s; give its domain too",
				    name, found->location.bdf,
				    chips->nodes[i].location.bdf);
		found = &chips->nodes[i];
	}
	if (!found)
		return fail(
			TCIM_OUT_OF_RANGE,
			"there is no device %s among the chips that have a node in /dev; hm_smi lists them",
			name);
	*index = found - chips->nodes;
	return TCIM_OK;
}

unsigned int tcim_device_count(void)
{
	struct chips chips = scan();

	free(chips.nodes);
	return chips.count;
}

unsigned int tcim_device_default(void)
{
	struct chips chips = scan();
	unsigned int index = 0;

	while (index < chips.count && chips.nodes[index].withheld)
		index++;
	free(chips.nodes);
	return index < chips.count ? index : 0;
}

enum tcim_status tcim_device_locate(unsigned int index,
				    struct tcim_location *location)
{
	struct chips chips = scan();
	enum tcim_status status = check_number(&chips, index);

	if (index < chips.count)
		*location = chips.nodes[index].location;
	free(chips.nodes);
	return status;
}

enum tcim_status tcim_device_find(const char *name, unsigned int *index)
{
	struct chips chips = scan();
	enum tcim_status status;

	if (*name && !name[strspn(name, "0123456789")]) {
		unsigned long long number = strtoull(name, NULL, 10);

		status = check_number(&chips, number);
		if (!status)
			*index = number;
	} else {
		status = find_address(&chips, name, index);
	}
	free(chips.nodes);
	return status;
}
