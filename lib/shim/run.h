/* SPDX-License-Identifier: MIT */
/*
 * A run is one request to execute a job. Its outcome is stored in the run and nowhere
 * else; whatever depends on it holds a reference.
 */
#ifndef TCIM_SHIM_RUN_H
#define TCIM_SHIM_RUN_H

#include <sys/queue.h>

#include "device.h"

struct job;

struct run {
	atomic_uint refs;
	unsigned int fork_depth; /* of the process that made it */
	uint64_t number; /* rises through the process; 0 until it is submitted */

	/* Where the driver has it. A rerun gets a new @seqno. */
	struct tcim_device *device;
	_Atomic uint32_t stream_id;
	_Atomic uint64_t seqno;

	/* Until it has ended, under its stream's lock. */
	STAILQ_ENTRY(run) link;
	struct job *job;
	void *linked; /* from malloc(), for the job's submit and wait operations */
	unsigned int reruns;
	int err; /* the driver's verdict */
	const struct tcim_device *culprit; /* the chip that gave it */
	struct reach reach;
	bool undone; /* it failed, and its snapshots have been put back */

	/* The outcome, which is fixed once @ended is set. */
	atomic_bool ended;
	enum tcim_status status;
	char *cause;
	char *damaged; /* the buffers that it may have left half updated */
	bool after_update; /* an unsynced run before it updated some in place */
	atomic_bool followed; /* later runs were cancelled because of it */
};

/* Returns NULL if the host has no memory. */
struct run *run_create(struct tcim_device *device);
struct run *run_get(struct run *run);
void run_put(struct run *run);

/* Makes @slot hold @run, which may be NULL, in a way that is safe at a fork. */
void run_replace(_Atomic(struct run *) *slot, struct run *run);

/* Gives @run its place behind all that were numbered before. */
void run_number(struct run *run);
uint64_t run_newest(void);

/* A failure keeps a copy of @cause, as another thread may report it. */
void run_end(struct run *run, enum tcim_status status, const char *cause);

/* TCIM_OK also while it is under way. These two need no lock. */
enum tcim_status run_status(const struct run *run);

/*
 * As run_status(), and sets the message: the cause, and what is safe to do next.
 * @earlier means that the caller asked about a later run.
 */
enum tcim_status run_report(const struct run *run, bool earlier);

#endif
