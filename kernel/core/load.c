// SPDX-License-Identifier: GPL-2.0-only
/* The load value: the share of each period in which a core had unfinished kernels. */

#include <linux/math64.h>

#include "sched.h"

#define M50_LOAD_PERIOD_MS	100
#define M50_LOAD_FULL		10000

static void m50_load_count(struct m50_load *load, ktime_t now)
{
	unsigned int core;

	m50_for_each_core(core, load->cores)
		load->busy[core] += now - load->counted;
	load->counted = now;
}

void m50_load_set_busy(struct m50_load *load, u32 cores, bool busy, ktime_t now)
{
	m50_load_count(load, now);
	load->cores = busy ? load->cores | cores : load->cores & ~cores;
	if (busy && !load->began)
		load->began = now;
}

ktime_t m50_load_due(const struct m50_load *load)
{
	return load->began ? ktime_add_ms(load->began, M50_LOAD_PERIOD_MS) : KTIME_MAX;
}

/* No new period follows one in which nothing ran. */
void m50_load_close_period(struct m50_load *load, ktime_t now, u16 value[M50_CORES])
{
	bool active = load->cores;
	unsigned int core;

	m50_load_count(load, now);
	for (core = 0; core < M50_CORES; core++) {
		value[core] = div64_u64(load->busy[core] * M50_LOAD_FULL, now - load->began);
		load->busy[core] = 0;
		active |= value[core] > 0;
	}
	load->began = active ? now : 0;
}
