// SPDX-License-Identifier: GPL-2.0-only
/* Copies: their transfers, their turns, and channels that stick or abort. */

#include "core/base/params.h"
#include "fake.h"

#define ALL_CHANNELS	(M50_CHANNELS_EACH_WAY * FAKE_TRANSFER)

static void copy_spreads_over_the_channels(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue_copies(fake_stream(f), 1, 0, ALL_CHANNELS + 1);
	unsigned int chan;

	for (chan = 0; chan < M50_CHANNELS_EACH_WAY; chan++)
		KUNIT_EXPECT_EQ(test, f->channels[chan].chip, chan * FAKE_TRANSFER);

	/* The last transfer overtakes the first. */
	for (chan = 1; chan < M50_CHANNELS_EACH_WAY; chan++)
		fake_dma_end(f, chan, 0);
	fake_irq(f);
	KUNIT_EXPECT_EQ(test, f->channels[1].size, 1);
	fake_dma_end(f, 1, 0);
	fake_irq(f);
	KUNIT_EXPECT_EQ(test, job->runs, 0);
	fake_dma_finish(f);
	KUNIT_EXPECT_EQ(test, job->runs, 1);
	KUNIT_EXPECT_EQ(test, job->bytes_in, ALL_CHANNELS + 1);
}

static void copy_goes_on_from_its_first_unfinished_transfer(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue_copies(fake_stream(f), 1, 0, 10 * ALL_CHANNELS);
	unsigned int round;

	for (round = 1; round < 10; round++) {
		fake_dma_finish(f);
		fake_dma_end(f, 1, 0);
		fake_irq(f);
		fake_reset(f, false);
		KUNIT_EXPECT_EQ(test, f->channels[0].chip, round * ALL_CHANNELS);
	}
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
}

static void copies_of_a_job_go_in_order(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_job(f, 0);
	unsigned int i;

	fake_job_copies(job, 2, 2, 1);
	fake_submit(fake_stream(f), job);
	for (i = 0; i < 4; i++) {
		KUNIT_EXPECT_EQ(test, job->in_dma, 1);
		KUNIT_EXPECT_EQ(test, f->channels[i < 2 ? 0 : FAKE_FIRST_OUT].chip, i * SZ_1M);
		fake_dma_finish(f);
	}
	KUNIT_EXPECT_EQ(test, job->status, 0);
}

static void short_copy_passes_a_long_one(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *slow = fake_queue_copies(fake_stream(f), 1, 0, 100 * ALL_CHANNELS);
	struct fake_job *quick = fake_queue_copies(fake_stream(f), 1, 0, 1);

	fake_dma_finish(f);
	fake_dma_finish(f);
	KUNIT_EXPECT_EQ(test, quick->runs, 1);
	KUNIT_EXPECT_EQ(test, slow->runs, 0);
}

static void only_results_move_while_draining(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *out = fake_queue_copies(fake_stream(f), 0, 1, 3 * ALL_CHANNELS);
	struct fake_job *in = fake_queue_copies(fake_stream(f), 1, 0, 3 * ALL_CHANNELS);

	fake_drain(f);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, out->status, 0);
	KUNIT_EXPECT_EQ(test, in->bytes_in, ALL_CHANNELS);
}

static void stuck_copy_is_repeated_after_a_reset(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue_copies(fake_stream(f), 1, 0, 2 * FAKE_TRANSFER);

	fake_dma_end(f, 0, 0);
	fake_pass(f, m50_params.dma_timeout_ms * FAKE_MS - 1);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
	fake_pass(f, M50_TICK_NS);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_DMA);

	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	/* The transfer that had ended is not repeated. */
	KUNIT_EXPECT_EQ(test, job->bytes_in, 2 * FAKE_TRANSFER);
	KUNIT_EXPECT_EQ(test, f->base.stats.dma_faults, 1);
}

static void copy_that_keeps_aborting_fails_alone(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *bad = fake_queue_copies(fake_stream(f), 1, 0, 1);
	struct fake_job *good = fake_queue_copies(fake_stream(f), 1, 0, 1);
	unsigned int i;

	for (i = 0; i < M50_MAX_DMA_FAULTS; i++) {
		KUNIT_ASSERT_PTR_EQ(test, f->channels[0].job, bad);
		fake_dma_end(f, 0, -EIO);
		fake_irq(f);
		KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_DMA);
		fake_reset(f, false);
	}
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, bad->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, good->status, 0);
}

static void unstopped_channel_keeps_its_memory(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue_copies(fake_stream(f), 1, 0, 1);

	fake_fail(f, -EIO);
	KUNIT_EXPECT_EQ(test, job->status, -EIO);
	KUNIT_EXPECT_FALSE(test, job->freed);
	fake_reset(f, true);
	KUNIT_EXPECT_TRUE(test, job->freed);
}

static void channel_that_reads_all_ones_halts_the_chip(struct kunit *test)
{
	struct fake *f = test->priv;

	fake_queue_copies(fake_stream(f), 1, 0, ALL_CHANNELS);
	fake_dma_end(f, 0, -ENODEV);
	fake_irq(f);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_BUS);
	KUNIT_EXPECT_EQ(test, f->base.mode, M50_MODE_HALT);
	KUNIT_EXPECT_EQ(test, f->base.stats.dma_faults, 0);
}

static void faults_count_though_the_job_starts_again(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *spm = fake_job(f, 1), *job;
	unsigned int lost, i;

	spm->job.spm.size = 16;
	for (lost = 0; lost < 2; lost++) {
		job = lost ? fake_queue_copies(fake_stream(f), 1, 0, 16) :
			     fake_submit(fake_stream(f), spm);
		for (i = 0; i < M50_MAX_DMA_FAULTS; i++) {
			KUNIT_EXPECT_EQ(test, job->status, -EINPROGRESS);
			fake_dma_end(f, 0, -EIO);
			fake_irq(f);
			fake_reset(f, lost);
		}
		KUNIT_EXPECT_EQ(test, job->status, -ETIMEDOUT);
	}
}

static void fail_fast_job_does_not_finish_its_copy_in(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream_of(f, 0, M50_STREAM_FAIL_FAST);
	struct fake_job *job = fake_queue_copies(stream, 1, 0, 100 * FAKE_TRANSFER);

	fake_drain(f);
	fake_dma_finish(f);
	KUNIT_EXPECT_EQ(test, job->status, -ECANCELED);
}

static struct kunit_case m50_dma_cases[] = {
	KUNIT_CASE(copy_spreads_over_the_channels),
	KUNIT_CASE(copy_goes_on_from_its_first_unfinished_transfer),
	KUNIT_CASE(copies_of_a_job_go_in_order),
	KUNIT_CASE(short_copy_passes_a_long_one),
	KUNIT_CASE(only_results_move_while_draining),
	KUNIT_CASE(stuck_copy_is_repeated_after_a_reset),
	KUNIT_CASE(copy_that_keeps_aborting_fails_alone),
	KUNIT_CASE(unstopped_channel_keeps_its_memory),
	KUNIT_CASE(channel_that_reads_all_ones_halts_the_chip),
	KUNIT_CASE(faults_count_though_the_job_starts_again),
	KUNIT_CASE(fail_fast_job_does_not_finish_its_copy_in),
	{}
};

static struct kunit_suite m50_dma_suite = {
	.name = "m50_dma",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_dma_cases,
};

kunit_test_suite(m50_dma_suite);
