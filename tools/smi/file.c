// SPDX-License-Identifier: MIT
/* Reading small files, and replacing one in a single step. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "smi.h"

void document_open(struct document *document)
{
	document->out = must(open_memstream(&document->data, &document->size));
}

/* The caller frees the data. */
void document_close(struct document *document)
{
	if (ferror(document->out) || fclose(document->out))
		must(NULL);
	document->out = NULL;
}

bool sysfs_is_mounted(void)
{
	return !access("/sys/bus", F_OK);
}

/* Closes @fd, which may be -1 with errno set. Returns 0 or an errno. */
static int write_and_close(int fd, const struct document *document)
{
	int error;

	if (fd < 0)
		return errno;
	error = write_all(fd, document->data, document->size);
	return close(fd) && !error ? errno : error;
}

/* A collector may read the file at any moment, and must never see half of it. */
static int replace(const char *path, mode_t mode,
		   const struct document *document)
{
	mode_t mask = umask(0);
	char *temporary;
	int fd, error;

	umask(mask);
	if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
		return ENOMEM;
	fd = mkostemp(temporary, O_CLOEXEC);
	/* Some file systems have no modes. */
	if (fd >= 0)
		fchmod(fd, mode & ~mask);
	error = write_and_close(fd, document);
	if (!error && rename(temporary, path))
		error = errno;
	if (error && fd >= 0)
		unlink(temporary);
	free(temporary);
	return error;
}

static bool is_mount_point(const char *path)
{
	struct statx st;

	return !statx(AT_FDCWD, path, 0, 0, &st) &&
	       (st.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Names the file in the report. A link, device, pipe or bind mount is written through. */
bool file_save(json_object *report, const char *path, mode_t mode,
	       const struct document *document)
{
	struct stat st;
	int error;

	make_folders(path);
	if (!lstat(path, &st) && (!S_ISREG(st.st_mode) || is_mount_point(path)))
		error = write_and_close(
			open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			     mode),
			document);
	else
		error = replace(path, mode, document);

	add_text(report, "file", error ? NULL : path);
	return !error || report_fail(report, "cannot write %s: %s", path,
				     strerror(error));
}
