// SPDX-License-Identifier: MIT
/* Advice from the figures. Documentation/timeline.rst states each rule. */
#include "report.h"

#define MIN_TASKS 10
#define MIN_COPIES 100
#define SMALL_COPY 4096
#define SLOW_RATIO 1.5

struct tally {
	double count;
	double time;
};

/* The compute tasks of one name. */
struct work {
	const char *name;
	double kernel_time;
	struct tally *chips;
};

struct figures {
	int num_chips;
	struct work **works;
	size_t num_works;
	size_t kernel_names;
	double kernel_time;
	size_t copies;
	size_t small_copies;
};

static void say(json_object *advice, const char *kind, struct line text)
{
	json_object *row = append_object(advice);

	add_text(row, "kind", kind);
	add_text(row, "text", make_printable(text.text));
}

static void count_task(struct figures *figures, const struct slice *slice)
{
	static struct lh_table *by_name;
	struct work *work = table_find(by_name, slice->name);

	if (!work) {
		work = must(calloc(1, sizeof(*work)));
		work->name = slice->name;
		work->chips =
			must(calloc(figures->num_chips, sizeof(struct tally)));
		table_add(&by_name, slice->name, work);
		figures->works = grow(figures->works, figures->num_works,
				      sizeof(struct work *));
		figures->works[figures->num_works++] = work;
	}
	work->chips[slice->lane->chip].count++;
	work->chips[slice->lane->chip].time += slice->duration;
	if (slice->kind == KIND_KERNEL && slice->duration) {
		figures->kernel_names += !work->kernel_time;
		figures->kernel_time += slice->duration;
		work->kernel_time += slice->duration;
	}
}

static struct figures gather(const struct trace *trace,
			     const struct query *query)
{
	struct figures figures = { .num_chips = 1 };

	for (size_t i = 0; i < trace->num_lanes; i++)
		figures.num_chips =
			MAX(figures.num_chips, trace->lanes[i]->chip + 1);
	for (size_t i = 0; i < trace->num_slices; i++) {
		const struct slice *slice = &trace->slices[i];

		if (slice->lane->chip == HOST || !query_covers(query, slice))
			continue;
		if (slice->kind == KIND_KERNEL || slice->kind == KIND_COMPUTE)
			count_task(&figures, slice);
		if (slice->kind == KIND_DMA && slice->bytes >= 0) {
			figures.copies++;
			figures.small_copies += slice->bytes < SMALL_COPY;
		}
	}
	return figures;
}

static double span(const struct overlap *overlap)
{
	const int64_t *total = overlap->total;

	return total[FREE] + total[COMPUTING] + total[COMMUNICATING] +
	       total[BOTH] + total[STOPPED];
}

static void host_bound(json_object *advice, int index,
		       const struct chip_time *chip)
{
	double idle = chip->work.total[FREE];

	if (chip->tasks < MIN_TASKS || idle <= span(&chip->work) / 2)
		return;
	say(advice, "host_bound",
	    format("Chip %d had nothing to run for %.0f%% of its time, so the "
		   "host or its copies set the pace. Keep several runs in "
		   "flight, or use larger batches.",
		   index, 100 * idle / span(&chip->work)));
}

static void exposed_communication(json_object *advice, int index,
				  const struct overlap *work)
{
	double exposed = work->total[COMMUNICATING];

	if (exposed <= work->total[BOTH] || exposed <= span(work) / 10)
		return;
	say(advice, "communication_not_hidden",
	    format("Chip %d only communicated, or waited to, for %.0f%% of its "
		   "time. Balance the stages, or split the model where less "
		   "data crosses.",
		   index, 100 * exposed / span(work)));
}

static void resets(json_object *advice, int index, const struct overlap *time)
{
	double lost = time->total[STOPPED];

	if (!lost)
		return;
	say(advice, "resets",
	    format("Chip %d lost %s (%.0f%% of its time) to hung or cut-off runs and to recovery. A shorter time-out ends a hang sooner.",
		   index, readable_time(lost).text, 100 * lost / span(time)));
}

static void dominant_kernel(json_object *advice, const struct figures *figures,
			    bool merged)
{
	for (size_t i = 0; i < figures->num_works; i++) {
		const struct work *work = figures->works[i];

		if (figures->kernel_names < 3 ||
		    work->kernel_time <= figures->kernel_time / 2)
			continue;
		say(advice, "dominant_kernel",
		    format("%.200s takes %.0f%% of all kernel time%s. Make it "
			   "faster before any other.",
			   work->name,
			   100 * work->kernel_time / figures->kernel_time,
			   merged ? ", counting untimed kernels behind it" :
				    ""));
	}
}

static void small_copies(json_object *advice, const struct figures *figures)
{
	if (figures->small_copies < MIN_COPIES ||
	    figures->small_copies <= figures->copies / 2)
		return;
	say(advice, "small_copies",
	    format("%zu of %zu copies are under %d bytes. Join them, or keep "
		   "the data on the chip.",
		   figures->small_copies, figures->copies, SMALL_COPY));
}

/* How many times longer @chip took than @other would have, for work both did. */
static double slowness(const struct figures *figures, int chip, int other)
{
	double taken = 0, expected = 0;

	for (size_t i = 0; i < figures->num_works; i++) {
		const struct tally *here = &figures->works[i]->chips[chip];
		const struct tally *there = &figures->works[i]->chips[other];

		if (here->count < MIN_TASKS || there->count < MIN_TASKS)
			continue;
		taken += here->time;
		expected += here->count * there->time / there->count;
	}
	return expected ? taken / expected : 0;
}

static void slow_chip(json_object *advice, int index,
		      const struct figures *figures)
{
	double worst = 0;
	int fastest = 0;

	for (int other = 0; other < figures->num_chips; other++) {
		double ratio = slowness(figures, index, other);

		if (ratio > worst) {
			worst = ratio;
			fastest = other;
		}
	}
	if (worst < SLOW_RATIO)
		return;
	say(advice, "slow_chip",
	    format("Chip %d takes %.1f times as long as chip %d for work of the "
		   "same name. Look at its temperature and its other users; if "
		   "they share a model, move the split.",
		   index, worst, fastest));
}

json_object *advise(const struct trace *trace, const struct query *query,
		    const struct chip_time *chips)
{
	json_object *advice = must(json_object_new_array());
	struct figures figures = gather(trace, query);

	for (int i = 0; i < figures.num_chips; i++) {
		resets(advice, i, &chips[i].work);
		host_bound(advice, i, &chips[i]);
		exposed_communication(advice, i, &chips[i].work);
		slow_chip(advice, i, &figures);
	}
	dominant_kernel(advice, &figures, trace->merged_kernels);
	small_copies(advice, &figures);
	free(figures.works);
	return advice;
}
