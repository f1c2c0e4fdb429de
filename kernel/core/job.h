/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_JOB_H
#define M50_CORE_JOB_H

#include "buffer.h"
#include "hw/ring.h"
#include "stream.h"

struct dma_fence;
struct m50_job;

/**
 * struct m50_job_spec - What a job is to have room for, and how it is to run.
 * @tag: The caller's name for it, shown in results, logs and dumps.
 * @core_mask: The cores that all run its kernels, or 0 for any one core.
 * @buffers: Calls of m50_job_add_buffer() to come.
 * @copies_in: Likewise of m50_job_add_copy(), to the chip.
 * @copies_out: And from it.
 * @kernels: Of m50_job_add_kernel() or m50_job_add_opaque().
 * @waits: Of m50_job_add_wait().
 * @spm_size: Bytes of its scratchpad block, or 0. If not, m50_job_set_spm() is to come.
 * @generation: If not 0, the job is *opaque*: its kernels may touch any device memory. It
 *              ends with -ESTALE unless it starts in this generation, it is never rerun,
 *              and shared buffers that are freed meanwhile stay out of use until it ends.
 * @deadline_us: If not 0, it has hung after this long in the rings, whatever its progress
 *               and its stream's time-out. The administrator's limits apply.
 * @code_serial: For an opaque job, m50_shared_serial() of its first kernel's code.
 * @large: It has the limits of %M50_SUBMIT_LARGE.
 * @awaited: Somebody will wait for it, so its end is to be seen at once.
 * @fenced: It is to have a fence: see m50_job_fence().
 */
struct m50_job_spec {
	u64 tag;
	u32 core_mask;
	u32 buffers;
	u32 copies_in;
	u32 copies_out;
	u32 kernels;
	u32 waits;
	u64 spm_size;
	u64 generation;
	u64 deadline_us;
	u64 code_serial;
	bool large;
	bool awaited;
	bool fenced;
};

/**
 * struct m50_place - A place in one of a job's buffers.
 * @buffer: The buffer, counting from 0 in the order of m50_job_add_buffer().
 * @offset: The byte within it.
 */
struct m50_place {
	u32 buffer;
	u64 offset;
};

/**
 * struct m50_kernel_spec - One kernel, run on all four tiles of the job's cores.
 * @code: Its code, in a device buffer.
 * @code_size: Bytes of that. With @icache, 0 stands for the largest size.
 * @icache: Run through the instruction cache.
 * @param: Its parameters, in a device buffer.
 * @param_in_spm: They are in the job's scratchpad block instead, and the buffer is 0.
 */
struct m50_kernel_spec {
	struct m50_place code;
	u32 code_size;
	bool icache;
	struct m50_place param;
	bool param_in_spm;
};

struct m50_job *m50_job_create(struct m50_stream *stream, const struct m50_job_spec *spec);
void m50_job_put(struct m50_job *job);

int m50_job_add_buffer(struct m50_job *job, struct m50_bo *bo, u32 access);
int m50_job_set_spm(struct m50_job *job, struct m50_place from);
int m50_job_add_copy(struct m50_job *job, struct m50_place host, struct m50_place device,
		     u64 size, bool to_chip);
int m50_job_add_kernel(struct m50_job *job, const struct m50_kernel_spec *spec);
int m50_job_add_opaque(struct m50_job *job, const struct m50_kernel *kernels, u32 count);
int m50_job_add_wait(struct m50_job *job, struct dma_fence *fence);

int m50_job_submit(struct m50_job *job);
int m50_job_submit_linked(struct m50_job *const *jobs, unsigned int count);
u64 m50_job_seqno(const struct m50_job *job);
u32 m50_job_cores(struct m50_job *job);
struct dma_fence *m50_job_fence(const struct m50_job *job);
int m50_job_wait(struct m50_job *job, struct m50_wait *wait);

#endif
