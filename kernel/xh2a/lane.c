// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each thread that blocks on a job gets a stream to itself, so that a job's error is no
 * other job's. It keeps that stream, since making one costs more than a short job.
 */

#include <linux/slab.h>

#include "lane.h"

/* An idle lane keeps no larger host buffer than this. */
#define XH2A_STAGE_KEPT		SZ_64K

void xh2a_lanes_init(struct xh2a_lanes *lanes, struct m50_client *client)
{
	lanes->client = client;
	INIT_LIST_HEAD(&lanes->idle);
}

/* Its job is cancelled unless it has started, and its thread stops waiting either way. */
void xh2a_lane_cancel(struct xh2a_lanes *lanes, struct xh2a_lane *lane)
{
	if (lane->id)
		m50_stream_destroy(lanes->client, lane->id);
	lane->id = 0;
}

static void xh2a_lane_unstage(struct xh2a_lane *lane)
{
	if (lane->stage)
		m50_buffer_put(lane->stage);
	lane->stage = NULL;
}

static void xh2a_lane_free(struct xh2a_lanes *lanes, struct xh2a_lane *lane)
{
	xh2a_lane_cancel(lanes, lane);
	xh2a_lane_unstage(lane);
	m50_stream_put(lane->stream);
	put_pid(lane->thread);
	lanes->count--;
	kfree(lane);
}

void xh2a_lanes_fini(struct xh2a_lanes *lanes)
{
	struct xh2a_lane *lane, *next;

	list_for_each_entry_safe(lane, next, &lanes->idle, link)
		xh2a_lane_free(lanes, lane);
}

/* The calling thread's idle lane; else one whose thread has ended, or with @any the oldest. */
static struct xh2a_lane *xh2a_lane_find(struct xh2a_lanes *lanes, bool any)
{
	struct xh2a_lane *lane, *spare = NULL;

	list_for_each_entry(lane, &lanes->idle, link) {
		if (lane->thread == task_pid(current))
			return lane;
		if (any || !pid_has_task(lane->thread, PIDTYPE_PID))
			spare = lane;
	}
	return spare;
}

/* A thread has needed a privilege to get a negative nice value. */
static u32 xh2a_lane_priority(void)
{
	int nice = task_nice(current);

	return nice < 0 ? M50_STREAM_HIGH_PRIORITY : nice > 0 ? M50_STREAM_LOW_PRIORITY : 0;
}

/* Returns a lane of the calling thread, or an ERR_PTR(). A hang's penalty stays with both. */
struct xh2a_lane *xh2a_lane_take(struct xh2a_lanes *lanes)
{
	struct xh2a_lane *lane = xh2a_lane_find(lanes, lanes->count == M50_MAX_STREAMS);
	u32 flags = xh2a_lane_priority();
	int ret;

	if (lane) {
		list_del(&lane->link);
		if (lane->thread == task_pid(current) && lane->flags == flags)
			return lane;
		xh2a_lane_free(lanes, lane);
	}

	lane = kzalloc(sizeof(*lane), GFP_KERNEL_ACCOUNT);
	ret = lane ? m50_stream_create(lanes->client, 0, flags, &lane->id) : -ENOMEM;
	if (ret) {
		kfree(lane);
		return ERR_PTR(ret);
	}
	lane->stream = m50_stream_lookup(lanes->client, lane->id);
	lane->flags = flags;
	lane->thread = get_pid(task_pid(current));
	lanes->count++;
	return lane;
}

/* A lane is @reusable unless it still has a job. */
void xh2a_lane_give(struct xh2a_lanes *lanes, struct xh2a_lane *lane, bool reusable)
{
	if (!reusable || !lane->id)
		return xh2a_lane_free(lanes, lane);

	if (lane->stage && m50_buffer_info(lane->stage).size > XH2A_STAGE_KEPT)
		xh2a_lane_unstage(lane);
	list_add(&lane->link, &lanes->idle);
}

/* Puts @size bytes into xh2a_lane.stage. */
int xh2a_lane_stage(struct xh2a_lanes *lanes, struct xh2a_lane *lane, const void *data, u32 size)
{
	if (!lane->stage || m50_buffer_info(lane->stage).size < size) {
		struct m50_bo *bo = m50_buffer_create(lanes->client, PAGE_ALIGN(size),
						      M50_BUFFER_HOST);

		if (IS_ERR(bo))
			return PTR_ERR(bo);
		xh2a_lane_unstage(lane);
		lane->stage = bo;
	}
	m50_buffer_store(lane->stage, data, size);
	return 0;
}

/*
 * Returns the status of a lane's job if it has @ended. Otherwise -ECANCELED after
 * xh2a_lane_cancel(), or -EINTR after a fatal signal.
 */
int xh2a_lane_wait(struct m50_job *job, bool *ended)
{
	struct m50_wait wait = {
		.deadline = KTIME_MAX,
		.ack = true,
		.killable = true,
		.while_open = true,
	};
	int ret = m50_job_wait(job, &wait);

	*ended = !ret;
	if (ret)
		return ret == -ENOENT ? -ECANCELED : -EINTR;
	return wait.result.status;
}
