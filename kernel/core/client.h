/* SPDX-License-Identifier: GPL-2.0-only */
/* Open files, and the streams that they own. */
#ifndef M50_CORE_CLIENT_H
#define M50_CORE_CLIENT_H

#include <linux/xarray.h>

#include "device.h"

/**
 * struct m50_client - An open file.
 * @kref: The file has a reference, and so has each of its queues and device buffers.
 * @mdev: The chip.
 * @queues: Its queues, by stream id.
 * @uses: It counts in m50_device.users.
 * @link: In m50_device.clients, while it is open.
 * @device_buffers: Those that it has made, and that are still there.
 * @pid: The process that last made one.
 * @declines_resets: It has made a stream with M50_STREAM_NO_AUTO_RESET.
 * @events_lock: Protects @recorder, and the reading of it.
 * @recorder: Its recording of events, or NULL.
 * @busy_ns: The m50_stream.account of its streams.
 */
struct m50_client {
	struct kref kref;
	struct m50_device *mdev;
	struct xarray queues;
	bool uses;
	struct list_head link;
	unsigned int device_buffers;
	pid_t pid;
	bool declines_resets;
	struct mutex events_lock; /* see above */
	struct m50_recorder *recorder;
	u64 busy_ns;
};

/**
 * struct m50_queue - A stream, with its lifetime.
 * @kref: Its id has a reference, and so has each of its jobs and waiters.
 * @client: Its owner.
 * @fence_context: That of its jobs' fences.
 * @waited_ns: How soon the job of the latest wait ended. A hint, so it has no lock.
 * @stream: What the scheduler knows of it.
 */
struct m50_queue {
	struct kref kref;
	struct m50_client *client;
	u64 fence_context;
	s64 waited_ns;
	struct m50_stream stream;
};

struct m50_client *m50_client_open(struct m50_device *mdev);
void m50_client_close(struct m50_client *client);
int m50_client_use(struct m50_client *client);
int m50_client_hold(struct m50_client *client);
void m50_client_let_go(struct m50_client *client);
void m50_client_add_buffer(struct m50_client *client);
void m50_client_drop_buffer(struct m50_client *client);
bool m50_clients_want_reset(struct m50_device *mdev, pid_t refuser);

int m50_queue_create(struct m50_client *client, u64 timeout_us, u32 flags, u32 *id);
int m50_queue_destroy(struct m50_client *client, u32 id);
struct m50_queue *m50_queue_get(struct m50_client *client, u32 id);
void m50_queue_put(struct m50_queue *queue);
int m50_queue_wait(struct m50_queue *queue, struct drm_m50_wait *wait);

DEFINE_FREE(m50_queue, struct m50_queue *, if (_T) m50_queue_put(_T))

#endif
