// SPDX-License-Identifier: MIT
/* Reading sysfs, wherever it is mounted. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "survey.h"

static const char *sysfs_root;

struct path {
	char text[PATH_MAX];
};

static struct path path_of(const char *folder, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/%s/%s", sysfs_root ?: "/sys",
		 folder, name);
	return path;
}

void sysfs_set_root(const char *root)
{
	sysfs_root = root;
}

bool sysfs_exists(const char *folder, const char *name)
{
	return !access(path_of(folder, name).text, F_OK);
}

bool sysfs_read(const char *folder, const char *name, char *text, size_t size)
{
	return file_read(path_of(folder, name).text, text, size);
}

size_t sysfs_read_bytes(const char *folder, const char *name, uint8_t *data,
			size_t size)
{
	int fd = open(path_of(folder, name).text, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return 0;
	got = read(fd, data, size);
	close(fd);
	return got < 0 ? 0 : got;
}

json_object *sysfs_text(const char *folder, const char *name)
{
	struct line line;

	if (!sysfs_read(folder, name, line.text, sizeof(line.text)) ||
	    !*line.text)
		return NULL;
	return must(json_object_new_string(line.text));
}

json_object *sysfs_number(const char *folder, const char *name)
{
	struct line line;
	uint64_t number;
	char *end;

	if (!sysfs_read(folder, name, line.text, sizeof(line.text)) ||
	    !isdigit((unsigned char)*line.text))
		return NULL;
	errno = 0;
	number = strtoull(line.text, &end, 0);
	return *end || errno ? NULL : must(json_object_new_uint64(number));
}

json_object *sysfs_measure(const char *folder, const char *name)
{
	struct line line;
	double value;

	if (!sysfs_read(folder, name, line.text, sizeof(line.text)))
		return NULL;
	value = strtod(line.text, NULL);
	if (!isfinite(value) || value <= 0)
		return NULL;
	return short_decimal(value);
}

static int is_visible(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

json_object *sysfs_list(const char *folder)
{
	json_object *names = must(json_object_new_array());
	struct dirent **entries = NULL;
	int count = scandir(path_of(folder, "").text, &entries, is_visible,
			    versionsort);

	for (int i = 0; i < count; i++) {
		json_object_array_add(names, must(json_object_new_string(
						     entries[i]->d_name)));
		free(entries[i]);
	}
	free(entries);
	return names;
}

char *sysfs_resolve(const char *folder)
{
	return realpath(path_of(folder, "").text, NULL);
}
