/* SPDX-License-Identifier: GPL-2.0-only */
/* Plain values, which the core also gives to its front ends and monitors. */
#ifndef M50_CORE_BASE_TYPES_H
#define M50_CORE_BASE_TYPES_H

#include <linux/bits.h>
#include <linux/cred.h>
#include <linux/ktime.h>
#include <linux/log2.h>
#include <linux/pid.h>
#include <linux/sched.h>

#include "m50_accel.h"

/* Why a chip needs recovery. */
#define M50_CAUSE_HANG		BIT(0)
#define M50_CAUSE_DMA		BIT(1)	/* a transfer timed out or aborted */
#define M50_CAUSE_RING		BIT(2)	/* a ring reads back what cannot be */
#define M50_CAUSE_AER		BIT(3)
#define M50_CAUSE_BUS		BIT(4)	/* it read as all ones, or its link was reset */
#define M50_CAUSE_MANUAL	BIT(5)
#define M50_CAUSE_MANUAL_FULL	BIT(6)
#define M50_CAUSE_PCI_RESET	BIT(7)
#define M50_CAUSE_RESUME	BIT(8)
#define M50_CAUSE_PROBE		BIT(9)
#define M50_CAUSE_REMOVED	BIT(10)	/* for good */
#define M50_NR_CAUSES		(ilog2(M50_CAUSE_REMOVED) + 1)

/* A fault on a chip that still answers: it is dumped, and the reset can be switched off. */
#define M50_CAUSES_FAULT	(M50_CAUSE_HANG | M50_CAUSE_DMA | M50_CAUSE_RING | M50_CAUSE_AER)
#define M50_CAUSES_MANUAL	(M50_CAUSE_MANUAL | M50_CAUSE_MANUAL_FULL)
/* Something other than the driver has, or may have, reset the whole chip. */
#define M50_CAUSES_WIPED	(M50_CAUSE_BUS | M50_CAUSE_PCI_RESET | M50_CAUSE_RESUME)

/**
 * struct m50_outcome - How a recovery ended.
 * @causes: M50_CAUSE_* bits.
 * @state: The state that it left the chip in.
 * @rung: The last rung tried.
 * @memory_lost: Device memory is gone.
 * @duration: From the first request to the end.
 */
struct m50_outcome {
	u32 causes;
	enum drm_m50_state state;
	enum drm_m50_rung rung;
	bool memory_lost;
	ktime_t duration;
};

/* Who decides whether a fault is answered with a reset. */
enum m50_auto_reset {
	M50_AUTO_RESET_CLIENT,
	M50_AUTO_RESET_ALWAYS,
	M50_AUTO_RESET_NEVER,
};

enum m50_priority {
	M50_PRIORITY_LOW,
	M50_PRIORITY_NORMAL,
	M50_PRIORITY_HIGH,
	M50_PRIORITIES
};

/* @flags are M50_STREAM_* bits. */
static inline enum m50_priority m50_stream_priority(u32 flags)
{
	return flags & M50_STREAM_HIGH_PRIORITY ? M50_PRIORITY_HIGH :
	       flags & M50_STREAM_LOW_PRIORITY ? M50_PRIORITY_LOW : M50_PRIORITY_NORMAL;
}

/* Who made a stream. */
struct m50_owner {
	kuid_t uid;
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

#define M50_CGROUP_SIZE		256

/**
 * struct m50_job_names - What people know a job by.
 * @kernel: The first of its kernels that has not finished.
 * @kernels: How many it has; 0 unless it is on the cores.
 * @model: As its client named it, or empty.
 * @op: That kernel, likewise.
 * @cgroup: The path of the cgroup in which its stream was made; or the end of that.
 */
struct m50_job_names {
	u32 kernel;
	u32 kernels;
	char model[M50_NAME_SIZE];
	char op[M50_NAME_SIZE];
	char cgroup[M50_CGROUP_SIZE];
};

/* Who asked for a job or a copy. */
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
 * enum m50_job_phase - How far a job is. It has started from %M50_JOB_RUNNING on.
 * @M50_JOB_QUEUED: It waits for the jobs before it, its fences, a penalty or a recovery.
 * @M50_JOB_COPY_IN: Its copies in are under way.
 * @M50_JOB_READY: It waits for cores.
 * @M50_JOB_SPM: It holds its cores, and its scratchpad block is being copied to them.
 * @M50_JOB_RUNNING: Its kernels are in the rings.
 * @M50_JOB_COPY_OUT: Its copies out are under way.
 * @M50_JOB_VERDICT: It is done with the chip, and waits for the jobs that it is linked to.
 */
enum m50_job_phase {
	M50_JOB_QUEUED,
	M50_JOB_COPY_IN,
	M50_JOB_READY,
	M50_JOB_SPM,
	M50_JOB_RUNNING,
	M50_JOB_COPY_OUT,
	M50_JOB_VERDICT,
};

/**
 * struct m50_result - What a stream remembers of a job.
 * @tag: The caller's name for it.
 * @submitted: When it was queued.
 * @started: When its last attempt first reached the hardware; 0 if it never did.
 * @ended: When it ended.
 * @status: 0 or a negative errno.
 * @cores: The cores that ran it.
 * @reruns: How often it was run again after a reset.
 */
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
 * struct m50_wait - A wait for one job of a stream.
 * @seqno: The job.
 * @deadline: When to give up. 0 only looks, and %KTIME_MAX never gives up.
 * @ack: Acknowledge @stream_error, so that later jobs run again.
 * @killable: Only a fatal signal ends the wait.
 * @while_open: The stream's destruction ends the wait too.
 * @result: Out: the job's result.
 * @stream_error: Out: the stream's latched error, if this job or an earlier one caused it.
 * @error_seqno: Out: the job that did.
 */
struct m50_wait {
	u64 seqno;
	ktime_t deadline;
	bool ack;
	bool killable;
	bool while_open;
	struct m50_result result;
	int stream_error;
	u64 error_seqno;
};

/**
 * struct m50_link_status - One side of a chip.
 * @state: That of its link.
 * @width: Lanes that work.
 * @leased: A lease has one of its chips, so linked jobs cannot use it.
 * @drops: How often it was found down after being up.
 * @retrains: How often this chip has trained it again.
 * @peer: The neighbour's PCI address, or empty.
 */
struct m50_link_status {
	enum drm_m50_link_state state;
	u32 width;
	bool leased;
	u64 drops;
	u64 retrains;
	char peer[24];
};

/**
 * struct m50_links_status - A chip's place among its neighbours.
 * @group: The number of its chain.
 * @position: Its place there, from 0 at the left.
 * @size: The chain's chips.
 * @side: By M50_SIDE_*.
 */
struct m50_links_status {
	u32 group;
	u32 position;
	u32 size;
	struct m50_link_status side[2];
};

/* The memories that buffers can have. */
enum m50_pool_id {
	M50_POOL_DDR,
	M50_POOL_SPM0,
	M50_POOL_SPM1,
	M50_POOLS
};

/**
 * struct m50_pool_status - One of those memories.
 * @start: Its chip address.
 * @size: Its bytes, with those that the driver keeps for itself.
 * @unit: A shared buffer takes a multiple of this.
 * @free: Bytes that no buffer has.
 * @largest: The largest shared buffer that would fit.
 */
struct m50_pool_status {
	u64 start;
	u64 size;
	u32 unit;
	u64 free;
	u64 largest;
};

/* What the eFuses would say, if their layout were known. */
struct m50_fuses {
	u64 ddr_size;
	u32 core_mask;
	bool ddr_size_assumed;
	bool core_mask_assumed;
};

/* The administrator's settings: see Documentation/sysfs.rst. */
struct m50_limits {
	u32 timeout_min_ms;
	u32 timeout_max_ms;
	u32 job_limit_ms;
	u32 backoff_limit_ms;
	u32 drain_ms;
	u32 drain_limit_ms;
	u32 user_memory_mib;
	bool learned;
};

/* Counters: see Documentation/sysfs.rst. */
struct m50_stats {
	u64 jobs;
	u64 hangs;
	u64 reruns;
	u64 cancelled;
	u64 dma_faults;
	u64 ipu_errors;
	u64 backoffs;
	u64 failed_resets;
	u64 interrupts;
	u64 idle_interrupts;
	u64 polled_completions;
	u64 direct_bytes;
	u64 staged_bytes;
};

#endif
