/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_CORE_STREAM_H
#define M50_CORE_STREAM_H

#include <linux/cleanup.h>
#include <linux/err.h>

#include "client.h"

struct m50_stream;

/**
 * struct m50_stream_status - A stream, as it was at one moment.
 * @submitted: Sequence number of its latest job; 0 if there was none.
 * @finished: All jobs up to this one have ended.
 * @error: The latched error, or 0.
 * @error_seqno: The job that had it.
 * @timeout_ns: The time-out in force.
 * @held_until: When its penalty ends; 0 if it has none.
 */
struct m50_stream_status {
	u64 submitted;
	u64 finished;
	int error;
	u64 error_seqno;
	u64 timeout_ns;
	ktime_t held_until;
};

int m50_stream_create(struct m50_client *client, u64 timeout_us, u32 flags, u32 *id);
int m50_stream_destroy(struct m50_client *client, u32 id);
struct m50_stream *m50_stream_lookup(struct m50_client *client, u32 id);
void m50_stream_put(struct m50_stream *stream);
void m50_stream_control(struct m50_stream *stream, bool cancel, bool ack,
			struct m50_stream_status *status);
u64 m50_stream_last_hang(struct m50_stream *stream, struct m50_job_names *names);
int m50_stream_wait(struct m50_stream *stream, struct m50_wait *wait);

DEFINE_FREE(m50_stream, struct m50_stream *, if (!IS_ERR_OR_NULL(_T)) m50_stream_put(_T))

#endif
