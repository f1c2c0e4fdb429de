/* SPDX-License-Identifier: MIT */
/* A struct tcim_job in the driver's terms, to be submitted any number of times. */
#ifndef TCIM_SHIM_JOB_H
#define TCIM_SHIM_JOB_H

#include <tcim/launch.h>

#include "buffer.h"

/* What the maker of a job may add to it. A raw launch has none of this. */
struct job_ops {
	/* Mends what @run lacked, by its errno ESTALE or ENOLINK, for a rerun. */
	enum tcim_status (*restore)(struct run *run);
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
	const char *name; /* for messages, or NULL */
	uint64_t output_size; /* bytes from its start that are the job's result */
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

enum tcim_status job_create(struct tcim_device *device,
			    const struct tcim_job *spec, struct job **job);
void job_put(struct job *job);

/* Names one of this stage's buffers, and may declare it to be an output. */
void job_describe(struct job *job, const struct tcim_buffer *buffer,
		  const char *name, uint64_t output_size);

/* The calls below cover all stages, from the @first. */

/* Refuses a job that would read what has no value. */
enum tcim_status job_check_inputs(const struct job *first);

/* Names what a reset destroyed, of the buffers that it reads and that have no origin. */
enum tcim_status job_check_lost(const struct job *first);

/* Tell the buffers that @run is about to be queued, then whether it was. */
void job_begin(const struct job *first, struct run *run);
void job_queued(const struct job *first, struct run *run, bool queued);

/* As contents_settle(). Returns as contents_overwritten(), for any of the buffers. */
bool job_settle(const struct job *first, struct run *run, uint64_t failure,
		uint64_t synced);

#endif
