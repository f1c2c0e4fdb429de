/* SPDX-License-Identifier: MIT */
/* What the library tells tcim-prof, through the shared file that PROF_RING names. */
#ifndef TCIM_PROF_RING_H
#define TCIM_PROF_RING_H

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A change to these structures needs a new name here. */
#define PROF_RING "TCIM_PROF_RING_1"
#define PROF_SLOTS 8192

enum prof_type {
	PROF_EVENT_CALL,
	PROF_EVENT_RANGE,
	PROF_EVENT_STEP,
	PROF_EVENT_KERNEL
};

struct prof_event {
	uint32_t type;
	uint32_t pid;
	uint32_t tid;
	uint32_t unused;
	int64_t start_ns; /* CLOCK_MONOTONIC */
	int64_t end_ns;
	char name[64];

	/* For PROF_EVENT_KERNEL. A kernel is known by the address of its parameters. */
	uint64_t address;
	uint64_t next_address;
	uint64_t link_bytes;
	uint32_t device;
	uint32_t link; /* an enum prof_link */
};

enum prof_link { PROF_NO_LINK, PROF_SENDS, PROF_RECEIVES };

/*
 * Any thread of any process takes a number from @head, fills that slot, and then sets
 * its @filled to the number plus one. The recorder alone moves @tail. Numbers wrap.
 */
struct prof_ring {
	atomic_uint head;
	atomic_uint tail;
	atomic_uint lost; /* for want of a slot, since the recorder last looked */
	uint32_t unused;
	struct prof_slot {
		atomic_uint filled;
		uint32_t unused;
		struct prof_event event;
	} slots[PROF_SLOTS];
};

/*
 * Events are on the driver's clock, which is this far behind the CLOCK_MONOTONIC of the
 * caller's time namespace. The file's first line is "monotonic SECONDS NANOSECONDS".
 */
static inline int64_t prof_clock_offset(void)
{
	int saved = errno;
	int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "", *at;
	int64_t offset = 0;

	if (fd >= 0) {
		if (read(fd, text, sizeof(text) - 1) > 0 &&
		    (at = strchr(text, ' '))) {
			offset = strtoll(at, &at, 10) * 1000000000;
			offset += strtoll(at, NULL, 10);
		}
		close(fd);
	}
	errno = saved;
	return offset;
}

#endif
