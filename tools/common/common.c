// SPDX-License-Identifier: MIT
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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

/* Never asks a file's server, which may be down. */
bool is_drm_node(DIR *fds, const char *fd)
{
	struct statx st;

	return !statx(dirfd(fds), fd, AT_STATX_DONT_SYNC, STATX_TYPE, &st) &&
	       S_ISCHR(st.stx_mode) &&
	       (st.stx_rdev_major == ACCEL_MAJOR ||
		st.stx_rdev_major == DRM_MAJOR);
}
