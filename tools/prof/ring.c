// SPDX-License-Identifier: MIT
/* The recorder's end of the ring through which the library sends its events. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record.h"

/* A slot that stays unfilled this long was taken by a program that died. */
#define PATIENCE_NS 500000000

static struct prof_ring *ring;
static uint64_t lost;

/* Under a /proc of another PID namespace, getpid() would name another process. */
static bool publish(int fd)
{
	char pid[32] = "";

	return readlink("/proc/self", pid, sizeof(pid) - 1) > 0 &&
	       !setenv(PROF_RING, format("/proc/%s/fd/%d", pid, fd).text, 1);
}

void ring_start(void)
{
	int fd = memfd_create("tcim-prof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *map = MAP_FAILED;

	/* An outer recorder's ring is not for this command. */
	unsetenv(PROF_RING);
	if (fd >= 0 && !ftruncate(fd, sizeof(*ring)) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW))
		map = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_POPULATE, fd, 0);
	if (map == MAP_FAILED)
		writer_warn(
			"library calls are not recorded: cannot make %zu KiB of shared memory: %m",
			sizeof(*ring) / 1024);
	else if (!publish(fd))
		writer_warn(
			"library calls are not recorded: cannot read /proc/self: %m");
	else
		ring = map;
}

bool ring_drain(int64_t now)
{
	static int64_t waits_since;
	unsigned int tail, count;
	bool any = false;

	if (!ring)
		return false;
	tail = ring->tail;
	count = ring->head - tail;
	for (count = MIN(count, PROF_SLOTS); count; count--, tail++) {
		const struct prof_slot *slot = &ring->slots[tail % PROF_SLOTS];

		if (slot->filled == tail + 1) {
			backlog_add_host_event(&slot->event);
		} else {
			waits_since = waits_since ?: now;
			if (now != FOR_GOOD && now - waits_since < PATIENCE_NS)
				break;
			lost++;
		}
		waits_since = 0;
		any = true;
	}
	ring->tail = tail;
	lost += atomic_exchange(&ring->lost, 0);
	return any;
}

uint64_t ring_lost(void)
{
	return lost;
}
