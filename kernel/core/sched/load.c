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

/* Counts the @ns up to @now that a client has had on one core. */
static void m50_load_charge(struct m50_account *account, u64 ns, ktime_t now)
{
	u32 begun;
	u64 second = div_u64_rem(now, NSEC_PER_SEC, &begun);

	if (second != account->second) {
		account->recent_ns[1] = second == account->second + 1 ? account->recent_ns[0] : 0;
		account->recent_ns[0] = 0;
		account->second = second;
	}
	account->busy_ns += ns;
	account->recent_ns[0] += min_t(u64, ns, begun);
	if (ns > begun)
		account->recent_ns[1] += min_t(u64, ns - begun, NSEC_PER_SEC);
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
		m50_load_charge(stream->account, spell, now);
	}
}

/* The busy time that m50_load_stop() has yet to count. */
static u64 m50_load_spell(struct m50_sched *s, unsigned int core, ktime_t now)
{
	if (!s->owner[core] || !s->owner[core]->last_in_rings)
		return 0;
	return now - s->usage[core].since;
}

u64 m50_load_core_ns(struct m50_sched *s, unsigned int core)
{
	return s->usage[core].total + m50_load_spell(s, core, m50_sched_now(s));
}

/* Returns a client's busy time in all. @recent_ns is set to that of the last whole second. */
u64 m50_load_account_ns(struct m50_sched *s, const struct m50_account *account, u64 *recent_ns)
{
	struct m50_account sum = *account;
	ktime_t now = m50_sched_now(s);
	unsigned int core;

	for (core = 0; core < M50_CORES; core++) {
		bool own = s->owner[core] && s->owner[core]->account == account;

		m50_load_charge(&sum, own ? m50_load_spell(s, core, now) : 0, now);
	}
	*recent_ns = sum.recent_ns[1];
	return sum.busy_ns;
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
