// SPDX-License-Identifier: MIT
/*
 * Fuzzes two chips while they are being reset. The first has a bystander, whose
 * results must stay right. On the second, a file can be alone: it can hold the
 * chip, and have a hang leave it failed. The second also gets the model's faults.
 */
#include <signal.h>
#include <sys/wait.h>

#include "fuzz.h"

#define MAX_RERUNS 3

struct totals *totals;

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
	fuzz_one_file(take_role(role), false);
}

static void lone_file(void *role)
{
	fuzz_one_file(take_role(role), true);
}

/* Fails if the file's calls stand still, however slow the machine is. */
static int wait_for_file(int chip, pid_t pid)
{
	pid_t ended;
	int status;

	do {
		long steps = totals->steps[chip];

		usleep(50000);
		WAIT_UNTIL((ended = waitpid(pid, &status, WNOHANG)) ||
			   totals->steps[chip] > steps);
	} while (!ended);
	CHECK_EQ(ended, pid);
	return status;
}

/* Until the chip has seen that many more steps, or for a second at most. */
static void wait_for_steps(int chip, long count)
{
	long goal = totals->steps[chip] + count;

	for (int i = 0; i < 50 && totals->steps[chip] < goal; i++)
		usleep(20000);
}

static void fuzzer(void *role)
{
	int chip = take_role(role);

	while (!totals->stop) {
		pid_t pid = start(one_file, chip);
		bool killed = one_in(4);
		int status;

		if (killed) {
			wait_for_steps(chip, below(200));
			CHECK_SYS(kill(pid, SIGKILL));
		}
		status = wait_for_file(chip, pid);
		if (!killed || status != W_EXITCODE(0, SIGKILL))
			CHECK_OK(status);
		totals->files++;
	}
}

/* The bystander's chip is spared, since these may fail any job that they meet. */
static void inject_fault(int chip)
{
	static const char *const faults[] = {
		"ipu-ones",	 "link-ones",
		"dma-ones",	 "reset-silent on",
		"surprise-down", "surprise-report",
		"dma-abort",	 "irq-drop",
		"irq-spurious",	 "hang",
		"sysdma-abort",
	};

	fault(chip, "clear");
	fault(chip, "%s", faults[below(ARRAY_SIZE(faults))]);
	totals->faults++;
	wait_for_steps(chip, 1 + below(100));
}

static void reset(int chip, int fd)
{
	int ret = IOCTL(fd, RESET, reset,
			.flags = one_in(10) ? M50_RESET_FULL : 0);

	/* A fault may meet the self-test of the last rung. */
	if (chip != FAULTY_CHIP || ret != -EIO)
		CHECK_OK(ret);
}

static void resetter(void *role)
{
	int chip = take_role(role), fd = chip_open(chip);

	while (!totals->stop) {
		wait_for_steps(chip, 1 + below(200));
		if (chip == FAULTY_CHIP && one_in(3))
			inject_fault(chip);
		if (one_in(10))
			CHECK_OK(sysfs_write(chip, "reset", "1"));
		else
			reset(chip, fd);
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

static void stand_by(void *arg)
{
	struct bystander *by = arg;
	uint8_t data[9000];

	for (uint64_t round = 0; !totals->stop; round++) {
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
		usleep(100000);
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
	xh2a_report();
	note("%ld native calls on %ld files: %ld succeeded", calls,
	     totals->files, successes);
	note("%ld events, %ld foreign dma-bufs, %ld dma-buf syncs, %ld forks",
	     totals->events, totals->imports, totals->syncs, totals->forks);
	note("%ld injected failures, %ld right results for the bystander",
	     totals->injected, totals->results);
}

/* A run that has not reached everything has shown too little to end. */
static bool reached_everything(void)
{
	for (int nr = 0; nr < IOCTLS; nr++)
		if (!totals->successes[nr])
			return false;
	return xh2a_reached_everything() && totals->results && totals->events &&
	       totals->syncs && totals->forks && totals->faults &&
	       (totals->imports || !have_udmabuf()) &&
	       (totals->injected || !have_fault_injection());
}

static void run_for(int64_t seconds)
{
	int64_t end = now_ns() + seconds * SECOND;

	while (now_ns() < end || !reached_everything()) {
		if (waitpid(-1, NULL, WNOHANG))
			FAIL("one of the fuzzer's processes failed");
		if (now_ns() > end + 4 * PATIENCE) {
			report();
			FAIL("some kind of call never succeeded");
		}
		usleep(200000);
	}
	totals->stop = true;
}

TEST_WITHIN(fuzz, 7 * 24 * 3600)
{
	pid_t children[2 * CHIPS + 1];
	struct bystander bystander;
	long jobs, hangs, resets;

	need_chips(CHIPS);
	xh2a_load();
	/* A run ends only once each of these has succeeded. */
	check_every_ioctl(chip_open(0), (1ULL << IOCTLS) - 1);
	if (have_fault_injection())
		failures_enable(true);
	random_state = test_seed();
	totals = shared_alloc(sizeof(*totals));
	jobs = sum("stats/jobs");
	hangs = sum("stats/hangs");
	resets = sum("reset_count");
	bystander = bystander_new();

	for (int chip = 0; chip < CHIPS; chip++) {
		CHECK_OK(sysfs_write(chip, "timeout_max_ms", "1000"));
		CHECK_OK(sysfs_write(chip, "backoff_limit_ms", "20"));
	}
	/* Later files seldom find the chip unused. */
	CHECK_OK(wait_for_file(FAULTY_CHIP, start(lone_file, FAULTY_CHIP)));
	for (int chip = 0; chip < CHIPS; chip++) {
		children[2 * chip] = start(fuzzer, chip);
		children[2 * chip + 1] = start(resetter, chip);
	}
	children[2 * CHIPS] = child_start(stand_by, &bystander);
	run_for(env_number("M50_SECONDS", 600));
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		CHECK_OK(child_wait(children[i]));
	WAIT_UNTIL(totals->forks_done == totals->forks);
	if (have_fault_injection())
		failures_enable(false);

	report();
	note("%ld faults, %ld jobs, %ld hangs, %ld resets", totals->faults,
	     sum("stats/jobs") - jobs, sum("stats/hangs") - hangs,
	     sum("reset_count") - resets);

	for (int chip = 0; chip < CHIPS; chip++) {
		int fd = chip_open(chip);
		struct xh2a_client client;

		fault(chip, "clear");
		WAIT_UNTIL(!IOCTL(fd, STREAM_CREATE, stream_create, 0));
		chip_reset(fd, 0);
		check_chip_works(fd);
		client = xh2a_client_open(chip);
		xh2a_check_works(&client);
	}
}
