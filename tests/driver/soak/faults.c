// SPDX-License-Identifier: MIT
/* Injects one fault after another, and checks that each had just its own effect. */
#include "soak.h"

#define UNKNOWN_OPCODE 200

static struct role *role;
static struct soak_chip *shared;
static struct stream stream;
static struct job *hanging_job, *faulting_job;
static int chip;

/* Waits for the next recovery, which must end with a ready chip. */
static void recover_from(const char *command)
{
	uint64_t resets = chip_info(stream.fd).reset_count;

	fault(chip, "%s", command);
	WAIT_UNTIL(chip_info(stream.fd).reset_count > resets);
}

static int run_bad(struct job *job)
{
	job->args.core_mask = below(role, 4);
	return job_run(job, stream);
}

static void hang_own_job(const char *command)
{
	if (command)
		fault(chip, "%s", command);
	CHECK_EQ(run_bad(hanging_job), -ETIMEDOUT);
	if (command)
		fault(chip, "clear");
}

static void fault_own_job(const char *unused)
{
	(void)unused;
	CHECK_EQ(run_bad(faulting_job), -ETIMEDOUT);
}

static void hang_a_client(const char *options)
{
	char command[80];

	snprintf(command, sizeof(command), "hang --kernel %s %s",
		 below(role, 2) ? "first" : "last", options);
	shared->dealt_hangs++;
	recover_from(command);
}

static void silence_the_ipu(const char *command)
{
	shared->dealt_hangs++;
	recover_from(command);
}

static void hang_a_tile(const char *unused)
{
	char options[16];

	(void)unused;
	snprintf(options, sizeof(options), "--tile %d", (int)below(role, 4));
	hang_a_client(options);
}

static void drop_interrupts(const char *command)
{
	int64_t dropped = model_counter(chip, "interrupts_dropped");

	fault(chip, "%s", command);
	model_wait(chip, "interrupts_dropped", dropped + 5);
}

static void inject(const char *command)
{
	fault(chip, "%s", command);
}

static void reset_by_hand(const char *full)
{
	chip_reset(stream.fd, full ? M50_RESET_FULL : 0);
}

/* The reset forgets earlier faults, which would take the engine out of use. */
static void spoil_a_clear(const char *command)
{
	static uint8_t data[MIB];
	int64_t faults;
	struct bo bo;

	chip_reset(stream.fd, 0);
	faults = sysfs_number(chip, "stats/dma_faults");
	fault(chip, "%s", command);
	bo = bo_device(stream.fd, sizeof(data));
	CHECK_OK(bo_read(&bo, 0, data, sizeof(data)));
	CHECK(all_bytes(data, sizeof(data), 0));
	CHECK_EQ(sysfs_number(chip, "stats/dma_faults"), faults + 1);
	bo_free(&bo);
}

static void reset_in_full(void *unused)
{
	(void)unused;
	chip_reset(stream.fd, M50_RESET_FULL);
}

/* The link stays down until the port's report has reached the PCI core. */
static void report_early(const char *command)
{
	char *errors = strdup(sysfs_text(chip, "../aer_dev_fatal"));
	pid_t resetter;

	fault(chip, "%s", command);
	fault(chip, "reset-hold full");
	resetter = child_start(reset_in_full, NULL);
	WAIT_UNTIL(!sysfs_is(chip, "../aer_dev_fatal", errors));
	fault(chip, "reset-release");
	CHECK_OK(child_wait(resetter));
	free(errors);
}

static void report_late(const char *command)
{
	reset_in_full(NULL);
	recover_from(command);
}

/* The firmware comes up only after it has missed a request to reset the IPU. */
static void boot_slowly(const char *command)
{
	int64_t requests = model_counter(chip, "reset_requests");
	pid_t resetter;

	fault(chip, "%s", command);
	resetter = child_start(reset_in_full, NULL);
	model_wait(chip, "reset_requests", requests + 2);
	fault(chip, "clear");
	CHECK_OK(child_wait(resetter));
}

static void reset_through_pci(const char *unused)
{
	uint64_t resets = chip_info(stream.fd).reset_count;

	(void)unused;
	CHECK_OK(sysfs_write(chip, "reset", "1"));
	WAIT_UNTIL(chip_info(stream.fd).reset_count > resets);
}

static void end_outage(const char *state)
{
	wait_state(chip, state);
	fault(chip, "clear");
	model_wait(chip, "firmware_up", 1);
	chip_reset(stream.fd, 0);
	shared->outages++;
}

static void exhaust_the_ladder(const char *command)
{
	shared->outages++;
	fault(chip, "%s", command);
	CHECK_EQ(run_bad(hanging_job), -EIO);
	end_outage("failed");
}

static int64_t dead_reads(void)
{
	return model_counter(chip, "dead_reads") +
	       model_counter(chip, "dead_config_reads");
}

static void fall_off_the_bus(const char *command)
{
	int64_t reads = dead_reads();

	shared->outages++;
	fault(chip, "%s", command);
	wait_state(chip, "lost");
	CHECK_LE(dead_reads() - reads, 4);
	end_outage("lost");
}

static const struct kind {
	const char *name;
	int weight;
	void (*run)(const char *argument);
	const char *argument;
	/* What it must cost: resets, hangs found, and losses of memory (-1: any). */
	int resets, hangs, losses;
	const char *rung;
	int full_resets;
} kinds[] = {
	{ "hanging kernel", 6, hang_own_job, NULL, 1, 1, 0, "ipu", 0 },
	{ "invalid kernel", 2, fault_own_job, NULL, 1, 1, 0, "ipu", 0 },
	{ "client's core hangs", 3, hang_a_client, "", 1, 1, 0, "ipu", 0 },
	{ "client's tile hangs", 2, hang_a_tile, NULL, 1, 1, 0, "ipu", 0 },
	{ "IPU reads as all ones", 2, silence_the_ipu, "ipu-ones", 1, 1, 0,
	  "ipu", 0 },
	{ "hang, unacknowledged reset", 1, hang_own_job, "reset-silent on", 1,
	  1, 0, "ipu", 0 },
	{ "hang, unanswered reset", 1, hang_own_job, "reset-fail 1", 1, 1, 0,
	  "ipu-paused", 0 },
	{ "hang that needs a pause", 2, hang_own_job, "reset-needs-pause", 1, 1,
	  0, "ipu-paused", 0 },
	{ "hang that needs FLR", 1, hang_own_job,
	  "reset-useless always --upto ipu", 1, 1, 1, "flr", 0 },
	{ "hang that needs a full reset", 1, hang_own_job,
	  "reset-useless always --upto flr", 1, 1, 1, "full", 1 },
	{ "stuck DMA", 1, recover_from, "dma-stuck", 1, 0, 0, "ipu", 0 },
	{ "DMA stuck until FLR", 1, recover_from, "dma-stuck --until reset", 1,
	  0, 1, "flr", 0 },
	{ "aborted DMA", 3, recover_from, "dma-abort", 1, 0, 0, "ipu", 0 },
	{ "DMA reads as all ones", 1, recover_from, "dma-ones", 1, 0, 0, "ipu",
	  0 },
	{ "stuck system DMA", 1, spoil_a_clear, "sysdma-stuck", 1, 0, 0, "ipu",
	  0 },
	{ "aborted system DMA", 2, spoil_a_clear, "sysdma-abort", 1, 0, 0,
	  "ipu", 0 },
	{ "lost interrupts", 2, drop_interrupts, "irq-drop 5", 0, 0, 0, NULL,
	  0 },
	{ "spurious interrupts", 1, inject, "irq-spurious", 0, 0, 0, NULL, 0 },
	{ "correctable AER", 1, inject, "aer correctable", 0, 0, 0, NULL, 0 },
	{ "non-fatal AER", 2, recover_from, "aer nonfatal", 1, 0, -1, NULL, 0 },
	{ "fatal AER", 1, recover_from, "aer fatal", 1, 0, 1, NULL, 0 },
	{ "manual reset", 3, reset_by_hand, NULL, 1, 0, 0, "ipu", 0 },
	{ "manual full reset", 2, reset_by_hand, "full", 1, 0, 1, "full", 1 },
	{ "early Surprise Down", 1, report_early, "surprise-down", 1, 0, 1,
	  "full", 1 },
	{ "late Surprise Down", 1, report_late, "surprise-report", 2, 0, 2,
	  "ipu", 1 },
	{ "slow boot", 1, boot_slowly, "firmware-dead after-reset", 1, 0, 1,
	  "full", 1 },
	{ "PCI reset", 2, reset_through_pci, NULL, 1, 0, 1, NULL, 0 },
	{ "no reset works", 1, exhaust_the_ladder, "reset-useless always", 1, 1,
	  -1, NULL, 1 },
	{ "off the bus", 1, fall_off_the_bus, "gone", 1, 0, -1, NULL, 0 },
};

static atomic_long *counts;

void injector_init(void)
{
	counts = shared_alloc(ARRAY_SIZE(kinds) * sizeof(*counts));
}

/* Each kind once, so that a short run has them all; then by weight. */
static size_t choose(long number)
{
	int left = 0;
	size_t i;

	if (number < (long)ARRAY_SIZE(kinds))
		return number;
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		left += kinds[i].weight;
	left = below(role, left);
	for (i = 0; left >= kinds[i].weight; i++)
		left -= kinds[i].weight;
	return i;
}

static long results(void)
{
	long total = 0;

	for (int kind = 0; kind < KINDS; kind++)
		total += shared->results[kind];
	return total;
}

/* Without a drain, a reset cuts off whatever runs. */
static void set_drain(bool drain)
{
	CHECK_OK(sysfs_write(chip, "drain_ms", "%d", drain ? 100 : 0));
	CHECK_OK(sysfs_write(chip, "drain_limit_ms", "%d", drain ? 5000 : 0));
}

static void inject_and_check(const struct kind *kind)
{
	struct drm_m50_info before = chip_info(stream.fd), after;
	int64_t hangs = sysfs_number(chip, "stats/hangs");
	int64_t full_resets = model_counter(chip, "chip_resets");
	long goal;

	kind->run(kind->argument);
	goal = results() + 1 + below(role, KINDS);
	WAIT_UNTIL(results() >= goal);

	after = chip_info(stream.fd);
	CHECK_EQ(after.state, M50_STATE_READY);
	CHECK_EQ(after.reset_count - before.reset_count, kind->resets);
	CHECK_EQ(sysfs_number(chip, "stats/hangs") - hangs, kind->hangs);
	CHECK_EQ(model_counter(chip, "chip_resets") - full_resets,
		 kind->full_resets);
	if (kind->losses >= 0)
		CHECK_EQ(after.generation - before.generation, kind->losses);
	if (kind->rung && !sysfs_is(chip, "last_reset_rung", kind->rung))
		FAIL("it took rung %s", sysfs_text(chip, "last_reset_rung"));
}

void injector_run(void *arg)
{
	role = arg;
	chip = role->chip;
	shared = &soak->chips[chip];
	CHECK_OK(sysfs_write(chip, "backoff_limit_ms", "50"));
	stream = stream_create(chip_open(chip), 100, 0);
	hanging_job = job_new_self_loading(stream.fd);
	job_hang(hanging_job);
	faulting_job = job_new_self_loading(stream.fd);
	job_kernel(faulting_job, (enum opcode)UNKNOWN_OPCODE, 0, NULL);

	WAIT_UNTIL(results());
	for (long number = chip; number < soak->faults; number += CHIPS) {
		size_t index = choose(number);

		context("chip %d, fault %ld (%s)", chip, number,
			kinds[index].name);
		while (shared->calm)
			usleep(20000);
		if (number % 10 < CHIPS)
			set_drain(!below(role, 3));
		inject_and_check(&kinds[index]);
		counts[index]++;
		if (number && number % 100 == 0)
			note("fault %ld of %ld", number, soak->faults);
	}
}

void injector_report(void)
{
	long total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		note("%5ld %s", counts[i], kinds[i].name);
		total += counts[i];
	}
	note("%5ld faults in all", total);
}
