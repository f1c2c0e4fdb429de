// SPDX-License-Identifier: GPL-2.0-only
/* Turns what a recovery does into the chip's history, and into snapshots for its monitor. */

#include "base/event.h"
#include "names.h"
#include "recovery/jobs.h"
#include "report.h"
#include "sched/event.h"
#include "users.h"

static struct m50_device *m50_report_device(struct m50_reset *reset)
{
	return container_of(reset, struct m50_device, reset);
}

static bool m50_report_wanted(struct m50_reset *reset, pid_t refuser)
{
	return m50_users_want_reset(m50_report_device(reset), refuser);
}

static void m50_report_change(struct m50_device *mdev, struct m50_change *change)
{
	change->reset_count = mdev->reset.recovery.reset_count;
	if (mdev->monitored)
		mdev->monitor->ops->changed(mdev->monitor, change);
}

static void m50_report_began(struct m50_reset *reset)
{
	struct m50_change change = {
		.outcome = { .state = M50_STATE_RESETTING, .causes = reset->recovery.causes },
	};

	m50_report_change(m50_report_device(reset), &change);
}

static bool m50_report_dma_fault(const struct m50_job *job)
{
	return m50_dma_pending(&job->request) && job->request.faulted;
}

static void m50_report_snapshot(const struct m50_job *job, struct m50_evidence *evidence,
				unsigned int place)
{
	struct m50_job_snapshot *snapshot = &evidence->jobs[place];
	const struct m50_stream *stream = job->stream;

	if (place < M50_EVIDENCE_NAMES)
		m50_names_of(job, &evidence->names[place]);
	*snapshot = (struct m50_job_snapshot){
		.owner = stream->owner,
		.stream = stream->id,
		.seqno = job->seqno,
		.tag = job->result.tag,
		.phase = job->phase,
		.guilty = job->guilty,
		.dma_fault = m50_report_dma_fault(job),
		.cores = job->result.cores,
		.reruns = job->result.reruns,
		.nr_kernels = job->nr_kernels,
		.timeout_ns = m50_stream_timeout_ns(stream),
	};

	if (job->phase == M50_JOB_RUNNING) {
		snapshot->kernels_done = m50_job_kernel_at(job);
		snapshot->kernel = job->kernels[snapshot->kernels_done];
		snapshot->still_ns = m50_sched_now(stream->sched) - stream->moved;
	}
}

/* Returns how many of the jobs are @culprits. */
static unsigned int m50_report_collect_jobs(struct m50_sched *s, struct m50_evidence *evidence,
					    struct m50_job *culprits[M50_MAX_CULPRITS])
{
	unsigned int count = m50_jobs_to_blame(s, culprits), i;
	struct m50_job *job;

	for (i = 0; i < count; i++)
		m50_report_snapshot(culprits[i], evidence, i);
	list_for_each_entry(job, &s->admitted, admitted_link) {
		if (i == M50_EVIDENCE_JOBS)
			break;
		if (!job->guilty && !m50_report_dma_fault(job))
			m50_report_snapshot(job, evidence, i++);
	}
	evidence->nr_jobs = s->nr_admitted;
	return count;
}

/* Tells the job's stream, and profilers. */
static void m50_report_hang(struct m50_job *job)
{
	struct m50_stream *stream = job->stream;

	stream->hung_seqno = job->seqno;
	m50_names_of(job, &stream->hung_names);
	if (m50_events_wanted() && job->phase == M50_JOB_RUNNING)
		m50_event_hang(job, m50_sched_now(stream->sched));
}

/* Returns the process whose hang is no longer the latest, for put_pid(). */
static struct pid *m50_report_keep_evidence(struct m50_device *mdev, const struct m50_hw_dump *dump)
{
	struct m50_evidence *evidence = &mdev->evidence;
	struct m50_recovery *recovery = &mdev->reset.recovery;
	struct m50_job *culprits[M50_MAX_CULPRITS];
	struct pid *earlier = NULL;
	unsigned int count, i;

	guard(m50_lock)(&mdev->base.lock);
	ktime_get_real_ts64(&evidence->time);
	evidence->causes = recovery->causes;
	evidence->reset_count = recovery->reset_count;
	evidence->generation = mdev->base.generation;
	evidence->memory_lost = !dump || recovery->parked || (recovery->causes & M50_CAUSES_WIPED);
	evidence->has_registers = dump;
	if (dump)
		evidence->registers = *dump;

	count = m50_report_collect_jobs(&mdev->sched, evidence, culprits);
	if (count) {
		mdev->change.culprit = evidence->jobs[0];
		mdev->change.names = evidence->names[0];
	}
	if (count && culprits[0]->guilty) {
		m50_names_status(culprits[0], &mdev->hang);
		mdev->hang.time = timespec64_to_ktime(evidence->time);
		earlier = mdev->hung_process;
		mdev->hung_process = get_pid(culprits[0]->stream->process);
	}
	for (i = 0; i < count && culprits[i]->guilty; i++)
		m50_report_hang(culprits[i]);
	if (mdev->monitored)
		mdev->monitor->ops->faulted(mdev->monitor, evidence);
	return earlier;
}

static void m50_report_faulted(struct m50_reset *reset, const struct m50_hw_dump *dump)
{
	put_pid(m50_report_keep_evidence(m50_report_device(reset), dump));
}

static void m50_report_refused(struct m50_reset *reset, const struct m50_owner *owner)
{
	struct m50_change *change = &m50_report_device(reset)->change;

	change->refused = true;
	if (owner)
		change->refuser = *owner;
}

static void m50_report_ended(struct m50_reset *reset, const struct m50_outcome *outcome)
{
	struct m50_device *mdev = m50_report_device(reset);
	unsigned long causes = outcome->causes;
	unsigned int bit;

	/* As for reset_count, the reset at probe is no recovery. */
	if (outcome->state == M50_STATE_READY && !(causes & M50_CAUSE_PROBE)) {
		for_each_set_bit(bit, &causes, M50_NR_CAUSES)
			mdev->resets[bit]++;
	}

	mdev->change.outcome = *outcome;
	m50_report_change(mdev, &mdev->change);
	memset(&mdev->change, 0, sizeof(mdev->change));
}

const struct m50_reset_ops m50_report_ops = {
	.wanted = m50_report_wanted,
	.began = m50_report_began,
	.faulted = m50_report_faulted,
	.refused = m50_report_refused,
	.ended = m50_report_ended,
};
