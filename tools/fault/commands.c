// SPDX-License-Identifier: MIT
/* Turns a fault command into writes of the model's properties. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qmp.h"

#define ALWAYS UINT32_MAX
#define MAX_WORDS 16
#define MAX_FIELDS 4
#define WAIT_MS 30000

struct word {
	const char *text;
	int64_t value;
};

/* One option or operand of a command, and the property that it sets */
struct field {
	const char *option; /* NULL for an operand */
	const char *property;
	int64_t fallback; /* when not given; REQUIRED if it has to be */
	const struct word *words; /* what it accepts beside numbers */
	int64_t max; /* 0 if it takes no number */
};

#define REQUIRED (-1)

/* Fields are written in order, so the one that arms a fault comes last. */
struct command {
	const char *name;
	struct field fields[MAX_FIELDS];
};

static const struct word always[] = { { "always", ALWAYS }, {} };
static const struct word level[] = { { "ipu", 0 },
				     { "flr", 1 },
				     { "full", 2 },
				     {} };
static const struct word level_bit[] = { { "ipu", 1 },
					 { "flr", 2 },
					 { "full", 4 },
					 {} };
static const struct word core_bit[] = { { "0", 1 }, { "1", 2 }, {} };
static const struct word one_of_4[] = { { "0", 1 },
					{ "1", 2 },
					{ "2", 4 },
					{ "3", 8 },
					{} };
static const struct word side[] = { { "left", 0 }, { "right", 1 }, {} };
static const struct word kernel[] = { { "first", 0 }, { "last", 1 }, {} };
static const struct word death[] = { { "off", 0 },
				     { "on", 1 },
				     { "after-reset", 2 },
				     {} };
static const struct word engine[] = { { "off", 0 },
				      { "absent", 1 },
				      { "frozen", 2 },
				      { "hollow", 3 },
				      {} };
static const struct word on_off[] = { { "off", 0 }, { "on", 1 }, {} };
static const struct word until[] = { { "stop", 0 },
				     { "reset", 1 },
				     { "release", 2 },
				     {} };
static const struct word severity[] = {
	{ "correctable", 0 },
	{ "nonfatal", 1 },
	{ "fatal", 2 },
	{},
};

static const struct command commands[] = {
	{ "hang",
	  { { "--after", "hang-after", 0, NULL, UINT32_MAX },
	    { "--tile", "hang-tiles", 0xf, one_of_4, 0 },
	    { "--kernel", "hang-last", 0, kernel, 0 },
	    { "--core", "hang", 3, core_bit, 0 } } },
	{ "ipu-hold", { { NULL, "ipu-hold", 0xff, NULL, 0xff } } },
	{ "ipu-release", { { NULL, "ipu-hold", 0, NULL, 0 } } },
	{ "skew", { { NULL, "skew-ns", REQUIRED, NULL, 1000000000 } } },
	{ "reset-fail",
	  { { "--upto", "reset-fail-upto", 2, level, 0 },
	    { NULL, "reset-fail", REQUIRED, always, ALWAYS - 1 } } },
	{ "reset-useless",
	  { { "--upto", "reset-useless-upto", 2, level, 0 },
	    { NULL, "reset-useless", REQUIRED, always, ALWAYS - 1 } } },
	{ "reset-needs-pause",
	  { { NULL, "reset-needs-pause", 100, NULL, UINT32_MAX } } },
	{ "reset-delay",
	  { { NULL, "reset-delay", REQUIRED, NULL, UINT32_MAX } } },
	{ "reset-hold", { { NULL, "reset-hold", 7, level_bit, 0 } } },
	{ "reset-release", { { NULL, "reset-hold", 0, NULL, 0 } } },
	{ "reset-silent", { { NULL, "reset-silent", REQUIRED, on_off, 0 } } },
	{ "sleep", { { NULL, "sleep", 1, NULL, 0 } } },
	{ "firmware-dead", { { NULL, "firmware-dead", REQUIRED, death, 0 } } },
	{ "dma-stuck",
	  { { "--until", "dma-stuck-mode", 0, until, 0 },
	    { NULL, "dma-stuck", 1, always, ALWAYS - 1 } } },
	{ "dma-release", { { NULL, "dma-release", 1, NULL, 0 } } },
	{ "dma-abort", { { NULL, "dma-abort", 1, always, ALWAYS - 1 } } },
	{ "sysdma-stuck",
	  { { "--until", "sysdma-stuck-mode", 0, until, 0 },
	    { NULL, "sysdma-stuck", 1, always, ALWAYS - 1 } } },
	{ "sysdma-abort", { { NULL, "sysdma-abort", 1, always, ALWAYS - 1 } } },
	{ "sysdma-dead", { { NULL, "sysdma-dead", REQUIRED, engine, 0 } } },
	{ "irq-drop", { { NULL, "irq-drop", 1, always, ALWAYS - 1 } } },
	{ "irq-spurious", { { NULL, "irq-spurious", 0xff, NULL, 0xff } } },
	{ "ipu-ones", { { NULL, "ipu-ones", 1, always, ALWAYS - 1 } } },
	{ "link-ones", { { NULL, "link-ones", 1, always, ALWAYS - 1 } } },
	{ "dma-ones", { { NULL, "dma-ones", 1, always, ALWAYS - 1 } } },
	{ "gone", { { NULL, "gone", 1, NULL, 0 } } },
	{ "back", { { NULL, "gone", 0, NULL, 0 } } },
	{ "link-down",
	  { { "--lane", "ctc-lanes", 0xf, one_of_4, 0 },
	    { NULL, "ctc-cut", REQUIRED, side, 0 } } },
	{ "link-up",
	  { { "--lane", "ctc-lanes", 0xf, one_of_4, 0 },
	    { NULL, "ctc-restore", REQUIRED, side, 0 } } },
	{ "link-flap",
	  { { "--lane", "ctc-lanes", 0xf, one_of_4, 0 },
	    { NULL, "ctc-flap", REQUIRED, side, 0 } } },
	{ "aer", { { NULL, "aer-inject", REQUIRED, severity, 0 } } },
	{ "surprise-down",
	  { { NULL, "surprise-down", 1, always, ALWAYS - 1 } } },
	{ "surprise-report", { { NULL, "surprise-report", 1, NULL, 0 } } },
	{ "temperature",
	  { { NULL, "temperature", REQUIRED, NULL, UINT32_MAX } } },
	{ "clear", { { NULL, "clear", 1, NULL, 0 } } },
};

/* Decimal, or hexadecimal after 0x; -1 if it is neither, or above @max. */
static int64_t parse_number(const char *text, int64_t max)
{
	int64_t value;
	char *end;

	if (!isdigit((unsigned char)*text))
		return -1;
	errno = 0;
	value = strtoll(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return errno || *end || value > max ? -1 : value;
}

/* Returns -EINVAL, with a message that says what @field takes. */
static int refuse(const char *command, const struct field *field,
		  const char *text)
{
	char takes[128] = "";
	size_t len = 0;

	if (field->max)
		len = snprintf(takes, sizeof(takes), "a number up to %" PRId64,
			       field->max);
	for (const struct word *word = field->words; word && word->text; word++)
		len += snprintf(takes + len, sizeof(takes) - len, "%s%s",
				len ? " or " : "", word->text);
	if (!text)
		return m50_fault_fail(EINVAL, "%s needs %s",
				      field->option ?: command, takes);
	return m50_fault_fail(EINVAL, "%s takes %s, not '%s'",
			      field->option ?: command,
			      len ? takes : "no operand", text);
}

static int64_t parse_field(const char *command, const struct field *field,
			   const char *text)
{
	int64_t value = text && field->max ? parse_number(text, field->max) :
					     -1;

	for (const struct word *word = field->words; text && word && word->text;
	     word++)
		if (!strcmp(text, word->text))
			value = word->value;
	return value < 0 ? refuse(command, field, text) : value;
}

static int find_field(const struct command *command, const char *option)
{
	for (int i = 0; i < MAX_FIELDS && command->fields[i].property; i++)
		if (!strcmp(command->fields[i].option ?: "", option))
			return i;
	return -1;
}

static int parse_fields(const struct command *command, int argc,
			char *const *argv, int64_t *values)
{
	bool given[MAX_FIELDS] = {};

	for (int at = 0; at < argc; at++) {
		bool is_option = !strncmp(argv[at], "--", 2);
		int i = find_field(command, is_option ? argv[at] : "");

		if (i < 0 || given[i])
			return m50_fault_fail(EINVAL, "%s: unexpected '%s'",
					      command->name, argv[at]);
		at += is_option;
		given[i] = true;
		values[i] = parse_field(command->name, &command->fields[i],
					at < argc ? argv[at] : NULL);
		if (values[i] < 0)
			return -EINVAL;
	}
	for (int i = 0; i < MAX_FIELDS; i++) {
		if (!given[i])
			values[i] = command->fields[i].fallback;
		if (values[i] == REQUIRED)
			return refuse(command->name, &command->fields[i], NULL);
	}
	return 0;
}

static int run_command(int dev, const struct command *command, int argc,
		       char *const *argv)
{
	int64_t values[MAX_FIELDS] = {};
	int ret = parse_fields(command, argc, argv, values) ?: m50_qmp_open();

	if (ret)
		return ret;
	for (int i = 0; !ret && i < MAX_FIELDS && command->fields[i].property;
	     i++)
		ret = m50_qmp_set(dev, command->fields[i].property,
				  (uint32_t)values[i]);
	m50_qmp_close();
	return ret;
}

static int run_wait(int dev, int argc, char *const *argv)
{
	static const struct command wait = {
		"wait",
		{ { NULL, "", REQUIRED, NULL, INT64_MAX },
		  { "--timeout", "", WAIT_MS, NULL, UINT32_MAX } },
	};
	int64_t values[MAX_FIELDS] = {};

	if (!argc)
		return m50_fault_fail(EINVAL,
				      "wait needs a counter and a value");
	return parse_fields(&wait, argc - 1, argv + 1, values) ?:
		       m50_fault_wait(dev, argv[0], values[0], values[1]);
}

int m50_fault_argv(int dev, int argc, char *const *argv)
{
	if (argc < 1)
		return m50_fault_fail(EINVAL, "no command given");
	if (!strcmp(argv[0], "wait"))
		return run_wait(dev, argc - 1, argv + 1);
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++)
		if (!strcmp(argv[0], commands[i].name))
			return run_command(dev, &commands[i], argc - 1,
					   argv + 1);
	return m50_fault_fail(EINVAL, "unknown command '%s'", argv[0]);
}

int m50_fault(int dev, const char *fmt, ...)
{
	char line[256], *words[MAX_WORDS], *rest;
	int len, count = 0;
	va_list ap;

	va_start(ap, fmt);
	len = vsnprintf(line, sizeof(line), fmt, ap);
	va_end(ap);
	if (len < 0 || len >= (int)sizeof(line))
		return m50_fault_fail(EINVAL, "the command is too long");

	for (char *word = strtok_r(line, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest)) {
		if (count == MAX_WORDS)
			return m50_fault_fail(EINVAL,
					      "the command has too many words");
		words[count++] = word;
	}
	return m50_fault_argv(dev, count, words);
}
