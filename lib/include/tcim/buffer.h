/* SPDX-License-Identifier: MIT */
/* Device and host memory. Include <tcim/tcim.h>. */
#ifndef TCIM_BUFFER_H
#define TCIM_BUFFER_H

#include <stddef.h>
#include <tcim/device.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tcim_buffer;

/* Mapped host memory, which jobs copy from and to, in place of device memory. */
#define TCIM_BUFFER_HOST (1U << 0)
/* As TCIM_PRESERVE_STATE=1: device memory that outlasts deep resets and suspend. */
#define TCIM_BUFFER_PRESERVED (1U << 2)

/**
 * tcim_buffer_create() - Allocate memory that reads as zero.
 * @device: The device.
 * @size: Bytes, at least 1. A host buffer holds at most 1 GiB.
 * @flags: 0, TCIM_BUFFER_HOST, or TCIM_BUFFER_PRESERVED, which takes as much host
 *         memory again.
 * @buffer: The result.
 */
enum tcim_status tcim_buffer_create(struct tcim_device *device, uint64_t size,
				    unsigned int flags,
				    struct tcim_buffer **buffer);

/**
 * tcim_buffer_slice() - Get a handle to a part of a device buffer, with the same memory.
 * @buffer: The buffer, which stays until its slices are released too.
 * @offset: First byte of the part.
 * @size: Bytes, at least 1.
 * @slice: The result, which serves wherever a device buffer does.
 *
 * If the buffer is lost, or its contents stayed with the parent of a fork, neither a
 * write to a slice nor a run into one mends it: write all of the buffer.
 * Each different part takes a little host memory for as long as the buffer lasts.
 */
enum tcim_status tcim_buffer_slice(struct tcim_buffer *buffer, uint64_t offset,
				   uint64_t size, struct tcim_buffer **slice);

/**
 * tcim_buffer_release() - Give up a buffer handle.
 * @buffer: The buffer.
 */
void tcim_buffer_release(struct tcim_buffer *buffer);

/**
 * tcim_buffer_size() - The size that a buffer was created with.
 * @buffer: The buffer.
 */
uint64_t tcim_buffer_size(const struct tcim_buffer *buffer);

/**
 * tcim_buffer_address() - Where kernels find a device buffer; 0 for a host buffer.
 * @buffer: The buffer.
 *
 * In a forked child the buffer has another address. That is 0 if the child cannot
 * allocate it, and tcim_last_error() says why.
 */
uint64_t tcim_buffer_address(const struct tcim_buffer *buffer);

/**
 * tcim_buffer_data() - The memory of a host buffer; NULL for a device buffer.
 * @buffer: The buffer. Do not change it before the jobs that read it are synced.
 */
void *tcim_buffer_data(const struct tcim_buffer *buffer);

/**
 * tcim_buffer_write() - Copy into a buffer now, whatever jobs are queued.
 * @buffer: The buffer. If it was lost, writing all of it mends it.
 * @offset: First byte within the buffer.
 * @data: The source.
 * @size: Bytes.
 */
enum tcim_status tcim_buffer_write(struct tcim_buffer *buffer, uint64_t offset,
				   const void *data, size_t size);

/**
 * tcim_buffer_read() - Copy out of a buffer now, whatever jobs are queued.
 * @buffer: The buffer.
 * @offset: First byte within the buffer.
 * @data: The destination, which is undefined after a failure.
 * @size: Bytes.
 *
 * Return: TCIM_SESSION_EXPIRED if a reset or a fork lost the contents. If they are
 * the output of a module's run that failed, that run's error.
 */
enum tcim_status tcim_buffer_read(struct tcim_buffer *buffer, uint64_t offset,
				  void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_BUFFER_H */
