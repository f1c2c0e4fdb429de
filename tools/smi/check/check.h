/* SPDX-License-Identifier: MIT */
/* What the parts of 'hm_smi check' share. */
#ifndef SMI_CHECK_H
#define SMI_CHECK_H

#include "survey.h"

enum result { PASS, WARN, FAIL, SKIP, RESULTS };
enum layer {
	LAYER_PCIE,
	LAYER_CHIPS,
	LAYER_LINKS,
	LAYER_RDMA,
	LAYER_PEER,
	LAYERS
};

/* One run. Findings go to the present @layer and @subject. */
struct health {
	const struct options *options;
	json_object *report;
	json_object *before; /* the facts at the interval's start, or NULL */
	json_object *peer; /* the other host's report, or NULL */
	enum layer layer;
	struct line subject;
};

/* A counter, with its default threshold. */
struct counter {
	const char *name;
	enum layer layer;
	uint64_t limit;
	enum result beyond;
	unsigned int bits; /* it stops when these are full; or 0 */
	const char *remedy;
};

/* findings.c */

extern const char *const result_names[RESULTS];
extern const struct layer_name {
	const char *key;
	const char *title;
} layer_names[LAYERS];

/* Adds a line, unless the subject has one of that @name. PASS has no remedy. */
void note(struct health *health, const char *name, enum result result,
	  struct line seen, struct line expected, const char *remedy);
/* Notes whether @seen is what --expect gave for @name; or @least, if nothing. */
void note_count(struct health *health, const char *name, uint64_t seen,
		uint64_t least, const char *remedy);
/* @now and @before are the counter's readings, or NULL. */
void note_counter(struct health *health, const struct counter *counter,
		  json_object *now, json_object *before);
/* The facts about @chip at the interval's start, or NULL. */
json_object *chip_before(const struct health *health, json_object *chip);
/* A value with its unit, or UNKNOWN. */
struct line quantity(json_object *value, const char *unit);

/* settings.c */

#define DRIVER_COUNTER_PREFIX "hw_counters/"

/* Ends with an entry that has no name. */
extern const struct counter counters[];

#define for_each_counter(counter, of_layer)                      \
	for ((counter) = counters; (counter)->name; (counter)++) \
		if ((counter)->layer == (of_layer))

uint64_t limit_of(const struct health *health, const struct counter *counter);
/* What --expect gave, or NULL. */
json_object *expectation(const struct health *health, const char *name);
bool is_skipped(const struct health *health, const char *name);

/* pcie.c, chips.c, links.c, rdma.c, peer.c */

void judge_pcie(struct health *health);
void judge_chips(struct health *health);
void judge_links(struct health *health);
void judge_rdma(struct health *health);
void judge_peer(struct health *health);

/* load.c: another host's report, or NULL with the reason in @report. */
json_object *peer_load(const char *path, json_object *report);

/* text.c */

struct line describe_run(json_object *report);
struct line describe_totals(json_object *report);
void health_print(FILE *out, json_object *report);

/* html.c */
void health_print_html(FILE *out, json_object *report);

#endif
