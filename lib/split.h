/* SPDX-License-Identifier: MIT */
/*
 * Runs that span chips. Stages that links join are one linked submission. Across
 * a hop through the host, the next stage waits for the syncobj of the one before.
 * So a whole run is queued at once, and the library need not be there to move it.
 */
#ifndef TCIM_LIB_SPLIT_H
#define TCIM_LIB_SPLIT_H

#include "internal.h"

struct hop {
	/* One host buffer, as the chips before and after the hop know it. */
	struct tcim_buffer *from;
	struct tcim_buffer *to;
	/* Under the lock */
	enum tcim_route route;
	bool chosen;
	bool trusted; /* the link was up, and no run has missed one since */
};

/* What lies between the stages of a module. Its lock is taken after a stream's. */
struct routes {
	atomic_uint refs;
	unsigned int num_hops;
	bool links_only;
	struct tcim_device *devices[TCIM_MAX_CHIPS];
	uint32_t syncobjs[TCIM_MAX_CHIPS]; /* each chip's handle of the same one */
	struct hop hops[TCIM_MAX_CHIPS - 1];

	pthread_mutex_t lock;
	uint64_t num_choices;
	struct tcim_route_choice choices[TCIM_MAX_ROUTE_CHOICES];
};

/* A stream's queue in the driver, on one chip. */
struct branch {
	struct branch *next;
	struct tcim_device *device;
	uint32_t id;
};

/* A stream's own queue, which is first, and those that it has on other chips. */
struct branches {
	struct branch first;
	struct drm_m50_stream_create settings;
};

/* The driver's jobs for one attempt at a run. */
struct trip {
	unsigned int count;
	struct {
		const struct branch *branch;
		uint64_t seqno;
	} jobs[TCIM_MAX_CHIPS + 1];
	uint64_t seqno; /* in the first queue, of the job that ends last */
	int err; /* from a stage that could not be queued after others were */
	struct tcim_device *culprit;
};

/* route.c. The caller of routes_create() puts them even after a failure. */
enum tcim_status routes_create(const struct tcim_placement *placement,
			       const struct image *image,
			       struct routes **routes);
void routes_put(struct routes *routes);
enum tcim_status routes_choose(struct routes *routes, uint32_t *linked);
void routes_doubt(struct routes *routes);

/* split.c. These need the stream's lock. */
enum tcim_status trip_start(struct trip *trip, struct branches *branches,
			    const struct job *job);
int trip_wait(struct trip *trip, int64_t deadline_ns);
void branches_acknowledge(const struct branches *branches);
void branches_destroy(struct branches *branches);

#endif
