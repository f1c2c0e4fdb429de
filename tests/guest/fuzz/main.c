// SPDX-License-Identifier: MIT
/*
 * Fuzzes two chips while they are being reset. The first has a bystander, whose
 * results must stay right. On the second, a file can be alone: it can hold the
 * chip, and have a hang leave it failed.
 */
#include <signal.h>
#include <sys/wait.h>

#include "fuzz.h"

#define CHIPS 2
#define MAX_RERUNS 3

struct totals *totals;
static int64_t end_ns;

struct role {
	int chip;
	uint64_t seed;
};

static pid_t start(void (*run)(void *), int chip)
{
	return child_start(run,
			   &(struct role){ chip, random_next(&random_state) });
}

static int take_role(const struct role *role)
{
	random_state = role->seed;
	context("chip %d, process seed %#llx", role->chip,
		(unsigned long long)role->seed);
	return role->chip;
}

static void one_file(void *role)
{
	fuzz_one_file(take_role(role));
}

static void fuzzer(void *role)
{
	int chip = take_role(role);

	while (now_ns() < end_ns) {
		pid_t pid = start(one_file, chip);
		bool killed = one_in(4);
		int status;

		if (killed) {
			usleep(below(1000000));
			CHECK_SYS(kill(pid, SIGKILL));
		}
		WAIT_UNTIL(waitpid(pid, &status, WNOHANG) == pid);
		if (!killed || status != W_EXITCODE(0, SIGKILL))
			CHECK_OK(status);
		totals->files++;
	}
}

static void resetter(void *role)
{
	int chip = take_role(role), fd = chip_open(chip);

	while (now_ns() < end_ns) {
		usleep(below(800000));
		if (one_in(10))
			CHECK_OK(sysfs_write(chip, "reset", "1"));
		else
			chip_reset(fd, one_in(10) ? M50_RESET_FULL : 0);
	}
}

struct bystander {
	struct stream stream;
	struct job *job;
	struct bo in, out, kept;
};

/* Made before any fuzzer runs, which could else be first and hold the chip. */
static struct bystander bystander_new(void)
{
	int fd = chip_open(0);
	struct bo a = bo_device(fd, 9000), b = bo_device(fd, a.size);
	struct bystander by = {
		.stream = stream_create(fd, 0, 0),
		.job = job_new_self_loading(fd),
		.in = bo_host(fd, a.size),
		.out = bo_host(fd, a.size),
		.kept = bo_device(fd, a.size),
	};

	job_copy_in(by.job, &a, &by.in);
	job_copy(by.job, &b, &a);
	job_copy_out(by.job, &by.out, &b);
	bo_fill(&by.kept, 1);
	return by;
}

static void stand_by(struct bystander *by)
{
	uint8_t data[9000];

	for (uint64_t round = 0; now_ns() < end_ns; round++) {
		struct drm_m50_wait result;
		int ret;

		bo_fill(&by->in, round);
		result = stream_wait(by->stream,
				     job_submit(by->job, by->stream),
				     M50_WAIT_ACK);
		if (result.status == -ECANCELED && result.reruns == MAX_RERUNS)
			continue;
		CHECK_OK(result.status);
		CHECK(bo_matches(&by->out, round));
		totals->results++;

		ret = bo_read(&by->kept, 0, data, sizeof(data));
		if (ret == -ESTALE) {
			bo_fill(&by->kept, 1);
			continue;
		}
		CHECK_OK(ret);
		CHECK(pattern_matches(data, sizeof(data), 1));
		usleep(20000);
	}
}

static long sum(const char *attribute)
{
	return sysfs_number(0, attribute) + sysfs_number(1, attribute);
}

static void report(void)
{
	long calls = 0, successes = 0;

	for (int nr = 0; nr < IOCTLS; nr++) {
		note("ioctl %2d: %ld calls, %ld succeeded", nr,
		     totals->calls[nr], totals->successes[nr]);
		calls += totals->calls[nr];
		successes += totals->successes[nr];
	}
	note("%ld calls on %ld files: %ld succeeded", calls, totals->files,
	     successes);
	note("%ld injected failures, %ld right results for the bystander",
	     totals->injected, totals->results);
}

TEST_WITHIN(fuzz, 7 * 24 * 3600)
{
	pid_t children[2 * CHIPS];
	struct bystander bystander;
	long jobs, hangs, resets;

	need_chips(CHIPS);
	failures_enable(true);
	random_state = test_seed();
	totals = shared_alloc(sizeof(*totals));
	jobs = sum("stats/jobs");
	hangs = sum("stats/hangs");
	resets = sum("reset_count");
	bystander = bystander_new();

	end_ns = now_ns() + env_number("M50_SECONDS", 600) * SECOND;
	for (int chip = 0; chip < CHIPS; chip++) {
		CHECK_OK(sysfs_write(chip, "timeout_max_ms", "1000"));
		CHECK_OK(sysfs_write(chip, "backoff_limit_ms", "20"));
		children[2 * chip] = start(fuzzer, chip);
		children[2 * chip + 1] = start(resetter, chip);
	}
	stand_by(&bystander);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		CHECK_OK(child_wait(children[i]));
	failures_enable(false);

	report();
	note("%ld jobs, %ld hangs, %ld resets", sum("stats/jobs") - jobs,
	     sum("stats/hangs") - hangs, sum("reset_count") - resets);
	/* A run that reached nothing has shown nothing. */
	for (int nr = 0; nr < IOCTLS; nr++)
		CHECK(totals->successes[nr]);
	CHECK(totals->injected && totals->results);

	for (int chip = 0; chip < CHIPS; chip++) {
		int fd = chip_open(chip);

		WAIT_UNTIL(!IOCTL(fd, STREAM_CREATE, stream_create, 0));
		chip_reset(fd, 0);
		check_chip_works(fd);
	}
}
