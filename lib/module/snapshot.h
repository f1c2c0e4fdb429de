/* SPDX-License-Identifier: MIT */
/*
 * Putting small state back after a failed run. The job itself copies that state to the
 * host before its kernels, and a stream stops at its first error. So what is on the host
 * then is what the failed run began with.
 */
#ifndef TCIM_MODULE_SNAPSHOT_H
#define TCIM_MODULE_SNAPSHOT_H

#include "module.h"

/* The bytes of state that one run copies. Over one PCIe lane, that takes about 0.3 ms. */
#define MAX_SNAPSHOTS_SIZE (256U << 10)

/* Fills in the first @copies out of a module's job, and makes the @host buffer if any. */
enum tcim_status snapshot_plan(const struct tcim_module *module,
			       struct tcim_copy *copies, uint32_t *count,
			       struct tcim_buffer **host);

/* Sets job_buffer.has_snapshot. */
void snapshot_mark(struct job *job);

/* For job_ops.undo(). */
bool snapshot_undo(struct run *run);

#endif
