// SPDX-License-Identifier: MIT
/*
 * The soak of a chain of four chips. Clients run split modules that overlap, and
 * check every result, while one fault follows another.
 */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "staged.h"

#define CHIPS 4
#define TIMEOUT_MS 1000

static const struct client {
	const char *chips;
	unsigned int flags;
	const char *routes; /* with every link up */
} clients[] = {
	{ "0123", 0, "lll" },
	{ "2301", 0, "lhl" },
	{ "12", TCIM_LINKS_ONLY, "l" },
};

#define CLIENTS ARRAY_SIZE(clients)

static struct {
	atomic_long results[CLIENTS];
	atomic_long usual_results[CLIENTS]; /* those by the routes above */
	atomic_long timeouts, cancelled, fatal;
} * shared;

static pid_t pids[CLIENTS];
static int fds[CHIPS];
static uint64_t seed;

static int below(int limit)
{
	return (int)(random_next(&seed) % limit);
}

static void run_client(void *arg)
{
	const struct client *client = arg;
	struct staged staged = STAGED(.chips = client->chips,
				      .flags = client->flags,
				      .timeout_ms = TIMEOUT_MS);
	size_t slot = client - clients;

	for (;;) {
		enum tcim_status status;

		usleep(below(20000));
		MUST(tcim_module_set_cores(staged.module, below(3)));
		status = staged_infer(&staged, below(1000000));
		if (status == TCIM_TIMEOUT) {
			shared->timeouts++;
		} else if (status == TCIM_ERR_KERNEL) {
			shared->cancelled++;
		} else if (status == TCIM_ERR_FATAL && client->flags) {
			EXPECT_SAYS(status, ERR_FATAL, "link from device 1");
			shared->fatal++;
		} else {
			MUST(status);
			shared->results[slot]++;
			shared->usual_results[slot] +=
				!strcmp(staged_routes(&staged), client->routes);
		}
	}
}

static void start_client(size_t slot)
{
	random_next(&seed);
	pids[slot] = child_start(run_client, (void *)&clients[slot]);
}

static void kill_client(size_t slot)
{
	CHECK_SYS(kill(pids[slot], SIGKILL));
	CHECK_EQ(child_wait(pids[slot]), -SIGKILL);
}

/* For two results of each of the first @count clients, so that one began after now. */
static void wait_for(atomic_long *results, size_t count)
{
	long goals[CLIENTS];

	for (size_t slot = 0; slot < count; slot++)
		goals[slot] = results[slot] + 2;
	for (size_t slot = 0; slot < count; slot++) {
		WAIT_UNTIL(results[slot] >= goals[slot] ||
			   waitpid(-1, NULL, WNOHANG));
		CHECK_GE(results[slot], goals[slot]);
	}
}

static void hang(int chip)
{
	int64_t hangs = model_counter(chip, "hangs");

	fault(chip, "hang --kernel %s", below(2) ? "first" : "last");
	model_wait(chip, "hangs", hangs + 1);
}

static void hang_and_wait(int chip)
{
	long timeouts = shared->timeouts;

	hang(chip);
	WAIT_UNTIL(shared->timeouts > timeouts);
}

static void silence_the_ipu(int chip)
{
	long timeouts = shared->timeouts;

	fault(chip, "ipu-ones");
	WAIT_UNTIL(shared->timeouts > timeouts);
}

static int link_near(int chip)
{
	return chip == CHIPS - 1 ? chip - 1 : chip;
}

static void cut_for_a_while(int link, const char *lane)
{
	fault(link, "link-down right %s", lane);
	wait_for(shared->results, link == 1 ? CLIENTS - 1 : CLIENTS);
	mend_link(link);
}

static void cut_side(int chip)
{
	cut_for_a_while(link_near(chip), "");
}

static void cut_lane(int chip)
{
	char lane[24];

	snprintf(lane, sizeof(lane), "--lane %d", below(4));
	cut_for_a_while(link_near(chip), lane);
}

static void flap(int chip)
{
	fault(link_near(chip), "link-flap right --lane %d", below(4));
}

/* The link is whole, and must not count as dropped. */
static void misread_a_link(int chip)
{
	int link = link_near(chip);
	int64_t reads = model_counter(link, "all_ones_reads");
	int64_t drops = sysfs_number(link, "ctc/right_drops");

	fault(link, "link-ones");
	model_wait(link, "all_ones_reads", reads + 1);
	wait_for(shared->usual_results, CLIENTS);
	CHECK_EQ(sysfs_number(link, "ctc/right_drops"), drops);
}

static void cut_during_recovery(int chip)
{
	fault(chip, "reset-hold");
	hang(chip);
	model_wait(chip, "resets_held", 1);
	fault(link_near(chip), "link-down right");
	fault(chip, "reset-release");
	cut_side(chip);
}

static void reset_ipu(int chip)
{
	chip_reset(fds[chip], 0);
}

static void restart_a_client(int chip)
{
	kill_client(chip % CLIENTS);
	start_client(chip % CLIENTS);
}

static const struct {
	const char *name;
	void (*inject)(int chip);
	int timeouts; /* that it may cost the clients, in all */
} kinds[] = {
	{ "hang", hang_and_wait, 1 },
	{ "IPU reads as all ones", silence_the_ipu, 1 },
	{ "link reads as all ones", misread_a_link, 0 },
	{ "side cut", cut_side, 1 },
	{ "lane cut", cut_lane, 1 },
	{ "lane flap", flap, 1 },
	{ "cut during recovery", cut_during_recovery, 1 },
	{ "manual reset", reset_ipu, 0 },
	{ "manual full reset", wipe, 0 },
	{ "client killed", restart_a_client, 0 },
};

static void inject_and_check(size_t kind, int chip)
{
	long timeouts = shared->timeouts;
	uint64_t resets[CHIPS];

	for (int i = 0; i < CHIPS; i++)
		resets[i] = chip_info(fds[i]).reset_count;
	kinds[kind].inject(chip);
	wait_for(shared->usual_results, CLIENTS);
	CHECK_LE(shared->timeouts - timeouts, kinds[kind].timeouts);
	for (int i = 0; i < CHIPS; i++)
		CHECK_LE(chip_info(fds[i]).reset_count - resets[i], 1);
}

TEST_WITHIN(link_soak, 7 * 24 * 3600)
{
	long faults = env_number("M50_FAULTS", 400), results = 0;
	long counts[ARRAY_SIZE(kinds)] = { 0 };
	int64_t began = now_ns();

	need_chips(CHIPS);
	seed = test_seed();
	shared = shared_alloc(sizeof(*shared));
	for (int chip = 0; chip < CHIPS; chip++) {
		no_backoff(chip);
		fds[chip] = chip_open(chip);
	}
	for (size_t slot = 0; slot < CLIENTS; slot++)
		start_client(slot);
	wait_for(shared->usual_results, CLIENTS);

	for (long number = 0; number < faults; number++) {
		/* Each kind once, so that a short run has them all. */
		size_t kind = number < (long)ARRAY_SIZE(kinds) ?
				      number :
				      below(ARRAY_SIZE(kinds));
		int chip = below(CHIPS);

		context("fault %ld (%s, chip %d)", number, kinds[kind].name,
			chip);
		inject_and_check(kind, chip);
		counts[kind]++;
	}

	for (size_t slot = 0; slot < CLIENTS; slot++) {
		kill_client(slot);
		results += shared->results[slot];
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		note("%5ld %s", counts[kind], kinds[kind].name);
	note("%lld s, %ld right results", (now_ns() - began) / SECOND, results);
	note("%ld TIMEOUT, %ld ERR_KERNEL, %ld ERR_FATAL for a forbidden route",
	     shared->timeouts, shared->cancelled, shared->fatal);
}
