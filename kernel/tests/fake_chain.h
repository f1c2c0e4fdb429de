/* SPDX-License-Identifier: GPL-2.0-only */
/* A chain of fake chips that share one clock, with link workers that take no time. */
#ifndef M50_TESTS_FAKE_CHAIN_H
#define M50_TESTS_FAKE_CHAIN_H

#include "fake.h"

#define CHIPS		4

struct chain {
	struct kunit *test;
	struct fake *chip[CHIPS];
	struct m50_stream *stream[CHIPS];
	unsigned int flushes[CHIPS];
	bool workers_held;
};

void chain_quiet(struct chain *c);
void chain_pass(struct chain *c, s64 ns);
void chain_finish(struct chain *c, unsigned int i);
void chain_reset(struct chain *c, unsigned int i, bool memory_lost);
int chain_init(struct kunit *test);
void chain_exit(struct kunit *test);

#endif
