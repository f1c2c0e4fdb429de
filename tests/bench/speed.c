// SPDX-License-Identifier: MIT
/* Latency and rate, each against a yardstick that runs in turns with it. */
#include <fcntl.h>

#include "bench.h"

static double nvme_reads(int fd, int count)
{
	static char block[512] __attribute__((aligned(4096)));
	int64_t start = now_ns();

	for (int i = 0; i < count; i++)
		CHECK_EQ(pread(fd, block, sizeof(block), 0), sizeof(block));
	return (double)(now_ns() - start) / count;
}

static void compare_latency(const char *suffix)
{
	struct load load = load_new(chip_open(CHIP), 1, 0);
	struct samples ours = { 0 }, theirs = { 0 }, ratio = { 0 };
	int nvme;

	WAIT_UNTIL((nvme = open("/dev/nvme0n1", O_RDONLY | O_DIRECT)) >= 0);
	load_serial(load, 200);
	nvme_reads(nvme, 200);
	for (int round = 0; round < MANY_ROUNDS; round++) {
		double a = 0, b = 0;

		ON_EACH_CPU(cpu) {
			a += load_serial(load, 150) / CPUS;
			b += nvme_reads(nvme, 150) / CPUS;
		}
		sample(&ours, a / 1000);
		sample(&theirs, b / 1000);
		sample(&ratio, a / b);
	}
	figure_range(key("latency_vs_nvme%s", suffix), &ratio);
	figure_range(key("latency_us%s", suffix), &ours);
	figure_range(key("nvme_latency_us%s", suffix), &theirs);
}

TEST(latency)
{
	const char *spin = "/sys/module/m50/parameters/wait_spin_us";
	long usual = strtol(file_read(spin), NULL, 10);

	compare_latency("");
	CHECK_OK(file_write(spin, "0"));
	compare_latency("_no_spin");
	CHECK_OK(file_write(spin, "%ld", usual));
}

/* The CPU that takes the interrupts of CHIP, which has one vector here. */
static int irq_cpu(void)
{
	long irq = strtol(file_read("/sys/bus/pci/devices/%s/irq",
				    chip_address(CHIP)),
			  NULL, 10);

	return (int)strtol(file_read("/proc/irq/%ld/effective_affinity_list",
				     irq),
			   NULL, 10);
}

TEST(rate)
{
	struct load load = load_new(chip_open(CHIP), 1, 0);
	static struct samples ours, bare, ratio, on_cpu[CPUS];

	bare_take(CHIP_BARE);
	load_pipelined(load, 200);
	bare_jobs(200);
	for (int round = 0; round < MANY_ROUNDS; round++) {
		double a = 0, b = 0;

		ON_EACH_CPU(cpu) {
			double ns = load_pipelined(load, 2000);
			double bare_ns = bare_jobs(2000);

			sample(&on_cpu[cpu], bare_ns / ns);
			a += ns / CPUS;
			b += bare_ns / CPUS;
		}
		sample(&ours, SECOND / a);
		sample(&bare, SECOND / b);
		sample(&ratio, b / a);
	}
	figure_range("rate_vs_bare", &ratio);
	figure_range("rate_vs_bare_on_irq_cpu", &on_cpu[irq_cpu()]);
	figure_range("rate_vs_bare_on_other_cpu", &on_cpu[!irq_cpu()]);
	figure_range("jobs_per_s", &ours);
	figure_range("bare_jobs_per_s", &bare);
}

/* The time that all CPUs together have not been idle, to 10 ms. */
static double busy_ns(void)
{
	const char *text = strchr(file_read("/proc/uptime"), ' ');

	CHECK(text);
	return (double)now_ns() * sysconf(_SC_NPROCESSORS_ONLN) -
	       strtod(text, NULL) * SECOND;
}

static void compare_polling(uint64_t delay_us, int jobs, const char *name)
{
	const int chips[] = { CHIP, CHIP_NO_IRQ };
	double busy[2] = { 0 }, time[2];
	struct samples ratio = { 0 };
	struct load loads[2];
	int64_t reads;

	for (int i = 0; i < 2; i++) {
		loads[i] = load_new(chip_open(chips[i]), 1, delay_us);
		load_serial(loads[i], 10);
	}
	CHECK(sysfs_is(CHIP_NO_IRQ, "irq_mode", "polling"));

	reads = model_counter(CHIP_NO_IRQ, "mmio_reads");
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 2; i++) {
			busy[i] -= busy_ns();
			time[i] = 0;
			ON_EACH_CPU(cpu)
				time[i] += load_serial(loads[i], jobs / CPUS);
			busy[i] += busy_ns();
		}
		sample(&ratio, time[1] / time[0]);
	}
	reads = model_counter(CHIP_NO_IRQ, "mmio_reads") - reads;

	figure_range(key("polling_latency_vs_msi_%s", name), &ratio);
	figure(key("polling_cpu_vs_msi_%s", name), busy[1] / busy[0]);
	figure(key("polling_reads_per_job_%s", name),
	       (double)reads / (ROUNDS * jobs));
}

TEST(polling)
{
	compare_polling(0, 1000, "empty");
	compare_polling(5000, 60, "5ms");
}
