// SPDX-License-Identifier: GPL-2.0-only
/* Clients: the open files of a chip. */

#include <linux/slab.h>

#include "client.h"
#include "sched/backoff.h"
#include "sched/load.h"
#include "sched/sched.h"
#include "sched/watchdog.h"
#include "stream.h"
#include "users.h"

/**
 * m50_client_open() - Make a client.
 * @mdev: The chip. The caller keeps a reference to its DRM device while the client is open.
 *
 * Return: the client, or NULL if there is no memory.
 */
struct m50_client *m50_client_open(struct m50_device *mdev)
{
	struct m50_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	client->mdev = mdev;
	xa_init_flags(&client->streams, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	m50_users_add(client);
	return client;
}
EXPORT_SYMBOL_GPL(m50_client_open);

/**
 * m50_client_close() - Destroy a client and its streams, without waiting for their jobs.
 * @client: The client.
 */
void m50_client_close(struct m50_client *client)
{
	struct m50_device *mdev = client->mdev;
	struct m50_stream *stream;
	unsigned long id;

	xa_for_each(&client->streams, id, stream) {
		m50_stream_destroy(client, id);
		cond_resched();
	}
	xa_destroy(&client->streams);
	scoped_guard(m50_lock, &mdev->base.lock)
		client->account.closed = true;
	m50_users_remove(client);
	m50_base_reap(&mdev->base);
}
EXPORT_SYMBOL_GPL(m50_client_close);

/**
 * m50_client_set_exclusive() - Hold the chip for one client alone, or let it go.
 * @client: The client.
 * @on: Which of the two.
 *
 * Return: 0; -EBUSY if another client uses or holds the chip; -ESHUTDOWN if it is drained.
 */
int m50_client_set_exclusive(struct m50_client *client, bool on)
{
	/* A closed client whose jobs have all ended no longer counts. */
	if (on)
		m50_base_reap(&client->mdev->base);
	return m50_users_set_exclusive(client, on);
}

/**
 * m50_client_status() - Take a snapshot of a client.
 * @client: The client.
 * @status: Filled in.
 */
void m50_client_status(struct m50_client *client, struct m50_client_status *status)
{
	struct m50_sched *s = &client->mdev->sched;
	struct m50_stream *stream;
	ktime_t held_until = 0, latest = 0;
	unsigned long id;

	*status = (struct m50_client_status){};
	xa_lock(&client->streams);
	xa_for_each(&client->streams, id, stream) {
		guard(m50_lock)(&s->base->lock);
		held_until = max(held_until, m50_backoff_until(stream));
		status->priority = max(status->priority, stream->share->priority);
		if (stream->charged >= latest) {
			latest = stream->charged;
			status->timeout_ns = m50_stream_timeout_ns(stream);
		}
		status->streams++;
	}
	xa_unlock(&client->streams);

	guard(m50_lock)(&s->base->lock);
	status->penalty_ns = max_t(s64, held_until - m50_sched_now(s), 0);
	status->busy_ns = m50_load_account_ns(s, &client->account, &status->recent_ns);
}

/**
 * m50_client_give_up() - Declare that a client's jobs in the rings have hung, if it has any.
 * @client: The client. The recovery has begun when this returns.
 */
void m50_client_give_up(struct m50_client *client)
{
	struct m50_sched *s = &client->mdev->sched;

	guard(m50_lock)(&s->base->lock);
	m50_watchdog_give_up(s, client);
	m50_sched_run(s);
}
EXPORT_SYMBOL_GPL(m50_client_give_up);
