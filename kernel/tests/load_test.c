// SPDX-License-Identifier: GPL-2.0-only
/* The load value that the firmware is given. */

#include "fake.h"

#define PERIOD		(100 * FAKE_MS)

static void load_is_each_cores_busy_share(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);

	fake_queue(stream, 0x3);
	fake_pass(f, PERIOD / 4);
	fake_finish(f, 0x3, 1);
	fake_pass(f, PERIOD / 4);
	fake_queue(stream, 0x2);
	KUNIT_EXPECT_EQ(test, f->load_writes, 0);
	fake_pass(f, PERIOD / 2);
	KUNIT_EXPECT_EQ(test, f->load[0], 2500);
	KUNIT_EXPECT_EQ(test, f->load[1], 7500);
}

static void long_job_is_full_load_even_if_the_timer_is_late(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *stream = fake_stream(f);

	stream->timeout_us *= 100;
	fake_queue(stream, 0x1);
	fake_pass(f, 3 * PERIOD);
	KUNIT_EXPECT_EQ(test, f->load_writes, 3);
	f->now += 7 * PERIOD;
	fake_pass(f, 0);
	KUNIT_EXPECT_EQ(test, f->load_writes, 4);
	KUNIT_EXPECT_EQ(test, f->load[0], 10000);
	KUNIT_EXPECT_EQ(test, f->load[1], 0);
}

static void idle_chip_gets_zero_and_then_no_timer(struct kunit *test)
{
	struct fake *f = test->priv;

	KUNIT_EXPECT_EQ(test, f->timer, KTIME_MAX);
	fake_queue(fake_stream(f), 0);
	fake_pass(f, FAKE_MS);
	fake_finish(f, 0x1, 1);
	fake_pass(f, 10 * PERIOD);
	KUNIT_EXPECT_EQ(test, f->load_writes, 2);
	KUNIT_EXPECT_EQ(test, f->load[0], 0);
	KUNIT_EXPECT_EQ(test, f->timer, KTIME_MAX);
}

static void copies_are_no_load(struct kunit *test)
{
	struct fake *f = test->priv;

	fake_queue_copies(fake_stream(f), 1, 0, 1);
	fake_pass(f, 3 * PERIOD);
	KUNIT_EXPECT_EQ(test, f->load_writes, 0);
}

static void reset_starts_a_new_period(struct kunit *test)
{
	struct fake *f = test->priv;

	fake_queue(fake_stream(f), 0);
	fake_pass(f, PERIOD / 2);
	fake_reset(f, false);
	fake_pass(f, PERIOD / 10);
	fake_finish(f, 0x1, 1);
	fake_pass(f, PERIOD);
	KUNIT_EXPECT_EQ(test, f->load[0], 1000);
}

static struct kunit_case m50_load_cases[] = {
	KUNIT_CASE(load_is_each_cores_busy_share),
	KUNIT_CASE(long_job_is_full_load_even_if_the_timer_is_late),
	KUNIT_CASE(idle_chip_gets_zero_and_then_no_timer),
	KUNIT_CASE(copies_are_no_load),
	KUNIT_CASE(reset_starts_a_new_period),
	{}
};

static struct kunit_suite m50_load_suite = {
	.name = "m50_load",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_load_cases,
};

kunit_test_suite(m50_load_suite);
