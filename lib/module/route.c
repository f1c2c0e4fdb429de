// SPDX-License-Identifier: MIT
/* The hops between a module's stages: choosing their routes, and the record. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "module.h"
#include "route.h"

#define LANES 4

const char *tcim_route_name(enum tcim_route route)
{
	if (route == TCIM_ROUTE_LINK)
		return "link";
	return route == TCIM_ROUTE_HOST ? "host" : "none";
}

static enum tcim_status share_syncobj(struct routes *routes)
{
	struct tcim_device *device = routes->devices[0];
	int fd = -1, err = 0;

	fork_block();
	if (drmSyncobjCreate(device->fd, 0, &routes->syncobjs[0]) ||
	    drmSyncobjHandleToFD(device->fd, routes->syncobjs[0], &fd))
		err = errno;
	for (unsigned int i = 1; !err && i <= routes->num_hops; i++) {
		device = routes->devices[i];
		if (drmSyncobjFDToHandle(device->fd, fd, &routes->syncobjs[i]))
			err = errno;
	}
	if (fd >= 0)
		close(fd);
	fork_unblock();
	return err ? device_fail(device, "cannot share a syncobj", err) :
		     TCIM_OK;
}

/* Makes the hop's host buffer known to the next chip, for its jobs alone. */
static enum tcim_status share_buffer(struct hop *hop,
				     struct tcim_device *device)
{
	uint32_t handle = 0;
	int fd = -1, err = 0;

	hop->to = buffer_new(device, hop->from->size);
	if (!hop->to)
		return fail_no_memory();
	hop->to->flags = M50_BO_HOST;
	fork_block();
	if (drmPrimeHandleToFD(hop->from->device->fd, hop->from->handle,
			       DRM_CLOEXEC | DRM_RDWR, &fd) ||
	    drmPrimeFDToHandle(device->fd, fd, &handle))
		err = errno;
	if (fd >= 0)
		close(fd);
	hop->to->handle = handle;
	fork_unblock();
	return err ? device_fail(device, "cannot share a host buffer", err) :
		     TCIM_OK;
}

/* Returns whether the link of hop @index is up, and says so in @words. */
static bool judge(const struct routes *routes, unsigned int index,
		  const struct drm_m50_link *link, char *words, size_t size)
{
	const struct tcim_device *from = routes->devices[index];
	const struct tcim_device *to = routes->devices[index + 1];
	bool neighbours = !strncmp(link->peer, to->bdf, sizeof(link->peer));
	const char *state = "is down";
	char degraded[48];

	snprintf(degraded, sizeof(degraded), "has only %u of %u lanes",
		 link->width, LANES);
	if (link->state == M50_LINK_TRAINING)
		state = "is being trained";
	else if (!neighbours)
		state = "has not been found, so the second is not the right neighbour of the first";
	else if (link->state == M50_LINK_DEGRADED)
		state = degraded;
	else if (link->state == M50_LINK_UP)
		state = "is up";
	else if (link->state == M50_LINK_LOCKED)
		state = "is locked by a client of the vendor's nodes";
	snprintf(words, size,
		 "the link from device %u (%s) to device %u (%s) %s",
		 from->index, from->bdf, to->index, to->bdf, state);
	return neighbours && link->state == M50_LINK_UP;
}

static void record(struct routes *routes, struct tcim_route_choice *choice)
{
	choice->time_ns = monotonic_ns();
	choice->number = routes->num_choices++;
	routes->choices[choice->number % TCIM_MAX_ROUTE_CHOICES] = *choice;
}

/* Needs the lock. If there is no route, this thread's message says why. */
static enum tcim_status look(struct routes *routes, unsigned int index)
{
	struct tcim_route_choice choice = { .hop = index };
	struct hop *hop = &routes->hops[index];
	struct drm_m50_links args = { 0 };
	enum tcim_status status;

	/* A hop that goes through the host anyway need not wait for training. */
	if (hop->route != TCIM_ROUTE_HOST)
		args.flags = M50_LINKS_SETTLE;
	status = device_call(routes->devices[index], DRM_IOCTL_M50_LINKS, &args,
			     "cannot query its links");
	if (status)
		return status;

	hop->trusted = judge(routes, index, &args.side[M50_SIDE_RIGHT],
			     choice.reason, sizeof(choice.reason));
	if (hop->trusted)
		choice.route = TCIM_ROUTE_LINK;
	else if (!routes->links_only)
		choice.route = TCIM_ROUTE_HOST;
	else
		set_message(
			"%s, and a copy through the host is forbidden; see 'hm_smi topo'",
			choice.reason);
	if (!hop->chosen || hop->route != choice.route)
		record(routes, &choice);
	hop->chosen = true;
	hop->route = choice.route;
	return TCIM_OK;
}

/* The driver checks the lanes before a linked job, so a link in use needs no look. */
enum tcim_status routes_choose(struct routes *routes, uint32_t *linked)
{
	enum tcim_status status = TCIM_OK;

	*linked = 0;
	pthread_mutex_lock(&routes->lock);
	for (unsigned int i = 0; !status && i < routes->num_hops; i++) {
		if (!routes->hops[i].trusted)
			status = look(routes, i);
		if (!status && routes->hops[i].route == TCIM_ROUTE_NONE)
			status = TCIM_ERR_FATAL;
		*linked |= (uint32_t)routes->hops[i].trusted << i;
	}
	pthread_mutex_unlock(&routes->lock);
	return status;
}

void routes_doubt(struct routes *routes)
{
	pthread_mutex_lock(&routes->lock);
	for (unsigned int i = 0; i < routes->num_hops; i++)
		routes->hops[i].trusted = false;
	pthread_mutex_unlock(&routes->lock);
}

static void disconnect(struct routes *routes)
{
	for (unsigned int i = 0; i < routes->num_hops; i++) {
		struct hop old = routes->hops[i];

		routes->hops[i].to = routes->hops[i].from = NULL;
		tcim_buffer_release(old.to);
		tcim_buffer_release(old.from);
	}
	for (unsigned int i = 0; i <= routes->num_hops; i++) {
		if (routes->syncobjs[i] && routes->devices[i]->fd >= 0)
			drmSyncobjDestroy(routes->devices[i]->fd,
					  routes->syncobjs[i]);
		routes->syncobjs[i] = 0;
	}
	routes->connected = false;
}

void routes_inherit(struct routes *routes)
{
	pthread_mutex_init(&routes->lock, NULL);
	disconnect(routes);
}

enum tcim_status routes_claim(struct routes *routes, const struct image *image)
{
	enum tcim_status status = TCIM_OK;

	if (routes->connected)
		return TCIM_OK;
	for (unsigned int i = 0; !status && i <= routes->num_hops; i++)
		status = device_claim(routes->devices[i]);
	if (!status)
		status = share_syncobj(routes);
	for (unsigned int i = 0; !status && i < routes->num_hops; i++) {
		struct hop *hop = &routes->hops[i];

		/* Made now, so that losing a link cannot fail for lack of memory. */
		status = tcim_buffer_create(
			routes->devices[i],
			image->stages[i].hops[TCIM_OUTPUT].size,
			TCIM_BUFFER_HOST, &hop->from);
		if (!status)
			status = share_buffer(hop, routes->devices[i + 1]);
	}
	if (status)
		disconnect(routes);
	routes->connected = !status;
	return status;
}

enum tcim_status routes_create(const struct tcim_placement *placement,
			       const struct image *image,
			       struct routes **routesp)
{
	struct routes *routes = calloc(1, sizeof(*routes));
	enum tcim_status status;

	if (!routes)
		return fail_no_memory();
	routes->num_hops = placement->count - 1;
	routes->links_only = placement->flags & TCIM_LINKS_ONLY;
	pthread_mutex_init(&routes->lock, NULL);
	for (unsigned int i = 0; i < placement->count; i++)
		routes->devices[i] = device_get(placement->devices[i]);
	*routesp = routes;

	status = routes_claim(routes, image);
	for (unsigned int i = 0; !status && i < routes->num_hops; i++)
		status = look(routes, i);
	return status;
}

void routes_destroy(struct routes *routes)
{
	if (!routes)
		return;
	disconnect(routes);
	for (unsigned int i = 0; i <= routes->num_hops; i++)
		tcim_device_release(routes->devices[i]);
	pthread_mutex_destroy(&routes->lock);
	free(routes);
}

unsigned int tcim_module_routes(const struct tcim_module *module,
				struct tcim_route_choice *choices,
				unsigned int room)
{
	struct routes *routes = module->shared->routes;
	unsigned int count = TCIM_MAX_ROUTE_CHOICES;

	if (!routes)
		return 0;
	pthread_mutex_lock(&routes->lock);
	if (count > room)
		count = room;
	if (count > routes->num_choices)
		count = routes->num_choices;
	for (unsigned int i = 0; i < count; i++)
		choices[i] = routes->choices[(routes->num_choices - count + i) %
					     TCIM_MAX_ROUTE_CHOICES];
	pthread_mutex_unlock(&routes->lock);
	return count;
}
