// SPDX-License-Identifier: MIT
/* Thresholds, and the options that set them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "check.h"

#define DIGITS "0123456789"
#define CABLE "Clean or replace the cable, or try another switch port."
#define PARTITION "Compare the partition keys with the subnet manager's."

const struct counter counters[] = {
	{ "aer_correctable", LAYER_PCIE, 10, WARN, 0,
	  "The signal is poor. Reseat the card, and check its riser." },
	{ "aer_nonfatal", LAYER_PCIE, 0, FAIL, 0,
	  "Transactions were lost. See 'dmesg | grep AER'." },
	{ "aer_fatal", LAYER_PCIE, 0, FAIL, 0,
	  "The link failed. See 'dmesg | grep AER', and try another slot." },

	{ "penalties", LAYER_CHIPS, 0, WARN, 0,
	  "A user's jobs keep hanging. The listing names the latest." },

	{ "drops", LAYER_LINKS, 0, WARN, 0,
	  "The link has dropped. If that goes on, check the card's power and cooling." },

	{ "symbol_error", LAYER_RDMA, 10, FAIL, 16, CABLE },
	{ "link_error_recovery", LAYER_RDMA, 10, FAIL, 8, CABLE },
	{ "link_downed", LAYER_RDMA, 10, FAIL, 8,
	  "Unless the far end was restarted, check the cable." },
	{ "port_rcv_errors", LAYER_RDMA, 10, FAIL, 16, CABLE },
	{ "local_link_integrity_errors", LAYER_RDMA, 10, FAIL, 4, CABLE },
	{ "excessive_buffer_overrun_errors", LAYER_RDMA, 10, FAIL, 4,
	  "Check that both ends of the cable agree on MTU and virtual lanes." },
	{ "port_xmit_discards", LAYER_RDMA, 100, FAIL, 16,
	  "Look for congestion, a link that went down, or too large an MTU." },
	{ "VL15_dropped", LAYER_RDMA, 100, FAIL, 16,
	  "Management packets were dropped. Sweep or poll the fabric less often." },
	{ "port_rcv_remote_physical_errors", LAYER_RDMA, 100, FAIL, 16,
	  "Packets were damaged on another link. Find it with ibdiagnet." },
	{ "port_rcv_switch_relay_errors", LAYER_RDMA, 100, FAIL, 16,
	  "Check the subnet manager's routes with ibdiagnet." },
	{ "port_rcv_constraint_errors", LAYER_RDMA, 100, FAIL, 8, PARTITION },
	{ "port_xmit_constraint_errors", LAYER_RDMA, 100, FAIL, 8, PARTITION },
	{ "port_xmit_wait", LAYER_RDMA, 1000, WARN, 32,
	  "The port is starved of credits. Look for a slow receiver or a congested link." },
	{ 0 },
};

static bool is_counter(const char *name)
{
	size_t prefix = strlen(DRIVER_COUNTER_PREFIX);

	for (const struct counter *counter = counters; counter->name; counter++)
		if (!strcmp(counter->name, name))
			return true;
	return !strncmp(name, DRIVER_COUNTER_PREFIX, prefix) && name[prefix];
}

static bool is_expectation(const char *name)
{
	static const char *const names[] = { "chips", "chain", "ports", "rate",
					     "mtu" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(names[i], name))
			return true;
	return false;
}

static json_object *parse_number(const char *text, bool fraction)
{
	uint64_t whole;
	double value;
	char *end;

	if (!*text || text[strspn(text, fraction ? DIGITS "." : DIGITS)])
		return NULL;
	errno = 0;
	if (!fraction) {
		whole = strtoull(text, NULL, 10);
		return errno ? NULL : must(json_object_new_uint64(whole));
	}
	value = strtod(text, &end);
	if (errno || *end)
		return NULL;
	return short_decimal(value);
}

static struct line set_pair(json_object *settings, const char *key,
			    bool (*is_known)(const char *name),
			    const char *text)
{
	const char *equals = strchr(text, '=');
	json_object *number;
	struct line name;

	if (!equals)
		return format("'%s' is not NAME=NUMBER", text);
	name = format("%.*s", (int)(equals - text), text);
	if (!is_known(name.text))
		return format("--%s does not know '%s'", key, name.text);
	number = parse_number(equals + 1, !strcmp(name.text, "rate"));
	if (!number)
		return format("'%s' is not a number that %s can have",
			      equals + 1, name.text);
	add(get(settings, key), name.text, number);
	return (struct line){};
}

json_object *settings_new(void)
{
	json_object *settings = json_object_new_object();

	add(settings, "limit", must(json_object_new_object()));
	add(settings, "expect", must(json_object_new_object()));
	add(settings, "skip", must(json_object_new_array()));
	return settings;
}

struct line settings_set(json_object *settings, const char *key,
			 const char *text)
{
	struct stat st;

	if (!strcmp(key, "limit"))
		return set_pair(settings, key, is_counter, text);
	if (!strcmp(key, "expect"))
		return set_pair(settings, key, is_expectation, text);
	if (get(settings, key) && strcmp(key, "skip") != 0)
		return format("give --%s once only", key);
	if (!strcmp(key, "sysfs") && (stat(text, &st) || !S_ISDIR(st.st_mode)))
		return format("'%s' is not a folder", text);

	if (!strcmp(key, "skip"))
		json_object_array_add(get(settings, key),
				      must(json_object_new_string(text)));
	else
		add_text(settings, key, text);
	return (struct line){};
}

uint64_t limit_of(const struct health *health, const struct counter *counter)
{
	json_object *limits = get(health->options->settings, "limit");

	return get(limits, counter->name) ? get_number(limits, counter->name) :
					    counter->limit;
}

json_object *expectation(const struct health *health, const char *name)
{
	return get(get(health->options->settings, "expect"), name);
}

/* The subject mlx5_0/2 also goes by mlx5_0. */
bool is_skipped(const struct health *health, const char *name)
{
	json_object *words = get(health->options->settings, "skip");
	const char *subject = health->subject.text;
	struct line owner = format("%.*s", (int)strcspn(subject, "/"), subject);

	return has_word(words, name) || has_word(words, subject) ||
	       has_word(words, owner.text) ||
	       has_word(words, layer_names[health->layer].key);
}
