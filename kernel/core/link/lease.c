// SPDX-License-Identifier: GPL-2.0-only
/*
 * Jobs that may talk over the links, but come one by one and name no partners. All that
 * is known is the *lease*: the chips that their process has locked.
 *
 * When such a job fails after it has rung, its partners can never finish, and the links
 * may hold data that the next job would take for its own. So the lease's jobs fail
 * together. Those in the rings have hung once they have stood still for the shortest
 * time-out, and those that wait are cancelled. Then the links are emptied, and only then
 * do the errors come out and new jobs start. A job without a lease empties its own chip's.
 */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/sched/wake.h"
#include "core/sched/watchdog.h"
#include "lease.h"

DECLARE_WAIT_QUEUE_HEAD(m50_lease_released);

#define m50_lease_for_each(links, lease) list_for_each_entry(links, &(lease)->chips, lease_link)

static bool m50_lease_has_neighbour(const struct m50_links *links)
{
	return links->size > 1;
}

static bool m50_lease_worker_busy(const struct m50_links *links)
{
	return links->doing || (links->asked && !links->dead && !m50_links_in_use(links));
}

/* Whether the links are fit for the lease's jobs. */
static bool m50_lease_clear(const struct m50_lease *lease)
{
	const struct m50_links *links;

	m50_lease_for_each(links, lease) {
		if (m50_lease_has_neighbour(links) && (links->busy || m50_lease_worker_busy(links)))
			return false;
	}
	return !lease->failing;
}

static void m50_lease_wake_chip(struct m50_links *links)
{
	if (links->guests_wait)
		m50_wake_all(links->sched);
	links->guests_wait = false;
}

/* The chip's links may have become fit for jobs that wait. */
void m50_lease_wake(struct m50_links *links)
{
	struct m50_lease *lease = links->lease;

	lockdep_assert_held(&m50_links_lock);

	if (!lease)
		return m50_lease_wake_chip(links);
	m50_lease_for_each(links, lease)
		m50_lease_wake_chip(links);
}

static void m50_lease_drop_chip(struct m50_links *links)
{
	list_del(&links->lease_link);
	links->lease = NULL;
	links->lease_count = 0;
	wake_up_all(&m50_lease_released);
}

/* Draws the consequences of any change. This may free the lease. */
static void m50_lease_update(struct m50_lease *lease)
{
	bool flush = lease->failing && !lease->running;
	struct m50_links *links, *next;

	lease->failing &= !flush;
	list_for_each_entry_safe(links, next, &lease->chips, lease_link) {
		m50_links_ask(links, flush && m50_lease_has_neighbour(links) ? M50_LINKS_FLUSH : 0);
		m50_lease_wake_chip(links);
		if (lease->failing || links->lease_jobs || links->lease_count)
			continue;
		m50_lease_drop_chip(links);
		m50_links_ask(links, lease->unpaired && m50_lease_has_neighbour(links) ?
				     M50_LINKS_FLUSH : 0);
	}
	lease->unpaired &= !list_empty(&lease->chips);

	if (lease->closed && !lease->jobs) {
		put_pid(lease->owner);
		kfree(lease);
	}
}

/* Returns whether this is news. The caller then calls m50_lease_update(). */
static bool m50_lease_fail(struct m50_lease *lease)
{
	struct m50_links *links;

	if (lease->failing)
		return false;
	lease->failing = true;
	lease->failures++;
	m50_lease_for_each(links, lease)
		links->guests_wait = true;
	return true;
}

/* A job ends without having rung. Its partners may have sent their data, or be about to. */
static void m50_lease_job_missing(struct m50_lease *lease)
{
	lease->unpaired = true;
	if (lease->used)
		m50_lease_fail(lease);
	m50_lease_update(lease);
}

/* @process has been refused a job on this chip. */
void m50_lease_refused(struct m50_links *links, struct pid *process)
{
	guard(spinlock_irq)(&m50_links_lock);
	if (m50_lease_has_neighbour(links) && links->lease_count && links->lease->owner == process)
		m50_lease_job_missing(links->lease);
}

/* The owner has not unlocked its chips, so it may have stopped between two partners. */
static void m50_lease_abandon(struct m50_lease *lease)
{
	struct m50_links *links;

	m50_lease_for_each(links, lease) {
		if (links->lease_count && lease->used)
			m50_lease_fail(lease);
		links->lease_count = 0;
	}
	m50_lease_update(lease);
}

/* A child can keep the owner's file open. */
static bool m50_lease_owner_is_dead(const struct m50_lease *lease)
{
	struct task_struct *task;
	bool dead;

	rcu_read_lock();
	task = pid_task(lease->owner, PIDTYPE_TGID);
	dead = !task || (READ_ONCE(task->exit_state) && thread_group_empty(task));
	rcu_read_unlock();
	return dead;
}

/* @lease comes from kzalloc(). */
void m50_lease_init(struct m50_lease *lease, struct pid *owner)
{
	lease->owner = get_pid(owner);
	INIT_LIST_HEAD(&lease->chips);
}

/* Takes all of @chips once more, or none. Returns 0, -EBUSY or -ENODEV. */
int m50_lease_try(struct m50_lease *lease, struct m50_links *const *chips, unsigned int count)
{
	unsigned int i;
	int ret = 0;

	guard(spinlock_irq)(&m50_links_lock);
	for (i = 0; i < count; i++) {
		if (chips[i]->removed)
			return -ENODEV;
		if (chips[i]->lease && m50_lease_owner_is_dead(chips[i]->lease))
			m50_lease_abandon(chips[i]->lease);
		if (chips[i]->lease && chips[i]->lease != lease)
			ret = -EBUSY;
	}

	for (i = 0; i < count && !ret; i++) {
		chips[i]->lease_count++;
		if (chips[i]->lease)
			continue;
		chips[i]->lease = lease;
		list_add_tail(&chips[i]->lease_link, &lease->chips);
		/* Linked jobs that wait there are to fail. */
		if (!list_empty(&chips[i]->queue))
			m50_wake_all(chips[i]->sched);
	}
	return ret;
}

/* Undoes one m50_lease_try() for all of @chips, or none. Returns 0 or -EPERM. */
int m50_lease_give(struct m50_lease *lease, struct m50_links *const *chips, unsigned int count)
{
	unsigned int i;

	guard(spinlock_irq)(&m50_links_lock);
	for (i = 0; i < count; i++) {
		if (chips[i]->lease != lease || !chips[i]->lease_count)
			return -EPERM;
	}
	for (i = 0; i < count; i++)
		chips[i]->lease_count--;
	m50_lease_update(lease);
	return 0;
}

/* The lease is freed when its last job has ended. */
void m50_lease_end(struct m50_lease *lease)
{
	guard(spinlock_irq)(&m50_links_lock);
	lease->closed = true;
	m50_lease_abandon(lease);
}

/* The chip goes, and its lease loses the rest of that chain with it. */
void m50_lease_remove(struct m50_links *links)
{
	struct m50_lease *lease = links->lease;
	struct m50_links *other;

	lockdep_assert_held(&m50_links_lock);

	links->removed = true;
	if (!lease)
		return;

	m50_lease_drop_chip(links);
	m50_lease_for_each(other, lease) {
		if (other->group == links->group)
			other->lease_count = 0;
	}
	m50_lease_update(lease);
}

/* Whether the lease's jobs have been failed since this one came. */
static bool m50_guest_doomed(const struct m50_guest *guest)
{
	return guest->lease && guest->failures != guest->lease->failures;
}

/* Returns whether the guest has to wait for the links, and if so it will be woken. */
static bool m50_guest_waits(struct m50_guest *guest)
{
	bool waits = guest->lease ? !m50_lease_clear(guest->lease) :
				    guest->done && m50_lease_worker_busy(guest->links);

	guest->links->guests_wait |= waits;
	return waits;
}

static int m50_guest_may_advance(struct m50_job *job)
{
	struct m50_guest *guest = job->hook_data;

	guard(spinlock)(&m50_links_lock);
	if (m50_guest_doomed(guest))
		return guest->culprit ? -ETIMEDOUT : -ECANCELED;
	return job->phase == M50_JOB_READY && m50_guest_waits(guest) ? -EINPROGRESS : 0;
}

static bool m50_guest_may_ring(struct m50_job *job)
{
	struct m50_guest *guest = job->hook_data;

	guard(spinlock)(&m50_links_lock);
	if (m50_guest_doomed(guest) || m50_guest_waits(guest))
		return false;

	guest->rung = true;
	if (guest->lease) {
		guest->lease->running++;
		guest->lease->used = true;
	}
	return true;
}

static bool m50_guest_may_cancel(struct m50_job *job)
{
	return true;
}

static bool m50_guest_hung(struct m50_job *job, ktime_t before)
{
	struct m50_guest *guest = job->hook_data;
	struct m50_stream *stream = job->stream;
	ktime_t floor = ktime_add_ms(stream->moved, stream->sched->limits.timeout_min_ms);
	bool hung = before >= m50_watchdog_deadline(stream);

	guard(spinlock)(&m50_links_lock);
	if (hung && guest->lease && m50_lease_fail(guest->lease)) {
		guest->culprit = true;
		m50_lease_update(guest->lease);
	}
	return hung || (m50_guest_doomed(guest) && before >= floor);
}

static void m50_guest_off_cores(struct m50_job *job)
{
}

static void m50_guest_done(struct m50_guest *guest, int status)
{
	struct m50_lease *lease = guest->lease;

	if (guest->done)
		return;
	guest->done = true;

	if (guest->rung && lease) {
		if (status)
			m50_lease_fail(lease);
		lease->running--;
		m50_lease_update(lease);
	} else if (lease && !m50_guest_doomed(guest)) {
		m50_lease_job_missing(lease);
	} else if (guest->rung && status && !guest->links->lease) {
		m50_links_ask(guest->links, M50_LINKS_FLUSH);
	}
}

static int m50_guest_settle(struct m50_job *job, int status)
{
	struct m50_guest *guest = job->hook_data;

	guard(spinlock)(&m50_links_lock);
	m50_guest_done(guest, status);
	if (status && (guest->rung || m50_guest_doomed(guest)) && m50_guest_waits(guest))
		return -EINPROGRESS;
	return status;
}

static void m50_guest_go(struct m50_guest *guest)
{
	if (guest->lease) {
		guest->links->lease_jobs--;
		guest->lease->jobs--;
		m50_lease_update(guest->lease);
	}
	guest->links = NULL;
}

static void m50_guest_ended(struct m50_job *job, int status)
{
	guard(spinlock)(&m50_links_lock);
	m50_guest_done(job->hook_data, status);
	m50_guest_go(job->hook_data);
}

static const struct m50_job_hooks m50_guest_hooks = {
	.may_advance = m50_guest_may_advance,
	.may_ring = m50_guest_may_ring,
	.may_cancel = m50_guest_may_cancel,
	.hung = m50_guest_hung,
	.off_cores = m50_guest_off_cores,
	.settle = m50_guest_settle,
	.ended = m50_guest_ended,
};

/**
 * m50_lease_join() - Make a guest of a job that is yet to be submitted, if its chip is linked.
 * @guest: Zeroed, and alive for as long as the job. Whoever frees it calls m50_lease_leave().
 * @job: The job.
 * @links: Its chip.
 * @process: Its process.
 */
void m50_lease_join(struct m50_guest *guest, struct m50_job *job, struct m50_links *links,
		    struct pid *process)
{
	guard(spinlock_irq)(&m50_links_lock);
	if (!m50_lease_has_neighbour(links))
		return;

	guest->links = links;
	job->hooks = &m50_guest_hooks;
	job->hook_data = guest;
	if (links->lease_count && links->lease->owner == process) {
		guest->lease = links->lease;
		guest->failures = guest->lease->failures;
		guest->lease->jobs++;
		links->lease_jobs++;
		job->flags |= M50_JOB_EXPECTED;
	}
}

/* Only a job that was never submitted is still there. */
void m50_lease_leave(struct m50_guest *guest)
{
	if (!guest->links)
		return;

	guard(spinlock_irq)(&m50_links_lock);
	m50_guest_go(guest);
}
