/* SPDX-License-Identifier: MIT */
/* A struct tcim_job in the driver's terms, to be submitted any number of times. */
#ifndef TCIM_SHIM_JOB_H
#define TCIM_SHIM_JOB_H

#include <tcim/launch.h>

#include "buffer.h"
#include "run.h"

/* What the maker of a job may add to it. A raw launch has none of this. */
struct job_ops {
	/* Mends what @run lacked, by its errno ESTALE or ENOLINK, for a rerun. */
	enum tcim_status (*restore)(struct run *run);
	/* @run has started and failed. Returns whether its snapshots are back in place. */
	bool (*undo)(struct run *run);
	/* @run has ended with an error. */
	void (*failed)(struct run *run);
	void (*release)(void *owner);

	/*
	 * For a job that spans chips. submit() sets the run's seqno to that of a job
	 * on the stream's own chip that ends last, and its err if only some stages
	 * could be queued. wait() is device_wait() for all of them.
	 */
	enum tcim_status (*submit)(struct run *run, struct tcim_stream *stream);
	int (*wait)(struct run *run, int64_t deadline_ns);
};

struct job_buffer {
	struct tcim_buffer *buffer;
	uint32_t access;

	/* The job's maker may set these. */
	const char *name; /* for messages */
	uint64_t output_size; /* for the buffer's guard: the bytes of the result */
	bool has_snapshot; /* the job copies it to the host before its kernels */
};

/* It does not change once it has been submitted. */
struct job {
	atomic_uint refs;
	struct tcim_device *device;
	struct drm_m50_submit submit;
	struct job_buffer *buffers;
	struct drm_m50_buffer_ref *buffer_refs;
	struct drm_m50_copy *copies;
	struct drm_m50_launch *launches;
	struct job *next; /* its stage on the next chip, which it owns */

	/* These are optional, and only the first stage has them. */
	const struct job_ops *ops;
	void *owner;
};

/* The caller has checked that @spec is within the limits of M50_SUBMIT_LARGE. */
enum tcim_status job_create(struct tcim_device *device,
			    const struct tcim_job *spec, struct job **job);
void job_put(struct job *job);

/* What follows covers all stages, from the @first. */

#define for_each_use(use, first)                                            \
	for (const struct job *stage = (first); stage; stage = stage->next) \
		for (const struct job_buffer *(use) = stage->buffers;       \
		     (use) < stage->buffers + stage->submit.buffers.count;  \
		     (use)++)

/* Whether a run that failed may have left the device buffer of @use changed for the worse. */
static inline bool job_harmed(const struct job_buffer *use,
			      const struct run *run)
{
	return run->reach.started && !use->buffer->map &&
	       !(use->access & M50_ACCESS_IDEMPOTENT) &&
	       !(use->has_snapshot && run->undone);
}

/* Refuses a job that would read what has no value. */
enum tcim_status job_check_inputs(const struct job *first);

/* Names what a reset destroyed, of the buffers that it reads and that have no origin. */
enum tcim_status job_check_lost(const struct job *first);

/* Whether @run, which failed, may have updated a buffer that has outlasted the loss of memory. */
bool job_changed_preserved(const struct job *first, const struct run *run);

/* Tell the buffers that @run is about to be queued, then whether it was. */
void job_begin(const struct job *first, struct run *run);
void job_queued(const struct job *first, struct run *run, bool queued);

/*
 * Tells the buffers that @run is ending. @failure is 0 if it succeeded, or else the
 * number of the first run that failed with it. Returns whether it overwrote what the
 * runs after number @synced started from, so that repeating those would not be the same.
 */
bool job_settle(const struct job *first, struct run *run, uint64_t failure,
		uint64_t synced);

#endif
