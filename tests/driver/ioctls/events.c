// SPDX-License-Identifier: MIT
/* DRM_IOCTL_M50_EVENTS, and the tracepoints that tell the same. */
#include <sched.h>

#include "pipeline.h"

#define TRACING "/sys/kernel/tracing/"

static struct drm_m50_event events[M50_EVENTS_KEPT];
static uint32_t count;

/* Returns how many were lost. */
static uint64_t take(int fd, uint32_t flags)
{
	struct drm_m50_events args = {
		.events = { (uintptr_t)events, ARRAY_SIZE(events),
			    sizeof(events[0]) },
		.flags = flags,
	};

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_EVENTS, &args));
	count = args.count;
	return args.lost;
}

static int record(uint32_t flags)
{
	int fd;

	chip_links(0);
	fd = chip_open(0);
	take(fd, flags);
	return fd;
}

/* The nth event of that type, or NULL. */
static const struct drm_m50_event *find(uint32_t type, int nth)
{
	for (uint32_t i = 0; i < count; i++) {
		if (events[i].type == type && !nth--)
			return &events[i];
	}
	return NULL;
}

static void run_a_job(void *unused)
{
	int fd = chip_open(0);
	struct job *job = job_new(fd);

	(void)unused;
	job_nop(job);
	CHECK_OK(job_run(job, stream_create(fd, 0, 0)));
}

TEST(a_job_is_told_step_by_step)
{
	static const uint32_t types[] = { M50_EVENT_SUBMIT, M50_EVENT_DMA,
					  M50_EVENT_RUN, M50_EVENT_DMA,
					  M50_EVENT_JOB };
	int fd = chip_open(0);
	struct bo host = bo_host(fd, 100), device = bo_device(fd, 100);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);
	int recorder;

	job_copy_in(job, &device, &host);
	job_delay(job, 3000);
	job_copy_out(job, &host, &device);
	job->args.tag = 77;
	job->args.core_mask = 2;
	recorder = record(0);
	CHECK_OK(job_run(job, stream));

	CHECK_EQ(take(recorder, 0), 0);
	CHECK_EQ(count, ARRAY_SIZE(types));
	for (uint32_t i = 0; i < count; i++) {
		CHECK_EQ(events[i].type, types[i]);
		CHECK_EQ(events[i].tag, 77);
		CHECK_EQ(events[i].tid, gettid());
		CHECK(!i || events[i].end_ns >= events[i - 1].end_ns);
	}
	CHECK_EQ(events[1].value, 100);
	CHECK_EQ(events[2].where, 2);
	CHECK_GE(events[3].where, 8);
	CHECK_EQ(events[4].end_ns, stream_wait(stream, 1, 0).end_ns);
}

TEST(kernels_are_timed_when_asked_for)
{
	int fd = chip_open(0), recorder = record(M50_EVENTS_KERNELS);
	const struct drm_m50_event *event, *run;
	struct job *job = job_new(fd);
	uint32_t next = 0;
	int64_t time;

	for (int i = 0; i < 4; i++)
		job_delay(job, 5000);
	CHECK_OK(job_run(job, stream_create(fd, 0, 0)));
	take(recorder, 0);

	run = find(M50_EVENT_RUN, 0);
	time = run->start_ns;
	for (int i = 0; (event = find(M50_EVENT_KERNELS, i)); i++) {
		CHECK_EQ(event->first, next);
		CHECK_EQ(event->value,
			 job->text.addr + job->launches[next].param_offset);
		CHECK_EQ(event->start_ns, time);
		next += event->count;
		time = event->end_ns;
	}
	CHECK_EQ(next, 4);
	CHECK_EQ(time, run->end_ns);
}

TEST(a_copy_names_its_caller_once)
{
	struct bo bo = bo_device(chip_open(0), MIB);
	int recorder = record(0);
	uint64_t bytes = 0, firsts = 0;

	bo_fill(&bo, 1);
	take(recorder, 0);
	for (uint32_t i = 0; i < count; i++) {
		CHECK_EQ(events[i].pid, getpid());
		bytes += events[i].value;
		firsts += events[i].first;
	}
	CHECK_EQ(bytes, MIB);
	CHECK_EQ(firsts, 1);
}

TEST(a_clear_shows_what_crossed_the_bus_and_what_did_not)
{
	uint64_t bytes[M50_EVENT_SYSDMA + 1] = {};
	int recorder = record(0);

	bo_device(chip_open(0), MIB);
	take(recorder, 0);
	for (uint32_t i = 0; i < count; i++) {
		CHECK_EQ(events[i].pid, getpid());
		CHECK_EQ(events[i].first, !i);
		CHECK_LE(events[i].type, M50_EVENT_SYSDMA);
		bytes[events[i].type] += events[i].value;
	}
	CHECK_EQ(bytes[M50_EVENT_DMA], 64 * KIB);
	CHECK_EQ(bytes[M50_EVENT_SYSDMA], MIB - 64 * KIB);
}

TEST(a_recovery_shows_its_phases_the_guilty_and_the_rerun)
{
	static const uint32_t phases[] = { M50_PHASE_DRAIN, M50_PHASE_QUIESCE,
					   M50_PHASE_RESET,
					   M50_PHASE_SELFTEST };
	int fd = chip_open(0), recorder = record(0);
	struct stream other = stream_create(fd, 60000, 0);
	struct job *guilty = job_new(fd), *innocent = job_new(fd);

	job_hang(guilty);
	guilty->args.core_mask = 1;
	job_nop(innocent);
	innocent->args.core_mask = 2;
	fault(0, "hang --core 1");
	job_submit(innocent, other);
	CHECK_EQ(job_run(guilty, stream_create(fd, 100, 0)), -ETIMEDOUT);
	CHECK_OK(stream_wait(other, 1, 0).status);

	take(recorder, 0);
	for (size_t i = 0; i < ARRAY_SIZE(phases); i++)
		CHECK_EQ(find(M50_EVENT_PHASE, i)->where, phases[i]);
	CHECK_EQ(find(M50_EVENT_PHASE, 2)->first, M50_RUNG_IPU);
	CHECK_EQ(find(M50_EVENT_RUN, 0)->status, -ETIMEDOUT);
	CHECK_EQ(find(M50_EVENT_RUN, 1)->status, -ECANCELED);
	CHECK_EQ(find(M50_EVENT_RUN, 2)->count, 1);
	CHECK_EQ(find(M50_EVENT_HANG, 0)->where, 1);
	CHECK_EQ(find(M50_EVENT_HANG, 0)->value,
		 guilty->text.addr + guilty->launches->param_offset);
	CHECK_GE(find(M50_EVENT_HANG, 0)->end_ns -
			 find(M50_EVENT_HANG, 0)->start_ns,
		 100 * MS);
}

static void run_as_another_user(void *unused)
{
	become_user(1001);
	run_a_job(unused);
}

static void record_as_user(void *ready)
{
	int recorder;

	become_user(1000);
	recorder = record(0);
	*(volatile int *)ready = 1;
	WAIT_UNTIL(*(volatile int *)ready == 2);
	take(recorder, 0);
	CHECK_EQ(count, 0);
	run_a_job(NULL);
	take(recorder, 0);
	CHECK(find(M50_EVENT_JOB, 0));
}

TEST(a_user_sees_only_its_own_work)
{
	volatile int *ready = shared_alloc(sizeof(*ready));
	pid_t user = child_start(record_as_user, (void *)ready);
	int root = record(0);

	WAIT_UNTIL(*ready == 1);
	CHECK_OK(child_wait(child_start(run_as_another_user, NULL)));
	take(root, 0);
	CHECK(find(M50_EVENT_JOB, 0));
	*ready = 2;
	CHECK_OK(child_wait(user));
}

static void record_as_init(void *unused)
{
	int recorder = record(0);

	run_a_job(unused);
	take(recorder, 0);
	CHECK_EQ(find(M50_EVENT_JOB, 0)->pid, 1);
}

TEST(a_container_sees_its_own_process_ids)
{
	CHECK_SYS(unshare(CLONE_NEWPID));
	CHECK_OK(child_wait(child_start(record_as_init, NULL)));
}

TEST(lost_events_are_counted)
{
	int fd = chip_open(0), recorder = record(0);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);

	for (int i = 0; i < M50_EVENTS_KEPT / 2 + 5; i++)
		job_submit(job, stream);
	CHECK_EQ(IOCTL(recorder, EVENTS, events,
		       .events = { 8, 1, sizeof(events[0]) }),
		 -EFAULT);
	CHECK_EQ(IOCTL(recorder, EVENTS, events, .flags = 2), -EINVAL);
	CHECK_EQ(IOCTL(recorder, EVENTS, events,
		       .events = { (uintptr_t)events, 1, 8 }),
		 -EINVAL);
	CHECK_EQ(take(recorder, 0), 10);
	CHECK_EQ(count, M50_EVENTS_KEPT);
}

TEST(tracepoints_follow_a_job)
{
	static const char *const names[] = { "m50_dma:", "m50_job_submit:",
					     "m50_job_kernels:", "m50_job_run:",
					     "m50_job_end:" };
	char line[512];
	size_t seen = 0;
	FILE *trace;

	CHECK_OK(file_write(TRACING "events/m50/enable", "1"));
	run_a_job(NULL);
	CHECK_OK(file_write(TRACING "events/m50/enable", "0"));

	trace = fopen(TRACING "trace", "r");
	CHECK(trace);
	while (seen < ARRAY_SIZE(names) && fgets(line, sizeof(line), trace))
		seen += strstr(line, names[seen]) != NULL;
	CHECK_EQ(seen, ARRAY_SIZE(names));
}
