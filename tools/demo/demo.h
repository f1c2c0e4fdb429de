/* SPDX-License-Identifier: MIT */
/* The guest side of the demo. It prints facts; tools/demo/run judges them. */
#ifndef DEMO_H
#define DEMO_H

#include <err.h>
#include <stdio.h>
#include <tcim/tcim.h>

#define CHIP 0
#define CLASSIFIER_CORE 0
#define BYSTANDER_CORE 1

#define fact(name, format, ...) printf(name "=" format "\n", __VA_ARGS__)

static inline void must(enum tcim_status status)
{
	if (status != TCIM_OK)
		errx(1, "%s: %s", tcim_status_name(status), tcim_last_error());
}

/* Forks the second process, which then waits for two steps. */
void bystander_fork(void);
/* At the first it queues its jobs; at the second it reports how many have ended. */
void bystander_step(void);
/* Waits until it has checked all their results. */
void bystander_wait(void);

#endif
