// SPDX-License-Identifier: GPL-2.0-only
/* Who gets the cores, in what batches, and when a job has left them. */

#include "fake.h"
#include "hw/chip.h"

static void two_streams_get_a_core_each(struct kunit *test)
{
	struct fake *f = test->priv;

	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->job.result.cores, 0x1);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->job.result.cores, 0x2);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->runs, 0);
}

static void fused_off_core_gets_nothing(struct kunit *test)
{
	struct fake *f = test->priv;

	f->sched.core_mask = 0x2;
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->job.result.cores, 0x2);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->runs, 0);
}

static void job_ends_with_its_last_tile(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int last, tile;

	for (last = 0; last < M50_CORES * M50_TILES; last++) {
		struct fake_job *job = fake_queue(stream, 0x3);

		for (tile = 0; tile < M50_CORES * M50_TILES; tile++)
			fake_tile(f, tile / M50_TILES, tile % M50_TILES, tile != last);
		fake_irq(f);
		KUNIT_EXPECT_EQ(test, job->status, -EINPROGRESS);
		fake_finish(f, 0x3, 1);
		KUNIT_EXPECT_EQ(test, job->status, 0);
	}
}

static void rings_hold_two_bounded_batches(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int i;

	fake_queue(fake_stream(f), 0x3);
	for (i = 0; i < 4 * M50_BATCH_JOBS; i++)
		fake_queue(stream, 0);
	fake_finish(f, 0x3, 1);
	KUNIT_EXPECT_EQ(test, fake_pending(f, 0, 0), M50_BATCHES * M50_BATCH_JOBS);

	fake_finish(f, 0x1, M50_BATCH_JOBS - 1);
	KUNIT_EXPECT_EQ(test, fake_pending(f, 0, 0), M50_BATCH_JOBS + 1);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, fake_pending(f, 0, 0), M50_BATCHES * M50_BATCH_JOBS);
	KUNIT_EXPECT_EQ(test, f->doorbells, 4);
}

static struct fake_job *queue_unhurried(struct m50_stream *stream, bool awaited)
{
	struct fake_job *job = fake_job(to_fake(stream->sched), 1);

	job->unhurried = true;
	job->job.awaited = awaited;
	return fake_submit(stream, job);
}

static void second_batch_waits_until_it_is_full(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int i;

	for (i = 0; i < M50_BATCH_JOBS; i++) {
		queue_unhurried(stream, false);
		KUNIT_EXPECT_EQ(test, fake_pending(f, 0, 0), 1);
	}
	queue_unhurried(stream, false);
	KUNIT_EXPECT_EQ(test, fake_pending(f, 0, 0), 1 + M50_BATCH_JOBS);
	KUNIT_EXPECT_EQ(test, f->doorbells, 2);
}

static void part_of_a_batch_starts_for_a_waiter_or_idle_rings(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job;

	queue_unhurried(stream, false);
	job = queue_unhurried(stream, false);
	KUNIT_EXPECT_EQ(test, job->runs, 0);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, job->runs, 1);

	KUNIT_EXPECT_EQ(test, queue_unhurried(stream, true)->runs, 1);
	fake_finish(f, 0x1, 1);

	/* A waiter submits no more, whichever job it waits for. */
	job = queue_unhurried(stream, false);
	KUNIT_EXPECT_EQ(test, job->runs, 0);
	fake_lock(f);
	m50_sched_await(stream, job->job.seqno - 1);
	m50_sched_run(&f->sched);
	fake_unlock(f);
	KUNIT_EXPECT_EQ(test, job->runs, 1);
}

static void only_last_and_awaited_jobs_interrupt(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *plain, *awaited, *last;

	fake_queue(fake_stream(f), 0x3);
	plain = fake_queue(stream, 0);
	awaited = fake_queue(stream, 0);
	awaited->job.awaited = true;
	last = fake_queue(stream, 0);
	fake_finish(f, 0x3, 1);
	KUNIT_EXPECT_EQ(test, plain->runs, 1);
	KUNIT_EXPECT_FALSE(test, plain->interrupts);
	KUNIT_EXPECT_TRUE(test, awaited->interrupts);
	KUNIT_EXPECT_TRUE(test, last->interrupts);
}

static void job_waits_for_room_in_the_ring(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *second;

	fake_submit(stream, fake_job(f, M50_MAX_LAUNCHES));
	second = fake_submit(stream, fake_job(f, 10));
	fake_finish(f, 0x1, 9);
	KUNIT_EXPECT_EQ(test, second->runs, 0);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, second->runs, 1);
}

static void kernel_count_wraps(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *first, *second;

	stream->progress.pushed = U32_MAX - 3;
	first = fake_submit(stream, fake_job(f, 3));
	second = fake_submit(stream, fake_job(f, 3));
	fake_finish(f, 0x1, 5);
	KUNIT_EXPECT_EQ(test, first->status, 0);
	KUNIT_EXPECT_EQ(test, second->status, -EINPROGRESS);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, second->status, 0);
}

static void streams_take_turns_a_batch_each(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *streams[3];
	unsigned int i, turn;

	fake_queue(fake_stream(f), 0x1);
	for (turn = 0; turn < ARRAY_SIZE(streams); turn++) {
		streams[turn] = fake_stream(f);
		for (i = 0; i < 3 * M50_BATCH_JOBS; i++)
			fake_queue(streams[turn], 0x1);
	}
	fake_finish(f, 0x1, 1);

	for (turn = 0; turn < 9; turn++) {
		fake_finish(f, 0x1, M50_RING_ROOM);
		KUNIT_EXPECT_EQ(test, streams[turn % 3]->finished, (turn / 3 + 1) * M50_BATCH_JOBS);
	}
}

static void job_for_both_cores_is_not_overtaken(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *busy = fake_stream(f);
	struct fake_job *both, *later, *more;

	fake_queue(busy, 0x1);
	both = fake_queue(fake_stream(f), 0x3);
	later = fake_queue(fake_stream(f), 0);
	more = fake_queue(busy, 0x1);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, both->runs, 1);
	KUNIT_EXPECT_EQ(test, later->runs, 0);
	KUNIT_EXPECT_EQ(test, more->runs, 0);
}

static void waiter_for_one_core_leaves_the_other_free(struct kunit *test)
{
	struct fake *f = test->priv;

	fake_queue(fake_stream(f), 0x1);
	fake_queue(fake_stream(f), 0x1);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->job.result.cores, 0x2);
}

static void copies_hold_no_core_and_keep_order(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job = fake_queue_copies(stream, 1, 1, 1);
	struct fake_job *next = fake_queue(stream, 0);

	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0x3)->runs, 1);
	fake_finish(f, 0x3, 1);
	fake_dma_finish(f);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, job->in_dma, 1);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0x3)->runs, 1);
	fake_finish(f, 0x3, 1);

	/* It could overwrite what is being copied out. */
	KUNIT_EXPECT_EQ(test, next->runs, 0);
	fake_dma_finish(f);
	KUNIT_EXPECT_EQ(test, next->runs, 1);
}

static void scratchpads_are_filled_once_the_cores_are_held(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_job(f, 1);
	unsigned int core;

	fake_queue(fake_stream(f), 0x2);
	job->job.core_mask = 0x3;
	job->job.spm.size = 64;
	fake_submit(fake_stream(f), job);
	KUNIT_EXPECT_EQ(test, job->in_dma, 0);
	fake_finish(f, 0x2, 1);

	for (core = 0; core < M50_CORES; core++) {
		KUNIT_EXPECT_EQ(test, f->channels[0].chip, m50_chip_spm_addr(core));
		KUNIT_EXPECT_EQ(test, job->runs, 0);
		fake_dma_finish(f);
	}
	KUNIT_EXPECT_EQ(test, job->runs, 1);
}

static void refused_doorbell_asks_for_recovery(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job;

	f->doorbell_error = -EIO;
	job = fake_queue(fake_stream(f), 0);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_RING);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);

	f->doorbell_error = -ENODEV;
	fake_queue(fake_stream(f), 0);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_BUS);
	KUNIT_EXPECT_EQ(test, f->base.mode, M50_MODE_HALT);
}

static struct kunit_case m50_dispatch_cases[] = {
	KUNIT_CASE(two_streams_get_a_core_each),
	KUNIT_CASE(fused_off_core_gets_nothing),
	KUNIT_CASE(job_ends_with_its_last_tile),
	KUNIT_CASE(rings_hold_two_bounded_batches),
	KUNIT_CASE(second_batch_waits_until_it_is_full),
	KUNIT_CASE(part_of_a_batch_starts_for_a_waiter_or_idle_rings),
	KUNIT_CASE(only_last_and_awaited_jobs_interrupt),
	KUNIT_CASE(job_waits_for_room_in_the_ring),
	KUNIT_CASE(kernel_count_wraps),
	KUNIT_CASE(streams_take_turns_a_batch_each),
	KUNIT_CASE(job_for_both_cores_is_not_overtaken),
	KUNIT_CASE(waiter_for_one_core_leaves_the_other_free),
	KUNIT_CASE(copies_hold_no_core_and_keep_order),
	KUNIT_CASE(scratchpads_are_filled_once_the_cores_are_held),
	KUNIT_CASE(refused_doorbell_asks_for_recovery),
	{}
};

static struct kunit_suite m50_dispatch_suite = {
	.name = "m50_dispatch",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_dispatch_cases,
};

kunit_test_suite(m50_dispatch_suite);
