// SPDX-License-Identifier: GPL-2.0-only
/* Linked jobs, on a chain of fake chips that share one clock. */

#include <linux/prandom.h>

#include "core/sched/learn.h"
#include "fake_chain.h"

#define SEEDS		6
#define STEPS		600

struct linked {
	unsigned int first, size;
	struct fake_job *job[CHIPS];
};

static struct linked linked_make(struct chain *c, unsigned int first, unsigned int size)
{
	struct linked g = { first, size };
	struct m50_links *chips[CHIPS];
	struct m50_job *jobs[CHIPS];
	unsigned int i;

	for (i = 0; i < size; i++) {
		g.job[first + i] = fake_job(c->chip[first + i], 2);
		jobs[i] = &g.job[first + i]->job;
		jobs[i]->stream = c->stream[first + i];
		chips[i] = &c->chip[first + i]->links;
	}
	KUNIT_ASSERT_EQ(c->test, m50_linked_join(jobs, chips, size), 0);
	return g;
}

static struct linked linked_submit(struct chain *c, struct linked g)
{
	unsigned int i;

	for (i = g.first; i < g.first + g.size; i++)
		fake_submit(c->stream[i], g.job[i]);
	chain_quiet(c);
	return g;
}

static struct linked linked_queue(struct chain *c, unsigned int first, unsigned int size)
{
	return linked_submit(c, linked_make(c, first, size));
}

#define EXPECT_ALL(test, g, field, value) \
	expect_all(test, g, offsetof(struct fake_job, field), value, __LINE__)

static void expect_all(struct kunit *test, const struct linked *g, size_t offset, int value,
		       int line)
{
	unsigned int i;

	for (i = g->first; i < g->first + g->size; i++)
		KUNIT_EXPECT_EQ_MSG(test, *(int *)((void *)g->job[i] + offset), value,
				    "chip %u, from line %d", i, line);
}

static void members_ring_only_when_all_can(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g = linked_make(c, 0, 3);

	fake_queue(fake_stream(c->chip[2]), 0x3);
	fake_job_copies(g.job[0], 1, 0, 16);
	linked_submit(c, g);
	chain_finish(c, 0);
	EXPECT_ALL(test, &g, runs, 0);

	fake_finish(c->chip[2], 0x3, 1);
	chain_quiet(c);
	EXPECT_ALL(test, &g, runs, 1);

	chain_finish(c, 0);
	chain_finish(c, 1);
	EXPECT_ALL(test, &g, status, -EINPROGRESS);
	chain_finish(c, 2);
	EXPECT_ALL(test, &g, status, 0);
	KUNIT_EXPECT_EQ(test, c->flushes[0] + c->flushes[1] + c->flushes[2], 0);
}

static void jobs_that_share_a_chip_take_turns(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked a = linked_queue(c, 0, 2), apart = linked_queue(c, 2, 2), b;

	c->stream[1] = fake_stream(c->chip[1]);
	c->stream[2] = fake_stream(c->chip[2]);
	b = linked_queue(c, 1, 2);
	EXPECT_ALL(test, &a, runs, 1);
	EXPECT_ALL(test, &apart, runs, 1);

	chain_finish(c, 1);
	chain_finish(c, 2);
	chain_finish(c, 3);
	EXPECT_ALL(test, &b, runs, 0);
	chain_finish(c, 0);
	EXPECT_ALL(test, &b, runs, 1);
}

static void one_member_advancing_keeps_all_alive(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g = linked_queue(c, 0, 2);

	chain_pass(c, FAKE_TIMEOUT - FAKE_MS);
	fake_tiles(c->chip[1], 0x3, 1);
	chain_pass(c, FAKE_TIMEOUT - FAKE_MS);
	chain_finish(c, 1);
	chain_pass(c, FAKE_TIMEOUT - FAKE_MS);
	KUNIT_EXPECT_EQ(test, c->chip[0]->causes | c->chip[1]->causes, 0);
	chain_finish(c, 0);
	EXPECT_ALL(test, &g, status, 0);
}

/* Returns a job on chips 0 and 1, whose code has always finished at once. */
static struct linked linked_queue_quick(struct chain *c)
{
	struct linked g = linked_make(c, 0, 2);
	unsigned int i, run;

	for (i = 0; i < g.size; i++) {
		c->chip[i]->sched.limits.learned = true;
		c->stream[i]->timeout_us = 10 * FAKE_TIMEOUT / NSEC_PER_USEC;
		g.job[i]->job.code = fake_new_code(c->chip[i]);
		for (run = 0; run < M50_LEARN_RUNS; run++)
			m50_learn_finished(&g.job[i]->job, 0, 0);
	}
	return linked_submit(c, g);
}

static void late_partner_meets_no_learned_time_out(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g = linked_queue_quick(c);

	chain_pass(c, 9 * FAKE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, c->chip[0]->causes | c->chip[1]->causes, 0);
	chain_finish(c, 0);
	chain_finish(c, 1);
	EXPECT_ALL(test, &g, status, 0);
}

static void abandoned_members_have_the_floor_if_one_is_in_the_way(struct kunit *test)
{
	struct chain *c = test->priv;
	unsigned int i;

	linked_queue_quick(c);
	for (i = 0; i < 2; i++) {
		fake_close(c->stream[i]);
		c->stream[i]->account->closed = true;
	}
	fake_queue(fake_stream(c->chip[1]), 0x3);
	chain_pass(c, 2 * FAKE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, c->chip[0]->causes & c->chip[1]->causes, M50_CAUSE_HANG);
}

static void hang_resets_the_stuck_and_tells_all_at_the_end(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g = linked_queue(c, 0, 4);

	chain_finish(c, 0);
	chain_pass(c, FAKE_TIMEOUT + 2 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, c->chip[0]->causes, 0);
	KUNIT_EXPECT_EQ(test, c->chip[1]->causes & c->chip[2]->causes & c->chip[3]->causes,
			M50_CAUSE_HANG);

	c->workers_held = true;
	chain_reset(c, 1, false);
	chain_reset(c, 3, false);
	KUNIT_EXPECT_FALSE_MSG(test, c->chip[1]->tend, "a stuck sender would refill the link");
	chain_reset(c, 2, false);
	EXPECT_ALL(test, &g, status, -EINPROGRESS);

	c->workers_held = false;
	chain_quiet(c);
	EXPECT_ALL(test, &g, status, -ETIMEDOUT);
	EXPECT_ALL(test, &g, runs, 1);
	KUNIT_EXPECT_MEMEQ(test, c->flushes, ((unsigned int[]){ 0, 1, 0, 1 }), sizeof(c->flushes));
}

static void dead_link_starts_nothing(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g;

	c->chip[1]->right_width = 3;
	g = linked_queue(c, 0, 3);
	EXPECT_ALL(test, &g, status, -ENOLINK);
	EXPECT_ALL(test, &g, runs, 0);
}

static void link_that_died_under_a_job_is_blamed(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g = linked_queue(c, 1, 2);

	c->chip[1]->right_width = 0;
	chain_pass(c, FAKE_TIMEOUT + 2 * FAKE_MS);
	chain_reset(c, 1, false);
	/* The real worker judges a link for both of its ends. */
	c->chip[1]->links.side[M50_SIDE_RIGHT].state = M50_LINK_DOWN;
	chain_reset(c, 2, false);
	EXPECT_ALL(test, &g, status, -ENOLINK);
}

static void failed_chip_outweighs_the_hang(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g = linked_queue(c, 0, 2);

	chain_pass(c, FAKE_TIMEOUT + 2 * FAKE_MS);
	chain_reset(c, 0, false);
	fake_fail(c->chip[1], -EIO);
	chain_quiet(c);
	EXPECT_ALL(test, &g, status, -EIO);
	KUNIT_EXPECT_EQ(test, c->flushes[0], 1);
}

static void cancel_of_one_member_cancels_all(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g;

	fake_queue(fake_stream(c->chip[1]), 0x3);
	g = linked_queue(c, 0, 2);
	fake_cancel(c->stream[1]);
	chain_quiet(c);
	EXPECT_ALL(test, &g, status, -ECANCELED);
	EXPECT_ALL(test, &g, runs, 0);
	KUNIT_EXPECT_NULL(test, c->chip[0]->sched.owner[0]);
}

static void verdict_reaches_a_member_that_waits_for_cores(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g;

	fake_queue(fake_stream(c->chip[1]), 0x3);
	g = linked_queue(c, 0, 2);
	fake_cancel(c->stream[0]);
	chain_quiet(c);
	chain_finish(c, 1);
	EXPECT_ALL(test, &g, status, -ECANCELED);
}

static void nobody_rings_while_a_members_chip_is_reset(struct kunit *test)
{
	struct chain *c = test->priv;
	struct linked g;

	fake_queue(fake_stream(c->chip[0]), 0x3);
	g = linked_queue(c, 0, 2);
	fake_drain(c->chip[1]);
	chain_finish(c, 0);
	EXPECT_ALL(test, &g, runs, 0);
	chain_reset(c, 1, false);
	EXPECT_ALL(test, &g, runs, 1);
}

static void memory_lost_before_the_verdict_stays_lost(struct kunit *test)
{
	struct chain *c = test->priv;
	struct m50_contents *mem = fake_mem(c->chip[0], true);
	struct linked g = linked_make(c, 0, 2);

	fake_job_uses(g.job[0], mem, M50_ACCESS_WRITE | M50_ACCESS_WHOLE);
	linked_submit(c, g);
	chain_finish(c, 0);
	chain_reset(c, 0, true);
	chain_finish(c, 1);
	EXPECT_ALL(test, &g, status, 0);
	KUNIT_EXPECT_TRUE(test, m50_contents_lost(&c->chip[0]->base, mem));
}

static bool chain_takes(struct chain *c, unsigned int first, unsigned int size)
{
	while (size--) {
		if (c->stream[first + size]->submitted - c->stream[first + size]->finished > 8)
			return false;
	}
	return true;
}

static void walk_step(struct chain *c, u32 dice, struct m50_stream *streams[CHIPS][2])
{
	unsigned int i = dice / 16 % CHIPS;
	struct fake *f = c->chip[i];

	switch (dice % 16) {
	case 0:
		c->stream[i] = streams[i][dice / 64 % 2];
		break;
	case 1:
		if (chain_takes(c, i, 1))
			fake_queue(c->stream[i], dice / 64 % 4);
		break;
	case 2:
		if (dice / 64 % 4 == 0)
			fake_cancel(c->stream[i]);
		break;
	case 3:
		if (dice / 64 % 4 == 0)
			fake_reset(f, dice / 256 % 2);
		break;
	case 4:
		chain_pass(c, dice / 64 % 8 ? FAKE_MS : FAKE_TIMEOUT + 2 * FAKE_MS);
		break;
	case 5:
		f->right_width = dice / 64 % 8 ? M50_LANES : 0;
		break;
	default:
		fake_ack(c->stream[i]);
		if (f->causes)
			fake_reset(f, false);
		fake_settle(f);
	}
	chain_quiet(c);
}

static void random_linked_jobs_end_as_one(struct kunit *test)
{
	struct linked *all = kunit_kcalloc(test, STEPS, sizeof(*all), GFP_KERNEL);
	unsigned int count = 0, succeeded = 0, step, i;
	struct m50_stream *streams[CHIPS][2];
	struct chain *c = test->priv;
	struct rnd_state rnd;

	KUNIT_ASSERT_NOT_NULL(test, all);
	prandom_seed_state(&rnd, (unsigned long)test->param_value);
	for (i = 0; i < CHIPS; i++) {
		c->chip[i]->sched.limits.backoff_limit_ms = 0;
		streams[i][0] = c->stream[i];
		streams[i][1] = fake_stream(c->chip[i]);
	}

	for (step = 0; step < STEPS; step++) {
		u32 dice = prandom_u32_state(&rnd);
		unsigned int first = dice % (CHIPS - 1), size = 2 + dice / 4 % (CHIPS - 1 - first);

		if (dice / 64 % 10 == 0 && chain_takes(c, first, size)) {
			all[count] = linked_make(c, first, size);
			fake_job_copies(all[count].job[first], 1, 0, 16);
			fake_job_copies(all[count].job[first + 1], 0, 1, 16);
			linked_submit(c, all[count++]);
		}
		walk_step(c, prandom_u32_state(&rnd), streams);
	}

	/* With no time passing, so nothing here may wait for a time-out. */
	for (step = 0; step < 64 * CHIPS; step++)
		walk_step(c, 15 + 16 * (step % CHIPS), streams);

	for (i = 0; i < count; i++) {
		int status = all[i].job[all[i].first]->status;

		KUNIT_EXPECT_NE(test, status, -EINPROGRESS);
		EXPECT_ALL(test, &all[i], status, status);
		if (!status)
			EXPECT_ALL(test, &all[i], runs, 1);
		succeeded += !status;
	}
	KUNIT_EXPECT_GT(test, succeeded, 0);
	KUNIT_EXPECT_LT(test, succeeded, count);
}

static const void *next_seed(const void *previous, char *name)
{
	return fake_next_seed(previous, name, SEEDS);
}

static struct kunit_case m50_linked_cases[] = {
	KUNIT_CASE(members_ring_only_when_all_can),
	KUNIT_CASE(jobs_that_share_a_chip_take_turns),
	KUNIT_CASE(one_member_advancing_keeps_all_alive),
	KUNIT_CASE(late_partner_meets_no_learned_time_out),
	KUNIT_CASE(abandoned_members_have_the_floor_if_one_is_in_the_way),
	KUNIT_CASE(hang_resets_the_stuck_and_tells_all_at_the_end),
	KUNIT_CASE(dead_link_starts_nothing),
	KUNIT_CASE(link_that_died_under_a_job_is_blamed),
	KUNIT_CASE(failed_chip_outweighs_the_hang),
	KUNIT_CASE(cancel_of_one_member_cancels_all),
	KUNIT_CASE(verdict_reaches_a_member_that_waits_for_cores),
	KUNIT_CASE(nobody_rings_while_a_members_chip_is_reset),
	KUNIT_CASE(memory_lost_before_the_verdict_stays_lost),
	KUNIT_CASE_PARAM(random_linked_jobs_end_as_one, next_seed),
	{}
};

static struct kunit_suite m50_linked_suite = {
	.name = "m50_linked",
	.init = chain_init,
	.exit = chain_exit,
	.test_cases = m50_linked_cases,
};

kunit_test_suite(m50_linked_suite);
