/* SPDX-License-Identifier: MIT */
/*
 * What the parts of hm_smi share. A command fills in a JSON report, and its
 * text is made from that. Running out of memory ends the program.
 */
#ifndef SMI_H
#define SMI_H

#include <errno.h>
#include <stdio.h>
#include <sys/types.h>
#include <tcim/tcim.h>

#include "../common/clock.h"
#include "../common/common.h"
#include "../common/json.h"
#include "../common/text.h"

#define MODULE_DIR "/sys/module/m50"
#define XH2A_MODULE_DIR "/sys/module/m50_xh2a"
#define XH2A_CTL "xh2a_ctl0"
#define XH2A_CTL_DIR "/sys/class/xh2a_ctl/" XH2A_CTL
/* hm_smi or m50-smi. Beside the vendor's SDK, the first is another program. */
#define PROGRAM program_invocation_short_name
#define EXIT_USAGE 2
#define UNKNOWN "N/A"
#define MIB (1ULL << 20)
#define MAX_CORES 2

/* options.c */

enum option_bit {
	OPT_DEVICE = 1 << 0,
	OPT_DETAILS = 1 << 1,
	OPT_FULL = 1 << 2,
	OPT_INTERVAL = 1 << 3,
	OPT_COUNT = 1 << 4,
	OPT_OUTPUT = 1 << 5,
	OPT_CHECK = 1 << 6,
	OPT_STRICT = 1 << 7,
	OPT_SYSFS = 1 << 8,
	OPT_EFUSE = 1 << 9,
	OPT_WAIT = 1 << 10,
	OPT_BY_ADDRESS = 1 << 11,
	OPT_OPERAND = 1 << 12, /* DEV, or 'all', with no flag before it */
};

struct options {
	const struct command *command;
	unsigned int given; /* of enum option_bit */
	const char *device; /* a number or a PCI address, or NULL for all */
	bool json;
	bool verbose;
	const char **fields;
	size_t field_count;
	double interval;
	unsigned int count; /* or 0 for no end */
	const char *output;
	json_object *settings; /* of check and topo, by the option's name */
};

struct options options_parse(int argc, char **argv);

/* main.c */

/*
 * @run returns whether it succeeded, and prints text only without --json. One
 * that @streams prints its own JSON, a line at a time, for as long as it works.
 * It may choose the exit status of a failure, as the report's "exit_status".
 */
typedef bool command_fn(const struct options *options, json_object *report);

struct command {
	const char *name;
	command_fn *run;
	unsigned int takes; /* of enum option_bit */
	bool streams;
	const char *summary;
};

/* Ends with an entry that has no name. */
extern const struct command commands[];

command_fn list_run, watch_run, events_run, reset_run, selftest_run,
	metrics_run, cdi_run, bundle_run, topo_run, check_run, drain_run,
	undrain_run;

/* text.c */

struct line format_time(uint64_t microseconds);
uint64_t now_us(void);
/* What follows the key on a line of @text that starts with it, or NULL. */
const char *find_line(const char *text, const char *key);
/* tcim_last_error(), whose remedy names this PROGRAM. It lasts until the next call. */
const char *library_error(void);

/* report.c */

json_object *report_new(void);
/* Sets the report's error, and returns false. */
bool report_fail(json_object *report, const char *fmt, ...) PRINTF(2);
/* One line of plain ASCII. */
void report_print(FILE *out, json_object *report);
void flush_stdout(void);

/* A list of the words in @text, of which "none" is none. */
json_object *parse_words(const char *text);

/* Any scalar as text, or UNKNOWN. */
const char *get_text(json_object *object, const char *key);
bool text_is(json_object *object, const char *key, const char *text);
bool has_word(json_object *words, const char *word);
struct line join_words(json_object *words);

/* file.c */

/* Text in memory, written through @out. */
struct document {
	FILE *out;
	char *data;
	size_t size;
};

void document_open(struct document *document);
void document_close(struct document *document);
bool sysfs_is_mounted(void);
bool file_save(json_object *report, const char *path, mode_t mode,
	       const struct document *document);

/* chip.c: reads sysfs alone, so it needs no privilege and never waits. */

/* The attribute as JSON, or NULL if it cannot be read. */
json_object *chip_text(const char *bdf, const char *name);
json_object *chip_number(const char *bdf, const char *name);
bool chip_state_is(const char *bdf, const char *state);
json_object *chip_describe(unsigned int index,
			   const struct tcim_location *location);
/* Only what health_warnings() and health_changes() need. */
json_object *chip_describe_health(const char *bdf);
/* Finds the chip that -d names, or the first. Explains a failure in the report. */
bool chip_find(const struct options *options, unsigned int *index,
	       struct tcim_location *location, json_object *report);
/* Describes the chips that -d selects, as the report's "devices". */
bool chips_collect(const struct options *options, json_object *report);

/* job.c */

/* The job that one of a chip's folders describes, or NULL. */
json_object *job_read(const char *bdf, const char *folder);
/* These take the driver's escaped text, which may be empty. */
void job_add_name(json_object *job, const char *key, const char *text);
void job_add_cgroup(json_object *job, const char *text);
/* As "name[pid]". */
struct line job_process(json_object *job);
/* Prints each name that is known, between @before and @after, as "key: value". */
void job_print_names(FILE *out, json_object *job, const char *before,
		     const char *after);

/* health.c */

/* The chip's own limits are not public. The alert rules have the same. */
#define HOT_CELSIUS 95
#define STALL_US 1000000

/* The count called @key in the @text of one of the kernel's AER files, or NULL. */
json_object *aer_total(const char *text, const char *key);
json_object *health_aer(const char *bdf);
json_object *health_links(const char *bdf);
/* The subject of the warning that a described core has stalled. */
struct line health_stall_subject(json_object *core);
/* What is wrong with a described chip now, as text by its subject. */
json_object *health_warnings(json_object *chip);
/* A list of the "event", "subject" and "text" of each change since @before, which may be NULL. */
json_object *health_changes(json_object *before, json_object *now);

/* xh2a.c. These give NULL unless the vendor's nodes are served. */
json_object *xh2a_describe(void);
json_object *xh2a_describe_chip(const char *bdf);
/* The listing's lines about them. */
void xh2a_print(FILE *out, json_object *report);

/* processes.c */
void processes_collect(json_object *chips);

/* list.c: as chips_collect(), with the driver's version and the processes. */
bool list_collect(const struct options *options, json_object *report);

/* table.c */
void table_print(FILE *out, json_object *report);
struct line describe_resets(json_object *chip);
struct line describe_last_reset(json_object *chip);
struct line describe_hang(json_object *hang);
struct line describe_interrupts(json_object *chip);

/* details.c */
bool details_has_field(const char *name);
void details_print(FILE *out, const struct options *options,
		   json_object *report);
void details_add_fields(const struct options *options, json_object *report);

/* reset.c. These explain a failure in the report. */

/* @command is the part of hm_smi's command line before the chip's name. */
bool reset_is_allowed(const char *command, const char *bdf,
		      json_object *report);
bool reset_chip(unsigned int index, bool full, struct tcim_reset_result *result,
		json_object *report);

/* check/settings.c */
json_object *settings_new(void);
/* Takes the option --@key. Returns what is wrong with it, or an empty line. */
struct line settings_set(json_object *settings, const char *key,
			 const char *text);

#endif
