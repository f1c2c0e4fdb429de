// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded random sequences of submissions, progress, faults and resets. The fake
 * checks its standing rules at every step, among them that each job ends once and
 * in order. At the end, no job may be left, nor have failed without a reason.
 */

#include <linux/prandom.h>

#include "fake.h"

#define SEEDS		10
#define STEPS		1500
#define STREAMS		4

struct walk {
	struct fake *f;
	struct rnd_state rnd;
	struct m50_stream *streams[STREAMS];
	struct m50_contents *state[STREAMS];
	struct fake_job *latest;
	bool faults;
};

static u32 below(struct walk *w, u32 limit)
{
	return prandom_u32_state(&w->rnd) % limit;
}

static bool one_in(struct walk *w, u32 count)
{
	return !below(w, count);
}

static void walk_submit(struct walk *w, unsigned int n)
{
	struct m50_stream *stream = w->streams[n];
	struct fake_job *job = fake_job(w->f, one_in(w, 50) ? 600 : below(w, 4));
	int ret;

	if (one_in(w, 3))
		job->job.core_mask = below(w, 4) & w->f->sched.core_mask;
	if (one_in(w, 4)) {
		u32 in = below(w, 3), out = below(w, 3);

		fake_job_copies(job, in, out, 1 + below(w, 10 * FAKE_TRANSFER));
	}
	if (job->job.nr_kernels && one_in(w, 10))
		job->job.spm.size = 1;
	if (one_in(w, 4))
		fake_job_uses(job, w->state[n], one_in(w, 2) ? FAKE_RW : M50_ACCESS_READ);
	if (w->latest && one_in(w, 12))
		fake_job_after(job, &w->latest->fence);
	job->job.awaited = one_in(w, 4);
	job->unhurried = job->job.nr_kernels % 2;

	ret = fake_try_submit(stream, job);
	if (!ret)
		w->latest = job;
	else if (ret != -ENOSPC)
		KUNIT_EXPECT_NE(w->f->test, w->f->base.mode, M50_MODE_RUN);
}

static void walk_progress(struct walk *w)
{
	struct fake *f = w->f;
	unsigned int i;

	for (i = 0; i < M50_CORES * M50_TILES; i++)
		fake_tile(f, i / M50_TILES, i % M50_TILES, one_in(w, 8) ? 600 : below(w, 4));
	for (i = 0; i < M50_CHANNELS; i++) {
		if (!one_in(w, 4))
			fake_dma_end(f, i, 0);
	}
	if (!one_in(w, 4))
		fake_irq(f);
}

/* Memory that was lost is replaced, as its owner would. */
static void walk_reset(struct walk *w, bool memory_lost)
{
	unsigned int n;

	fake_reset(w->f, memory_lost);
	for (n = 0; n < STREAMS && memory_lost; n++)
		w->state[n] = fake_mem(w->f, true);
}

static void walk_fault(struct walk *w, unsigned int n)
{
	struct fake *f = w->f;

	switch (below(w, 8)) {
	case 0:
		fake_pass(f, 2 * FAKE_TIMEOUT);
		break;
	case 1:
		fake_dma_end(f, one_in(w, 2) ? 0 : FAKE_FIRST_OUT, -EIO);
		break;
	case 2:
		f->doorbell_error = one_in(w, 2) ? -EIO : -ENODEV;
		break;
	case 3:
		f->poll_error = one_in(w, 2) ? -EIO : -ENODEV;
		break;
	case 4:
		fake_drain(f);
		break;
	case 5:
		fake_fail(f, -EIO);
		break;
	default:
		fake_cancel(w->streams[n]);
	}
}

static void walk_step(struct walk *w)
{
	unsigned int n = below(w, STREAMS), roll = below(w, 100);

	if (w->f->base.mode != M50_MODE_RUN && one_in(w, 5))
		walk_reset(w, one_in(w, 4));
	else if (roll < 25)
		walk_submit(w, n);
	else if (roll < 65)
		walk_progress(w);
	else if (roll < 75)
		fake_pass(w->f, below(w, FAKE_MS));
	else if (roll < 97)
		fake_ack(w->streams[n]);
	else if (w->faults)
		walk_fault(w, n);
}

static void walk_check_job(struct walk *w, struct fake_job *job)
{
	struct kunit *test = w->f->test;
	bool stateful = job->job.nr_uses && job->uses[0].access == FAKE_RW;

	KUNIT_ASSERT_TRUE(test, job->freed);
	KUNIT_EXPECT_LE(test, job->runs, stateful ? 1 : 1 + M50_MAX_RERUNS);
	KUNIT_EXPECT_LE(test, job->runs, 1 + job->job.result.reruns);
	if (job->job.guilty)
		KUNIT_EXPECT_TRUE(test, job->status == -ETIMEDOUT || job->status == -EIO);
	else if (job->status == -ETIMEDOUT)
		KUNIT_EXPECT_EQ(test, job->job.request.faults, M50_MAX_DMA_FAULTS);
	if (job->status == -ESTALE)
		KUNIT_EXPECT_TRUE(test, m50_contents_lost(&w->f->base, job->uses[0].contents));
	if (!w->faults) {
		KUNIT_EXPECT_EQ(test, job->status, 0);
		KUNIT_EXPECT_EQ(test, job->runs, !!job->job.nr_kernels);
	}
}

static void walk(struct kunit *test, bool faults)
{
	struct walk w = { .f = test->priv, .faults = faults };
	unsigned long seed = (unsigned long)test->param_value;
	unsigned int i, succeeded = 0;
	struct fake_job *job;

	prandom_seed_state(&w.rnd, seed);
	w.f->sched.core_mask = seed % 5 ? 0x3 : 0x2;
	w.f->sched.limits.backoff_limit_ms = 5;
	for (i = 0; i < STREAMS; i++) {
		w.streams[i] = fake_stream_of(w.f, i, i ? 0 : M50_STREAM_FAIL_FAST);
		w.state[i] = fake_mem(w.f, true);
	}

	for (i = 0; i < STEPS; i++)
		walk_step(&w);

	if (faults) {
		walk_reset(&w, false);
		fake_pass(w.f, 5 * FAKE_MS);
	}
	fake_settle(w.f);
	KUNIT_EXPECT_EQ(test, w.f->causes, 0);
	list_for_each_entry(job, &w.f->jobs, link) {
		walk_check_job(&w, job);
		succeeded += !job->status;
	}
	KUNIT_EXPECT_GT(test, succeeded, STEPS / 50);
}

static void healthy_chip_runs_each_job_once(struct kunit *test)
{
	walk(test, false);
}

static void faulty_chip_ends_each_job_once(struct kunit *test)
{
	walk(test, true);
}

static const void *next_seed(const void *previous, char *name)
{
	return fake_next_seed(previous, name, SEEDS);
}

static struct kunit_case m50_random_cases[] = {
	KUNIT_CASE_PARAM(healthy_chip_runs_each_job_once, next_seed),
	KUNIT_CASE_PARAM(faulty_chip_ends_each_job_once, next_seed),
	{}
};

static struct kunit_suite m50_random_suite = {
	.name = "m50_random",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_random_cases,
};

kunit_test_suite(m50_random_suite);
