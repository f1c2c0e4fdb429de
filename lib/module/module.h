/* SPDX-License-Identifier: MIT */
/*
 * A loaded module. Locks are taken in this order: a module's, a pool's, a stream's,
 * that of a module's routes, an output's.
 */
#ifndef TCIM_MODULE_MODULE_H
#define TCIM_MODULE_MODULE_H

#include "../shim/stream.h"
#include "image.h"

/* An input or output. With @host set, @device is the module's own staging area. */
struct port {
	struct tcim_buffer *host;
	struct tcim_buffer *device;
	bool has_value; /* an input is set; an output holds the latest run's */
	bool needs_binding;
};

/* A stage on its chip. */
struct part {
	struct tcim_device *device;
	struct tcim_buffer *code;
	struct tcim_buffer *weights;
	struct tcim_buffer *scratch;
};

/* What a module shares with its jobs, which may outlive it. */
struct module_shared {
	atomic_uint refs;
	struct image *image;
	struct routes *routes; /* NULL with one stage */
	/* The first failed run that no call on the module has returned. */
	_Atomic(struct run *) unreported;
};

struct tcim_module {
	struct tcim_device *device; /* the first part's */
	struct image *image; /* that of @shared */
	struct module_shared *shared;
	struct part parts[TCIM_MAX_CHIPS];
	struct tcim_pool *pool;
	struct tcim_module *next_in_pool; /* under the pool's lock */
	struct fork_watch watch;

	pthread_mutex_t lock; /* protects the rest */
	struct port *ports[2]; /* by enum tcim_side */
	bool idempotent[MAX_TENSORS]; /* for each input */
	uint32_t core_mask;
	struct job *job; /* for the present ports and cores, or NULL */
	struct tcim_stream *stream;
	_Atomic(struct run *) latest; /* the latest run, even if it was refused */
	_Atomic(struct run *) queued; /* the latest that was queued on @stream */
};

/* Puts a struct module_shared. It serves as job_ops.release(). */
void module_shared_put(void *object);

/* Fails for a module that was loaded without a device. */
enum tcim_status module_check_loaded(const struct tcim_module *module);

/* Runs that are queued keep the job, and the buffers, that they had. */
void module_drop_job(struct tcim_module *module);

#endif
