// SPDX-License-Identifier: MIT
/* What the operator is told: log, coredump, uevents, sysfs and the tracepoint. */
#include <fcntl.h>
#include <poll.h>

#include "scenario.h"

#define TRACING "/sys/kernel/tracing/"

SCENARIO(log_names_the_culprit_in_one_line)
{
	struct hang *hang = hang_new(0, HASTY, 0);
	int events = uevent_open(), log = kmsg_open();
	const char *text;
	char line[128];

	hang->job->args.tag = 0xabc;
	/* Earlier cases may have used up the rate limit for a while. */
	do {
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
		uevent_wait(events, 0);
		uevent_wait(events, 0);
		text = kmsg_read(log);
	} while (!strstr(text, ";m50 "));

	snprintf(
		line, sizeof(line),
		"%s: hang in scenarios[%d] stream %u job %llu tag 0xabc: ready after reset ipu in ",
		chip_address(0), getpid(), hang->stream.id,
		hang->job->args.seqno);
	CHECK_HAS(text, line);
	CHECK_HAS(text, " us, memory kept");
	CHECK_EQ(count_of(text, ";m50 "), 1);
}

SCENARIO(coredump_of_a_hang)
{
	struct stream stream = stream_create(chip_open(0), 300, 0);
	struct job *job = job_new(stream.fd);
	char expected[320];
	const char *text;

	job_nop(job);
	job_hang(job);
	job_nop(job);
	job->args.tag = 0xfeed;
	job->args.core_mask = 0x2;
	coredump_dismiss(0);
	CHECK_EQ(job_run(job, stream), -ETIMEDOUT);

	text = coredump_wait(0);
	snprintf(
		expected, sizeof(expected),
		"\nhung job\n  process: scenarios\n  pid: %d\n  uid: 0\n"
		"  stream: %u\n  job: 1\n  tag: 0xfeed\n  phase: in the rings\n"
		"  reruns: 0\n  cores: 0x2\n  kernel: 1 of 3, counting from 0\n"
		"  code: %#llx, 8 bytes\n",
		getpid(), stream.id,
		job->text.addr + job->launches[1].code_offset);
	CHECK_HAS(text, expected);
	CHECK_HAS(text, chip_address(0));
	CHECK_HAS(text, "\ncause: hang\n");
	CHECK_HAS(text, "time-out: 300000 us\n");
	CHECK_EQ(count_of(text, "Q_PTR: "), 8);
	CHECK_EQ(count_of(text, "TILE_ERR: "), 0);
}

SCENARIO(coredump_of_a_bad_kernel_with_tile_registers)
{
	int64_t errors = sysfs_number(0, "stats/ipu_errors");
	struct stream stream = stream_create(chip_open(0), 300, 0);
	struct job *job = job_new(stream.fd);
	const char *text;

	/* The wrong number of arguments. */
	job_kernel(job, OP_COPY, 0, NULL);
	set_parameter("dump_tiles", 1);
	coredump_dismiss(0);
	CHECK_EQ(job_run(job, stream), -ETIMEDOUT);

	text = coredump_wait(0);
	CHECK_HAS(text, "ERR_INFO: 0x00000003\n");
	CHECK_EQ(count_of(text, "TILE_ERR: "), 8);
	CHECK_EQ(sysfs_number(0, "stats/ipu_errors"), errors + 1);
}

SCENARIO(coredump_of_a_stuck_transfer_outlasts_an_unbind)
{
	struct client *client = client_new(0);
	const char *text;

	coredump_dismiss(0);
	set_parameter("dma_timeout_ms", 300);
	fault(0, "dma-stuck");
	CHECK_OK(client_run(client));
	driver_unbind(0);

	text = coredump_wait(0);
	CHECK_HAS(text, "\ncause: dma\n");
	CHECK_HAS(text, "\nstuck job\n");
	CHECK_HAS(text, "phase: copying in\n");
	CHECK_HAS(text, "\ndma channel 0:\n");
}

static void check_events(int events, const char *state, const char *cause,
			 const char *rung, bool lost)
{
	const char *text = uevent_wait(events, 0);
	char expected[160];

	CHECK_HAS(text, "M50_STATE=resetting\n");
	snprintf(expected, sizeof(expected),
		 "M50_STATE=%s\nM50_CAUSE=%s\nM50_RUNG=%s\n"
		 "M50_MEMORY_LOST=%d\nM50_RESET_COUNT=%s\n",
		 state, cause, rung, lost, sysfs_text(0, "reset_count"));
	text = uevent_wait(events, 0);
	CHECK_HAS(text, expected);
}

SCENARIO(uevent_for_each_change_of_state)
{
	struct hang *hang = hang_new(0, HASTY, 0);
	int events = uevent_open();

	CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	check_events(events, "ready", "hang", "ipu", false);
	CHECK_OK(sysfs_write(0, "auto_reset", "never"));
	CHECK_EQ(hang_run(hang), -EIO);
	check_events(events, "failed", "hang", "none", false);
	chip_reset(hang->fd, M50_RESET_FULL);
	check_events(events, "ready", "manual-full", "full", true);
	fault(0, "gone");
	wait_state(0, "lost");
	check_events(events, "lost", "bus", "none", true);
}

static int attribute_open(const char *name)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/%s",
		 chip_address(0), name);
	return CHECK_SYS(open(path, O_RDONLY));
}

/* Whether poll() tells of a change since the last call. */
static bool attribute_changed(int fd, int64_t patience)
{
	struct pollfd wanted = { .fd = fd, .events = POLLPRI };
	bool changed = CHECK_SYS(poll(&wanted, 1, patience / MS));
	char text[32];

	CHECK_SYS(pread(fd, text, sizeof(text), 0));
	return changed;
}

SCENARIO(state_and_reset_count_can_be_polled)
{
	int state = attribute_open("state");
	int count = attribute_open("reset_count");
	struct hang *hang = hang_new(0, HASTY, 0);

	attribute_changed(state, 0);
	attribute_changed(count, 0);
	hang_into_held_reset(0, hang);
	CHECK(attribute_changed(state, PATIENCE));
	CHECK(!attribute_changed(count, 0));
	fault(0, "reset-release");
	CHECK(attribute_changed(count, PATIENCE));
	CHECK(attribute_changed(state, PATIENCE));
	CHECK_SYSFS(0, "state", "ready");
}

SCENARIO(tracepoint_for_each_change_of_state)
{
	const char *text;

	CHECK_OK(file_write(TRACING "events/m50/m50_state/enable", "1"));
	CHECK_EQ(hang_run(hang_new(0, HASTY, 0)), -ETIMEDOUT);
	CHECK_OK(file_write(TRACING "events/m50/m50_state/enable", "0"));
	text = file_read(TRACING "trace_pipe");
	CHECK_EQ(count_of(text, "m50_state: "), 2);
	CHECK_HAS(text, "state=ready rung=ipu memory_lost=0");
}

SCENARIO(counters_add_up)
{
	static const struct {
		const char *name;
		int rise;
	} counters[] = {
		{ "stats/jobs", 4 },	      { "stats/hangs", 1 },
		{ "stats/cancelled", 2 },     { "stats/reruns", 1 },
		{ "stats/dma_faults", 0 },    { "stats/ipu_errors", 0 },
		{ "stats/failed_resets", 0 }, { "stats/backoffs", 0 },
		{ "reset_count", 1 },	      { "generation", 0 },
	};
	struct hang *hang = hang_new(0, HASTY, 0);
	struct client *client = client_new(0);
	int64_t before[ARRAY_SIZE(counters)];
	uint64_t seqno;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		before[i] = sysfs_number(0, counters[i].name);
	fault(0, "ipu-hold");
	seqno = client_submit(client);
	model_wait(0, "busy_tiles", 4);
	hang_into_held_reset(0, hang);
	hang_submit(hang);
	hang_submit(hang);
	fault(0, "ipu-release");
	fault(0, "reset-release");
	CHECK_EQ(hang_wait(hang), -ECANCELED);
	CHECK_OK(client_wait(client, seqno));

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		context("%s", counters[i].name);
		CHECK_EQ(sysfs_number(0, counters[i].name),
			 before[i] + counters[i].rise);
	}
}
