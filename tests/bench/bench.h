/* SPDX-License-Identifier: MIT */
/* The benchmark's guest program. Each TEST() prints figures for __main__.py. */
#ifndef M50_BENCH_H
#define M50_BENCH_H

#include "harness.h"

/* The chips of the main machine. */
enum { CHIP, CHIP_BARE, CHIP_NO_IRQ, CHIP_NO_BAR2 };

/* The two sides of a ratio take this many turns. */
#define ROUNDS 15
/* For a ratio that has a target, and whose turns are short. */
#define MANY_ROUNDS 101
#define IN_FLIGHT 32
#define CPUS 2

/* figure.c */

struct samples {
	size_t count;
	double value[2048];
};

void sample(struct samples *samples, double value);
double percentile(struct samples *samples, int percent);
void figure(const char *key, double value);
/* The median, with KEY_min and KEY_max. */
void figure_range(const char *key, struct samples *samples);
/* The median, with KEY_p99. */
void figure_tail(const char *key, struct samples *samples);
/* The key lasts until the next call. */
const char *key(const char *fmt, ...) PRINTF(1);

/*
 * A job costs up to twice as much on the CPU that takes the chip's interrupts. So that no
 * figure depends on where the scheduler puts us, a turn is taken on each CPU.
 */
#define ON_EACH_CPU(cpu) for (int(cpu) = 0; move_to_cpu(cpu); (cpu)++)
/* Past the last CPU, it allows all again and returns false. */
bool move_to_cpu(int cpu);

/* load.c: a stream, and a job of kernels that do nothing or only take time. */

struct load {
	struct stream stream;
	struct job *job;
};

struct load load_new(int fd, int kernels, uint64_t delay_us);
/* Submits and waits in one call, @count times. Returns nanoseconds a job. */
double load_serial(struct load load, int count);
/* The same with IN_FLIGHT jobs in flight. */
double load_pipelined(struct load load, int count);

/* bare.c: the chip with no driver, polled from user space. */

void bare_take(int chip);
/* As load_pipelined(), of one empty kernel. */
double bare_jobs(int count);
/* Sends @size bytes of huge pages at @data on all channels. Returns nanoseconds. */
double bare_copy(const void *data, size_t size);

#endif
