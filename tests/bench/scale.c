// SPDX-License-Identifier: MIT
/* The cost of a job among many of something, over its cost among few. */
#include "bench.h"

#define MAX_LOADS 64
#define JOBS 512

/* One job at a time, on each load in turn. */
static double in_turns(const struct load *loads, int count)
{
	int64_t start = now_ns();

	for (int i = 0; i < JOBS; i++)
		load_serial(loads[i % count], 1);
	return now_ns() - start;
}

/* The same, but 64 jobs at a time, so that the loads compete. */
static double together(const struct load *loads, int count)
{
	uint64_t seqnos[MAX_LOADS];
	const int window = ARRAY_SIZE(seqnos);
	int64_t start = now_ns();

	for (int i = 0; i < JOBS + window; i++) {
		const struct load *load = &loads[i % count];

		if (i >= window)
			CHECK_OK(
				stream_wait(load->stream, seqnos[i % window], 0)
					.status);
		if (i < JOBS)
			seqnos[i % window] =
				job_submit(load->job, load->stream);
	}
	return now_ns() - start;
}

static void compare(const char *name,
		    double (*run)(const struct load *loads, int count),
		    const struct load *few, int nr_few, const struct load *many,
		    int nr_many)
{
	struct samples ratio = { 0 };

	for (int round = 0; round < 3 * ROUNDS; round++) {
		double among_many = 0, among_few = 0;

		ON_EACH_CPU(cpu) {
			among_many += run(many, nr_many);
			among_few += run(few, nr_few);
		}
		sample(&ratio, among_many / among_few);
	}
	figure_range(name, &ratio);
}

TEST(scale_streams)
{
	struct load one = load_new(chip_open(1), 1, 0), many[MAX_LOADS];
	struct load four[4];
	double irqs_4, irqs_64;
	int fd = chip_open(0);

	for (int i = 0; i < MAX_LOADS; i++)
		many[i] = load_new(fd, 1, 0);
	compare("cost_64_streams_vs_1", in_turns, &one, 1, many, MAX_LOADS);

	for (int i = 0; i < 4; i++)
		four[i] = load_new(one.stream.fd, 1, 0);
	irqs_64 = -model_counter(0, "interrupts");
	irqs_4 = -model_counter(1, "interrupts");
	compare("cost_64_busy_streams_vs_4", together, four, 4, many,
		MAX_LOADS);
	irqs_64 += model_counter(0, "interrupts");
	irqs_4 += model_counter(1, "interrupts");
	figure("irqs_64_busy_streams_vs_4", irqs_64 / irqs_4);
}

/* Each has a job that waits for a fence of another chip's, which never ends. */
TEST(scale_blocked)
{
	struct load few = load_new(chip_open(1), 1, 0);
	struct load many = load_new(chip_open(0), 1, 0);
	struct load held = load_new(chip_open(2), 1, 0);
	struct drm_syncobj_handle shared = { .handle = syncobj_create(
						     held.stream.fd, 0) };

	fault(2, "ipu-hold");
	job_signal(held.job, shared.handle, 0);
	job_submit(held.job, stream_create(held.stream.fd, 60000, 0));
	CHECK_OK(try_ioctl(held.stream.fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD,
			   &shared));
	for (int file = 0; file < 10; file++) {
		struct load load = load_new(chip_open(0), 1, 0);
		struct drm_syncobj_handle own = { .fd = shared.fd };

		CHECK_OK(try_ioctl(load.stream.fd,
				   DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &own));
		job_after(load.job, own.handle, 0);
		for (int i = 0; i < 1000; i++)
			job_submit(load.job,
				   stream_create(load.stream.fd, 0, 0));
	}
	compare("cost_10000_blocked_streams_vs_0", in_turns, &few, 1, &many, 1);
	CHECK_EQ(syncobj_wait(held.stream.fd, shared.handle, 0, 0), -ETIME);
}

TEST(scale_buffers)
{
	struct load few = load_new(chip_open(1), 1, 0);
	struct load many = load_new(chip_open(0), 1, 0);

	for (int i = 1; i < 10000; i++)
		bo_device(many.stream.fd, 4096);
	for (int i = 1; i < 10; i++)
		bo_device(few.stream.fd, 4096);
	compare("cost_10000_buffers_vs_10", in_turns, &few, 1, &many, 1);
}

TEST(scale_chips)
{
	struct load loads[8];

	for (int chip = 0; chip < 8; chip++)
		loads[chip] = load_new(chip_open(chip), 1, 0);
	compare("cost_8_chips_vs_1", in_turns, loads, 1, loads, 8);
}

static void flood(void *arg)
{
	struct load *load = arg;

	for (;;) {
		int err = job_try(load->job, load->stream, 0);
		uint64_t seqno = load->job->args.seqno;

		if (err == -ENOSPC)
			stream_wait(load->stream, seqno - M50_MAX_QUEUED / 2,
				    0);
		else
			CHECK_OK(err);
	}
}

/* How many of the flood's jobs ended between two times, shortly after them. */
static int ended_between(struct stream stream, int64_t from, int64_t to)
{
	uint64_t seqno = stream_control(stream, 0).finished;
	int count = 0;

	for (; seqno; seqno--) {
		int64_t end = stream_wait(stream, seqno, 0).end_ns;

		if (end < from)
			break;
		count += end <= to;
	}
	return count;
}

/* Both want both cores. The flood's jobs take 1 ms. */
TEST(scale_fairness)
{
	int fd = chip_open(0);
	struct load flooder = load_new(fd, 1, 1000),
		    second = load_new(fd, 1, 0);
	struct samples jobs = { 0 }, wait = { 0 };
	uint64_t seed = 1;

	flooder.job->args.core_mask = 3;
	second.job->args.core_mask = 3;
	child_start(flood, &flooder);
	WAIT_UNTIL(stream_control(flooder.stream, 0).finished);

	for (int i = 0; i < 200; i++) {
		struct drm_m50_wait result;

		usleep(random_next(&seed) % 40000);
		result = stream_wait(second.stream,
				     job_submit(second.job, second.stream), 0);
		sample(&jobs, ended_between(flooder.stream, result.submit_ns,
					    result.start_ns));
		sample(&wait,
		       (double)(result.start_ns - result.submit_ns) / MS);
	}
	figure_tail("flood_jobs_waited_for", &jobs);
	figure_tail("flood_wait_ms", &wait);
}
