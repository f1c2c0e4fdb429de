/* SPDX-License-Identifier: MIT */
/* What the library tells tcim-prof, through the shared file that NOTE_RING names. */
#ifndef TCIM_NOTE_H
#define TCIM_NOTE_H

#include <stdatomic.h>
#include <stdint.h>

/* A change to these structures needs a new name here. */
#define NOTE_RING "TCIM_PROF_RING_1"
#define NOTE_SLOTS 8192

enum note_type { NOTE_CALL, NOTE_RANGE, NOTE_STEP, NOTE_KERNEL };

struct note {
	uint32_t type;
	uint32_t pid;
	uint32_t tid;
	uint32_t unused;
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

/*
 * Any thread of any process takes a number from @head, fills that slot, and then sets
 * its @filled to the number plus one. The recorder alone moves @tail. Numbers wrap.
 */
struct note_ring {
	atomic_uint head;
	atomic_uint tail;
	atomic_uint lost; /* for want of a slot, since the recorder last looked */
	uint32_t unused;
	struct note_slot {
		atomic_uint filled;
		uint32_t unused;
		struct note note;
	} slots[NOTE_SLOTS];
};

#endif
