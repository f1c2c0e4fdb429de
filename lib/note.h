/* SPDX-License-Identifier: MIT */
/* What the library tells tcim-prof, through the FIFO that NOTE_FIFO names. */
#ifndef TCIM_NOTE_H
#define TCIM_NOTE_H

#include <stdint.h>

/* A change to struct note needs a new name here. */
#define NOTE_FIFO "TCIM_PROF_FIFO_1"

enum note_type { NOTE_CALL, NOTE_RANGE, NOTE_STEP, NOTE_KERNEL, NOTE_EXIT };

/* Each is one write, which a pipe takes whole or not at all. */
struct note {
	uint32_t type;
	uint32_t pid;
	uint32_t tid;
	uint32_t lost; /* by this process, since its last note */
	int64_t start_ns; /* CLOCK_MONOTONIC */
	int64_t end_ns;
	char name[64];

	/* For NOTE_KERNEL. A kernel is known by the address of its parameters. */
	uint64_t address;
	uint64_t next_address;
	uint64_t link_bytes;
	uint32_t device;
	uint32_t link; /* an enum note_link */
};

enum note_link { NOTE_NO_LINK, NOTE_SENDS, NOTE_RECEIVES };

#endif
