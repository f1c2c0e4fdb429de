// SPDX-License-Identifier: MIT
/*
 * Making text of an event costs more than all else in recording, and would slow
 * the program that is being timed. So events wait in a file until it pauses or ends.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "record.h"

#define BATCH 512

struct entry {
	enum { ENTRY_HOST_EVENT, ENTRY_EVENT, ENTRY_HANG, ENTRY_SAMPLE } type;
	struct chip *chip;
	union {
		struct prof_event host;
		struct {
			struct drm_m50_event event;
			json_object *names;
		};
		int64_t time;
	};
};

static struct entry latest[BATCH];
static size_t num_latest;
static off_t written, shown;
static uint64_t lost;
static int fd = -1;

/* Beside the trace, since /tmp may be memory. */
void backlog_open(const char *folder)
{
	fd = file_create_scratch(folder);
}

static void lose_batch(int error)
{
	if (!lost)
		writer_warn("cannot keep all events on the disk: %s",
			    strerror(error));
	lost += BATCH;
}

uint64_t backlog_lost(void)
{
	return lost;
}

bool backlog_make_room(void)
{
	if (shown == written)
		return false;
	written -= sizeof(latest);
	shorten(fd, written);
	lose_batch(ENOSPC);
	return true;
}

static void show(struct entry *entries, size_t count)
{
	for (struct entry *entry = entries; count--; entry++) {
		if (entry->type == ENTRY_HOST_EVENT)
			show_host_event(&entry->host);
		else if (entry->type == ENTRY_EVENT)
			show_event(entry->chip, &entry->event);
		else if (entry->type == ENTRY_HANG)
			show_hang(entry->chip, &entry->event, entry->names);
		else
			counters_show_traffic(entry->chip, entry->time);
	}
}

static void store_latest(void)
{
	int error;

	lseek(fd, written, SEEK_SET);
	error = write_all(fd, latest, sizeof(latest));
	if (error) {
		shorten(fd, written);
		lose_batch(error);
	} else {
		written += sizeof(latest);
	}
	num_latest = 0;
}

static struct entry *new_entry(void)
{
	if (num_latest == BATCH)
		store_latest();
	return &latest[num_latest++];
}

/* A thread's lane is made at once, while its process can still be asked for its name. */
void backlog_add_host_event(const struct prof_event *host)
{
	if (host->type == PROF_EVENT_CALL || host->type == PROF_EVENT_RANGE)
		thread_lane(host->pid, host->tid);
	*new_entry() =
		(struct entry){ .type = ENTRY_HOST_EVENT, .host = *host };
}

void backlog_add_event(struct chip *chip, const struct drm_m50_event *event)
{
	if (event->pid && event->tid)
		thread_lane(event->pid, event->tid);
	*new_entry() = (struct entry){ ENTRY_EVENT, chip, .event = *event };
}

void backlog_add_hang(struct chip *chip, const struct drm_m50_event *event,
		      json_object *names)
{
	*new_entry() = (struct entry){ ENTRY_HANG, chip, .event = *event,
				       .names = names };
}

void backlog_add_sample(struct chip *chip, int64_t time)
{
	*new_entry() = (struct entry){ ENTRY_SAMPLE, chip, .time = time };
}

bool backlog_show_some(void)
{
	static struct entry stored[BATCH];
	bool whole;

	if (shown == written) {
		if (written)
			shorten(fd, 0);
		shown = written = 0;
		show(latest, num_latest);
		num_latest = 0;
		return false;
	}
	whole = pread(fd, stored, sizeof(stored), shown) == sizeof(stored);
	shown += sizeof(stored);
	/* The trace may need the room. Not every file system can give it back. */
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, shown);
	if (whole)
		show(stored, BATCH);
	else
		lose_batch(EIO);
	return true;
}
