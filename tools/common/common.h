/* SPDX-License-Identifier: MIT */
/* What several of the tools need. */
#ifndef M50_TOOLS_COMMON_H
#define M50_TOOLS_COMMON_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>

#include "../../lib/shim/address.h"

#define DRIVER_DIR "/sys/bus/pci/drivers/m50"
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* A short string by value: format(...).text lasts to the end of the statement. */
struct line {
	char text[512];
};

struct line format(const char *fmt, ...) PRINTF(1);

/* Ends the program if @allocation failed. */
void *must(void *allocation) __attribute__((returns_nonnull));

/* Returns 0 or an errno. */
int write_all(int fd, const void *data, size_t size);

/*
 * Keeps files from taking the place of a closed standard stream, where messages would
 * land in them. The stream still acts as closed, and is closed for a child.
 */
void reserve_standard_streams(void);

/* Whether @text is decimal digits alone, with a value in this range. */
bool is_whole_number(const char *text, unsigned int min, unsigned int max);

/* Whether @fd, an entry of a /proc/PID/fd, could be a chip. */
bool is_chip_node(DIR *fds, const char *fd);

/* Reads a small file, less its last newline. */
bool file_read(const char *path, char *text, size_t size);

/* A file in one of a chip's folders in sysfs; empty if it cannot be read. */
struct line chip_file(const char *bdf, const char *folder, const char *name);

/* Those that the file @path is in. One that cannot be made shows when the file cannot be. */
void make_folders(const char *path);

/* Whether process ids in uevents and tracepoints are those of this process's /proc. */
bool in_host_pid_namespace(void);

#endif
