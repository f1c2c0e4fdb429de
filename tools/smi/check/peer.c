// SPDX-License-Identifier: MIT
/* Comparing the RDMA ports with those of another host. */
#include <string.h>

#include "check.h"

static bool is_like(json_object *port, json_object *model)
{
	return port_is_active(port) &&
	       text_is(port, "link_layer", get_text(model, "link_layer"));
}

/* The active port of @ports that has the name and link layer of @port. */
static json_object *namesake(json_object *ports, json_object *port)
{
	json_object *other = find(ports, "name", get_text(port, "name"));

	return is_like(other, port) ? other : NULL;
}

/* Ports pair up by name, and those left over in order, within a link layer. */
static json_object *counterpart(json_object *ours, json_object *theirs,
				json_object *port)
{
	json_object *other = namesake(theirs, port);
	size_t rank = 0;

	if (other)
		return other;
	for (size_t i = 0; (other = element(ours, i)) != port; i++)
		rank += is_like(other, port) && !namesake(theirs, other);
	for_each(other, theirs)
		if (is_like(other, port) && !namesake(ours, other) && !rank--)
			return other;
	return NULL;
}

static struct line describe_mtu(json_object *port)
{
	return quantity(get(port, "mtu"), "bytes");
}

static struct line describe_rate(json_object *port)
{
	return quantity(get(port, "gbps"), "Gb/s");
}

static struct line describe_manager(json_object *port)
{
	json_object *lid = get(port, "sm_lid");

	return lid ? format("LID %g", json_object_get_double(lid)) :
		     format(UNKNOWN);
}

static struct line describe_prefix(json_object *port)
{
	return format("%s", get_text(port, "subnet_prefix"));
}

static const struct {
	const char *name;
	struct line (*describe)(json_object *port);
	const char *remedy;
} comparisons[] = {
	{ "peer-mtu", describe_mtu,
	  "Give both hosts, and the switches between them, one MTU." },
	{ "peer-rate", describe_rate,
	  "Check the slower port's cable and switch port." },
	{ "peer-manager", describe_manager,
	  "The ports are in two subnets, or the manager changed between the reports. Ask sminfo." },
	{ "peer-subnet", describe_prefix,
	  "The ports are in two subnets. Check the cabling." },
};

static void compare(struct health *health, json_object *port,
		    json_object *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		struct line ours = comparisons[i].describe(port);
		struct line theirs = comparisons[i].describe(other);
		enum result result = strcmp(ours.text, theirs.text) ? FAIL :
								      PASS;

		if (!strcmp(ours.text, UNKNOWN) ||
		    !strcmp(theirs.text, UNKNOWN))
			result = SKIP;
		note(health, comparisons[i].name, result, ours,
		     format("%s, as %s", theirs.text, get_text(other, "name")),
		     result == SKIP ? NULL : comparisons[i].remedy);
	}
}

static struct line describe_ports(json_object *ports)
{
	unsigned int infiniband = 0, ethernet = 0;
	json_object *port;

	for_each(port, ports) {
		infiniband += port_is_active(port) && port_is_infiniband(port);
		ethernet += port_is_active(port) && !port_is_infiniband(port);
	}
	return format("%u InfiniBand, %u Ethernet", infiniband, ethernet);
}

void judge_peer(struct health *health)
{
	json_object *ours = get(health->report, "ports"), *port;
	json_object *theirs = get(health->peer, "ports");
	struct line seen = describe_ports(ours);
	struct line expected = describe_ports(theirs);

	if (!health->peer)
		return;
	note(health, "peer-ports",
	     strcmp(seen.text, expected.text) ? FAIL : PASS, seen, expected,
	     "The hosts differ in their active ports. See 'rdma link' on both.");

	for_each(port, ours) {
		json_object *other = counterpart(ours, theirs, port);

		health->subject = format("%s", get_text(port, "name"));
		if (port_is_active(port) && other)
			compare(health, port, other);
	}
}
