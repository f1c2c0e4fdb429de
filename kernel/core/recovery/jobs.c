// SPDX-License-Identifier: GPL-2.0-only
/* A recovery's dealings with the jobs: whom it blames, and how it resumes or fails them. */

#include "core/sched/cores.h"
#include "core/sched/phase.h"
#include "core/sched/sched.h"
#include "core/sched/wake.h"
#include "jobs.h"
#include "rerun.h"

static struct m50_job *m50_jobs_hung_on(struct m50_sched *s, unsigned int core)
{
	struct m50_stream *stream = m50_cores_holder(s, core);

	return stream && m50_stream_head(stream)->guilty ? m50_stream_head(stream) : NULL;
}

/* Fills in the jobs that hung, and then those whose copies faulted. Returns how many. */
unsigned int m50_jobs_to_blame(struct m50_sched *s, struct m50_job *jobs[M50_MAX_CULPRITS])
{
	struct m50_dma_request *requests[M50_CHANNELS];
	unsigned int copies = m50_dma_to_blame(s->dma, requests), count = 0, i;

	for (i = 0; i < M50_CORES + copies; i++) {
		jobs[count] = i < M50_CORES ? m50_jobs_hung_on(s, i) :
					      m50_phase_job_of(requests[i - M50_CORES]);
		count += !!jobs[count];
	}
	return count;
}

/* The guilty stream that asks for no reset, unless another stream on the chip wants one. */
struct m50_stream *m50_jobs_refuse_reset(struct m50_sched *s)
{
	struct m50_stream *refuser = NULL;
	unsigned int core;

	m50_lock_assert_held(&s->base->lock);

	for (core = 0; core < M50_CORES && !s->reset_wishes; core++) {
		struct m50_job *job = m50_jobs_hung_on(s, core);

		if (job && !(job->stream->flags & M50_STREAM_NO_AUTO_RESET))
			return NULL;
		refuser = job ? job->stream : refuser;
	}
	return refuser;
}

/* The IPU has been reset or the driver is leaving, so stuck jobs' buffers can go. */
void m50_jobs_release_quarantine(struct m50_sched *s)
{
	struct m50_job *job, *next;

	list_for_each_entry_safe(job, next, &s->quarantine, link) {
		list_del(&job->link);
		m50_lazy_ref_put_locked(s->base, &job->ref);
	}
}

/* The chip has passed its self-test, with all channels stopped and its rings empty. */
void m50_jobs_resume(struct m50_sched *s, bool memory_lost)
{
	struct m50_stream *holders[M50_CORES];
	unsigned int core;

	m50_lock_assert_held(&s->base->lock);

	s->base->generation += memory_lost;
	s->base->mode = M50_MODE_RUN;
	m50_jobs_release_quarantine(s);
	m50_dma_resume(s->dma);

	for (core = 0; core < M50_CORES; core++) {
		holders[core] = m50_cores_holder(s, core);
		if (holders[core])
			m50_rerun_stream(holders[core]);
	}
	s->load = (struct m50_load){};

	for (core = 0; core < M50_CORES; core++) {
		if (holders[core])
			m50_phase_advance(holders[core]);
	}
	m50_wake_all(s);
	m50_sched_catch_up(s);
}

/* Ends all work with @error, and refuses more. m50_jobs_finish_failing() must follow. */
void m50_jobs_fail(struct m50_sched *s, int error, bool memory_lost)
{
	unsigned int core;

	m50_lock_assert_held(&s->base->lock);

	s->base->generation += memory_lost;
	s->base->mode = M50_MODE_DEAD;
	s->base->dead_error = error;

	m50_dma_fail(s->dma);
	for (core = 0; core < M50_CORES; core++) {
		if (s->owner[core])
			m50_phase_abandon(s->owner[core]);
	}
	m50_wake_all(s);
	m50_sched_catch_up(s);
}

/* If the chip is dead, returns when all its work has ended. Only then may it leave that mode. */
void m50_jobs_finish_failing(struct m50_sched *s)
{
	for (;; cond_resched()) {
		guard(m50_lock)(&s->base->lock);
		if (s->base->mode != M50_MODE_DEAD || !s->base->deferred)
			return;
		m50_sched_deferred(s);
	}
}
