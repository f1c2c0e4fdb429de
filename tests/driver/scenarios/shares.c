// SPDX-License-Identifier: MIT
/* Who waits for whom. The scheduler's arithmetic has its KUnit suites. */
#include <sys/prctl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "scenario.h"

#define LEARNING_RUNS 32

static struct job *delay_on(int fd, uint32_t cores, uint64_t microseconds)
{
	struct job *job = job_new(fd);

	job_delay(job, microseconds);
	job->args.core_mask = cores;
	return job;
}

static struct stream stream_of_user(uid_t uid, uint32_t flags)
{
	int fd = chip_open(0);
	struct stream stream;

	CHECK_SYS(setresuid(uid, 0, 0));
	stream = stream_create(fd, PATIENT, flags);
	CHECK_SYS(setresuid(0, 0, 0));
	return stream;
}

SCENARIO(job_waits_for_one_long_job_of_a_deep_queue)
{
	struct stream hog = stream_of_user(1001, 0);
	struct stream chat = stream_of_user(1002, 0);
	struct job *slow = delay_on(hog.fd, 3, 20000);
	struct job *quick = delay_on(chat.fd, 0, 0);
	uint64_t first;

	/* The first run is of new code, and the others of code that is known to be long. */
	for (int round = 0; round < 2; round++) {
		fault(0, "ipu-hold");
		first = job_submit(slow, hog);
		for (int i = 0; i < 3; i++)
			job_submit(slow, hog);
		job_submit(quick, chat);
		fault(0, "ipu-release");
		CHECK_LE(stream_wait(chat, round + 1, 0).end_ns,
			 stream_wait(hog, first + 1, 0).start_ns);
		CHECK_OK(stream_wait(hog, first + 3, 0).stream_error);
	}
}

/* Returns how many of @second's jobs have ended when @first's have, of equal queues. */
static int race(struct stream first, struct stream second, int jobs)
{
	struct job *a = delay_on(first.fd, 3, 10000);
	struct job *b = delay_on(second.fd, 3, 10000);
	int64_t end;
	int ended = 0;

	fault(0, "ipu-hold");
	job_submit(delay_on(first.fd, 3, 0), stream_create(first.fd, 0, 0));
	for (int i = 0; i < jobs; i++) {
		job_submit(a, first);
		job_submit(b, second);
	}
	fault(0, "ipu-release");
	end = stream_wait(first, jobs, 0).end_ns;
	for (int i = 1; i <= jobs; i++)
		ended += stream_wait(second, i, 0).end_ns < end;
	return ended;
}

SCENARIO(higher_priority_gets_most_turns_but_not_all)
{
	int low = race(stream_of_user(1003, M50_STREAM_HIGH_PRIORITY),
		       stream_of_user(1004, M50_STREAM_LOW_PRIORITY), 12);

	CHECK_GE(low, 1);
	CHECK_LE(low, 3);
}

static void ask_for_a_high_priority(void *unused)
{
	int fd = chip_open(0);

	(void)unused;
	become_user(1005);
	/* Before Linux 5.14, its own fdinfo would stay root's. */
	CHECK_SYS(prctl(PR_SET_DUMPABLE, 1));
	CHECK_EQ(IOCTL(fd, STREAM_CREATE, stream_create,
		       .flags = M50_STREAM_HIGH_PRIORITY),
		 -EPERM);
	stream_create(fd, 0, M50_STREAM_LOW_PRIORITY);
	CHECK_HAS(file_read("/proc/%d/fdinfo/%d", getpid(), fd),
		  "m50-priority:\tlow\n");
}

SCENARIO(high_priority_needs_a_privilege_and_opposite_flags_are_refused)
{
	static const uint32_t pairs[] = {
		M50_STREAM_LOW_PRIORITY | M50_STREAM_HIGH_PRIORITY,
		M50_STREAM_LEARNED_TIMEOUT | M50_STREAM_FIXED_TIMEOUT,
	};

	CHECK_OK(child_wait(child_start(ask_for_a_high_priority, NULL)));
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		CHECK_EQ(IOCTL(chip_open(0), STREAM_CREATE, stream_create,
			       .flags = pairs[i]),
			 -EINVAL);
}

SCENARIO(healthy_core_works_while_a_two_core_job_waits_for_a_hung_one)
{
	struct hang *hang = hang_new(0, PATIENT, 0);
	struct stream wide = stream_of_user(1006, 0);
	struct client *narrow = client_new(0);

	hang->job->args.core_mask = 1;
	hang_submit(hang);
	model_wait(0, "hung_tiles", 4);
	job_submit(delay_on(wide.fd, 3, 0), wide);
	for (int i = 0; i < 5; i++)
		CHECK_OK(client_run(narrow));
	CHECK(!stream_ended(wide, 1));

	set(0, "timeout_max_ms", HASTY);
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	set(0, "timeout_max_ms", PATIENT);
	CHECK_OK(stream_wait(wide, 1, 0).status);
}

static uint64_t timeout_ms(struct stream stream)
{
	return stream_control(stream, 0).timeout_us / 1000;
}

SCENARIO(time_out_is_learned_for_known_code_only)
{
	int fd = chip_open(0);
	struct stream stream = stream_create(fd, PATIENT, 0);
	struct stream fixed =
		stream_create(fd, PATIENT, M50_STREAM_FIXED_TIMEOUT);
	struct job *job = delay_on(fd, 3, 0);
	struct drm_m50_wait hung;
	uint64_t address = job->text.addr;

	CHECK_SYSFS(0, "hang_detection", "fixed");
	CHECK_EQ(sysfs_write(0, "hang_detection", "guessed"), -EINVAL);
	for (int i = 0; i <= LEARNING_RUNS; i++)
		CHECK_OK(job_run(job, stream));
	CHECK_EQ(timeout_ms(stream), PATIENT);

	/* The floor keeps a slow emulator from a false hang. */
	set(0, "timeout_min_ms", 1000);
	CHECK_OK(sysfs_write(0, "hang_detection", "learned"));
	CHECK_LE(timeout_ms(stream), PATIENT / 2);
	CHECK_OK(job_run(job, fixed));
	CHECK_EQ(timeout_ms(fixed), PATIENT);

	fault(0, "hang");
	hung = stream_wait(stream, job_submit(job, stream), M50_WAIT_ACK);
	CHECK_EQ(hung.status, -ETIMEDOUT);
	CHECK_LE(hung.end_ns - hung.start_ns, PATIENT * MS * 3 / 4);
	for (int i = 1; i < LEARNING_RUNS; i++) {
		CHECK_OK(job_run(job, stream));
		CHECK_EQ(timeout_ms(stream), PATIENT);
	}
	CHECK_OK(job_run(job, stream));
	CHECK_LE(timeout_ms(stream), PATIENT / 2);

	job_free(job);
	job = delay_on(fd, 3, 0);
	CHECK_EQ(job->text.addr, address);
	CHECK_OK(job_run(job, stream));
	CHECK_EQ(timeout_ms(stream), PATIENT);
}

static void hog_a_cpu(void *until)
{
	CHECK_SYS(
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 98 }));
	while (now_ns() < *(int64_t *)until)
		;
}

/* No thread of the driver or of its client runs until the time-out is well past. */
SCENARIO(starved_host_that_misses_an_interrupt_sees_no_hang)
{
	int64_t hangs = sysfs_number(0, "stats/hangs"), until;
	struct stream stream = stream_create(chip_open(0), PATIENT,
					     M50_STREAM_LEARNED_TIMEOUT);
	struct job *job = delay_on(stream.fd, 3, 0);
	uint64_t seqno;

	set(0, "timeout_min_ms", 1000);
	for (int i = 0; i <= LEARNING_RUNS; i++)
		CHECK_OK(job_run(job, stream));
	CHECK_LE(timeout_ms(stream), PATIENT / 2);

	fault(0, "irq-drop always");
	until = now_ns() + (timeout_ms(stream) + 500) * MS;
	for (int i = 1; i < get_nprocs(); i++)
		child_start(hog_a_cpu, &until);
	seqno = job_submit(job, stream);
	hog_a_cpu(&until);
	CHECK_OK(stream_wait(stream, seqno, 0).status);
	fault(0, "clear");
	CHECK_EQ(sysfs_number(0, "stats/hangs"), hangs);
}

static void own_a_hang(void *cores)
{
	struct hang *hang = hang_new(0, 2 * PATIENT, 0);

	hang->job->args.core_mask = *(uint32_t *)cores;
	hang_run(hang);
}

static pid_t leave_a_hang_behind(uint32_t cores)
{
	pid_t pid = child_start(own_a_hang, &cores);

	model_wait(0, "hung_tiles", 4 * __builtin_popcount(cores));
	CHECK_EQ(sysfs_number(0, "core0_job/owner_gone"), 0);
	CHECK_SYS(kill(pid, SIGKILL));
	CHECK_EQ(child_wait(pid), -SIGKILL);
	return pid;
}

SCENARIO(nobody_waits_out_the_time_out_of_a_killed_process)
{
	struct client *client = client_new(0);
	pid_t pid = leave_a_hang_behind(3);
	struct drm_m50_wait result;

	CHECK_EQ(sysfs_number(0, "core1_job/pid"), pid);
	CHECK_EQ(sysfs_number(0, "core1_job/owner_gone"), 1);
	CHECK_EQ(sysfs_number(0, "core1_job/timeout_us"), PATIENT * 1000);
	WAIT_UNTIL(sysfs_number(0, "core1_job/still_us") > 2000 * HASTY);
	CHECK_SYSFS(0, "state", "ready");

	result = stream_wait(client->stream, client_submit(client), 0);
	CHECK_OK(result.status);
	CHECK_LE(result.end_ns - result.submit_ns, PATIENT * MS / 4);
	CHECK_EQ(sysfs_number(0, "last_hang/pid"), pid);
}

SCENARIO(reset_drops_the_job_of_a_killed_process)
{
	int64_t reruns = sysfs_number(0, "stats/reruns");

	leave_a_hang_behind(1);
	chip_reset(chip_open(0), 0);
	CHECK_EQ(sysfs_number(0, "stats/reruns"), reruns);
	CHECK_EQ(model_counter(0, "hung_tiles"), 0);
}

SCENARIO(innocent_job_outlasts_any_number_of_hangs)
{
	struct stream stream = stream_create(chip_open(0), PATIENT, 0);
	struct job *job = delay_on(stream.fd, 2, 0);
	struct hang *hang = hang_new(0, HASTY, 0);
	struct drm_m50_wait result;

	set(0, "drain_ms", 0);
	set(0, "drain_limit_ms", 0);
	/* It takes longer than any wait of the test, until its parameter changes. */
	job_delay(job, PATIENT * 1000 / 2);
	job_submit(job, stream);
	hang->job->args.core_mask = 1;
	for (int i = 0; i < 2; i++)
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_OK(bo_write(&job->text, job->image_used - sizeof(uint64_t),
			  &(uint64_t){ 1500000 }, sizeof(uint64_t)));
	for (int i = 0; i < 3; i++)
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);

	result = stream_wait(stream, 1, 0);
	CHECK_OK(result.status);
	CHECK_GE(result.reruns, 3);
}

SCENARIO(decoder_with_a_deep_queue_keeps_its_state_through_a_hang)
{
	struct stream stream = stream_create(chip_open(0), PATIENT, 0);
	struct bo a = bo_device(stream.fd, 64), b = bo_device(stream.fd, 64);
	struct bo spare = bo_device(stream.fd, 64);
	struct job *swap = delay_on(stream.fd, 2, 150000);
	struct hang *hang = hang_new(0, HASTY, 0);
	const int steps = 9;

	/* One step fits into the drain, but not the whole queue. */
	set(0, "drain_limit_ms", 1000);
	bo_fill(&a, 1);
	bo_fill(&b, 2);
	job_copy(swap, &spare, &a);
	job_copy(swap, &a, &b);
	job_copy(swap, &b, &spare);
	for (int i = 0; i < steps; i++)
		job_submit(swap, stream);
	hang->job->args.core_mask = 1;
	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	CHECK_OK(stream_wait(stream, steps, 0).stream_error);
	CHECK(bo_matches(&a, 2));
}
