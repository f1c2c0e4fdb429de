/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_SCHED_LEARN_H
#define M50_CORE_SCHED_LEARN_H

#include "types.h"

#define M50_LEARN_RUNS		32
/* It covers a clock 7 times slower, and a stand-still that polling saw as two halves. */
#define M50_LEARN_MARGIN	20

#define M50_LEARN_SET_BITS	8
#define M50_LEARN_WAYS		4

/**
 * struct m50_lesson - What is known of the jobs that have one m50_job.code.
 * @key: The lower half of that.
 * @runs: How often they have finished, up to %M50_LEARN_RUNS.
 * @expected_us: How long one takes.
 * @longest_us: Their longest stand-still.
 */
struct m50_lesson {
	u32 key;
	u32 runs;
	u32 expected_us;
	u32 longest_us;
};

/**
 * struct m50_lessons - A cache of them, which is empty when it is zeroed.
 * @sets: By the upper bits of m50_job.code. In each, the latest to be used comes first.
 */
struct m50_lessons {
	struct m50_lesson sets[BIT(M50_LEARN_SET_BITS)][M50_LEARN_WAYS];
};

void m50_learn_recall(struct m50_job *job);
void m50_learn_finished(struct m50_job *job, s64 took_ns, s64 longest_ns);
void m50_learn_hung(struct m50_job *job);

#endif
