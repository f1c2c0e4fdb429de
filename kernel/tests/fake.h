/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A scheduler on a fake chip, whose clock, tiles and channels move only when a
 * test moves them. Whatever the test does, the fake fails it if the scheduler
 * breaks one of its standing rules: see fake_require().
 *
 * All functions take the chip's lock themselves.
 */
#ifndef M50_TESTS_FAKE_H
#define M50_TESTS_FAKE_H

#include <linux/sizes.h>

#include <kunit/test.h>

#include "core/link/lease.h"
#include "core/link/linked.h"
#include "core/recovery/jobs.h"
#include "core/recovery/rerun.h"
#include "core/sched/backoff.h"
#include "core/sched/cores.h"
#include "core/sched/deps.h"
#include "core/sched/drain.h"
#include "core/sched/learn.h"
#include "core/sched/phase.h"
#include "core/sched/sched.h"
#include "core/sched/share.h"
#include "core/sched/stream.h"
#include "core/sched/watchdog.h"

#define FAKE_MS			((s64)NSEC_PER_MSEC)
#define FAKE_TIMEOUT		(100 * FAKE_MS)
/* The most that one transfer takes. */
#define FAKE_TRANSFER		SZ_4K
#define FAKE_USES		3
#define FAKE_COPIES		4
#define FAKE_RING		(M50_RING_ROOM + 1)
#define FAKE_FIRST_OUT		M50_CHANNELS_EACH_WAY
#define FAKE_RW			(M50_ACCESS_READ | M50_ACCESS_WRITE)

/* A job, and what the chip and its owner have seen of it. */
struct fake_job {
	struct m50_job job;
	struct fake *fake;
	struct list_head link;
	struct m50_use uses[FAKE_USES];
	struct m50_copy copies[FAKE_COPIES];
	struct m50_kernel kernel;
	struct m50_guest guest;
	struct dma_fence *dep;
	struct dma_fence fence;
	struct dma_fence_cb ended;
	bool unhurried;		/* its owner does not go on to wait for the stream */

	int status;		/* of its fence; -EINPROGRESS until that signals */
	unsigned int runs;	/* times that it was put into the rings */
	unsigned int in_rings;	/* its kernels that tiles have yet to finish */
	unsigned int in_dma;	/* its transfers on channels */
	bool computed;		/* all tiles finished its latest run */
	bool interrupts;
	bool freed;
	u64 bytes_in;
	u64 bytes_out;
	s64 takes;		/* for fake_load.c, which adds that to *busy */
	s64 *busy;
};

struct fake_stream {
	struct m50_stream stream;
	struct m50_account account;
	u64 ended;
};

/* The counts are of kernels, since the last reset. */
struct fake_core {
	struct fake_job *ring[FAKE_RING];
	u32 written;
	u32 rung;
	u32 done[M50_TILES];
};

struct fake_channel {
	struct fake_job *job;
	u64 chip;
	u64 size;
	int result;
};

struct fake_sysdma {
	bool busy;		/* not yet seen to end or stop */
	int result;
	int stop_error;
	unsigned int started;
	unsigned int lost;	/* times that the operator was told */
};

/* What was done in one hold of the chip's lock. */
struct fake_hold {
	unsigned int jobs;
	u64 cpu_bytes;
};

struct fake {
	struct m50_base base;
	struct m50_dma dma;
	struct m50_sched sched;
	struct m50_links links;
	struct m50_lessons *lessons;
	u64 codes;
	struct kunit *test;
	struct list_head jobs;
	spinlock_t fence_lock; /* of all fences */
	const char *broken_rule;

	ktime_t now;
	ktime_t timer;
	struct fake_core cores[M50_CORES];
	struct fake_channel channels[M50_CHANNELS];
	struct fake_sysdma sysdma;
	int doorbell_error;
	int poll_error;
	u32 right_width;
	u32 transfer_cpu_bytes;
	bool worker_held;

	u32 causes;
	unsigned int doorbells;
	unsigned int missed_irqs;
	unsigned int load_writes;
	u16 load[M50_CORES];
	struct fake_hold hold;
	struct fake_hold longest;
	bool wake;
	bool deferred;
	bool reap;
	bool tend;
};

/* fake_chip.c */
int fake_init(struct kunit *test);
void fake_exit(struct kunit *test);
void fake_require(struct fake *f, bool holds, const char *rule);
void fake_lock(struct fake *f) __acquires(&f->base.lock.spin);
void fake_unlock(struct fake *f) __releases(&f->base.lock.spin);
u32 fake_pending(struct fake *f, unsigned int core, unsigned int tile);
void fake_tile(struct fake *f, unsigned int core, unsigned int tile, u32 kernels);
void fake_tiles(struct fake *f, u32 cores, u32 kernels);
void fake_irq(struct fake *f);
void fake_finish(struct fake *f, u32 cores, u32 kernels);
void fake_dma_end(struct fake *f, unsigned int chan, int result);
void fake_dma_finish(struct fake *f);
void fake_sysdma_end(struct fake *f, int result);
void fake_pass(struct fake *f, s64 ns);
void fake_settle(struct fake *f);
void fake_drain(struct fake *f);
void fake_reset(struct fake *f, bool memory_lost);
void fake_fail(struct fake *f, int error);

/* fake_client.c */
struct m50_stream *fake_stream_of(struct fake *f, uid_t uid, u32 flags);
struct m50_stream *fake_stream(struct fake *f);
u64 fake_new_code(struct fake *f);
struct m50_contents *fake_mem(struct fake *f, bool device);
struct fake_job *fake_job(struct fake *f, u32 kernels);
struct fake_job *fake_opaque_job(struct fake *f, s64 deadline_ns);
void fake_job_uses(struct fake_job *job, struct m50_contents *mem, u32 access);
void fake_job_copies(struct fake_job *job, u32 in, u32 out, u64 size);
void fake_job_after(struct fake_job *job, struct dma_fence *fence);
int fake_try_submit(struct m50_stream *stream, struct fake_job *job);
struct fake_job *fake_submit(struct m50_stream *stream, struct fake_job *job);
struct fake_job *fake_queue(struct m50_stream *stream, u32 cores);
struct fake_job *fake_queue_using(struct m50_stream *stream, struct m50_contents *mem, u32 access);
struct fake_job *fake_queue_copies(struct m50_stream *stream, u32 in, u32 out, u64 size);
void fake_close(struct m50_stream *stream);
void fake_cancel(struct m50_stream *stream);
int fake_result(struct m50_stream *stream, u64 seqno, u32 flags, struct m50_wait *wait);
void fake_ack(struct m50_stream *stream);
void fake_expect_hang_in(struct fake *f, s64 ns);

/* For a case that is run with the seeds 1 to @seeds. */
static inline const void *fake_next_seed(const void *previous, char *name, unsigned long seeds)
{
	unsigned long seed = (unsigned long)previous + 1;

	snprintf(name, KUNIT_PARAM_DESC_SIZE, "seed %lu", seed);
	return seed <= seeds ? (const void *)seed : NULL;
}

static inline struct fake *to_fake(struct m50_sched *s)
{
	return container_of(s, struct fake, sched);
}

#endif
