// SPDX-License-Identifier: GPL-2.0-only
/* Jobs that come one by one to the linked chips of a lease. */

#include <linux/slab.h>

#include "fake_chain.h"

#define LONG	(100 * FAKE_TIMEOUT)

static void end_lease(void *lease)
{
	m50_lease_end(lease);
}

static struct m50_lease *new_lease(struct chain *c)
{
	struct m50_lease *lease = kzalloc(sizeof(*lease), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(c->test, lease);
	m50_lease_init(lease, task_tgid(current));
	return lease;
}

static int take(struct chain *c, struct m50_lease *lease, unsigned int chip)
{
	return m50_lease_try(lease, &(struct m50_links *){ &c->chip[chip]->links }, 1);
}

/* Of the first @count chips, until the case ends. */
static struct m50_lease *lease_of(struct chain *c, unsigned int count)
{
	struct m50_lease *lease = new_lease(c);

	KUNIT_ASSERT_EQ(c->test, kunit_add_action_or_reset(c->test, end_lease, lease), 0);
	while (count--)
		KUNIT_ASSERT_EQ(c->test, take(c, lease, count), 0);
	return lease;
}

static struct fake_job *queue_guest(struct chain *c, unsigned int chip, s64 deadline_ns)
{
	struct fake *f = c->chip[chip];
	struct fake_job *job = fake_opaque_job(f, deadline_ns);

	m50_lease_join(&job->guest, &job->job, &f->links, task_tgid(current));
	fake_submit(fake_stream(f), job);
	chain_quiet(c);
	return job;
}

static void partners_fail_together_once_the_links_are_empty(struct kunit *test)
{
	struct chain *c = test->priv;
	struct fake_job *culprit, *stuck, *waiting, *fresh;

	lease_of(c, 3);
	culprit = queue_guest(c, 0, 2 * FAKE_TIMEOUT);
	stuck = queue_guest(c, 1, LONG);
	c->stream[2]->timeout_us = LONG / NSEC_PER_USEC;
	fake_queue(c->stream[2], 0x3);
	waiting = queue_guest(c, 2, LONG);

	chain_pass(c, 2 * FAKE_TIMEOUT + 10 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, c->chip[0]->causes & c->chip[1]->causes, M50_CAUSE_HANG);
	KUNIT_EXPECT_EQ(test, c->chip[2]->causes, 0);

	c->workers_held = true;
	chain_reset(c, 0, false);
	fresh = queue_guest(c, 0, LONG);
	chain_reset(c, 1, false);
	chain_finish(c, 2);
	KUNIT_EXPECT_EQ(test, culprit->status, -EINPROGRESS);
	KUNIT_EXPECT_EQ(test, stuck->status, -EINPROGRESS);
	KUNIT_EXPECT_EQ(test, waiting->status, -EINPROGRESS);
	KUNIT_EXPECT_EQ(test, waiting->runs + fresh->runs, 0);

	c->workers_held = false;
	chain_quiet(c);
	KUNIT_EXPECT_MEMEQ(test, c->flushes, ((unsigned int[]){ 1, 1, 1, 0 }), sizeof(c->flushes));
	KUNIT_EXPECT_EQ(test, culprit->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, stuck->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, waiting->status, -ECANCELED);
	KUNIT_EXPECT_EQ(test, culprit->job.stream->backoff.strikes, 1);
	KUNIT_EXPECT_EQ(test, stuck->job.stream->backoff.strikes, 0);
	chain_finish(c, 0);
	KUNIT_EXPECT_EQ(test, fresh->status, 0);
}

static void partner_that_advances_may_finish(struct kunit *test)
{
	struct chain *c = test->priv;
	struct fake_job *culprit, *busy;

	lease_of(c, 2);
	culprit = queue_guest(c, 0, FAKE_TIMEOUT);
	busy = queue_guest(c, 1, LONG);
	chain_pass(c, FAKE_TIMEOUT / 2);
	fake_finish(c->chip[1], 0x1, 1);
	chain_pass(c, FAKE_TIMEOUT - FAKE_MS);
	chain_reset(c, 0, false);
	KUNIT_EXPECT_EQ(test, culprit->status, -EINPROGRESS);

	chain_finish(c, 1);
	KUNIT_EXPECT_EQ(test, busy->status, 0);
	KUNIT_EXPECT_EQ(test, culprit->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, c->chip[1]->base.stats.hangs, 0);
}

static void training_waits_for_running_jobs_and_holds_no_partner_back(struct kunit *test)
{
	struct chain *c = test->priv;

	lease_of(c, 2);
	queue_guest(c, 0, LONG);
	scoped_guard(spinlock_irq, &m50_links_lock)
		m50_links_ask(&c->chip[1]->links, M50_LINKS_FLUSH);
	KUNIT_EXPECT_EQ(test, queue_guest(c, 1, LONG)->runs, 1);

	chain_finish(c, 1);
	KUNIT_EXPECT_EQ(test, c->flushes[1], 0);
	chain_finish(c, 0);
	KUNIT_EXPECT_EQ(test, c->flushes[1], 1);
}

static void dead_chip_keeps_no_error_back(struct kunit *test)
{
	struct chain *c = test->priv;
	struct fake_job *gone, *stuck;

	lease_of(c, 2);
	gone = queue_guest(c, 0, LONG);
	stuck = queue_guest(c, 1, LONG);
	c->chip[0]->links.dead = true;
	fake_fail(c->chip[0], -ENODEV);
	KUNIT_EXPECT_EQ(test, gone->status, -ENODEV);

	chain_pass(c, FAKE_TIMEOUT + 10 * FAKE_MS);
	chain_reset(c, 1, false);
	KUNIT_EXPECT_EQ(test, stuck->status, -ETIMEDOUT);
	KUNIT_EXPECT_NE(test, c->chip[0]->links.asked, 0);
}

static void next_lease_waits_for_the_jobs_of_an_abandoned_one(struct kunit *test)
{
	struct chain *c = test->priv;
	struct m50_lease *old = lease_of(c, 2), *next = lease_of(c, 0);

	queue_guest(c, 0, LONG);
	kunit_release_action(test, end_lease, old);
	KUNIT_EXPECT_EQ(test, take(c, next, 1), -EBUSY);

	chain_pass(c, FAKE_TIMEOUT + 10 * FAKE_MS);
	KUNIT_EXPECT_EQ(test, c->chip[0]->causes, M50_CAUSE_HANG);
	chain_reset(c, 0, false);
	KUNIT_EXPECT_EQ(test, take(c, next, 1), 0);
	KUNIT_EXPECT_EQ(test, c->flushes[0] + c->flushes[1], 2);
}

static void job_without_a_lease_empties_only_its_own_links(struct kunit *test)
{
	struct chain *c = test->priv;
	struct fake_job *hung = queue_guest(c, 1, FAKE_TIMEOUT), *other = queue_guest(c, 2, LONG);

	chain_pass(c, 2 * FAKE_TIMEOUT);
	c->workers_held = true;
	chain_reset(c, 1, false);
	KUNIT_EXPECT_EQ(test, hung->status, -EINPROGRESS);

	c->workers_held = false;
	chain_finish(c, 2);
	KUNIT_EXPECT_EQ(test, hung->status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, other->status, 0);
	KUNIT_EXPECT_MEMEQ(test, c->flushes, ((unsigned int[]){ 0, 1, 0, 0 }), sizeof(c->flushes));
}

static void linked_job_that_waits_fails_when_its_chip_is_leased(struct kunit *test)
{
	struct chain *c = test->priv;
	struct fake_job *left = fake_job(c->chip[0], 1), *right = fake_job(c->chip[1], 1);
	struct m50_links *chips[] = { &c->chip[0]->links, &c->chip[1]->links };
	struct m50_job *jobs[] = { &left->job, &right->job };

	fake_queue(fake_stream(c->chip[1]), 0x3);
	left->job.stream = c->stream[0];
	right->job.stream = c->stream[1];
	KUNIT_ASSERT_EQ(test, m50_linked_join(jobs, chips, 2), 0);
	fake_submit(c->stream[0], left);
	fake_submit(c->stream[1], right);
	chain_quiet(c);

	lease_of(c, 1);
	chain_quiet(c);
	KUNIT_EXPECT_EQ(test, left->status, -ENOLINK);
	KUNIT_EXPECT_EQ(test, right->status, -ENOLINK);
}

static struct kunit_case m50_lease_cases[] = {
	KUNIT_CASE(partners_fail_together_once_the_links_are_empty),
	KUNIT_CASE(partner_that_advances_may_finish),
	KUNIT_CASE(training_waits_for_running_jobs_and_holds_no_partner_back),
	KUNIT_CASE(dead_chip_keeps_no_error_back),
	KUNIT_CASE(next_lease_waits_for_the_jobs_of_an_abandoned_one),
	KUNIT_CASE(job_without_a_lease_empties_only_its_own_links),
	KUNIT_CASE(linked_job_that_waits_fails_when_its_chip_is_leased),
	{}
};

static struct kunit_suite m50_lease_suite = {
	.name = "m50_lease",
	.init = chain_init,
	.exit = chain_exit,
	.test_cases = m50_lease_cases,
};

kunit_test_suite(m50_lease_suite);
