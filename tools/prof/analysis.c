// SPDX-License-Identifier: MIT
/*
 * The overlap and step lanes. They need a chip's tasks by start, but events come by
 * end. One track's are in both orders, so each track's wait in a file, to be merged.
 */
#include "record.h"

struct task {
	int64_t start;
	int64_t end;
	int64_t activity;
};

/* The tracks' files, then that of the step marks. */
#define MARKS TRACKS

struct merge {
	FILE *files[TRACKS + 1]; /* NULL once read */
	struct task heads[TRACKS + 1];
};

static const struct {
	const char *name;
	unsigned int activities; /* a bit for each */
} rows[] = {
	{ "Computing", 1 << COMPUTING | 1 << BOTH },
	{ "Communication", 1 << COMMUNICATING | 1 << BOTH },
	{ "Communication(Not Overlapped)", 1 << COMMUNICATING },
	{ "Free", 1 << FREE },
	{ "Hung or resetting", 1 << STOPPED },
};

struct analysis {
	int chip;
	struct task stretches[ARRAY_SIZE(rows)]; /* that may yet grow */
	uint64_t step; /* 0 before the first mark */
	int64_t step_start;
	int64_t first_compute; /* in this step, or 0 */
	int64_t preparing_free; /* Free before that */
	struct overlap in_step;
};

static FILE *marks;

static FILE *open_tasks(const char *folder)
{
	return must(fdopen(file_create_scratch(folder), "w+"));
}

void analysis_open(const char *folder, struct chip *chips, int count)
{
	marks = open_tasks(folder);
	for (int i = 0; i < count; i++)
		for (int track = 0; track < TRACKS; track++)
			chips[i].tasks[track] = open_tasks(folder);
}

/* A failure stays with the file, for analysis_write() to find. */
static void spill(FILE *file, struct task task)
{
	if (!ferror(file))
		fwrite(&task, sizeof(task), 1, file);
}

/* Of a run that was wasted, the kernels that were seen to finish have been added already. */
void analysis_add_task(struct chip *chip, int track, enum activity activity,
		       int64_t start, int64_t end)
{
	if (activity == STOPPED)
		start = MAX(start, chip->tasks_end[track]);
	chip->has_tasks = true;
	chip->tasks_end[track] = end;
	spill(chip->tasks[track], (struct task){ start, end, activity });
}

void analysis_add_step(int64_t time)
{
	spill(marks, (struct task){ .start = time });
}

static void refill(struct merge *merge, int source)
{
	FILE *file = merge->files[source];

	if (file && !fread(&merge->heads[source], sizeof(struct task), 1, file))
		merge->files[source] = NULL;
}

/* Returns the source whose head is earliest, or -1. */
static int earliest(const struct merge *merge)
{
	int best = -1;

	for (int i = MARKS; i >= 0; i--)
		if (merge->files[i] &&
		    (best < 0 ||
		     merge->heads[i].start < merge->heads[best].start))
			best = i;
	return best;
}

static void end_stretch(const struct analysis *analysis, size_t row)
{
	const struct task *stretch = &analysis->stretches[row];

	if (stretch->end)
		write_slice(chip_lane(analysis->chip, LANE_OVERLAP + row,
				      rows[row].name),
			    KIND_ANALYSIS, rows[row].name, stretch->start,
			    stretch->end, "");
}

static void extend(void *context, int activity, int64_t start, int64_t end)
{
	struct analysis *analysis = context;

	for (size_t row = 0; row < ARRAY_SIZE(rows); row++) {
		if (!(rows[row].activities & 1U << activity))
			continue;
		if (analysis->stretches[row].end != start) {
			end_stretch(analysis, row);
			analysis->stretches[row].start = start;
		}
		analysis->stretches[row].end = end;
	}
}

static void write_step(const struct analysis *analysis, int64_t end)
{
	const int64_t *total = analysis->in_step.total;

	write_slice(
		chip_lane(analysis->chip, LANE_STEPS, "Steps"), KIND_ANALYSIS,
		format("Step %" PRIu64, analysis->step).text,
		analysis->step_start, end,
		format("\"computing_us\":%.3f,\"not_overlapped_us\":%.3f,"
		       "\"preparing_us\":%.3f,\"free_us\":%.3f,\"stopped_us\":%.3f",
		       (total[COMPUTING] + total[BOTH]) / 1e3,
		       total[COMMUNICATING] / 1e3,
		       analysis->preparing_free / 1e3,
		       (total[FREE] - analysis->preparing_free) / 1e3,
		       total[STOPPED] / 1e3)
			.text);
	if (analysis->first_compute > analysis->step_start)
		write_slice(chip_lane(analysis->chip, LANE_PREPARING,
				      "Preparing"),
			    KIND_ANALYSIS, "Preparing", analysis->step_start,
			    analysis->first_compute, "");
}

static void next_step(struct analysis *analysis, int64_t time)
{
	struct overlap *in_step = &analysis->in_step;

	overlap_advance(in_step, time);
	if (analysis->step++)
		write_step(analysis, in_step->now);
	memset(in_step->total, 0, sizeof(in_step->total));
	analysis->step_start = in_step->now;
	analysis->first_compute =
		in_step->until[COMPUTING] > in_step->now ? in_step->now : 0;
	analysis->preparing_free = 0;
}

static void add_to_step(struct analysis *analysis, const struct task *task)
{
	overlap_add(&analysis->in_step, task->activity, task->start, task->end);
	if (task->activity == COMPUTING && !analysis->first_compute) {
		analysis->first_compute = task->start;
		analysis->preparing_free = analysis->in_step.total[FREE];
	}
}

void analysis_write(struct chip *chip, int64_t end)
{
	struct analysis analysis = { .chip = chip->index };
	struct overlap overlap = { .tell = extend, .context = &analysis };
	struct merge merge = { 0 };
	int source;

	if (!chip->has_tasks)
		return;
	for (source = 0; source <= MARKS; source++) {
		FILE *file = source == MARKS ? marks : chip->tasks[source];

		if (ferror(file) || fseek(file, 0, SEEK_SET)) {
			writer_warn(
				"chip %s has no overlap and step lanes, as their temporary file could not be written",
				chip->location.bdf);
			return;
		}
		merge.files[source] = file;
		refill(&merge, source);
	}
	while ((source = earliest(&merge)) >= 0) {
		const struct task *task = &merge.heads[source];

		if (source == MARKS) {
			next_step(&analysis, task->start);
		} else {
			overlap_add(&overlap, task->activity, task->start,
				    task->end);
			add_to_step(&analysis, task);
		}
		refill(&merge, source);
	}
	overlap_finish(&overlap);
	for (size_t row = 0; row < ARRAY_SIZE(rows); row++)
		end_stretch(&analysis, row);
	next_step(&analysis, end);
}
