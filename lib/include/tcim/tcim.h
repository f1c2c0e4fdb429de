/* SPDX-License-Identifier: MIT */
/* libtcim: run models and raw kernels on the Houmo M50. */
#ifndef TCIM_TCIM_H
#define TCIM_TCIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Rules
 *
 * - Any thread may call any function. Calls on one module or stream take turns.
 * - A call that fails leaves its cause in tcim_last_error(), and its results
 *   untouched.
 * - Pointers must not be NULL unless the description allows it. The release
 *   functions all do.
 * - Handles may be released in any order: an object lives while another uses it.
 * - Objects that work together must come from the same &struct tcim_device.
 * - Signals do not end a wait. Use tcim_stream_wait() to wait in slices.
 */

struct tcim_device;
struct tcim_buffer;
struct tcim_stream;
struct tcim_module;

/**
 * enum tcim_status - The outcome of a call, with the vendor's values.
 * @TCIM_ERR_UNDEFINED: An error that the library does not know.
 * @TCIM_OK: Success.
 * @TCIM_UNINITIALIZED: No driver, an input that is not set, or no run yet.
 * @TCIM_OUT_OF_RANGE: No such device, or a range, size or count past its limit.
 * @TCIM_UNSUPPORTED: A module that this library or chip cannot run.
 * @TCIM_INVALID_ARGUMENT: A bad argument, file or environment variable.
 * @TCIM_ALREADY_EXISTS: Never returned.
 * @TCIM_PERMISSION_DENIED: Not allowed.
 * @TCIM_UNAVAILABLE: A fail-fast stream met a reset, or the chip is held.
 * @TCIM_UNAUTHENTICATED: Never returned.
 * @TCIM_RESOURCE_EXHAUSTED: Out of memory or another resource.
 * @TCIM_TIMEOUT: The run hung. The chip is ready again.
 * @TCIM_ERR_KERNEL: The run was cancelled, by an earlier error or a reset.
 * @TCIM_ERR_FATAL: The chip needs a manual reset, or is off the bus.
 * @TCIM_SESSION_EXPIRED: A reset destroyed data that cannot be put back.
 * @TCIM_RECOVERING: Never returned.
 */
enum tcim_status {
	TCIM_ERR_UNDEFINED = -1,
	TCIM_OK = 0,
	TCIM_UNINITIALIZED = 1,
	TCIM_OUT_OF_RANGE = 2,
	TCIM_UNSUPPORTED = 3,
	TCIM_INVALID_ARGUMENT = 4,
	TCIM_ALREADY_EXISTS = 5,
	TCIM_PERMISSION_DENIED = 6,
	TCIM_UNAVAILABLE = 7,
	TCIM_UNAUTHENTICATED = 8,
	TCIM_RESOURCE_EXHAUSTED = 9,
	TCIM_TIMEOUT = 10,
	TCIM_ERR_KERNEL = 11,
	TCIM_ERR_FATAL = 12,
	TCIM_SESSION_EXPIRED = 13,
	TCIM_RECOVERING = 14,
};

/**
 * tcim_version() - The library's version, such as "0.1.0".
 */
const char *tcim_version(void);

/**
 * tcim_status_name() - A status as the vendor spells it, such as "TIMEOUT".
 * @status: The status. An unknown one is named "ERR_UNDEFINED".
 */
const char *tcim_status_name(enum tcim_status status);

/**
 * tcim_last_error() - Cause and remedy of this thread's latest failure.
 *
 * Return: One line, valid until the thread next calls the library.
 */
const char *tcim_last_error(void);

/* Devices */

/**
 * struct tcim_location - Where a chip is.
 * @node: Its device node.
 * @bdf: Its PCI address, such as "0000:01:00.0".
 */
struct tcim_location {
	char node[272];
	char bdf[32];
};

/**
 * tcim_device_count() - Count the chips that have a node in /dev/accel.
 *
 * They are numbered from 0, in PCI address order. If there is none,
 * tcim_device_locate() says why.
 */
unsigned int tcim_device_count(void);

/**
 * tcim_device_locate() - Find a chip without opening it.
 * @index: The device number.
 * @location: The result.
 */
enum tcim_status tcim_device_locate(unsigned int index,
				    struct tcim_location *location);

/**
 * tcim_device_open() - Open a chip.
 * @index: The device number.
 * @device: The result. Each is a separate client of the driver.
 */
enum tcim_status tcim_device_open(unsigned int index,
				  struct tcim_device **device);

/**
 * tcim_device_release() - Give up a device handle.
 * @device: The device.
 */
void tcim_device_release(struct tcim_device *device);

/**
 * enum tcim_state - What a chip can do now.
 * @TCIM_STATE_READY: It runs jobs.
 * @TCIM_STATE_RESETTING: It is being reset. Work waits.
 * @TCIM_STATE_FAILED: It needs a manual reset.
 * @TCIM_STATE_LOST: It is off the bus.
 */
enum tcim_state {
	TCIM_STATE_READY,
	TCIM_STATE_RESETTING,
	TCIM_STATE_FAILED,
	TCIM_STATE_LOST,
};

/**
 * struct tcim_device_info - Result of tcim_device_query().
 * @state: The chip's state.
 * @core_mask: Bit n is set if core n is usable.
 * @memory_total: Bytes of device memory that buffers can have.
 * @memory_used: Bytes of it that they have now.
 * @reset_count: Recoveries that ended with the chip ready.
 * @generation: Rises whenever device memory is lost.
 * @emulated: The chip is the QEMU model.
 */
struct tcim_device_info {
	enum tcim_state state;
	uint32_t core_mask;
	uint64_t memory_total;
	uint64_t memory_used;
	uint64_t reset_count;
	uint64_t generation;
	bool emulated;
};

/**
 * tcim_device_query() - Describe a chip, without waiting for it.
 * @device: The device.
 * @info: The result.
 */
enum tcim_status tcim_device_query(struct tcim_device *device,
				   struct tcim_device_info *info);

/**
 * tcim_device_set_exclusive() - Hold a chip for this handle alone, or let it go.
 * @device: The device.
 * @exclusive: Whether to hold it.
 *
 * Return: TCIM_UNAVAILABLE while another client uses the chip.
 */
enum tcim_status tcim_device_set_exclusive(struct tcim_device *device,
					   bool exclusive);

/* Go straight to the full-chip reset, which loses device memory. */
#define TCIM_RESET_FULL (1U << 0)

/**
 * struct tcim_reset_result - Result of tcim_device_reset().
 * @rung: The reset that worked: "ipu", "ipu-paused", "flr" or "full".
 * @memory_lost: Device memory did not survive.
 * @duration_ns: How long the recovery took.
 */
struct tcim_reset_result {
	const char *rung;
	bool memory_lost;
	uint64_t duration_ns;
};

/**
 * tcim_device_reset() - Reset a chip by hand, which needs CAP_SYS_ADMIN.
 * @index: The device number.
 * @flags: 0 or TCIM_RESET_FULL.
 * @result: The result, or NULL.
 *
 * This process's callbacks for the chip run before and after the attempt, in the
 * calling thread, oldest first. Handles stay valid.
 */
enum tcim_status tcim_device_reset(unsigned int index, unsigned int flags,
				   struct tcim_reset_result *result);

/**
 * enum tcim_reset_phase - When a callback runs.
 * @TCIM_BEFORE_RESET: Before a manual reset.
 * @TCIM_AFTER_RESET: After it, even if it failed.
 */
enum tcim_reset_phase {
	TCIM_BEFORE_RESET,
	TCIM_AFTER_RESET,
};

typedef void tcim_reset_fn(unsigned int index, void *data);

/**
 * tcim_reset_callback_add() - Have tcim_device_reset() call a function.
 * @index: The device number.
 * @phase: When to call it. An automatic reset never does.
 * @fn: The function. It may use the library.
 * @data: Passed to @fn.
 * @handle: The result, for tcim_reset_callback_remove(). Never 0.
 */
enum tcim_status tcim_reset_callback_add(unsigned int index,
					 enum tcim_reset_phase phase,
					 tcim_reset_fn *fn, void *data,
					 uint64_t *handle);

/**
 * tcim_reset_callback_remove() - Remove a callback, once no other thread is in one.
 * @handle: The callback. An unknown one is ignored.
 */
void tcim_reset_callback_remove(uint64_t handle);

/* Buffers */

/* Mapped host memory, which jobs copy from and to, in place of device memory. */
#define TCIM_BUFFER_HOST (1U << 0)

/**
 * tcim_buffer_create() - Allocate memory that reads as zero.
 * @device: The device.
 * @size: Bytes, at least 1. A host buffer holds at most 1 GiB.
 * @flags: 0 or TCIM_BUFFER_HOST.
 * @buffer: The result.
 */
enum tcim_status tcim_buffer_create(struct tcim_device *device, uint64_t size,
				    unsigned int flags,
				    struct tcim_buffer **buffer);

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
 */
uint64_t tcim_buffer_address(const struct tcim_buffer *buffer);

/**
 * tcim_buffer_data() - The memory of a host buffer; NULL for a device buffer.
 * @buffer: The buffer. Do not change it before the jobs that read it are synced.
 */
void *tcim_buffer_data(const struct tcim_buffer *buffer);

/**
 * tcim_buffer_write() - Copy into a buffer now, whatever jobs are queued.
 * @buffer: The buffer. If a reset destroyed it, writing all of it mends it.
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
 * Return: TCIM_SESSION_EXPIRED if a reset destroyed the contents.
 */
enum tcim_status tcim_buffer_read(struct tcim_buffer *buffer, uint64_t offset,
				  void *data, size_t size);

/* Streams */

/* Do not wait through a reset: give TCIM_UNAVAILABLE or TCIM_ERR_KERNEL. */
#define TCIM_STREAM_FAIL_FAST (1U << 0)
/* As TCIM_XH2_AUTO_RESET=0: ask that a hang leave the chip untouched and failed. */
#define TCIM_STREAM_NO_AUTO_RESET (1U << 1)

/**
 * tcim_stream_create() - Make an ordered queue of jobs.
 * @device: The device.
 * @flags: TCIM_STREAM_* bits.
 * @timeout_us: A job that stands still for this long has hung. 0 means
 *              HDPL_API_TIMEOUT, or else 5 s.
 * @stream: The result.
 */
enum tcim_status tcim_stream_create(struct tcim_device *device,
				    unsigned int flags, uint64_t timeout_us,
				    struct tcim_stream **stream);

/**
 * tcim_stream_release() - Give up a stream handle, without waiting.
 * @stream: The stream. With its last user go the jobs that have not started.
 */
void tcim_stream_release(struct tcim_stream *stream);

/**
 * tcim_stream_sync() - Wait for all jobs queued so far.
 * @stream: The stream.
 *
 * A stream's first error cancels the jobs behind it until it has been reported.
 *
 * Return: That error. The stream then runs jobs again.
 */
enum tcim_status tcim_stream_sync(struct tcim_stream *stream);

/**
 * tcim_stream_wait() - As tcim_stream_sync(), for a limited time.
 * @stream: The stream.
 * @timeout_us: How long to wait; 0 only looks. Putting a module back after
 *              memory was lost can take longer.
 * @running: Set if the time ran out. That is no failure: the jobs go on.
 */
enum tcim_status tcim_stream_wait(struct tcim_stream *stream,
				  uint64_t timeout_us, bool *running);

/**
 * struct tcim_stream_info - Result of tcim_stream_query().
 * @timeout_us: The time-out in force, after the administrator's floor and cap.
 * @held_until_ns: A stream that keeps hanging starts no job before this
 *                 CLOCK_MONOTONIC time. 0 if it is not being held back.
 */
struct tcim_stream_info {
	uint64_t timeout_us;
	int64_t held_until_ns;
};

/**
 * tcim_stream_query() - Describe a stream, without waiting.
 * @stream: The stream.
 * @info: The result.
 */
enum tcim_status tcim_stream_query(struct tcim_stream *stream,
				   struct tcim_stream_info *info);

/* Raw launches */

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
 */
struct tcim_kernel {
	struct tcim_buffer *code;
	uint64_t code_offset;
	uint32_t code_size;
	uint32_t flags;
	struct tcim_buffer *params;
	uint64_t params_offset;
};

/* The kernels need what the buffer held before the job. */
#define TCIM_ACCESS_READ (1U << 0)
/* They change it. */
#define TCIM_ACCESS_WRITE (1U << 1)
/* With WRITE: they write all that matters, which mends a buffer that was lost. */
#define TCIM_ACCESS_WHOLE (1U << 2)

/**
 * struct tcim_use - A device buffer that kernels reach through their arguments.
 * @buffer: The buffer.
 * @access: TCIM_ACCESS_* bits. They decide whether a job that a reset cut off
 *          can be run again, and whether it has lost its data.
 */
struct tcim_use {
	struct tcim_buffer *buffer;
	uint32_t access;
};

/**
 * struct tcim_copy - A job's copy between a host and a device buffer.
 * @host: The host buffer.
 * @device: The device buffer.
 * @host_offset: First byte within @host.
 * @device_offset: First byte within @device.
 * @size: Bytes, at least 1.
 */
struct tcim_copy {
	struct tcim_buffer *host;
	struct tcim_buffer *device;
	uint64_t host_offset;
	uint64_t device_offset;
	uint64_t size;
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
};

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

/* Modules */

/**
 * enum tcim_dtype - Element types, with the vendor's values.
 * @TCIM_INT8: int8_t.
 * @TCIM_UINT8: uint8_t.
 * @TCIM_INT16: int16_t.
 * @TCIM_UINT16: uint16_t.
 * @TCIM_INT32: int32_t.
 * @TCIM_UINT32: uint32_t.
 * @TCIM_FLOAT16: IEEE 754 half precision.
 * @TCIM_FLOAT32: float.
 */
enum tcim_dtype {
	TCIM_INT8,
	TCIM_UINT8,
	TCIM_INT16,
	TCIM_UINT16,
	TCIM_INT32,
	TCIM_UINT32,
	TCIM_FLOAT16,
	TCIM_FLOAT32,
};

/**
 * tcim_dtype_name() - A type as NumPy spells it, such as "float32".
 * @dtype: The type. An unknown one is named "unknown".
 */
const char *tcim_dtype_name(enum tcim_dtype dtype);

/**
 * tcim_dtype_size() - Bytes of one element.
 * @dtype: The type. An unknown one has the size 0.
 */
size_t tcim_dtype_size(enum tcim_dtype dtype);

#define TCIM_MAX_RANK 8

/**
 * struct tcim_layout - Type and shape of a dense, row-major, little-endian tensor.
 * @dtype: The element type.
 * @rank: How many sizes @shape has.
 * @shape: The sizes, outermost first.
 */
struct tcim_layout {
	enum tcim_dtype dtype;
	unsigned int rank;
	uint64_t shape[TCIM_MAX_RANK];
};

/**
 * struct tcim_tensor_info - An input or output of a module.
 * @name: Its name, in UTF-8.
 * @layout: Its type and shape.
 * @size: Its bytes.
 * @state: An input that runs update in place, on the device. It starts as zeros.
 */
struct tcim_tensor_info {
	const char *name;
	struct tcim_layout layout;
	size_t size;
	bool state;
};

/**
 * struct tcim_load_options - How to load a module. Zero what is unused.
 * @offset: First byte of the module within a larger file or block of memory.
 * @size: Its bytes, or 0 for all that follow.
 * @share_weights: A module of the same device. If its weights have the same size
 *                 and checksums, the two use one copy of them, and its source.
 */
struct tcim_load_options {
	uint64_t offset;
	uint64_t size;
	struct tcim_module *share_weights;
};

/**
 * tcim_module_load_file() - Check a .m50 file and upload its code and weights.
 * @device: The device, or NULL for a module that can only be described.
 * @path: A regular file. It stays open, to be read again if memory is lost.
 * @options: The options, or NULL.
 * @module: The result.
 */
enum tcim_status tcim_module_load_file(struct tcim_device *device,
				       const char *path,
				       const struct tcim_load_options *options,
				       struct tcim_module **module);

/**
 * tcim_module_load_memory() - As tcim_module_load_file(), from memory.
 * @device: The device, or NULL.
 * @data: The module. The library keeps no copy, and reads this again if device
 *        memory is lost. It is safe to change or free it, but such a loss then
 *        ends in TCIM_SESSION_EXPIRED.
 * @size: Bytes at @data.
 * @options: The options, or NULL.
 * @module: The result.
 */
enum tcim_status
tcim_module_load_memory(struct tcim_device *device, const void *data,
			size_t size, const struct tcim_load_options *options,
			struct tcim_module **module);

/**
 * tcim_module_release() - Unload a module, without waiting for its runs.
 * @module: The module.
 */
void tcim_module_release(struct tcim_module *module);

/**
 * enum tcim_side - Inputs or outputs.
 * @TCIM_INPUT: The inputs.
 * @TCIM_OUTPUT: The outputs.
 */
enum tcim_side {
	TCIM_INPUT,
	TCIM_OUTPUT,
};

/**
 * tcim_module_count() - Count a module's inputs or outputs.
 * @module: The module.
 * @side: Which.
 */
unsigned int tcim_module_count(const struct tcim_module *module,
			       enum tcim_side side);

/**
 * tcim_module_tensor() - Describe an input or output.
 * @module: The module.
 * @side: Which.
 * @index: Its position, from 0.
 *
 * Return: Data that lives as long as the module, or NULL past the last.
 */
const struct tcim_tensor_info *
tcim_module_tensor(const struct tcim_module *module, enum tcim_side side,
		   unsigned int index);

/**
 * tcim_module_set_input() - Give an input its value, which lasts until the next.
 * @module: The module. The call first waits for its earlier runs, and leaves
 *          their errors for a sync to report.
 * @name: The input. If a buffer is bound to it, that is written.
 * @layout: The layout of @data, which must be the input's; NULL skips the check.
 * @data: The value, which is copied.
 * @size: Bytes at @data, which must be the input's.
 */
enum tcim_status tcim_module_set_input(struct tcim_module *module,
				       const char *name,
				       const struct tcim_layout *layout,
				       const void *data, size_t size);

/**
 * tcim_module_get_output() - Wait for the latest run, and copy out a result.
 * @module: The module.
 * @name: The output.
 * @layout: The layout expected, or NULL to skip the check.
 * @data: The destination.
 * @size: Bytes at @data, which must be the output's.
 *
 * Return: If the run failed, its error, as from a sync; and again at each call
 * until a run succeeds.
 */
enum tcim_status tcim_module_get_output(struct tcim_module *module,
					const char *name,
					const struct tcim_layout *layout,
					void *data, size_t size);

/**
 * tcim_module_bind() - Have later runs use a buffer as an input or output.
 * @module: The module.
 * @side: Which.
 * @name: The tensor.
 * @buffer: A buffer at least as large, or NULL to undo the binding and forget
 *          the value. Kernels use a device buffer in place. Each run copies a
 *          host buffer in or out. State needs a device buffer.
 */
enum tcim_status tcim_module_bind(struct tcim_module *module,
				  enum tcim_side side, const char *name,
				  struct tcim_buffer *buffer);

/**
 * tcim_module_get_buffer() - Get the buffer that holds an input or output.
 * @module: The module.
 * @side: Which.
 * @name: The tensor. An input counts as set from now on.
 * @buffer: The result, which the caller releases: the bound buffer, or else the
 *          module's own. That is a device buffer for state, else a host buffer.
 */
enum tcim_status tcim_module_get_buffer(struct tcim_module *module,
					enum tcim_side side, const char *name,
					struct tcim_buffer **buffer);

/**
 * tcim_module_set_stream() - Choose the stream of later runs.
 * @module: The module. The call first waits for its earlier runs.
 * @stream: The stream, or NULL for one of the module's own, as at first.
 */
enum tcim_status tcim_module_set_stream(struct tcim_module *module,
					struct tcim_stream *stream);

/**
 * tcim_module_get_stream() - Get the stream that a module runs on.
 * @module: The module.
 * @stream: The result, which the caller releases.
 */
enum tcim_status tcim_module_get_stream(struct tcim_module *module,
					struct tcim_stream **stream);

/**
 * tcim_module_set_cores() - Choose the cores of later runs.
 * @module: The module.
 * @core_mask: As in &struct tcim_job. It is 0 at first.
 */
enum tcim_status tcim_module_set_cores(struct tcim_module *module,
				       uint32_t core_mask);

/**
 * tcim_module_run() - Queue a run, waiting for room if 256 jobs are queued.
 * @module: The module. All its inputs but state must be set or bound.
 * @flags: 0 or TCIM_RUN_WAIT.
 */
enum tcim_status tcim_module_run(struct tcim_module *module,
				 unsigned int flags);

/**
 * tcim_module_sync() - tcim_stream_sync() on a module's stream.
 * @module: The module.
 */
enum tcim_status tcim_module_sync(struct tcim_module *module);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_TCIM_H */
