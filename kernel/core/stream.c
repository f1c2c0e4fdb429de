// SPDX-License-Identifier: GPL-2.0-only
/* Streams, as front ends use them: their lifetime, and the wait for their jobs. */

#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>

#include "base/params.h"
#include "names.h"
#include "sched/backoff.h"
#include "sched/learn.h"
#include "sched/sched.h"
#include "sched/stream.h"
#include "stream.h"
#include "users.h"

static void m50_stream_release(struct kref *kref)
{
	struct m50_stream *stream = container_of(kref, struct m50_stream, kref);

	scoped_guard(m50_lock, &stream->sched->base->lock)
		m50_sched_remove_stream(stream);
	m50_users_leave(stream->client->mdev, stream->user);
	m50_users_put(stream->client);
	put_pid(stream->process);
	kvfree(stream);
}

/**
 * m50_stream_put() - Drop a reference from m50_stream_lookup().
 * @stream: The stream.
 */
void m50_stream_put(struct m50_stream *stream)
{
	kref_put(&stream->kref, m50_stream_release);
}
EXPORT_SYMBOL_GPL(m50_stream_put);

static int m50_stream_check_flags(struct m50_device *mdev, u32 flags)
{
	if ((flags & M50_STREAM_LOW_PRIORITY) && (flags & M50_STREAM_HIGH_PRIORITY))
		return m50_refuse(&mdev->drm, -EINVAL, "both low and high priority");
	if ((flags & M50_STREAM_LEARNED_TIMEOUT) && (flags & M50_STREAM_FIXED_TIMEOUT))
		return m50_refuse(&mdev->drm, -EINVAL, "both a learned and a fixed time-out");
	return 0;
}

/* Many clients only ever allocate or monitor, so the first stream brings this. */
static int m50_stream_need_lessons(struct m50_client *client)
{
	struct m50_lessons *lessons;

	if (READ_ONCE(client->account.lessons))
		return 0;
	lessons = kvzalloc(sizeof(*lessons), GFP_KERNEL_ACCOUNT);
	if (lessons && cmpxchg(&client->account.lessons, NULL, lessons))
		kvfree(lessons);
	return lessons ? 0 : -ENOMEM;
}

/**
 * m50_stream_create() - Make a stream, which belongs to the calling process and its user.
 * @client: Its client.
 * @timeout_us: A job whose rings stand still for this long has hung. 0 is the default.
 * @flags: M50_STREAM_* bits. The caller has checked the right to a high priority.
 * @id: Set to its id within @client, which is never 0.
 *
 * Return: 0, -EBUSY if another client holds the chip, -ESHUTDOWN if it is drained, -EINVAL,
 * -ENOSPC or -ENOMEM.
 */
int m50_stream_create(struct m50_client *client, u64 timeout_us, u32 flags, u32 *id)
{
	struct m50_device *mdev = client->mdev;
	struct m50_stream *stream;
	int ret;

	ret = m50_stream_check_flags(mdev, flags) ?:
	      m50_users_begin(client, flags & M50_STREAM_NO_AUTO_RESET) ?:
	      m50_stream_need_lessons(client);
	if (ret)
		return ret;

	stream = kvzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return -ENOMEM;
	if (!m50_names_cgroup(stream->cgroup))
		stream->user = m50_users_join(mdev);
	if (!stream->user) {
		kvfree(stream);
		return -ENOMEM;
	}
	kref_init(&stream->kref);
	kref_get(&client->kref);
	stream->client = client;
	stream->fence_context = dma_fence_context_alloc(1);
	stream->process = get_pid(task_tgid(current));
	stream->owner.uid = current_uid();
	stream->owner.pid = task_tgid_nr(current);
	get_task_comm(stream->owner.comm, current->group_leader);
	stream->account = &client->account;
	stream->flags = flags;
	stream->timeout_us = timeout_us ?: M50_DEFAULT_TIMEOUT_US;
	scoped_guard(m50_lock, &mdev->base.lock)
		m50_sched_add_stream(&mdev->sched, stream);

	/* Another thread could destroy it as soon as it has an id. */
	kref_get(&stream->kref);
	ret = xa_alloc(&client->streams, &stream->id, stream, XA_LIMIT(1, M50_MAX_STREAMS),
		       GFP_KERNEL);
	if (ret)
		m50_stream_put(stream);
	*id = stream->id;
	m50_stream_put(stream);
	if (ret == -EBUSY)
		return m50_refuse(&mdev->drm, -ENOSPC, "the client has all the streams it may");
	return ret;
}
EXPORT_SYMBOL_GPL(m50_stream_create);

static int m50_stream_unknown(struct m50_client *client, u32 id)
{
	return m50_refuse(&client->mdev->drm, -ENOENT, "the client has no stream %u", id);
}

/**
 * m50_stream_destroy() - Give a stream's id up. Its started jobs run on, the rest are cancelled.
 * @client: Its client.
 * @id: Its id.
 *
 * Return: 0 or -ENOENT.
 */
int m50_stream_destroy(struct m50_client *client, u32 id)
{
	struct m50_stream *stream = xa_erase(&client->streams, id);

	if (!stream)
		return m50_stream_unknown(client, id);

	scoped_guard(m50_lock, &stream->sched->base->lock) {
		m50_sched_close_stream(stream);
		m50_sched_run(stream->sched);
	}
	m50_stream_put(stream);
	return 0;
}
EXPORT_SYMBOL_GPL(m50_stream_destroy);

/**
 * m50_stream_lookup() - Find a stream.
 * @client: Its client.
 * @id: Its id.
 *
 * Return: a reference, or ERR_PTR(-ENOENT).
 */
struct m50_stream *m50_stream_lookup(struct m50_client *client, u32 id)
{
	struct m50_stream *stream;

	xa_lock(&client->streams);
	stream = xa_load(&client->streams, id);
	if (stream)
		kref_get(&stream->kref);
	xa_unlock(&client->streams);
	return stream ?: ERR_PTR(m50_stream_unknown(client, id));
}
EXPORT_SYMBOL_GPL(m50_stream_lookup);

/**
 * m50_stream_control() - Cancel, look and acknowledge, in that order and in one step.
 * @stream: The stream.
 * @cancel: Cancel the jobs that have not started.
 * @ack: Clear the latched error, so that later jobs run again.
 * @status: Filled in.
 */
void m50_stream_control(struct m50_stream *stream, bool cancel, bool ack,
			struct m50_stream_status *status)
{
	guard(m50_lock)(&stream->sched->base->lock);

	if (cancel) {
		m50_sched_cancel(stream);
		m50_sched_run(stream->sched);
	}

	*status = (struct m50_stream_status){
		.submitted = stream->submitted,
		.finished = stream->finished,
		.error = stream->error,
		.error_seqno = stream->error ? stream->error_seqno : 0,
		.timeout_ns = m50_stream_timeout_ns(stream),
		.held_until = m50_backoff_until(stream),
	};

	if (ack)
		stream->error = 0;
}

/**
 * m50_stream_last_hang() - The latest of a stream's jobs to hang on the cores.
 * @stream: The stream.
 * @names: Filled in.
 *
 * Return: its sequence number, or 0 if there is none.
 */
u64 m50_stream_last_hang(struct m50_stream *stream, struct m50_job_names *names)
{
	guard(m50_lock)(&stream->sched->base->lock);
	*names = stream->hung_names;
	return stream->hung_seqno;
}

struct m50_waiter {
	struct wait_queue_entry entry;
	struct m50_stream *stream;
	u64 seqno;
};

/* A waiter sleeps through the jobs before its own. Runs under the chip's lock. */
static int m50_waiter_wake(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct m50_waiter *waiter = container_of(entry, struct m50_waiter, entry);

	if (waiter->stream->finished < waiter->seqno && !waiter->stream->closed)
		return 0;
	return autoremove_wake_function(entry, mode, flags, key);
}

static int m50_stream_look(struct m50_stream *stream, struct m50_wait *wait)
{
	int ret;

	guard(m50_lock)(&stream->sched->base->lock);
	ret = m50_sched_result(stream, wait);
	if (ret == -ETIME && wait->while_open && stream->closed)
		return -ENOENT;
	if (ret == -ETIME && wait->deadline > 0) {
		m50_sched_await(stream, wait->seqno);
		m50_sched_run(stream->sched);
	}
	return ret;
}

/*
 * Sleeping and waking take longer than a short job does. So a stream whose last
 * wait was short spins for a moment, unless the CPU has other work.
 */
static void m50_stream_spin(struct m50_stream *stream, const struct m50_wait *wait, ktime_t start)
{
	s64 limit = (s64)READ_ONCE(m50_params.wait_spin_us) * NSEC_PER_USEC;
	ktime_t end = min_t(ktime_t, start + limit, wait->deadline);

	if (READ_ONCE(stream->waited_ns) >= limit)
		return;

	while (READ_ONCE(stream->finished) < wait->seqno && !need_resched() &&
	       single_task_running() && !signal_pending(current) && ktime_get() < end)
		cpu_relax();
}

static int m50_stream_sleep(struct m50_stream *stream, struct m50_wait *wait)
{
	struct m50_waiter waiter = { .stream = stream, .seqno = wait->seqno };
	unsigned int state = wait->killable ? TASK_KILLABLE | TASK_NOLOAD | TASK_FREEZABLE :
					      TASK_INTERRUPTIBLE;
	int ret;

	init_wait(&waiter.entry);
	waiter.entry.func = m50_waiter_wake;

	for (;;) {
		prepare_to_wait(&stream->wq, &waiter.entry, state);
		ret = m50_stream_look(stream, wait);
		if (ret != -ETIME || ktime_get() >= wait->deadline)
			break;
		if (signal_pending_state(state, current)) {
			ret = -ERESTARTSYS;
			break;
		}
		schedule_hrtimeout_range(wait->deadline == KTIME_MAX ? NULL : &wait->deadline,
					 current->timer_slack_ns, HRTIMER_MODE_ABS);
	}

	finish_wait(&stream->wq, &waiter.entry);
	return ret;
}

/**
 * m50_stream_wait() - Wait for a job to end.
 * @stream: Its stream.
 * @wait: Which job, for how long, and its result.
 *
 * Return: 0 once the job has ended, however it did; -ETIME at the deadline; -ERESTARTSYS
 * for a signal; -EINVAL if there is no such job; -ENODATA if its result is forgotten;
 * -ENOENT for m50_wait.while_open.
 */
int m50_stream_wait(struct m50_stream *stream, struct m50_wait *wait)
{
	struct drm_device *drm = &stream->client->mdev->drm;
	int ret = m50_stream_look(stream, wait);

	if (ret == -ETIME) {
		ktime_t start = ktime_get();

		m50_stream_spin(stream, wait, start);
		ret = m50_stream_sleep(stream, wait);
		if (!ret)
			WRITE_ONCE(stream->waited_ns, wait->result.ended - start);
	}

	if (ret == -EINVAL)
		return m50_refuse(drm, ret, "the stream has had no job %llu", wait->seqno);
	if (ret == -ENODATA)
		return m50_refuse(drm, ret, "job %llu ended too long ago", wait->seqno);
	return ret;
}
