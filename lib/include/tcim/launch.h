/* SPDX-License-Identifier: MIT */
/* Raw kernel launches. Include <tcim/tcim.h>. */
#ifndef TCIM_LAUNCH_H
#define TCIM_LAUNCH_H

#include <tcim/buffer.h>
#include <tcim/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where kernels find a job's scratchpad (SPM) block. */
#define TCIM_SPM_ADDRESS 0x2002000

/* Run through the instruction cache, not from local instruction memory. */
#define TCIM_KERNEL_ICACHE (1U << 0)

/**
 * struct tcim_kernel - One kernel, run on all tiles of the job's cores.
 * @code: The device buffer with the code.
 * @code_offset: First byte of the code.
 * @code_size: At most 65535. With TCIM_KERNEL_ICACHE, 0 is the largest size.
 * @flags: 0 or TCIM_KERNEL_ICACHE.
 * @params: The device buffer with the parameters, or NULL for the SPM block.
 * @params_offset: First byte of the parameters.
 * @reserved: Zero.
 */
struct tcim_kernel {
	struct tcim_buffer *code;
	uint64_t code_offset;
	uint32_t code_size;
	uint32_t flags;
	struct tcim_buffer *params;
	uint64_t params_offset;
	uint64_t reserved[2];
};

/* The kernels need what the buffer held before the job. */
#define TCIM_ACCESS_READ (1U << 0)
/* They change it. */
#define TCIM_ACCESS_WRITE (1U << 1)
/* With WRITE: they write all that matters, which mends a buffer that was lost. */
#define TCIM_ACCESS_WHOLE (1U << 2)
/* With WRITE: the job gives the same result again, whatever part of it has run. */
#define TCIM_ACCESS_IDEMPOTENT (1U << 3)

/**
 * struct tcim_use - A device buffer that kernels reach through their arguments.
 * @buffer: The buffer.
 * @access: TCIM_ACCESS_* bits. They decide whether a job that a reset cut off
 *          can be run again, and whether it has lost its data.
 * @reserved: Zero.
 */
struct tcim_use {
	struct tcim_buffer *buffer;
	uint32_t access;
	uint64_t reserved[2];
};

/**
 * struct tcim_copy - A job's copy between a host and a device buffer.
 * @host: The host buffer.
 * @device: The device buffer.
 * @host_offset: First byte within @host.
 * @device_offset: First byte within @device.
 * @size: Bytes, at least 1.
 * @reserved: Zero.
 */
struct tcim_copy {
	struct tcim_buffer *host;
	struct tcim_buffer *device;
	uint64_t host_offset;
	uint64_t device_offset;
	uint64_t size;
	uint64_t reserved[2];
};

/**
 * struct tcim_job - Copies in, then kernels, then copies out. Zero what is unused.
 * @copies_in: Host to device, in order.
 * @kernels: In order.
 * @copies_out: Device to host, in order.
 * @uses: What the kernels touch beside their code and parameters.
 * @num_copies_in: At most 256.
 * @num_kernels: At most 1023.
 * @num_copies_out: At most 256.
 * @num_uses: A job names at most 1024 buffers in all.
 * @spm: A host buffer with the block to put at TCIM_SPM_ADDRESS, or NULL.
 * @spm_offset: First byte of the block.
 * @spm_size: Bytes of the block.
 * @tag: The caller's name for the job, shown in the driver's logs and dumps.
 * @core_mask: The cores that all run the kernels, or 0 for any one core.
 * @reserved: Zero.
 */
struct tcim_job {
	const struct tcim_copy *copies_in;
	const struct tcim_kernel *kernels;
	const struct tcim_copy *copies_out;
	const struct tcim_use *uses;
	uint32_t num_copies_in;
	uint32_t num_kernels;
	uint32_t num_copies_out;
	uint32_t num_uses;
	struct tcim_buffer *spm;
	uint64_t spm_offset;
	uint64_t spm_size;
	uint64_t tag;
	uint32_t core_mask;
	uint64_t reserved[8];
};

/**
 * struct tcim_operator - The name of a kernel.
 * @offset: Where its parameters begin in a buffer; or its code, if those have no name.
 * @name: Any text. Of more than 119 bytes, the end is kept.
 */
struct tcim_operator {
	uint64_t offset;
	const char *name;
};

/**
 * tcim_buffer_name() - Name kernels, for the message of a hang and for operators.
 * @buffer: The device buffer with their parameters or their code. It is named once,
 *          and again in a forked child.
 * @model: What they belong to, as for &struct tcim_operator.
 * @operators: Their names.
 * @count: At most 1023.
 */
enum tcim_status tcim_buffer_name(struct tcim_buffer *buffer, const char *model,
				  const struct tcim_operator *operators,
				  uint32_t count);

/* Sync the stream too, in the same system call. */
#define TCIM_RUN_WAIT (1U << 0)

/**
 * tcim_stream_launch() - Queue a job, waiting for room if 256 are queued.
 * @stream: The stream.
 * @job: The job. The library keeps a copy, and the buffers, until it is synced.
 * @flags: 0 or TCIM_RUN_WAIT.
 */
enum tcim_status tcim_stream_launch(struct tcim_stream *stream,
				    const struct tcim_job *job,
				    unsigned int flags);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_LAUNCH_H */
