/* SPDX-License-Identifier: MIT */
/* Ordered queues of jobs. Include <tcim/tcim.h>. */
#ifndef TCIM_STREAM_H
#define TCIM_STREAM_H

#include <tcim/device.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tcim_stream;

/* Do not wait through a reset: give TCIM_UNAVAILABLE or TCIM_ERR_KERNEL. */
#define TCIM_STREAM_FAIL_FAST (1U << 0)
/* As TCIM_XH2_AUTO_RESET=0: ask that a hang leave the chip untouched and failed. */
#define TCIM_STREAM_NO_AUTO_RESET (1U << 1)
/* As TCIM_PRIORITY, which these override. A high priority needs CAP_SYS_NICE. */
#define TCIM_STREAM_LOW_PRIORITY (1U << 2)
#define TCIM_STREAM_HIGH_PRIORITY (1U << 3)
/* Likewise for TCIM_HANG_DETECTION: use learned time-outs, or never do. */
#define TCIM_STREAM_LEARNED_TIMEOUT (1U << 4)
#define TCIM_STREAM_FIXED_TIMEOUT (1U << 5)

/**
 * tcim_stream_create() - Make an ordered queue of jobs.
 * @device: The device.
 * @flags: TCIM_STREAM_* bits.
 * @timeout_us: A job that stands still for this long has hung. 0 means
 *              HDPL_API_TIMEOUT, or else 5 s.
 * @stream: The result.
 */
enum tcim_status tcim_stream_create(struct tcim_device *device,
				    unsigned int flags, uint64_t timeout_us,
				    struct tcim_stream **stream);

/**
 * tcim_stream_release() - Give up a stream handle, without waiting.
 * @stream: The stream. With its last user go the jobs that have not started.
 */
void tcim_stream_release(struct tcim_stream *stream);

/**
 * tcim_stream_sync() - Wait for all jobs queued so far.
 * @stream: The stream.
 *
 * A stream's first error cancels the jobs behind it until it has been reported.
 *
 * Return: That error. The stream then runs jobs again.
 */
enum tcim_status tcim_stream_sync(struct tcim_stream *stream);

/**
 * tcim_stream_wait() - As tcim_stream_sync(), for a limited time.
 * @stream: The stream.
 * @timeout_us: How long to wait; 0 only looks. Queueing runs again after
 *              memory or a link was lost can take longer.
 * @running: Set if the time ran out. That is no failure: the jobs go on.
 */
enum tcim_status tcim_stream_wait(struct tcim_stream *stream,
				  uint64_t timeout_us, bool *running);

/**
 * tcim_stream_wait_mark() - One slice of a sync that later jobs do not prolong.
 * @stream: The stream.
 * @mark: 0 for the first slice, which records here the jobs to wait for.
 * @timeout_us: As for tcim_stream_wait().
 * @running: Likewise.
 */
enum tcim_status tcim_stream_wait_mark(struct tcim_stream *stream,
				       uint64_t *mark, uint64_t timeout_us,
				       bool *running);

/**
 * struct tcim_stream_info - Result of tcim_stream_query().
 * @timeout_us: The time-out in force, after the administrator's floor and cap.
 * @held_until_ns: If the stream or its user keeps hanging, its jobs give way to other
 *                 work until this CLOCK_MONOTONIC time. 0 if there is no such penalty.
 * @reserved: Zero.
 */
struct tcim_stream_info {
	uint64_t timeout_us;
	int64_t held_until_ns;
	uint64_t reserved[8];
};

/**
 * tcim_stream_query() - Describe a stream, without waiting.
 * @stream: The stream.
 * @info: The result.
 */
enum tcim_status tcim_stream_query(struct tcim_stream *stream,
				   struct tcim_stream_info *info);

#ifdef __cplusplus
}
#endif

#endif /* TCIM_STREAM_H */
