/* SPDX-License-Identifier: MIT */
/* An open chip, and calls to its driver. */
#ifndef TCIM_SHIM_DEVICE_H
#define TCIM_SHIM_DEVICE_H

#include <m50_accel.h>
#include <tcim/device.h>

#include "fork.h"
#include "status.h"

#define DRM_ARRAY(elements, n)                                 \
	((struct drm_m50_array){ .ptr = (uintptr_t)(elements), \
				 .count = (n),                 \
				 .stride = sizeof(*(elements)) })

struct tcim_device {
	atomic_uint refs;
	unsigned int index; /* its number when it was opened */
	char bdf[32];
	atomic_int fd; /* -1 in a forked child until device_claim() */
	struct fork_watch watch;
};

struct tcim_device *device_get(struct tcim_device *device);

/* Makes sure that this process has the chip open. */
enum tcim_status device_claim(struct tcim_device *device);

/* Returns 0 or a positive errno. */
int device_ioctl(struct tcim_device *device, unsigned long request, void *arg);

/* As fail_errno(), but knows of a chip that was removed. */
enum tcim_status device_fail(const struct tcim_device *device, const char *what,
			     int err);

/* The three above in one. */
enum tcim_status device_call(struct tcim_device *device, unsigned long request,
			     void *arg, const char *what);

enum tcim_status device_check_same(const struct tcim_device *device,
				   const struct tcim_device *other,
				   const char *what);

/* How far a job has got in any of its attempts. */
struct reach {
	bool started; /* on the chip, if only with a copy */
	bool got_cores;
	char *hung_in; /* for a message, from malloc(); or NULL */
};

/*
 * Waits for a job. Returns 0 if it and all before it on @stream succeeded, ETIME
 * at the deadline, or another positive errno. Adds to @reach, unless that is NULL.
 */
int device_wait(struct tcim_device *device, uint32_t stream, uint64_t seqno,
		int64_t deadline_ns, struct reach *reach);

#endif
