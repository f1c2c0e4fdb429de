// SPDX-License-Identifier: MIT
/* Several threads, processes and chips; exclusive use. */
#include <pthread.h>
#include <signal.h>

#include "harness.h"

#define WORKERS 4
#define ROUNDS 10

struct worker {
	struct stream stream;
	uint64_t seed;
	int chip;
	uint64_t seqno_sum;
};

static void *relay_rounds(void *arg)
{
	struct worker *worker = arg;
	int fd = worker->stream.fd;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t seed = random_next(&worker->seed);
		size_t size = 1 + seed % 50000;
		struct bo from = bo_device(fd, size), to = bo_device(fd, size);
		struct bo host = bo_host(fd, size);
		struct job *job = job_new(fd);

		bo_fill(&from, seed);
		job_copy(job, &to, &from);
		job_copy_out(job, &host, &to);
		job->args.core_mask = round % 4;
		CHECK_OK(job_run(job, worker->stream));
		CHECK(bo_matches(&host, seed));
		worker->seqno_sum += job->args.seqno;
		job_free(job);
		bo_free(&from);
		bo_free(&to);
		bo_free(&host);
	}
	return NULL;
}

/* Returns the sum of all the jobs' sequence numbers. */
static uint64_t run_threads(bool one_stream)
{
	struct worker workers[WORKERS] = { 0 };
	pthread_t threads[WORKERS];
	int fd = chip_open(0);
	uint64_t sum = 0;

	for (int i = 0; i < WORKERS; i++) {
		workers[i].stream = i && one_stream ? workers[0].stream :
						      stream_create(fd, 0, 0);
		workers[i].seed = 1000 * i;
		CHECK_OK(pthread_create(&threads[i], NULL, relay_rounds,
					&workers[i]));
	}
	for (int i = 0; i < WORKERS; i++) {
		CHECK_OK(pthread_join(threads[i], NULL));
		sum += workers[i].seqno_sum;
	}
	return sum;
}

TEST(threads_with_a_stream_each)
{
	CHECK_EQ(run_threads(false), WORKERS * ROUNDS * (ROUNDS + 1) / 2);
}

TEST(threads_on_one_stream)
{
	CHECK_EQ(run_threads(true),
		 WORKERS * ROUNDS * (WORKERS * ROUNDS + 1) / 2);
}

static void relay_as_user(void *arg)
{
	struct worker *worker = arg;

	become_user(2000 + worker->seed);
	worker->stream = stream_create(chip_open(worker->chip), 0, 0);
	relay_rounds(worker);
}

TEST(unprivileged_processes_on_two_chips)
{
	pid_t children[WORKERS];
	int64_t kernels[2];

	need_chips(2);
	for (int chip = 0; chip < 2; chip++)
		kernels[chip] = model_counter(chip, "kernels_finished");
	for (int i = 0; i < WORKERS; i++)
		children[i] = child_start(relay_as_user,
					  &(struct worker){ .seed = i,
							    .chip = i % 2 });
	for (int i = 0; i < WORKERS; i++)
		CHECK_OK(child_wait(children[i]));
	for (int chip = 0; chip < 2; chip++)
		CHECK_EQ(model_counter(chip, "kernels_finished"),
			 kernels[chip] + WORKERS / 2 * ROUNDS);
}

static int hold(int fd, uint32_t enable)
{
	return IOCTL(fd, EXCLUSIVE, exclusive, .enable = enable);
}

TEST(exclusive_use_keeps_others_off_the_chip)
{
	int fd = chip_open(0), other = chip_open(0);

	/* Looking, and host buffers, are not use. */
	bo_host(other, 1);
	CHECK_OK(hold(fd, 1));
	CHECK_OK(hold(fd, 1));
	CHECK_EQ(chip_info(other).state, M50_STATE_READY);
	bo_host(other, 1);

	CHECK_EQ(hold(other, 1), -EBUSY);
	hold(other, 0);
	CHECK_EQ(IOCTL(other, STREAM_CREATE, stream_create, 0), -EBUSY);
	CHECK_EQ(IOCTL(other, BO_CREATE, bo_create, .size = 1), -EBUSY);
	check_chip_works(fd);
	need_chips(2);
	check_chip_works(chip_open(1));

	CHECK_OK(hold(fd, 0));
	check_chip_works(other);
	CHECK_EQ(hold(fd, 1), -EBUSY);
}

TEST(exclusive_use_waits_for_a_closed_files_jobs)
{
	int fd = chip_open(0), other = chip_open(0);
	struct job *job = job_new(other);

	job_nop(job);
	fault(0, "ipu-hold");
	job_submit(job, stream_create(other, 60000, 0));
	CHECK_SYS(close(other));
	CHECK_EQ(hold(fd, 1), -EBUSY);
	fault(0, "ipu-release");
	WAIT_UNTIL(!hold(fd, 1));
}

static void hold_and_die(void *unused)
{
	(void)unused;
	CHECK_OK(hold(chip_open(0), 1));
	raise(SIGKILL);
}

TEST(exclusive_use_ends_with_its_holder)
{
	CHECK_EQ(child_wait(child_start(hold_and_die, NULL)), -SIGKILL);
	check_chip_works(chip_open(0));
}
