// SPDX-License-Identifier: GPL-2.0-only
/* Jobs whose client is gone. */

#include "fake.h"

#define LONG_TIMEOUT	(20 * NSEC_PER_SEC)

static struct fake_job *orphan(struct fake *f, u32 cores)
{
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job;

	stream->timeout_us = LONG_TIMEOUT / NSEC_PER_USEC;
	job = fake_queue(stream, cores);
	fake_close(stream);
	stream->account->closed = true;
	return job;
}

static void reset_drops_them(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *dropped = orphan(f, 0), *awaited = orphan(f, 0);

	dma_fence_get(&awaited->fence);
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, dropped->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, dropped->runs, 1);
	KUNIT_EXPECT_EQ(test, awaited->runs, 2);
	KUNIT_EXPECT_EQ(test, f->base.stats.reruns, 1);
}

static void drain_does_not_wait_for_them(struct kunit *test)
{
	struct fake *f = test->priv;

	orphan(f, 0)->job.flags |= M50_JOB_ONCE;
	guard(m50_lock)(&f->base.lock);
	KUNIT_EXPECT_EQ(test, m50_rerun_harm(&f->sched), M50_HARM_NONE);
}

static void they_have_the_floor_while_others_wait(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = orphan(f, 0x3), *next = fake_queue(fake_stream(f), 0);

	fake_expect_hang_in(f, f->sched.limits.timeout_min_ms * FAKE_MS);
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, job->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, next->runs, 1);
	KUNIT_EXPECT_EQ(test, next->job.stream->user->backoff.strikes, 0);
}

static void they_have_their_own_time_out_while_nobody_waits(struct kunit *test)
{
	struct fake *f = test->priv;

	orphan(f, 0x1);
	fake_queue(fake_stream(f), 0);
	fake_finish(f, 0x2, 1);
	fake_expect_hang_in(f, LONG_TIMEOUT);
}

static void they_are_not_cut_short_if_no_reset_would_follow(struct kunit *test)
{
	struct fake *f = test->priv;

	f->sched.auto_reset = M50_AUTO_RESET_NEVER;
	orphan(f, 0x3);
	fake_queue(fake_stream(f), 0);
	fake_expect_hang_in(f, LONG_TIMEOUT);
}

static void a_held_fence_keeps_the_time_out(struct kunit *test)
{
	struct fake *f = test->priv;

	dma_fence_get(&orphan(f, 0x3)->fence);
	fake_queue(fake_stream(f), 0);
	fake_expect_hang_in(f, LONG_TIMEOUT);
}

static struct kunit_case m50_abandoned_cases[] = {
	KUNIT_CASE(reset_drops_them),
	KUNIT_CASE(drain_does_not_wait_for_them),
	KUNIT_CASE(they_have_the_floor_while_others_wait),
	KUNIT_CASE(they_have_their_own_time_out_while_nobody_waits),
	KUNIT_CASE(they_are_not_cut_short_if_no_reset_would_follow),
	KUNIT_CASE(a_held_fence_keeps_the_time_out),
	{}
};

static struct kunit_suite m50_abandoned_suite = {
	.name = "m50_abandoned",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_abandoned_cases,
};

kunit_test_suite(m50_abandoned_suite);
