/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_STATUS_H
#define M50_CORE_STATUS_H

#include "base/types.h"
#include "hw/types.h"

#define M50_SENSOR_PERIOD_MS	1000

/* Bytes that m50_status_block() reads in one hold of the lock. */
#define M50_BLOCK_STEP		64

struct m50_device;

/**
 * struct m50_properties - What never changes after probe.
 * @fuses: The chip's memory size and cores.
 * @features: M50_FEATURE_* bits.
 * @memory_total: Bytes of device memory that buffers can have.
 * @irq_vectors: MSI vectors in use.
 */
struct m50_properties {
	struct m50_fuses fuses;
	u64 features;
	u64 memory_total;
	unsigned int irq_vectors;
};

/**
 * struct m50_job_status - A job that is on the cores, or hung there.
 * @time: When this was so, in CLOCK_REALTIME.
 * @owner: Who made its stream.
 * @pid: That process in the PID namespace of whoever asks; 0 if it is not there.
 * @closed: Its client is gone.
 * @stream: The stream's id.
 * @seqno: The job's number there; 0 if there is no such job.
 * @still_ns: For how long it has not been seen to advance.
 * @timeout_ns: For how long it may stand still.
 * @names: Its names.
 */
struct m50_job_status {
	ktime_t time;
	struct m50_owner owner;
	pid_t pid;
	bool closed;
	u32 stream;
	u64 seqno;
	u64 still_ns;
	u64 timeout_ns;
	struct m50_job_names names;
};

/**
 * struct m50_status - A chip, as it was at one moment.
 * @state: What it can do.
 * @live: Jobs can still run, so @ring_bar and @load are valid.
 * @polling: The interrupts of the IPU or of host DMA do not arrive.
 * @sysdma_polling: Those of system DMA do not.
 * @sysdma_off: System DMA is out of use.
 * @ring_bar: The BAR through which the rings are written.
 * @load: For each core, the value that the firmware was last given.
 * @busy_ns: For each core, its busy time since probe.
 * @generation: Rises when device memory is lost.
 * @reset_count: Recoveries that left it ready, not counting the one at probe.
 * @last: The outcome of the latest recovery, which may be that one.
 * @reset_error: Why a rung last failed, or NULL.
 * @auto_reset: Who decides on resets.
 * @limits: Settings.
 * @stats: Counters.
 * @resets: For each M50_CAUSE_* bit, its recoveries that left the chip ready.
 * @admitted_jobs: Jobs that are past %M50_JOB_QUEUED.
 * @busy_channels: A bit for each DMA channel in use.
 * @stuck_channels: Those of them that need a reset.
 * @longest_hold_ns: See m50_device_time_lock().
 */
struct m50_status {
	enum drm_m50_state state;
	bool live;
	bool polling;
	bool sysdma_polling;
	bool sysdma_off;
	unsigned int ring_bar;
	u16 load[M50_CORES];
	u64 busy_ns[M50_CORES];
	u64 generation;
	u64 reset_count;
	struct m50_outcome last;
	const char *reset_error;
	enum m50_auto_reset auto_reset;
	struct m50_limits limits;
	struct m50_stats stats;
	u64 resets[M50_NR_CAUSES];
	unsigned int admitted_jobs;
	unsigned long busy_channels;
	unsigned long stuck_channels;
	s64 longest_hold_ns;
};

const struct m50_properties *m50_status_properties(struct m50_device *mdev);
void m50_status_get(struct m50_device *mdev, struct m50_status *status);
void m50_status_running(struct m50_device *mdev, unsigned int core, struct m50_job_status *job);
void m50_status_last_hang(struct m50_device *mdev, struct m50_job_status *job);
s64 m50_status_generation(struct m50_device *mdev);
unsigned int m50_status_clients(struct m50_device *mdev);
bool m50_status_drained(struct m50_device *mdev);
void m50_status_check_bus(struct m50_device *mdev);
u64 m50_status_memory_used(struct m50_device *mdev);
int m50_status_temperature(struct m50_device *mdev, long *value);
void m50_status_routes(struct m50_device *mdev, u32 *first, u32 *kept);
int m50_status_block(struct m50_device *mdev, enum m50_block block, u32 offset, void *to);
int m50_status_check_links(struct m50_device *mdev, bool settle);
void m50_status_links(struct m50_device *mdev, struct m50_links_status *status);

#endif
