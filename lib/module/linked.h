/* SPDX-License-Identifier: MIT */
/*
 * Linked jobs: runs that span chips. Stages that links join are one submission. Across
 * a hop through the host, the next stage waits for the syncobj of the one before. So a
 * whole run is queued at once, and the library need not be there to move it.
 */
#ifndef TCIM_MODULE_LINKED_H
#define TCIM_MODULE_LINKED_H

#include "../shim/stream.h"

/* The submit and wait operations of struct job_ops. */
enum tcim_status linked_submit(struct run *run, struct tcim_stream *stream);
int linked_wait(struct run *run, int64_t deadline_ns);

#endif
