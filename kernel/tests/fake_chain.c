// SPDX-License-Identifier: GPL-2.0-only

#include "fake_chain.h"

static void chain_tend(struct chain *c, unsigned int i)
{
	struct fake *f = c->chip[i];
	struct m50_links *links = &f->links;
	struct m50_side *right = &links->side[M50_SIDE_RIGHT];

	guard(spinlock_irq)(&m50_links_lock);
	f->tend = false;
	if (m50_links_in_use(links) || links->dead)
		return;
	c->flushes[i] += !!(links->asked & M50_LINKS_FLUSH);
	links->asked = 0;
	right->width = f->right_width;
	right->state = right->width == M50_LANES ? M50_LINK_UP : M50_LINK_DOWN;
	m50_linked_wake(links);
	m50_lease_wake(links);
}

/* Lets the chips answer each other until all are quiet. */
void chain_quiet(struct chain *c)
{
	unsigned int rounds = 0, i;
	bool again = true;

	while (again) {
		KUNIT_ASSERT_LT_MSG(c->test, rounds++, 1000, "the chips keep waking each other");
		again = false;
		for (i = 0; i < CHIPS; i++) {
			bool tend = c->chip[i]->tend && !c->workers_held;

			again |= tend || c->chip[i]->wake;
			if (tend)
				chain_tend(c, i);
			fake_lock(c->chip[i]);
			fake_unlock(c->chip[i]);
		}
	}
}

void chain_pass(struct chain *c, s64 ns)
{
	unsigned int i;

	for (; ns > 0; ns -= FAKE_MS) {
		for (i = 0; i < CHIPS; i++)
			fake_pass(c->chip[i], FAKE_MS);
		chain_quiet(c);
	}
}

void chain_finish(struct chain *c, unsigned int i)
{
	fake_settle(c->chip[i]);
	chain_quiet(c);
}

void chain_reset(struct chain *c, unsigned int i, bool memory_lost)
{
	fake_reset(c->chip[i], memory_lost);
	chain_quiet(c);
}

int chain_init(struct kunit *test)
{
	struct chain *c = kunit_kzalloc(test, sizeof(*c), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, c);
	c->test = test;
	for (i = 0; i < CHIPS; i++) {
		KUNIT_ASSERT_EQ(test, fake_init(test), 0);
		c->chip[i] = test->priv;
		test->priv = c;
		c->stream[i] = fake_stream(c->chip[i]);
		c->chip[i]->right_width = M50_LANES;
		c->chip[i]->links.sched = &c->chip[i]->sched;
		c->chip[i]->links.size = CHIPS;
		if (i)
			c->chip[i - 1]->links.side[M50_SIDE_RIGHT] = (struct m50_side){
				M50_LINK_UP, M50_LANES, &c->chip[i]->links, true,
			};
	}
	return 0;
}

void chain_exit(struct kunit *test)
{
	struct chain *c = test->priv;
	unsigned int i;

	for (i = 0; c && i < CHIPS; i++) {
		test->priv = c->chip[i];
		fake_exit(test);
	}
}
