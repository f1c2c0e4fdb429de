/* SPDX-License-Identifier: MIT */
/* What hm_smi and tcim-prof both need. */
#ifndef M50_TOOLS_COMMON_H
#define M50_TOOLS_COMMON_H

#include <dirent.h>
#include <stdbool.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* A short string by value: format(...).text lasts to the end of the statement. */
struct line {
	char text[512];
};

struct line format(const char *fmt, ...) PRINTF(1);

/* Ends the program if @allocation failed. */
void *must(void *allocation) __attribute__((returns_nonnull));

/* Whether @fd, an entry of a /proc/PID/fd, could be a chip. */
bool is_drm_node(DIR *fds, const char *fd);

#endif
