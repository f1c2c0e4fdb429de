/* SPDX-License-Identifier: GPL-2.0-only */
/* Clients that keep the fake chip busy, with jobs that take time. */
#ifndef M50_TESTS_FAKE_LOAD_H
#define M50_TESTS_FAKE_LOAD_H

#include <linux/prandom.h>

#include "fake.h"

#define FAKE_WORKERS	24
#define FAKE_HANGS	(3600 * NSEC_PER_SEC)

/* A stream that runs the same code again and again. A test may change the first group. */
struct fake_worker {
	s64 takes;		/* or FAKE_HANGS */
	s64 jitter;		/* a job takes up to this much longer */
	s64 pause;		/* between the end of a job and the next submission */
	u32 cores;
	unsigned int depth;	/* jobs that it keeps queued; with 0 it submits none */
	u64 code;

	struct m50_stream *stream;
	u64 seen;
	ktime_t submit_at;
	s64 busy;		/* of the jobs that succeeded, added up over the cores */
	s64 worst;		/* from a job's submission or its predecessor's end, to its own */
	ktime_t last_end;
	unsigned int done, timeouts, errors;
};

struct fake_load {
	struct fake *f;
	struct rnd_state random;
	struct fake_worker workers[FAKE_WORKERS];
	unsigned int count;
	struct fake_job *running[M50_CORES];
	ktime_t ends[M50_CORES];
};

struct fake_load *fake_load(struct fake *f, u64 seed);
u32 fake_load_below(struct fake_load *load, u32 limit);
struct fake_worker *fake_worker(struct fake_load *load, uid_t uid, u32 flags, s64 takes, u32 cores,
				unsigned int depth);
void fake_load_run(struct fake_load *load, s64 ns);
void fake_load_forget(struct fake_load *load);

#endif
