/* SPDX-License-Identifier: MIT */
/*
 * Streams, and how an error reaches the caller.
 *
 * There is one latch, which is the driver's: a stream's first error stops it until the
 * error is acknowledged. The library acknowledges an error when it has dealt with it,
 * and at no other time. Either recover() mends the cause and queues the runs again, or
 * report() returns the error to the caller. Until then the stream remembers which run
 * failed, for the message, and does not send the driver runs that it would cancel.
 */
#ifndef TCIM_SHIM_STREAM_H
#define TCIM_SHIM_STREAM_H

#include <tcim/stream.h>

#include "job.h"

struct tcim_stream *stream_get(struct tcim_stream *stream);
struct tcim_device *stream_device(const struct tcim_stream *stream);

/* The driver's stream on @device, made on first use. For job_ops.submit(). */
enum tcim_status stream_id_on(struct tcim_stream *stream,
			      struct tcim_device *device, uint32_t *id);

/*
 * Queues @job as @run and, with TCIM_RUN_WAIT, syncs. @queued tells a run that was
 * refused from one that failed later.
 */
enum tcim_status stream_submit(struct tcim_stream *stream, struct job *job,
			       struct run *run, unsigned int flags,
			       bool *queued);

/* These two return false at the deadline, and report nothing. */
bool stream_await(struct tcim_stream *stream, const struct run *run,
		  int64_t deadline_ns);
bool stream_await_room(struct tcim_stream *stream, int64_t deadline_ns);

/* Syncs the stream as far as @run. */
enum tcim_status stream_sync_to(struct tcim_stream *stream,
				const struct run *run);

#endif
