// SPDX-License-Identifier: GPL-2.0-only
/* What a reset does to each kind of job. */

#include "fake.h"

static bool drained(struct fake *f)
{
	guard(m50_lock)(&f->base.lock);
	return m50_sched_drained(&f->sched);
}

static enum m50_harm harm(struct fake *f)
{
	guard(m50_lock)(&f->base.lock);
	return m50_rerun_harm(&f->sched);
}

static struct m50_stream *refuser(struct fake *f)
{
	guard(m50_lock)(&f->base.lock);
	return m50_jobs_refuse_reset(&f->sched);
}

static void hang_costs_only_its_stream(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *guilty = fake_stream(f), *other = fake_stream(f);
	struct fake_job *hung = fake_queue(guilty, 0), *behind = fake_queue(guilty, 0);
	struct fake_job *running, *queued, *during;

	fake_pass(f, FAKE_TIMEOUT / 2);
	running = fake_queue(other, 0x2);
	queued = fake_queue(other, 0x1);
	fake_pass(f, FAKE_TIMEOUT / 2);
	during = fake_queue(fake_stream(f), 0);
	KUNIT_EXPECT_FALSE(test, drained(f));
	fake_finish(f, 0x2, 1);
	KUNIT_EXPECT_EQ(test, running->status, 0);
	KUNIT_EXPECT_TRUE(test, drained(f));

	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, hung->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, hung->runs, 1);
	KUNIT_EXPECT_EQ(test, behind->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, queued->status, 0);
	KUNIT_EXPECT_EQ(test, during->status, 0);
	KUNIT_EXPECT_EQ(test, f->base.stats.reruns, 0);
}

static void second_hang_is_found_while_draining(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *first = fake_queue(fake_stream(f), 0), *second;

	fake_pass(f, FAKE_TIMEOUT / 2);
	second = fake_queue(fake_stream(f), 0);
	fake_pass(f, FAKE_TIMEOUT);
	KUNIT_EXPECT_TRUE(test, drained(f));
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, first->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, second->status, -ETIMEDOUT);
}

static void cut_job_is_rerun_from_its_copy_in(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue_copies(fake_stream(f), 2, 1, 10);

	fake_dma_finish(f);
	fake_dma_finish(f);
	KUNIT_EXPECT_EQ(test, harm(f), M50_HARM_NONE);
	fake_pass(f, FAKE_MS);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, job->runs, 2);
	KUNIT_EXPECT_EQ(test, job->bytes_in, 40);
	KUNIT_EXPECT_EQ(test, job->job.result.reruns, 1);
	KUNIT_EXPECT_EQ(test, job->job.result.started, f->now);
}

static void reruns_are_bounded(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue(fake_stream(f), 0);
	unsigned int i;

	for (i = 0; i < M50_MAX_RERUNS; i++) {
		fake_reset(f, false);
		KUNIT_EXPECT_EQ(test, harm(f),
				i + 1 < M50_MAX_RERUNS ? M50_HARM_COSTLY : M50_HARM_LAST_RUN);
	}
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, job->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, job->runs, 1 + M50_MAX_RERUNS);
}

/* Two started jobs share a buffer. Each row gives their accesses and their fates. */
static void rerun_needs_unchanged_inputs(struct kunit *test)
{
	enum { R = M50_ACCESS_READ, W = M50_ACCESS_WRITE, I = W | M50_ACCESS_IDEMPOTENT };
	static const struct {
		u32 first, second;
		int first_status, second_status;
	} rows[] = {
		{ R, R, 0, 0 },
		{ W, W, 0, 0 },
		{ W, R, 0, 0 },
		{ R, W, -ECANCELED, -ECANCELED },
		{ R, R | W, -ECANCELED, -ECANCELED },
		{ W, R | W, 0, -ECANCELED },
		{ R | W, R, -ECANCELED, -ECANCELED },
		{ R | W, W, -ECANCELED, -ECANCELED },
		{ R | W, R | W, -ECANCELED, -ECANCELED },
		{ R | I, R, 0, 0 },
		{ W, R | I, 0, 0 },
		{ R | I, R | I, -ECANCELED, -ECANCELED },
	};
	struct fake *f = test->priv;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct m50_stream *stream = fake_stream(f);
		struct m50_contents *mem = fake_mem(f, true);
		struct fake_job *first = fake_queue_using(stream, mem, rows[i].first);
		struct fake_job *second = fake_queue_using(stream, mem, rows[i].second);

		KUNIT_EXPECT_EQ_MSG(test, harm(f),
				    rows[i].second_status ? M50_HARM_COSTLY : M50_HARM_NONE,
				    "row %u", i);
		fake_reset(f, false);
		fake_settle(f);
		KUNIT_EXPECT_EQ_MSG(test, first->status, rows[i].first_status, "row %u", i);
		KUNIT_EXPECT_EQ_MSG(test, second->status, rows[i].second_status, "row %u", i);
		KUNIT_EXPECT_EQ_MSG(test, first->runs, first->status ? 1 : 2, "row %u", i);
		KUNIT_EXPECT_EQ_MSG(test, second->runs, second->status ? 1 : 2, "row %u", i);
	}
}

static void unstarted_writer_spoils_nothing(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct m50_contents *mem = fake_mem(f, true);
	struct fake_job *reader = fake_queue_using(stream, mem, M50_ACCESS_READ);
	struct fake_job *writer = fake_job(f, 1);

	fake_job_uses(writer, mem, FAKE_RW);
	writer->job.core_mask = 0x2;
	fake_submit(stream, writer);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, reader->status, 0);
	KUNIT_EXPECT_EQ(test, writer->status, 0);
	KUNIT_EXPECT_EQ(test, writer->runs, 1);
}

/* A job that is copying its results over its own input. */
static struct fake_job *copying_out_in_place(struct fake *f)
{
	struct fake_job *job = fake_job(f, 1);

	fake_job_uses(job, fake_mem(f, false), FAKE_RW);
	fake_job_copies(job, 1, 1, 10);
	fake_submit(fake_stream(f), job);
	fake_dma_finish(f);
	fake_finish(f, 0x1, 1);
	return job;
}

static void cut_copy_out_is_repeated_alone(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = copying_out_in_place(f);

	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, job->runs, 1);
}

static void overwritten_input_and_lost_result_cancel(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = copying_out_in_place(f);

	fake_reset(f, true);
	KUNIT_EXPECT_EQ(test, job->status, -ECANCELED);
}

static void only_lost_memory_repeats_a_finished_copy_in(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job;

	fake_queue(fake_stream(f), 0x3);
	job = fake_queue_copies(fake_stream(f), 1, 0, 10);
	fake_dma_finish(f);
	fake_reset(f, true);
	KUNIT_EXPECT_EQ(test, job->in_dma, 1);
	fake_dma_finish(f);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, job->bytes_in, 20);
	KUNIT_EXPECT_EQ(test, job->job.result.reruns, 0);
}

static void lost_buffer_is_stale_until_wholly_written(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct m50_contents *mem = fake_mem(f, true), *host = fake_mem(f, false);
	struct fake_job *job = fake_queue_using(stream, mem, FAKE_RW);

	fake_reset(f, true);
	KUNIT_EXPECT_EQ(test, f->base.generation, 2);
	KUNIT_EXPECT_EQ(test, job->status, -ESTALE);
	KUNIT_EXPECT_FALSE(test, m50_contents_lost(&f->base, host));

	fake_ack(stream);
	fake_queue_using(stream, mem, M50_ACCESS_WRITE);
	job = fake_queue_using(stream, mem, M50_ACCESS_READ);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, -ESTALE);
	KUNIT_EXPECT_EQ(test, job->runs, 0);

	/* A writer that fails makes nothing valid. */
	fake_queue_using(stream, mem, M50_ACCESS_WRITE | M50_ACCESS_WHOLE);
	KUNIT_EXPECT_TRUE(test, m50_contents_lost(&f->base, mem));

	fake_ack(stream);
	fake_queue_using(stream, mem, M50_ACCESS_WRITE | M50_ACCESS_WHOLE);
	job = fake_queue_using(stream, mem, M50_ACCESS_READ);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
}

static void scratchpad_is_filled_again(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_job(f, 1);

	job->job.core_mask = 0x3;
	job->job.spm.size = 10;
	fake_submit(fake_stream(f), job);
	fake_dma_finish(f);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, job->bytes_in, 30);
}

static void fail_fast_stream_never_waits(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream_of(f, 0, M50_STREAM_FAIL_FAST);
	struct fake_job *running = fake_queue(stream, 0x1);
	struct fake_job *queued = fake_queue(fake_stream_of(f, 0, M50_STREAM_FAIL_FAST), 0x1);

	fake_drain(f);
	KUNIT_EXPECT_EQ(test, queued->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, fake_try_submit(stream, fake_job(f, 1)), -EBUSY);
	KUNIT_EXPECT_EQ(test, harm(f), M50_HARM_COSTLY);
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, running->status, -ECANCELED);
}

static void failed_chip_quarantines_stuck_jobs(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *stuck = fake_queue(stream, 0x1), *queued = fake_queue(stream, 0x2);

	fake_fail(f, -EIO);
	KUNIT_EXPECT_EQ(test, stuck->status, -EIO);
	KUNIT_EXPECT_EQ(test, queued->status, -EIO);
	KUNIT_EXPECT_FALSE(test, stuck->freed);
	KUNIT_EXPECT_TRUE(test, queued->freed);
	KUNIT_EXPECT_EQ(test, fake_try_submit(stream, fake_job(f, 1)), -EIO);

	fake_reset(f, false);
	KUNIT_EXPECT_TRUE(test, stuck->freed);
	fake_ack(stream);
	KUNIT_EXPECT_EQ(test, fake_queue(stream, 0)->runs, 1);
}

static void reset_is_refused_only_if_nobody_wants_it(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream_of(f, 0, M50_STREAM_NO_AUTO_RESET), *other;

	fake_stream_of(f, 0, M50_STREAM_NO_AUTO_RESET);
	fake_queue(stream, 0);
	KUNIT_EXPECT_NULL(test, refuser(f));
	fake_pass(f, FAKE_TIMEOUT);
	KUNIT_EXPECT_PTR_EQ(test, refuser(f), stream);

	other = fake_stream(f);
	KUNIT_EXPECT_NULL(test, refuser(f));
	fake_close(other);
	KUNIT_EXPECT_PTR_EQ(test, refuser(f), stream);
}

static struct kunit_case m50_rerun_cases[] = {
	KUNIT_CASE(hang_costs_only_its_stream),
	KUNIT_CASE(second_hang_is_found_while_draining),
	KUNIT_CASE(cut_job_is_rerun_from_its_copy_in),
	KUNIT_CASE(reruns_are_bounded),
	KUNIT_CASE(rerun_needs_unchanged_inputs),
	KUNIT_CASE(unstarted_writer_spoils_nothing),
	KUNIT_CASE(cut_copy_out_is_repeated_alone),
	KUNIT_CASE(overwritten_input_and_lost_result_cancel),
	KUNIT_CASE(only_lost_memory_repeats_a_finished_copy_in),
	KUNIT_CASE(lost_buffer_is_stale_until_wholly_written),
	KUNIT_CASE(scratchpad_is_filled_again),
	KUNIT_CASE(fail_fast_stream_never_waits),
	KUNIT_CASE(failed_chip_quarantines_stuck_jobs),
	KUNIT_CASE(reset_is_refused_only_if_nobody_wants_it),
	{}
};

static struct kunit_suite m50_rerun_suite = {
	.name = "m50_rerun",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_rerun_cases,
};

kunit_test_suite(m50_rerun_suite);
