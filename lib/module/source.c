// SPDX-License-Identifier: MIT
/* Reading a module's bytes, from a file or from the caller's memory. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source.h"

static enum tcim_status status_of(int err)
{
	if (err == EMFILE || err == ENFILE || err == ENOMEM)
		return TCIM_RESOURCE_EXHAUSTED;
	return err == EACCES ? TCIM_PERMISSION_DENIED : TCIM_INVALID_ARGUMENT;
}

static enum tcim_status fail_call(const char *what, int err)
{
	return fail(status_of(err), "%s: %s", what, strerror(err));
}

enum tcim_status source_open_file(struct source *source, const char *path)
{
	struct stat st;
	int fd;

	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		int err = errno;

		return fail(status_of(err), "%s: cannot open the module: %s",
			    path, strerror(err));
	}
	if (fstat(fd, &st) || !S_ISREG(st.st_mode)) {
		close(fd);
		return fail(TCIM_INVALID_ARGUMENT,
			    "%s: a module must be a regular file", path);
	}

	*source = (struct source){
		.name = strdup(path),
		.fd = fd,
		.size = st.st_size,
		.device = st.st_dev,
		.inode = st.st_ino,
		.path = realpath(path, NULL),
	};
	if (!source->name) {
		source_close(source);
		return fail_no_memory();
	}
	return TCIM_OK;
}

enum tcim_status source_open_memory(struct source *source, const void *data,
				    size_t size)
{
	if (!data)
		return fail(TCIM_INVALID_ARGUMENT, "the module's data is NULL");

	*source = (struct source){
		.name = strdup("module in memory"),
		.fd = -1,
		.memory = data,
		.size = size,
	};
	return source->name ? TCIM_OK : fail_no_memory();
}

/* Keeps @size bytes from @offset on, or all of them if @size is 0. */
enum tcim_status source_narrow(struct source *source, uint64_t offset,
			       uint64_t size)
{
	if (offset > source->size || size > source->size - offset)
		return fail(TCIM_OUT_OF_RANGE,
			    "%s: the offset and size reach past its %" PRIu64
			    " bytes",
			    source->name, source->size);

	source->offset += offset;
	source->size = size ? size : source->size - offset;
	return TCIM_OK;
}

/* A daemon closes all descriptors after its fork, and their numbers are used again. */
static bool is_still_open(const struct source *source)
{
	struct stat st;

	return source->fd >= 0 && !fstat(source->fd, &st) &&
	       st.st_dev == source->device && st.st_ino == source->inode;
}

void source_close(struct source *source)
{
	if (is_still_open(source))
		close(source->fd);
	free(source->path);
	free(source->name);
}

/* The range must lie within the source's size. */
enum tcim_status source_read(const struct source *source, uint64_t offset,
			     void *data, size_t size)
{
	offset += source->offset;
	if (source->fd < 0) {
		memcpy(data, source->memory + offset, size);
		return TCIM_OK;
	}

	for (size_t done = 0; done < size;) {
		ssize_t got = pread(source->fd, (char *)data + done,
				    size - done, (off_t)(offset + done));

		if (got > 0)
			done += got;
		else if (!got)
			return fail_malformed("the file has become shorter");
		else if (errno != EINTR)
			return fail_call("cannot read the file", errno);
	}
	return TCIM_OK;
}

static enum tcim_status read_by_path(const struct source *source,
				     uint64_t offset, void *data, size_t size)
{
	struct source again = *source;
	enum tcim_status status;

	again.fd = open(source->path ?: source->name,
			O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (again.fd < 0)
		return fail_call(
			"its descriptor was closed, and the file cannot be opened again",
			errno);
	status = source_read(&again, offset, data, size);
	close(again.fd);
	return status;
}

/* The pipe does not block, so each write takes what fits. Returns 0 or an errno. */
static int copy_through(const int ends[2], char *to, const char *from,
			size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = write(ends[1], from + done, size - done);

		if (sent < 0)
			return errno;
		if (read(ends[0], to + done, sent) != sent)
			return EIO;
		done += sent;
	}
	return 0;
}

/*
 * For use after the load has returned, when the caller may have freed its memory.
 * The kernel does the copy, so a hole is an error and not a crash. A pipe serves
 * where process_vm_readv() would not: kernels and sandboxes may leave that out.
 */
enum tcim_status source_read_again(const struct source *source, uint64_t offset,
				   void *data, size_t size)
{
	int ends[2], err;

	if (is_still_open(source))
		return source_read(source, offset, data, size);
	if (source->fd >= 0)
		return read_by_path(source, offset, data, size);

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return fail_call("cannot make a pipe", errno);
	err = copy_through(ends, data, source->memory + source->offset + offset,
			   size);
	close(ends[0]);
	close(ends[1]);
	if (err == EFAULT)
		return fail_malformed("its memory has been freed");
	return err ? fail_call("cannot read it", err) : TCIM_OK;
}
