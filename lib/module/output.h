/* SPDX-License-Identifier: MIT */
/*
 * Buffers that are a module's outputs. One has no value if the run that was to write
 * it failed, and may then be neither read nor used as an input.
 */
#ifndef TCIM_MODULE_OUTPUT_H
#define TCIM_MODULE_OUTPUT_H

#include "../shim/job.h"

/* Follows what happens to @buffer from now on, for as long as it exists. */
enum tcim_status output_guard(struct tcim_buffer *buffer);

/* Its first @size bytes are to be the output of @run, or of none if that is NULL. */
void output_expect(struct tcim_buffer *buffer, struct run *run, uint64_t size);

#endif
