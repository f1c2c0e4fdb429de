// SPDX-License-Identifier: MIT
/* Chrome trace JSON, as a bare array, which viewers open even if it has no end. */
#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "record.h"

/* Lanes that are not threads have ids above those of any process. */
#define MACHINE_PID 9000000
#define CHIP_IDS 10000000
#define TRACE_VERSION 1
#define FIRST_NS 1000
#define US "%" PRId64 ".%03d"
#define US_OF(ns) (ns) / 1000, (int)((ns) % 1000)

struct output {
	FILE *file;
	char *path;
	int chip; /* HOST for the file with all of them */
	bool begun;
};

static struct output outputs[1 + MAX_CHIPS];
static int num_outputs;
static int64_t origin;

PRINTF(2) static void emit(int chip, const char *fmt, ...)
{
	for (int i = 0; i < num_outputs; i++) {
		struct output *out = &outputs[i];
		va_list args;

		if (chip != HOST && out->chip != HOST && out->chip != chip)
			continue;
		fputs(out->begun ? ",\n" : "[\n", out->file);
		out->begun = true;
		va_start(args, fmt);
		vfprintf(out->file, fmt, args);
		va_end(args);
	}
}

static struct line escaped(const char *name)
{
	struct line line;
	char *to = line.text;

	for (; *name && to < line.text + sizeof(line.text) - 2; name++) {
		if (*name == '"' || *name == '\\')
			*to++ = '\\';
		*to++ = *name;
	}
	*to = '\0';
	make_printable(line.text);
	return line;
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
		 format("\"name\":\"%s\"", escaped(name).text).text);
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
	     "{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,"
	     "\"ts\":" US ",\"dur\":" US ",\"args\":{%s}}",
	     escaped(name).text, kind_names[kind], lane.pid, lane.tid,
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
	char *path = make_path(folder, name);

	outputs[num_outputs++] = (struct output){ .file = file_create(path),
						  .path = path,
						  .chip = chip };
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
	file_finish(info, path);
	free(path);
	add_output(folder,
		   format("%s/ASCEND_PROFILER_OUTPUT/trace_view.json",
			  rank.text)
			   .text,
		   chip);
}

void writer_flush(void)
{
	for (int i = 0; i < num_outputs; i++)
		fflush(outputs[i].file);
}

void writer_close(void)
{
	for (int i = 0; i < num_outputs; i++) {
		fputs(outputs[i].begun ? "\n]\n" : "[]\n", outputs[i].file);
		file_finish(outputs[i].file, outputs[i].path);
		free(outputs[i].path);
	}
	num_outputs = 0;
}
