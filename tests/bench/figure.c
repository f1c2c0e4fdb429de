// SPDX-License-Identifier: MIT
#include <sched.h>
#include <stdarg.h>

#include "bench.h"

void sample(struct samples *samples, double value)
{
	CHECK(samples->count < ARRAY_SIZE(samples->value));
	samples->value[samples->count++] = value;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

/* By nearest rank. */
double percentile(struct samples *samples, int percent)
{
	size_t rank = (samples->count * percent + 99) / 100;

	CHECK(samples->count);
	qsort(samples->value, samples->count, sizeof(double), compare);
	return samples->value[rank ? rank - 1 : 0];
}

void figure(const char *key, double value)
{
	note("figure %s %.6g", key, value);
}

void figure_range(const char *key, struct samples *samples)
{
	figure(key, percentile(samples, 50));
	note("figure %s_min %.6g", key, percentile(samples, 0));
	note("figure %s_max %.6g", key, percentile(samples, 100));
}

void figure_tail(const char *key, struct samples *samples)
{
	figure(key, percentile(samples, 50));
	note("figure %s_p99 %.6g", key, percentile(samples, 99));
}

const char *key(const char *fmt, ...)
{
	static char text[80];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	return text;
}

bool move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int i = 0; i < CPUS; i++)
		if (i == cpu || cpu == CPUS)
			CPU_SET(i, &set);
	CHECK_SYS(sched_setaffinity(0, sizeof(set), &set));
	return cpu < CPUS;
}
