// SPDX-License-Identifier: GPL-2.0-only
/* How the cores' time is divided, and how long a job waits for its part. */

#include "core/sched/dispatch.h"
#include "core/sched/share.h"
#include "fake_load.h"

static const void *seed_gen_params(const void *previous, char *name)
{
	return fake_next_seed(previous, name, 6);
}

static s64 percent(s64 part, s64 rest)
{
	return div64_s64(100 * part, part + rest);
}

static s64 busy_of(struct fake_load *load, unsigned int first)
{
	s64 busy = 0;

	while (first < load->count)
		busy += load->workers[first++].busy;
	return busy;
}

/* The numbers of streams, the lengths of their jobs and their queues are all random. */
static void users_get_equal_time_whatever_they_queue(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, (unsigned long)test->param_value);
	u32 cores = fake_load_below(load, 2) ? 0x3 : 0;
	unsigned int streams = 2 + fake_load_below(load, 15);
	struct fake_worker *one;

	one = fake_worker(load, 1, 0, (3 + fake_load_below(load, 20)) * FAKE_MS, cores,
			  1 + fake_load_below(load, 3));
	one->jitter = one->takes;
	one->pause = FAKE_MS / 20;
	while (streams--)
		fake_worker(load, 2, 0, (3 + fake_load_below(load, 40)) * FAKE_MS, cores,
			    1 + fake_load_below(load, 8))->jitter = 5 * FAKE_MS;

	fake_load_run(load, 2 * NSEC_PER_SEC);
	KUNIT_EXPECT_GE(test, percent(one->busy, busy_of(load, 1)), 45);
	KUNIT_EXPECT_LE(test, percent(one->busy, busy_of(load, 1)), 55);
	/* Little is lost to cores that are kept idle. */
	KUNIT_EXPECT_GE(test, busy_of(load, 0), 38 * NSEC_PER_SEC / 10);
}

static void streams_of_a_user_get_equal_time(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, (unsigned long)test->param_value);
	unsigned int i;

	for (i = 0; i < 4; i++)
		fake_worker(load, 1, 0, (5 + fake_load_below(load, 30)) * FAKE_MS,
			    fake_load_below(load, 2) ? 0x3 : 0, 2);

	fake_load_run(load, 3 * NSEC_PER_SEC);
	for (i = 1; i < 4; i++) {
		KUNIT_EXPECT_GE(test, percent(load->workers[i].busy, load->workers[0].busy), 45);
		KUNIT_EXPECT_LE(test, percent(load->workers[i].busy, load->workers[0].busy), 55);
	}
}

static void short_job_waits_for_one_long_one(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, (unsigned long)test->param_value);
	struct fake_worker *chat = fake_worker(load, 1, 0, 5 * FAKE_MS, 0, 1);
	u32 cores = fake_load_below(load, 2) ? 0x3 : 0;
	unsigned int streams = 2 + fake_load_below(load, 6);

	chat->pause = (10 + fake_load_below(load, 100)) * FAKE_MS;
	while (streams--)
		fake_worker(load, 2, 0, 90 * FAKE_MS, cores, 16);

	fake_load_run(load, 3 * NSEC_PER_SEC);
	KUNIT_EXPECT_GE(test, chat->done, 10);
	KUNIT_EXPECT_LE(test, chat->worst, 95 * FAKE_MS);
}

static void each_priority_gets_16_times_the_one_below(struct kunit *test)
{
	static const u32 flags[] = { M50_STREAM_LOW_PRIORITY, 0, M50_STREAM_HIGH_PRIORITY };
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *workers = load->workers;
	unsigned int i;

	/* One user's priorities compete as those of two do. */
	for (i = 0; i < ARRAY_SIZE(flags); i++)
		fake_worker(load, i / 2, flags[i], 5 * FAKE_MS, 0x3, 2);

	fake_load_run(load, 273 * 3 * 5 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, workers[0].done, 3);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_CLOSEST(workers[1].done, workers[0].done), 16);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_CLOSEST(workers[2].done, workers[1].done), 16);
}

static void rest_earns_little_credit(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *busy = fake_worker(load, 1, 0, 5 * FAKE_MS, 0x3, 2);
	struct fake_worker *sleeper = fake_worker(load, 2, 0, 5 * FAKE_MS, 0x3, 0);

	fake_load_run(load, NSEC_PER_SEC);
	sleeper->depth = 8;
	fake_load_run(load, NSEC_PER_SEC / 2);
	KUNIT_EXPECT_GE(test, sleeper->done, 45);
	KUNIT_EXPECT_LE(test, busy->worst, M50_SHARE_CREDIT_NS + 10 * FAKE_MS);
}

/* Its jobs are short enough to follow each other, so it never gives the cores back. */
static void running_alone_leaves_no_debt(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *first = fake_worker(load, 1, 0, 2 * FAKE_MS, 0x3, 8);
	struct fake_worker *later[] = {
		fake_worker(load, 1, 0, 2 * FAKE_MS, 0x3, 0),
		fake_worker(load, 2, 0, 2 * FAKE_MS, 0x3, 0),
	};

	fake_load_run(load, NSEC_PER_SEC / 2);
	later[0]->depth = 8;
	later[1]->depth = 8;
	fake_load_forget(load);
	fake_load_run(load, NSEC_PER_SEC / 2);
	KUNIT_EXPECT_GE(test, percent(first->busy, later[0]->busy + later[1]->busy), 20);
}

static void a_new_stream_per_job_buys_nothing(struct kunit *test)
{
	struct fake *f = test->priv;
	struct m50_stream *old = fake_stream(f), *fresh[2] = { fake_stream(f), fake_stream(f) };
	unsigned int turn, i;

	for (i = 0; i < 60; i++)
		fake_submit(old, fake_job(f, 1))->job.flags |= M50_JOB_ALONE;
	for (turn = 0; turn < 60; turn++) {
		for (i = 0; i < ARRAY_SIZE(fresh); i++) {
			if (fresh[i]->finished) {
				fake_close(fresh[i]);
				fresh[i] = fake_stream(f);
			}
			if (!fresh[i]->submitted)
				fake_queue(fresh[i], 0x3);
		}
		fake_pass(f, 10 * FAKE_MS);
		fake_finish(f, 0x3, 1);
	}
	KUNIT_EXPECT_GE(test, old->finished, 20);
}

static void core_is_kept_only_for_a_client_that_came_back_soon(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *chat = fake_worker(load, 1, 0, 4 * FAKE_MS, 0x3, 1);
	struct fake_worker *hog = fake_worker(load, 2, 0, 50 * FAKE_MS, 0x3, 4);

	/* It pays for its pauses, which are a fifth of its half. */
	chat->pause = FAKE_MS;
	fake_load_run(load, 2 * NSEC_PER_SEC);
	KUNIT_EXPECT_GE(test, chat->done, 180);
	KUNIT_EXPECT_GE(test, hog->done, 19);

	chat->pause = M50_SHARE_KEEP_NS + 1;
	fake_load_run(load, NSEC_PER_SEC / 5);
	fake_load_forget(load);
	fake_load_run(load, 20 * 54 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, hog->done, 20);
}

static void healthy_core_works_while_a_two_core_job_waits(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *narrow = fake_worker(load, 1, 0, 4 * FAKE_MS, 0, 1);
	struct fake_worker *wide = fake_worker(load, 2, 0, 4 * FAKE_MS, 0x3, 1);
	struct fake_worker *hanger = fake_worker(load, 3, 0, FAKE_HANGS, 0x1, 0);

	hanger->stream->timeout_us = USEC_PER_SEC;
	fake_load_run(load, 50 * FAKE_MS);
	hanger->depth = 1;
	hanger->pause = FAKE_HANGS;
	fake_load_run(load, 1200 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, hanger->timeouts, 1);
	KUNIT_EXPECT_LE(test, narrow->worst, M50_PASS_US * NSEC_PER_USEC + 12 * FAKE_MS);
	KUNIT_EXPECT_LE(test, wide->worst, NSEC_PER_SEC + 20 * FAKE_MS);
}

static void new_code_passes_a_two_core_job_only_once(struct kunit *test)
{
	struct fake *f = test->priv;
	struct fake_job *both, *passers[2];
	unsigned int i;

	f->sched.limits.timeout_min_ms = 1000;
	fake_queue(fake_stream(f), 0x1);
	both = fake_queue(fake_stream(f), 0x3);
	for (i = 0; i < ARRAY_SIZE(passers); i++) {
		passers[i] = fake_job(f, 1);
		passers[i]->job.code = fake_new_code(f);
		fake_submit(fake_stream(f), passers[i]);
	}

	fake_pass(f, M50_PASS_UNKNOWN_US * NSEC_PER_USEC - 1);
	KUNIT_EXPECT_EQ(test, passers[0]->runs, 0);
	fake_pass(f, 1);
	KUNIT_EXPECT_EQ(test, passers[0]->runs, 1);

	fake_finish(f, 0x1, 1);
	fake_pass(f, 500 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, passers[1]->runs, 0);
	fake_finish(f, 0x2, 1);
	KUNIT_EXPECT_EQ(test, both->runs, 1);
}

static void hanging_streams_leave_others_most_of_the_chip(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, (unsigned long)test->param_value);
	unsigned int streams = 1 + fake_load_below(load, 16), i;

	for (i = 0; i < 2; i++)
		fake_worker(load, 1, 0, 20 * FAKE_MS, 0, 1)->pause = FAKE_MS / 10;
	while (streams--)
		fake_worker(load, 2, 0, FAKE_HANGS, fake_load_below(load, 4), 1);

	fake_load_run(load, NSEC_PER_SEC);
	fake_load_forget(load);
	fake_load_run(load, 3 * NSEC_PER_SEC);
	KUNIT_EXPECT_GE(test, busy_of(load, 0), 6 * NSEC_PER_SEC * 75 / 100);
	KUNIT_EXPECT_EQ(test, load->workers[0].errors + load->workers[1].errors, 0);
}

static void retry_after_a_hang_is_not_put_off(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *hanger = fake_worker(load, 1, 0, FAKE_HANGS, 0, 1);
	unsigned int i;

	for (i = 0; i < 3; i++)
		fake_worker(load, i + 1, 0, 2 * FAKE_MS, 0, 1);
	fake_load_run(load, FAKE_MS);
	hanger->takes = FAKE_MS;
	fake_load_run(load, FAKE_TIMEOUT + 8 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, hanger->timeouts, 1);
	KUNIT_EXPECT_GE(test, hanger->done, 1);
}

static struct kunit_case m50_share_cases[] = {
	KUNIT_CASE_PARAM(users_get_equal_time_whatever_they_queue, seed_gen_params),
	KUNIT_CASE_PARAM(streams_of_a_user_get_equal_time, seed_gen_params),
	KUNIT_CASE_PARAM(short_job_waits_for_one_long_one, seed_gen_params),
	KUNIT_CASE(each_priority_gets_16_times_the_one_below),
	KUNIT_CASE(rest_earns_little_credit),
	KUNIT_CASE(running_alone_leaves_no_debt),
	KUNIT_CASE(a_new_stream_per_job_buys_nothing),
	KUNIT_CASE(core_is_kept_only_for_a_client_that_came_back_soon),
	KUNIT_CASE(healthy_core_works_while_a_two_core_job_waits),
	KUNIT_CASE(new_code_passes_a_two_core_job_only_once),
	KUNIT_CASE_PARAM(hanging_streams_leave_others_most_of_the_chip, seed_gen_params),
	KUNIT_CASE(retry_after_a_hang_is_not_put_off),
	{}
};

static struct kunit_suite m50_share_suite = {
	.name = "m50_share",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_share_cases,
};

kunit_test_suite(m50_share_suite);
