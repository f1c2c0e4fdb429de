/* SPDX-License-Identifier: MIT */
/* Loading and running models. Include <tcim/tcim.h>. */
#ifndef TCIM_MODULE_H
#define TCIM_MODULE_H

#include <tcim/launch.h>
#include <tcim/pool.h>
#include <tcim/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tcim_module;

/**
 * struct tcim_load_options - How to load a module. Zero what is unused.
 * @offset: First byte of the module within a larger file or block of memory.
 * @size: Its bytes, or 0 for all that follow.
 * @share_weights: A module of the same device. If its weights have the same size
 *                 and checksums, the two use one copy of them, as in a pool.
 * @pool: A pool in which to look for such a module, in place of @share_weights.
 * @reserved: Zero.
 */
struct tcim_load_options {
	uint64_t offset;
	uint64_t size;
	struct tcim_module *share_weights;
	struct tcim_pool *pool;
	uint64_t reserved[8];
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
 * struct tcim_module_info - Result of tcim_module_query().
 * @model_version: Its author's text, or "". It lives as long as the module.
 * @custom_msg: Likewise.
 * @weights_size: Bytes of weights.
 * @scratch_size: Bytes for intermediate results.
 * @num_cores: The cores that a run needs.
 * @reserved: Zero.
 */
struct tcim_module_info {
	const char *model_version;
	const char *custom_msg;
	uint64_t weights_size;
	uint64_t scratch_size;
	uint32_t num_cores;
	uint64_t reserved[8];
};

/**
 * tcim_module_query() - Describe a module.
 * @module: The module.
 * @info: The result.
 */
void tcim_module_query(const struct tcim_module *module,
		       struct tcim_module_info *info);

/**
 * tcim_module_describe() - Describe a module and its tensors in JSON.
 * @module: The module.
 * @json: The result, which the caller passes to free().
 */
enum tcim_status tcim_module_describe(const struct tcim_module *module,
				      char **json);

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
 *
 * After memory is lost, neither setting the input nor a run mends a device buffer
 * that is larger than the tensor: write all of it with tcim_buffer_write().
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
 * tcim_module_get_device_buffer() - Keep an input or output on the device alone.
 * @module: The module.
 * @side: Which.
 * @name: The tensor. It keeps its value, and an input counts as set from now on.
 * @buffer: The result, which the caller releases: a device buffer that is bound
 *          to the tensor, and can be bound to another module's as well.
 */
enum tcim_status tcim_module_get_device_buffer(struct tcim_module *module,
					       enum tcim_side side,
					       const char *name,
					       struct tcim_buffer **buffer);

/**
 * tcim_module_set_idempotent() - Declare that repeating a run does its state no harm.
 * @module: The module.
 * @name: An input that runs update in place, such as a KV cache to which each run
 *        writes at a position that another input gives.
 * @idempotent: Whatever part of a run has been done, running it again leaves this
 *              input as one whole run would.
 *
 * The driver may then rerun a run that a reset cut off, and the input needs no setting
 * again after a failure.
 */
enum tcim_status tcim_module_set_idempotent(struct tcim_module *module,
					    const char *name, bool idempotent);

/**
 * tcim_module_require_binding() - Give an input or output no memory of its own.
 * @module: The module.
 * @side: Which.
 * @name: The tensor. Until a buffer is bound to it, every call that needs its
 *        memory gives TCIM_UNINITIALIZED.
 */
enum tcim_status tcim_module_require_binding(struct tcim_module *module,
					     enum tcim_side side,
					     const char *name);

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
 * @flags: 0 or TCIM_RUN_WAIT. A waiting run has its stream to itself: other
 *         threads' runs on that stream are queued only once it has ended.
 */
enum tcim_status tcim_module_run(struct tcim_module *module,
				 unsigned int flags);

/**
 * tcim_module_sync() - tcim_stream_sync() on a module's stream.
 * @module: The module.
 *
 * Return: The stream's error, or else that of tcim_module_report().
 */
enum tcim_status tcim_module_sync(struct tcim_module *module);

/**
 * tcim_module_report() - Report a failed run, even if another sync took its error.
 * @module: The module. Runs that no call has waited for yet may not count.
 *
 * Return: The error of its first run that failed, on any stream, since this call,
 * a sync, a waiting run or the fetch of an output last gave one for this module.
 */
enum tcim_status tcim_module_report(struct tcim_module *module);

/**
 * enum tcim_until - What tcim_module_wait() waits for.
 * @TCIM_UNTIL_ENDED: The end of the latest run that was queued, as calls that set
 *                    an input or the stream, or get an output, do.
 * @TCIM_UNTIL_ROOM: Room in the stream's queue, as tcim_module_run() does.
 */
enum tcim_until {
	TCIM_UNTIL_ENDED,
	TCIM_UNTIL_ROOM,
};

/**
 * tcim_module_wait() - Do another call's waiting first, for a limited time.
 * @module: The module.
 * @until: What to wait for.
 * @timeout_us: As for tcim_stream_wait().
 * @running: Set if the time ran out.
 *
 * Return: With TCIM_UNTIL_ENDED, that run's own outcome. An error is still left
 * for a sync to report.
 */
enum tcim_status tcim_module_wait(struct tcim_module *module,
				  enum tcim_until until, uint64_t timeout_us,
				  bool *running);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_MODULE_H */
