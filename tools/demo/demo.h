/* SPDX-License-Identifier: MIT */
/* The guest side of the demo. It prints facts; tools/demo/run judges them. */
#ifndef DEMO_H
#define DEMO_H

#include <err.h>
#include <stdio.h>
#include <tcim/tcim.h>

#include "../fault/fault.h"

#define CHIP 0
#define CLASSIFIER_CORE 0
#define BYSTANDER_CORE 1
#define START_LIMIT_MS 60000

#define fact(name, format, ...) printf(name "=" format "\n", __VA_ARGS__)

static inline void must(enum tcim_status status)
{
	if (status != TCIM_OK)
		errx(1, "%s: %s", tcim_status_name(status), tcim_last_error());
}

static inline void must_fault(int64_t result)
{
	if (result < 0)
		errx(1, "%s", m50_fault_error());
}

static inline FILE *must_open(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(1, "%s", path);
	return file;
}

/* Forks the second process, which then waits for two steps. */
void bystander_fork(void);
/* At the first it queues its jobs; at the second it reports how many have ended. */
void bystander_step(void);
/* Waits until it has checked all their results. */
void bystander_wait(void);

/* Starts the third process, and has it classify a batch of the size that @module takes. */
void vendor_start(const char *plan, FILE *images, FILE *scores,
		  const struct tcim_module *module);
/* Gives it a second batch, and returns once its group waits for the second process's core. */
void vendor_queue(void);
/* Takes those scores, hangs its third batch, and waits for its end. */
void vendor_finish(void);

#endif
