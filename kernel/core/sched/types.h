/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects that the files of the scheduler share. */
#ifndef M50_CORE_SCHED_TYPES_H
#define M50_CORE_SCHED_TYPES_H

#include <linux/dma-fence.h>
#include <linux/kref.h>
#include <linux/wait.h>

#include "core/base/base.h"
#include "core/base/poll.h"
#include "core/mem/contents.h"
#include "core/mem/dma.h"
#include "line.h"
#include "progress.h"

/* A core's rings hold at most two batches, all of one stream. */
#define M50_BATCH_JOBS		16
#define M50_BATCHES		2
/* A batch of several jobs is expected to take at most this long. */
#define M50_BATCH_US		4000
/* The expected time of code that has never finished. */
#define M50_UNKNOWN_US		U32_MAX
/* The values of m50_job.core_mask. */
#define M50_MASKS		BIT(M50_CORES)

/* It shares the rings with no other job. */
#define M50_JOB_ALONE		BIT(0)
/* It is never rerun once it has started. */
#define M50_JOB_ONCE		BIT(1)
/* Whoever times it is to time each of its kernels. */
#define M50_JOB_TIME_KERNELS	BIT(2)
/* Jobs on other chips may be waiting for it, so no penalty holds it back. */
#define M50_JOB_EXPECTED	BIT(3)
/* Those of a job whose accesses are unknown. */
#define M50_JOB_OPAQUE		(M50_JOB_ALONE | M50_JOB_ONCE)

struct m50_client;
struct m50_job;
struct m50_lessons;
struct m50_sched;

/* A buffer that a job names, with its M50_ACCESS_* bits. */
struct m50_use {
	struct m50_contents *contents;
	u32 access;
};

/**
 * struct m50_job_hooks - How a job that depends on other chips has its say.
 * @may_advance: Asked before each step of a job that has not started. Returns 0; the
 *               error that it is to end with; or, only in %M50_JOB_READY, -EINPROGRESS
 *               if it must not wait for cores yet.
 * @may_ring: Asked when it holds its cores. If this returns true, it rings at once.
 * @may_cancel: Asked before a job that has not started is cancelled.
 * @hung: Stands in for its stream's time-out. The rings were read after @before.
 * @off_cores: It has finished its kernels, or a reset or an error is taking its cores.
 * @settle: It is done with the chip, with @status. Returns the status that it is to end
 *          with, or -EINPROGRESS.
 * @ended: It ends, which on a dead chip it does without @settle.
 *
 * All run under the chip's lock. One that says "not yet" later calls m50_wake_stream().
 */
struct m50_job_hooks {
	int (*may_advance)(struct m50_job *job);
	bool (*may_ring)(struct m50_job *job);
	bool (*may_cancel)(struct m50_job *job);
	bool (*hung)(struct m50_job *job, ktime_t before);
	void (*off_cores)(struct m50_job *job);
	int (*settle)(struct m50_job *job, int status);
	void (*ended)(struct m50_job *job, int status);
};

/* The answer of a job's @hook, or @otherwise for the ordinary job that has none. */
#define m50_job_hook(job, hook, otherwise, ...) ({				\
	struct m50_job *job__ = (job);						\
	job__->hooks ? job__->hooks->hook(job__, ##__VA_ARGS__) : (otherwise);	\
})

/**
 * struct m50_job - Copies in, kernels and copies out.
 * @ref: The job's lifetime, and with it that of its buffers.
 * @link: In its stream until it ends; then in m50_sched.quarantine, if stuck.
 * @stream: Its stream.
 * @seqno: Its number there.
 * @caller: Who submitted it.
 * @flags: M50_JOB_* bits.
 * @uses: Its buffers.
 * @copies: The copies in, then the copies out.
 * @kernels: Its kernels.
 * @deps: Fences to wait for.
 * @nr_uses: Length of @uses.
 * @nr_in: Copies before its kernels.
 * @nr_snapshots: The last of those, which go to the host.
 * @nr_out: Copies out.
 * @nr_kernels: Length of @kernels.
 * @nr_deps: Length of @deps.
 * @spm: Its scratchpad block, if the size is not 0.
 * @core_mask: The cores it asks for; 0 for any one.
 * @needs: If not 0, its accesses are unknown, and it can run only in this generation.
 * @deadline_us: If not 0, this is its time-out, and its progress does not extend it.
 * @code: A hash of which kernels it runs. Jobs with the same one are expected to be alike.
 * @fence: Signalled at its end, or NULL.
 * @hooks: Its hooks, or NULL.
 * @hook_data: Belongs to them.
 * @awaited: Someone waits for it, so it interrupts even in mid-batch.
 * @phase: How far it is. Only phase.c changes this.
 * @admitted_link: In m50_sched.admitted, while it is past %M50_JOB_QUEUED.
 * @generation: That of device memory when it got there.
 * @error: If set, it ends with this as soon as the hardware lets go of it.
 * @next_copy: Index of the next copy.
 * @next_dep: Index of the first fence not yet seen signalled.
 * @spm_left: Cores that still need @spm.
 * @expected_us: How long it is likely to take, or %M50_UNKNOWN_US.
 * @learned_us: The time-out that its earlier runs suggest, or 0.
 * @mark: The mark behind its last kernel: see &struct m50_progress.
 * @irq: Its last kernel interrupts.
 * @irq_due: That has happened, on the one tile that does it.
 * @ends_batch: It is the last of its batch.
 * @given_up: Its owner has declared that it hangs.
 * @in_the_way: It is abandoned, and others have been waiting for it.
 * @guilty: It hung.
 * @dep_armed: @dep_cb has been added to fence @next_dep.
 * @dep_cb: The callback.
 * @detail: How closely this attempt is timed.
 * @kernels_timed: Its kernels that have had their events.
 * @timed_at: When the last of those was.
 * @request: Its current copy.
 * @result: Filled in as it goes.
 */
struct m50_job {
	struct m50_lazy_ref ref;
	struct list_head link;
	struct m50_stream *stream;
	u64 seqno;
	struct m50_caller caller;
	u32 flags;

	struct m50_use *uses;
	struct m50_copy *copies;
	struct m50_kernel *kernels;
	struct dma_fence **deps;
	u32 nr_uses;
	u32 nr_in;
	u32 nr_snapshots;
	u32 nr_out;
	u32 nr_kernels;
	u32 nr_deps;
	struct m50_copy spm;
	u32 core_mask;
	u64 needs;
	u64 deadline_us;
	u64 code;
	struct dma_fence *fence;
	const struct m50_job_hooks *hooks;
	void *hook_data;
	bool awaited;

	enum m50_job_phase phase;
	struct list_head admitted_link;
	u64 generation;
	int error;
	u32 next_copy;
	u32 next_dep;
	u32 spm_left;
	u32 expected_us;
	u64 learned_us;
	u32 mark;
	bool irq;
	bool irq_due;
	bool ends_batch;
	bool given_up;
	bool in_the_way;
	bool guilty;
	bool dep_armed;
	struct dma_fence_cb dep_cb;
	enum m50_detail detail;
	u32 kernels_timed;
	ktime_t timed_at;
	struct m50_dma_request request;
	struct m50_result result;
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

/**
 * struct m50_share - A user's streams of one priority.
 * @priority: Which.
 * @used: The time that they have held cores, weighted by that.
 * @turns: For each mask, its place in m50_sched.lines.
 * @lines: For each mask, its streams that wait.
 * @waiters: How many do.
 * @clock: The m50_turn.used up to which its streams have been served.
 * @left: When it gave cores back to other waiters, unless it has waited again; else 0.
 * @returns_soon: It last did so within %M50_SHARE_KEEP_NS.
 */
struct m50_share {
	enum m50_priority priority;
	u64 used;
	struct m50_turn turns[M50_MASKS];
	struct rb_root_cached lines[M50_MASKS];
	unsigned int waiters;
	u64 clock;
	ktime_t left;
	bool returns_soon;
};

/**
 * struct m50_user - A uid within one cgroup: who is given time, and charged with hangs.
 * @link: In m50_sched.users.
 * @uid: The uid.
 * @cgroup: The cgroup's id.
 * @refs: Its streams and device buffers. The scheduler knows nothing of this and the next.
 * @memory: The DDR that they take.
 * @shares: For each priority.
 * @backoff: The hangs of all its streams.
 * @inherited: What a new stream begins with, which would otherwise escape a penalty.
 * @working: Its streams that wait for cores or hold them, and have no penalty of their own.
 * @worked: When one of those last gave cores back.
 */
struct m50_user {
	struct list_head link;
	kuid_t uid;
	u64 cgroup;
	unsigned int refs;
	u64 memory;
	struct m50_share shares[M50_PRIORITIES];
	struct m50_backoff backoff;
	struct m50_backoff inherited;
	unsigned int working;
	ktime_t worked;
};

/**
 * struct m50_account - What the scheduler knows of a client.
 * @lessons: How its kernels behave.
 * @busy_ns: The time that its jobs have kept cores busy.
 * @second: The second, on the scheduler's clock, in which they last gave cores back.
 * @recent_ns: Their busy time in that second, and in the one before.
 * @closed: It is gone.
 */
struct m50_account {
	struct m50_lessons *lessons;
	u64 busy_ns;
	u64 second;
	u64 recent_ns[2];
	bool closed;
};

/**
 * struct m50_stream - An ordered queue of jobs.
 * @kref: Its id has a reference, and so has each of its jobs and waiters.
 * @client: Its client, of which the scheduler knows nothing.
 * @process: The process that made it, likewise; and so on down to @hung_names.
 * @cgroup: As in &struct m50_job_names.
 * @hung_seqno: Its latest job to hang on the cores, or 0.
 * @hung_names: That job's names.
 * @fence_context: That of its jobs' fences.
 * @waited_ns: How soon the job of the latest wait ended. A hint, so it has no lock.
 * @sched: Its scheduler.
 * @wake_link: In m50_sched.asleep or m50_sched.woken, under m50_sched.wake_lock.
 * @user: Its user.
 * @share: Which of that user's shares.
 * @turn: Its place in m50_share.lines, with the time that it has held cores.
 * @mask: Which line that is.
 * @working: It counts in m50_user.working.
 * @jobs: Its unfinished jobs, oldest first.
 * @wq: Woken when one ends.
 * @owner: Who made it.
 * @id: Its id there.
 * @key: A number that no other stream has had.
 * @account: Its client's.
 * @flags: M50_STREAM_* bits.
 * @timeout_us: Its time-out, as asked for.
 * @closed: Its client has let go of it.
 * @submitted: Sequence number of the latest job.
 * @finished: That of the latest job to end.
 * @urged: What @submitted was when somebody last began to wait for a job.
 * @error: Its first unacknowledged error.
 * @error_seqno: The job that had it.
 * @backoff: Its hangs.
 * @learned_us: The m50_job.learned_us of the latest job to finish.
 * @cores: The cores that it holds.
 * @passed: It got them ahead of a two-core job that waits.
 * @charged: Up to when @turn counts the time that it has held them.
 * @last_in_rings: The latest of its jobs in their rings; NULL if there is none.
 * @batches: The batches that those jobs form.
 * @progress: How far they are.
 * @stalled: Its rings need a reset, and are no longer watched.
 * @moved: When they were last seen to advance.
 * @head_since: When the oldest job in them became that; until then, when it got its cores.
 * @longest_still: The longest that they have stood still since.
 * @poll_at: When to look at them next.
 * @history: Results, by sequence number modulo %M50_HISTORY.
 */
struct m50_stream {
	struct kref kref;
	struct m50_client *client;
	struct pid *process;
	char cgroup[M50_CGROUP_SIZE];
	u64 hung_seqno;
	struct m50_job_names hung_names;
	u64 fence_context;
	s64 waited_ns;

	struct m50_sched *sched;
	struct list_head wake_link;
	struct m50_user *user;
	struct m50_share *share;
	struct m50_turn turn;
	u32 mask;
	bool working;
	struct list_head jobs;
	wait_queue_head_t wq;
	struct m50_owner owner;
	u32 id;
	u64 key;
	struct m50_account *account;
	u32 flags;
	u64 timeout_us;
	bool closed;

	u64 submitted;
	u64 finished;
	u64 urged;
	int error;
	u64 error_seqno;
	struct m50_backoff backoff;
	u64 learned_us;

	u32 cores;
	bool passed;
	ktime_t charged;
	struct m50_job *last_in_rings;
	unsigned int batches;
	struct m50_progress progress;
	bool stalled;
	ktime_t moved;
	ktime_t head_since;
	s64 longest_still;
	ktime_t poll_at;

	struct m50_result history[M50_HISTORY];
};

/**
 * struct m50_sched_ops - The IPU, and the layers above. Most run under the chip's lock.
 * @ring_write: As m50_ring_write().
 * @ring_doorbell: As m50_ring_doorbell().
 * @ring_poll: As m50_ring_poll().
 * @set_load: As m50_ipu_set_load().
 * @irq_missed: Work ended, and no interrupt said so.
 * @fault: The chip needs recovery, for these M50_CAUSE_* bits.
 * @overtaken: Memory has been lost under the oldest job of @stream. Rewind or fail it.
 * @detail: How closely events are to time the jobs of @caller.
 * @wake: Call m50_sched_woken() soon. Runs in any context.
 */
struct m50_sched_ops {
	void (*ring_write)(struct m50_sched *s, u32 cores, const struct m50_kernel *kernels,
			   u32 count, bool irq);
	int (*ring_doorbell)(struct m50_sched *s, u32 cores);
	int (*ring_poll)(struct m50_sched *s, u32 cores, struct m50_pending *pending);
	void (*set_load)(struct m50_sched *s, const u16 load[M50_CORES]);
	void (*irq_missed)(struct m50_sched *s);
	void (*fault)(struct m50_sched *s, u32 causes);
	void (*overtaken)(struct m50_stream *stream);
	enum m50_detail (*detail)(struct m50_sched *s, const struct m50_caller *caller);
	void (*wake)(struct m50_sched *s);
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
 * @base: The chip, whose lock protects all here, and the streams and jobs.
 * @dma: Its channels.
 * @ops: Its view of the world.
 * @core_mask: The usable cores.
 * @limits: Settings.
 * @stamp: The latest m50_contents.stamp.
 * @last_key: The latest m50_stream.key.
 * @wake_lock: Protects @asleep and @woken instead. It nests inside every other lock.
 * @asleep: The streams that are not in @woken.
 * @woken: Those that are to look at their oldest job again.
 * @wakes: Calls of m50_sched_woken() lately.
 * @wakes_since: When that count began.
 * @auto_reset: The administrator's choice of who decides on resets.
 * @reset_wishes: Open streams without %M50_STREAM_NO_AUTO_RESET.
 * @users: All that have streams or buffers, or had some lately.
 * @lines: For each mask, the shares that have a stream waiting for it.
 * @waiters: How many streams wait for cores.
 * @clock: The m50_share.used up to which shares have been served.
 * @last_ticket: The latest m50_turn.ticket.
 * @wanted: The cores that were waited for at the latest dispatch.
 * @dispatch_at: When a waiter may get a core that it could not have then.
 * @keeper: The share for which each idle core is kept, or NULL.
 * @owner: The stream that holds each core.
 * @admitted: The jobs that are past %M50_JOB_QUEUED.
 * @nr_admitted: How many there are.
 * @quarantine: Ended jobs that the IPU may still be running.
 * @poll: Whether the IPU's interrupts arrive.
 * @load: Busy time for the firmware.
 * @usage: Busy time for monitors.
 * @penalty_ends: When the first job that a penalty holds back may go.
 * @drain_wq: Woken as the chip drains.
 */
struct m50_sched {
	struct m50_base *base;
	struct m50_dma *dma;
	const struct m50_sched_ops *ops;
	u32 core_mask;
	struct m50_limits limits;
	u64 stamp;
	u64 last_key;

	spinlock_t wake_lock; /* see above */
	struct list_head asleep;
	struct list_head woken;

	unsigned int wakes;
	ktime_t wakes_since;
	enum m50_auto_reset auto_reset;
	unsigned int reset_wishes;

	struct list_head users;
	struct rb_root_cached lines[M50_MASKS];
	unsigned int waiters;
	u64 clock;
	u64 last_ticket;
	u32 wanted;
	ktime_t dispatch_at;
	struct m50_share *keeper[M50_CORES];
	struct m50_stream *owner[M50_CORES];

	struct list_head admitted;
	unsigned int nr_admitted;
	struct list_head quarantine;

	struct m50_poll poll;
	struct m50_load load;
	struct m50_usage usage[M50_CORES];
	ktime_t penalty_ends;
	wait_queue_head_t drain_wq;
};

static inline ktime_t m50_sched_now(struct m50_sched *s)
{
	return m50_base_now(s->base);
}

static inline struct m50_job *m50_stream_head(const struct m50_stream *stream)
{
	return list_empty(&stream->jobs) ? NULL :
					   list_first_entry(&stream->jobs, struct m50_job, link);
}

static inline bool m50_stream_learns(const struct m50_stream *stream)
{
	return (stream->flags & M50_STREAM_LEARNED_TIMEOUT) ||
	       (stream->sched->limits.learned && !(stream->flags & M50_STREAM_FIXED_TIMEOUT));
}

/* How long the stream's rings may stand still, or could for its latest job. */
static inline u64 m50_stream_timeout_ns(const struct m50_stream *stream)
{
	const struct m50_limits *limits = &stream->sched->limits;
	const struct m50_job *job = m50_stream_head(stream);
	u64 us = job && job->deadline_us ? job->deadline_us : stream->timeout_us;
	bool running = job && job->phase == M50_JOB_RUNNING;

	if (m50_stream_learns(stream))
		us = min_not_zero(us, running ? job->learned_us : stream->learned_us);
	if (running && job->in_the_way)
		us = 0;
	return clamp(us, (u64)limits->timeout_min_ms * USEC_PER_MSEC,
		     (u64)limits->timeout_max_ms * USEC_PER_MSEC) * NSEC_PER_USEC;
}

/* Whether the stream's client is gone, and nobody holds the fence of a job that has started. */
static inline bool m50_stream_abandoned(const struct m50_stream *stream)
{
	const struct m50_job *job;

	if (!stream->account->closed)
		return false;

	list_for_each_entry(job, &stream->jobs, link) {
		if (job->phase < M50_JOB_RUNNING)
			break;
		if (job->fence && kref_read(&job->fence->refcount) > 1)
			return false;
	}
	return true;
}

/* Of a job in the rings, the kernels that every tile had finished at the latest look. */
static inline u32 m50_job_kernels_done(const struct m50_job *job)
{
	return job->nr_kernels -
	       min(job->nr_kernels, m50_progress_left(&job->stream->progress, job->mark));
}

/* Of such a job, the kernel that it is at. */
static inline u32 m50_job_kernel_at(const struct m50_job *job)
{
	return min(m50_job_kernels_done(job), job->nr_kernels - 1);
}

#endif
