/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef M50_XH2A_LANE_H
#define M50_XH2A_LANE_H

#include "core/job.h"
#include "types.h"

/**
 * struct xh2a_lane - A stream that serves one thread.
 * @link: In xh2a_lanes.idle, between two requests.
 * @id: The stream's id.
 * @stream: The stream.
 * @flags: Its M50_STREAM_* bits.
 * @thread: The thread.
 * @stage: A host buffer for a job's scratchpad block, or NULL.
 */
struct xh2a_lane {
	struct list_head link;
	u32 id;
	struct m50_stream *stream;
	u32 flags;
	struct pid *thread;
	struct m50_bo *stage;
};

/* A file's lanes, with a list of those that no request has. Its own lock protects them. */
struct xh2a_lanes {
	struct m50_client *client;
	unsigned int count;
	struct list_head idle;
};

void xh2a_lanes_init(struct xh2a_lanes *lanes, struct m50_client *client);
void xh2a_lanes_fini(struct xh2a_lanes *lanes);
struct xh2a_lane *xh2a_lane_take(struct xh2a_lanes *lanes);
void xh2a_lane_give(struct xh2a_lanes *lanes, struct xh2a_lane *lane, bool reusable);
void xh2a_lane_cancel(struct xh2a_lanes *lanes, struct xh2a_lane *lane);
int xh2a_lane_stage(struct xh2a_lanes *lanes, struct xh2a_lane *lane, const void *data, u32 size);
int xh2a_lane_wait(struct m50_job *job, bool *ended);

#endif
