// SPDX-License-Identifier: MIT
/* Events for tcim-prof. A slow or dead recorder never holds up a call. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../shim/call.h"
#include "prof.h"

#define MAX_DEPTH 16

struct thread {
	uint32_t pid;
	uint32_t tid;
	int64_t clock_offset; /* of the process's time namespace */
	bool in_call;
	unsigned int depth;
	struct prof_event ranges[MAX_DEPTH];
};

static struct prof_ring *ring;
static _Thread_local struct thread self;

static void forked(void)
{
	self.pid = 0;
}

/* If the recorder is gone, the path may lead to any file. Its own has seals. */
static void map_ring(void)
{
	const char *path = secure_getenv(PROF_RING);
	int saved = errno, fd = -1;
	void *map = MAP_FAILED;
	struct stat st;

	if (path && !stat(path, &st) && S_ISREG(st.st_mode) &&
	    st.st_size == sizeof(*ring) && !pthread_atfork(NULL, NULL, forked))
		fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		int seals = fcntl(fd, F_GET_SEALS);

		if (seals > 0 && (seals & F_SEAL_SHRINK))
			map = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_POPULATE, fd, 0);
		close(fd);
	}
	ring = map == MAP_FAILED ? NULL : map;
	if (!ring)
		call_timer = NULL;
	errno = saved;
}

bool prof_recording(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_ring);
	return ring;
}

static int64_t event_time(void)
{
	if (!self.pid) {
		self.pid = getpid();
		self.tid = gettid();
		self.clock_offset = prof_clock_offset();
	}
	return monotonic_ns() - self.clock_offset;
}

static void send_event(struct prof_event *event)
{
	struct prof_slot *slot;
	unsigned int number;

	event->end_ns = event_time();
	event->pid = self.pid;
	event->tid = self.tid;

	do {
		/* Read in this order, the tail cannot be past the head. */
		unsigned int tail = ring->tail;

		number = ring->head;
		if (number - tail >= PROF_SLOTS) {
			ring->lost++;
			return;
		}
	} while (!atomic_compare_exchange_weak(&ring->head, &number,
					       number + 1));

	slot = &ring->slots[number % PROF_SLOTS];
	slot->event = *event;
	slot->filled = number + 1;
}

static void set_name(struct prof_event *event, const char *name)
{
	memcpy(event->name, name, strnlen(name, sizeof(event->name) - 1));
}

void prof_send(struct prof_event *event, const char *name)
{
	set_name(event, name);
	send_event(event);
}

/* Returns 0 also for a call that the library makes of itself. */
static int64_t begin_call(void)
{
	if (self.in_call || !prof_recording())
		return 0;
	self.in_call = true;
	return event_time();
}

static void end_call(const struct call *call)
{
	struct prof_event event = { .type = PROF_EVENT_CALL,
				    .start_ns = call->start_ns };

	self.in_call = false;
	prof_send(&event, call->name);
}

/* The first call looks for a recorder, and takes the timer away if there is none. */
__attribute__((constructor)) static void time_calls(void)
{
	static const struct call_timer timer = { begin_call, end_call };

	call_timer = &timer;
}

void tcim_prof_push(const char *name)
{
	struct prof_event *event;

	if (!prof_recording() || self.depth++ >= MAX_DEPTH)
		return;
	event = &self.ranges[self.depth - 1];
	*event = (struct prof_event){ .type = PROF_EVENT_RANGE,
				      .start_ns = event_time() };
	set_name(event, name);
}

void tcim_prof_pop(void)
{
	if (!self.depth)
		return;
	if (--self.depth < MAX_DEPTH)
		send_event(&self.ranges[self.depth]);
	else
		ring->lost++;
}

void tcim_prof_step(void)
{
	if (prof_recording())
		send_event(&(struct prof_event){ .type = PROF_EVENT_STEP });
}
