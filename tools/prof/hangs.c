// SPDX-License-Identifier: MIT
/* What sysfs knows of hangs: their names, and those that have not ended yet. */
#include <unistd.h>

#include "record.h"

/* The least time-out that a chip has by default. */
#define STILL_US 100000

static uint64_t read_number(const struct chip *chip, const char *folder,
			    const char *name)
{
	return strtoull(chip_file(chip->location.bdf, folder, name).text, NULL,
			10);
}

/* NULL unless @folder still describes the job of @event. */
static json_object *read_names(const struct chip *chip, const char *folder,
			       const struct drm_m50_event *event)
{
	static const char *const keys[] = { "model", "operator" };
	json_object *names = must(json_object_new_object());

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct line name = name_unescape(
			chip_file(chip->location.bdf, folder, keys[i]).text);

		if (*name.text)
			add_text(names, keys[i], make_printable(name.text));
	}
	if (read_number(chip, folder, "job") == event->seqno &&
	    read_number(chip, folder, "stream") == event->stream &&
	    (read_number(chip, folder, "pid") == event->pid ||
	     read_number(chip, folder, "host_pid") == event->pid))
		return names;
	json_object_put(names);
	return NULL;
}

void hangs_take(struct chip *chip, const struct drm_m50_event *event)
{
	chip->last_hang = *event;
	backlog_add_hang(chip, event, read_names(chip, "last_hang", event));
}

static bool same_job(const struct drm_m50_event *a,
		     const struct drm_m50_event *b)
{
	return a->pid == b->pid && a->stream == b->stream &&
	       a->seqno == b->seqno;
}

/* Its seqno is 0 unless the core's job has stood still for long, and may be shown. */
static struct drm_m50_event look_at_core(const struct chip *chip,
					 const char *folder, bool everybodys)
{
	struct drm_m50_event event = {
		.type = M50_EVENT_HANG,
		.pid = read_number(chip, folder,
				   everybodys ? "host_pid" : "pid"),
		.stream = read_number(chip, folder, "stream"),
		.first = read_number(chip, folder, "kernel"),
		.count = read_number(chip, folder, "kernels"),
		.seqno = read_number(chip, folder, "job"),
	};
	uint64_t still_us = read_number(chip, folder, "still_us");

	event.end_ns = driver_now();
	event.start_ns = event.end_ns - still_us * NS_PER_US;
	if (still_us < STILL_US || same_job(&event, &chip->last_hang) ||
	    (!everybodys && read_number(chip, folder, "uid") != getuid()))
		event.seqno = 0;
	return event;
}

void hangs_take_unfinished(struct chip *chip, bool everybodys)
{
	static const char *const folders[CORES] = { "core0_job", "core1_job" };
	struct drm_m50_event events[CORES];

	for (int core = 0; core < CORES; core++) {
		events[core] = look_at_core(chip, folders[core], everybodys);
		events[core].where = 1U << core;
	}
	if (same_job(&events[0], &events[1])) {
		events[0].where |= events[1].where;
		events[1].seqno = 0;
	}
	for (int core = 0; core < CORES; core++)
		if (events[core].seqno)
			backlog_add_hang(chip, &events[core],
					 read_names(chip, folders[core],
						    &events[core]));
}
