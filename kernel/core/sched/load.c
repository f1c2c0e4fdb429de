// SPDX-License-Identifier: GPL-2.0-only
/*
 * How long the cores have unfinished kernels: in all, for each client, and as
 * the load value, which is a share of each period.
 */

#include <linux/math64.h>

#include "load.h"

#define M50_LOAD_PERIOD_MS	100
#define M50_LOAD_FULL		10000

static void m50_load_count(struct m50_load *load, ktime_t now)
{
	unsigned int core;

	m50_for_each_core(core, load->cores)
		load->busy[core] += now - load->counted;
	load->counted = now;
}

/* The stream has rung its idle cores. */
void m50_load_start(struct m50_stream *stream, ktime_t now)
{
	struct m50_sched *s = stream->sched;
	unsigned int core;

	m50_load_count(&s->load, now);
	s->load.cores |= stream->cores;
	s->load.began = s->load.began ?: now;
	m50_for_each_core(core, stream->cores)
		s->usage[core].since = now;
}

/* The stream is giving its cores back, whether or not it has rung them. */
void m50_load_stop(struct m50_stream *stream, ktime_t now)
{
	struct m50_sched *s = stream->sched;
	unsigned int core;

	m50_load_count(&s->load, now);
	s->load.cores &= ~stream->cores;
	if (!stream->last_in_rings)
		return;

	m50_for_each_core(core, stream->cores) {
		u64 spell = now - s->usage[core].since;

		s->usage[core].total += spell;
		if (stream->account)
			*stream->account += spell;
	}
}

/* The busy time that m50_load_stop() has yet to count. */
static u64 m50_load_spell(struct m50_sched *s, unsigned int core)
{
	if (!s->owner[core] || !s->owner[core]->last_in_rings)
		return 0;
	return m50_sched_now(s) - s->usage[core].since;
}

u64 m50_load_core_ns(struct m50_sched *s, unsigned int core)
{
	return s->usage[core].total + m50_load_spell(s, core);
}

/* The busy time of all streams that have had this m50_stream.account. */
u64 m50_load_account_ns(struct m50_sched *s, const u64 *account)
{
	u64 total = *account;
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		if (s->owner[core] && s->owner[core]->account == account)
			total += m50_load_spell(s, core);
	}
	return total;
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
		load->last[core] = value[core];
		load->busy[core] = 0;
		active |= value[core] > 0;
	}
	load->began = active ? now : 0;
}
