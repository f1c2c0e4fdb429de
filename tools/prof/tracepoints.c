// SPDX-License-Identifier: MIT
/* Everybody's events, from the driver's tracepoints in a trace buffer of our own. */
#include <tracefs.h>
#include <unistd.h>

#include "record.h"

#define SYSTEM "m50"
#define BUFFER_KIB 2048

static const char *const names[] = {
	[M50_EVENT_RUN] = "m50_job_run",
	[M50_EVENT_KERNELS] = "m50_job_kernels",
	[M50_EVENT_DMA] = "m50_dma",
	[M50_EVENT_JOB] = "m50_job_end",
	[M50_EVENT_PHASE] = "m50_recovery_phase",
};

static struct tracefs_instance *instance;
static struct tep_handle *formats;
static void (*taker)(const char *bdf, const struct drm_m50_event *event);

static void remove_instance(void)
{
	tracefs_instance_destroy(instance);
	tracefs_instance_free(instance);
}

void tracepoints_start(bool kernels)
{
	static const char *const systems[] = { SYSTEM, NULL };

	instance =
		tracefs_instance_create(format("tcim-prof-%d", getpid()).text);
	if (!instance)
		err(EXIT_FAILURE,
		    "--all needs the right to use tracefs, which root has");
	atexit(remove_instance);

	formats = tracefs_local_events_system(NULL, systems);
	if (!formats ||
	    tracefs_instance_set_buffer_size(instance, BUFFER_KIB, -1))
		err(EXIT_FAILURE, "cannot set up a trace buffer");
	for (size_t type = 0; type < ARRAY_SIZE(names); type++) {
		if (!names[type] || (type == M50_EVENT_KERNELS && !kernels))
			continue;
		if (tracefs_event_enable(instance, SYSTEM, names[type]))
			errx(EXIT_FAILURE,
			     "cannot enable the tracepoint %s; is m50.ko loaded?",
			     names[type]);
	}
}

static uint64_t field(struct tep_event *format, struct tep_record *record,
		      const char *name)
{
	unsigned long long value = 0;

	tep_get_field_val(NULL, format, name, record, &value, 0);
	return value;
}

static int take_record(struct tep_event *format, struct tep_record *record,
		       int cpu, void *context)
{
#define FIELD(name) .name = field(format, record, #name)
	struct drm_m50_event event = {
		FIELD(status),	  FIELD(start_ns), FIELD(end_ns),
		FIELD(submit_ns), FIELD(seqno),	   FIELD(stream_key),
		FIELD(tag),	  FIELD(value),	   FIELD(pid),
		FIELD(tid),	  FIELD(stream),   FIELD(where),
		FIELD(first),	  FIELD(count),
	};
#undef FIELD
	int length;
	const char *bdf =
		tep_get_field_raw(NULL, format, "dev", record, &length, 0);

	(void)cpu;
	(void)context;
	for (; bdf && event.type < ARRAY_SIZE(names); event.type++)
		if (names[event.type] &&
		    !strcmp(names[event.type], format->name))
			taker(bdf, &event);
	return 0;
}

void tracepoints_drain(void (*take)(const char *bdf,
				    const struct drm_m50_event *event))
{
	taker = take;
	tracefs_iterate_raw_events(formats, instance, NULL, 0, take_record,
				   NULL);
}

uint64_t tracepoints_lost(void)
{
	static const char key[] = "\noverrun: ";
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	uint64_t lost = 0;

	for (long cpu = 0; cpu < cpus; cpu++) {
		char *stats = tracefs_instance_file_read(
			instance, format("per_cpu/cpu%ld/stats", cpu).text,
			NULL);
		const char *at = stats ? strstr(stats, key) : NULL;

		if (at)
			lost += strtoull(at + strlen(key), NULL, 10);
		free(stats);
	}
	return lost;
}
