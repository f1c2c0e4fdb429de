// SPDX-License-Identifier: GPL-2.0-only
/* Holding back the streams and users that keep hanging. */

#include "fake.h"

#define PENALTY		(8 * FAKE_TIMEOUT)

static void hang(struct m50_stream *stream, unsigned int times)
{
	struct fake *f = to_fake(stream->sched);

	while (times--) {
		struct fake_job *job = fake_queue(stream, 0);

		fake_pass(f, FAKE_TIMEOUT);
		fake_reset(f, false);
		KUNIT_ASSERT_EQ(f->test, job->status, -ETIMEDOUT);
		fake_ack(stream);
	}
}

/* Lets @ns pass, in which @busy runs a job on core 1 twice in each time-out. */
static void pass_beside(struct m50_stream *busy, s64 ns)
{
	struct fake *f = to_fake(busy->sched);

	for (; ns > 0; ns -= FAKE_TIMEOUT / 2) {
		KUNIT_EXPECT_EQ(f->test, fake_queue(busy, 0x2)->runs, 1);
		fake_finish(f, 0x2, 1);
		fake_pass(f, min(ns, FAKE_TIMEOUT / 2));
	}
}

static void expect_gives_way(struct m50_stream *stream, struct m50_stream *busy, s64 ns)
{
	struct fake *f = to_fake(stream->sched);
	struct fake_job *job;

	KUNIT_EXPECT_EQ(f->test, m50_backoff_until(stream), f->now + ns);
	pass_beside(busy, 1);
	job = fake_queue(stream, 0x1);
	pass_beside(busy, ns - 2);
	KUNIT_EXPECT_EQ(f->test, job->runs, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(f->test, job->runs, 1);
	fake_settle(f);
}

static void expect_held_for(struct m50_stream *stream, s64 ns)
{
	expect_gives_way(stream, fake_stream_of(to_fake(stream->sched), 4000, 0), ns);
}

static void fourth_quick_hang_costs_eight_timeouts(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);

	hang(stream, 3);
	KUNIT_EXPECT_EQ(test, f->base.stats.backoffs, 0);
	hang(stream, 1);
	expect_held_for(stream, PENALTY);
	hang(stream, 1);
	expect_held_for(stream, PENALTY);
	KUNIT_EXPECT_EQ(test, f->base.stats.backoffs, 2);
}

static void rare_hangs_are_forgiven(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int i;

	for (i = 0; i < 10; i++) {
		hang(stream, 1);
		fake_pass(f, PENALTY);
	}
	KUNIT_EXPECT_EQ(test, f->base.stats.backoffs, 0);

	hang(stream, 4);
	fake_pass(f, 4 * PENALTY);
	hang(stream, 3);
	KUNIT_EXPECT_EQ(test, f->base.stats.backoffs, 1);
}

static void short_hangs_do_not_wipe_out_long_ones(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);
	unsigned int i;

	for (i = 0; i < 4; i++) {
		s64 timeout = i % 2 ? FAKE_TIMEOUT : 20 * FAKE_TIMEOUT;

		stream->timeout_us = div_s64(timeout, NSEC_PER_USEC);
		fake_queue(stream, 0);
		fake_pass(f, timeout);
		fake_reset(f, false);
		fake_ack(stream);
	}
	KUNIT_EXPECT_EQ(test, m50_backoff_until(stream), f->now + 20 * PENALTY);
}

static void guilty_stream_gives_way_to_its_users_older_ones(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *older = fake_stream(f), *stream = fake_stream(f);

	hang(stream, 4);
	expect_gives_way(stream, older, PENALTY);
}

static void user_pays_for_the_hangs_of_all_its_streams(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *streams[5];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(streams); i++)
		streams[i] = fake_stream(f);
	for (i = 0; i < 4; i++)
		hang(streams[i], 1);
	expect_held_for(streams[4], PENALTY);
}

static void penalty_keeps_no_idle_chip_idle(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f), *other = fake_stream_of(f, 1, 0);
	struct fake_job *job;

	hang(stream, 4);
	KUNIT_EXPECT_EQ(test, fake_queue(stream, 0)->runs, 1);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream(f), 0)->runs, 1);
	fake_settle(f);

	pass_beside(other, 1);
	job = fake_queue(stream, 0);
	fake_pass(f, FAKE_TIMEOUT - 2);
	KUNIT_EXPECT_EQ(test, job->runs, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(test, job->runs, 1);
}

static void waiter_with_a_penalty_gives_way_to_a_later_one(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *streams[] = { fake_stream(f), fake_stream(f) };
	struct fake_job *waiter, *later;

	hang(fake_stream(f), 4);
	fake_queue(streams[0], 0x3);
	waiter = fake_queue(streams[1], 0);
	later = fake_queue(fake_stream_of(f, 1, 0), 0);
	fake_finish(f, 0x3, 1);
	KUNIT_EXPECT_EQ(test, later->runs, 1);
	KUNIT_EXPECT_EQ(test, waiter->runs, 0);
}

static void fresh_streams_are_no_way_round(struct kunit *test)
{
	struct fake *f = test->priv;
	unsigned int i;

	for (i = 0; i < 4; i++)
		hang(fake_stream(f), 1);
	expect_held_for(fake_stream(f), PENALTY);
}

static void user_is_remembered_until_all_is_forgiven(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);

	hang(stream, 2);
	KUNIT_EXPECT_FALSE(test, m50_backoff_forgotten(stream->user, f->now + 2 * PENALTY - 1));
	KUNIT_EXPECT_TRUE(test, m50_backoff_forgotten(stream->user, f->now + 2 * PENALTY));
}

static void limit_shortens_the_penalty_or_ends_it(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);

	f->sched.limits.backoff_limit_ms = 0;
	hang(stream, 10);
	KUNIT_EXPECT_EQ(test, f->base.stats.backoffs, 0);

	f->sched.limits.backoff_limit_ms = 150;
	hang(stream, 4);
	expect_held_for(stream, 150 * FAKE_MS);
}

static void penalty_outlasts_a_reset(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *other = fake_stream_of(f, 1, 0), *stream = fake_stream(f);
	struct fake_job *job;

	hang(stream, 4);
	pass_beside(other, FAKE_TIMEOUT / 2);
	job = fake_queue(stream, 0);
	fake_reset(f, false);
	pass_beside(other, PENALTY - FAKE_TIMEOUT / 2 - 1);
	KUNIT_EXPECT_EQ(test, job->runs, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(test, job->runs, 1);
}

static struct kunit_case m50_backoff_cases[] = {
	KUNIT_CASE(fourth_quick_hang_costs_eight_timeouts),
	KUNIT_CASE(rare_hangs_are_forgiven),
	KUNIT_CASE(short_hangs_do_not_wipe_out_long_ones),
	KUNIT_CASE(guilty_stream_gives_way_to_its_users_older_ones),
	KUNIT_CASE(user_pays_for_the_hangs_of_all_its_streams),
	KUNIT_CASE(penalty_keeps_no_idle_chip_idle),
	KUNIT_CASE(waiter_with_a_penalty_gives_way_to_a_later_one),
	KUNIT_CASE(fresh_streams_are_no_way_round),
	KUNIT_CASE(user_is_remembered_until_all_is_forgiven),
	KUNIT_CASE(limit_shortens_the_penalty_or_ends_it),
	KUNIT_CASE(penalty_outlasts_a_reset),
	{}
};

static struct kunit_suite m50_backoff_suite = {
	.name = "m50_backoff",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_backoff_cases,
};

kunit_test_suite(m50_backoff_suite);
