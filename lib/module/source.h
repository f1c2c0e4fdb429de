/* SPDX-License-Identifier: MIT */
/* Where a module's bytes are, and reading them. */
#ifndef TCIM_MODULE_SOURCE_H
#define TCIM_MODULE_SOURCE_H

#include <sys/types.h>

#include "../shim/status.h"

#define fail_malformed(...) fail(TCIM_INVALID_ARGUMENT, __VA_ARGS__)

/* A file if @fd is one, else @memory. */
struct source {
	char *name;
	int fd;
	const char *memory;
	uint64_t offset;
	uint64_t size;

	/* To know the file again, and find it, if the program has closed @fd. */
	dev_t device;
	ino_t inode;
	char *path;
};

enum tcim_status source_open_file(struct source *source, const char *path);
enum tcim_status source_open_memory(struct source *source, const void *data,
				    size_t size);
enum tcim_status source_narrow(struct source *source, uint64_t offset,
			       uint64_t size);
void source_close(struct source *source);
enum tcim_status source_read(const struct source *source, uint64_t offset,
			     void *data, size_t size);
enum tcim_status source_read_again(const struct source *source, uint64_t offset,
				   void *data, size_t size);

#endif
