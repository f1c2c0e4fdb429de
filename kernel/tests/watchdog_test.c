// SPDX-License-Identifier: GPL-2.0-only
/* What is a hang and what is not, to the nanosecond; and life without interrupts. */

#include "fake.h"

static void hang_is_found_at_its_deadline(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job;

	stream->timeout_us = 123456;
	job = fake_queue(stream, 0);
	fake_expect_hang_in(f, 123456 * NSEC_PER_USEC);
	KUNIT_EXPECT_TRUE(test, job->job.guilty);

	fake_pass(f, 10 * FAKE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, f->base.stats.hangs, 1);
	KUNIT_EXPECT_EQ(test, job->status, -EINPROGRESS);
}

static void submissions_are_no_progress(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f), *other = fake_stream(f);
	unsigned int i;

	for (i = 0; i < 9; i++) {
		fake_queue(stream, 0x1);
		fake_queue(other, 0x2);
		fake_pass(f, FAKE_TIMEOUT / 10);
		fake_finish(f, 0x2, 1);
	}
	fake_expect_hang_in(f, FAKE_TIMEOUT / 10);
}

static void any_tile_moving_is_progress(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_submit(fake_stream(f), fake_job(f, 2));
	unsigned int i;

	for (i = 0; i < 2 * M50_TILES; i++) {
		fake_pass(f, FAKE_TIMEOUT - 1);
		fake_tile(f, 0, i % M50_TILES, 1);
		fake_irq(f);
	}
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
}

static void clock_runs_only_on_the_cores(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *patient = fake_stream(f);

	patient->timeout_us *= 10;
	fake_queue(patient, 0x1);
	fake_queue(fake_stream(f), 0x1);
	fake_pass(f, 5 * FAKE_TIMEOUT);
	fake_finish(f, 0x1, 1);
	fake_expect_hang_in(f, FAKE_TIMEOUT);
}

static void job_finished_at_its_deadline_succeeds(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue(fake_stream(f), 0);

	fake_pass(f, FAKE_TIMEOUT - 1);
	fake_tiles(f, 0x1, 1);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->causes, 0);
	KUNIT_EXPECT_EQ(test, f->base.stats.polled_completions, 1);
}

static void late_timer_is_no_hang(struct kunit *test)
{
	struct fake *f = test->priv;

	fake_submit(fake_stream(f), fake_job(f, 2));
	fake_tiles(f, 0x1, 1);
	f->now += 50 * FAKE_TIMEOUT;
	fake_expect_hang_in(f, FAKE_TIMEOUT);
}

static void oldest_job_of_a_stalled_tile_is_guilty(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *first = fake_queue(stream, 0), *second = fake_queue(stream, 0);
	unsigned int tile;

	for (tile = 0; tile < M50_TILES; tile++)
		fake_tile(f, 0, tile, tile == 2 ? 0 : 2);
	fake_irq(f);
	fake_expect_hang_in(f, FAKE_TIMEOUT);
	KUNIT_EXPECT_TRUE(test, first->job.guilty);
	KUNIT_EXPECT_FALSE(test, second->job.guilty);
}

static void floor_and_cap_apply(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *hasty = fake_stream(f), *patient = fake_stream(f);

	f->sched.limits.timeout_min_ms = 30;
	f->sched.limits.timeout_max_ms = 200;
	hasty->timeout_us = 1;
	patient->timeout_us = U64_MAX;
	fake_queue(hasty, 0);
	fake_expect_hang_in(f, 30 * FAKE_MS);
	fake_reset(f, false);
	fake_queue(patient, 0);
	fake_expect_hang_in(f, 200 * FAKE_MS);
}

static void job_limit_counts_each_job_alone(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *within = fake_submit(stream, fake_job(f, 4));
	unsigned int i;

	f->sched.limits.job_limit_ms = 255;
	fake_submit(stream, fake_job(f, 100));
	for (i = 0; i < 4 + 5; i++) {
		fake_pass(f, 50 * FAKE_MS);
		fake_finish(f, 0x1, 1);
	}
	KUNIT_EXPECT_EQ(test, within->status, 0);
	fake_expect_hang_in(f, 5 * FAKE_MS);
}

static void lagging_tile_is_found_soon(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue(fake_stream(f), 0);

	fake_tile(f, 0, 0, 1);
	fake_irq(f);
	fake_tiles(f, 0x1, 1);
	fake_pass(f, 50 * NSEC_PER_USEC);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->missed_irqs, 0);
}

static void spurious_interrupt_is_only_counted(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue(fake_stream(f), 0);

	fake_irq(f);
	KUNIT_EXPECT_EQ(test, job->status, -EINPROGRESS);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_EQ(test, f->base.stats.interrupts, 2);
	KUNIT_EXPECT_EQ(test, f->base.stats.idle_interrupts, 1);
}

static void missing_interrupts_start_polling_and_one_ends_it(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	struct fake_job *job;
	unsigned int i;

	for (i = 0; i < 3; i++) {
		KUNIT_EXPECT_FALSE(test, m50_watchdog_polling(&f->sched));
		job = fake_queue(stream, 0);
		fake_tiles(f, 0x1, 1);
		fake_pass(f, M50_TICK_NS);
		KUNIT_EXPECT_EQ(test, job->status, 0);
	}
	KUNIT_EXPECT_TRUE(test, m50_watchdog_polling(&f->sched));

	/* That DMA interrupts says nothing about the IPU. */
	job = fake_queue_copies(stream, 1, 0, 1);
	fake_dma_finish(f);
	fake_tiles(f, 0x1, 1);
	fake_pass(f, 50 * NSEC_PER_USEC);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->missed_irqs, 3);

	fake_queue(stream, 0);
	fake_finish(f, 0x1, 1);
	KUNIT_EXPECT_FALSE(test, m50_watchdog_polling(&f->sched));
}

static void unreadable_ring_blames_no_job(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *job = fake_queue(fake_stream(f), 0);

	f->poll_error = -EIO;
	fake_pass(f, 2 * FAKE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_RING);
	fake_reset(f, false);

	f->poll_error = -ENODEV;
	fake_pass(f, 2 * FAKE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, f->causes, M50_CAUSE_BUS);
	fake_reset(f, true);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, job->status, 0);
	KUNIT_EXPECT_EQ(test, f->base.stats.hangs, 0);
}

static void ipu_that_stops_answering_costs_one_job(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *first = fake_queue(fake_stream(f), 0x1);
	struct fake_job *second = fake_queue(fake_stream(f), 0x2);

	f->poll_error = -ETIMEDOUT;
	fake_irq(f);
	KUNIT_EXPECT_EQ(test, f->causes & (M50_CAUSE_HANG | M50_CAUSE_BUS), M50_CAUSE_HANG);
	fake_reset(f, false);
	fake_settle(f);
	KUNIT_EXPECT_EQ(test, first->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, second->status, 0);
	KUNIT_EXPECT_EQ(test, f->base.stats.hangs, 1);
}

static struct kunit_case m50_watchdog_cases[] = {
	KUNIT_CASE(hang_is_found_at_its_deadline),
	KUNIT_CASE(submissions_are_no_progress),
	KUNIT_CASE(any_tile_moving_is_progress),
	KUNIT_CASE(clock_runs_only_on_the_cores),
	KUNIT_CASE(job_finished_at_its_deadline_succeeds),
	KUNIT_CASE(late_timer_is_no_hang),
	KUNIT_CASE(oldest_job_of_a_stalled_tile_is_guilty),
	KUNIT_CASE(floor_and_cap_apply),
	KUNIT_CASE(job_limit_counts_each_job_alone),
	KUNIT_CASE(lagging_tile_is_found_soon),
	KUNIT_CASE(spurious_interrupt_is_only_counted),
	KUNIT_CASE(missing_interrupts_start_polling_and_one_ends_it),
	KUNIT_CASE(unreadable_ring_blames_no_job),
	KUNIT_CASE(ipu_that_stops_answering_costs_one_job),
	{}
};

static struct kunit_suite m50_watchdog_suite = {
	.name = "m50_watchdog",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_watchdog_cases,
};

kunit_test_suite(m50_watchdog_suite);
