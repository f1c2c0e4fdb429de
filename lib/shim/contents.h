/* SPDX-License-Identifier: MIT */
/*
 * Whether what a buffer holds may be used. It may not if it is the output of a run
 * that failed, or if it stayed with the parent at a fork. What a reset destroyed is
 * the driver's to know.
 */
#ifndef TCIM_SHIM_CONTENTS_H
#define TCIM_SHIM_CONTENTS_H

#include <tcim/buffer.h>

#include "run.h"

struct contents {
	atomic_bool written; /* it may hold more than zeros */
	atomic_bool left_behind; /* by a fork */
	/* The latest run that changed it, and the latest that read it unchanged since a sync. */
	_Atomic uint64_t changed_by;
	_Atomic uint64_t needed_by;

	pthread_mutex_t lock; /* protects the rest, and is taken last */
	_Atomic(struct run *) writer; /* the latest run whose output it is */
	uint64_t output_size; /* that output's bytes, from the buffer's start */
	/*
	 * Runs that failed together may read a buffer first and write it later. It
	 * then still holds the input that is needed to repeat them.
	 */
	bool still_input;
	bool marked; /* a host buffer has been filled to show that @writer failed */
	uint64_t seen_failure; /* the number of the first of those runs */
};

/* The first @size bytes are to be the output of @run, or of none if it is NULL. */
void contents_expect(struct tcim_buffer *buffer, struct run *run,
		     uint64_t size);

/* @run, which has been queued, will change the buffer without its being an output. */
void contents_will_change(struct tcim_buffer *buffer, struct run *run);

/* The caller has written these bytes. */
void contents_written(struct tcim_buffer *buffer, uint64_t offset,
		      uint64_t size);

/* Whether the caller may read from @offset on. */
enum tcim_status contents_check_read(struct tcim_buffer *buffer,
				     uint64_t offset);

/* Whether a run may read the buffer, which @name stands for in a message. */
enum tcim_status contents_check_input(struct tcim_buffer *buffer,
				      const char *name);

/*
 * @run, which had this @access to the buffer, is ending. @failure is 0 if it
 * succeeded, or else the number of the first run that failed with it.
 */
void contents_settle(struct tcim_buffer *buffer, const struct run *run,
		     uint32_t access, uint64_t failure);

/*
 * @run has had this @access to the buffer. Returns whether it overwrote what the runs
 * after number @synced started from, so that repeating those would not be the same.
 */
bool contents_overwritten(struct tcim_buffer *buffer, const struct run *run,
			  uint32_t access, uint64_t synced);

/* In a forked child. @kept means that it has the bytes. */
void contents_inherit(struct tcim_buffer *buffer, bool kept);

#endif
