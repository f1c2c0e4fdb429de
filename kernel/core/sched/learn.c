// SPDX-License-Identifier: GPL-2.0-only
/* What a client's kernels have done before: how long they take, and how long they stand still. */

#include <linux/math64.h>

#include "learn.h"

static struct m50_lesson *m50_learn_set(const struct m50_job *job)
{
	return job->stream->account->lessons->sets[job->code >> (64 - M50_LEARN_SET_BITS)];
}

static struct m50_lesson *m50_learn_find(const struct m50_job *job)
{
	struct m50_lesson *set = m50_learn_set(job), *lesson;

	for (lesson = set; lesson < set + M50_LEARN_WAYS; lesson++) {
		if (lesson->runs && lesson->key == (u32)job->code)
			return lesson;
	}
	return NULL;
}

/* Sets m50_job.expected_us and m50_job.learned_us. */
void m50_learn_recall(struct m50_job *job)
{
	const struct m50_lesson *lesson = m50_learn_find(job);

	job->expected_us = lesson ? lesson->expected_us : M50_UNKNOWN_US;
	job->learned_us = 0;

	/* A job that may wait for other chips stands still for reasons that are not its own. */
	if (lesson && lesson->runs == M50_LEARN_RUNS && !(job->flags & M50_JOB_EXPECTED))
		job->learned_us = (u64)lesson->longest_us * M50_LEARN_MARGIN;
}

static u32 m50_learn_us(s64 ns)
{
	return clamp_t(u64, div_u64(ns, NSEC_PER_USEC), 1, M50_UNKNOWN_US - 1);
}

void m50_learn_finished(struct m50_job *job, s64 took_ns, s64 longest_ns)
{
	struct m50_lesson *set = m50_learn_set(job), *old = m50_learn_find(job);
	struct m50_lesson new = old ? *old : (struct m50_lesson){ .key = job->code };
	u32 took = m50_learn_us(took_ns);

	new.runs += new.runs < M50_LEARN_RUNS;
	new.longest_us = max(new.longest_us, m50_learn_us(longest_ns));
	/* It rises at once and falls slowly: to expect too little is what harms others. */
	new.expected_us = max(took, new.expected_us - new.expected_us / 8);

	if (old != set)
		memmove(set + 1, set, (old ? old - set : M50_LEARN_WAYS - 1) * sizeof(*set));
	set[0] = new;
}

/* The job may only have become slower, and its retry may come after many short runs. */
void m50_learn_hung(struct m50_job *job)
{
	struct m50_lesson *lesson = m50_learn_find(job);

	if (lesson)
		lesson->runs = 1;
}
