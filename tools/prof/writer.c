// SPDX-License-Identifier: MIT
/*
 * Slices, arrows and counters as Chrome trace events. A trace can outgrow memory,
 * so each event is printed as it comes, and only its strings go through json-c.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "record.h"
#include "sink.h"

/* Lanes that are not threads have ids above those of any process. */
#define MACHINE_PID 9000000
#define CHIP_IDS 10000000
#define TRACE_VERSION 1
#define FIRST_NS 1000
#define MAX_NAME 240
#define MAX_WARNINGS 8
#define US "%" PRId64 ".%03d"
#define US_OF(ns) (ns) / 1000, (int)((ns) % 1000)

struct output {
	struct sink sink;
	int chip; /* HOST for the file with all of them */
};

static struct output outputs[1 + MAX_CHIPS];
static int num_outputs;
static int64_t origin;
static struct line warnings[MAX_WARNINGS];
static int num_warnings;
/* While a file is being closed, all events go to it alone. */
static struct sink *closing;

PRINTF(2) static void emit(int chip, const char *fmt, ...)
{
	static const char metadata_start[] = "{\"ph\":\"M\"";
	char event[MAX_EVENT_SIZE];
	bool is_metadata;
	va_list args;

	va_start(args, fmt);
	vsnprintf(event, sizeof(event), fmt, args);
	va_end(args);
	if (closing) {
		sink_add_last(closing, event);
		return;
	}
	/* Without its name, a lane's later slices would be misread. */
	is_metadata = !strncmp(event, metadata_start, strlen(metadata_start));
	for (struct output *out = outputs; out < outputs + num_outputs; out++)
		if (chip == HOST || out->chip == HOST || out->chip == chip)
			sink_add(&out->sink, event, is_metadata);
}

/* A name as a JSON string, cut so that it fits in a line even if all of it is escaped. */
static const char *name_in_quotes(const char *name)
{
	struct line line = format("%.*s", MAX_NAME, name);

	return quoted(make_printable(line.text));
}

/* Work that began before the recording is cut to its start. */
static int64_t since_origin(int64_t time)
{
	return MAX(time, origin) - origin + FIRST_NS;
}

static uint32_t pid_of(int chip)
{
	return chip == HOST ? MACHINE_PID : (chip + 1) * CHIP_IDS;
}

static void metadata(struct lane lane, const char *what, const char *args)
{
	emit(lane.chip,
	     "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"args\":{%s}}",
	     what, lane.pid, lane.tid, args);
}

static void name_process(int chip, uint32_t pid, const char *name)
{
	struct lane lane = { .chip = chip, .pid = pid, .tid = pid };

	metadata(lane, "process_name",
		 format("\"name\":%s", name_in_quotes(name)).text);
	/* A bare array has no header. Viewers ignore a further argument here. */
	metadata(lane, "process_labels",
		 format("\"labels\":\"%s\",\"version\":%d",
			chip == HOST ? "CPU" : "NPU", TRACE_VERSION)
			 .text);
	metadata(lane, "process_sort_index",
		 format("\"sort_index\":%d", chip + 1).text);
}

static void name_lane(struct lane lane, const char *name, uint32_t place)
{
	metadata(lane, "thread_name", format("\"name\":\"%s\"", name).text);
	metadata(lane, "thread_sort_index",
		 format("\"sort_index\":%u", place).text);
}

/* May forget, to stay small. A lane is then named twice, which does no harm. */
static bool is_new(uint32_t pid, uint32_t tid)
{
	static uint64_t seen[16381];
	uint64_t key = ((uint64_t)pid << 32 | tid) + 1;
	uint64_t *slot = &seen[key % ARRAY_SIZE(seen)];
	bool fresh = *slot != key;

	*slot = key;
	return fresh;
}

struct lane chip_lane(int chip, uint64_t number, const char *name)
{
	uint32_t place = number % CHIP_IDS;
	struct lane lane = { chip, pid_of(chip), pid_of(chip) + place };

	if (is_new(lane.pid, lane.tid))
		name_lane(lane, name, place);
	return lane;
}

static struct line process_name(uint32_t pid)
{
	FILE *file = fopen(format("/proc/%u/comm", pid).text, "re");
	char name[32] = "";

	if (file) {
		if (fgets(name, sizeof(name), file))
			name[strcspn(name, "\n")] = '\0';
		fclose(file);
	}
	return format("%s (%u)", *name ? name : "Process", pid);
}

struct lane thread_lane(uint32_t pid, uint32_t tid)
{
	struct lane lane = { HOST, pid, tid };

	if (!is_new(pid, tid))
		return lane;
	if (is_new(pid, UINT32_MAX))
		name_process(HOST, pid, process_name(pid).text);
	name_lane(lane, format("Thread %u", tid).text, tid);
	return lane;
}

void write_chip(const struct chip *chip)
{
	name_process(
		chip->index, pid_of(chip->index),
		format("Chip %d (%s)", chip->index, chip->location.bdf).text);
}

void write_slice(struct lane lane, enum kind kind, const char *name,
		 int64_t start, int64_t end, const char *args)
{
	int64_t time = since_origin(start);
	int64_t duration = MAX(since_origin(end) - time, 0);

	emit(lane.chip,
	     "{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,"
	     "\"ts\":" US ",\"dur\":" US ",\"args\":{%s}}",
	     name_in_quotes(name), kind_names[kind], lane.pid, lane.tid,
	     US_OF(time), US_OF(duration), args);
}

static void write_flow(struct lane lane, const char *phase, uint64_t id,
		       int64_t time)
{
	emit(lane.chip,
	     "{\"ph\":%s,\"name\":\"HostToDevice\",\"cat\":\"HostToDevice\","
	     "\"id\":%" PRIu64 ",\"pid\":%u,\"tid\":%u,\"ts\":" US "}",
	     phase, id, lane.pid, lane.tid, US_OF(since_origin(time)));
}

void write_arrow(struct lane from, const char *name, int64_t start,
		 struct lane to, int64_t end)
{
	static uint64_t id;

	if (start < origin)
		return;
	from.chip = to.chip;
	write_slice(from, KIND_MARK, name, start, start + 1, "");
	write_flow(from, "\"s\"", ++id, start);
	write_flow(to, "\"f\",\"bp\":\"e\"", id, end);
}

void write_counter(int chip, const char *name, int64_t time, const char *args)
{
	static bool named;

	if (chip == HOST && !named) {
		name_process(HOST, MACHINE_PID, "Host");
		named = true;
	}
	emit(chip,
	     "{\"ph\":\"C\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":" US
	     ",\"args\":{%s}}",
	     name, pid_of(chip), pid_of(chip), US_OF(since_origin(time)), args);
}

/* Makes the folders on the way. The caller frees the path. */
static char *make_path(const char *folder, const char *name)
{
	char *path;

	if (asprintf(&path, "%s/%s", folder, name) < 0)
		must(NULL);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path, 0777) && errno != EEXIST)
			err(EXIT_FAILURE, "cannot create %s", path);
		*slash = '/';
	}
	return path;
}

static void add_output(const char *folder, const char *name, int chip)
{
	struct output *out = &outputs[num_outputs++];

	out->chip = chip;
	sink_open(&out->sink, make_path(folder, name));
}

void writer_open(const char *folder, int64_t time)
{
	origin = time;
	add_output(folder, "trace_view.json", HOST);
}

void writer_add_rank(const char *folder, int chip)
{
	struct line rank = format("chip%d_ascend_pt", chip);
	char *path = make_path(
		folder,
		format("%s/profiler_info_%d.json", rank.text, chip).text);
	FILE *info = file_create(path);

	fprintf(info, "{\"rank_id\": %d}\n", chip);
	if (fclose(info))
		writer_warn("cannot write %s: %m", path);
	free(path);
	add_output(folder,
		   format("%s/ASCEND_PROFILER_OUTPUT/trace_view.json",
			  rank.text)
			   .text,
		   chip);
}

bool writer_flush(void)
{
	bool all = true;

	for (int i = 0; i < num_outputs; i++)
		all &= sink_flush(&outputs[i].sink);
	return all;
}

void writer_warn(const char *fmt, ...)
{
	struct line line;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line.text, sizeof(line.text), fmt, args);
	va_end(args);
	warnx("%s", make_printable(line.text));
	if (num_warnings < MAX_WARNINGS)
		warnings[num_warnings++] = line;
}

static void write_warning(const char *text)
{
	emit(HOST,
	     "{\"ph\":\"M\",\"name\":\"" RECORDING_WARNING
	     "\",\"pid\":%u,\"tid\":%u,\"args\":{\"text\":%s}}",
	     MACHINE_PID, MACHINE_PID, quoted(text));
}

void write_lost(int64_t time, uint64_t lost)
{
	write_counter(HOST, LOST_EVENTS, time,
		      format("\"count\":%" PRIu64, lost).text);
}

static bool close_output(struct sink *sink, int64_t time, uint64_t lost)
{
	int error;

	closing = sink;
	if (sink->lost) {
		const char *cause = strerror(sink->cause);

		warnx("cannot write all of %s: %s", sink->path, cause);
		write_lost(time, lost + sink->lost);
		write_warning(
			format("cannot write all of the trace: %s", cause).text);
	} else if (lost) {
		write_lost(time, lost);
	}
	for (int i = 0; i < num_warnings; i++)
		write_warning(warnings[i].text);
	closing = NULL;

	error = sink_close(sink);
	if (error)
		warnx("cannot finish %s: %s", sink->path, strerror(error));
	free(sink->path);
	return !error && !sink->lost;
}

bool writer_close(int64_t time, uint64_t lost)
{
	bool whole = true;

	for (int i = 0; i < num_outputs; i++) {
		sink_begin_closing(&outputs[i].sink);
		whole &= close_output(&outputs[i].sink, time, lost);
	}
	lost += outputs[0].sink.lost;
	if (lost)
		warnx("%" PRIu64 " events were lost", lost);
	num_outputs = 0;
	return whole;
}
