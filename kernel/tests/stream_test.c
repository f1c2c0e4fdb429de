// SPDX-License-Identifier: GPL-2.0-only
/* Streams: admission, results, the latched error, cancelling and fences. */

#include <linux/dma-fence-chain.h>

#include "fake.h"

static void result_has_tag_times_and_cores(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job = fake_job(f, 1);
	struct m50_wait wait;
	ktime_t start = f->now;

	fake_queue(fake_stream(f), 0x2);
	job->job.core_mask = 0x2;
	job->job.result.tag = 77;
	fake_submit(stream, job);
	KUNIT_EXPECT_EQ(test, fake_result(stream, 0, 0, &wait), -EINVAL);
	KUNIT_EXPECT_EQ(test, fake_result(stream, 1, 0, &wait), -ETIME);
	KUNIT_EXPECT_EQ(test, fake_result(stream, 2, 0, &wait), -EINVAL);

	fake_pass(f, FAKE_MS);
	fake_finish(f, 0x2, 1);
	fake_pass(f, FAKE_MS);
	fake_finish(f, 0x2, 1);
	KUNIT_ASSERT_EQ(test, fake_result(stream, 1, 0, &wait), 0);
	KUNIT_EXPECT_EQ(test, wait.result.status, 0);
	KUNIT_EXPECT_EQ(test, wait.result.tag, 77);
	KUNIT_EXPECT_EQ(test, wait.result.submitted, start);
	KUNIT_EXPECT_EQ(test, wait.result.started, start + FAKE_MS);
	KUNIT_EXPECT_EQ(test, wait.result.ended, start + 2 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, wait.result.cores, 0x2);
	KUNIT_EXPECT_TRUE(test, job->freed);
}

static void history_has_its_stated_depth(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct m50_wait wait;
	u64 tag;

	for (tag = 1; tag <= M50_HISTORY + 1; tag++) {
		struct fake_job *job = fake_job(f, 0);

		job->job.result.tag = tag;
		fake_submit(stream, job);
	}
	KUNIT_EXPECT_EQ(test, fake_result(stream, 1, 0, &wait), -ENODATA);
	KUNIT_ASSERT_EQ(test, fake_result(stream, 2, 0, &wait), 0);
	KUNIT_EXPECT_EQ(test, wait.result.tag, 2);
}

static void full_or_closed_stream_refuses(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int i;

	for (i = 0; i < M50_MAX_QUEUED; i++)
		fake_queue(stream, 0);
	KUNIT_EXPECT_EQ(test, fake_try_submit(stream, fake_job(f, 1)), -ENOSPC);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, fake_queue(stream, 0)->job.seqno, M50_MAX_QUEUED + 1);

	fake_settle(f);
	fake_close(stream);
	KUNIT_EXPECT_EQ(test, fake_try_submit(stream, fake_job(f, 1)), -ENOENT);
}

static void error_is_latched_until_acknowledged(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct m50_wait wait;

	fake_submit(stream, fake_job(f, 0));
	fake_queue(stream, 0);
	fake_pass(f, FAKE_TIMEOUT);
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, fake_queue(stream, 0)->status, -ECANCELED);

	/* A job before the error neither shows nor acknowledges it. */
	KUNIT_ASSERT_EQ(test, fake_result(stream, 1, M50_WAIT_ACK, &wait), 0);
	KUNIT_EXPECT_EQ(test, wait.stream_error, 0);
	KUNIT_ASSERT_EQ(test, fake_result(stream, 3, 0, &wait), 0);
	KUNIT_EXPECT_EQ(test, wait.stream_error, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, wait.error_seqno, 2);
	KUNIT_EXPECT_EQ(test, fake_queue(stream, 0)->status, -ECANCELED);

	fake_ack(stream);
	KUNIT_EXPECT_EQ(test, fake_queue(stream, 0)->runs, 1);
	KUNIT_EXPECT_EQ(test, f->base.stats.cancelled, 2);
}

static void cancel_spares_started_jobs(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *started = fake_queue(stream, 0x1);
	struct fake_job *queued = fake_queue(stream, 0x2);

	fake_cancel(stream);
	KUNIT_EXPECT_EQ(test, queued->status, -EINPROGRESS);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, started->status, 0);
	KUNIT_EXPECT_EQ(test, queued->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, queued->runs, 0);
}

static void cancel_waits_for_a_copy_in(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job = fake_queue_copies(stream, 2, 0, FAKE_TRANSFER);

	fake_cancel(stream);
	KUNIT_EXPECT_EQ(test, job->status, -EINPROGRESS);
	fake_dma_finish(f);
	KUNIT_EXPECT_EQ(test, job->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, job->bytes_in, FAKE_TRANSFER);
}

static void job_waits_for_its_fence_off_the_cores(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *first = fake_queue(fake_stream(f), 0x1);
	struct fake_job *second = fake_job(f, 1);

	fake_job_after(second, &first->fence);
	fake_submit(fake_stream(f), second);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0x2)->runs, 1);
	KUNIT_EXPECT_EQ(test, second->runs, 0);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, second->runs, 1);
}

static void failed_fence_cancels_its_waiters(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *hung = fake_queue(fake_stream(f), 0);
	struct fake_job *direct = fake_job(f, 1), *on_timeline = fake_job(f, 1);
	struct dma_fence_chain *point = dma_fence_chain_alloc();

	KUNIT_ASSERT_NOT_NULL(test, point);
	fake_job_after(direct, &hung->fence);
	fake_submit(fake_stream(f), direct);
	fake_pass(f, FAKE_TIMEOUT);
	fake_reset(f, false);
	KUNIT_EXPECT_EQ(test, direct->status, -ECANCELED);

	dma_fence_chain_init(point, NULL, dma_fence_get(&hung->fence), 1);
	fake_job_after(on_timeline, &point->base);
	dma_fence_put(&point->base);
	KUNIT_EXPECT_EQ(test, fake_submit(fake_stream(f), on_timeline)->status, -ECANCELED);
}

static struct kunit_case m50_stream_cases[] = {
	KUNIT_CASE(result_has_tag_times_and_cores),
	KUNIT_CASE(history_has_its_stated_depth),
	KUNIT_CASE(full_or_closed_stream_refuses),
	KUNIT_CASE(error_is_latched_until_acknowledged),
	KUNIT_CASE(cancel_spares_started_jobs),
	KUNIT_CASE(cancel_waits_for_a_copy_in),
	KUNIT_CASE(job_waits_for_its_fence_off_the_cores),
	KUNIT_CASE(failed_fence_cancels_its_waiters),
	{}
};

static struct kunit_suite m50_stream_suite = {
	.name = "m50_stream",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_stream_cases,
};

kunit_test_suite(m50_stream_suite);
