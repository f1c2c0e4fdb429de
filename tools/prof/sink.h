/* SPDX-License-Identifier: MIT */
/* A trace file that survives a full disk. */
#ifndef PROF_SINK_H
#define PROF_SINK_H

#include "prof.h"

#define MAX_EVENT_SIZE 4096

struct sink {
	char *path;
	int fd;
	off_t size; /* of the events in the file */
	char *waiting; /* text that is yet to be written */
	size_t used; /* bytes of @waiting */
	uint64_t count; /* events in @waiting */
	int error; /* of the last write, or 0 */
	uint64_t lost; /* events */
	int cause; /* the errno behind the first loss */
};

/* If set, is asked to free some of a full disk, and returns whether it did. */
extern bool (*sink_make_room)(void);

/* Ends the program if @path cannot be created. */
void sink_open(struct sink *sink, char *path);
/* While the file cannot grow, only @essential events are kept for later. */
void sink_add(struct sink *sink, const char *event, bool essential);
/* Returns whether nothing is left waiting. */
bool sink_flush(struct sink *sink);
/* Gives up what cannot be written. Only the next two calls may follow. */
void sink_begin_closing(struct sink *sink);
/* Uses the room that was held back, as long as that lasts. */
void sink_add_last(struct sink *sink, const char *event);
/* Returns 0 or an errno. */
int sink_close(struct sink *sink);

#endif
