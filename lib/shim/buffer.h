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
	/* A slice has the references, the fork's care and the losses of its @whole. */
	struct tcim_buffer *whole; /* any other buffer's is itself */
	uint64_t offset; /* within that */
	/* From a whole through all its slices. Only the whole's link changes. */
	_Atomic(struct tcim_buffer *) next;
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

/* Whether @buffer has any of these bytes of its whole. */
static inline bool buffer_touches(const struct tcim_buffer *buffer,
				  uint64_t start, uint64_t size)
{
	return buffer->offset < start + size &&
	       start < buffer->offset + buffer->size;
}

static inline bool buffers_overlap(const struct tcim_buffer *a,
				   const struct tcim_buffer *b)
{
	return a && b && a->whole == b->whole &&
	       buffer_touches(a, b->offset, b->size);
}

/* Whether all of @part is in the first @size bytes of @buffer. */
static inline bool buffer_is_within(const struct tcim_buffer *part,
				    const struct tcim_buffer *buffer,
				    uint64_t size)
{
	return part->whole == buffer->whole && part->offset >= buffer->offset &&
	       part->offset + part->size <= buffer->offset + size;
}

/* Once it has been claimed. */
static inline uint64_t buffer_address(const struct tcim_buffer *buffer)
{
	return buffer->whole->address + buffer->offset;
}

/* The whole of @buffer, and all its slices. */
#define for_each_part(part, buffer)                                 \
	for (struct tcim_buffer * (part) = (buffer)->whole; (part); \
	     (part) = (part)->next)

/* Returns a buffer with no handle yet, or NULL if the host has no memory. */
struct tcim_buffer *buffer_new(struct tcim_device *device, uint64_t size);
/* As tcim_buffer_create(), but TCIM_PRESERVE_STATE does not apply. */
enum tcim_status buffer_create(struct tcim_device *device, uint64_t size,
			       uint32_t flags, struct tcim_buffer **buffer);
struct tcim_buffer *buffer_get(struct tcim_buffer *buffer);

/* Makes sure that the driver has the buffer for this process. */
enum tcim_status buffer_claim(struct tcim_buffer *buffer);

#endif
