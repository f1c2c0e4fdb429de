// SPDX-License-Identifier: GPL-2.0-only
/* Holding back a stream that keeps hanging. */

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

static void expect_held_for(struct m50_stream *stream, s64 ns)
{
	struct fake *f = to_fake(stream->sched);
	struct fake_job *job = fake_queue(stream, 0);

	KUNIT_EXPECT_EQ(f->test, m50_backoff_until(stream), f->now + ns);
	fake_pass(f, ns - 1);
	KUNIT_EXPECT_EQ(f->test, job->runs, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(f->test, job->runs, 1);
	fake_settle(f);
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

static void older_streams_and_other_users_are_spared(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *older = fake_stream_of(f, 1000, 0);

	hang(fake_stream_of(f, 1000, 0), 4);
	KUNIT_EXPECT_EQ(test, fake_queue(older, 0)->runs, 1);
	KUNIT_EXPECT_EQ(test, fake_queue(fake_stream_of(f, 1001, 0), 0)->runs, 1);
	fake_settle(f);
	expect_held_for(fake_stream_of(f, 1000, 0), PENALTY);
}

static void fresh_streams_are_no_way_round(struct kunit *test)
{
	struct fake *f = test->priv;
	unsigned int i;

	for (i = 0; i < 4; i++)
		hang(fake_stream(f), 1);
	expect_held_for(fake_stream(f), PENALTY);
}

static void full_table_forgets_the_oldest_user(struct kunit *test)
{
	struct fake *f = test->priv;
	uid_t uid;

	for (uid = 0; uid <= M50_BACKOFF_USERS; uid++)
		hang(fake_stream_of(f, uid, 0), 1);
	for (uid = 0; uid <= M50_BACKOFF_USERS; uid++)
		KUNIT_EXPECT_EQ(test, fake_stream_of(f, uid, 0)->backoff.strikes, !!uid);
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
	struct m50_stream *other = fake_stream(f), *stream = fake_stream(f);
	struct fake_job *job;

	hang(stream, 4);
	job = fake_queue(stream, 0);
	hang(other, 1);
	fake_pass(f, PENALTY - FAKE_TIMEOUT - 1);
	KUNIT_EXPECT_EQ(test, job->runs, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(test, job->runs, 1);
}

static struct kunit_case m50_backoff_cases[] = {
	KUNIT_CASE(fourth_quick_hang_costs_eight_timeouts),
	KUNIT_CASE(rare_hangs_are_forgiven),
	KUNIT_CASE(older_streams_and_other_users_are_spared),
	KUNIT_CASE(fresh_streams_are_no_way_round),
	KUNIT_CASE(full_table_forgets_the_oldest_user),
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
