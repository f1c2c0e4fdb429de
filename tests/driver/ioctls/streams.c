// SPDX-License-Identifier: MIT
/* Streams: their order, results, latched errors, limits and waits. */
#include <signal.h>

#include "harness.h"

/* So that a job that the model holds is not taken for a hang. */
#define LONG_MS 60000

static struct job *nop_job(int fd)
{
	struct job *job = job_new(fd);

	job_nop(job);
	return job;
}

/* Submits a job that runs until "ipu-release". */
static uint64_t submit_held(struct job *job, struct stream stream)
{
	int64_t started = model_counter(0, "kernels_started");
	uint64_t seqno;

	fault(0, "ipu-hold");
	seqno = job_submit(job, stream);
	model_wait(0, "kernels_started", started + 1);
	return seqno;
}

/* With a copy in, it cannot start while an earlier job of its stream runs. */
static struct job *queued_job(int fd)
{
	struct job *job = job_new_self_loading(fd);

	job_nop(job);
	return job;
}

static uint64_t timeout_in_force(int fd, uint64_t asked_us)
{
	struct drm_m50_stream_create create = { .timeout_us = asked_us };

	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_STREAM_CREATE, &create));
	return stream_control((struct stream){ fd, create.stream }, 0)
		.timeout_us;
}

TEST(time_out_has_a_default_a_floor_and_a_cap)
{
	int fd = chip_open(0);

	CHECK_EQ(timeout_in_force(fd, 0), M50_DEFAULT_TIMEOUT_US);
	CHECK_EQ(timeout_in_force(fd, 123456), 123456);
	CHECK_EQ(timeout_in_force(fd, 1),
		 1000 * sysfs_number(0, "timeout_min_ms"));
	CHECK_EQ(timeout_in_force(fd, UINT64_MAX),
		 1000 * sysfs_number(0, "timeout_max_ms"));
}

TEST(result_has_tag_times_and_core)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 0, 0);
	struct job *job = job_new(fd);
	struct drm_m50_wait result;
	int64_t start;

	job_delay(job, 20000);
	job->args.tag = 0xfeedfacecafe0001;
	job->args.core_mask = 2;
	CHECK_EQ(stream_control(stream, 0).submitted, 0);
	start = now_ns();
	CHECK_EQ(job_submit(job, stream), 1);
	result = stream_wait(stream, 1, 0);

	CHECK_OK(result.status);
	CHECK_OK(result.stream_error);
	CHECK(result.tag == job->args.tag);
	CHECK_EQ(result.core_mask, 2);
	CHECK_EQ(result.reruns, 0);
	CHECK_LE(start, result.submit_ns);
	CHECK_LE(result.submit_ns, result.start_ns);
	CHECK_LE(result.start_ns, result.end_ns);
	CHECK_GE(result.end_ns - result.submit_ns, 20 * MS);
	CHECK_LE(result.end_ns, now_ns());
	CHECK_EQ(stream_control(stream, 0).submitted, 1);
	CHECK_EQ(stream_control(stream, 0).finished, 1);
}

TEST(queue_is_bounded_and_history_is_kept)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, LONG_MS, 0);
	struct job *job = nop_job(fd);
	const uint64_t last = M50_HISTORY + 1;
	int64_t previous_end = 0;

	fault(0, "ipu-hold");
	for (uint64_t seqno = 1; seqno <= last; seqno++) {
		job->args.tag = seqno;
		if (seqno == M50_MAX_QUEUED + 1) {
			CHECK_EQ(job_try(job, stream, 0), -ENOSPC);
			fault(0, "ipu-release");
		}
		if (seqno % M50_MAX_QUEUED == 1 && seqno > 1)
			stream_wait(stream, seqno - 1, 0);
		CHECK_EQ(job_submit(job, stream), seqno);
	}
	stream_wait(stream, last, 0);
	CHECK_EQ(IOCTL(fd, WAIT, wait, .stream = stream.id, .seqno = 1),
		 -ENODATA);
	for (uint64_t seqno = 2; seqno <= last; seqno++) {
		struct drm_m50_wait result = stream_wait(stream, seqno, 0);

		CHECK_OK(result.status);
		CHECK_EQ(result.tag, seqno);
		CHECK_GE(result.end_ns, previous_end);
		previous_end = result.end_ns;
	}
}

TEST(streams_of_a_file_are_bounded)
{
	int fd = chip_open(0);
	struct stream stream;

	for (int i = 0; i < M50_MAX_STREAMS; i++)
		stream = stream_create(fd, 0, 0);
	CHECK_EQ(IOCTL(fd, STREAM_CREATE, stream_create, 0), -ENOSPC);
	stream_create(chip_open(0), 0, 0);
	stream_destroy(stream);
	CHECK_OK(job_run(nop_job(fd), stream_create(fd, 0, 0)));
}

TEST(waits_end_at_their_deadline_and_the_job_goes_on)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, LONG_MS, 0);
	struct job *job = nop_job(fd);
	struct drm_m50_wait wait = { .stream = stream.id, .seqno = 1 };

	fault(0, "ipu-hold");
	job->args.deadline_ns = now_ns() + 50 * MS;
	CHECK_OK(job_try(job, stream, M50_SUBMIT_WAIT));
	CHECK_GE(now_ns(), job->args.deadline_ns);
	CHECK_EQ(job->args.status, -ETIME);
	CHECK_EQ(job->args.seqno, 1);

	CHECK_EQ(try_ioctl(fd, DRM_IOCTL_M50_WAIT, &wait), -ETIME);
	wait.deadline_ns = now_ns() + 50 * MS;
	CHECK_EQ(try_ioctl(fd, DRM_IOCTL_M50_WAIT, &wait), -ETIME);
	CHECK_GE(now_ns(), wait.deadline_ns);

	fault(0, "ipu-release");
	job->args.deadline_ns = M50_NO_DEADLINE;
	CHECK_OK(job_try(job, stream, M50_SUBMIT_WAIT));
	CHECK_OK(job->args.status);
	wait.deadline_ns = 0;
	CHECK_OK(try_ioctl(fd, DRM_IOCTL_M50_WAIT, &wait));
	CHECK_OK(wait.status);
}

static void on_signal(int number)
{
	(void)number;
}

static void interrupt_parent(void *request)
{
	WAIT_UNTIL(blocked_in_ioctl(getppid(), *(unsigned long *)request));
	CHECK_SYS(kill(getppid(), SIGUSR1));
}

static void interrupt_in(unsigned long request, int flags)
{
	const struct sigaction action = { .sa_handler = on_signal,
					  .sa_flags = flags };

	CHECK_SYS(sigaction(SIGUSR1, &action, NULL));
	child_start(interrupt_parent, &request);
}

TEST(signal_never_submits_a_job_twice)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, LONG_MS, 0);
	struct job *job = nop_job(fd);

	submit_held(job, stream);
	job->args.deadline_ns = now_ns() + PATIENCE;
	interrupt_in(DRM_IOCTL_M50_SUBMIT, SA_RESTART);
	CHECK_OK(job_try(job, stream, M50_SUBMIT_WAIT));
	CHECK_EQ(job->args.status, -EINTR);
	CHECK_EQ(job->args.seqno, 2);
	CHECK_EQ(stream_control(stream, 0).submitted, 2);

	interrupt_in(DRM_IOCTL_M50_WAIT, 0);
	CHECK_EQ(IOCTL(fd, WAIT, wait, .stream = stream.id, .seqno = 2,
		       .deadline_ns = now_ns() + PATIENCE),
		 -EINTR);
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(stream, 2, 0).status);
}

TEST(cancel_spares_the_started_job_and_keeps_the_order)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, LONG_MS, 0);
	struct job *job = queued_job(fd);
	struct drm_m50_stream_control control;
	int64_t kernels = model_counter(0, "kernels_started");

	submit_held(job, stream);
	job_submit(job, stream);
	job_submit(job, stream);
	CHECK_EQ(stream_control(stream, M50_CONTROL_CANCEL).finished, 0);
	fault(0, "ipu-release");

	CHECK_EQ(stream_wait(stream, 3, 0).status, -ECANCELED);
	CHECK_EQ(stream_wait(stream, 2, 0).status, -ECANCELED);
	CHECK_EQ(stream_wait(stream, 2, 0).start_ns, 0);
	CHECK_OK(stream_wait(stream, 1, 0).status);
	CHECK_EQ(model_counter(0, "kernels_started"), kernels + 1);

	control = stream_control(stream, M50_CONTROL_ACK);
	CHECK_EQ(control.error, -ECANCELED);
	CHECK_EQ(control.error_seqno, 2);
	CHECK_OK(stream_control(stream, 0).error);
	CHECK_OK(job_run(job, stream));
}

TEST(error_is_latched_until_acknowledged)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, 300, 0);
	struct job *good = nop_job(fd), *bad = job_new(fd);
	struct drm_m50_wait result;

	job_hang(bad);
	job_submit(good, stream);
	job_submit(bad, stream);
	CHECK_EQ(stream_wait(stream, 2, 0).status, -ETIMEDOUT);
	CHECK_EQ(chip_info(fd).state, M50_STATE_READY);

	/* An earlier job neither shows the error nor acknowledges it. */
	result = stream_wait(stream, 1, M50_WAIT_ACK);
	CHECK_OK(result.status);
	CHECK_OK(result.stream_error);

	result = stream_wait(stream, job_submit(good, stream), 0);
	CHECK_EQ(result.status, -ECANCELED);
	CHECK_EQ(result.stream_error, -ETIMEDOUT);
	CHECK_EQ(result.error_seqno, 2);

	good->args.deadline_ns = M50_NO_DEADLINE;
	CHECK_OK(job_try(good, stream, M50_SUBMIT_WAIT | M50_SUBMIT_ACK));
	CHECK_EQ(good->args.status, -ECANCELED);
	CHECK_EQ(good->args.stream_error, -ETIMEDOUT);
	CHECK_OK(job_try(good, stream, M50_SUBMIT_WAIT));
	CHECK_OK(good->args.status);
	CHECK_OK(good->args.stream_error);
}

static void wait_for_cancelled_job(void *stream)
{
	CHECK_EQ(stream_wait(*(struct stream *)stream, 2, 0).status,
		 -ECANCELED);
}

TEST(destroy_lets_the_started_job_finish)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, LONG_MS, 0);
	struct bo from = bo_device(fd, 5000), to = bo_device(fd, 5000);
	struct job *job = job_new(fd);
	uint32_t done = syncobj_create(fd, 0);
	pid_t waiter;

	bo_fill(&from, 1);
	job_copy(job, &to, &from);
	job_signal(job, done, 0);
	submit_held(job, stream);
	job_submit(queued_job(fd), stream);
	waiter = child_start(wait_for_cancelled_job, &stream);
	WAIT_UNTIL(blocked_in_ioctl(waiter, DRM_IOCTL_M50_WAIT));

	stream_destroy(stream);
	CHECK_EQ(job_try(job, stream, 0), -ENOENT);
	CHECK_EQ(syncobj_wait(fd, done, 0, 0), -ETIME);
	fault(0, "ipu-release");
	CHECK_OK(syncobj_wait(fd, done, 0, now_ns() + PATIENCE));
	CHECK(bo_matches(&to, 1));
	CHECK_OK(child_wait(waiter));
}

TEST(streams_use_both_cores_at_once)
{
	int fd = chip_open(0);
	struct stream a = stream_create(fd, LONG_MS, 0);
	struct stream b = stream_create(fd, LONG_MS, 0);
	struct job *job = nop_job(fd);

	submit_held(job, a);
	submit_held(job, b);
	fault(0, "ipu-release");
	CHECK_EQ(stream_wait(a, 1, 0).core_mask ^
			 stream_wait(b, 1, 0).core_mask,
		 3);
}

TEST(long_queue_does_not_starve_a_newcomer)
{
	int fd = chip_open(0);
	struct stream hog = stream_create(fd, LONG_MS, 0);
	struct stream newcomer = stream_create(fd, LONG_MS, 0);
	struct job *job = nop_job(fd);
	uint64_t last = 0;

	job->args.core_mask = 1;
	fault(0, "ipu-hold");
	for (int i = 0; i < 100; i++)
		last = job_submit(job, hog);
	job_submit(job, newcomer);
	fault(0, "ipu-release");
	CHECK_OK(stream_wait(hog, last, 0).status);
	CHECK_LE(stream_wait(newcomer, 1, 0).end_ns,
		 stream_wait(hog, last / 2, 0).start_ns);
}
