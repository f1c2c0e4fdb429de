// SPDX-License-Identifier: MIT
/* The support bundle. It changes nothing, and holds none of the programs' data. */
#include <archive.h>
#include <archive_entry.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "smi.h"

#define FOLDER "m50-support"
#define DEBUGFS_DIR "/sys/kernel/debug/m50"
#define RECORD_SIZE 8192
#define COREDUMPS 4

struct bundle {
	struct archive *archive;
	struct document member; /* the file being written */
	json_object *report;
	bool efuse;
};

static FILE *begin(struct bundle *bundle)
{
	document_open(&bundle->member);
	return bundle->member.out;
}

/* The archive is made in memory, so only a lack of that should come here. */
static void check(const struct bundle *bundle, bool failed)
{
	if (failed)
		errx(EXIT_FAILURE, "cannot pack the bundle: %s",
		     archive_error_string(bundle->archive));
}

static void add_member(struct bundle *bundle, const char *name)
{
	struct archive_entry *entry = must(archive_entry_new());
	const struct document *member = &bundle->member;

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, member->size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check(bundle, archive_write_header(bundle->archive, entry) ||
			      archive_write_data(bundle->archive, member->data,
						 member->size) < 0);
	archive_entry_free(entry);
}

/* Packs the file; or, after an @error, says in the report why it is missing. */
static void end(struct bundle *bundle, const char *name, int error)
{
	document_close(&bundle->member);
	if (error)
		add_text(get(bundle->report, "missing"), name, strerror(error));
	else
		add_member(bundle, format(FOLDER "/%s", name).text);
	free(bundle->member.data);
}

/* Returns 0 or an errno. */
static int copy(FILE *out, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	char block[RECORD_SIZE];
	ssize_t got;

	if (fd < 0)
		return errno;
	while ((got = read(fd, block, sizeof(block))) > 0)
		fwrite(block, 1, got, out);
	error = got ? errno : 0;
	close(fd);
	return error;
}

static struct line chip_member(const char *bdf, const char *name)
{
	struct line member = format("%s/%s", bdf, name);

	/* tar would take the colons for a host's name. */
	for (char *colon; (colon = strchr(member.text, ':'));)
		*colon = '-';
	return member;
}

static void pack_chip_path(struct bundle *bundle, const char *bdf,
			   const char *path, const char *name)
{
	end(bundle, chip_member(bdf, name).text, copy(begin(bundle), path));
}

/* A file that does not exist is not missed: not every host has AER. */
static void pack_chip_file(struct bundle *bundle, const char *bdf,
			   const char *name)
{
	struct line path = format(DRIVER_DIR "/%s/%s", bdf, name);

	if (!access(path.text, F_OK))
		pack_chip_path(bundle, bdf, path.text, name);
}

static void pack_debug_file(struct bundle *bundle, const char *bdf,
			    const char *name)
{
	pack_chip_path(bundle, bdf,
		       format(DEBUGFS_DIR "/%s/%s", bdf, name).text, name);
}

/* When the dump at @path was made, or 0. */
static uint64_t dump_time(const char *path)
{
	struct line head;

	if (!file_read(path, head.text, sizeof(head.text)))
		return 0;
	return strtoull(find_line(head.text, "time in us:") ?: "", NULL, 10);
}

/* A new fault moves the dumps on, maybe between two reads. Returns 0 or an errno. */
static int copy_dump(struct bundle *bundle, const char *path, uint64_t *time)
{
	for (;;) {
		int error;

		*time = dump_time(path);
		error = copy(begin(bundle), path);
		if (error || dump_time(path) == *time)
			return error;
		document_close(&bundle->member);
		free(bundle->member.data);
	}
}

/*
 * The newest is coredump.txt, unless the listing has a later hang. The others go by their
 * times. The last of all is devcoredump's, which is the first of a row of faults.
 */
static void pack_coredumps(struct bundle *bundle, json_object *chip)
{
	uint64_t hang = get_number(get(chip, "last_hang"), "time_us"),
		 newer = UINT64_MAX;
	const char *bdf = get_text(chip, "bdf");

	for (int age = 0; age <= COREDUMPS; age++) {
		struct line path =
			age < COREDUMPS ?
				format(DRIVER_DIR "/%s/coredumps/%d", bdf,
				       age) :
				format(DRIVER_DIR "/%s/devcoredump/data", bdf);
		uint64_t time = dump_time(path.text);
		struct line name = format("coredump.txt");
		int error;

		if (time ? time >= newer : age || !hang)
			continue;
		error = copy_dump(bundle, path.text, &time);
		if (!error && (age || time < hang))
			name = format("earlier-coredump-%" PRIu64 ".txt", time);
		end(bundle, chip_member(bdf, name.text).text, error);
		newer = time;
	}
}

static void pack_chip(struct bundle *bundle, json_object *chip)
{
	static const char *const files[] = { "resource", "aer_dev_correctable",
					     "aer_dev_nonfatal",
					     "aer_dev_fatal" };
	const char *bdf = get_text(chip, "bdf");

	pack_coredumps(bundle, chip);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		pack_chip_file(bundle, bdf, files[i]);
	/* Reading this would wait for a reset by the PCI core. */
	if (chip_state_is(bdf, "ready") || chip_state_is(bdf, "failed"))
		pack_chip_file(bundle, bdf, "config");
	pack_debug_file(bundle, bdf, "msi_routes");
	if (chip_state_is(bdf, "ready"))
		pack_debug_file(bundle, bdf, "telemetry");
	if (bundle->efuse)
		pack_debug_file(bundle, bdf, "efuse");
}

static void print_parameters(FILE *out, const char *module)
{
	struct line value;
	glob_t files;

	if (glob(format("%s/parameters/*", module).text, 0, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (file_read(files.gl_pathv[i], value.text,
			      sizeof(value.text)))
			fprintf(out, "%s.%s: %s\n", strrchr(module, '/') + 1,
				strrchr(files.gl_pathv[i], '/') + 1,
				value.text);
	globfree(&files);
}

static void print_system(FILE *out)
{
	struct utsname system;

	fputs("hm_smi: " M50_VERSION "\n", out);
	fprintf(out, "libtcim: %s\n", tcim_version());
	if (!uname(&system))
		fprintf(out, "linux: %s %s %s\n", system.release,
			system.version, system.machine);
	print_parameters(out, MODULE_DIR);
	print_parameters(out, XH2A_MODULE_DIR);
}

static bool concerns_us(const char *message, json_object *chips)
{
	static const char *const words[] = { "m50",    "1f6b:",	  "1ec8:",
					     "AER",    "DMAR",	  "AMD-Vi",
					     "pciehp", "swiotlb", "xh2a" };
	json_object *chip;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strstr(message, words[i]))
			return true;
	for_each(chip, chips)
		if (strstr(message, get_text(chip, "bdf")))
			return true;
	return false;
}

/* A record is "LEVEL,NUMBER,MICROSECONDS,FLAGS;TEXT\n", and its text comes escaped. */
static void print_record(FILE *out, char *record, json_object *chips)
{
	char *message = strchr(record, ';'), *time = record;

	for (int i = 0; i < 2; i++)
		strsep(&time, ",");
	if (!message || !time)
		return;
	message[strcspn(message, "\n")] = '\0';
	if (concerns_us(message, chips))
		fprintf(out, "[%12.6f] %s\n", strtod(time, NULL) / 1e6,
			message + 1);
}

/* Returns 0 or an errno. */
static int print_kernel_log(FILE *out, json_object *chips)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC), error;
	char record[RECORD_SIZE];
	ssize_t got;

	if (fd < 0)
		return errno;
	/* EPIPE says that records were overwritten, and that later ones follow. */
	do {
		got = read(fd, record, sizeof(record) - 1);
		error = got < 0 ? errno : 0;
		if (got > 0) {
			record[got] = '\0';
			print_record(out, record, chips);
		}
	} while (got > 0 || error == EPIPE);
	close(fd);
	return error == EAGAIN ? 0 : error;
}

static void pack(struct bundle *bundle)
{
	json_object *report = bundle->report;
	json_object *chips = get(report, "devices"), *chip;

	print_system(begin(bundle));
	end(bundle, "system.txt", 0);
	end(bundle, "kernel.log", print_kernel_log(begin(bundle), chips));
	if (get(report, "xh2a"))
		end(bundle, "xh2a-refusals.txt",
		    copy(begin(bundle), XH2A_CTL_DIR "/refusals"));
	for_each(chip, chips)
		pack_chip(bundle, chip);
	details_print(begin(bundle), &(struct options){ 0 }, report);
	end(bundle, "details.txt", 0);
	report_print(begin(bundle), report);
	end(bundle, "report.json", 0);
}

static void make_archive(json_object *report, bool efuse,
			 struct document *packed)
{
	struct archive *archive = must(archive_write_new());
	struct bundle bundle = { .archive = archive,
				 .report = report,
				 .efuse = efuse };

	document_open(packed);
	/* Padding after the compressed data would be garbage to gzip. */
	check(&bundle,
	      archive_write_set_format_ustar(archive) ||
		      archive_write_add_filter_gzip(archive) ||
		      archive_write_set_bytes_in_last_block(archive, 1) ||
		      archive_write_open_FILE(archive, packed->out));
	pack(&bundle);
	check(&bundle, archive_write_close(archive));
	archive_write_free(archive);
	document_close(packed);
}

static void print_summary(json_object *report)
{
	printf("Wrote %s.\n", get_text(report, "file"));
	if (get(report, "listing_error"))
		printf("It has no chip: %s.\n",
		       get_text(report, "listing_error"));
	json_object_object_foreach(get(report, "missing"), name, why)
		printf("It lacks %s (%s); run %s as root on the host, with debugfs mounted.\n",
		       name, json_object_get_string(why), PROGRAM);
}

/* A chip that the driver would not take is a good reason for a bundle, and no failure. */
bool bundle_run(const struct options *options, json_object *report)
{
	struct document packed;
	time_t now = time(NULL);
	struct line name;
	bool ok;

	add(report, "file", NULL);
	if (!list_collect(options, report) && options->device)
		return false;
	add(report, "listing_error", json_object_get(get(report, "error")));
	add(report, "error", NULL);
	add(report, "missing", must(json_object_new_object()));

	make_archive(report, options->given & OPT_EFUSE, &packed);

	strftime(name.text, sizeof(name.text), FOLDER "-%Y%m%d-%H%M%S.tar.gz",
		 localtime(&now));
	/* It holds what only root may read. */
	ok = file_save(report, options->output ?: name.text, 0600, &packed);
	free(packed.data);
	if (ok && !options->json)
		print_summary(report);
	return ok;
}
