// SPDX-License-Identifier: MIT
/* Judging the host's InfiniBand and RoCE ports. */
#include <string.h>

#include "check.h"

#define NO_MANAGER \
	"Start a subnet manager on the fabric, such as opensm, or read its log."
#define FIRST_MULTICAST_LID 0xc000

static const char *state_remedy(json_object *port)
{
	if (text_is(port, "state", "INIT") || text_is(port, "state", "ARMED"))
		return NO_MANAGER;
	if (!port_is_infiniband(port))
		return "Bring its network interface up, and check the cable. --skip an unused port.";
	if (text_is(port, "phys_state", "Disabled"))
		return "Enable it with ibportstate. --skip an unused port.";
	return "Check the cable and the switch port. --skip an unused port.";
}

static void judge_state(struct health *health, json_object *port)
{
	bool up = !get(port, "phys_state") ||
		  text_is(port, "phys_state", "LinkUp");
	struct line seen = format("%s, %s", get_text(port, "state"),
				  get_text(port, "phys_state"));
	struct line expected = format("ACTIVE, LinkUp");

	if (!get(port, "state"))
		note(health, "state", WARN, seen, expected,
		     "The adapter does not answer. See dmesg.");
	else
		note(health, "state", port_is_active(port) && up ? PASS : FAIL,
		     seen, expected, state_remedy(port));
}

/* sysfs has the rate that was agreed, and not the best that the port can do. */
static void judge_rate(struct health *health, json_object *port)
{
	const char *remedy =
		"Check the cable's rating and the switch port's speed and width.";
	json_object *wanted = expectation(health, "rate");
	json_object *rate = get(port, "gbps");
	struct line seen = quantity(rate, "Gb/s");
	bool enough = json_object_get_double(rate) >=
		      json_object_get_double(wanted);

	if (rate && get(port, "lanes"))
		seen = format("%s (%sX)", seen.text, get_text(port, "lanes"));
	if (!port_is_active(port) || (!rate && !wanted))
		note(health, "rate", SKIP, seen, quantity(wanted, "Gb/s"),
		     NULL);
	else if (wanted)
		note(health, "rate", enough ? PASS : FAIL, seen,
		     format("at least %s", quantity(wanted, "Gb/s").text),
		     remedy);
	else if (port_is_infiniband(port) && get(port, "lanes"))
		note(health, "rate",
		     get_number(port, "lanes") > 1 ? PASS : WARN, seen,
		     format("wider than 1X"), remedy);
	else
		note(health, "rate", SKIP, seen, format(UNKNOWN),
		     "Give --expect rate=GBPS.");
}

static void judge_mtu(struct health *health, json_object *port)
{
	json_object *wanted = expectation(health, "mtu");
	json_object *best = wanted ?: get(port, "max_mtu");
	struct line seen = quantity(get(port, "mtu"), "bytes");
	struct line expected = quantity(best, "bytes");
	const char *remedy =
		port_is_infiniband(port) ?
			"Check the MTU of the switch port and in the subnet manager." :
			"Set the MTU of its network interface and switch; 4200 allows 4096.";

	if (!port_is_active(port))
		note(health, "mtu", SKIP, seen, expected, NULL);
	else if (!get(port, "mtu"))
		note(health, "mtu", wanted ? FAIL : SKIP,
		     format("%s", get_text(port, "mtu_error")), expected,
		     "It takes libibverbs, the adapter's provider and /dev/infiniband.");
	else if (get_number(port, "mtu") == json_object_get_uint64(best))
		note(health, "mtu", PASS, seen, expected, NULL);
	else
		note(health, "mtu", wanted ? FAIL : WARN, seen, expected,
		     remedy);
}

static bool is_unicast(json_object *port, const char *key)
{
	uint64_t lid = get_number(port, key);

	return lid && lid < FIRST_MULTICAST_LID;
}

/* A port keeps its LIDs when it loses the link, so they prove nothing in INIT. */
static void judge_manager(struct health *health, json_object *port)
{
	bool waiting = text_is(port, "state", "INIT");
	struct line seen = format("LID %s, manager %s%s", get_text(port, "lid"),
				  get_text(port, "sm_lid"),
				  waiting ? ", in INIT" : "");
	struct line expected = format("both assigned");
	bool ok = is_unicast(port, "lid") && is_unicast(port, "sm_lid");

	if (text_is(port, "link_layer", "Ethernet"))
		note(health, "manager", SKIP, format("none on Ethernet"),
		     format(UNKNOWN), NULL);
	else if (waiting)
		note(health, "manager", FAIL, seen, expected, NO_MANAGER);
	else if (text_is(port, "state", "DOWN") || !get(port, "lid") ||
		 !get(port, "sm_lid"))
		note(health, "manager", SKIP, seen, expected, NULL);
	else
		note(health, "manager", ok ? PASS : FAIL, seen, expected,
		     NO_MANAGER);
}

static json_object *driver_counter(json_object *port, const char *name)
{
	return get(get(port, "hw_counters"), name);
}

/* Soft-RoCE has no standard counters, but keeps link_downed among its own. */
static void judge_counter(struct health *health, struct counter counter,
			  json_object *port, json_object *old)
{
	const char *folder = "counters";

	if (!get(get(port, folder), counter.name)) {
		folder = "hw_counters";
		counter.bits = 0;
	}
	note_counter(health, &counter, get(get(port, folder), counter.name),
		     get(get(old, folder), counter.name));
}

static void judge_driver_counters(struct health *health, json_object *port,
				  json_object *old)
{
	size_t prefix = strlen(DRIVER_COUNTER_PREFIX);
	json_object *limits = get(health->options->settings, "limit");

	json_object_object_foreach(limits, name, limit) {
		struct counter counter = {
			.name = name,
			.limit = json_object_get_uint64(limit),
			.beyond = FAIL,
			.remedy = "See the adapter's manual for this counter.",
		};

		if (!strncmp(name, DRIVER_COUNTER_PREFIX, prefix))
			note_counter(health, &counter,
				     driver_counter(port, name + prefix),
				     driver_counter(old, name + prefix));
	}
}

static uint64_t count_active(json_object *facts)
{
	uint64_t count = 0;
	json_object *port;

	for_each(port, get(facts, "ports"))
		count += port_is_active(port);
	return count;
}

void judge_rdma(struct health *health)
{
	json_object *ports = get(health->report, "ports"), *port;
	const struct counter *counter;

	note_count(
		health, "ports", count_active(health->report),
		count_active(health->before),
		"Active ports count. See 'rdma link', and load the adapter's driver.");

	for_each(port, ports) {
		const char *name = get_text(port, "name");
		json_object *old =
			find(get(health->before, "ports"), "name", name);

		health->subject = format("%s", name);
		judge_state(health, port);
		judge_rate(health, port);
		judge_mtu(health, port);
		judge_manager(health, port);
		for_each_counter(counter, LAYER_RDMA)
			judge_counter(health, *counter, port, old);
		judge_driver_counters(health, port, old);
	}
}
