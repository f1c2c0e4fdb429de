/* SPDX-License-Identifier: GPL-2.0-only */
/* Jobs and copies, as the scheduler sees them. Its lock protects them. */
#ifndef M50_CORE_JOB_H
#define M50_CORE_JOB_H

#include <linux/cred.h>
#include <linux/dma-fence.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/pid.h>
#include <linux/refcount.h>
#include <linux/sched.h>

#include "hw/hw.h"

struct m50_map;

/* Who asked for some work. */
struct m50_caller {
	kuid_t uid;
	pid_t pid;
	pid_t tid;
};

static inline struct m50_caller m50_current_caller(void)
{
	return (struct m50_caller){ current_uid(), task_tgid_nr(current), task_pid_nr(current) };
}

/* What is to raise an interrupt of its own, so that a profiler sees its end in time. */
enum m50_detail {
	M50_DETAIL_NONE,
	M50_DETAIL_JOBS,
	M50_DETAIL_KERNELS,
};

/**
 * struct m50_hold - Memory that the hardware may still be using.
 * @refs: Its users.
 * @link: In m50_sched.dead, once the last of them has left under the lock.
 * @free: Frees it. Called without the lock, and may sleep.
 */
struct m50_hold {
	refcount_t refs;
	struct list_head link;
	void (*free)(struct m50_hold *hold);
};

/**
 * struct m50_mem - What the scheduler knows of a buffer.
 * @device: It is device memory, and can be lost.
 * @generation: The one in which it was last known to be valid.
 * @stamp: A mark for finding the buffers that some jobs write.
 */
struct m50_mem {
	bool device;
	u64 generation;
	u64 stamp;
};

/* A buffer that a job names, with its M50_ACCESS_* bits. */
struct m50_ref {
	struct m50_mem *mem;
	u32 access;
};

/* A range of host memory, and the chip address that it is copied to or from. */
struct m50_copy {
	struct m50_map *map;
	u64 offset;
	u64 chip;
	u64 size;
};

/**
 * struct m50_xfer - A copy under way, in pieces on any number of channels.
 * @link: In m50_sched.xfers; empty when the copy is not queued.
 * @hold: Keeps both ends alive. A channel takes a reference while it runs.
 * @done: Called once, under the lock, with the outcome.
 * @job: Its job; or NULL, and then the next three are for events.
 * @caller: Who asked for it.
 * @asked: When.
 * @leads: It is the first of its call, and no event has said so yet.
 * @copy: What to copy.
 * @generation: If not 0, the copy is dropped unless this is that of device memory.
 * @to_chip: Which way.
 * @urgent: It carries results, and goes on while the chip drains.
 * @faulted: One of its pieces timed out or aborted since the last reset.
 * @faults: Resets that it has caused, along with the earlier copies of its job.
 * @busy: Pieces on channels.
 * @issued: Bytes given to channels.
 */
struct m50_xfer {
	struct list_head link;
	struct m50_hold *hold;
	void (*done)(struct m50_xfer *xfer, int status);
	struct m50_job *job;
	struct m50_caller caller;
	ktime_t asked;
	bool leads;
	struct m50_copy copy;
	u64 generation;
	bool to_chip;
	bool urgent;
	bool faulted;
	unsigned int faults;
	unsigned int busy;
	u64 issued;
};

/* A job is started from M50_JOB_RUNNING on: its doorbell has been rung. */
enum m50_phase {
	M50_JOB_QUEUED,
	M50_JOB_COPY_IN,
	M50_JOB_READY,
	M50_JOB_SPM,
	M50_JOB_RUNNING,
	M50_JOB_COPY_OUT,
	M50_JOB_VERDICT,
};

/* What a stream remembers of a job: see &struct drm_m50_wait. */
struct m50_result {
	u64 tag;
	ktime_t submitted;
	ktime_t started;
	ktime_t ended;
	s32 status;
	u16 cores;
	u16 reruns;
};

/**
 * struct m50_job - Copies in, kernels and copies out.
 * @hold: The job's lifetime, and with it that of its buffers.
 * @link: In its stream until it ends; then in m50_sched.quarantine, if stuck.
 * @stream: Its stream.
 * @seqno: Its number there.
 * @caller: Who submitted it.
 * @refs: Its buffers.
 * @copies: The copies in, then the copies out.
 * @kernels: Its kernels.
 * @deps: Fences to wait for.
 * @nr_refs: Length of @refs.
 * @nr_in: Copies in.
 * @nr_out: Copies out.
 * @nr_kernels: Length of @kernels.
 * @nr_deps: Length of @deps.
 * @spm: Its scratchpad block, if the size is not 0.
 * @core_mask: The cores it asks for; 0 for any one.
 * @fence: Signalled at its end, or NULL.
 * @gang: The jobs on other chips that it talks to, or NULL.
 * @member: Its place among them.
 * @awaited: Someone waits for it, so it interrupts even in mid-batch.
 * @phase: How far it is.
 * @admitted_link: In m50_sched.admitted, once it is past M50_JOB_QUEUED.
 * @generation: That of device memory when it got there.
 * @error: If set, it ends with this as soon as the hardware lets go of it.
 * @next_copy: Index of the next copy.
 * @next_dep: Index of the first fence not yet seen signalled.
 * @spm_left: Cores that still need @spm.
 * @ring_end: m50_stream.pushed after its last kernel.
 * @irq: Its last kernel interrupts.
 * @irq_due: That has happened, on the one tile that does it.
 * @ends_batch: It is the last of its batch.
 * @guilty: It hung.
 * @dep_armed: @dep_cb has been added to fence @next_dep.
 * @dep_cb: The callback.
 * @detail: How closely this attempt is timed.
 * @kernels_noted: Its kernels that events have told of.
 * @noted_at: When the last of them was.
 * @xfer: Its current copy.
 * @result: Filled in as it goes.
 */
struct m50_job {
	struct m50_hold hold;
	struct list_head link;
	struct m50_stream *stream;
	u64 seqno;
	struct m50_caller caller;

	struct m50_ref *refs;
	struct m50_copy *copies;
	struct m50_kernel *kernels;
	struct dma_fence **deps;
	u32 nr_refs;
	u32 nr_in;
	u32 nr_out;
	u32 nr_kernels;
	u32 nr_deps;
	struct m50_copy spm;
	u32 core_mask;
	struct dma_fence *fence;
	struct m50_gang *gang;
	unsigned int member;
	bool awaited;

	enum m50_phase phase;
	struct list_head admitted_link;
	u64 generation;
	int error;
	u32 next_copy;
	u32 next_dep;
	u32 spm_left;
	u32 ring_end;
	bool irq;
	bool irq_due;
	bool ends_batch;
	bool guilty;
	bool dep_armed;
	struct dma_fence_cb dep_cb;
	enum m50_detail detail;
	u32 kernels_noted;
	ktime_t noted_at;
	struct m50_xfer xfer;
	struct m50_result result;
};

#endif
