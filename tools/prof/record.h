/* SPDX-License-Identifier: MIT */
/* The recorder. Its memory does not grow with the number of events. */
#ifndef PROF_RECORD_H
#define PROF_RECORD_H

#include <m50_events.h>
#include <tcim/tcim.h>

#include "../../lib/prof/ring.h"
#include "prof.h"

#define MAX_CHIPS 64
#define CORES 2
#define HOST (-1)

/* Beside the cores, these have tasks that come in the order of their starts. */
enum { TRACK_RECOVERY = CORES, TRACK_TRAINING, TRACKS };

enum traffic { TO_CHIP, FROM_CHIP, LINK_SENT, LINK_RECEIVED, TRAFFICS };

struct chip {
	int index;
	struct tcim_location location;
	int fd; /* that records, or -1 */
	uint64_t lost;
	uint64_t bytes[TRAFFICS]; /* since @bytes_from */
	int64_t bytes_from;
	double busy_ns[CORES]; /* at the last sample */
	FILE *tasks[TRACKS]; /* kept for the analysis */
	int64_t tasks_end[TRACKS];
	struct drm_m50_event last_hang;
	bool has_tasks;
	/* The job whose kernels have been seen in a core's present run. */
	struct {
		uint64_t stream_key;
		uint64_t seqno;
	} detailed[CORES];
};

/* A chip's lanes, from the top. */
enum {
	LANE_RECOVERY = 1,
	LANE_TRAINING,
	LANE_CORE = 10, /* and its kernels and communication, for each core */
	LANE_DMA = 20,
	LANE_SYSDMA = 36,
	LANE_OVERLAP = 40,
	LANE_STEPS = 50,
	LANE_PREPARING,
	LANE_STREAM = 100,
};

struct lane {
	int chip; /* or HOST */
	uint32_t pid;
	uint32_t tid;
};

/* clock.c */
int64_t driver_now(void);

/* writer.c. Arguments are the inside of a JSON object. */
void writer_open(const char *folder, int64_t time);
/* Also writes the host's events and this chip's in Insight's layout. */
void writer_add_rank(const char *folder, int chip);
/* Returns false while a file cannot grow. */
bool writer_flush(void);
/* Says what the recording lacks, at once and in the trace. @fmt may have %m. */
PRINTF(1) void writer_warn(const char *fmt, ...);
void write_lost(int64_t time, uint64_t lost);
/* Adds its own losses to @lost and tells of them. Returns whether it wrote all. */
bool writer_close(int64_t time, uint64_t lost);
void write_chip(const struct chip *chip);
struct lane chip_lane(int chip, uint64_t number, const char *name);
struct lane thread_lane(uint32_t pid, uint32_t tid);
void write_slice(struct lane lane, enum kind kind, const char *name,
		 int64_t start, int64_t end, const char *args);
/* From a marker named @name on a thread, to the slice that starts at @end. */
void write_arrow(struct lane from, const char *name, int64_t start,
		 struct lane to, int64_t end);
void write_counter(int chip, const char *name, int64_t time, const char *args);

/* backlog.c. Entries are shown in the order in which they were added. */
void backlog_open(const char *folder);
void backlog_add_host_event(const struct prof_event *host);
void backlog_add_event(struct chip *chip, const struct drm_m50_event *event);
/* Takes over @names, which show_hang() gets. */
void backlog_add_hang(struct chip *chip, const struct drm_m50_event *event,
		      json_object *names);
void backlog_add_sample(struct chip *chip, int64_t time);
/* Returns whether there may be more. */
bool backlog_show_some(void);
/* Gives up the latest entries on the disk. Returns false if there is none. */
bool backlog_make_room(void);
uint64_t backlog_lost(void);

/* ring.c */
#define FOR_GOOD INT64_MAX /* as a time: wait for no event any longer */
void ring_start(void);
/* Adds to the backlog, and returns whether there was anything. */
bool ring_drain(int64_t now);
uint64_t ring_lost(void);

/* lanes.c */
void show_host_event(struct prof_event *host);
void show_event(struct chip *chip, const struct drm_m50_event *event);
/* A status of 0 means that it still stood still at the recording's end. */
void show_hang(struct chip *chip, const struct drm_m50_event *event,
	       json_object *names);

/* hangs.c. These add to the backlog. */
void hangs_take(struct chip *chip, const struct drm_m50_event *event);
void hangs_take_unfinished(struct chip *chip, bool everybodys);

/* analysis.c */
void analysis_open(const char *folder, struct chip *chips, int count);
void analysis_add_task(struct chip *chip, int track, enum activity activity,
		       int64_t start, int64_t end);
void analysis_add_step(int64_t time);
void analysis_write(struct chip *chip, int64_t end);

/* counters.c */
void counters_watch(uint32_t pid);
void counters_sample(struct chip *chips, int count, int64_t now);
/* The rates of the transfers that were shown since its last call. */
void counters_show_traffic(struct chip *chip, int64_t now);

/* tracepoints.c */
void tracepoints_start(bool kernels);
void tracepoints_drain(void (*take)(const char *bdf,
				    const struct drm_m50_event *event));
uint64_t tracepoints_lost(void);

#endif
