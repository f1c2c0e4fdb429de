// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked jobs. Each member stays an ordinary job of its own chip's scheduler, which asks
 * the hooks here before each step that concerns the others.
 *
 * A linked job passes three barriers. When all members have their data, it joins the
 * queues of all its chips at once, and takes cores only when it is first in each: so no
 * two wait for each other. When all hold their cores and the links are up, they ring.
 * When all are done and the links are empty, they end.
 */

#include <linux/slab.h>

#include <drm/drm_util.h>

#include "core/sched/wake.h"
#include "lease.h"
#include "linked.h"

/**
 * struct m50_member - A linked job's part on one chip.
 * @linked: The whole.
 * @bit: Its bit in the masks there.
 * @job: Its job.
 * @links: Its chip; NULL once @job has ended.
 * @link: In m50_links.queue or m50_links.flushing, or empty.
 */
struct m50_member {
	struct m50_linked *linked;
	u32 bit;
	struct m50_job *job;
	struct m50_links *links;
	struct list_head link;
};

/**
 * struct m50_linked - What the members share, under m50_links_lock.
 * @users: Members whose jobs have not been freed.
 * @all: The bits of all members.
 * @arrived: Their data is on their chips.
 * @checked: They have looked at their link.
 * @armed: They hold their cores.
 * @go: They are to ring.
 * @rung: They have done so.
 * @running: They are still in the rings.
 * @expired: They have looked there a time-out after @moved, and found no change.
 * @done: They have no more use for their chips.
 * @moved: When any was last seen to advance.
 * @in_the_way: One has had m50_job.in_the_way set, which then goes for all.
 * @hung: All that were running had expired.
 * @verdict: The status that all end with.
 * @final: The links are empty, and @verdict stands.
 * @size: Members.
 * @members: From left to right.
 */
struct m50_linked {
	refcount_t users;
	u32 all;
	u32 arrived;
	u32 checked;
	u32 armed;
	bool go;
	u32 rung;
	u32 running;
	u32 expired;
	u32 done;
	ktime_t moved;
	bool in_the_way;
	bool hung;
	int verdict;
	bool final;
	unsigned int size;
	struct m50_member members[];
};

/* Those whose jobs have not ended. */
#define m50_for_each_member(m, linked)						\
	for (m = (linked)->members; m < (linked)->members + (linked)->size; m++)	\
		for_each_if(m->links)

static void m50_linked_wake_members(struct m50_linked *linked)
{
	struct m50_member *m;

	m50_for_each_member(m, linked)
		m50_wake_stream(m->job->stream);
}

static void m50_linked_wake_first(struct m50_links *links)
{
	if (!list_empty(&links->queue))
		m50_linked_wake_members(list_first_entry(&links->queue, struct m50_member,
							 link)->linked);
}

/* The chip's link worker has finished, so the jobs that waited for it are to look again. */
void m50_linked_wake(struct m50_links *links)
{
	struct m50_member *m;

	lockdep_assert_held(&m50_links_lock);

	m50_linked_wake_first(links);
	list_for_each_entry(m, &links->flushing, link)
		m50_linked_wake_members(m->linked);
}

/* Whether no worker of its chips has anything left to do. */
static bool m50_linked_workers_idle(struct m50_linked *linked)
{
	struct m50_member *m;

	m50_for_each_member(m, linked) {
		if (m->links->asked || m->links->doing)
			return false;
	}
	return true;
}

/* All members must still be there. */
static bool m50_linked_connected(const struct m50_linked *linked)
{
	const struct m50_member *m;

	for (m = linked->members; m + 1 < linked->members + linked->size; m++) {
		const struct m50_side *side = &m->links->side[M50_SIDE_RIGHT];

		if (side->state != M50_LINK_UP || side->peer != m[1].links)
			return false;
	}
	return true;
}

static unsigned int m50_linked_gravity(int status)
{
	return status == -EIO || status == -ENODEV ? 2 : !!status;
}

/* The first error stands, unless a chip is out of order: no retry helps then. */
static void m50_linked_fail(struct m50_linked *linked, int status)
{
	if (linked->final || m50_linked_gravity(status) <= m50_linked_gravity(linked->verdict))
		return;
	linked->verdict = status;
	m50_linked_wake_members(linked);
}

/* The first barrier. Returns whether the member may wait for cores. */
static bool m50_linked_arrive(struct m50_member *member)
{
	struct m50_linked *linked = member->linked;
	bool last = (linked->arrived ^ linked->all) == member->bit, first = true;
	struct m50_member *m;

	linked->arrived |= member->bit;
	member->job->flags |= M50_JOB_EXPECTED;
	if (linked->arrived != linked->all)
		return false;

	m50_for_each_member(m, linked) {
		if (last)
			list_add_tail(&m->link, &m->links->queue);
		first &= list_is_first(&m->link, &m->links->queue);
	}
	if (last && first)
		m50_linked_wake_members(linked);
	return first;
}

static int m50_linked_may_advance(struct m50_job *job)
{
	struct m50_member *member = job->hook_data;

	guard(spinlock)(&m50_links_lock);
	/* A lease lasts for as long as its owner likes, and no job may wait for that. */
	if (member->links->lease && !member->linked->go)
		m50_linked_fail(member->linked, -ENOLINK);
	if (member->linked->verdict)
		return member->linked->verdict;
	return job->phase == M50_JOB_READY && !m50_linked_arrive(member) ? -EINPROGRESS : 0;
}

/* Once the others may be in their rings, they need this member. */
static bool m50_linked_may_cancel(struct m50_job *job)
{
	struct m50_linked *linked = ((struct m50_member *)job->hook_data)->linked;

	guard(spinlock)(&m50_links_lock);
	if (!linked->go)
		m50_linked_fail(linked, -ECANCELED);
	return !linked->go;
}

/* Links raise no interrupt, and a kernel that meets a dead one costs a reset. */
static void m50_linked_check_link(struct m50_member *member)
{
	struct m50_linked *linked = member->linked;
	struct m50_links *links = member->links;
	struct m50_side *side = &links->side[M50_SIDE_RIGHT];

	if (member == &linked->members[linked->size - 1] || (linked->checked & member->bit))
		return;

	linked->checked |= member->bit;
	if (side->started && !links->doing &&
	    links->ops->width(links, M50_SIDE_RIGHT) != side->width)
		m50_links_ask(links, M50_LINKS_LOOK);
}

static void m50_linked_try_to_go(struct m50_linked *linked)
{
	struct m50_member *m;

	if (linked->armed != linked->all || !m50_linked_workers_idle(linked))
		return;
	if (!m50_linked_connected(linked))
		return m50_linked_fail(linked, -ENOLINK);

	linked->go = true;
	m50_for_each_member(m, linked)
		m->links->busy = true;
	m50_linked_wake_members(linked);
}

/* The second barrier. */
static bool m50_linked_may_ring(struct m50_job *job)
{
	struct m50_member *member = job->hook_data;
	struct m50_linked *linked = member->linked;

	guard(spinlock)(&m50_links_lock);
	if (!linked->verdict && !linked->go) {
		m50_linked_check_link(member);
		linked->armed |= member->bit;
		m50_linked_try_to_go(linked);
	}
	if (linked->verdict || !linked->go)
		return false;

	linked->rung |= member->bit;
	linked->running |= member->bit;
	return true;
}

static void m50_linked_moved(struct m50_linked *linked, ktime_t when)
{
	if (when > linked->moved) {
		linked->moved = when;
		linked->expired = 0;
	}
}

/*
 * A member may rightly stand still while another works, or is yet to ring. So
 * m50_stream.moved becomes the time at which any of them last advanced.
 */
static bool m50_linked_hung(struct m50_job *job, ktime_t before)
{
	struct m50_member *member = job->hook_data;
	struct m50_linked *linked = member->linked;
	struct m50_stream *stream = job->stream;

	guard(spinlock)(&m50_links_lock);
	m50_linked_moved(linked, stream->moved);
	if ((linked->rung | linked->done) != linked->all && !linked->verdict)
		m50_linked_moved(linked, before);
	stream->moved = linked->moved;
	linked->in_the_way |= job->in_the_way;
	job->in_the_way = linked->in_the_way;

	if (ktime_sub(before, linked->moved) >= (s64)m50_stream_timeout_ns(stream))
		linked->expired |= member->bit;
	if (!(linked->running & ~linked->expired)) {
		linked->hung = true;
		m50_linked_fail(linked, -ETIMEDOUT);
	}
	return linked->hung;
}

static void m50_linked_off_cores(struct m50_job *job)
{
	struct m50_member *member = job->hook_data;
	struct m50_linked *linked = member->linked;

	guard(spinlock)(&m50_links_lock);
	if (job->phase == M50_JOB_COPY_OUT)
		m50_linked_moved(linked, m50_sched_now(job->stream->sched));
	linked->checked &= ~member->bit;
	linked->armed &= ~member->bit;
	linked->running &= ~member->bit;
}

/*
 * A failed job may have left data in its links. Training drops both sides of a chip, so
 * every second member will do. No other linked job is disturbed: one that used such a
 * link would have this chip too.
 */
static void m50_linked_release_links(struct m50_linked *linked)
{
	bool flush = linked->verdict && linked->rung;
	struct m50_member *m;
	u32 left = 0;

	m50_for_each_member(m, linked)
		left |= m->bit;

	m50_for_each_member(m, linked) {
		bool trains = (m - linked->members) % 2 || left != linked->all;

		m->links->busy = false;
		m50_links_ask(m->links, flush && trains ? M50_LINKS_FLUSH : 0);
		m50_lease_wake(m->links);
	}
}

static void m50_linked_done(struct m50_member *member, int status)
{
	struct m50_linked *linked = member->linked;
	struct m50_member *m;

	m50_linked_fail(linked, status);
	if (linked->done & member->bit)
		return;
	linked->done |= member->bit;
	if (linked->done != linked->all)
		return;

	if (linked->go)
		m50_linked_release_links(linked);
	m50_for_each_member(m, linked) {
		list_move(&m->link, &m->links->flushing);
		m50_linked_wake_first(m->links);
	}
}

static void m50_linked_try_to_end(struct m50_linked *linked)
{
	if (linked->final || linked->done != linked->all)
		return;
	if (linked->verdict && linked->rung && !m50_linked_workers_idle(linked))
		return;

	if (linked->verdict == -ETIMEDOUT && linked->rung && !m50_linked_connected(linked))
		linked->verdict = -ENOLINK;
	linked->final = true;
	m50_linked_wake_members(linked);
}

/* The last barrier. */
static int m50_linked_settle(struct m50_job *job, int status)
{
	struct m50_member *member = job->hook_data;

	guard(spinlock)(&m50_links_lock);
	m50_linked_done(member, status);
	m50_linked_try_to_end(member->linked);
	return member->linked->final ? member->linked->verdict : -EINPROGRESS;
}

/* A member comes here ahead of the others only if its chip is out of order. */
static void m50_linked_ended(struct m50_job *job, int status)
{
	struct m50_member *member = job->hook_data;
	struct m50_linked *linked = member->linked;
	struct m50_links *links = member->links;

	guard(spinlock)(&m50_links_lock);
	if (linked->go && linked->done != linked->all) {
		links->busy = false;
		m50_links_ask(links, M50_LINKS_FLUSH);
		m50_lease_wake(links);
	}
	member->links = NULL;
	list_del(&member->link);
	if (!linked->final)
		m50_linked_wake_first(links);
	m50_linked_done(member, status);
	m50_linked_try_to_end(linked);
}

static const struct m50_job_hooks m50_linked_hooks = {
	.may_advance = m50_linked_may_advance,
	.may_ring = m50_linked_may_ring,
	.may_cancel = m50_linked_may_cancel,
	.hung = m50_linked_hung,
	.off_cores = m50_linked_off_cores,
	.settle = m50_linked_settle,
	.ended = m50_linked_ended,
};

/**
 * m50_linked_join() - Make one linked job of several jobs, none of them submitted yet.
 * @jobs: The jobs, from left to right. Whoever frees one calls m50_linked_put().
 * @chips: The links of each one's chip.
 * @count: How many there are.
 *
 * Return: 0 or -ENOMEM.
 */
int m50_linked_join(struct m50_job *const *jobs, struct m50_links *const *chips,
		    unsigned int count)
{
	struct m50_linked *linked;
	unsigned int i;

	linked = kzalloc(struct_size(linked, members, count), GFP_KERNEL_ACCOUNT);
	if (!linked)
		return -ENOMEM;

	refcount_set(&linked->users, count);
	linked->size = count;
	linked->all = GENMASK(count - 1, 0);
	for (i = 0; i < count; i++) {
		struct m50_member *member = &linked->members[i];

		*member = (struct m50_member){ linked, BIT(i), jobs[i], chips[i] };
		INIT_LIST_HEAD(&member->link);
		/* Only the times of its kernels tell its talking from its computing. */
		jobs[i]->flags |= M50_JOB_ALONE | M50_JOB_ONCE | M50_JOB_TIME_KERNELS;
		jobs[i]->hooks = &m50_linked_hooks;
		jobs[i]->hook_data = member;
	}
	return 0;
}

/* Any job is being freed. Needs no lock. */
void m50_linked_put(struct m50_job *job)
{
	struct m50_member *member = job->hook_data;

	if (job->hooks == &m50_linked_hooks && refcount_dec_and_test(&member->linked->users))
		kfree(member->linked);
}
