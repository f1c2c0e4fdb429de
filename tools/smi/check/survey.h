/* SPDX-License-Identifier: MIT */
/*
 * The facts about a host that 'topo' shows and 'check' judges. What cannot be
 * read is null.
 */
#ifndef SMI_SURVEY_H
#define SMI_SURVEY_H

#include "../smi.h"

#define LINK_LANES 4
#define SIDES 2

/* survey_sysfs.c. Folders are relative to the root, and a NULL root is /sys. */

void sysfs_set_root(const char *root);
bool sysfs_exists(const char *folder, const char *name);
bool sysfs_read(const char *folder, const char *name, char *text, size_t size);
size_t sysfs_read_bytes(const char *folder, const char *name, uint8_t *data,
			size_t size);
json_object *sysfs_text(const char *folder, const char *name);
json_object *sysfs_number(const char *folder, const char *name);
/* The number that "16.0 GT/s PCIe" starts with, if above 0. */
json_object *sysfs_measure(const char *folder, const char *name);
/* The names in a folder, in natural order. */
json_object *sysfs_list(const char *folder);
/* With links followed, or NULL. The caller frees it. */
char *sysfs_resolve(const char *folder);

/* survey_chips.c */

extern const char *const side_names[SIDES];

struct line pci_folder(const char *bdf);
/* Every M50 on the bus, whether or not the driver has it, with its links. */
json_object *survey_chips(const struct options *options);
/* Adds "temperature_celsius", "stall_us", "penalties" and "drained". */
void survey_condition(json_object *chip);
/* Whether -d leaves @chip in. */
bool chip_is_selected(const struct options *options, json_object *chip);
/* The one of @chips that -d names, or NULL. */
json_object *chip_named(const struct options *options, json_object *chips);
/* Fails the report if -d names none of @chips. */
bool chips_have_selected(const struct options *options, json_object *chips,
			 json_object *report);
/* The first object of @array with that text under @key, or NULL. */
json_object *find(json_object *array, const char *key, const char *text);

/* survey_pcie.c: adds "iommu", and "path" from the chip up to its root port. */
void survey_pcie(json_object *chip);

/* survey_rdma.c */
json_object *survey_ports(void);
bool port_is_active(json_object *port);
bool port_is_infiniband(json_object *port);

/* survey_verbs.c: adds "mtu" and "max_mtu", or "mtu_error". */
void survey_mtu(json_object *port, const char *adapter, unsigned int number);

#endif
