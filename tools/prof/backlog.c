// SPDX-License-Identifier: MIT
/*
 * Making text of an event costs more than all else in recording, and would slow
 * the program that is being timed. So events wait in a file until it pauses or ends.
 */
#include <fcntl.h>
#include <unistd.h>

#include "record.h"

#define BATCH 512

struct entry {
	enum { ENTRY_NOTE, ENTRY_EVENT, ENTRY_SAMPLE } type;
	struct chip *chip;
	union {
		struct note note;
		struct drm_m50_event event;
		int64_t time;
	};
};

static struct entry latest[BATCH];
static size_t num_latest;
static off_t written, shown;
static int fd = -1;

/* Beside the trace, since /tmp may be memory. */
void backlog_open(const char *folder)
{
	char *path;

	if (asprintf(&path, "%s/.backlog-XXXXXX", folder) < 0)
		must(NULL);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0 || unlink(path))
		err(EXIT_FAILURE, "cannot create %s", path);
	free(path);
}

static void show(struct entry *entries, size_t count)
{
	for (struct entry *entry = entries; count--; entry++) {
		if (entry->type == ENTRY_NOTE)
			show_note(&entry->note);
		else if (entry->type == ENTRY_EVENT)
			show_event(entry->chip, &entry->event);
		else
			counters_show_traffic(entry->chip, entry->time);
	}
}

static struct entry *add(void)
{
	if (num_latest == BATCH) {
		if (pwrite(fd, latest, sizeof(latest), written) !=
		    sizeof(latest))
			errx(EXIT_FAILURE, "no room for the trace's events");
		written += sizeof(latest);
		num_latest = 0;
	}
	return &latest[num_latest++];
}

/* A thread's lane is made at once, while its process can still be asked for its name. */
void backlog_add_note(const struct note *note)
{
	if (note->type == NOTE_CALL || note->type == NOTE_RANGE)
		thread_lane(note->pid, note->tid);
	*add() = (struct entry){ .type = ENTRY_NOTE, .note = *note };
}

void backlog_add_event(struct chip *chip, const struct drm_m50_event *event)
{
	if (event->pid && event->tid)
		thread_lane(event->pid, event->tid);
	*add() = (struct entry){ ENTRY_EVENT, chip, .event = *event };
}

void backlog_add_sample(struct chip *chip, int64_t time)
{
	*add() = (struct entry){ ENTRY_SAMPLE, chip, .time = time };
}

bool backlog_show_some(void)
{
	static struct entry stored[BATCH];

	if (shown == written) {
		show(latest, num_latest);
		num_latest = 0;
		shown = written = 0;
		return false;
	}
	if (pread(fd, stored, sizeof(stored), shown) != sizeof(stored))
		err(EXIT_FAILURE, "cannot read the trace's events back");
	shown += sizeof(stored);
	show(stored, BATCH);
	return true;
}
