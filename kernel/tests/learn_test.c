// SPDX-License-Identifier: GPL-2.0-only
/* What follows from a client's earlier jobs: batches, and learned time-outs. */

#include "fake_load.h"

#define FULL		(5 * NSEC_PER_SEC)
#define FLOOR		(100 * FAKE_MS)

static const void *seed_gen_params(const void *previous, char *name)
{
	return fake_next_seed(previous, name, 6);
}

static struct fake_worker *learner(struct fake_load *load, u32 flags, s64 takes)
{
	struct fake_worker *worker = fake_worker(load, 1, flags, takes, 0x3, 1);

	worker->stream->timeout_us = FULL / NSEC_PER_USEC;
	return worker;
}

/* Runs exactly that many jobs. */
static void run(struct fake_load *load, struct fake_worker *worker, unsigned int jobs)
{
	while (jobs--) {
		worker->depth = 1;
		fake_load_run(load, 1);
		worker->depth = 0;
		while (worker->seen < worker->stream->submitted)
			fake_load_run(load, min(worker->takes, FLOOR));
	}
}

/* Returns after how long a job that hangs now is found. */
static s64 hang(struct fake_load *load, struct fake_worker *worker)
{
	unsigned int timeouts = worker->timeouts;
	s64 takes = worker->takes;

	fake_load_forget(load);
	worker->takes = FAKE_HANGS;
	run(load, worker, 1);
	worker->takes = takes;
	KUNIT_EXPECT_EQ(load->f->test, worker->timeouts, timeouts + 1);
	return worker->worst;
}

static void only_jobs_known_to_be_short_share_the_rings(struct kunit *test)
{
	static const struct {
		s64 takes;
		u32 most;
	} rows[] = {
		{ FAKE_MS / 10, M50_BATCHES * M50_BATCH_JOBS },
		{ FAKE_MS, M50_BATCHES * M50_BATCH_US / USEC_PER_MSEC },
		{ M50_BATCH_US * NSEC_PER_USEC, M50_BATCHES },
		{ (M50_BATCH_US + 1) * NSEC_PER_USEC, 1 },
	};
	struct fake *f = test->priv;
	struct fake_load *load = fake_load(f, 1);
	unsigned int i, step;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct fake_worker *worker = fake_worker(load, 1, 0, rows[i].takes, 0x1, 40);
		u32 most = 0;

		fake_load_run(load, rows[i].takes / 2);
		KUNIT_EXPECT_EQ_MSG(test, fake_pending(f, 0, 0), 1, "row %u", i);
		for (step = 0; step < 20; step++) {
			fake_load_run(load, rows[i].takes);
			most = max(most, fake_pending(f, 0, 0));
		}
		KUNIT_EXPECT_EQ_MSG(test, most, rows[i].most, "row %u", i);
		worker->depth = 0;
		fake_load_run(load, 41 * rows[i].takes);
	}
}

static void time_out_is_learned_after_enough_runs(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *worker = learner(load, M50_STREAM_LEARNED_TIMEOUT, 8 * FAKE_MS);

	run(load, worker, M50_LEARN_RUNS - 1);
	KUNIT_EXPECT_EQ(test, hang(load, worker), FULL);
	run(load, worker, M50_LEARN_RUNS - 1);
	KUNIT_EXPECT_EQ(test, hang(load, worker), M50_LEARN_MARGIN * 8 * FAKE_MS);

	worker->code = fake_new_code(load->f);
	worker->takes = FAKE_MS;
	KUNIT_EXPECT_EQ(test, hang(load, worker), FULL);
	run(load, worker, M50_LEARN_RUNS);
	KUNIT_EXPECT_EQ(test, hang(load, worker), FLOOR);
}

static void stream_flags_come_before_the_chips_setting(struct kunit *test)
{
	static const struct {
		bool learned;
		u32 flags;
		s64 found_after;
	} rows[] = {
		{ false, 0, FULL },
		{ true, 0, FLOOR },
		{ false, M50_STREAM_LEARNED_TIMEOUT, FLOOR },
		{ true, M50_STREAM_FIXED_TIMEOUT, FULL },
	};
	struct fake *f = test->priv;
	struct fake_load *load = fake_load(f, 1);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct fake_worker *worker = learner(load, rows[i].flags, FAKE_MS);

		f->sched.limits.learned = rows[i].learned;
		run(load, worker, M50_LEARN_RUNS);
		KUNIT_EXPECT_EQ_MSG(test, hang(load, worker), rows[i].found_after, "row %u", i);
	}
}

static void job_that_only_became_slow_fails_once(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *slow = learner(load, M50_STREAM_LEARNED_TIMEOUT, FAKE_MS);
	struct fake_worker *twin = learner(load, M50_STREAM_LEARNED_TIMEOUT, FAKE_MS);

	twin->code = slow->code;
	twin->depth = 0;
	run(load, slow, M50_LEARN_RUNS);
	slow->takes = 2 * FLOOR;
	run(load, slow, 1);
	KUNIT_EXPECT_EQ(test, slow->timeouts, 1);

	/* That other runs are short again proves nothing. */
	run(load, twin, M50_LEARN_RUNS - 2);
	run(load, slow, 3);
	KUNIT_EXPECT_EQ(test, slow->timeouts, 1);
	KUNIT_EXPECT_EQ(test, hang(load, slow), M50_LEARN_MARGIN * 2 * FLOOR);
}

static void jitter_slow_clocks_and_growth_are_no_hangs(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, (unsigned long)test->param_value);
	s64 base = (200 + fake_load_below(load, 400)) * NSEC_PER_USEC;
	struct fake_worker *worker = learner(load, M50_STREAM_LEARNED_TIMEOUT, base);
	unsigned int step, slowdown = 1;

	/* The context grows 100 times, while each run takes up to 10 times the least. */
	for (step = 0; step < 150; step++) {
		s64 least = base * (step < 50 ? 1 : step - 49);

		if (!fake_load_below(load, 20))
			slowdown = 8 - slowdown;
		worker->takes = slowdown * (least + fake_load_below(load, 9 * least));
		run(load, worker, 1);
	}
	KUNIT_EXPECT_EQ(test, worker->done, 150);
	KUNIT_EXPECT_GT(test, worker->stream->learned_us, 0);
}

static void much_code_pushes_out_the_least_recent(struct kunit *test)
{
	struct fake_load *load = fake_load(test->priv, 1);
	struct fake_worker *worker = learner(load, M50_STREAM_LEARNED_TIMEOUT, FAKE_MS);
	u64 code = worker->code;
	unsigned int round, i;

	run(load, worker, M50_LEARN_RUNS);
	for (round = 0; round < 2; round++) {
		/* These all fall into its set. */
		for (i = 1; i < M50_LEARN_WAYS + round; i++) {
			worker->code = code + round * M50_LEARN_WAYS + i;
			run(load, worker, 1);
		}
		worker->code = code;
		KUNIT_EXPECT_EQ(test, hang(load, worker), round ? FULL : FLOOR);
		run(load, worker, 1);
	}
}

static struct kunit_case m50_learn_cases[] = {
	KUNIT_CASE(only_jobs_known_to_be_short_share_the_rings),
	KUNIT_CASE(time_out_is_learned_after_enough_runs),
	KUNIT_CASE(stream_flags_come_before_the_chips_setting),
	KUNIT_CASE(job_that_only_became_slow_fails_once),
	KUNIT_CASE_PARAM(jitter_slow_clocks_and_growth_are_no_hangs, seed_gen_params),
	KUNIT_CASE(much_code_pushes_out_the_least_recent),
	{}
};

static struct kunit_suite m50_learn_suite = {
	.name = "m50_learn",
	.init = fake_init,
	.exit = fake_exit,
	.test_cases = m50_learn_cases,
};

kunit_test_suite(m50_learn_suite);
