// SPDX-License-Identifier: MIT
/* The PCIe path from a chip to its root port. */
#include <fnmatch.h>
#include <linux/pci_regs.h>
#include <stdlib.h>
#include <string.h>

#include "survey.h"

#define HEX "[0-9a-f]"
#define ADDRESS_PATTERN HEX "*:" HEX HEX ":" HEX HEX ".[0-7]"
#define MAX_CAPABILITIES 48
#define MIN_PAYLOAD 128

/* Returns -1 if it is out of reach: only root reads beyond the first 64 bytes. */
static int read_device_control(const char *folder)
{
	uint8_t config[PCI_CFG_SPACE_SIZE] = { 0 };
	size_t size =
		sysfs_read_bytes(folder, "config", config, sizeof(config));
	size_t at = config[PCI_CAPABILITY_LIST] & ~3;

	for (int i = 0; i < MAX_CAPABILITIES; i++) {
		if (at < PCI_STD_HEADER_SIZEOF ||
		    at + PCI_EXP_DEVCTL + 2 > size)
			break;
		if (config[at + PCI_CAP_LIST_ID] == PCI_CAP_ID_EXP)
			return config[at + PCI_EXP_DEVCTL] |
			       config[at + PCI_EXP_DEVCTL + 1] << 8;
		at = config[at + PCI_CAP_LIST_NEXT] & ~3;
	}
	return -1;
}

static json_object *transfer_size(int control, unsigned int mask)
{
	if (control < 0)
		return NULL;
	return must(json_object_new_uint64(
		MIN_PAYLOAD << ((control & mask) >> __builtin_ctz(mask))));
}

static json_object *read_aer(const char *folder, const char *name,
			     const char *key)
{
	char text[4096];

	if (!sysfs_read(folder, name, text, sizeof(text)))
		return NULL;
	return aer_total(text, key);
}

static void add_hop(json_object *path, const char *bdf, bool answers)
{
	json_object *hop = append_object(path);
	struct line line = pci_folder(bdf);
	const char *folder = line.text;
	int control = answers ? read_device_control(folder) : -1;

	add_text(hop, "bdf", bdf);
	add(hop, "gts",
	    answers ? sysfs_measure(folder, "current_link_speed") : NULL);
	add(hop, "max_gts",
	    answers ? sysfs_measure(folder, "max_link_speed") : NULL);
	add(hop, "lanes",
	    answers ? sysfs_number(folder, "current_link_width") : NULL);
	add(hop, "max_lanes",
	    answers ? sysfs_number(folder, "max_link_width") : NULL);
	add(hop, "payload", transfer_size(control, PCI_EXP_DEVCTL_PAYLOAD));
	add(hop, "read_request", transfer_size(control, PCI_EXP_DEVCTL_READRQ));
	add(hop, "aer_correctable",
	    read_aer(folder, "aer_dev_correctable", "TOTAL_ERR_COR"));
	add(hop, "aer_nonfatal",
	    read_aer(folder, "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL"));
	add(hop, "aer_fatal",
	    read_aer(folder, "aer_dev_fatal", "TOTAL_ERR_FATAL"));
}

void survey_pcie(json_object *chip)
{
	json_object *path = add(chip, "path", must(json_object_new_array()));
	struct line folder = pci_folder(get_text(chip, "bdf"));
	char *real = sysfs_resolve(folder.text), *slash;
	/* A chip that is in reset or off the bus reads as all ones. */
	bool answers = !text_is(chip, "state", "resetting") &&
		       !text_is(chip, "state", "lost");

	while (real && (slash = strrchr(real, '/')) &&
	       !fnmatch(ADDRESS_PATTERN, slash + 1, 0)) {
		add_hop(path, slash + 1, answers || length(path));
		*slash = '\0';
	}
	free(real);

	if (sysfs_exists(folder.text, "iommu_group"))
		add(chip, "iommu", sysfs_text(folder.text, "iommu_group/type"));
	else
		add_text(chip, "iommu", "off");
}
