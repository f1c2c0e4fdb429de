// SPDX-License-Identifier: MIT
/* Bus accesses and interrupts, as the model counts them, averaged over a run. */
#include <fcntl.h>

#include "bench.h"

#define JOBS 2000

struct counts {
	double reads, writes, interrupts, transfers;
};

static struct counts counts_now(int chip)
{
	return (struct counts){ model_counter(chip, "mmio_reads"),
				model_counter(chip, "mmio_writes"),
				model_counter(chip, "interrupts"),
				model_counter(chip, "dma_transfers") };
}

static struct counts per_job(int chip, struct load load, int jobs,
			     double (*run)(struct load load, int count))
{
	struct counts a, b;

	run(load, IN_FLIGHT);
	a = counts_now(chip);
	run(load, jobs);
	b = counts_now(chip);
	return (struct counts){ (b.reads - a.reads) / jobs,
				(b.writes - a.writes) / jobs,
				(b.interrupts - a.interrupts) / jobs,
				(b.transfers - a.transfers) / jobs };
}

static void count_job(int chip, int kernels, const char *suffix)
{
	struct load load = load_new(chip_open(chip), kernels, 0);
	struct counts counts = per_job(chip, load, JOBS, load_serial);

	figure(key("reads_per_job_%d%s", kernels, suffix), counts.reads);
	figure(key("writes_per_job_%d%s", kernels, suffix), counts.writes);
}

TEST(counts_of_jobs)
{
	count_job(CHIP, 1, "");
	count_job(CHIP, 32, "");
	count_job(CHIP_NO_BAR2, 1, "_bar0");
	count_job(CHIP_NO_BAR2, 32, "_bar0");

	fault(CHIP, "skew 1000000");
	count_job(CHIP, 1, "_lagging");
	fault(CHIP, "skew 3000");
}

TEST(counts_of_dma)
{
	int fd = chip_open(CHIP);
	struct bo device = bo_device(fd, 4096), host = bo_host(fd, 4096);
	struct load load = load_new(fd, 0, 0);
	struct counts counts;

	job_copy_in(load.job, &device, &host);
	job_copy_out(load.job, &host, &device);
	counts = per_job(CHIP, load, JOBS, load_serial);
	figure("reads_per_dma", counts.reads / counts.transfers);
	figure("writes_per_dma", counts.writes / counts.transfers);
}

/* The queue fills only if a job takes longer than its submission. */
TEST(counts_of_interrupts)
{
	int fd = chip_open(CHIP);
	struct counts counts;

	counts = per_job(CHIP, load_new(fd, 1, 200), JOBS, load_pipelined);
	figure("irqs_per_job_pipelined", counts.interrupts);
	figure("reads_per_job_pipelined", counts.reads);
	counts = per_job(CHIP, load_new(fd, 1, 0), 10 * JOBS, load_pipelined);
	figure("irqs_per_job_pipelined_empty", counts.interrupts);
}

#define TRACING "/sys/kernel/tracing/"

static int traced_lines(const char *word)
{
	FILE *trace = fopen(TRACING "trace", "r");
	char line[256];
	int count = 0;

	CHECK(trace);
	while (fgets(line, sizeof(line), trace))
		count += strstr(line, word) != NULL;
	fclose(trace);
	return count;
}

TEST(counts_when_idle)
{
	struct load load = load_new(chip_open(CHIP), 1, 50000);
	struct counts before, after;

	CHECK_OK(file_write(TRACING "events/timer/hrtimer_expire_entry/enable",
			    "1"));
	CHECK_OK(file_write(TRACING
			    "events/workqueue/workqueue_execute_start/enable",
			    "1"));
	do
		load_serial(load, 1);
	while (!model_counter(CHIP, "load_core0"));
	CHECK(traced_lines("=m50_"));
	WAIT_UNTIL(!model_counter(CHIP, "load_core0"));

	before = counts_now(CHIP);
	close(CHECK_SYS(open(TRACING "trace", O_WRONLY | O_TRUNC)));
	sleep(2);
	CHECK_OK(file_write(TRACING "events/enable", "0"));
	after = counts_now(CHIP);

	figure("idle_interrupts", after.interrupts - before.interrupts);
	figure("idle_accesses",
	       after.reads + after.writes - before.reads - before.writes);
	figure("idle_wakeups", traced_lines("m50_"));
}
