// SPDX-License-Identifier: MIT
/*
 * A trace file that survives a full disk. It is a bare JSON array, which viewers open
 * even if it has no end. The file only ever grows by whole events, and spaces after
 * them hold the room for the last few, which say what was lost.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sink.h"

#define FLUSH_SIZE 16384
#define RESERVE 8192
/* How much may wait in memory for room on the disk. */
#define MAX_WAITING (1 << 20)

bool (*sink_make_room)(void);

void sink_open(struct sink *sink, char *path)
{
	*sink = (struct sink){
		.path = path,
		.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			   0666),
		.waiting = must(malloc(MAX_WAITING + RESERVE)),
	};
	if (sink->fd < 0)
		die("cannot create %s: %m", path);
}

static void add_waiting(struct sink *sink, const char *text)
{
	size_t size = strlen(text);

	memcpy(sink->waiting + sink->used, text, size);
	sink->used += size;
}

/* After a failure, the file is as before. A pipe cannot seek, and has no need to. */
static bool write_waiting(struct sink *sink, size_t reserve)
{
	memset(sink->waiting + sink->used, ' ', RESERVE);
	sink->error = write_all(sink->fd, sink->waiting, sink->used + reserve);
	if (sink->error) {
		lseek(sink->fd, sink->size, SEEK_SET);
		write_all(sink->fd, sink->waiting + sink->used, RESERVE);
		shorten(sink->fd, sink->size + RESERVE);
	} else {
		sink->size += sink->used;
		sink->used = 0;
		sink->count = 0;
	}
	lseek(sink->fd, sink->size, SEEK_SET);
	return !sink->error;
}

bool sink_flush(struct sink *sink)
{
	while (sink->used && !write_waiting(sink, RESERVE))
		if ((sink->error != ENOSPC && sink->error != EDQUOT) ||
		    !sink_make_room || !sink_make_room())
			return false;
	return true;
}

static void put(struct sink *sink, const char *event)
{
	add_waiting(sink, sink->size || sink->used ? ",\n" : "[\n");
	add_waiting(sink, event);
}

static void note_loss(struct sink *sink, uint64_t events)
{
	sink->lost += events;
	sink->cause = sink->cause ?: sink->error;
}

void sink_add(struct sink *sink, const char *event, bool essential)
{
	if (sink->error &&
	    (!essential || sink->used + MAX_EVENT_SIZE + 2 > MAX_WAITING)) {
		note_loss(sink, 1);
		return;
	}
	put(sink, event);
	sink->count++;
	if (!sink->error && sink->used >= FLUSH_SIZE)
		sink_flush(sink);
}

void sink_begin_closing(struct sink *sink)
{
	if (sink_flush(sink))
		return;
	note_loss(sink, sink->count);
	sink->used = 0;
}

void sink_add_last(struct sink *sink, const char *event)
{
	if (sink->used + strlen(event) + sizeof(",\n\n]\n") <= RESERVE)
		put(sink, event);
}

int sink_close(struct sink *sink)
{
	int error;

	add_waiting(sink, sink->size || sink->used ? "\n]\n" : "[]\n");
	write_waiting(sink, 0);
	error = sink->error;
	shorten(sink->fd, sink->size);
	if (close(sink->fd))
		error = error ?: errno;
	free(sink->waiting);
	return error;
}
