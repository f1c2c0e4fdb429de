// SPDX-License-Identifier: GPL-2.0-only
/*
 * The recovery state machine. The fake chip writes each step into a trace:
 *
 *   b  begin      q  quiesce     r  restore     1-4  a rung     t  self-test
 *   s  save preserved buffers      m  the same, when memory is lost already
 *   R, F or L: finish as ready, failed or lost, with ! if memory is gone
 */

#include <linux/string.h>

#include <kunit/test.h>

#include "core/recovery/recover.h"

#define NEVER		(M50_RUNG_FULL + 1)
/* Not a cause: stands for m50_recover_park() where a test delivers events. */
#define PARK		BIT(31)

struct chip {
	struct m50_recovery r;
	struct m50_lock lock;
	char trace[64];
	bool scheduled;

	unsigned int cured_by;	/* the mildest rung after which the self-test passes */
	u32 missing_rungs;
	u32 broken_rungs;
	bool no_auto_reset;
	bool preserves;
	bool gone;
	char gone_at;
	char event_at;		/* the step during which @event arrives, once */
	u32 event;
};

static struct chip *to_chip(struct m50_recovery *r)
{
	return container_of(r, struct chip, r);
}

static bool deliver(struct chip *c, u32 event)
{
	guard(m50_lock)(&c->lock);
	if (event != PARK)
		return m50_recover_request(&c->r, event);
	m50_recover_park(&c->r, M50_CAUSE_RESUME);
	return true;
}

static void note(struct chip *c, char step)
{
	const char text[] = { step, '\0' };

	strlcat(c->trace, text, sizeof(c->trace));
}

static void take_step(struct chip *c, char step)
{
	lockdep_assert_not_held(&c->lock.spin);
	note(c, step);
	c->gone |= step == c->gone_at;
	if (step == c->event_at) {
		c->event_at = 0;
		deliver(c, c->event);
	}
}

static void chip_schedule(struct m50_recovery *r)
{
	to_chip(r)->scheduled = true;
}

static void chip_begin(struct m50_recovery *r)
{
	take_step(to_chip(r), r->state == M50_STATE_RESETTING ? 'b' : '?');
}

static void chip_quiesce(struct m50_recovery *r, u32 causes)
{
	take_step(to_chip(r), 'q');
}

static bool chip_may_reset(struct m50_recovery *r)
{
	return !to_chip(r)->no_auto_reset;
}

static void chip_preserve(struct m50_recovery *r)
{
	struct chip *c = to_chip(r);

	if (c->preserves)
		take_step(c, r->memory_lost ? 'm' : 's');
}

static int chip_restore(struct m50_recovery *r)
{
	take_step(to_chip(r), 'r');
	return to_chip(r)->gone ? -ENODEV : 0;
}

static bool chip_has_rung(struct m50_recovery *r, enum drm_m50_rung rung, u32 causes)
{
	return !(to_chip(r)->missing_rungs & BIT(rung));
}

static int chip_reset(struct m50_recovery *r, enum drm_m50_rung rung)
{
	struct chip *c = to_chip(r);

	take_step(c, '0' + rung);
	return c->gone || (c->broken_rungs & BIT(rung)) ? -ETIMEDOUT : 0;
}

static int chip_selftest(struct m50_recovery *r, enum drm_m50_rung rung)
{
	struct chip *c = to_chip(r);

	take_step(c, 't');
	return c->gone || rung < c->cured_by ? -EIO : 0;
}

static bool chip_present(struct m50_recovery *r)
{
	return !to_chip(r)->gone;
}

static void chip_finish(struct m50_recovery *r, const struct m50_outcome *outcome)
{
	m50_lock_assert_held(r->lock);
	note(to_chip(r), r->state == outcome->state ? "R?FL"[outcome->state] : '?');
	if (outcome->memory_lost)
		note(to_chip(r), '!');
}

static const struct m50_recover_ops chip_ops = {
	.schedule = chip_schedule,
	.begin = chip_begin,
	.quiesce = chip_quiesce,
	.may_reset = chip_may_reset,
	.preserve = chip_preserve,
	.restore = chip_restore,
	.has_rung = chip_has_rung,
	.reset = chip_reset,
	.selftest = chip_selftest,
	.present = chip_present,
	.finish = chip_finish,
};

/* Runs the worker for as long as it is asked for, and returns what it did. */
static const char *work(struct chip *c)
{
	c->trace[0] = '\0';
	while (c->scheduled) {
		c->scheduled = false;
		m50_recover_run(&c->r);
	}
	return c->trace;
}

static const char *recover(struct chip *c, u32 event)
{
	deliver(c, event);
	return work(c);
}

static const char *unpark(struct chip *c)
{
	scoped_guard(m50_lock, &c->lock)
		m50_recover_unpark(&c->r, M50_CAUSE_RESUME);
	return work(c);
}

enum start { READY, FAILED, LOST, PARKED, REMOVED, STARTS };

/* Makes @c a chip that has been brought to @start, and that any reset would now cure. */
static void start_at(struct chip *c, enum start start)
{
	static const u32 events[STARTS] = {
		0, M50_CAUSE_HANG, M50_CAUSE_BUS, PARK, M50_CAUSE_REMOVED,
	};

	memset(c, 0, sizeof(*c));
	spin_lock_init(&c->lock.spin);
	m50_recover_init(&c->r, &chip_ops, &c->lock);
	recover(c, M50_CAUSE_PROBE);

	if (start != READY) {
		c->cured_by = NEVER;
		c->gone = start == LOST;
		recover(c, events[start]);
		c->cured_by = 0;
		c->gone = false;
	}
}

static int chip_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct chip), GFP_KERNEL);
	if (!test->priv)
		return -ENOMEM;
	start_at(test->priv, READY);
	return 0;
}

static void probe_is_tested_but_not_counted(struct kunit *test)
{
	struct chip *c = test->priv;

	KUNIT_EXPECT_STREQ(test, c->trace, "1tR");
	KUNIT_EXPECT_EQ(test, c->r.reset_count, 0);
}

static void every_event_in_every_state(struct kunit *test)
{
	static const struct {
		u32 events;
		const char *trace[STARTS];
	} rows[] = {
		/*			ready       failed    lost      parked removed */
		{ M50_CAUSES_FAULT,	{ "bq1tR",   "",       "",       "",    "" } },
		{ M50_CAUSE_MANUAL,	{ "bq1tR",   "b1tR",   "br1tR!", "",    "" } },
		{ M50_CAUSE_MANUAL_FULL, { "bq4tR!", "b4tR!",  "br4tR!", "",    "" } },
		{ M50_CAUSES_WIPED,	{ "bqr1tR!", "br1tR!", "br1tR!", "",    "" } },
		{ M50_CAUSE_REMOVED,	{ "bqL",     "bL",     "bL",     "L",   "" } },
		{ PARK,			{ "bq",      "",       "",       "",    "" } },
	};
	struct chip *c = test->priv;
	unsigned int i, bit, start;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		unsigned long events = rows[i].events;

		for_each_set_bit(bit, &events, 32) {
			for (start = 0; start < STARTS; start++) {
				const char *expected = rows[i].trace[start];

				start_at(c, start);
				KUNIT_EXPECT_STREQ_MSG(test, recover(c, BIT(bit)), expected,
						       "event %u, start %u", bit, start);
				KUNIT_EXPECT_EQ(test, c->r.reset_count, !!strchr(expected, 'R'));
			}
		}
	}
}

/* Each event arrives in each step of a hang's recovery, and must end it in one outcome. */
static void every_event_in_every_step(struct kunit *test)
{
	static const char steps[] = "bq1t";
	static const struct {
		u32 events;
		const char *trace[sizeof(steps) - 1];
	} rows[] = {
		{ M50_CAUSES_FAULT,	{ "bq1tR",   "bq1tR",   "bq1tR",     "bq1tR" } },
		{ M50_CAUSE_MANUAL,	{ "bq1tR",   "bq1tR",   "bq1tR",     "bq1tR" } },
		{ M50_CAUSE_MANUAL_FULL, { "bq4tR!", "bq4tR!",  "bq1t4tR!",  "bq1t4tR!" } },
		{ M50_CAUSES_WIPED,	{ "bqr1tR!", "bqr1tR!", "bq1tr1tR!", "bq1tr1tR!" } },
		{ M50_CAUSE_REMOVED,	{ "bqL",     "bqL",     "bq1tL",     "bq1tL" } },
		{ PARK,			{ "bq",      "bq",      "bq1t",      "bq1t" } },
	};
	struct chip *c = test->priv;
	unsigned int i, bit, step;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		unsigned long events = rows[i].events;

		for_each_set_bit(bit, &events, 32) {
			for (step = 0; steps[step]; step++) {
				start_at(c, READY);
				c->event_at = steps[step];
				c->event = BIT(bit);
				KUNIT_EXPECT_STREQ_MSG(test, recover(c, M50_CAUSE_HANG),
						       rows[i].trace[step], "event %u, step %c",
						       bit, steps[step]);
				if (c->event == PARK)
					KUNIT_EXPECT_STREQ(test, unpark(c), "r1tR!");
				else
					KUNIT_EXPECT_TRUE(test, c->r.last.causes & c->event);
				KUNIT_EXPECT_TRUE(test, c->r.last.causes & M50_CAUSE_HANG);
				KUNIT_EXPECT_EQ(test, c->r.ended, 2);
			}
		}
	}
}

static void unpark_recovers_all_but_a_removed_chip(struct kunit *test)
{
	static const char * const traces[STARTS] = { "r1tR!", "br1tR!", "br1tR!", "r1tR!", "" };
	struct chip *c = test->priv;
	unsigned int start;

	for (start = 0; start < STARTS; start++) {
		start_at(c, start);
		recover(c, PARK);
		KUNIT_EXPECT_STREQ_MSG(test, unpark(c), traces[start], "start %u", start);
	}
}

static void overlapping_parks_end_in_one_recovery(struct kunit *test)
{
	unsigned long wipes = M50_CAUSES_WIPED & ~M50_CAUSE_RESUME;
	struct chip *c = test->priv;
	unsigned int bit;

	for_each_set_bit(bit, &wipes, 32) {
		start_at(c, PARKED);
		scoped_guard(m50_lock, &c->lock) {
			m50_recover_park(&c->r, BIT(bit));
			m50_recover_unpark(&c->r, BIT(bit));
		}
		KUNIT_EXPECT_STREQ(test, work(c), "");
		KUNIT_EXPECT_STREQ(test, unpark(c), "r1tR!");
		KUNIT_EXPECT_EQ(test, c->r.last.causes, BIT(bit) | M50_CAUSE_RESUME);

		start_at(c, PARKED);
		scoped_guard(m50_lock, &c->lock)
			m50_recover_park(&c->r, BIT(bit));
		KUNIT_EXPECT_STREQ(test, unpark(c), "");
		scoped_guard(m50_lock, &c->lock)
			m50_recover_unpark(&c->r, BIT(bit));
		KUNIT_EXPECT_STREQ(test, work(c), "r1tR!");
	}
}

static void request_says_whether_to_wait(struct kunit *test)
{
	struct chip *c = test->priv;
	unsigned int start;

	for (start = 0; start < STARTS; start++) {
		start_at(c, start);
		KUNIT_EXPECT_EQ(test, deliver(c, M50_CAUSE_HANG),
				start == READY || start == PARKED);
		KUNIT_EXPECT_EQ(test, deliver(c, M50_CAUSE_MANUAL), start != REMOVED);
	}
}

static void ladder_stops_at_the_first_cure(struct kunit *test)
{
	static const struct {
		unsigned int cured_by;
		u32 missing, broken;
		const char *trace;
		unsigned int last;
	} rows[] = {
		{ 1, 0, 0, "bq1tR", 1 },
		{ 2, 0, 0, "bq1t2tR", 2 },
		{ 3, 0, 0, "bq1t2t3tR!", 3 },
		{ 4, 0, 0, "bq1t2t3t4tR!", 4 },
		{ NEVER, 0, 0, "bq1t2t3t4tF!", 4 },
		{ 1, 0, BIT(1), "bq12tR", 2 },
		{ 1, 0, GENMASK(4, 1), "bq1234F!", 4 },
		{ 3, BIT(3), 0, "bq1t2t4tR!", 4 },
		{ 4, BIT(4), 0, "bq1t2t3tF!", 3 },
		{ 3, BIT(3) | BIT(4), 0, "bq1t2tF", 2 },
	};
	struct chip *c = test->priv;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		start_at(c, READY);
		c->cured_by = rows[i].cured_by;
		c->missing_rungs = rows[i].missing;
		c->broken_rungs = rows[i].broken;
		KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), rows[i].trace);
		KUNIT_EXPECT_EQ(test, c->r.last.rung, rows[i].last);
	}
}

static void chip_that_leaves_the_bus_is_lost(struct kunit *test)
{
	static const struct {
		char step;
		const char *trace;
	} rows[] = {
		{ 'q', "bq1L" }, { '1', "bq1L" }, { 't', "bq1tL" }, { '2', "bq1t2L" },
		{ '3', "bq1t2t3L!" }, { '4', "bq1t2t3t4L!" },
	};
	struct chip *c = test->priv;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		start_at(c, READY);
		c->cured_by = NEVER;
		c->gone_at = rows[i].step;
		KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), rows[i].trace);
		KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_MANUAL), "brL!");
	}
}

static void park_or_removal_ends_a_climb(struct kunit *test)
{
	struct chip *c = test->priv;

	c->cured_by = NEVER;
	c->event_at = '2';
	c->event = PARK;
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), "bq1t2t");
	c->event_at = '1';
	c->event = M50_CAUSE_REMOVED;
	KUNIT_EXPECT_STREQ(test, unpark(c), "r1tL!");
}

static void manual_request_during_a_failing_climb_gets_its_own(struct kunit *test)
{
	struct chip *c = test->priv;

	c->cured_by = NEVER;
	c->event_at = '4';
	c->event = M50_CAUSE_MANUAL;
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), "bq1t2t3t4t1t2t3t4tF!");
}

/* The port reports the link drop as a fatal error, and the PCI core resets the link. */
static void full_reset_is_not_repeated_for_its_own_link_drop(struct kunit *test)
{
	static const struct {
		u32 cause;
		unsigned int cured_by;
		const char *before, *after;
	} rows[] = {
		{ M50_CAUSE_MANUAL_FULL, 0, "bq4t", "r1tR!" },
		{ M50_CAUSE_MANUAL_FULL, NEVER, "bq4t", "r1t2t3tF!" },
		{ M50_CAUSE_HANG, NEVER, "bq1t2t3t4t", "r1t2t3tF!" },
	};
	struct chip *c = test->priv;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		start_at(c, READY);
		c->cured_by = rows[i].cured_by;
		c->event_at = '4';
		c->event = PARK;
		KUNIT_EXPECT_STREQ(test, recover(c, rows[i].cause), rows[i].before);
		KUNIT_EXPECT_STREQ(test, unpark(c), rows[i].after);
		KUNIT_EXPECT_EQ(test, c->r.last.rung, M50_RUNG_FULL);
	}
}

static void late_report_stops_short_of_the_full_reset(struct kunit *test)
{
	const u32 report = M50_CAUSE_AER | M50_CAUSE_BUS;
	struct chip *c = test->priv;

	c->cured_by = M50_RUNG_FULL;
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_MANUAL_FULL), "bq4tR!");
	KUNIT_EXPECT_STREQ(test, recover(c, report), "bqr1t2t3tF!");
	KUNIT_EXPECT_STREQ(test, recover(c, report), "br1t2t3tF!");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_MANUAL), "b1t2t3t4tR!");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), "bq1t2t3t4tR!");

	c->r.full_ended = ktime_sub_ms(c->r.full_ended, M50_LATE_REPORT_MS);
	KUNIT_EXPECT_STREQ(test, recover(c, report), "bqr1t2t3t4tR!");
}

static void only_faults_obey_auto_reset(struct kunit *test)
{
	struct chip *c = test->priv;

	c->no_auto_reset = true;
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), "bqF");
	KUNIT_EXPECT_EQ(test, c->r.last.rung, M50_RUNG_NONE);
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_MANUAL), "b1tR");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG | M50_CAUSE_MANUAL), "bq1tR");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_RESUME), "bqr1tR!");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_DMA), "bqF");
}

static void buffers_are_preserved_before_each_loss(struct kunit *test)
{
	struct chip *c = test->priv;

	c->preserves = true;
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), "bq1tR");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_BUS), "bqmr1tR!");
	KUNIT_EXPECT_STREQ(test, recover(c, PARK), "bqs");
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_MANUAL), "");
	KUNIT_EXPECT_STREQ(test, unpark(c), "mr1tR!");
	c->cured_by = M50_RUNG_FULL;
	KUNIT_EXPECT_STREQ(test, recover(c, M50_CAUSE_HANG), "bq1t2ts3tm4tR!");
}

static struct kunit_case m50_recover_cases[] = {
	KUNIT_CASE(buffers_are_preserved_before_each_loss),
	KUNIT_CASE(probe_is_tested_but_not_counted),
	KUNIT_CASE(every_event_in_every_state),
	KUNIT_CASE(every_event_in_every_step),
	KUNIT_CASE(unpark_recovers_all_but_a_removed_chip),
	KUNIT_CASE(overlapping_parks_end_in_one_recovery),
	KUNIT_CASE(request_says_whether_to_wait),
	KUNIT_CASE(ladder_stops_at_the_first_cure),
	KUNIT_CASE(chip_that_leaves_the_bus_is_lost),
	KUNIT_CASE(park_or_removal_ends_a_climb),
	KUNIT_CASE(manual_request_during_a_failing_climb_gets_its_own),
	KUNIT_CASE(full_reset_is_not_repeated_for_its_own_link_drop),
	KUNIT_CASE(late_report_stops_short_of_the_full_reset),
	KUNIT_CASE(only_faults_obey_auto_reset),
	{}
};

static struct kunit_suite m50_recover_suite = {
	.name = "m50_recover",
	.init = chip_init,
	.test_cases = m50_recover_cases,
};

kunit_test_suite(m50_recover_suite);
