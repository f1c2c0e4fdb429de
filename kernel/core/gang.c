// SPDX-License-Identifier: GPL-2.0-only
/*
 * A gang passes three barriers. When all members have their data, it takes its
 * place in the one order of gangs, and takes cores only when no earlier gang shares
 * a chip: so no two wait for each other. When all hold their cores and the links
 * are up, they ring. When all are done and the links are empty, they end.
 */

#include <linux/slab.h>

#include "sched.h"

DEFINE_SPINLOCK(m50_gang_lock);

struct m50_gang *m50_gang_create(void)
{
	struct m50_gang *gang = kzalloc(sizeof(*gang), GFP_KERNEL_ACCOUNT);

	if (gang)
		kref_init(&gang->kref);
	return gang;
}

/* Before any member is submitted. Whoever frees @job calls m50_gang_put(). */
void m50_gang_add(struct m50_gang *gang, struct m50_sched *s, struct m50_job *job)
{
	kref_get(&gang->kref);
	job->gang = gang;
	job->member = gang->size;
	gang->member[gang->size].job = job;
	INIT_LIST_HEAD(&gang->member[gang->size].link);
	gang->sched[gang->size++] = s;
}

static void m50_gang_release(struct kref *kref)
{
	kfree(container_of(kref, struct m50_gang, kref));
}

void m50_gang_put(struct m50_gang *gang)
{
	if (gang)
		kref_put(&gang->kref, m50_gang_release);
}

static u32 m50_gang_all(const struct m50_gang *gang)
{
	return GENMASK(gang->size - 1, 0);
}

static void m50_gang_wake(struct m50_gang *gang)
{
	unsigned int i;

	for (i = 0; i < gang->size; i++) {
		if (gang->sched[i] && gang->member[i].job->stream)
			m50_sched_wake(gang->member[i].job->stream);
	}
}

static void m50_node_wake_first(struct m50_node *node)
{
	if (!list_empty(&node->queue))
		m50_gang_wake(list_first_entry(&node->queue, struct m50_gang_member,
					       link)->job->gang);
}

/* The chip's link worker has finished. */
void m50_node_wake(struct m50_node *node)
{
	struct m50_gang_member *member;

	lockdep_assert_held(&m50_gang_lock);

	m50_node_wake_first(node);
	list_for_each_entry(member, &node->flushing, link)
		m50_gang_wake(member->job->gang);
}

/* Has the chip's link worker run, as soon as no gang has the links. */
void m50_node_ask(struct m50_sched *s, u32 todo)
{
	lockdep_assert_held(&m50_gang_lock);

	s->node.todo |= todo;
	if (s->node.todo && !s->node.busy)
		s->ops->tend_links(s);
}

static bool m50_gang_settled(const struct m50_gang *gang)
{
	unsigned int i;

	for (i = 0; i < gang->size; i++) {
		if (gang->sched[i] && (gang->sched[i]->node.todo || gang->sched[i]->node.doing))
			return false;
	}
	return true;
}

/* All members must still be there. */
static bool m50_gang_linked(const struct m50_gang *gang)
{
	unsigned int i;

	for (i = 0; i + 1 < gang->size; i++) {
		const struct m50_side *side = &gang->sched[i]->node.side[M50_SIDE_RIGHT];

		if (side->state != M50_LINK_UP || side->peer != &gang->sched[i + 1]->node)
			return false;
	}
	return true;
}

static unsigned int m50_gang_gravity(int status)
{
	return status == -EIO || status == -ENODEV ? 2 : !!status;
}

/* The first error stands, unless a chip is out of order: no retry helps then. */
static void m50_gang_fail(struct m50_gang *gang, int status)
{
	if (gang->final || m50_gang_gravity(status) <= m50_gang_gravity(gang->verdict))
		return;
	gang->verdict = status;
	m50_gang_wake(gang);
}

/* Why a member that has not rung is not to; or 0. */
int m50_gang_verdict(struct m50_job *job)
{
	guard(spinlock)(&m50_gang_lock);
	return job->gang->verdict;
}

/* Returns false if it is too late: the others may be in their rings, and need this member. */
bool m50_gang_cancel(struct m50_job *job)
{
	guard(spinlock)(&m50_gang_lock);
	if (!job->gang->go)
		m50_gang_fail(job->gang, -ECANCELED);
	return !job->gang->go;
}

/* The first barrier. Returns whether the member may wait for cores. */
bool m50_gang_arrive(struct m50_job *job)
{
	struct m50_gang *gang = job->gang;
	unsigned int i;
	bool first = true, last;

	guard(spinlock)(&m50_gang_lock);
	last = (gang->arrived ^ m50_gang_all(gang)) == BIT(job->member);
	gang->arrived |= BIT(job->member);
	if (gang->arrived != m50_gang_all(gang))
		return false;

	for (i = 0; i < gang->size; i++) {
		struct list_head *queue = gang->sched[i] ? &gang->sched[i]->node.queue : NULL;

		if (queue && last)
			list_add_tail(&gang->member[i].link, queue);
		first &= !queue || list_is_first(&gang->member[i].link, queue);
	}
	if (last && first)
		m50_gang_wake(gang);
	return first;
}

/* Links raise no interrupt, and a kernel that meets a dead one costs a reset. */
static void m50_gang_check_link(struct m50_job *job)
{
	struct m50_sched *s = job->stream->sched;
	struct m50_side *side = &s->node.side[M50_SIDE_RIGHT];
	struct m50_gang *gang = job->gang;

	if (job->member == gang->size - 1 || (gang->checked & BIT(job->member)))
		return;

	gang->checked |= BIT(job->member);
	if (side->started && !s->node.doing && s->ops->link_width(s, M50_SIDE_RIGHT) != side->width)
		m50_node_ask(s, M50_TODO_LOOK);
}

static void m50_gang_try_to_go(struct m50_gang *gang)
{
	unsigned int i;

	if (gang->armed != m50_gang_all(gang) || !m50_gang_settled(gang))
		return;
	if (!m50_gang_linked(gang)) {
		m50_gang_fail(gang, -ENOLINK);
		return;
	}

	gang->go = true;
	for (i = 0; i < gang->size; i++)
		gang->sched[i]->node.busy = true;
	m50_gang_wake(gang);
}

/* The second barrier, for a member that holds its cores. If this returns true, it rings. */
bool m50_gang_arm(struct m50_job *job)
{
	struct m50_gang *gang = job->gang;

	guard(spinlock)(&m50_gang_lock);
	if (!gang->verdict && !gang->go) {
		m50_gang_check_link(job);
		gang->armed |= BIT(job->member);
		m50_gang_try_to_go(gang);
	}
	if (gang->verdict || !gang->go)
		return false;

	gang->rung |= BIT(job->member);
	gang->running |= BIT(job->member);
	return true;
}

static void m50_gang_moved(struct m50_gang *gang, ktime_t when)
{
	if (when > gang->moved) {
		gang->moved = when;
		gang->expired = 0;
	}
}

/**
 * m50_gang_hung() - The shared watchdog.
 * @job: A member that is still in the rings, which were read after @before.
 * @before: That time.
 *
 * A member may rightly stand still while another works, or is yet to ring. So
 * m50_stream.moved becomes the time at which any of them last advanced.
 *
 * Return: whether the gang has hung.
 */
bool m50_gang_hung(struct m50_job *job, ktime_t before)
{
	struct m50_stream *stream = job->stream;
	struct m50_gang *gang = job->gang;

	guard(spinlock)(&m50_gang_lock);
	m50_gang_moved(gang, stream->moved);
	if ((gang->rung | gang->done) != m50_gang_all(gang) && !gang->verdict)
		m50_gang_moved(gang, before);
	stream->moved = gang->moved;

	if (ktime_sub(before, gang->moved) >= (s64)m50_stream_timeout_ns(stream))
		gang->expired |= BIT(job->member);
	if (!(gang->running & ~gang->expired)) {
		gang->hung = true;
		m50_gang_fail(gang, -ETIMEDOUT);
	}
	return gang->hung;
}

/* The member has finished its kernels, or a reset or an error is taking its cores. */
void m50_gang_off_cores(struct m50_job *job)
{
	struct m50_gang *gang = job->gang;

	guard(spinlock)(&m50_gang_lock);
	if (job->phase == M50_JOB_COPY_OUT)
		m50_gang_moved(gang, m50_sched_now(job->stream->sched));
	gang->checked &= ~BIT(job->member);
	gang->armed &= ~BIT(job->member);
	gang->running &= ~BIT(job->member);
}

/*
 * A failed gang may have left data in its links. Training drops both sides of a
 * chip, so every second member will do. No other gang is disturbed: one that used
 * such a link would have this chip too.
 */
static void m50_gang_release_links(struct m50_gang *gang)
{
	bool flush = gang->verdict && gang->rung, whole = true;
	unsigned int i;

	for (i = 0; i < gang->size; i++)
		whole &= !!gang->sched[i];

	for (i = 0; i < gang->size && gang->go; i++) {
		if (gang->sched[i]) {
			gang->sched[i]->node.busy = false;
			m50_node_ask(gang->sched[i],
				     flush && (i % 2 || !whole) ? M50_TODO_FLUSH : 0);
		}
	}
}

static void m50_gang_done(struct m50_job *job, int status)
{
	struct m50_gang *gang = job->gang;
	unsigned int i;

	m50_gang_fail(gang, status);
	if (gang->done & BIT(job->member))
		return;
	gang->done |= BIT(job->member);
	if (gang->done != m50_gang_all(gang))
		return;

	m50_gang_release_links(gang);
	for (i = 0; i < gang->size; i++) {
		if (gang->sched[i]) {
			list_move(&gang->member[i].link, &gang->sched[i]->node.flushing);
			m50_node_wake_first(&gang->sched[i]->node);
		}
	}
}

static void m50_gang_try_to_end(struct m50_gang *gang)
{
	if (gang->final || gang->done != m50_gang_all(gang))
		return;
	if (gang->verdict && gang->rung && !m50_gang_settled(gang))
		return;

	if (gang->verdict == -ETIMEDOUT && gang->rung && !m50_gang_linked(gang))
		gang->verdict = -ENOLINK;
	gang->final = true;
	m50_gang_wake(gang);
}

/* The last barrier, for a member that is done with @status. Returns as m50_job_step(). */
int m50_gang_settle(struct m50_job *job, int status)
{
	struct m50_gang *gang = job->gang;

	guard(spinlock)(&m50_gang_lock);
	m50_gang_done(job, status);
	m50_gang_try_to_end(gang);
	return gang->final ? gang->verdict : -EINPROGRESS;
}

/* The member ends. It comes here ahead of the others only if its chip is out of order. */
void m50_gang_leave(struct m50_job *job, int status)
{
	struct m50_gang *gang = job->gang;
	struct m50_sched *s = job->stream->sched;

	guard(spinlock)(&m50_gang_lock);
	if (gang->go && gang->done != m50_gang_all(gang)) {
		s->node.busy = false;
		m50_node_ask(s, M50_TODO_FLUSH);
	}
	gang->sched[job->member] = NULL;
	list_del(&gang->member[job->member].link);
	if (!gang->final)
		m50_node_wake_first(&s->node);
	m50_gang_done(job, status);
	m50_gang_try_to_end(gang);
}
