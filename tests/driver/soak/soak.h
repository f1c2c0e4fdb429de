/* SPDX-License-Identifier: MIT */
/*
 * The soak: on each chip, one process injects faults while a client of each kind
 * works and checks its results. The first process kills and restarts clients.
 */
#ifndef M50_SOAK_H
#define M50_SOAK_H

#include <stdatomic.h>

#include "harness.h"

#define CHIPS 2
#define KINDS 6
#define CLIENT_TIMEOUT_MS 500
#define EXIT_OUTAGE 3
#define EXIT_LOST_MEMORY 4

struct soak_chip {
	/* Checked results, for each kind of client. */
	atomic_long results[KINDS];
	/* No new fault is to begin. */
	atomic_bool calm;
	/* Odd while the injector has the chip failed or off the bus. */
	atomic_int outages;
	/* Hangs that the model dealt to whichever job came, and those reported. */
	atomic_int dealt_hangs;
	atomic_int timeouts;
};

/* In memory that all the processes share. */
struct soak {
	struct soak_chip chips[CHIPS];
	long faults;
	atomic_long reloads;
	atomic_long stateful_cancelled;
	atomic_long out_of_reruns;
	atomic_long caches_kept;
	atomic_long caches_lost;
	atomic_long groups_cancelled;
};

extern struct soak *soak;

struct role {
	int chip;
	int kind;
	uint64_t random;
};

static inline uint64_t below(struct role *role, uint64_t limit)
{
	return random_next(&role->random) % limit;
}

/* client.c. It runs until it is killed, or an outage gives it a fatal error. */
void client_run(void *arg);
void client_hung(struct role *role);

/* library.c */
void library_client(struct role *role);

/* xh2a.c. It also ends when it is told that its memory is lost. */
void vendor_client(struct role *role);

/* faults.c */
void injector_init(void);
void injector_run(void *arg);
void injector_report(void);

#endif
