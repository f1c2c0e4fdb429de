// SPDX-License-Identifier: MIT
/*
 * hm_smi -a, in the vendor's layout. Monitors take either the first or the last
 * line with a key, so ours come after the vendor's and have names of their own.
 */
#include <string.h>
#include <time.h>

#include "smi.h"

#define RULE_WIDTH 80
#define HEADER_COLON 18
#define DEVICE_COLON 26
#define INDENT 2

enum field_flag {
	SECTION = 1 << 0, /* it has no value, and heads NESTED fields */
	NESTED = 1 << 1,
	VERBOSE = 1 << 2,
	PROCESSES = 1 << 3, /* a section with a line for each process */
};

/* A value that is not known is empty. */
typedef struct line value_fn(json_object *chip, const char *key);

static struct line constant(json_object *chip, const char *text)
{
	(void)chip;
	return format("%s", text);
}

static struct line plain(json_object *chip, const char *key)
{
	return format("%s", get(chip, key) ? get_text(chip, key) : "");
}

static struct line words(json_object *chip, const char *key)
{
	return get(chip, key) ? join_words(get(chip, key)) : (struct line){};
}

static struct line version(json_object *chip, const char *path)
{
	struct line line;

	(void)chip;
	if (!file_read(path, line.text, sizeof(line.text)))
		return (struct line){};
	return format("V%s", line.text);
}

static struct line attribute(json_object *chip, const char *name)
{
	json_object *value = chip_text(get_text(chip, "bdf"), name);
	struct line line =
		format("%s", value ? json_object_get_string(value) : "");

	json_object_put(value);
	return line;
}

static struct line measure(json_object *value, const char *unit)
{
	if (!value)
		return (struct line){};
	return format("%.1f %s", json_object_get_double(value), unit);
}

static struct line percent(json_object *chip, const char *key)
{
	return measure(get(chip, key), "%");
}

static struct line celsius(json_object *chip, const char *key)
{
	return measure(get(chip, key), "C");
}

static struct line core_load(json_object *chip, const char *number)
{
	json_object *core;

	for_each(core, get(chip, "cores"))
		if (text_is(core, "core", number))
			return percent(core, "load_percent");
	return (struct line){};
}

static struct line core_count(json_object *chip, const char *key)
{
	size_t count = length(get(chip, key));

	return count ? format("%zu", count) : (struct line){};
}

static struct line core_ids(json_object *chip, const char *key)
{
	struct line line = { "" };
	json_object *core;

	for_each(core, get(chip, key))
		line = format("%s%s%s", line.text, *line.text ? "," : "",
			      get_text(core, "core"));
	return line;
}

static struct line bandwidth(json_object *chip, const char *key)
{
	if (!get(chip, key))
		return (struct line){};
	return format("%s GT/s x %slane", get_text(chip, key),
		      get_text(chip, "link_lanes"));
}

/* All memory, less the bytes under @used if that is not NULL. */
static struct line memory(json_object *chip, const char *used)
{
	uint64_t bytes = get_number(chip, "memory_total");

	if (!bytes || (used && !get(chip, used)))
		return (struct line){};
	if (used)
		bytes -= get_number(chip, used);
	return format("%.1fMB", (double)bytes / MIB);
}

static struct line interrupts(json_object *chip, const char *key)
{
	return get(chip, key) ? describe_interrupts(chip) : (struct line){};
}

static struct line resets(json_object *chip, const char *key)
{
	return get(chip, key) ? describe_resets(chip) : (struct line){};
}

static struct line last_reset(json_object *chip, const char *key)
{
	if (!length(get(chip, key)))
		return words(chip, key);
	return describe_last_reset(chip);
}

static struct line hang(json_object *chip, const char *key)
{
	return describe_hang(get(chip, key));
}

static struct line hung_name(json_object *chip, const char *key)
{
	return name_escape(plain(get(chip, "last_hang"), key).text);
}

static struct line xh2a(json_object *chip, const char *key)
{
	return plain(get(chip, "xh2a"), key);
}

/* A field with no function is one that nobody outside the vendor knows how to read. */
static const struct field {
	const char *name;
	unsigned int flags;
	value_fn *value;
	const char *key;
} fields[] = {
	{ "Driver_Version", 0, version, MODULE_DIR "/version" },
	{ "Vendor", 0, constant, "Houmo" },
	{ "BDF", 0, plain, "bdf" },
	{ "Dev", 0, plain, "device" },
	{ "Cur_BandWidth", 0, bandwidth, "link_gts" },
	{ "Power_Management", SECTION, NULL, NULL },
	{ "DVFS_Mode", NESTED, NULL, NULL },
	{ "Cur_Ipu_Freq", NESTED, NULL, NULL },
	{ "Lock_Ipu_Max_Clock", NESTED, NULL, NULL },
	{ "Lock_Ipu_Min_Clock", NESTED, NULL, NULL },
	{ "IPU_Load", NESTED, percent, "load_percent" },
	{ "Firmware_Version", 0, NULL, NULL },
	{ "IPU_Infos", SECTION, NULL, NULL },
	{ "Core_Num", NESTED, core_count, "cores" },
	{ "Core_Freq", NESTED, NULL, NULL },
	{ "Voltage", NESTED, NULL, NULL },
	{ "Core0_Util", NESTED, core_load, "0" },
	{ "Core1_Util", NESTED, core_load, "1" },
	{ "Average_Util", NESTED, percent, "load_percent" },
	{ "Group_Id", 0, attribute, "ctc/group" },
	{ "Chip_Id", 0, attribute, "ctc/position" },
	{ "SN", 0, NULL, NULL },
	{ "PN", 0, NULL, NULL },
	{ "Model", 0, NULL, NULL },
	{ "DDR_Memory_Infos", SECTION, NULL, NULL },
	{ "DDR_Memory_Free", NESTED, memory, "memory_used" },
	{ "DDR_Memory_Total", NESTED, memory, NULL },
	{ "Temperature", SECTION, NULL, NULL },
	{ "DDR0", NESTED, NULL, NULL },
	{ "DDR2", NESTED, NULL, NULL },
	{ "DDR4", NESTED, NULL, NULL },
	{ "DDR5", NESTED, NULL, NULL },
	{ "Core0", NESTED, NULL, NULL },
	{ "Core1", NESTED, NULL, NULL },
	{ "Board_Power", 0, NULL, NULL },

	{ "DDR_Chip_Num", VERBOSE, NULL, NULL },
	{ "DDR_Chip_Cap", VERBOSE, NULL, NULL },
	{ "Chip_Revision", VERBOSE, NULL, NULL },
	{ "Avail_Core_Id", VERBOSE, core_ids, "cores" },

	{ "Node", 0, plain, "node" },
	{ "Xh2a_Id", 0, xh2a, "device_id" },
	{ "State", 0, plain, "state" },
	{ "Chip_Temp", 0, celsius, "temperature_celsius" },
	{ "Assumed", 0, words, "assumed" },
	{ "Interrupts", 0, interrupts, "irq_mode" },
	{ "Auto_Reset", 0, plain, "auto_reset" },
	{ "Reset_Count", 0, plain, "reset_count" },
	{ "Reset_Causes", 0, resets, "resets" },
	{ "Last_Reset", 0, last_reset, "last_reset_cause" },
	{ "Last_Hang", 0, hang, "last_hang" },
	{ "Hung_Model", 0, hung_name, "model" },
	{ "Hung_Operator", 0, hung_name, "operator" },
	{ "Hung_Cgroup", 0, hung_name, "cgroup" },
	{ "Hung_Pod", 0, hung_name, "pod" },
	{ "Drained", 0, plain, "drained" },
	{ "Clients", 0, plain, "clients" },
	{ "Processes", SECTION | PROCESSES, NULL, NULL },
};

#define for_each_field(field) \
	for ((field) = fields; (field) < fields + ARRAY_SIZE(fields); (field)++)

bool details_has_field(const char *name)
{
	const struct field *field;

	for_each_field(field)
		if (!strcasecmp(field->name, name))
			return true;
	return false;
}

static bool is_named(const struct options *options, const struct field *field)
{
	for (size_t i = 0; i < options->field_count; i++)
		if (!strcasecmp(options->fields[i], field->name))
			return true;
	return false;
}

/* Naming a section selects all of it. */
static bool is_selected(const struct options *options,
			const struct field *field)
{
	const struct field *section = field;

	if (!options->field_count)
		return options->verbose || !(field->flags & VERBOSE);
	while (section->flags & NESTED)
		section--;
	return is_named(options, field) || is_named(options, section);
}

static struct line value_of(const struct field *field, json_object *chip)
{
	return field->value ? field->value(chip, field->key) : (struct line){};
}

static void print_rule(FILE *out)
{
	for (int i = 0; i < RULE_WIDTH; i++)
		putc('-', out);
	putc('\n', out);
}

static void print_title(FILE *out, const char *title)
{
	fprintf(out, "%*s%s\n", INDENT, "", title);
	print_rule(out);
}

/* @colon is a column, counted from 1. A section has a NULL @value. */
static void print_pair(FILE *out, int indent, int colon, const char *name,
		       const char *value)
{
	fprintf(out, "%*s%-*s:", indent, "", colon - 1 - indent, name);
	if (value)
		fprintf(out, " %s", *value ? value : UNKNOWN);
	putc('\n', out);
}

static void print_header(FILE *out, json_object *report)
{
	time_t now = get_number(report, "time_us") / 1000000;
	struct line date;

	print_title(out, "sdk build infos");
	/* None is recorded, so that builds can be reproduced. */
	print_pair(out, INDENT, HEADER_COLON, "Build_Time", UNKNOWN);
	print_pair(out, INDENT, HEADER_COLON, "HMSW_Version",
		   format("V%s", tcim_version()).text);
	print_pair(out, INDENT, HEADER_COLON, "HM_SMI_Version",
		   "V" M50_VERSION);
	print_rule(out);
	strftime(date.text, sizeof(date.text), "%a %b %d %T %Z %Y",
		 localtime(&now));
	print_title(out, date.text);
}

static void print_processes(FILE *out, json_object *chip)
{
	json_object *process;

	for_each(process, get(chip, "processes")) {
		struct line value = format(
			"uid %s, device %.1f MiB, host %.1f MiB, busy %.3f s, %s",
			get_text(process, "uid"),
			(double)get_number(process, "device_memory") / MIB,
			(double)get_number(process, "host_memory") / MIB,
			get_number(process, "busy_ns") / 1e9,
			name_escape(get_text(process, "name")).text);

		print_pair(out, 2 * INDENT, DEVICE_COLON,
			   format("Pid_%s", get_text(process, "pid")).text,
			   value.text);
	}
}

static void print_chip(FILE *out, const struct options *options,
		       json_object *chip)
{
	const struct field *field;

	print_title(
		out,
		format("device%s detail infos", get_text(chip, "device")).text);
	for_each_field(field) {
		struct line value;

		if (!is_selected(options, field))
			continue;
		value = value_of(field, chip);
		print_pair(out, field->flags & NESTED ? 2 * INDENT : INDENT,
			   DEVICE_COLON, field->name,
			   field->flags & SECTION ? NULL : value.text);
		if (field->flags & PROCESSES)
			print_processes(out, chip);
	}
	print_rule(out);
}

void details_print(FILE *out, const struct options *options,
		   json_object *report)
{
	json_object *chip;

	print_rule(out);
	if (!options->field_count)
		print_header(out, report);
	for_each(chip, get(report, "devices"))
		print_chip(out, options, chip);
}

void details_add_fields(const struct options *options, json_object *report)
{
	json_object *chip;

	for_each(chip, get(report, "devices")) {
		json_object *all =
			add(chip, "fields", json_object_new_object());
		const struct field *field;

		for_each_field(field) {
			struct line value = value_of(field, chip);

			if (is_selected(options, field) &&
			    !(field->flags & SECTION))
				add_text(all, field->name,
					 *value.text ? value.text : NULL);
		}
	}
}
