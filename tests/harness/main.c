// SPDX-License-Identifier: MIT
/* Runs each case in a process of its own, tidies up after it and prints TAP. */
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "harness.h"

#define MAX_CASES 256

static const char *const settings[] = {
	"auto_reset",	"timeout_max_ms",   "timeout_min_ms",
	"job_limit_ms", "backoff_limit_ms", "drain_limit_ms",
	"drain_ms",	"hang_detection",   "user_memory_mib",
	"drained",
};

#define PARAMETERS "/sys/module/m50/parameters/"

static struct {
	const char *path;
	char value[24];
} parameters[] = {
	{ .path = PARAMETERS "firmware_timeout_ms" },
	{ .path = PARAMETERS "selftest_timeout_ms" },
	{ .path = PARAMETERS "reset_timeout_ms" },
	{ .path = PARAMETERS "dma_timeout_ms" },
	{ .path = PARAMETERS "dump_tiles" },
	{ .path = "/proc/sys/kernel/prove_locking" },
};

static struct test {
	const char *name;
	void (*run)(void);
	int seconds;
} tests[MAX_CASES];
static int test_count;

/* A chip as the program found it. In memory shared with the tidying process. */
static struct baseline {
	bool bound;
	int64_t memory_used;
	int64_t guest_errors;
	char settings[ARRAY_SIZE(settings)][24];
} * baselines;

void test_add(const char *name, void (*run)(void), int seconds)
{
	CHECK(test_count < MAX_CASES);
	tests[test_count++] = (struct test){ name, run, seconds };
}

static void record_baseline(int chip, struct baseline *baseline)
{
	baseline->guest_errors = model_counter(chip, "guest_errors");
	baseline->bound = chip_node(chip);
	if (!baseline->bound)
		return;
	baseline->memory_used = sysfs_number(chip, "memory_used");
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		snprintf(baseline->settings[i], sizeof(baseline->settings[i]),
			 "%s", sysfs_text(chip, settings[i]));
}

static void record_parameters(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		if (!access(parameters[i].path, F_OK))
			snprintf(parameters[i].value,
				 sizeof(parameters[i].value), "%s",
				 file_read("%s", parameters[i].path));
	}
}

static void restore_parameters(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		if (*parameters[i].value &&
		    strcmp(file_read("%s", parameters[i].path),
			   parameters[i].value) != 0)
			CHECK_OK(file_write(parameters[i].path, "%s",
					    parameters[i].value));
	}
}

static void restore_settings(int chip, const struct baseline *baseline)
{
	bool refused = true;

	/* One setting may be bounded by another, and have to wait for a second pass. */
	for (int last = 0; last < 2 && refused; last++) {
		refused = false;
		for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
			const char *value = baseline->settings[i];

			if (sysfs_is(chip, settings[i], value) ||
			    !sysfs_write(chip, settings[i], "%s", value))
				continue;
			if (last)
				FAIL("cannot restore %s", settings[i]);
			refused = true;
		}
	}
}

/* The VM's stand-in for udev does that a moment after the node appears. */
static bool open_to_group(const char *node)
{
	struct stat st;

	return node && !stat(node, &st) && (st.st_mode & S_IWGRP);
}

static void restore_chip(int chip, const struct baseline *baseline)
{
	if (!chip_node(chip)) {
		CHECK_OK(file_write("/sys/bus/pci/rescan", "1"));
		file_write("/sys/bus/pci/drivers_probe", "%s",
			   chip_address(chip));
	}
	WAIT_UNTIL(open_to_group(chip_node(chip)));
	restore_settings(chip, baseline);
	WAIT_UNTIL(!sysfs_is(chip, "state", "resetting"));
	if (!sysfs_is(chip, "state", "ready"))
		chip_reset(chip_open(chip), 0);
	WAIT_UNTIL(sysfs_number(chip, "memory_used") == baseline->memory_used);
	wait_state(chip, "ready");
}

static void tidy_up(void)
{
	for (int chip = 0; chip < chip_count(); chip++)
		fault(chip, "clear");
	restore_parameters();
	for (int chip = 0; chip < chip_count(); chip++) {
		struct baseline *baseline = &baselines[chip];
		int64_t errors_before = baseline->guest_errors;

		context("afterwards, chip %d", chip);
		if (baseline->bound)
			restore_chip(chip, baseline);
		baseline->guest_errors = model_counter(chip, "guest_errors");
		CHECK_EQ(baseline->guest_errors, errors_before);
	}
}

/* Returns as child_wait() does. The group's other members are left killed. */
static int run_in_group(void (*run)(void), int seconds)
{
	struct pollfd ended = { .events = POLLIN };
	pid_t pid = CHECK_SYS(fork());
	int status;

	if (!pid) {
		CHECK_SYS(setpgid(0, 0));
		CHECK_SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
		run();
		_exit(EXIT_SUCCESS);
	}
	ended.fd = CHECK_SYS(syscall(SYS_pidfd_open, pid, 0));
	if (!CHECK_SYS(poll(&ended, 1, seconds * 1000)))
		note("not finished after %d s", seconds);
	close(ended.fd);
	kill(-pid, SIGKILL);
	status = child_wait(pid);
	if (status < 0)
		note("ended by SIG%s", sigabbrev_np(-status));
	return status;
}

static bool run_test(int number, const struct test *test)
{
	int64_t start = now_ns();
	int status;
	bool ok;

	file_write("/dev/kmsg", "case: %s\n", test->name);
	status = run_in_group(test->run, test->seconds);
	ok = !run_in_group(tidy_up, 120) && (!status || status == EXIT_SKIP);
	if (now_ns() - start > 2 * SECOND)
		note("%lld s", (now_ns() - start) / SECOND);
	dprintf(STDOUT_FILENO, "%sok %d %s%s\n", ok ? "" : "not ", number,
		test->name, ok && status ? " # SKIP" : "");
	return ok;
}

static bool selected(const char *name, char **words)
{
	bool any = false, wanted = false;

	for (; *words; words++) {
		if (**words != '-') {
			any = true;
			wanted |= !!strstr(name, *words);
		} else if (strstr(name, *words + 1)) {
			return false;
		}
	}
	return wanted || !any;
}

int main(int argc, char **argv)
{
	bool ok = true;
	int count = 0;

	for (int i = 0; i < test_count; i++)
		if (argc < 2 || selected(tests[i].name, argv + 1))
			tests[count++] = tests[i];
	dprintf(STDOUT_FILENO, "TAP version 13\n1..%d\n", count);
	if (!count)
		FAIL("no case's name matches the arguments");

	record_parameters();
	baselines = shared_alloc(MAX_CHIPS * sizeof(*baselines));
	for (int chip = 0; chip < chip_count(); chip++)
		record_baseline(chip, &baselines[chip]);
	for (int i = 0; i < count; i++)
		ok &= run_test(i + 1, &tests[i]);
	return !ok;
}
