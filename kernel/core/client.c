// SPDX-License-Identifier: GPL-2.0-only
/* Open files and their streams. Closing never waits: started jobs end on their own. */

#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>

#include "client.h"
#include "params.h"

struct m50_client *m50_client_open(struct m50_device *mdev)
{
	struct m50_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	kref_init(&client->kref);
	client->mdev = mdev;
	mutex_init(&client->events_lock);
	xa_init_flags(&client->queues, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);

	guard(mutex)(&mdev->clients_lock);
	list_add(&client->link, &mdev->clients);
	return client;
}

static void m50_client_release(struct kref *kref)
{
	struct m50_client *client = container_of(kref, struct m50_client, kref);

	scoped_guard(mutex, &client->mdev->clients_lock)
		client->mdev->users -= client->uses;
	kfree(client);
}

void m50_client_close(struct m50_client *client)
{
	struct m50_device *mdev = client->mdev;
	struct m50_queue *queue;
	unsigned long id;

	xa_for_each(&client->queues, id, queue)
		m50_queue_destroy(client, id);
	xa_destroy(&client->queues);
	m50_client_let_go(client);
	scoped_guard(mutex, &mdev->clients_lock)
		list_del(&client->link);
	kref_put(&client->kref, m50_client_release);
	m50_engine_reap(mdev);
}

/* Before a file makes a stream or a device buffer. */
int m50_client_use(struct m50_client *client)
{
	struct m50_device *mdev = client->mdev;

	guard(mutex)(&mdev->clients_lock);
	if (mdev->exclusive && mdev->exclusive != client)
		return -EBUSY;
	mdev->users += !client->uses;
	client->uses = true;
	return 0;
}

/* Holds the chip for @client alone. */
int m50_client_hold(struct m50_client *client)
{
	struct m50_device *mdev = client->mdev;

	m50_engine_reap(mdev);

	guard(mutex)(&mdev->clients_lock);
	if (mdev->users > client->uses || (mdev->exclusive && mdev->exclusive != client))
		return -EBUSY;
	mdev->exclusive = client;
	return 0;
}

void m50_client_let_go(struct m50_client *client)
{
	guard(mutex)(&client->mdev->clients_lock);
	if (client->mdev->exclusive == client)
		client->mdev->exclusive = NULL;
}

/* The client has made a device buffer, which keeps it alive. */
void m50_client_add_buffer(struct m50_client *client)
{
	kref_get(&client->kref);
	guard(mutex)(&client->mdev->clients_lock);
	client->device_buffers++;
	client->pid = task_tgid_nr(current);
}

void m50_client_drop_buffer(struct m50_client *client)
{
	scoped_guard(mutex, &client->mdev->clients_lock)
		client->device_buffers--;
	kref_put(&client->kref, m50_client_release);
}

/*
 * A client that holds device memory, such as a server that has loaded a model, needs
 * the chip to come back even before it has a stream. That does not go for one that has
 * said otherwise, nor for the other files of the process @refuser.
 */
bool m50_clients_want_reset(struct m50_device *mdev, pid_t refuser)
{
	struct m50_client *client;

	guard(mutex)(&mdev->clients_lock);
	list_for_each_entry(client, &mdev->clients, link) {
		if (client->device_buffers && !READ_ONCE(client->declines_resets) &&
		    client->pid != refuser)
			return true;
	}
	return false;
}

static void m50_queue_release(struct kref *kref)
{
	struct m50_queue *queue = container_of(kref, struct m50_queue, kref);

	scoped_guard(spinlock_irq, &queue->stream.sched->lock)
		m50_stream_detach(&queue->stream);
	kref_put(&queue->client->kref, m50_client_release);
	kvfree(queue);
}

/* May sleep. */
void m50_queue_put(struct m50_queue *queue)
{
	kref_put(&queue->kref, m50_queue_release);
}

int m50_queue_create(struct m50_client *client, u64 timeout_us, u32 flags, u32 *id)
{
	struct m50_sched *s = &client->mdev->sched;
	struct m50_stream *stream;
	struct m50_queue *queue;
	int ret;

	ret = m50_client_use(client);
	if (ret)
		return ret;

	queue = kvzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);
	if (!queue)
		return -ENOMEM;
	kref_init(&queue->kref);
	kref_get(&client->kref);
	queue->client = client;
	queue->fence_context = dma_fence_context_alloc(1);

	if (flags & M50_STREAM_NO_AUTO_RESET)
		WRITE_ONCE(client->declines_resets, true);

	stream = &queue->stream;
	stream->owner.uid = current_uid();
	stream->owner.pid = task_tgid_nr(current);
	get_task_comm(stream->owner.comm, current->group_leader);
	stream->account = &client->busy_ns;
	stream->flags = flags;
	stream->timeout_us = timeout_us ?: M50_DEFAULT_TIMEOUT_US;
	scoped_guard(spinlock_irq, &s->lock)
		m50_stream_attach(s, stream);

	/* Another thread could destroy it as soon as it has an id. */
	kref_get(&queue->kref);
	ret = xa_alloc(&client->queues, &stream->id, queue, XA_LIMIT(1, M50_MAX_STREAMS),
		       GFP_KERNEL);
	if (ret)
		m50_queue_put(queue);
	*id = stream->id;
	m50_queue_put(queue);
	return ret == -EBUSY ? -ENOSPC : ret;
}

int m50_queue_destroy(struct m50_client *client, u32 id)
{
	struct m50_queue *queue = xa_erase(&client->queues, id);
	struct m50_sched *s = &client->mdev->sched;

	if (!queue)
		return -ENOENT;

	scoped_guard(spinlock_irq, &s->lock) {
		m50_stream_close(&queue->stream);
		m50_sched_run(s);
	}
	m50_queue_put(queue);
	return 0;
}

/* Returns a reference, or NULL. */
struct m50_queue *m50_queue_get(struct m50_client *client, u32 id)
{
	struct m50_queue *queue;

	xa_lock(&client->queues);
	queue = xa_load(&client->queues, id);
	if (queue)
		kref_get(&queue->kref);
	xa_unlock(&client->queues);
	return queue;
}

struct m50_waiter {
	struct wait_queue_entry entry;
	struct m50_stream *stream;
	u64 seqno;
};

/* A waiter sleeps through the jobs before its own. Runs under the scheduler's lock. */
static int m50_queue_wake(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct m50_waiter *waiter = container_of(entry, struct m50_waiter, entry);

	if (waiter->stream->finished < waiter->seqno)
		return 0;
	return autoremove_wake_function(entry, mode, flags, key);
}

static int m50_queue_look(struct m50_stream *stream, struct drm_m50_wait *wait)
{
	int ret;

	guard(spinlock_irq)(&stream->sched->lock);
	ret = m50_stream_result(stream, wait);
	if (ret == -ETIME && wait->deadline_ns > 0)
		m50_stream_await(stream, wait->seqno);
	return ret;
}

/*
 * Sleeping and waking take longer than a short job does. So a stream whose last
 * wait was short spins for a moment, unless the CPU has other work.
 */
static void m50_queue_spin(struct m50_queue *queue, const struct drm_m50_wait *wait, ktime_t start)
{
	s64 limit = (s64)READ_ONCE(m50_params.wait_spin_us) * NSEC_PER_USEC;
	ktime_t end = min_t(ktime_t, start + limit, wait->deadline_ns);

	if (READ_ONCE(queue->waited_ns) >= limit)
		return;

	while (READ_ONCE(queue->stream.finished) < wait->seqno && !need_resched() &&
	       single_task_running() && !signal_pending(current) && ktime_get() < end)
		cpu_relax();
}

static int m50_queue_sleep(struct m50_queue *queue, struct drm_m50_wait *wait)
{
	struct m50_waiter waiter = { .stream = &queue->stream, .seqno = wait->seqno };
	ktime_t deadline = wait->deadline_ns;
	int ret;

	init_wait(&waiter.entry);
	waiter.entry.func = m50_queue_wake;

	for (;;) {
		prepare_to_wait(&queue->stream.wq, &waiter.entry, TASK_INTERRUPTIBLE);
		ret = m50_queue_look(&queue->stream, wait);
		if (ret != -ETIME || ktime_get() >= deadline)
			break;
		if (signal_pending(current)) {
			ret = -ERESTARTSYS;
			break;
		}
		schedule_hrtimeout_range(deadline == M50_NO_DEADLINE ? NULL : &deadline,
					 current->timer_slack_ns, HRTIMER_MODE_ABS);
	}

	finish_wait(&queue->stream.wq, &waiter.entry);
	return ret;
}

/* Does the work of DRM_IOCTL_M50_WAIT. A signal gives -ERESTARTSYS. */
int m50_queue_wait(struct m50_queue *queue, struct drm_m50_wait *wait)
{
	int ret = m50_queue_look(&queue->stream, wait);
	ktime_t start;

	if (ret != -ETIME)
		return ret;

	start = ktime_get();
	m50_queue_spin(queue, wait, start);
	ret = m50_queue_sleep(queue, wait);
	if (!ret)
		WRITE_ONCE(queue->waited_ns, wait->end_ns - start);
	return ret;
}
