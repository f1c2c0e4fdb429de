// SPDX-License-Identifier: MIT
/* Output files, JSON and fatal errors. */
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "prof.h"

bool die_in_json;

void print_report(json_object *report, const char *error)
{
	add_number(report, "version", REPORT_VERSION);
	add_text(report, "error", error);
	print_json(stdout, report, INDENTED);
}

void die(const char *fmt, ...)
{
	char text[8192];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	make_printable(text);
	if (die_in_json)
		print_report(must(json_object_new_object()), text);
	errx(EXIT_FAILURE, "%s", text);
}

FILE *file_create(const char *path)
{
	FILE *file;

	make_folders(path);
	file = fopen(path, "we");
	if (!file)
		die("cannot create %s: %m", path);
	return file;
}

void file_finish(FILE *file, const char *path)
{
	bool failed = ferror(file);

	if (fclose(file))
		die("cannot write %s: %m", path);
	if (failed)
		die("cannot write all of %s", path);
}

int file_create_scratch(const char *folder)
{
	char *path;
	int fd;

	if (asprintf(&path, "%s/.scratch-XXXXXX", folder) < 0)
		must(NULL);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0 || unlink(path))
		die("cannot create %s: %m", path);
	free(path);
	return fd;
}

void shorten(int fd, off_t size)
{
	int ignored __attribute__((unused)) = ftruncate(fd, size);
}
