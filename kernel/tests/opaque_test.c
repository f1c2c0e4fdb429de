// SPDX-License-Identifier: GPL-2.0-only
/* Jobs whose accesses are unknown, their deadlines, and the division of the scratchpads. */

#include "fake.h"

static struct fake_job *queue_opaque(struct fake *f, s64 deadline_ns)
{
	return fake_submit(fake_stream(f), fake_opaque_job(f, deadline_ns));
}

static void one_that_started_is_cancelled_and_one_that_waited_runs(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *started = queue_opaque(f, FAKE_TIMEOUT), *waited;

	fake_queue(fake_stream(f), 0x2);
	waited = queue_opaque(f, FAKE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, waited->runs, 0);

	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, started->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, started->runs, 1);
	KUNIT_EXPECT_EQ(test, waited->status, 0);
}

static void none_starts_after_memory_was_lost(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *late = fake_opaque_job(f, FAKE_TIMEOUT), *ready, *queued;

	fake_queue(fake_stream(f), 0x3);
	ready = queue_opaque(f, FAKE_TIMEOUT);
	fake_drain(f);
	queued = queue_opaque(f, FAKE_TIMEOUT);
	fake_reset(f, true);
	fake_submit(fake_stream(f), late);
	fake_settle(f);

	KUNIT_EXPECT_EQ(test, ready->status, -ESTALE);
	KUNIT_EXPECT_EQ(test, queued->status, -ESTALE);
	KUNIT_EXPECT_EQ(test, late->status, -ESTALE);
	KUNIT_EXPECT_EQ(test, ready->runs + queued->runs + late->runs, 0);
}

static void progress_does_not_extend_a_deadline(struct kunit *test)
{
	struct fake *f = test->priv;

	queue_opaque(f, 3 * FAKE_TIMEOUT);
	fake_pass(f, 2 * FAKE_TIMEOUT);
	fake_tiles(f, 0x1, 1);
	fake_expect_hang_in(f, FAKE_TIMEOUT);
}

static void deadline_is_at_least_the_floor(struct kunit *test)
{
	struct fake *f = test->priv;

	f->sched.limits.timeout_min_ms = 30;
	queue_opaque(f, NSEC_PER_USEC);
	fake_expect_hang_in(f, 30 * FAKE_MS);
}

static void cap_limits_only_the_stand_still(struct kunit *test)
{
	struct fake *f = test->priv;

	f->sched.limits.timeout_max_ms = 200;
	queue_opaque(f, 100 * FAKE_TIMEOUT);
	fake_pass(f, 199 * FAKE_MS);
	fake_finish(f, 0x1, 1);
	fake_expect_hang_in(f, 200 * FAKE_MS);
}

static void give_up(struct fake *f, const struct m50_client *client)
{
	fake_lock(f);
	m50_watchdog_give_up(&f->sched, client);
	m50_sched_run(&f->sched);
	fake_unlock(f);
}

static void giving_up_blames_only_that_clients_unfinished_job(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *theirs = queue_opaque(f, FAKE_TIMEOUT), *job;
	struct m50_stream *stream = fake_stream(f);
	/* The scheduler only compares the pointer. */
	struct m50_client *client = (void *)stream;

	stream->client = client;
	job = fake_submit(stream, fake_opaque_job(f, FAKE_TIMEOUT));
	fake_tiles(f, 0x2, 2);
	give_up(f, client);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->causes, 0);

	job = fake_submit(stream, fake_opaque_job(f, FAKE_TIMEOUT));
	give_up(f, client);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_HANG);
	KUNIT_EXPECT_TRUE(test, job->job.guilty);
	KUNIT_EXPECT_FALSE(test, theirs->job.guilty);
}

static struct fake_job *queue_with_block(struct fake *f, u32 cores, u32 size)
{
	struct fake_job *job = fake_job(f, 1);

	job->job.core_mask = cores;
	job->job.spm.size = size;
	return fake_submit(fake_stream(f), job);
}

static void block_never_reaches_a_buffer_in_the_scratchpad(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job;

	f->base.spm[1].taken = M50_SPM_SIZE - 64;
	job = queue_with_block(f, 0x3, 65);
	KUNIT_EXPECT_EQ(test, job->status, -ENOMEM);
	KUNIT_EXPECT_EQ(test, job->bytes_in + job->in_dma, 0);

	job = queue_with_block(f, 0x3, 64);
	KUNIT_EXPECT_EQ(test, f->base.spm[1].block, 64);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->base.spm[0].block + f->base.spm[1].block, 0);
}

static struct kunit_case m50_opaque_cases[] = {
	KUNIT_CASE(one_that_started_is_cancelled_and_one_that_waited_runs),
	KUNIT_CASE(none_starts_after_memory_was_lost),
	KUNIT_CASE(progress_does_not_extend_a_deadline),
	KUNIT_CASE(deadline_is_at_least_the_floor),
	KUNIT_CASE(cap_limits_only_the_stand_still),
	KUNIT_CASE(giving_up_blames_only_that_clients_unfinished_job),
	KUNIT_CASE(block_never_reaches_a_buffer_in_the_scratchpad),
	{}
};

static struct kunit_suite m50_opaque_suite = {
	.name = "m50_opaque",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_opaque_cases,
};

kunit_test_suite(m50_opaque_suite);
