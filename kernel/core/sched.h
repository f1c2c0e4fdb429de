/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scheduler: streams of jobs, the cores and DMA channels that they share,
 * and the watchdog. It is plain logic that reaches the chip and the clock only
 * through &struct m50_sched_ops.
 *
 * One lock, m50_sched.lock, protects all of it, and is taken with interrupts
 * off. Nothing here allocates or sleeps under it, because fences wait for this
 * code. Functions need the lock held unless they say otherwise.
 *
 * No hold of the lock does work in proportion to the number of streams or copies.
 * What concerns many of them is done M50_BUDGET steps at a time, and a worker goes
 * on with the rest. A stream is never left half done, so a hold can exceed its
 * budget by one stream's queue.
 */
#ifndef M50_CORE_SCHED_H
#define M50_CORE_SCHED_H

#include <linux/dma-fence.h>
#include <linux/kref.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/sched.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

#include "gang.h"
#include "hw/hw.h"
#include "job.h"
#include "m50_accel.h"
#include "recover.h"

struct drm_m50_event;
struct m50_sched;

/* A core's rings hold at most two batches, all of one stream. */
#define M50_BATCH_JOBS		16
#define M50_BATCHES		2
#define M50_MAX_RERUNS		3
#define M50_MAX_DMA_FAULTS	3
/* How often a busy engine is looked at when no interrupt comes. */
#define M50_TICK_NS		(10 * NSEC_PER_MSEC)
#define M50_BACKOFF_USERS	16
/* A step is a look at one stream, job or copy, or the CPU's work on M50_STEP_BYTES. */
#define M50_BUDGET		256
#define M50_STEP_BYTES		1024
/* Each core and each channel can have a job to blame. */
#define M50_MAX_CULPRITS	(M50_CORES + M50_CHANNELS)

/**
 * struct m50_channel - A DMA channel in use.
 * @xfer: Its copy; NULL if that was failed while the channel could not be stopped.
 * @hold: The memory that it may touch.
 * @size: Its bytes.
 * @started: When it was started.
 * @poll_at: When to look at it next.
 */
struct m50_channel {
	struct m50_xfer *xfer;
	struct m50_hold *hold;
	u32 size;
	ktime_t started;
	ktime_t poll_at;
};

/**
 * struct m50_backoff - A record of recent hangs.
 * @strikes: Hangs not yet forgiven.
 * @last: When the latest was.
 * @period: How long it takes to forgive one, which is also the penalty.
 */
struct m50_backoff {
	unsigned int strikes;
	ktime_t last;
	u64 period;
};

/* Who made a stream. */
struct m50_owner {
	kuid_t uid;
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct m50_stream - An ordered queue of jobs.
 * @sched: Its scheduler.
 * @wake_link: In m50_sched.asleep or m50_sched.woken, under m50_sched.wake_lock.
 * @wait_link: In m50_sched.runnable or m50_sched.evicted, or empty.
 * @ticket: Its place among all that are runnable.
 * @jobs: Its unfinished jobs, oldest first.
 * @wq: Woken when one ends.
 * @owner: Who made it.
 * @id: Its id there.
 * @key: A number that no other stream has had.
 * @account: Where the time that it keeps cores busy adds up, in nanoseconds, or NULL.
 * @flags: M50_STREAM_* bits.
 * @timeout_us: Its time-out, as asked for.
 * @closed: User space has let go of it.
 * @submitted: Sequence number of the latest job.
 * @finished: That of the latest job to end.
 * @error: Its first unacknowledged error.
 * @error_seqno: The job that had it.
 * @backoff: Its hangs.
 * @cores: The cores that it holds.
 * @last_rung: The latest of its jobs in their rings; NULL if there is none.
 * @batches: The batches that those jobs form.
 * @pushed: Kernels pushed, modulo 2^32.
 * @pending: Kernels unfinished at the latest look.
 * @stalled: Its rings need a reset, and are no longer watched.
 * @moved: When they were last seen to advance.
 * @head_since: When the oldest job in them became that.
 * @poll_at: When to look at them next.
 * @history: Results, by sequence number modulo M50_HISTORY.
 */
struct m50_stream {
	struct m50_sched *sched;
	struct list_head wake_link;
	struct list_head wait_link;
	u64 ticket;
	struct list_head jobs;
	wait_queue_head_t wq;
	struct m50_owner owner;
	u32 id;
	u64 key;
	u64 *account;
	u32 flags;
	u64 timeout_us;
	bool closed;

	u64 submitted;
	u64 finished;
	int error;
	u64 error_seqno;
	struct m50_backoff backoff;

	u32 cores;
	struct m50_job *last_rung;
	unsigned int batches;
	u32 pushed;
	struct m50_pending pending;
	bool stalled;
	ktime_t moved;
	ktime_t head_since;
	ktime_t poll_at;

	struct m50_result history[M50_HISTORY];
};

/**
 * struct m50_sched_ops - The scheduler's view of the world. Most run under its lock.
 * @now: The time.
 * @arm: Call m50_watchdog_timer() no later than @when.
 * @ring_write: As m50_ring_write().
 * @ring_doorbell: As m50_ring_doorbell().
 * @ring_poll: As m50_ring_poll().
 * @dma_start: Start as much of @xfer, from m50_xfer.issued on, as one transfer
 *             can take. Returns the bytes, and as @cpu_bytes those that the CPU had to
 *             copy or to maintain its caches for.
 * @dma_poll: As m50_hdma_poll().
 * @dma_end: Let the CPU see what the finished transfer wrote. Returns as @cpu_bytes.
 * @set_load: As m50_ipu_set_load().
 * @irq_missed: Work ended, and no interrupt said so.
 * @fault: The chip needs recovery, for this M50_CAUSE_* bit.
 * @reap: Call m50_sched_reap() soon.
 * @link_width: As m50_ctc_width().
 * @tend_links: Have the link worker do m50_node.todo. Runs under m50_gang_lock alone.
 * @note: Pass on an event, which is about the work of @caller unless that is NULL.
 * @detail: How closely events are to time @job.
 * @wake: Call m50_sched_woken() soon. Runs in any context.
 * @defer: Call m50_sched_deferred() from a worker.
 */
struct m50_sched_ops {
	ktime_t (*now)(struct m50_sched *s);
	void (*arm)(struct m50_sched *s, ktime_t when);
	void (*ring_write)(struct m50_sched *s, u32 cores, const struct m50_kernel *kernels,
			   u32 count, bool irq);
	int (*ring_doorbell)(struct m50_sched *s, u32 cores);
	int (*ring_poll)(struct m50_sched *s, u32 cores, struct m50_pending *pending);
	u64 (*dma_start)(struct m50_sched *s, unsigned int chan, const struct m50_xfer *xfer,
			 u32 *cpu_bytes);
	int (*dma_poll)(struct m50_sched *s, unsigned int chan);
	u32 (*dma_end)(struct m50_sched *s, unsigned int chan);
	void (*set_load)(struct m50_sched *s, const u16 load[M50_CORES]);
	void (*irq_missed)(struct m50_sched *s);
	void (*fault)(struct m50_sched *s, u32 cause);
	void (*reap)(struct m50_sched *s);
	u32 (*link_width)(struct m50_sched *s, unsigned int side);
	void (*tend_links)(struct m50_sched *s);
	void (*note)(struct m50_sched *s, const struct drm_m50_event *event,
		     const struct m50_caller *caller);
	enum m50_detail (*detail)(struct m50_sched *s, const struct m50_job *job);
	void (*wake)(struct m50_sched *s);
	void (*defer)(struct m50_sched *s);
};

/**
 * enum m50_mode - What the scheduler may do.
 * @M50_MODE_RUN: Everything.
 * @M50_MODE_DRAIN: Finish started jobs, but start none.
 * @M50_MODE_HALT: Queue work, but leave the hardware to recovery.
 * @M50_MODE_DEAD: Refuse work, with m50_sched.dead_error.
 */
enum m50_mode {
	M50_MODE_RUN,
	M50_MODE_DRAIN,
	M50_MODE_HALT,
	M50_MODE_DEAD,
};

enum m50_engine {
	M50_ENGINE_IPU,
	M50_ENGINE_DMA,
	M50_ENGINES
};

/* The administrator's settings: see Documentation/sysfs.rst. */
struct m50_limits {
	u32 timeout_min_ms;
	u32 timeout_max_ms;
	u32 job_limit_ms;
	u32 backoff_limit_ms;
	u32 drain_ms;
	u32 drain_limit_ms;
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

/**
 * struct m50_load - The cores' busy time in the current period.
 * @began: When the period began; 0 while the chip is idle and its load written as 0.
 * @cores: The cores that are busy now.
 * @counted: Up to when @busy counts.
 * @busy: Nanoseconds, for each core.
 * @last: The values of the period before.
 */
struct m50_load {
	ktime_t began;
	u32 cores;
	ktime_t counted;
	u64 busy[M50_CORES];
	u16 last[M50_CORES];
};

/**
 * struct m50_usage - A core's busy time since probe.
 * @since: When it became busy, if it is.
 * @total: Nanoseconds before that.
 */
struct m50_usage {
	ktime_t since;
	u64 total;
};

/**
 * struct m50_sched - The scheduler of one chip.
 * @lock: Protects everything here, and the streams and jobs.
 * @ops: Its view of the world.
 * @mode: What it may do.
 * @dead_error: The errno of M50_MODE_DEAD.
 * @core_mask: The usable cores.
 * @generation: Rises when device memory is lost.
 * @stamp: The latest m50_mem.stamp.
 * @last_key: The latest m50_stream.key.
 * @wake_lock: Protects @asleep and @woken. It nests inside every other lock.
 * @asleep: The streams that are not in @woken.
 * @woken: Those that are to look at their oldest job again.
 * @deferred: A hold has run out of budget, and the worker has yet to go on.
 * @reset_wishes: Open streams without M50_STREAM_NO_AUTO_RESET.
 * @runnable: Streams that wait for cores, by the mask that they ask for, first come first.
 * @last_ticket: The latest m50_stream.ticket.
 * @evicted: Streams that were runnable when memory was lost.
 * @penalty_ends: When the first penalty that holds a job back ends.
 * @admitted: The jobs that are past M50_JOB_QUEUED.
 * @nr_admitted: How many there are.
 * @owner: The stream that holds each core.
 * @xfers: Copies under way, from the chip and to it.
 * @xfers_paused: Those that wait for the end of a recovery.
 * @xfers_faulted: Those that have caused it. On a dead chip, all that have yet to fail.
 * @channels: The DMA channels.
 * @channels_busy: Those in use.
 * @channels_done: Those of them that have finished, and wait for m50_xfer_collect().
 * @channels_stuck: Those of them that need a reset, and are no longer watched.
 * @misses: For each engine, completions in a row that came without an interrupt.
 * @load: Busy time for the firmware.
 * @usage: Busy time for monitors.
 * @users: The back-off that each user's new streams inherit.
 * @users.uid: The user.
 * @users.backoff: That of the user's latest stream to be held back.
 * @node: Its links.
 * @quarantine: Ended jobs that the IPU may still be running.
 * @dead: Holds to free.
 * @drain_wq: Woken as the chip drains.
 * @limits: Settings.
 * @stats: Counters.
 */
struct m50_sched {
	spinlock_t lock; /* see above */
	const struct m50_sched_ops *ops;
	enum m50_mode mode;
	int dead_error;
	u32 core_mask;
	u64 generation;
	u64 stamp;
	u64 last_key;

	spinlock_t wake_lock; /* see above */
	struct list_head asleep;
	struct list_head woken;
	bool deferred;
	unsigned int reset_wishes;

	struct list_head runnable[BIT(M50_CORES)];
	u64 last_ticket;
	struct list_head evicted;
	ktime_t penalty_ends;
	struct list_head admitted;
	unsigned int nr_admitted;
	struct m50_stream *owner[M50_CORES];

	struct list_head xfers[2];
	struct list_head xfers_paused[2];
	struct list_head xfers_faulted;
	struct m50_channel channels[M50_CHANNELS];
	unsigned long channels_busy;
	unsigned long channels_done;
	unsigned long channels_stuck;

	unsigned int misses[M50_ENGINES];
	struct m50_load load;
	struct m50_usage usage[M50_CORES];
	struct {
		kuid_t uid;
		struct m50_backoff backoff;
	} users[M50_BACKOFF_USERS];

	struct m50_node node;
	struct list_head quarantine;
	struct list_head dead;
	wait_queue_head_t drain_wq;
	struct m50_limits limits;
	struct m50_stats stats;
};

static inline ktime_t m50_sched_now(struct m50_sched *s)
{
	return s->ops->now(s);
}

/* Whether the scheduler may touch the hardware. */
static inline bool m50_sched_live(const struct m50_sched *s)
{
	return s->mode == M50_MODE_RUN || s->mode == M50_MODE_DRAIN;
}

static inline bool m50_mem_lost(const struct m50_sched *s, const struct m50_mem *mem)
{
	return mem->device && mem->generation != s->generation;
}

/* Whether memory has been lost under a job that still has to act on it. */
static inline bool m50_job_overtaken(const struct m50_job *job)
{
	return job->phase != M50_JOB_QUEUED && job->phase != M50_JOB_VERDICT &&
	       job->generation != job->stream->sched->generation;
}

static inline struct m50_job *m50_stream_head(struct m50_stream *stream)
{
	return list_first_entry_or_null(&stream->jobs, struct m50_job, link);
}

/* The stream whose jobs run on @core, but only for the lowest of its cores. */
static inline struct m50_stream *m50_sched_running(struct m50_sched *s, unsigned int core)
{
	struct m50_stream *stream = s->owner[core];

	if (!stream || !stream->last_rung || stream->stalled || __ffs(stream->cores) != core)
		return NULL;
	return stream;
}

/* sched.c */
void m50_sched_init(struct m50_sched *s, const struct m50_sched_ops *ops, u32 core_mask);
void m50_sched_run(struct m50_sched *s);
void m50_sched_defer(struct m50_sched *s);
void m50_sched_wake(struct m50_stream *stream);
void m50_sched_wake_all(struct m50_sched *s);
void m50_sched_catch_up(struct m50_sched *s);
void m50_sched_woken(struct m50_sched *s);
void m50_sched_deferred(struct m50_sched *s);
void m50_sched_reap(struct m50_sched *s);
void m50_hold_init(struct m50_hold *hold, void (*free)(struct m50_hold *hold));
void m50_hold_put(struct m50_hold *hold);
void m50_hold_put_locked(struct m50_sched *s, struct m50_hold *hold);

/* stream.c */
void m50_stream_attach(struct m50_sched *s, struct m50_stream *stream);
void m50_stream_close(struct m50_stream *stream);
void m50_stream_detach(struct m50_stream *stream);
u64 m50_stream_timeout_ns(const struct m50_stream *stream);
int m50_stream_accepts(const struct m50_stream *stream);
int m50_stream_submit(struct m50_stream *stream, struct m50_job *job);
void m50_stream_advance(struct m50_stream *stream);
void m50_stream_end_job(struct m50_stream *stream, struct m50_job *job, int status);
void m50_stream_cancel(struct m50_stream *stream);
void m50_stream_await(struct m50_stream *stream, u64 seqno);
int m50_stream_result(struct m50_stream *stream, struct drm_m50_wait *wait);

/* job.c */
void m50_job_set_phase(struct m50_job *job, enum m50_phase phase);
int m50_job_step(struct m50_job *job);
bool m50_job_can_follow(struct m50_job *job);
void m50_job_copy(struct m50_job *job, const struct m50_copy *copy, bool to_chip);
void m50_job_release_deps(struct m50_job *job);

/* dispatch.c */
void m50_dispatch(struct m50_sched *s);
void m50_dispatch_enqueue(struct m50_stream *stream);
void m50_dispatch_start(struct m50_stream *stream);
void m50_dispatch_retire(struct m50_stream *stream, ktime_t now);
void m50_dispatch_release(struct m50_stream *stream);

/* xfer.c */
void m50_xfer_queue(struct m50_sched *s, struct m50_xfer *xfer);
void m50_xfer_cut_short(struct m50_xfer *xfer);
void m50_xfer_issue(struct m50_sched *s);
void m50_xfer_collect(struct m50_sched *s);
void m50_xfer_fault(struct m50_sched *s, unsigned int chan);
void m50_xfer_channels_stopped(struct m50_sched *s);
void m50_xfer_resume(struct m50_sched *s);
void m50_xfer_fail_all(struct m50_sched *s);

/* watchdog.c */
void m50_watchdog_irq(struct m50_sched *s);
void m50_watchdog_timer(struct m50_sched *s);
void m50_watchdog_last_look(struct m50_sched *s);
void m50_watchdog_arm(struct m50_sched *s);
void m50_watchdog_no_irqs(struct m50_sched *s);
bool m50_watchdog_polling(const struct m50_sched *s);
ktime_t m50_watchdog_next_look(struct m50_sched *s, enum m50_engine engine, ktime_t since,
			       ktime_t now);

/* load.c */
void m50_load_start(struct m50_stream *stream, ktime_t now);
void m50_load_stop(struct m50_stream *stream, ktime_t now);
u64 m50_load_core_ns(struct m50_sched *s, unsigned int core);
u64 m50_load_account_ns(struct m50_sched *s, const u64 *account);
ktime_t m50_load_due(const struct m50_load *load);
void m50_load_close_period(struct m50_load *load, ktime_t now, u16 value[M50_CORES]);

/* backoff.c */
void m50_backoff_strike(struct m50_stream *stream, ktime_t now);
void m50_backoff_inherit(struct m50_stream *stream);
ktime_t m50_backoff_until(const struct m50_stream *stream);

/* replay.c */
void m50_sched_fault(struct m50_sched *s, u32 cause);
void m50_sched_drain(struct m50_sched *s);
bool m50_sched_drained(struct m50_sched *s);
bool m50_sched_cut_is_costly(struct m50_sched *s);
void m50_sched_halt(struct m50_sched *s);
unsigned int m50_sched_culprits(struct m50_sched *s, struct m50_job *jobs[M50_MAX_CULPRITS]);
void m50_replay_stream(struct m50_stream *stream);
struct m50_stream *m50_sched_refuses_reset(struct m50_sched *s);
void m50_sched_resume(struct m50_sched *s, bool memory_lost);
void m50_sched_fail(struct m50_sched *s, int error, bool memory_lost);
void m50_sched_release_quarantine(struct m50_sched *s);

#endif
