// SPDX-License-Identifier: MIT
/* Everybody's events, from the driver's tracepoints in a trace buffer of our own. */
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <tracefs.h>
#include <unistd.h>

#include "record.h"

#define SYSTEM "m50"
#define PREFIX "tcim-prof-"
#define BUFFER_KIB 2048

static const char *const names[] = {
	[M50_EVENT_RUN] = "m50_job_run",
	[M50_EVENT_KERNELS] = "m50_job_kernels",
	[M50_EVENT_DMA] = "m50_dma",
	[M50_EVENT_JOB] = "m50_job_end",
	[M50_EVENT_PHASE] = "m50_recovery_phase",
	[M50_EVENT_SYSDMA] = "m50_sysdma",
	[M50_EVENT_HANG] = "m50_job_hang",
};

static struct tracefs_instance *instance;
/* An open file of the instance. While it is held, nobody can remove that. */
static int hold = -1;
static struct tep_handle *formats;
static void (*taker)(const char *bdf, const struct drm_m50_event *event);

static void remove_instance(void)
{
	close(hold);
	if (tracefs_instance_destroy(instance))
		warn("cannot remove the trace instance %s",
		     tracefs_instance_get_name(instance));
	tracefs_instance_free(instance);
}

/* A recorder that was killed leaves its tracepoints on, at a cost to every job. */
static void remove_abandoned(const char *folder)
{
	glob_t found;

	if (glob(format("%s/" PREFIX "*", folder).text, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		rmdir(found.gl_pathv[i]);
	globfree(&found);
}

static void create_instance(void)
{
	const char *root = tracefs_tracing_dir();
	struct line folder =
		format("%s/instances", root ?: "/sys/kernel/tracing");
	/* Keeps another recorder from removing ours before we hold it. */
	int lock = open(folder.text, O_RDONLY | O_CLOEXEC);

	if (lock >= 0 && !flock(lock, LOCK_EX)) {
		remove_abandoned(folder.text);
		/* Recorders in different containers can have the same pid. */
		instance = tracefs_instance_create(
			format(PREFIX "%d-%" PRId64, getpid(), driver_now())
				.text);
	}
	if (!instance)
		err(EXIT_FAILURE,
		    "--all needs the right to use tracefs, which root has: %s",
		    folder.text);
	atexit(remove_instance);
	hold = open(format("%s/%s/tracing_on", folder.text,
			   tracefs_instance_get_name(instance))
			    .text,
		    O_RDONLY | O_CLOEXEC);
	close(lock);
}

/* Debian 11's libtracefs has no call for each setting. */
static bool set(struct line file, struct line value)
{
	return tracefs_instance_file_write(instance, file.text, value.text) > 0;
}

void tracepoints_start(bool kernels)
{
	static const char *const systems[] = { SYSTEM, NULL };

	create_instance();
	formats = tracefs_local_events_system(NULL, systems);
	if (!formats ||
	    !set(format("buffer_size_kb"), format("%d", BUFFER_KIB)))
		err(EXIT_FAILURE, "cannot set up a trace buffer");
	for (size_t type = 0; type < ARRAY_SIZE(names); type++) {
		if (!names[type] || (type == M50_EVENT_KERNELS && !kernels))
			continue;
		/* An older driver lacks the last ones. */
		if (!set(format("events/" SYSTEM "/%s/enable", names[type]),
			 format("1")) &&
		    type < M50_EVENT_SYSDMA)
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
