// SPDX-License-Identifier: MIT
/* A stream that keeps hanging. Each case hangs as a user of its own. */
#include <grp.h>

#include "scenario.h"

#define OTHERS 3

static int64_t held_until(struct stream stream)
{
	return stream_control(stream, 0).held_until_ns;
}

static void be_held_back(void *unused)
{
	struct client *older;
	struct hang *hang;
	uint64_t seqno;
	int64_t until;

	(void)unused;
	/* Root stays within reach, for the faults below. */
	CHECK_SYS(setgid(getgrnam("render")->gr_gid));
	CHECK_SYS(setresuid(getpid(), getpid(), 0));
	older = client_new(0);
	hang = hang_new(0, 200, 0);
	for (int i = 0; i < 4; i++) {
		CHECK_EQ(held_until(hang->stream), 0);
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	}

	until = held_until(hang->stream);
	CHECK_LE(until - stream_wait(hang->stream, 4, 0).end_ns, 1600 * MS);
	CHECK_GE(until - stream_wait(hang->stream, 4, 0).start_ns, 1800 * MS);
	CHECK_EQ(held_until(stream_create(hang->fd, 0, 0)), until);
	CHECK_EQ(held_until(older->stream), until);
	CHECK_OK(client_run(older));

	/* It gives way to a job that holds the other core. */
	CHECK_SYS(setuid(0));
	fault(0, "ipu-hold 0xf0");
	older->job->args.core_mask = 2;
	seqno = client_submit(older);
	model_wait(0, "busy_tiles", 4);
	hang->job->args.core_mask = 1;
	hang_submit(hang);
	model_wait(0, "hung_tiles", 4);
	fault(0, "ipu-release");
	CHECK_EQ(hang_wait(hang), -ETIMEDOUT);
	CHECK_GE(stream_wait(hang->stream, 5, 0).start_ns, until);
	CHECK_OK(client_wait(older, seqno));
}

SCENARIO(backoff_holds_the_stream_and_its_users_new_ones)
{
	int64_t backoffs = sysfs_number(0, "stats/backoffs");

	set(0, "backoff_limit_ms", 60000);
	CHECK_OK(child_wait(child_start(be_held_back, NULL)));
	CHECK_EQ(sysfs_number(0, "stats/backoffs"), backoffs + 2);
	CHECK_EQ(held_until(stream_create(chip_open(0), 0, 0)), 0);
}

static void hang_and_then_work(void *unused)
{
	struct drm_m50_wait result;
	struct client *client;
	struct hang *hang;

	(void)unused;
	become_user(getpid());
	hang = hang_new(0, 500, 0);
	client = client_new(0);
	while (!held_until(hang->stream))
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	client->stream = stream_create(client->fd, PATIENT, 0);
	result = stream_wait(client->stream, client_submit(client), 0);
	CHECK_OK(result.status);
	CHECK_LE(result.start_ns, held_until(client->stream));
}

SCENARIO(backoff_keeps_no_idle_chip_idle)
{
	set(0, "backoff_limit_ms", 60000);
	CHECK_OK(child_wait(child_start(hang_and_then_work, NULL)));
}

static unsigned int rounds_of(struct load **loads)
{
	unsigned int rounds = 0;

	for (int i = 0; i < OTHERS; i++)
		rounds += loads[i]->rounds;
	return rounds;
}

static void hang_beside_models(void *unused)
{
	int second_client = chip_open(0);
	struct load *loads[OTHERS];
	double calm, stormy;
	unsigned int rounds;
	struct hang *hang;
	int64_t start;

	(void)unused;
	become_user(getpid());
	hang = hang_new(0, HASTY, 0);
	for (int i = 0; i < OTHERS; i++) {
		struct client *client =
			client_on(i ? hang->fd : second_client, 0);

		/* So that the chip sets the pace, and not the emulated CPU. */
		job_delay(client->job, 40000);
		loads[i] = load_start(client);
	}

	start = now_ns();
	rounds = rounds_of(loads);
	WAIT_UNTIL(rounds_of(loads) >= rounds + 50);
	calm = 50.0 / (now_ns() - start);

	while (!held_until(hang->stream))
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	start = now_ns();
	rounds = rounds_of(loads);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);
	stormy = (double)(rounds_of(loads) - rounds) / (now_ns() - start);

	note("the others kept %.0f%% of their throughput", 100 * stormy / calm);
	CHECK(stormy > calm / 2);
	for (int i = 0; i < OTHERS; i++) {
		load_stop(loads[i]);
		CHECK_EQ(loads[i]->reloads, 0);
	}
}

SCENARIO(s08_endless_hangs_leave_others_most_of_the_chip)
{
	set(0, "backoff_limit_ms", 60000);
	CHECK_OK(child_wait(child_start(hang_beside_models, NULL)));
}

SCENARIO(s08_log_is_rate_limited)
{
	struct hang *hang = hang_new(0, 1, 0);
	int64_t start = now_ns(), periods;
	int log = kmsg_open();

	set(0, "timeout_min_ms", 1);
	for (int i = 0; i < 40; i++)
		CHECK_EQ(hang_run(hang), -ETIMEDOUT);

	/* Ten lines in each five seconds that the hangs reached into. */
	periods = (now_ns() - start) / (5 * SECOND) + 2;
	CHECK_LE(count_of(kmsg_read(log), ";m50 "), 10 * periods);
}
