// SPDX-License-Identifier: GPL-2.0-only
/* However much work there is, one hold of the lock does a bounded part, and none is lost. */

#include "core/sched/wake.h"
#include "fake.h"

#define STREAMS		48
#define DEPTH		32
#define JOBS		(STREAMS * DEPTH)

static void expect_all_ended(struct fake *f, unsigned int count, int status)
{
	unsigned int found = 0;
	struct fake_job *job;

	list_for_each_entry(job, &f->jobs, link)
		found += job->status == status;
	KUNIT_EXPECT_EQ(f->test, found, count);
	KUNIT_EXPECT_LE(f->test, f->longest.jobs, 2 * (M50_BUDGET + DEPTH));
}

/* Fills many streams with jobs of no kernels, which all wait for @fence. */
static void queue_behind(struct fake *f, struct dma_fence *fence, u32 flags)
{
	struct m50_stream *stream = NULL;
	unsigned int i;

	for (i = 0; i < JOBS; i++) {
		struct fake_job *job = fake_job(f, 0);

		if (i % DEPTH == 0)
			stream = fake_stream_of(f, 0, flags);
		fake_job_after(job, fence);
		fake_submit(stream, job);
	}
}

static void one_fence_releases_many_jobs(struct kunit *test)
{
	struct fake *f = test->priv;

	queue_behind(f, &fake_queue(fake_stream(f), 0x1)->fence, 0);
	fake_finish(f, 0x1, 1);
	expect_all_ended(f, JOBS + 1, 0);
}

static void hang_cancels_many_jobs(struct kunit *test)
{
	struct fake *f = test->priv;

	queue_behind(f, &fake_queue(fake_stream(f), 0x1)->fence, 0);
	fake_pass(f, FAKE_TIMEOUT);
	fake_reset(f, false);
	expect_all_ended(f, JOBS, -ECANCELED);
}

static void drain_cancels_many_fail_fast_jobs(struct kunit *test)
{
	struct fake *f = test->priv;

	queue_behind(f, &fake_queue(fake_stream(f), 0x1)->fence, M50_STREAM_FAIL_FAST);
	fake_drain(f);
	expect_all_ended(f, JOBS, -ECANCELED);
}

static void failed_chip_ends_many_jobs(struct kunit *test)
{
	struct fake *f = test->priv;
	unsigned int i;

	queue_behind(f, &fake_queue(fake_stream(f), 0x1)->fence, 0);
	for (i = 0; i < M50_BUDGET; i++)
		fake_queue_copies(fake_stream(f), 1, 0, 1);
	fake_fail(f, -EIO);
	expect_all_ended(f, JOBS + M50_BUDGET + 1, -EIO);
}

static void fence_wakes_only_its_own_waiters(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *quick = fake_queue(fake_stream(f), 0x2), *waiter = fake_job(f, 0);

	queue_behind(f, &fake_queue(fake_stream(f), 0x1)->fence, 0);
	fake_job_after(waiter, &quick->fence);
	fake_submit(fake_stream(f), waiter);

	f->worker_held = true;
	fake_finish(f, 0x2, 1);
	KUNIT_EXPECT_EQ(test, waiter->status, 0);
	KUNIT_EXPECT_FALSE(test, f->deferred);
}

static void storm_of_wakes_goes_to_the_worker(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int i;

	f->worker_held = true;
	for (i = 0; i < M50_BUDGET; i++) {
		fake_lock(f);
		m50_wake_stream(stream);
		fake_unlock(f);
		if (!i)
			KUNIT_EXPECT_FALSE(test, f->deferred);
	}
	KUNIT_EXPECT_TRUE(test, f->deferred);
}

/* The worker has not reached these streams when the chip runs again. */
static void no_job_goes_on_from_lost_memory(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *ready, *copying_in, *copying_out;

	queue_behind(f, &fake_queue(fake_stream(f), 0x1)->fence, 0);
	copying_out = fake_queue_copies(fake_stream(f), 0, 1, 100 * FAKE_TRANSFER);
	fake_finish(f, 0x2, 1);
	fake_queue(fake_stream(f), 0x2);
	ready = fake_queue_copies(fake_stream(f), 1, 0, 10);
	fake_dma_finish(f);
	copying_in = fake_queue_copies(fake_stream(f), 2, 0, 10);
	fake_dma_finish(f);

	f->worker_held = true;
	fake_reset(f, true);
	fake_settle(f);
	KUNIT_EXPECT_TRUE(test, f->deferred);
	KUNIT_EXPECT_EQ(test, ready->runs, 0);

	f->worker_held = false;
	fake_irq(f);
	fake_settle(f);
	expect_all_ended(f, JOBS + 5, 0);
	KUNIT_EXPECT_EQ(test, ready->bytes_in, 20);
	KUNIT_EXPECT_EQ(test, copying_in->bytes_in, 30);
	KUNIT_EXPECT_EQ(test, copying_out->runs, 2);
}

static void cache_maintenance_is_spread_over_holds(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job;

	f->transfer_cpu_bytes = M50_BUDGET * M50_STEP_BYTES;
	job = fake_queue_copies(fake_stream(f), 1, 1, 20 * FAKE_TRANSFER);
	KUNIT_EXPECT_EQ(test, job->in_dma, M50_CHANNELS_EACH_WAY);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_LE(test, f->longest.cpu_bytes, 2 * f->transfer_cpu_bytes);
}

static struct kunit_case m50_budget_cases[] = {
	KUNIT_CASE(one_fence_releases_many_jobs),
	KUNIT_CASE(hang_cancels_many_jobs),
	KUNIT_CASE(drain_cancels_many_fail_fast_jobs),
	KUNIT_CASE(failed_chip_ends_many_jobs),
	KUNIT_CASE(fence_wakes_only_its_own_waiters),
	KUNIT_CASE(storm_of_wakes_goes_to_the_worker),
	KUNIT_CASE(no_job_goes_on_from_lost_memory),
	KUNIT_CASE(cache_maintenance_is_spread_over_holds),
	{}
};

static struct kunit_suite m50_budget_suite = {
	.name = "m50_budget",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_budget_cases,
};

kunit_test_suite(m50_budget_suite);
