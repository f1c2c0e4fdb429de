// SPDX-License-Identifier: MIT
/* The command line. getopt cannot read the vendor's, in which -rd is no -r and -d. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

#define MIN_INTERVAL 0.01
#define MAX_INTERVAL 86400

static const char help[] =
	"\n"
	"Options:\n"
	"  -d, --device DEV        only this chip: its number or PCI address\n"
	"  -a, --all               list, watch: all details, in the vendor's layout\n"
	"  -f, --field FIELD...    list, watch: only these fields of -a\n"
	"  -vvv                    list, watch: -a with more of the vendor's fields\n"
	"  -r, --reset DEV         the same as 'reset -d DEV'\n"
	"  -rd [DEV]               the same as 'reset --full [-d DEV]'\n"
	"      --full              reset, selftest: a full-chip reset, which wipes memory\n"
	"  -i, --interval SECONDS  watch: the pause between listings (default 1)\n"
	"                          check: judge counters by their growth in that time\n"
	"  -n, --count N           watch, events: end after N listings or events\n"
	"  -o, --output FILE       metrics, cdi, bundle: write this file\n"
	"      --by-address        metrics, cdi: name chips by PCI address alone\n"
	"      --wait              drain: return once the present clients have finished\n"
	"      --efuse             bundle: add the eFuses, with the serial number\n"
	"      --limit COUNTER=N   check: a threshold, by the name in the checklist\n"
	"      --expect NAME=N     check: chips, chain, ports, rate (Gb/s) or mtu\n"
	"      --skip WORD         check: leave out a layer, a subject or a check\n"
	"      --peer FILE         check: compare with another host's JSON report\n"
	"      --html FILE         check: write the report as a page too\n"
	"      --strict            check: fail on a warning\n"
	"      --sysfs FOLDER      check, topo: read this in place of /sys\n"
	"      --json              print JSON, an object a line\n"
	"  -h, --help              print this help\n"
	"  -V, --version           print the version\n"
	"\n"
	"The vendor's power options (-g, -pl, -lc) are not supported.\n"
	"Exit status: 0 success, 1 failure, 2 wrong usage, 3 'check' found a fault,\n"
	"9 the driver is not loaded.\n";

struct parser {
	struct options options;
	char **next;
	const char *flag;
	const char *attached; /* its value, as in --device=1 or -d1 */
};

static _Noreturn void refuse(const struct parser *parser, int status,
			     struct line why)
{
	if (status == EXIT_USAGE)
		why = format("%s; see '%s --help'", why.text, PROGRAM);
	if (parser->options.json) {
		json_object *report = report_new();

		report_fail(report, "%s", why.text);
		report_print(stdout, report);
		json_object_put(report);
	}
	errx(status, "%s", why.text);
}

#define usage_error(parser, ...) refuse(parser, EXIT_USAGE, format(__VA_ARGS__))

static bool value_follows(const struct parser *parser)
{
	return parser->attached || (*parser->next && **parser->next != '-');
}

static const char *take_value(struct parser *parser)
{
	const char *value = parser->attached ?: *parser->next;

	if (!value)
		usage_error(parser, "%s needs a value", parser->flag);
	parser->next += !parser->attached;
	parser->attached = NULL;
	return value;
}

static int to_number(const struct parser *parser, const char *text,
		     unsigned int min, const char *what)
{
	if (!is_whole_number(text, min, INT_MAX))
		usage_error(parser, "'%s' is not %s", text, what);
	return (int)strtol(text, NULL, 10);
}

static void set_command(struct parser *parser, const char *name)
{
	const struct command *command = commands;

	while (command->name && strcmp(command->name, name) != 0)
		command++;
	if (!command->name)
		usage_error(parser, "'%s' is not a command", name);
	if (parser->options.command && parser->options.command != command)
		usage_error(parser, "'%s' and '%s' cannot be combined",
			    parser->options.command->name, name);
	parser->options.command = command;
}

static bool takes_operand(const struct options *options)
{
	return options->command && (options->command->takes & OPT_OPERAND);
}

static void set_device(struct parser *parser, const char *text)
{
	if (parser->options.device)
		usage_error(parser, "name one device only");
	if (!is_pci_address(text) &&
	    !(takes_operand(&parser->options) && !strcmp(text, "all")))
		to_number(parser, text, 0, "a device number or a PCI address");
	parser->options.device = text;
}

static void on_device(struct parser *parser)
{
	set_device(parser, take_value(parser));
}

static void on_reset(struct parser *parser)
{
	set_command(parser, "reset");
	on_device(parser);
}

static void on_full_reset(struct parser *parser)
{
	set_command(parser, "reset");
	if (value_follows(parser))
		on_device(parser);
}

static void on_fields(struct parser *parser)
{
	struct options *options = &parser->options;

	do {
		const char *name = take_value(parser);

		if (!details_has_field(name))
			usage_error(parser, "'%s -vvv' has no field '%s'",
				    PROGRAM, name);
		options->fields[options->field_count++] = name;
	} while (value_follows(parser));
}

static void on_verbose(struct parser *parser)
{
	parser->options.verbose = true;
}

static void on_interval(struct parser *parser)
{
	const char *text = take_value(parser);
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= MIN_INTERVAL && seconds <= MAX_INTERVAL))
		usage_error(parser, "'%s' is not a time from %g to %d seconds",
			    text, MIN_INTERVAL, MAX_INTERVAL);
	parser->options.interval = seconds;
}

static void on_count(struct parser *parser)
{
	parser->options.count =
		to_number(parser, take_value(parser), 1, "a count from 1 up");
}

static void on_output(struct parser *parser)
{
	parser->options.output = take_value(parser);
}

static void on_setting(struct parser *parser)
{
	struct line why = settings_set(parser->options.settings,
				       parser->flag + 2, take_value(parser));

	if (*why.text)
		usage_error(parser, "%s", why.text);
}

static void on_power(struct parser *parser)
{
	refuse(parser, EXIT_FAILURE,
	       format("%s is unsupported: how to set the chip's clock and power is not public, so its firmware keeps its own settings",
		      parser->flag));
}

static void on_help(struct parser *parser)
{
	(void)parser;
	printf("Usage: %s [COMMAND] [OPTION]...\n"
	       "Watch, test and reset M50 chips.\n\nCommands:\n",
	       PROGRAM);
	for (const struct command *command = commands; command->name; command++)
		printf("  %-8s  %s\n", command->name, command->summary);
	fputs(help, stdout);
	flush_stdout();
	exit(EXIT_SUCCESS);
}

static void on_version(struct parser *parser)
{
	(void)parser;
	printf("%s " M50_VERSION "\n", PROGRAM);
	flush_stdout();
	exit(EXIT_SUCCESS);
}

static const struct flag {
	const char *brief;
	const char *name;
	unsigned int bit;
	void (*handle)(struct parser *parser);
} flags[] = {
	/* Before the single letters, which could take the rest for a value. */
	{ "-rd", NULL, OPT_FULL, on_full_reset },
	{ "-vvv", NULL, OPT_DETAILS, on_verbose },
	{ "-pl", "--powerlimit", 0, on_power },
	{ "-lc", "--lock_clocks", 0, on_power },
	{ "-g", "--gov", 0, on_power },
	{ "-d", "--device", OPT_DEVICE, on_device },
	{ "-a", "--all", OPT_DETAILS, NULL },
	{ "-f", "--field", OPT_DETAILS, on_fields },
	{ "-r", "--reset", OPT_DEVICE, on_reset },
	{ NULL, "--full", OPT_FULL, NULL },
	{ "-i", "--interval", OPT_INTERVAL, on_interval },
	{ "-n", "--count", OPT_COUNT, on_count },
	{ "-o", "--output", OPT_OUTPUT, on_output },
	{ NULL, "--by-address", OPT_BY_ADDRESS, NULL },
	{ NULL, "--wait", OPT_WAIT, NULL },
	{ NULL, "--efuse", OPT_EFUSE, NULL },
	{ NULL, "--limit", OPT_CHECK, on_setting },
	{ NULL, "--expect", OPT_CHECK, on_setting },
	{ NULL, "--skip", OPT_CHECK, on_setting },
	{ NULL, "--peer", OPT_CHECK, on_setting },
	{ NULL, "--html", OPT_CHECK, on_setting },
	{ NULL, "--strict", OPT_STRICT, NULL },
	{ NULL, "--sysfs", OPT_SYSFS, on_setting },
	{ NULL, "--json", 0, NULL },
	{ "-h", "--help", 0, on_help },
	{ "-V", "--version", 0, on_version },
};

static bool matches(struct parser *parser, const char *word, const char *name)
{
	const char *rest;

	if (!name || strncmp(word, name, strlen(name)) != 0)
		return false;
	rest = word + strlen(name);
	if (*rest && name[1] == '-' && *rest != '=')
		return false;
	parser->flag = name;
	parser->attached = *rest ? rest + (*rest == '=') : NULL;
	return true;
}

static const struct flag *parse_flag(struct parser *parser, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (!matches(parser, word, flags[i].brief) &&
		    !matches(parser, word, flags[i].name))
			continue;
		if (flags[i].handle)
			flags[i].handle(parser);
		if (!parser->attached)
			return &flags[i];
		break;
	}
	usage_error(parser, "unknown option '%s'", word);
}

struct options options_parse(int argc, char **argv)
{
	struct parser parser = {
		.options = { .interval = 1 },
		.next = argv + (argc > 0),
	};
	const char *spellings[ARRAY_SIZE(flags)] = { 0 };
	struct options *options = &parser.options;

	options->fields = must(calloc(argc + 1, sizeof(*options->fields)));
	options->settings = settings_new();
	/* First, so that a mistake is told in JSON too. */
	for (int i = 1; i < argc; i++)
		options->json |= !strcmp(argv[i], "--json");

	while (*parser.next) {
		const char *word = *parser.next++;

		if (*word == '-') {
			const struct flag *flag = parse_flag(&parser, word);

			options->given |= flag->bit;
			spellings[flag - flags] = parser.flag;
		} else if (takes_operand(options)) {
			set_device(&parser, word);
		} else {
			set_command(&parser, word);
		}
	}

	options->command = options->command ?: commands;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (spellings[i] && (flags[i].bit & ~options->command->takes))
			usage_error(&parser, "%s does not go with '%s'",
				    spellings[i], options->command->name);
	if (takes_operand(options) && !options->device)
		usage_error(&parser, "'%s' needs a device, or 'all'",
			    options->command->name);
	return *options;
}
