/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface layer: what user space and the rest of the kernel see. */
#ifndef M50_DRV_H
#define M50_DRV_H

#include <linux/kfifo.h>

#include <drm/drm_drv.h>
#include <drm/drm_ioctl.h>

#include "core/device.h"
#include "m50_events.h"

#define M50_NR_IOCTLS		(DRM_M50_EVENTS + 1)
#define M50_REPORT_EVENTS	16
/* One for each core and each channel would do; the rest is for jobs behind those. */
#define M50_DUMP_JOBS		64
/* Room for the names of all causes. */
#define M50_CAUSES_SIZE		80
#define M50_NR_CAUSES		(ilog2(M50_CAUSE_REMOVED) + 1)
/* Room for a process name of which every byte is escaped. */
#define M50_OWNER_NAME_SIZE	(4 * TASK_COMM_LEN)

/**
 * struct m50_job_note - What is kept of a job for the log and the coredump.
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
struct m50_job_note {
	struct m50_owner owner;
	u32 stream;
	u64 seqno;
	u64 tag;
	enum m50_phase phase;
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
 * @has_registers: The chip answered.
 * @registers: What it said.
 * @nr_jobs: Jobs that had reached the hardware. The first of them are in @jobs.
 * @jobs: Those to blame come first.
 */
struct m50_evidence {
	struct timespec64 time;
	u32 causes;
	u64 reset_count;
	u64 generation;
	bool has_registers;
	struct m50_hw_dump registers;
	unsigned int nr_jobs;
	struct m50_job_note jobs[M50_DUMP_JOBS];
};

/**
 * struct m50_event - A change of state, to be published.
 * @outcome: With M50_STATE_RESETTING, only the state and the causes are known.
 * @reset_count: As it is after this.
 * @culprit: The job to blame; its seqno is 0 if there is none.
 * @refused: No reset was tried.
 * @refuser: The process that asked for that; pid 0 for the administrator.
 */
struct m50_event {
	struct m50_outcome outcome;
	u64 reset_count;
	struct m50_job_note culprit;
	bool refused;
	struct m50_owner refuser;
};

/**
 * struct m50_report - Carries news from recovery, which must not wait for memory,
 *                     to a worker that may. The scheduler's lock protects it.
 * @work: The worker.
 * @next: What is known so far of the recovery under way.
 * @events: Not yet published. If they come too fast, the oldest are dropped.
 * @has_evidence: @evidence belongs to the worker.
 * @evidence: For a coredump.
 */
struct m50_report {
	struct work_struct work;
	struct m50_event next;
	DECLARE_KFIFO(events, struct m50_event, M50_REPORT_EVENTS);
	bool has_evidence;
	struct m50_evidence evidence;
};

/**
 * struct m50_hang - A job that hung.
 * @time: When work had stopped because of it, in CLOCK_REALTIME.
 * @owner: Who made its stream.
 * @stream: The stream's id.
 * @seqno: The job's number there; 0 if there is no such job.
 */
struct m50_hang {
	ktime_t time;
	struct m50_owner owner;
	u32 stream;
	u64 seqno;
};

/**
 * struct m50_history - A chip's past. The scheduler's lock protects it.
 * @resets: For each M50_CAUSE_* bit, its recoveries that left the chip ready.
 * @hang: The latest hang.
 */
struct m50_history {
	u64 resets[M50_NR_CAUSES];
	struct m50_hang hang;
};

/* A chip, with the state of its interfaces. */
struct m50_accel {
	struct m50_device mdev;
	struct m50_report report;
	struct list_head recorders;
	struct m50_history history;
};

static inline struct m50_accel *to_m50_accel(struct m50_device *mdev)
{
	return container_of(mdev, struct m50_accel, mdev);
}

/* drv.c */
extern const struct drm_driver m50_drm_driver;
extern const struct file_operations m50_fops;

/* ioctl.c */
extern const struct drm_ioctl_desc m50_ioctls[M50_NR_IOCTLS];

/* submit.c */
int m50_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file);

/* events.c */
int m50_events_get(void);
void m50_events_put(void);
void m50_events_noted(struct m50_device *mdev, const struct drm_m50_event *event,
		      const struct m50_caller *caller);
enum m50_detail m50_events_detail(struct m50_device *mdev, const struct m50_job *job);
int m50_ioctl_events(struct drm_device *drm, void *data, struct drm_file *file);
void m50_events_close(struct m50_client *client);

/* linked.c */
int m50_ioctl_submit_linked(struct drm_device *drm, void *data, struct drm_file *file);

/* ctc_sysfs.c */
extern const struct attribute_group m50_ctc_group;

/* sysfs.c */
extern const struct attribute_group *m50_sysfs_groups[];

/* fdinfo.c */
void m50_fdinfo_show(struct drm_printer *p, struct drm_file *file);

/* history.c */
extern const struct attribute_group m50_resets_group;
extern const struct attribute_group m50_hang_group;
void m50_history_faulted(struct m50_device *mdev);
void m50_history_ended(struct m50_device *mdev, const struct m50_outcome *outcome);

/* hwmon.c */
int m50_hwmon_register(struct m50_device *mdev);

/* report.c */
const char *m50_state_name(enum drm_m50_state state);
const char *m50_rung_name(enum drm_m50_rung rung);
const char *m50_causes_name(u32 causes, char buf[M50_CAUSES_SIZE]);
const char *m50_owner_name(const struct m50_owner *owner, char buf[M50_OWNER_NAME_SIZE]);
void m50_report_start(struct m50_accel *accel);
void m50_report_stop(struct m50_accel *accel);

/* coredump.c */
void m50_coredump_find_culprit(struct m50_sched *s, struct m50_job_note *note);
void m50_coredump_collect(struct m50_device *mdev, const struct m50_hw_dump *registers,
			  struct m50_evidence *evidence);
void m50_coredump_publish(struct m50_device *mdev, const struct m50_evidence *evidence);

#endif
