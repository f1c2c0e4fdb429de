/* SPDX-License-Identifier: MIT */
/* Device and host buffers. */
#ifndef TCIM_SHIM_BUFFER_H
#define TCIM_SHIM_BUFFER_H

#include <tcim/buffer.h>

#include "device.h"
#include "guard.h"

struct tcim_buffer {
	atomic_uint refs;
	struct tcim_device *device;
	uint64_t size;
	uint32_t flags; /* M50_BO_* */
	void *map; /* set for host buffers alone */
	_Atomic(struct guard *) guard;
	/* The latest run that changed it, and the latest that read it unchanged since a sync. */
	_Atomic uint64_t changed_by;
	_Atomic uint64_t needed_by;
	_Atomic uint64_t
		written_after; /* the newest run when the host last wrote it */

	/* In a forked child, @handle is 0 until buffer_claim() sets both anew. */
	_Atomic uint32_t handle;
	uint64_t address;
	pthread_mutex_t claim_lock;
	atomic_bool address_given; /* by tcim_buffer_address() */
	atomic_bool address_stale; /* it was given before a fork, and not since */
	atomic_bool written; /* it may hold more than zeros */
	atomic_bool left_behind; /* what it held stayed with the parent */
	void *snapshot; /* of @map, during a fork */
	struct fork_watch watch;

	/* For a maker who can fill the buffer again. It is released with it. */
	void *origin;
	void (*release_origin)(void *origin);
};

/* Returns a buffer with no handle yet, or NULL if the host has no memory. */
struct tcim_buffer *buffer_new(struct tcim_device *device, uint64_t size);
/* As tcim_buffer_create(), but TCIM_PRESERVE_STATE does not apply. */
enum tcim_status buffer_create(struct tcim_device *device, uint64_t size,
			       uint32_t flags, struct tcim_buffer **buffer);
struct tcim_buffer *buffer_get(struct tcim_buffer *buffer);

/* Makes sure that the driver has the buffer for this process. */
enum tcim_status buffer_claim(struct tcim_buffer *buffer);

#endif
