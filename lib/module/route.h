/* SPDX-License-Identifier: MIT */
/* The hops between a module's stages, and the routes that they take. */
#ifndef TCIM_MODULE_ROUTE_H
#define TCIM_MODULE_ROUTE_H

#include "../shim/buffer.h"
#include "image.h"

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
	unsigned int num_hops;
	bool links_only;
	bool connected; /* the syncobj and the hops' buffers are this process's */
	struct tcim_device *devices[TCIM_MAX_CHIPS];
	uint32_t syncobjs[TCIM_MAX_CHIPS]; /* each chip's handle of the same one */
	struct hop hops[TCIM_MAX_CHIPS - 1];

	pthread_mutex_t lock;
	uint64_t num_choices;
	struct tcim_route_choice choices[TCIM_MAX_ROUTE_CHOICES];
};

/* The caller destroys them even after a failure. */
enum tcim_status routes_create(const struct tcim_placement *placement,
			       const struct image *image,
			       struct routes **routes);
void routes_destroy(struct routes *routes);

/* In a forked child: forgets the parent's handles. routes_claim() makes new ones. */
void routes_inherit(struct routes *routes);
enum tcim_status routes_claim(struct routes *routes, const struct image *image);

/* Sets a bit of @linked for each hop that is to use its link. */
enum tcim_status routes_choose(struct routes *routes, uint32_t *linked);

/* A run has found some link down. */
void routes_doubt(struct routes *routes);

#endif
