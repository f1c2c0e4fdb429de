// SPDX-License-Identifier: MIT
/* The listing, for people. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "smi.h"

#define ROW "%-3s  %-18s  %-12s  %-9s  %9s  %10s  %5s  %6s  %s\n"
#define CELL_SIZE 32
#define UNKNOWN "N/A"
#define MIB (1 << 20)

static const char *text(struct json_object *chip, const char *key)
{
	struct json_object *value = json_object_object_get(chip, key);

	return value ? json_object_get_string(value) : UNKNOWN;
}

static bool is_assumed(struct json_object *chip, const char *key)
{
	struct json_object *words = json_object_object_get(chip, "assumed");

	for (size_t i = 0; words && i < json_object_array_length(words); i++)
		if (!strcmp(key, json_object_get_string(
					 json_object_array_get_idx(words, i))))
			return true;
	return false;
}

static uint64_t to_mib(uint64_t bytes)
{
	return (bytes + MIB - 1) / MIB;
}

static uint64_t to_cores(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

static const char *figure(struct json_object *chip, const char *key,
			  uint64_t (*convert)(uint64_t), char cell[CELL_SIZE])
{
	struct json_object *value = json_object_object_get(chip, key);

	if (!value)
		return UNKNOWN;
	snprintf(cell, CELL_SIZE, "%" PRIu64 "%s",
		 convert(json_object_get_uint64(value)),
		 is_assumed(chip, key) ? "*" : "");
	return cell;
}

static void print_row(struct json_object *chip)
{
	char used[CELL_SIZE], total[CELL_SIZE], cores[CELL_SIZE];
	const char *mode = text(chip, "irq_mode");
	char interrupts[CELL_SIZE];

	if (!strcmp(mode, "msi")) {
		snprintf(interrupts, sizeof(interrupts), "msi x%s",
			 text(chip, "irq_vectors"));
		mode = interrupts;
	}
	printf(ROW, text(chip, "device"), text(chip, "node"), text(chip, "bdf"),
	       text(chip, "state"), figure(chip, "memory_used", to_mib, used),
	       figure(chip, "memory_total", to_mib, total),
	       figure(chip, "core_mask", to_cores, cores),
	       text(chip, "reset_count"), mode);
}

void table_print(struct json_object *chips)
{
	size_t count = json_object_array_length(chips);
	bool assumed = false;

	printf(ROW, "DEV", "NODE", "BDF", "STATE", "USED MiB", "TOTAL MiB",
	       "CORES", "RESETS", "INTERRUPTS");
	for (size_t i = 0; i < count; i++) {
		struct json_object *chip = json_object_array_get_idx(chips, i);

		print_row(chip);
		assumed |= is_assumed(chip, "memory_total") ||
			   is_assumed(chip, "core_mask");
	}
	if (assumed)
		puts("* Assumed. Set the m50 module's memory_mib and core_mask parameters.");

	for (size_t i = 0; i < count; i++) {
		struct json_object *chip = json_object_array_get_idx(chips, i);
		const char *state = text(chip, "state");

		if (!strcmp(state, "failed") || !strcmp(state, "lost"))
			printf("Device %s is %s. Run 'hm_smi -r %s' as root.\n",
			       text(chip, "device"), state,
			       text(chip, "device"));
	}
}
