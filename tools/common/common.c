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

/* Fills in the domain, or -1 if there is none, and then bus, slot and function. */
static bool parse_pci_address(const char *text, int64_t parts[4])
{
	static const size_t most_digits[] = { 8, 2, 2, 1 };
	static const char ends[] = "::.";

	parts[0] = -1;
	for (int i = strchr(text, ':') == strrchr(text, ':'); i < 4; i++) {
		size_t digits = strspn(text, "0123456789abcdefABCDEF");

		if (!digits || digits > most_digits[i] ||
		    text[digits] != ends[i])
			return false;
		parts[i] = strtoll(text, NULL, 16);
		text += digits + 1;
	}
	return true;
}

bool is_pci_address(const char *text)
{
	int64_t parts[4];

	return parse_pci_address(text, parts);
}

bool pci_address_matches(const char *text, const char *bdf)
{
	int64_t wanted[4], actual[4];

	if (!parse_pci_address(text, wanted) || !parse_pci_address(bdf, actual))
		return false;
	if (wanted[0] < 0)
		wanted[0] = actual[0];
	return !memcmp(wanted, actual, sizeof(wanted));
}

/* Never asks a file's server, which may be down. */
bool is_drm_node(DIR *fds, const char *fd)
{
	struct statx st;

	return !statx(dirfd(fds), fd, AT_STATX_DONT_SYNC, STATX_TYPE, &st) &&
	       S_ISCHR(st.stx_mode) &&
	       (st.stx_rdev_major == ACCEL_MAJOR ||
		st.stx_rdev_major == DRM_MAJOR);
}
