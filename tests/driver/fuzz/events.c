// SPDX-License-Identifier: MIT
/* Recordings, which start, are read and end while other threads cause events. */
#include <fcntl.h>
#include <poll.h>

#include "fuzz.h"

#define ROOM 64

void take_events(void)
{
	/* A recording makes every job interrupt, so some files go without. */
	if (file.records)
		CALL(EVENTS, events, .flags = below(2),
		     .events = { (uintptr_t)file.arena + below(MAX_SIZE),
				 below(ROOM),
				 sizeof(struct drm_m50_event) + 8 * below(3) });
}

static void check_events(int fd)
{
	struct drm_m50_event events[ROOM];
	struct drm_m50_events args = {
		.events = { (uintptr_t)events, ROOM, sizeof(events[0]) },
		.flags = below(2),
	};

	if (checked_ioctl(fd, DRM_IOCTL_M50_EVENTS, &args))
		return;
	CHECK_LE(args.count, ROOM);
	for (uint32_t i = 0; i < args.count; i++) {
		CHECK_LE(events[i].type, M50_EVENT_HANG);
		CHECK_LE(events[i].status, 0);
		CHECK_LE(events[i].start_ns, events[i].end_ns);
	}
	totals->events += args.count;
}

/* Events come through the ioctl only. The file never has anything to read. */
static void check_nothing_to_read(int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	char data[sizeof(struct drm_m50_event)];

	CHECK_SYS(fcntl(fd, F_SETFL, O_NONBLOCK));
	CHECK_EQ(TEMP_FAILURE_RETRY(poll(&readable, 1, 0)), 0);
	CHECK_EQ(TEMP_FAILURE_RETRY(read(fd, data, sizeof(data))), -1);
	CHECK_EQ(errno, EAGAIN);
}

/* On a file of its own, which is closed with events unread. */
void record_briefly(void)
{
	int fd = chip_open(file.chip);

	check_events(fd);
	submit();
	check_nothing_to_read(fd);
	check_events(fd);
	submit();
	CHECK_SYS(close(fd));
}
