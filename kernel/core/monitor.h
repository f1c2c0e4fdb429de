/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_MONITOR_H
#define M50_CORE_MONITOR_H

#include <linux/time64.h>

#include "base/types.h"
#include "hw/dump.h"
#include "hw/ring.h"
#include "m50_events.h"

/* One for each core and each channel would do; the rest is for jobs behind those. */
#define M50_EVIDENCE_JOBS	64
#define M50_EVIDENCE_NAMES	4

struct m50_device;
struct m50_monitor;

/**
 * struct m50_job_snapshot - What is kept of a job for the log and the coredump.
 * @owner: Who made its stream.
 * @stream: The stream's id.
 * @seqno: The job's number there.
 * @tag: Its tag.
 * @phase: How far it was.
 * @guilty: It hung.
 * @dma_fault: Its copy timed out or aborted.
 * @cores: The cores that it had.
 * @reruns: How often it had been cut off before.
 * @nr_kernels: Its kernels.
 * @kernels_done: Those that every tile had finished.
 * @kernel: The first of the others.
 * @timeout_ns: Its stream's time-out.
 * @still_ns: How long its rings had stood still.
 */
struct m50_job_snapshot {
	struct m50_owner owner;
	u32 stream;
	u64 seqno;
	u64 tag;
	enum m50_job_phase phase;
	bool guilty;
	bool dma_fault;
	u32 cores;
	u32 reruns;
	u32 nr_kernels;
	u32 kernels_done;
	struct m50_kernel kernel;
	u64 timeout_ns;
	u64 still_ns;
};

/**
 * struct m50_evidence - A fault, as it was before the reset.
 * @time: When, in CLOCK_REALTIME.
 * @causes: M50_CAUSE_* bits.
 * @reset_count: Recoveries until then.
 * @generation: That of device memory.
 * @memory_lost: Device memory is gone already, whatever the recovery will do.
 * @has_registers: The chip answered.
 * @registers: What it said, for m50_dump_print().
 * @nr_jobs: Jobs that had reached the hardware. The first of them are in @jobs.
 * @jobs: Those to blame come first.
 * @names: Those of the first few.
 */
struct m50_evidence {
	struct timespec64 time;
	u32 causes;
	u64 reset_count;
	u64 generation;
	bool memory_lost;
	bool has_registers;
	struct m50_hw_dump registers;
	unsigned int nr_jobs;
	struct m50_job_snapshot jobs[M50_EVIDENCE_JOBS];
	struct m50_job_names names[M50_EVIDENCE_NAMES];
};

/**
 * struct m50_change - A change of a chip's state.
 * @outcome: With %M50_STATE_RESETTING, only the state and the causes are known.
 * @reset_count: As it is after this.
 * @culprit: The job to blame; its seqno is 0 if there is none.
 * @names: Its names.
 * @refused: No reset was tried.
 * @refuser: The process that asked for that; pid 0 for the administrator.
 */
struct m50_change {
	struct m50_outcome outcome;
	u64 reset_count;
	struct m50_job_snapshot culprit;
	struct m50_job_names names;
	bool refused;
	struct m50_owner refuser;
};

/**
 * struct m50_monitor_ops - What the core tells a monitor.
 * @changed: The state has changed.
 * @faulted: Work has stopped for a fault, and nothing is reset yet.
 * @event: An event, about the work of @caller or, if that is NULL, the whole chip.
 * @detail: Asks how closely events are to time the jobs of @caller.
 *
 * All are called with interrupts off, one at a time, and must not call the core. The last
 * two are called only between m50_monitor_want_events() and m50_monitor_unwant_events().
 */
struct m50_monitor_ops {
	void (*changed)(struct m50_monitor *monitor, const struct m50_change *change);
	void (*faulted)(struct m50_monitor *monitor, const struct m50_evidence *evidence);
	void (*event)(struct m50_monitor *monitor, const struct drm_m50_event *event,
		      const struct m50_caller *caller);
	enum m50_detail (*detail)(struct m50_monitor *monitor, const struct m50_caller *caller);
};

/**
 * struct m50_monitor - To be embedded in a monitor's own state.
 * @ops: Its callbacks.
 */
struct m50_monitor {
	const struct m50_monitor_ops *ops;
};

void m50_monitor_attach(struct m50_device *mdev, struct m50_monitor *monitor);
void m50_monitor_mute(struct m50_device *mdev);
struct m50_monitor *m50_monitor_of(struct m50_device *mdev);
void m50_monitor_want_events(void);
void m50_monitor_unwant_events(void);

#endif
