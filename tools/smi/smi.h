/* SPDX-License-Identifier: MIT */
/* What the parts of hm_smi share. Every output is made from one JSON report. */
#ifndef SMI_H
#define SMI_H

#include <json-c/json.h>
#include <tcim/tcim.h>

#define DRIVER_DIR "/sys/bus/pci/drivers/m50"

/* chip.c: reads sysfs alone, so it needs no privilege and never waits. */
struct json_object *chip_describe(unsigned int index,
				  const struct tcim_location *location);
bool chip_is_lost(const struct tcim_location *location);

/* table.c */
void table_print(struct json_object *chips);

static inline void add_text(struct json_object *object, const char *key,
			    const char *text)
{
	json_object_object_add(object, key,
			       text ? json_object_new_string(text) : NULL);
}

static inline void add_number(struct json_object *object, const char *key,
			      uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

#endif
