// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"

#define DRM_MAJOR 226
#define ACCEL_MAJOR 261
/* The kernel gives its initial PID namespace this inode number. */
#define HOST_PID_NAMESPACE 0xEFFFFFFCU

struct line format(const char *fmt, ...)
{
	struct line line;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line.text, sizeof(line.text), fmt, args);
	va_end(args);
	return line;
}

void *must(void *allocation)
{
	if (!allocation)
		errx(EXIT_FAILURE, "out of memory");
	return allocation;
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)data + done, size - done);

		if (put < 0)
			return errno;
		done += put;
	}
	return 0;
}

void reserve_standard_streams(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

bool is_whole_number(const char *text, unsigned int min, unsigned int max)
{
	unsigned long long value = strtoull(text, NULL, 10);

	return *text && !text[strspn(text, "0123456789")] && value >= min &&
	       value <= max;
}

/* The major of m50_xh2a is dynamic. Its minor 0 is the ctl node, which counts refusals. */
static bool is_xh2a_major(unsigned int major)
{
	return !access(format("/sys/dev/char/%u:0/refused", major).text, F_OK);
}

/* Never asks a file's server, which may be down. */
bool is_chip_node(DIR *fds, const char *fd)
{
	struct statx st;

	return !statx(dirfd(fds), fd, AT_STATX_DONT_SYNC, STATX_TYPE, &st) &&
	       S_ISCHR(st.stx_mode) &&
	       (st.stx_rdev_major == ACCEL_MAJOR ||
		st.stx_rdev_major == DRM_MAJOR ||
		is_xh2a_major(st.stx_rdev_major));
}

bool file_read(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return false;
	got = read(fd, text, size - 1);
	close(fd);
	if (got < 0)
		return false;
	text[got - (got && text[got - 1] == '\n')] = '\0';
	return true;
}

struct line chip_file(const char *bdf, const char *folder, const char *name)
{
	struct line line;

	if (!file_read(format(DRIVER_DIR "/%s/%s/%s", bdf, folder, name).text,
		       line.text, sizeof(line.text)))
		return (struct line){};
	return line;
}

bool in_host_pid_namespace(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) ||
	       st.st_ino == HOST_PID_NAMESPACE;
}

void make_folders(const char *path)
{
	char *folder = must(strdup(path));

	for (char *end = folder; *end && (end = strchr(end + 1, '/'));
	     *end = '/') {
		*end = '\0';
		mkdir(folder, 0777);
	}
	free(folder);
}
