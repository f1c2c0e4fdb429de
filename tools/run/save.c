// SPDX-License-Identifier: MIT
/* Writing the outputs. No file is replaced until all of them are on disk. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"

struct target {
	char path[PATH_MAX]; /* with links resolved */
	char folder[PATH_MAX];
	char temporary[PATH_MAX];
	mode_t mode;
	bool special; /* such as /dev/null or a pipe: written in place */
};

static bool complain_write(const char *path)
{
	return complain("%s: cannot write it: %s", path, strerror(errno));
}

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
	errno = ENAMETOOLONG;
	return snprintf(path, PATH_MAX, "%s/%s",
			strcmp(folder, "/") != 0 ? folder : "",
			name) < PATH_MAX;
}

/* A failure leaves errno set. */
static bool resolve(const char *path, struct target *target)
{
	const char *slash = strrchr(path, '/');
	mode_t mask = umask(0);
	char copy[PATH_MAX];
	struct stat st;

	umask(mask);
	target->mode = 0666 & ~mask;
	target->special = false;

	if (stat(path, &st)) {
		if (errno != ENOENT || !*path || (slash && !slash[1]))
			return false;
		snprintf(copy, sizeof(copy), "%s", path);
		return realpath(dirname(copy), target->folder) &&
		       join(target->path, target->folder,
			    slash ? slash + 1 : path);
	}

	errno = EISDIR;
	if (S_ISDIR(st.st_mode) || access(path, W_OK))
		return false;
	target->mode = st.st_mode & 0777;
	target->special = !S_ISREG(st.st_mode);
	if (target->special)
		return true;
	if (!realpath(path, target->path))
		return false;
	memcpy(copy, target->path, sizeof(copy));
	return realpath(dirname(copy), target->folder);
}

static bool among(const struct target *target, const char *const *paths,
		  unsigned int count)
{
	struct target other;

	for (unsigned int i = 0; i < count; i++)
		if (resolve(paths[i], &other) && !other.special &&
		    !strcmp(other.path, target->path))
			return true;
	return false;
}

/* Finds, before the work is done, what would keep its results from being saved. */
bool save_check(const struct options *options)
{
	for (unsigned int i = 0; i < options->outputs.count; i++) {
		const char *path = options->outputs.at[i];
		struct target target;

		if (!resolve(path, &target))
			return complain_write(path);
		if (target.special)
			continue;
		if (access(target.folder, W_OK))
			return complain_write(path);
		if (among(&target, &options->model, 1) ||
		    among(&target, options->inputs.at, options->inputs.count) ||
		    among(&target, options->outputs.at, i))
			return complain(
				"%s: it is also the module, an input or another output; choose a new name",
				path);
	}
	return true;
}

static FILE *open_temporary(struct target *target)
{
	int fd = -1;

	if (join(target->temporary, target->folder, ".tcim-run-XXXXXX"))
		fd = mkstemp(target->temporary);
	if (fd < 0) {
		*target->temporary = '\0';
		return NULL;
	}
	/* Some file systems have no modes. The result is worth more. */
	fchmod(fd, target->mode);
	return fdopen(fd, "wb");
}

static bool write_target(const char *path, struct target *target,
			 const struct npy_array *array)
{
	FILE *file;

	if (!resolve(path, target))
		return complain_write(path);
	file = target->special ? fopen(path, "wbe") : open_temporary(target);
	if (!file)
		return complain_write(path);

	if (!npy_write(file, array) || fflush(file) ||
	    (!target->special && fsync(fileno(file)))) {
		complain_write(path);
		fclose(file);
		return false;
	}
	return !fclose(file) || complain_write(path);
}

bool save_outputs(const struct paths *paths, const struct npy_array *arrays)
{
	struct target *targets = calloc(paths->count + 1, sizeof(*targets));
	bool ok = true;

	if (!targets)
		return complain("out of memory");
	for (unsigned int i = 0; ok && i < paths->count; i++)
		ok = write_target(paths->at[i], &targets[i], &arrays[i]);

	for (unsigned int i = 0; i < paths->count; i++) {
		if (!*targets[i].temporary)
			continue;
		if (ok && rename(targets[i].temporary, targets[i].path))
			ok = complain_write(paths->at[i]);
		if (!ok)
			unlink(targets[i].temporary);
	}
	free(targets);
	return ok;
}
